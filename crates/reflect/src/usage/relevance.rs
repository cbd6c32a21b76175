//! Which values can lead to a global, which instructions can take one, and what they do through it.

use super::{ATOMIC, Bits, NONE, READ, WRITE};
use crate::types::Types;
use spirvkit_core::grammar::{ExtSet, Op, StorageClass, ext};
use spirvkit_core::{Contains, Id, Inst, Module, Type};

/// How a value can lead to a global.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Role {
    /// It cannot. That includes physical pointers, whose targets no descriptor describes.
    #[default]
    Plain,
    /// It is or holds a pointer to shared memory, or a handle such as an image.
    Carrier,
    /// It is a carrier that points to where handles are kept: loading one does not read what it stands for.
    Descriptor,
    /// It points to a variable of the shader's own, in which carriers can be stored.
    Cell,
}

impl Role {
    #[inline]
    pub(crate) fn of(module: &Module<'_>, ty: &Type) -> Self {
        use StorageClass as S;
        const CARRIED: Contains = Contains::TEXTURE.or(Contains::OTHER_POINTER).or(Contains::OTHER);
        /// A table, since a branch on the storage class cannot be predicted.
        static COMMON: [[Role; 2]; 16] = {
            let (mut roles, mut storage) = ([[Role::Plain; 2]; 16], 0);
            while storage < roles.len() {
                roles[storage] = Role::of_pointers(S(storage as u32));
                storage += 1;
            }
            roles
        };
        let held = if ty.is_pointer() { module.ty(ty.element) } else { ty };
        let is_own = matches!(ty.storage, Some(S::Function | S::Private));
        let may_hold_carriers =
            held.contains(CARRIED) & (held.op != Op::TypeVoid) | is_own & (ty.op != Op::TypePointer);
        let roles = ty.storage.map_or([Self::Plain, Self::Carrier], |storage| {
            COMMON.get(storage.0 as usize).copied().unwrap_or_else(|| Self::of_pointers(storage))
        });
        roles[usize::from(may_hold_carriers)]
    }

    /// That of a pointer to something that cannot hold carriers, and to something that can.
    const fn of_pointers(storage: StorageClass) -> [Self; 2] {
        use StorageClass as S;
        match storage {
            S::Input | S::Output | S::PhysicalStorageBuffer => [Self::Plain; 2],
            S::Function | S::Private => [Self::Plain, Self::Cell],
            S::Workgroup => [Self::Carrier, Self::Cell],
            S::UniformConstant | S::TileAttachmentQCOM | S::TileImageEXT => [Self::Descriptor; 2],
            _ => [Self::Carrier; 2],
        }
    }
}

/// Whether the instruction that starts with `head` may take a function, or a value that is not plain.
#[inline(always)]
pub(super) fn can_matter(types: &Types<'_>, op: Op, head: &[u32; 4]) -> bool {
    let probe = &PROBES[(op.0 as usize).min(PROBES.len() - 1)];
    probe.always | (types.role_of(Id(head[usize::from(probe.word) % 4] & probe.mask)) != Role::Plain)
}

/// How to tell, without a branch, whether an instruction matters.
#[derive(Clone, Copy)]
struct Probe {
    always: bool,
    /// The word of a value that is plain only if all that matter are.
    word: u8,
    /// All ones if there is such a word.
    mask: u32,
}

/// By opcode. The last stands for all that are higher.
static PROBES: [Probe; 512] = {
    let mut probes = [Probe { always: true, word: 0, mask: 0 }; 512];
    let mut opcode = 0;
    while opcode < probes.len() {
        if let Some(word) = deciding_word(Op(opcode as u32)) {
            probes[opcode] = Probe { always: false, word, mask: if word == 0 { 0 } else { u32::MAX } };
        }
        opcode += 1;
    }
    probes
};

/// [`Probe::word`] for the common opcodes. It is zero for those that never take a pointer, a handle or a function.
const fn deciding_word(op: Op) -> Option<u8> {
    const fn within(op: Op, first: Op, last: Op) -> bool {
        first.0 <= op.0 && op.0 <= last.0
    }
    Some(match op {
        Op::Store | Op::ReturnValue => 1,
        Op::Variable | Op::CompositeConstruct | Op::CompositeInsert | Op::Select | Op::Phi => 2,
        Op::Load | Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => 3,
        Op::CompositeExtract | Op::CopyObject | Op::Bitcast => 3,
        Op::Line | Op::NoLine | Op::VectorShuffle | Op::Function | Op::FunctionParameter | Op::FunctionEnd => 0,
        _ if within(op, Op::SNegate, Op::LogicalNot) || within(op, Op::IEqual, Op::FwidthCoarse) => 0,
        _ if within(op, Op::LoopMerge, Op::Return) || within(op, Op::ConvertFToU, Op::QuantizeToF16) => 0,
        _ => return None,
    })
}

/// What `inst` does through the pointer or handle at `word`. Without an entry here, an instruction that makes another
/// pointer or handle passes its operands on, and any other reads them.
#[rustfmt::skip]
pub(super) fn effect(module: &Module<'_>, inst: Inst<'_>, word: usize) -> Option<Bits> {
    use ext::{glsl::Op as Glsl, opencl::Op as Cl};
    Some(match inst.op() {
        Op::AtomicLoad => READ | ATOMIC,
        Op::AtomicStore | Op::AtomicFlagClear => WRITE | ATOMIC,
        Op::CooperativeVectorOuterProductAccumulateNV | Op::CooperativeVectorReduceSumAccumulateNV => {
            READ | WRITE | ATOMIC
        }
        op if op.is_atomic() => READ | WRITE | ATOMIC,
        Op::ImageWrite | Op::TensorWriteARM | Op::CooperativeMatrixStoreKHR | Op::CooperativeMatrixStoreNV
        | Op::CooperativeMatrixStoreTensorNV | Op::CooperativeVectorStoreNV | Op::PredicatedStoreINTEL
        | Op::SubgroupBlockWriteINTEL | Op::SubgroupImageBlockWriteINTEL | Op::SubgroupImageMediaBlockWriteINTEL
            if word == 1 => WRITE,
        Op::GroupAsyncCopy | Op::UntypedGroupAsyncCopyKHR if word == 4 => WRITE,
        Op::GroupAsyncCopy | Op::UntypedGroupAsyncCopyKHR => READ,
        Op::ExtInst if module.ext_set_of(inst) == Some(ExtSet::Glsl)
            && matches!(Glsl(inst.word(4)), Glsl::Modf | Glsl::Frexp) => WRITE,
        Op::ExtInst if module.ext_set_of(inst) == Some(ExtSet::OpenCl) => match Cl(inst.word(4)) {
            Cl::vloadn | Cl::vload_half | Cl::vload_halfn | Cl::vloada_halfn | Cl::printf => READ,
            Cl::prefetch => NONE,
            _ => WRITE,
        },
        Op::ArrayLength | Op::UntypedArrayLengthKHR | Op::ImageQueryFormat | Op::ImageQueryOrder
        | Op::ImageQuerySizeLod | Op::ImageQuerySize | Op::ImageQueryLod | Op::ImageQueryLevels | Op::ImageQuerySamples
        | Op::TensorQuerySizeARM | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff | Op::ConvertPtrToU | Op::SizeOf
        | Op::ConvertImageToUNV | Op::ConvertSamplerToUNV | Op::ConvertSampledImageToUNV => NONE,
        _ => return None,
    })
}
