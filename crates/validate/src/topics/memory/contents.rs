//! What a type holds, in more detail than [`Contains`] gives. Only modules with unusual types ever ask.

use super::is_block;
use crate::prelude::*;
use std::cell::RefCell;

pub(super) const POINTERS: Contains = Contains::PHYSICAL_POINTER.or(Contains::OTHER_POINTER);

/// A kind of thing that a type can hold.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Int8,
    Int16,
    /// An IEEE 754 float of 16 bits.
    Half,
    /// A float of fewer than 8 bits.
    SubByte,
    CooperativeMatrix,
    /// An `OpTypeVectorIdEXT`.
    IdVector,
    /// A vector of more than four components.
    LongVector,
    /// A vector whose length is a specialisation constant.
    SpecVector,
    /// An image, a sampler, a sampled image or an acceleration structure.
    Handle,
    /// A Boolean that is not in a block of built-ins. From here on, parts behind pointers do not count.
    UserBool,
    Block,
    /// An `Invariant` member of the type itself.
    Invariant,
}

impl Part {
    const fn bit(self) -> u16 {
        1 << self as u16
    }
}

/// The parts of one type. They include what its pointers point to, unless those were declared forward.
#[derive(Clone, Copy, Default)]
pub(super) struct Contents {
    parts: u16,
    /// The size in bytes of its widest scalar or pointer.
    pub widest: u32,
    /// Where its first logical pointer points.
    pub logical_pointer: Option<StorageClass>,
}

/// The contents of the types up to the last one asked about, in order.
#[derive(Default)]
pub(super) struct Table(RefCell<Vec<Contents>>);

impl Contents {
    #[inline(never)]
    pub(super) fn of(cx: &Context, ty: &Type) -> Self {
        let Some(index) = cx.type_index(ty.id) else { return Self::default() };
        let mut table = cx.state.memory.contents.0.borrow_mut();
        for ty in cx.types().iter().take(index + 1).skip(table.len()) {
            let contents = Self::gather(cx, ty, &table);
            table.push(contents);
        }
        table[index]
    }

    pub(super) fn has(self, part: Part) -> bool {
        self.parts & part.bit() != 0
    }

    fn with(self, part: Part, is_held: bool) -> Self {
        Self { parts: self.parts | if is_held { part.bit() } else { 0 }, ..self }
    }

    fn without(self, part: Part) -> Self {
        Self { parts: self.parts & !part.bit(), ..self }
    }

    fn and(self, next: Self) -> Self {
        Self {
            parts: self.parts | next.parts,
            widest: self.widest.max(next.widest),
            logical_pointer: self.logical_pointer.or(next.logical_pointer),
        }
    }

    /// What `ty` is, whatever its parts are.
    fn own(ty: &Type) -> Self {
        Self {
            parts: 0,
            widest: if ty.is_pointer() { 8 } else { ty.width / 8 },
            logical_pointer: ty.storage.filter(|&storage| storage != StorageClass::PhysicalStorageBuffer),
        }
    }

    fn gather(cx: &Context, ty: &Type, earlier: &[Self]) -> Self {
        let part = |id: Id| match cx.type_index(id).and_then(|index| earlier.get(index)) {
            Some(contents) => contents.without(Part::Invariant),
            None => Self::own(cx.ty(id)),
        };
        let (own, element) = (Self::own(ty), part(ty.element));
        let contents = match ty.op {
            Op::TypeBool => own.with(Part::UserBool, true),
            Op::TypeInt => own.with(Part::Int8, ty.width == 8).with(Part::Int16, ty.width == 16),
            Op::TypeFloat => {
                own.with(Part::Half, ty.is(TypePattern::IEEE_FLOAT.bits(16))).with(Part::SubByte, ty.width < 8)
            }
            Op::TypeVector => element.with(Part::LongVector, ty.count > 4),
            Op::TypeVectorIdEXT => (element.without(Part::UserBool).with(Part::IdVector, true))
                .with(Part::LongVector, ty.count > 4)
                .with(Part::SpecVector, cx.op_of(cx.def(ty.id).id(3)).is_spec_constant()),
            Op::TypeMatrix | Op::TypeArray => element,
            Op::TypeRuntimeArray => Self { widest: Self::own(cx.ty(ty.element)).widest, ..element },
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => element.with(Part::CooperativeMatrix, true),
            Op::TypeImage | Op::TypeSampledImage | Op::TypeSampler | Op::TypeAccelerationStructureKHR => {
                Self { widest: 0, ..element.with(Part::Handle, true) }
            }
            Op::TypePointer if !cx.is_forward_pointer(ty.id) => {
                Self { parts: element.parts & (Part::UserBool.bit() - 1), ..own }
            }
            Op::TypeStruct => cx.members(ty.id).map(part).fold(own, Self::and).with(Part::Block, is_block(cx, ty)),
            _ => own,
        };
        let decorations = cx.decorations_with_members(ty.id);
        let contents =
            contents.with(Part::Invariant, ty.op == Op::TypeStruct && decorations.has(Decoration::Invariant));
        if decorations.has(Decoration::BuiltIn) { contents.without(Part::UserBool) } else { contents }
    }
}
