//! Describes every type of a module, each from the descriptions of its parts.

use super::{Length, Member, ScalarType, Traits, TypeInfo, TypeKind};
use crate::context::{Result, fault};
use crate::{Name, rules};
use spirvkit_core::grammar::{Decoration, Op, word};
use spirvkit_core::layout::{DeclaredSizes, Distance, Extent, MemberLayout};
use spirvkit_core::specialization::Specialization;
use spirvkit_core::{self as core, Id, Inst, Module, Scalar};
use std::fmt;

/// The most dimensions that a tensor's shape is given for: far above any device's, and few enough that a null shape
/// cannot take much memory.
const HIGHEST_RANK: u64 = 64;

/// One entry for each of `Module::types`. Following anything but pointers leads to earlier entries, and so ends.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub(crate) struct Types<'m> {
    #[cfg_attr(feature = "serde", serde(skip))]
    pub module: &'m Module<'m>,
    pub types: Vec<TypeInfo<'m>>,
}

impl fmt::Debug for Types<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.types.fmt(f)
    }
}

impl<'m> Types<'m> {
    pub(crate) const NOT_A_TYPE: &'static TypeInfo<'static> = &TypeInfo::opaque(0);

    pub(crate) fn read(constants: &Specialization<'m>) -> Result<Self> {
        let module = constants.module();
        let mut sizes = DeclaredSizes::new(module);
        let mut types = Vec::new();
        types.resize_with(module.types().len(), || TypeInfo::opaque(0));
        for (index, ty) in module.types().iter().enumerate() {
            let (earlier, rest) = types.split_at_mut(index);
            Reader { module, earlier, constants }.describe(ty, &mut sizes, &mut rest[0])?;
        }
        let mut table = Self { module, types };
        for inst in module.member_namings() {
            if let &[_, ty, member, ..] = inst.words() {
                table.name_member(Id(ty), member, Name::debug(inst.string(word::MemberName::NAME)));
            }
        }
        Ok(table)
    }

    #[inline]
    pub(crate) fn get(&self, id: Id) -> &TypeInfo<'m> {
        self.find(id).unwrap_or(Self::NOT_A_TYPE)
    }

    #[inline]
    pub(crate) fn find(&self, id: Id) -> Option<&TypeInfo<'m>> {
        self.types.get(self.module.type_index(id)?)
    }

    /// `ty` without its array levels.
    #[inline]
    pub(crate) fn innermost<'a>(&'a self, ty: &'a TypeInfo<'m>) -> &'a TypeInfo<'m> {
        if ty.innermost == ty.id { ty } else { self.get(ty.innermost) }
    }

    fn name_member(&mut self, id: Id, index: u32, name: Name<'m>) {
        if let Some(TypeKind::Struct(members)) = self.module.type_index(id).map(|index| &mut self.types[index].kind)
            && let Some(member) = members.get_mut(index as usize).filter(|member| member.name.is_empty())
        {
            member.name = name;
        }
    }

    /// The types that `roots` lead to, in the order of the table.
    pub(crate) fn reached_from(
        &self,
        roots: impl IntoIterator<Item = Id>,
    ) -> impl Iterator<Item = &TypeInfo<'m>> + Clone {
        let (mut is_reached, mut pending) = (vec![false; self.types.len()], Vec::from_iter(roots));
        while let Some(id) = pending.pop() {
            if let Some(index) = self.module.type_index(id).filter(|&index| !is_reached[index]) {
                is_reached[index] = true;
                pending.extend(self.types[index].parts());
            }
        }
        self.types.iter().zip(is_reached).filter_map(|(ty, is_reached)| is_reached.then_some(ty))
    }
}

/// Describes the type that follows `earlier`. A [`TypeInfo`] is large, so it is filled in where it lies.
struct Reader<'a, 'm> {
    module: &'m Module<'m>,
    earlier: &'a [TypeInfo<'m>],
    constants: &'a Specialization<'m>,
}

