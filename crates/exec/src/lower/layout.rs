//! Where the scalars of a type lie: in a value, in memory of our own, and in memory with a declared layout.

use super::cooperative::Extent;
use super::{Lowered, Lowering, feature_of};
use crate::code::{MAX_OPERATIONS, Value};
use crate::rays::Query;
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

pub(super) fn type_words(constants: &Specialization<'_>, subgroup_size: u32) -> Vec<Option<u64>> {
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
            Op::TypeSampledImage | Op::TypePointer | Op::TypeUntypedPointerKHR | Op::TypeAccelerationStructureKHR => {
                Some(2)
            }
            Op::TypeRayQueryKHR => Some(Query::<u32>::WORDS as u64),
            Op::TypeStruct => module.members(ty.id).try_fold(0u64, |sum, member| Some(sum.saturating_add(of(member)?))),
            _ => length_of(constants, ty.id, subgroup_size)
                .zip(of(ty.element))
                .map(|(length, words)| length.saturating_mul(words)),
        });
    }
    counts
}

/// How many parts a value of the type `id` has in each invocation.
fn length_of(constants: &Specialization<'_>, id: Id, subgroup_size: u32) -> Option<u64> {
    constants.length(id).or_else(|| Extent::of(constants, id).map(|extent| extent.length(subgroup_size).into()))
}

/// Whether a value of `ty` has no parts of its own.
fn is_leaf(ty: &Type) -> bool {
    !matches!(
        ty.op,
        Op::TypeVector
            | Op::TypeVectorIdEXT
            | Op::TypeMatrix
            | Op::TypeArray
            | Op::TypeStruct
            | Op::TypeCooperativeMatrixKHR
    )
}

impl<'m> Lowering<'m> {
    /// The words of a value of the type `id`, which may be absurdly many.
    pub(super) fn any_words_of_type(&self, id: Id) -> Lowered<u64> {
        let words = self.module.type_index(id).and_then(|index| self.type_words[index]);
        words.map_or_else(|| self.unsupported_type(id), Ok)
    }

    /// Refuses the type `id`, by the feature of the innermost part that is to blame.
    pub(super) fn unsupported_type<T>(&self, id: Id) -> Lowered<T> {
        let module = self.module;
        let is_unsupported = |part: &Id| module.type_index(*part).is_some_and(|index| self.type_words[index].is_none());
        let inner =
            |&id: &Id| module.members(id).chain([module.ty(id).element]).find(|&it| it != id && is_unsupported(&it));
        let ty = module.ty(std::iter::successors(Some(id), inner).take(module.types().len()).last().unwrap_or(id));
        self.unsupported(match (ty.op, ty.encoding) {
            (Op::TypeFloat, Some(encoding)) => format!("floats in the encoding `{encoding}`"),
            (Op::TypeFloat | Op::TypeInt, _) => format!("numbers of {} bits", ty.width),
            (Op::TypeCooperativeMatrixKHR, _) => {
                "cooperative matrices of a scope other than `Subgroup`, or of over 1,024 rows or columns".into()
            }
            (op, _) if is_unsupported(&ty.id) && op != Op::TypeRuntimeArray && op != Op::TypeArray => feature_of(op),
            (op, _) => format!("`{}` on this `{op}`", self.inst.op()),
        })
    }

    pub(super) fn length(&self, id: Id) -> Option<u64> {
        length_of(self.constants, id, self.options.subgroup_size)
    }

    pub(super) fn words_of_type(&self, id: Id) -> Lowered<usize> {
        let words = self.any_words_of_type(id)?;
        let limit = self.options.limits.operations.min(MAX_OPERATIONS);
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
            let length = self.length(id).unwrap_or(0);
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
                // A constant cooperative matrix has one value for all its elements.
                this.constants.part(value, if ty.op == Op::TypeCooperativeMatrixKHR { 0 } else { index }),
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
