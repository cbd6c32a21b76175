//! Where the scalars of a type lie: in a value, in memory of our own, and in memory with a declared layout.

use super::{Lowered, Lowering};
use crate::code::{MAX_OPERATIONS, Value};
use crate::rules;
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::Op;
use spirvkit_core::layout::{Distance, Major, MatrixLayout};
use spirvkit_core::specialization::{Constant, Specialization};
use spirvkit_core::{Id, Type};

/// How a type is laid out where it stands.
#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Layout {
    /// As a value is: four bytes for each word, without gaps.
    #[default]
    Packed,
    /// As its decorations and those of the member around it say.
    Declared(MatrixLayout),
    /// A column of a row-major matrix, with this many bytes between its components.
    Strided(u32),
}

/// A member or the first element of a composite.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub ty: Id,
    pub layout: Layout,
    /// The member's offset, or the stride of the elements.
    pub bytes: u64,
}

pub(super) fn type_words(constants: &Specialization<'_>) -> Vec<Option<u64>> {
    let module = constants.module();
    let mut counts: Vec<Option<u64>> = Vec::with_capacity(module.types().len());
    for ty in module.types() {
        let of =
            |part: Id| if module.ty(part).is_pointer() { Some(2) } else { *counts.get(module.type_index(part)?)? };
        counts.push(match ty.op {
            Op::TypeVoid => Some(0),
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => {
                Format::of(ty).map(|format| format.width().div_ceil(32).into())
            }
            Op::TypeImage | Op::TypeSampler => Some(1),
            Op::TypeSampledImage | Op::TypePointer | Op::TypeUntypedPointerKHR => Some(2),
            Op::TypeStruct => module.members(ty.id).try_fold(0u64, |sum, member| Some(sum.saturating_add(of(member)?))),
            _ => constants.length(ty.id).zip(of(ty.element)).map(|(length, words)| length.saturating_mul(words)),
        });
    }
    counts
}

/// Whether a value of `ty` has no parts of its own.
fn is_leaf(ty: &Type) -> bool {
    !matches!(ty.op, Op::TypeVector | Op::TypeVectorIdEXT | Op::TypeMatrix | Op::TypeArray | Op::TypeStruct)
}

impl<'m> Lowering<'m> {
    /// The words of a value of the type `id`, which may be absurdly many.
    pub(super) fn any_words_of_type(&self, id: Id) -> Lowered<u64> {
        let words = self.module.type_index(id).and_then(|index| self.type_words[index]);
        words.map_or_else(|| self.unsupported(format_args!("{} as a value", self.module.ty(id))), Ok)
    }

    pub(super) fn words_of_type(&self, id: Id) -> Lowered<usize> {
        let (words, limit) = (self.any_words_of_type(id)?, self.options.limits.operations.min(MAX_OPERATIONS));
        if words > limit {
            let message = format!("{id} has {words} words, which is past the limit of {limit} operations");
            return Err(self.refusal(&rules::SIZE_LIMIT, message));
        }
        Ok(words as usize)
    }

    fn distance(&self, distance: Distance, what: &str, of: Id) -> Lowered<u64> {
        let bytes = if let Distance::Deferred(id) = distance {
            self.constants.size(id)
        } else {
            distance.bytes().map(u64::from)
        };
        bytes.map_or_else(|| self.unsupported(format_args!("{of} in a buffer without its `{what}`")), Ok)
    }

    /// The bytes that a scalar or a pointer takes.
    pub(super) fn leaf_bytes(&self, ty: &Type, layout: Layout) -> Lowered<u32> {
        let words = self.words_of_type(ty.id)? as u32;
        Ok(if matches!(layout, Layout::Packed) || !matches!(ty.width, 8 | 16) { words * 4 } else { ty.width / 8 })
    }

    pub(super) fn member(&mut self, ty: &Type, layout: Layout, index: u32) -> Lowered<Part> {
        let Some(member) = self.module.member_layout(ty.id, index) else { return self.unsupported("this index") };
        if let Layout::Packed = layout {
            self.spend_lightly(index as usize)?;
            let mut before = self.module.members(ty.id).take(index as usize);
            let words =
                before.try_fold(0u64, |sum, it| self.any_words_of_type(it).map(|words| sum.saturating_add(words)))?;
            return Ok(Part { ty: member.ty, layout, bytes: words.saturating_mul(4) });
        }
        let bytes = self.distance(member.offset, "Offset", ty.id)?;
        Ok(Part { ty: member.ty, layout: Layout::Declared(member.matrix), bytes })
    }

