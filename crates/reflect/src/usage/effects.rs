//! What the less common instructions do through the pointers and handles that they take.

use super::{ATOMIC, Bits, NONE, READ, WRITE};
use spirvkit_core::grammar::ext::{glsl::Op as Glsl, opencl::Op as Cl};
use spirvkit_core::grammar::{ExtSet, Op, StorageClass};
use spirvkit_core::{Inst, Module};

/// The instructions of GLSL.std.450 that store. The others that take a pointer take one to an input.
const GLSL_STORES: [Glsl; 2] = [Glsl::Modf, Glsl::Frexp];

/// Whether no instruction of `set` in `module` uses a global. A mention in debug information is no use.
pub(super) fn is_idle(module: &Module<'_>, set: ExtSet) -> bool {
    let is_used = |op: &Glsl| Glsl::table().id_by_value(op.0).is_some_and(|id| module.entries_used().contains(id));
    if set == ExtSet::Glsl { !GLSL_STORES.iter().any(is_used) } else { set.is_debug_info() || set.is_non_semantic() }
}

/// What `inst` does through the pointer or handle at `word`. Without an entry here, an instruction that makes another
/// pointer or handle passes its operands on, and any other reads them.
#[rustfmt::skip]
pub(super) fn effect(module: &Module<'_>, inst: Inst<'_>, word: usize) -> Option<Bits> {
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
            && GLSL_STORES.contains(&Glsl(inst.word(4))) => WRITE,
        Op::HitObjectGetAttributesNV | Op::HitObjectGetAttributesEXT if word == 2 => WRITE,
        Op::ExtInst if module.ext_set_of(inst) == Some(ExtSet::OpenCl) => match Cl(inst.word(4)) {
            Cl::vloadn | Cl::vload_half | Cl::vload_halfn | Cl::vloada_halfn | Cl::printf => READ,
            Cl::prefetch => NONE,
            _ => WRITE,
        },
        Op::ArrayLength | Op::UntypedArrayLengthKHR | Op::ImageQueryFormat | Op::ImageQueryOrder
        | Op::ImageQuerySizeLod | Op::ImageQuerySize | Op::ImageQueryLod | Op::ImageQueryLevels | Op::ImageQuerySamples
        | Op::TensorQuerySizeARM | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff | Op::ConvertPtrToU | Op::SizeOf
        | Op::ConvertImageToUNV | Op::ConvertSamplerToUNV | Op::ConvertSampledImageToUNV => NONE,
        // The shaders that it invokes can change the payload.
        _ if inst.result().is_none() && is_payload(module.type_of(inst.id(word)).storage) => READ | WRITE,
        _ => return None,
    })
}

fn is_payload(storage: Option<StorageClass>) -> bool {
    use StorageClass as S;
    matches!(
        storage,
        Some(S::RayPayloadKHR | S::IncomingRayPayloadKHR | S::CallableDataKHR | S::IncomingCallableDataKHR)
    )
}
