//! What each type holds at any depth, beyond what its summary says. The table is built when a rule first asks.

use crate::prelude::*;

/// A set of things that a type is or holds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Facts(u8);

impl Facts {
    const NONE: Self = Self(0);
    /// A `Block` or `BufferBlock` struct.
    pub(super) const BLOCK: Self = Self(1);
    /// A type that has no null value.
    pub(crate) const NOT_NULLABLE: Self = Self(1 << 1);
    /// An opaque type that Vulkan keeps out of structs.
    pub(super) const OPAQUE: Self = Self(1 << 2);
    /// An 8- or 16-bit scalar that the module may store but not compute with.
    pub(super) const STORAGE_ONLY: Self = Self(1 << 3);
    /// A float in one of the microscaling encodings.
    pub(super) const MICROSCALING: Self = Self(1 << 4);
    /// It is itself a struct of built-ins.
    pub(super) const BUILT_INS: Self = Self(1 << 5);
    /// It is itself a struct whose members are not all of one type.
    pub(crate) const MIXED_MEMBERS: Self = Self(1 << 6);
    /// A type that a descriptor heap can hold.
    pub(crate) const DESCRIPTOR: Self = Self(1 << 7);

    /// What a pointer takes from its pointee, and a function type from its signature.
    const THROUGH_POINTERS: Self = Self::OPAQUE.or(Self::STORAGE_ONLY).or(Self::MICROSCALING).or(Self::DESCRIPTOR);
    /// What a composite takes from its parts.
    const THROUGH_PARTS: Self = Self::THROUGH_POINTERS.or(Self::BLOCK).or(Self::NOT_NULLABLE);

    const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn when(self, holds: bool) -> Self {
        if holds { self } else { Self::NONE }
    }

    /// Whether any of these is true of the type `id`.
    pub(crate) fn hold_for(self, cx: &Context, id: Id) -> bool {
        summary(cx, id).facts.0 & self.0 != 0
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Summary {
    facts: Facts,
    /// How many structs nest directly in one another, this one included.
    pub struct_depth: u32,
}

pub(super) fn summary(cx: &Context, id: Id) -> Summary {
    let all = cx.state.types.facts.get_or_init(|| summarise_all(cx));
    cx.type_index(id).map_or(Summary::default(), |index| all[index])
}

fn summarise_all(cx: &Context) -> Vec<Summary> {
    let mut forward = Vec::new();
    if cx.has_op(Op::TypeForwardPointer) {
        forward.extend(cx.instructions().filter(|inst| inst.op() == Op::TypeForwardPointer).map(|inst| inst.id(1)));
        forward.sort_unstable();
    }
    let mut all: Vec<Summary> = Vec::with_capacity(cx.types().len());
    for ty in cx.types() {
        let (parts, inherited) = match ty.op {
            Op::TypeStruct => (cx.def(ty.id).words_from(2), Facts::THROUGH_PARTS),
            Op::TypeFunction => (cx.def(ty.id).words_from(2), Facts::THROUGH_POINTERS),
            Op::TypePointer if forward.binary_search(&ty.id).is_err() => (&[ty.element.0][..], Facts::THROUGH_POINTERS),
            Op::TypePointer | Op::TypeTensorARM | Op::TypeNodePayloadArrayAMDX => (&[][..], Facts::NONE),
            _ if ty.element == Id::NONE => (&[][..], Facts::NONE),
            _ => (&[ty.element.0][..], Facts::THROUGH_PARTS),
        };
        let (mut facts, mut depth) = (own_facts(cx, ty).or(Facts::DESCRIPTOR.when(is_descriptor(ty.op))), 0);
        for part in parts.iter().map(|&part| Id(part)) {
            let known = cx.type_index(part).and_then(|index| all.get(index).copied());
            // A part that is declared later is a forward pointer.
            let is_physical = || cx.ty(part).storage == Some(StorageClass::PhysicalStorageBuffer);
            let part =
                known.unwrap_or_else(|| Summary { facts: Facts::NOT_NULLABLE.when(is_physical()), struct_depth: 0 });
            facts.0 |= part.facts.0 & inherited.0;
            depth = depth.max(part.struct_depth);
        }
        all.push(Summary { facts, struct_depth: if ty.op == Op::TypeStruct { depth + 1 } else { 0 } });
    }
    all
}

fn own_facts(cx: &Context, ty: &Type) -> Facts {
    let storage_only = |width, capability| Facts::STORAGE_ONLY.when(ty.width == width && !cx.has(capability));
    match ty.op {
        Op::TypeInt => storage_only(8, Capability::Int8).or(storage_only(16, Capability::Int16)),
        Op::TypeFloat => match ty.encoding {
            None => storage_only(16, Capability::Float16),
            Some(FPEncoding::BFloat16KHR | FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT) => Facts::NONE,
            Some(_) => Facts::MICROSCALING,
        },
        Op::TypeStruct => {
            let is_mixed = cx.def(ty.id).words_from(2).windows(2).any(|pair| pair[0] != pair[1]);
            let decorated =
                Facts::BLOCK.when(is_block(cx, ty.id)).or(Facts::BUILT_INS.when(built_in_members(cx, ty.id) > 0));
            decorated.or(Facts::MIXED_MEMBERS.when(is_mixed))
        }
        Op::TypePointer | Op::TypeUntypedPointerKHR => {
            Facts::NOT_NULLABLE.when(ty.storage == Some(StorageClass::PhysicalStorageBuffer))
        }
        Op::TypeBool
        | Op::TypeVector
        | Op::TypeVectorIdEXT
        | Op::TypeMatrix
        | Op::TypeArray
        | Op::TypeCooperativeMatrixKHR
        | Op::TypeCooperativeMatrixNV => Facts::NONE,
        Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue => Facts::OPAQUE,
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
            let is_in_heap = is_descriptor(ty.op) && cx.has(Capability::DescriptorHeapEXT);
            Facts::NOT_NULLABLE.or(Facts::OPAQUE.when(!is_in_heap && !cx.has(Capability::BindlessTextureNV)))
        }
        Op::TypeOpaque | Op::TypePipe | Op::TypePipeStorage | Op::TypeNamedBarrier => {
            Facts::NOT_NULLABLE.or(Facts::OPAQUE)
        }
        Op::TypeTensorARM => Facts::NOT_NULLABLE.when(cx.def(ty.id).get(4).is_none()),
        _ => Facts::NOT_NULLABLE,
    }
}

/// Whether `op` declares a type that a descriptor heap can hold.
pub(crate) fn is_descriptor(op: Op) -> bool {
    matches!(
        op,
        Op::TypeBufferEXT | Op::TypeImage | Op::TypeTensorARM | Op::TypeSampler | Op::TypeAccelerationStructureKHR
    )
}

pub(super) fn is_block(cx: &Context, id: Id) -> bool {
    cx.decorations(id).into_iter().any(|found| matches!(found.kind, Decoration::Block | Decoration::BufferBlock))
}

/// How many members of the struct `id` are built-ins, other than the descriptor heaps.
pub(super) fn built_in_members(cx: &Context, id: Id) -> u32 {
    let is_heap = |value| matches!(BuiltIn(value), BuiltIn::ResourceHeapEXT | BuiltIn::SamplerHeapEXT);
    let all = cx.decorations_with_members(id).into_iter();
    let built_ins = all.filter(|found| found.kind == Decoration::BuiltIn && !is_heap(found.value));
    let mut last = None;
    built_ins.filter_map(Decorated::member).filter(|&member| last.replace(member) != Some(member)).count() as u32
}