impl<'m> Reader<'_, 'm> {
    /// Fills in `out`, which starts as an opaque type.
    ///
    /// Each common type is measured in its own arm. `DeclaredSizes::add` is inlined there, so its own match on the
    /// opcode folds away.
    #[inline]
    fn describe(&self, ty: &core::Type, sizes: &mut DeclaredSizes<'m>, out: &mut TypeInfo<'m>) -> Result<()> {
        let scalar = ScalarType::of(ty);
        (out.id, out.innermost) = (ty.id, ty.id);
        match (ty.op, ty.storage) {
            (Op::TypePointer, Some(storage)) => {
                out.size = Some(sizes.add(ty, |_| 0, |_, _| {}));
                out.kind = TypeKind::Pointer { storage, pointee: Some(ty.element) };
            }
            (Op::TypeInt | Op::TypeFloat, _) => {
                out.size = Some(sizes.add(ty, |_| 0, |_, _| {}));
                out.kind = TypeKind::Scalar(scalar);
            }
            (Op::TypeVector, _) if scalar.kind != Scalar::None => {
                out.size = Some(sizes.add(ty, |_| 0, |_, _| {}));
                (out.kind, out.scalars) = (TypeKind::Vector { scalar, count: ty.count }, ty.count.into());
            }
            (Op::TypeVoid | Op::TypeFunction, _) => {
                out.size = Some(sizes.add(ty, |_| 0, |_, _| {}));
                out.kind = TypeKind::Other(ty.op);
            }
            (Op::TypeStruct, _) => self.structure(ty, sizes, out)?,
            _ => self.other(ty, sizes, out)?,
        }
        Ok(())
    }

    fn other(&self, ty: &core::Type, sizes: &mut DeclaredSizes<'m>, out: &mut TypeInfo<'m>) -> Result<()> {
        let (module, scalar) = (self.module, ScalarType::of(ty));
        let image = |kind: fn(_) -> _| module.image(ty.id).map_or(TypeKind::Other(ty.op), kind);
        out.size = Some(sizes.add(ty, |id| self.length(id), |_, _| {}));
        out.kind = TypeKind::Other(ty.op);
        match (ty.op, ty.storage) {
            (_, Some(storage)) => out.kind = TypeKind::Pointer { storage, pointee: None },
            (Op::TypeBool, _) => out.kind = TypeKind::Scalar(scalar),
            (Op::TypeVectorIdEXT, _) if scalar.kind != Scalar::None => {
                match self.constants.length(ty.id).and_then(|count| u32::try_from(count).ok()) {
                    Some(count) => (out.kind, out.scalars) = (TypeKind::Vector { scalar, count }, count.into()),
                    None => out.size = None,
                }
            }
            (Op::TypeMatrix, _) if scalar.kind != Scalar::None => {
                let (columns, rows) = (ty.count, module.ty(ty.element).count);
                out.kind = TypeKind::Matrix { scalar, columns, rows };
                out.scalars = u64::from(columns) * u64::from(rows);
            }
            (Op::TypeArray | Op::TypeRuntimeArray, _) => self.array(ty, out)?,
            (Op::TypeImage, _) => out.kind = image(TypeKind::Image),
            (Op::TypeSampledImage, _) => out.kind = image(TypeKind::SampledImage),
            (Op::TypeSampler, _) => out.kind = TypeKind::Sampler,
            (Op::TypeAccelerationStructureKHR, _) => out.kind = TypeKind::AccelerationStructure,
            (Op::TypeTensorARM, _) => out.kind = self.tensor(ty),
            _ => {}
        }
        Ok(())
    }

    /// The part of `whole` that word `word` of its instruction names.
    #[inline]
    fn part(&self, whole: &core::Type, word: usize, id: Id) -> Result<&TypeInfo<'m>> {
        let known = self.module.type_index(id).and_then(|index| self.earlier.get(index));
        known.map_or_else(|| self.later_part(whole, word, id), Ok)
    }

    #[cold]
    fn later_part(&self, whole: &core::Type, word: usize, id: Id) -> Result<&TypeInfo<'m>> {
        static FORWARD_POINTER: TypeInfo<'static> = TypeInfo::opaque(Extent::POINTER.size);
        let module = self.module;
        if module.ty(id).is_pointer() {
            return Ok(&FORWARD_POINTER);
        }
        let message = format!("{} holds {id}, which is not a type declared before it", whole.id);
        Err(fault(&rules::TYPE, module.definition(whole.id).map(|inst| inst.at(word)), message))
    }

    /// The value of a length, stride or offset. One without a value counts as zero, and the caller then drops the size.
    fn length(&self, id: Id) -> u64 {
        self.constants.size(id).unwrap_or(0)
    }

    /// The value of a stride or an offset, and whether a size can be computed with it. A missing one is no obstacle,
    /// but a constant without a value is.
    #[inline]
    fn distance(&self, distance: Distance) -> (Option<u32>, bool) {
        let Distance::Deferred(id) = distance else { return (distance.bytes(), true) };
        let bytes = self.constants.size(id).and_then(|bytes| bytes.try_into().ok());
        (bytes, bytes.is_some())
    }

    fn array(&self, ty: &core::Type, out: &mut TypeInfo<'m>) -> Result<()> {
        let element = self.part(ty, word::TypeArray::ELEMENT_TYPE, ty.element)?;
        let length = match ty.op {
            Op::TypeRuntimeArray => Length::Runtime,
            _ => self.constants.length(ty.id).map_or(Length::Unknown, Length::Fixed),
        };
        let (stride, has_stride) = self.distance(self.module.array_stride(ty.id));
        out.kind = TypeKind::Array { element: ty.element, length, stride };
        out.size = out.size.filter(|_| has_stride && length != Length::Unknown && element.size.is_some());
        out.scalars = element.scalars.saturating_mul(length.fixed().unwrap_or(0));
        out.innermost = if matches!(element.kind, TypeKind::Array { .. }) { element.innermost } else { ty.element };
        out.elements = length.times(element.elements);
        Ok(())
    }

    fn structure(&self, ty: &core::Type, sizes: &mut DeclaredSizes<'m>, out: &mut TypeInfo<'m>) -> Result<()> {
        let mut members = Vec::with_capacity(ty.count as usize);
        let mut scalars = 0u64;
        let mut lowest_offset = u64::MAX;
        let mut is_sized = true;
        let mut fault = None;
        let add_member = |layout: MemberLayout, size| {
            if fault.is_some() {
                return;
            }
            let part = match self.part(ty, word::TypeStruct::MEMBER_TYPES + layout.index as usize, layout.ty) {
                Ok(part) => part,
                Err(error) => return fault = Some(error),
            };
            let (offset, has_offset) = self.distance(layout.offset);
            is_sized &= has_offset & part.size.is_some();
            lowest_offset = lowest_offset.min(offset.map_or(u64::MAX, u64::from));
            scalars = scalars.saturating_add(part.scalars);
            members.push(Member {
                name: Name::default(),
                ty: layout.ty,
                offset,
                size: part.size.map(|_| size),
                array_stride: if let TypeKind::Array { stride, .. } = part.kind { stride } else { None },
                matrix_stride: layout.matrix.stride,
                major: layout.matrix.major,
                non_writable: false,
                non_readable: false,
            });
        };
        let size = sizes.add(ty, |id| self.length(id), add_member);
        fault.map_or(Ok(()), Err)?;
        out.traits = Traits { lowest_offset: lowest_offset.try_into().unwrap_or(0), ..self.decorate(ty, &mut members) };
        out.name = Name::of(self.module, ty.id);
        out.kind = TypeKind::Struct(members);
        out.size = is_sized.then_some(size);
        out.scalars = scalars;
        Ok(())
    }

    /// Applies the decorations of a struct that do not lay it out.
    fn decorate(&self, ty: &core::Type, members: &mut [Member<'m>]) -> Traits {
        let mut traits = Traits::NONE;
        for decorated in self.module.decorations_with_members(ty.id) {
            let (kind, index) = (decorated.kind, decorated.member());
            traits.is_block |= (kind == Decoration::Block) & index.is_none();
            traits.is_buffer_block |= (kind == Decoration::BufferBlock) & index.is_none();
            traits.is_patch |= (kind == Decoration::Patch) & (index == Some(0));
            if matches!(kind, Decoration::NonWritable | Decoration::NonReadable)
                && let Some(member) = index.and_then(|index| members.get_mut(index as usize))
            {
                member.non_writable |= kind == Decoration::NonWritable;
                member.non_readable |= kind == Decoration::NonReadable;
            }
        }
        traits.non_writable = !members.is_empty() && members.iter().all(|member| member.non_writable);
        traits.non_readable = !members.is_empty() && members.iter().all(|member| member.non_readable);
        traits
    }

    fn tensor(&self, ty: &core::Type) -> TypeKind<'m> {
        let inst = self.module.definition(ty.id).unwrap_or(Inst::MISSING);
        let rank = self.constants.size(inst.id(word::TypeTensorARM::RANK));
        let shape = self.constants.value(inst.id(word::TypeTensorARM::SHAPE));
        let shape = rank
            .filter(|&rank| rank <= HIGHEST_RANK)
            .and_then(|rank| (0..rank as u32).map(|axis| self.constants.part(shape, axis).bits()).collect());
        TypeKind::Tensor { element: ty.element, rank, shape }
    }
}