    /// The elements, columns or components of `ty`.
    pub(super) fn element(&self, ty: &Type, layout: Layout) -> Lowered<Part> {
        let scalar_bytes = || self.leaf_bytes(self.module.ty(ty.component), layout).map(u64::from);
        let (bytes, layout) = match (ty.op, layout) {
            (_, Layout::Packed) => (self.any_words_of_type(ty.element)?.saturating_mul(4), layout),
            (Op::TypeMatrix, Layout::Declared(MatrixLayout { stride, major })) => {
                let stride = self.distance(stride.map_or(Distance::Missing, Distance::Bytes), "MatrixStride", ty.id)?;
                if major == Some(Major::Row) {
                    (scalar_bytes()?, Layout::Strided(stride as u32))
                } else {
                    (stride, layout)
                }
            }
            (Op::TypeVector | Op::TypeVectorIdEXT, Layout::Strided(stride)) => (stride.into(), layout),
            (Op::TypeVector | Op::TypeVectorIdEXT, _) => (scalar_bytes()?, layout),
            _ => (self.array_stride(ty.id)?, layout),
        };
        Ok(Part { ty: ty.element, layout, bytes })
    }

    pub(super) fn array_stride(&self, id: Id) -> Lowered<u64> {
        self.distance(self.module.array_stride(id), "ArrayStride", id)
    }

    /// Part `index` of `ty`, with its offset.
    pub(super) fn part(&mut self, ty: &Type, layout: Layout, index: u32) -> Lowered<Part> {
        if ty.op == Op::TypeStruct {
            return self.member(ty, layout, index);
        }
        self.element(ty, layout).map(|part| Part { bytes: part.bytes.saturating_mul(index.into()), ..part })
    }

    /// The scalars, pointers and handles of the type `id` in order, each with what `descend` makes of `root` on the
    /// way to it.
    fn leaves<T: Copy>(
        &mut self,
        id: Id,
        root: T,
        mut descend: impl FnMut(&mut Self, &Type, T, u32) -> Lowered<(Id, T)>,
    ) -> Lowered<Vec<(&'m Type, T)>> {
        let (mut leaves, mut pending) = (Vec::new(), vec![(id, root)]);
        while let Some((id, state)) = pending.pop() {
            let ty = self.module.ty(id);
            if self.words_of_type(id)? == 0 {
                continue;
            } else if is_leaf(ty) {
                leaves.push((ty, state));
                continue;
            }
            let length = self.constants.length(id).unwrap_or(0);
            self.spend(length)?;
            for index in (0..length as u32).rev() {
                pending.push(descend(self, ty, state, index)?);
            }
        }
        Ok(leaves)
    }

    /// The scalars, pointers and handles of the type `id` in order, each with its offset.
    pub(super) fn placed_leaves(&mut self, id: Id, layout: Layout) -> Lowered<Vec<(&'m Type, u64)>> {
        let leaves = self.leaves(id, (layout, 0u64), |this, ty, (layout, offset), index| {
            this.part(ty, layout, index).map(|part| (part.ty, (part.layout, offset.saturating_add(part.bytes))))
        })?;
        Ok(leaves.into_iter().map(|(ty, (_, offset))| (ty, offset)).collect())
    }

    /// The words of the constant `id`.
    pub(super) fn constant(&mut self, id: Id) -> Lowered<Vec<Value>> {
        let leaves = self.leaves(self.module.type_of(id).id, self.constants.value(id), |this, ty, value, index| {
            Ok((
                this.module.member_layout(ty.id, index).map_or(ty.element, |member| member.ty),
                this.constants.part(value, index),
            ))
        })?;
        let mut words = Vec::new();
        for (ty, value) in leaves {
            for word in 0..self.words_of_type(ty.id)? {
                words.push(match (value, value.bits()) {
                    (_, Some(bits)) => self.code.constant((bits >> (32 * word)) as u32),
                    (Constant::Undefined, _) => self.undefined(),
                    _ => return self.unsupported(format_args!("`{}` here", self.module.op_of(id))),
                });
            }
        }
        Ok(words)
    }
}
