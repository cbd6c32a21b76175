//! What the less common instructions do through the pointers and handles that they take.

use super::{ATOMIC, Bits, NONE, READ, WRITE};
use spirvkit_core::grammar::ext::{glsl::Op as Glsl, opencl::Op as Cl};
use spirvkit_core::grammar::{ExtSet, Op, StorageClass, word};
use spirvkit_core::{Inst, Module};

/// Whether no instruction of `set` in `module` uses a global. A mention in debug information is no use.
pub(super) fn is_idle(module: &Module<'_>, set: ExtSet) -> bool {
    match set {
        ExtSet::Glsl => !Glsl::STORING.iter().any(|op| module.mentions(Glsl::table(), op.0)),
        _ => set.is_debug_info() || set.is_non_semantic(),
    }
}

/// What `inst` does through the pointer or handle at `word`. Without an entry here, an instruction that makes another
/// pointer or handle passes its operands on, and any other reads them.
#[rustfmt::skip]
pub(super) fn effect(module: &Module<'_>, inst: Inst<'_>, word: usize) -> Option<Bits> {
    let extended_number = || inst.word(word::ExtInst::INSTRUCTION);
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
            // Each of these has its destination first.
            if word == word::ImageWrite::IMAGE => WRITE,
        Op::GroupAsyncCopy | Op::UntypedGroupAsyncCopyKHR if word == word::GroupAsyncCopy::DESTINATION => WRITE,
        Op::GroupAsyncCopy | Op::UntypedGroupAsyncCopyKHR => READ,
        Op::ExtInst if module.ext_set_of(inst) == Some(ExtSet::Glsl)
            && Glsl::STORING.contains(&Glsl(extended_number())) => WRITE,
        Op::HitObjectGetAttributesNV | Op::HitObjectGetAttributesEXT
            if word == word::HitObjectGetAttributesNV::HIT_OBJECT_ATTRIBUTE => WRITE,
        Op::ExtInst if module.ext_set_of(inst) == Some(ExtSet::OpenCl) => match Cl(extended_number()) {
            Cl::vloadn | Cl::vload_half | Cl::vload_halfn | Cl::vloada_halfn | Cl::printf => READ,
            Cl::prefetch => NONE,
            _ => WRITE,
        },
        Op::ArrayLength | Op::UntypedArrayLengthKHR | Op::ImageQueryFormat | Op::ImageQueryOrder
        | Op::ImageQuerySizeLod | Op::ImageQuerySize | Op::ImageQueryLod | Op::ImageQueryLevels | Op::ImageQuerySamples
        | Op::TensorQuerySizeARM | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff | Op::ConvertPtrToU | Op::SizeOf
        | Op::ConvertImageToUNV | Op::ConvertSamplerToUNV | Op::ConvertSampledImageToUNV => NONE,
        // An instruction that traces a ray or calls a shader lets that shader change the payload.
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
