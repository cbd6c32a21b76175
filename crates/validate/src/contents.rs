//! What each type holds at any depth, for the questions that [`Contains`] cannot answer: it ignores decorations and
//! does not look behind pointers.
//!
//! The table is a bottom-up summary. Types are declared before they are used, so one pass in module order merges each
//! type's parts into it. It is built when a rule first asks, and rules ask only if `Contains` shows a rare kind of
//! part.

use crate::prelude::*;

pub(crate) const POINTERS: Contains = Contains::PHYSICAL_POINTER.or(Contains::OTHER_POINTER);
pub(crate) const NARROW_SCALARS: Contains = Contains::INT8.or(Contains::INT16).or(Contains::FLOAT16);
pub(crate) const HALF_OR_SINGLE: TypePattern = TypePattern::IEEE_FLOAT.bits(16).or(TypePattern::IEEE_FLOAT.bits(32));

/// Something that a type is or holds. The variants are grouped by which enclosing types inherit them, and the masks
/// below rely on that order.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    // These are seen through function types, and through pointers that are not declared forward.
    Int8,
    Int16,
    Int32,
    /// An IEEE 754 float of 16 bits.
    Half,
    BFloat,
    /// A float of fewer than 8 bits.
    SubByte,
    /// A float in one of the microscaling encodings.
    Microscaling,
    CooperativeMatrix,
    /// An `OpTypeVectorIdEXT`.
    IdVector,
    /// A vector of more than four components.
    LongVector,
    /// A vector whose length is a specialisation constant.
    SpecVector,
    /// An image, a sampler, a sampled image or an acceleration structure.
    Handle,
    /// A type that a descriptor heap can hold.
    Descriptor,
    /// An opaque type that Vulkan keeps out of structs.
    Opaque,

    // These are seen through composites.
    /// A Boolean that is not in an `OpTypeVectorIdEXT`, where `spirv-val` overlooks it.
    Bool,
    /// A Boolean that is neither in an `OpTypeVectorIdEXT` nor in a struct of built-ins.
    UserBool,
    /// A run-time array that is not in a node's payload.
    Unsized,
    /// A type that has no null value.
    NotNullable,
    /// Anything but a number or a physical pointer.
    Abstract,
    /// A scalar that the QCOM instructions on arrays work on.
    Sliceable,
    /// A `Block` or `BufferBlock` struct.
    AnyBlock,

    // These are seen through the members of structs, but not through arrays.
    Block,
    BufferBlock,

    // These are true only of a struct itself.
    BuiltInMembers,
    MixedMembers,
    OnlyTensors,
}

impl Part {
    const fn bit(self) -> u32 {
        1 << self as u32
    }

    const THROUGH_POINTERS: u32 = Self::Bool.bit() - 1;
    const THROUGH_ELEMENTS: u32 = Self::Block.bit() - 1;
    const THROUGH_MEMBERS: u32 = Self::BuiltInMembers.bit() - 1;
}

/// What is known of one type.
#[derive(Clone, Copy, Default)]
pub(crate) struct Contents {
    parts: u32,
    /// The size in bytes of its widest scalar or pointer.
    pub widest: u32,
    /// Where its first logical pointer points.
    pub logical_pointer: Option<StorageClass>,
    /// How many structs nest directly in one another, this one included.
    pub struct_depth: u32,
    /// The type without its levels of sized arrays.
    pub innermost: Id,
}

impl Context<'_> {
    /// The contents of the type `id`, which need not have been walked yet.
    #[inline(never)]
    pub(crate) fn contents(&self, id: Id) -> Contents {
        let table = self.state.contents.get_or_init(|| table(self));
        self.type_index(id).map_or(Contents::default(), |index| table[index])
    }

    /// Whether the type `id` is or holds `part`.
    #[inline]
    pub(crate) fn holds(&self, id: Id, part: Part) -> bool {
        self.contents(id).has(part)
    }
}

