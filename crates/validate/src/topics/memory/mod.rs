//! Variables, and the instructions that address, read and write memory.

mod access;
mod chains;
mod cooperative_matrices;
mod cooperative_vectors;
pub(super) mod cooperative_vulkan;
mod heaps;
mod narrow;
mod operands;
mod queries;
mod resources;
mod row_major;
mod stages;
mod tiles;
mod trace;
mod variables;
mod vulkan;

pub(super) use access::report_write_to_uniform_buffer;
pub(super) use stages::storage_use;

use crate::prelude::*;

#[rustfmt::skip]
pub(super) const TOPIC: Topic = Topic {
    rules: &[
        access::RULES, chains::RULES, cooperative_matrices::RULES, cooperative_vectors::RULES, heaps::RULES,
        narrow::RULES, operands::RULES, queries::RULES, stages::RULES, tiles::RULES, variables::RULES,
        vulkan::RULES, resources::RULES, row_major::RULES,
    ],
    checks: &[
        (&[Op::TypePointer], |cx, inst| {
            stages::watch_if_limited(cx, StorageClass(inst.word(word::TypePointer::STORAGE_CLASS)));
            Ok(())
        }),
        (&[Op::Variable], variables::typed),
        (&[Op::UntypedVariableKHR], variables::untyped),
        (&[Op::Load], access::load),
        (&[Op::Store], access::store),
        (&[Op::CopyMemory, Op::CopyMemorySized], access::copy),
        (&[Op::PredicatedLoadINTEL], access::predicated_load),
        (&[Op::PredicatedStoreINTEL], access::predicated_store),
        (&[Op::AccessChain, Op::InBoundsAccessChain], |cx, inst| chains::typed(cx, inst, word::AccessChain::INDEXES)),
        (&[Op::InBoundsPtrAccessChain], |cx, inst| chains::typed(cx, inst, word::PtrAccessChain::INDEXES)),
        (&[Op::PtrAccessChain], |cx, inst| {
            chains::typed(cx, inst, word::PtrAccessChain::INDEXES)?;
            chains::element(cx, inst, word::PtrAccessChain::BASE,
                cx.type_of(inst.id(word::PtrAccessChain::BASE)).element)
        }),
        (&[Op::UntypedAccessChainKHR, Op::UntypedInBoundsAccessChainKHR], |cx,
            inst| chains::untyped(cx, inst, word::UntypedAccessChainKHR::INDEXES)),
        (&[Op::UntypedPtrAccessChainKHR, Op::UntypedInBoundsPtrAccessChainKHR], |cx, inst| {
            chains::untyped(cx, inst, word::UntypedPtrAccessChainKHR::INDEXES)?;
            chains::element(cx, inst, word::UntypedPtrAccessChainKHR::BASE,
                inst.id(word::UntypedPtrAccessChainKHR::BASE_TYPE))
        }),
        (&[Op::RawAccessChainNV], chains::raw),
        (&[Op::ArrayLength, Op::UntypedArrayLengthKHR], queries::array_length),
        (&[Op::PtrEqual, Op::PtrNotEqual, Op::PtrDiff], queries::comparison),
        (&[Op::BufferPointerEXT], heaps::buffer_pointer),
        (&[Op::CooperativeMatrixLoadNV, Op::CooperativeMatrixStoreNV], cooperative_matrices::access_nv),
        (&[Op::CooperativeMatrixLoadKHR, Op::CooperativeMatrixStoreKHR], cooperative_matrices::access_khr),
        (
            &[Op::CooperativeMatrixLoadTensorNV, Op::CooperativeMatrixStoreTensorNV],
            cooperative_matrices::tensor_access,
        ),
        (
            &[Op::CooperativeMatrixLengthNV, Op::CooperativeMatrixLengthKHR, Op::SpecConstantOp],
            cooperative_matrices::length,
        ),
        (&[Op::CooperativeMatrixGetCoordinateEXT], cooperative_matrices::coordinate),
        (&[Op::CooperativeVectorLoadNV], cooperative_vectors::load),
        (&[Op::CooperativeVectorStoreNV], cooperative_vectors::store),
        (
            &[Op::CooperativeVectorOuterProductAccumulateNV, Op::CooperativeVectorReduceSumAccumulateNV],
            cooperative_vectors::accumulate,
        ),
        (&[Op::CooperativeVectorMatrixMulNV, Op::CooperativeVectorMatrixMulAddNV], cooperative_vectors::multiply),
    ],
    finish: Some(finish),
    ..Topic::EMPTY
};

fn finish(cx: &Context) {
    if cx.is_vulkan() {
        resources::check(cx);
        row_major::check(cx);
    }
}

/// What the memory rules remember, so that none of them walks a chain of pointers, or reports a mistake, twice.
#[derive(Default)]
pub(crate) struct Memory {
    roots: trace::Roots,
    reported: stages::Reported,
}