fn table(cx: &Context) -> Vec<Contents> {
    let mut forward = Vec::new();
    if cx.has_op(Op::TypeForwardPointer) {
        let globals = cx.instructions().take_while(|inst| inst.op() != Op::Function);
        forward.extend(
            globals
                .filter(|inst| inst.op() == Op::TypeForwardPointer)
                .map(|inst| inst.id(word::TypeForwardPointer::POINTER_TYPE)),
        );
        forward.sort_unstable();
    }
    let mut table: Vec<Contents> = Vec::with_capacity(cx.types().len());
    for ty in cx.types() {
        // A part that is declared later is a forward pointer.
        let part = |id| match cx.type_index(id).and_then(|index| table.get(index)) {
            Some(&known) => known,
            None => Contents::own(cx, cx.ty(id)),
        };
        let own = Contents::own(cx, ty);
        let contents = match ty.op {
            Op::TypeStruct => {
                let members = cx.members(ty.id).map(part);
                let depth = members.clone().map(|member| member.struct_depth).max().unwrap_or(0);
                let whole = members.fold(own, |whole, member| whole.including(member, Part::THROUGH_MEMBERS));
                Contents { struct_depth: depth + 1, ..whole }
            }
            Op::TypeFunction => {
                cx.def(ty.id).ids_from(word::TypeFunction::RETURN_TYPE).map(part).fold(own, Contents::referring_to)
            }
            Op::TypePointer if forward.binary_search(&ty.id).is_err() => own.referring_to(part(ty.element)),
            Op::TypeImage | Op::TypeSampledImage => {
                own.referring_to(part(ty.element)).with(Part::Sliceable, part(ty.element).has(Part::Sliceable))
            }
            Op::TypeVectorIdEXT => {
                own.including(part(ty.element), Part::THROUGH_ELEMENTS).without(Part::Bool).without(Part::UserBool)
            }
            Op::TypeArray => {
                let element = part(ty.element);
                Contents { innermost: element.innermost, ..own.including(element, Part::THROUGH_ELEMENTS) }
            }
            Op::TypeRuntimeArray => {
                let widest = Contents::own(cx, cx.ty(ty.element)).widest;
                Contents { widest, ..own.including(part(ty.element), Part::THROUGH_ELEMENTS) }
            }
            Op::TypeVector | Op::TypeMatrix | Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
                own.including(part(ty.element), Part::THROUGH_ELEMENTS)
            }
            _ => own,
        };
        let is_built_in = cx.decorations_with_members(ty.id).has(Decoration::BuiltIn);
        table.push(if is_built_in { contents.without(Part::UserBool) } else { contents });
    }
    table
}

impl Contents {
    pub(crate) fn has(self, part: Part) -> bool {
        self.parts & part.bit() != 0
    }

    fn with(self, part: Part, is_held: bool) -> Self {
        Self { parts: self.parts | if is_held { part.bit() } else { 0 }, ..self }
    }

    fn without(self, part: Part) -> Self {
        Self { parts: self.parts & !part.bit(), ..self }
    }

    /// Merges in a part's contents, of which only the bits in `carried` are inherited.
    fn including(self, inner: Self, carried: u32) -> Self {
        Self {
            parts: self.parts | inner.parts & carried,
            widest: self.widest.max(inner.widest),
            logical_pointer: self.logical_pointer.or(inner.logical_pointer),
            ..self
        }
    }

    fn referring_to(self, other: Self) -> Self {
        Self { parts: self.parts | other.parts & Part::THROUGH_POINTERS, ..self }
    }

    /// The contents that `ty` has of itself, before those of its parts are merged in.
    fn own(cx: &Context, ty: &Type) -> Self {
        use Part::*;
        let bare = Self { widest: ty.width / 8, innermost: ty.id, ..Self::default() };
        let bare = bare.with(Descriptor, is_descriptor(ty.op)).with(Sliceable, is_sliceable(ty));
        let (value, handle) = (bare.with(Abstract, true), bare.with(Abstract, true).with(NotNullable, true));
        match ty.op {
            Op::TypeBool => value.with(Bool, true).with(UserBool, true),
            Op::TypeInt => bare.with(Int8, ty.width == 8).with(Int16, ty.width == 16).with(Int32, ty.width == 32),
            Op::TypeFloat => (bare.with(Half, ty.is(TypePattern::IEEE_FLOAT.bits(16))))
                .with(BFloat, ty.is(TypePattern::BFLOAT))
                .with(SubByte, ty.width < 8)
                .with(Microscaling, is_microscaling(ty)),
            Op::TypeVector => bare.with(LongVector, ty.count > 4),
            Op::TypeVectorIdEXT => (bare.with(IdVector, true).with(LongVector, ty.count > 4)).with(
                SpecVector,
                cx.op_of(cx.def(ty.id).id(word::TypeVectorIdEXT::COMPONENT_COUNT)).is_spec_constant(),
            ),
            Op::TypeMatrix | Op::TypeArray => bare,
            Op::TypeRuntimeArray => bare.with(NotNullable, true).with(Unsized, true),
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => value.with(CooperativeMatrix, true),
            Op::TypeStruct => {
                let decorations = cx.decorations(ty.id);
                let members = cx.def(ty.id).words_from(word::TypeStruct::MEMBER_TYPES);
                (bare.with(AnyBlock, cx.is_block(ty.id)))
                    .with(Block, decorations.has(Decoration::Block))
                    .with(BufferBlock, decorations.has(Decoration::BufferBlock))
                    .with(BuiltInMembers, built_in_members(cx, ty.id) > 0)
                    .with(MixedMembers, members.windows(2).any(|pair| pair[0] != pair[1]))
                    .with(OnlyTensors, cx.members(ty.id).all(|member| cx.op_of(member) == Op::TypeTensorARM))
            }
            Op::TypePointer | Op::TypeUntypedPointerKHR => {
                let is_in_buffer = ty.storage == Some(StorageClass::PhysicalStorageBuffer);
                let is_address = ty.op == Op::TypePointer && (is_in_buffer || !cx.has_logical_pointers());
                let pointer = Self { widest: 8, logical_pointer: ty.storage.filter(|_| !is_in_buffer), ..bare };
                pointer.with(NotNullable, is_in_buffer).with(Abstract, !is_address)
            }
            Op::TypeEvent | Op::TypeDeviceEvent | Op::TypeReserveId | Op::TypeQueue => value.with(Opaque, true),
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
                let is_in_heap = is_descriptor(ty.op) && cx.has(Capability::DescriptorHeapEXT);
                handle.with(Handle, true).with(Opaque, !is_in_heap && !cx.has(Capability::BindlessTextureNV))
            }
            Op::TypeAccelerationStructureKHR => handle.with(Handle, true),
            Op::TypeOpaque | Op::TypePipe | Op::TypePipeStorage | Op::TypeNamedBarrier => handle.with(Opaque, true),
            Op::TypeTensorARM => value.with(NotNullable, cx.def(ty.id).get(word::TypeTensorARM::SHAPE).is_none()),
            _ => handle,
        }
    }
}

/// Whether `ty` is a 32-bit integer, or a 16- or 32-bit float in IEEE 754's encoding.
#[inline]
pub(crate) fn is_sliceable(ty: &Type) -> bool {
    ty.is(INT32) || ty.is(HALF_OR_SINGLE)
}

/// Whether `op` declares a type that a descriptor heap can hold.
pub(crate) fn is_descriptor(op: Op) -> bool {
    matches!(
        op,
        Op::TypeBufferEXT | Op::TypeImage | Op::TypeTensorARM | Op::TypeSampler | Op::TypeAccelerationStructureKHR
    )
}

/// Whether `ty` is made of floats in an encoding other than IEEE 754's, bfloat16 and the two ordinary 8-bit ones.
#[inline]
pub(crate) fn is_microscaling(ty: &Type) -> bool {
    !matches!(ty.encoding, None | Some(FPEncoding::BFloat16KHR | FPEncoding::Float8E4M3EXT | FPEncoding::Float8E5M2EXT))
}

/// How many members of the struct `id` are built-ins, other than the descriptor heaps.
pub(crate) fn built_in_members(cx: &Context, id: Id) -> u32 {
    let is_heap = |value| matches!(BuiltIn(value), BuiltIn::ResourceHeapEXT | BuiltIn::SamplerHeapEXT);
    let all = cx.decorations_with_members(id).into_iter();
    let built_ins = all.filter(|found| found.kind == Decoration::BuiltIn && !is_heap(found.value));
    let mut last = None;
    built_ins.filter_map(Decorated::member).filter(|&member| last.replace(member) != Some(member)).count() as u32
}
