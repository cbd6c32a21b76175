//! Logical pointers: which instructions may take and give them, and what variable pointers add.

mod variable;

use crate::prelude::*;
use spirvkit_core::Value;

rules! {
    /// Under logical addressing a pointer is no ordinary value. It is made by variables, parameters and access chains,
    /// and given only to instructions that reach memory through it.
    LOGICAL = "pointer.logical",
        fix "Work with the value or its index instead, or use `PhysicalStorageBuffer` pointers.";
    /// Choosing, comparing, offsetting, storing or returning a logical pointer needs `VariablePointersStorageBuffer` if
    /// it points into `StorageBuffer`, and `VariablePointers` if into `Workgroup`. No other class allows it.
    VARIABLE = "pointer.variable",
        fix "Declare the capability, or choose between indices and then use an access chain.";
    /// A scope or a set of memory semantics is not a logical pointer, even in an instruction with no other rule for it.
    AS_SCOPE = "pointer.as-scope", fix "Check the order of the operands.", level Strict;
}

pub(super) const TOPIC: Topic = Topic { rules: &[RULES, variable::RULES], finish: Some(check), ..Topic::EMPTY };

/// The storage class of `ty`, if it is a pointer that the rules of logical addressing apply to.
#[inline]
pub(crate) fn logical_storage(cx: &Context, ty: &Type) -> Option<StorageClass> {
    ty.storage.filter(|&storage| {
        storage != StorageClass::PhysicalStorageBuffer && cx.has_logical_pointers() && !cx.options.relax_logical_pointer
    })
}

/// Whether the module may have variable pointers into `storage`.
pub(crate) fn may_vary(cx: &Context, storage: StorageClass) -> bool {
    capability_to_vary(storage).is_some_and(|capability| cx.has(capability))
}

fn capability_to_vary(storage: StorageClass) -> Option<Capability> {
    match storage {
        StorageClass::StorageBuffer => Some(Capability::VariablePointersStorageBuffer),
        StorageClass::Workgroup => Some(Capability::VariablePointers),
        _ => None,
    }
}

/// Whether `op` may always take a logical pointer. So may ray queries and hit objects, which are known by name.
#[rustfmt::skip]
pub(crate) const fn takes_pointers(op: Op) -> bool {
    op.is_atomic() || matches!(
        op,
        Op::Load | Op::Store | Op::CopyMemory | Op::CopyMemorySized | Op::CopyObject | Op::FunctionCall | Op::ExtInst
            | Op::AccessChain | Op::InBoundsAccessChain | Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR
            | Op::RawAccessChainNV | Op::ArrayLength | Op::UntypedArrayLengthKHR | Op::ImageTexelPointer
            | Op::UntypedImageTexelPointerEXT | Op::BufferPointerEXT | Op::PredicatedLoadINTEL
            | Op::PredicatedStoreINTEL | Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR
            | Op::CooperativeMatrixLoadNV | Op::CooperativeMatrixStoreNV | Op::CooperativeMatrixLoadTensorNV
            | Op::CooperativeMatrixStoreTensorNV | Op::CooperativeVectorLoadNV | Op::CooperativeVectorStoreNV
            | Op::CooperativeVectorMatrixMulNV | Op::CooperativeVectorMatrixMulAddNV
            | Op::CooperativeVectorOuterProductAccumulateNV | Op::CooperativeVectorReduceSumAccumulateNV
            | Op::TraceRayKHR | Op::TraceMotionNV | Op::TraceRayMotionNV | Op::ExecuteCallableKHR
            | Op::ReorderThreadWithHitObjectNV | Op::ReorderThreadWithHitObjectEXT | Op::ReorderThreadWithHintEXT
            | Op::EmitMeshTasksEXT | Op::EnqueueNodePayloadsAMDX | Op::NodePayloadArrayLengthAMDX
            | Op::IsNodePayloadValidAMDX | Op::FinishWritingNodePayloadAMDX | Op::GraphEntryPointARM
    )
}

/// Whether `op` may always give a logical pointer.
#[rustfmt::skip]
pub(crate) const fn gives_pointers(op: Op) -> bool {
    op.is_variable() || matches!(
        op,
        Op::AccessChain | Op::InBoundsAccessChain | Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR
            | Op::RawAccessChainNV | Op::FunctionParameter | Op::CopyObject | Op::Undef | Op::ImageTexelPointer
            | Op::UntypedImageTexelPointerEXT | Op::BufferPointerEXT | Op::ConstantFunctionPointerINTEL
            | Op::AllocateNodePayloadsAMDX
    )
}

#[rustfmt::skip]
const TAKE_VARIABLE_POINTERS: &[Op] = &[
    Op::Select, Op::Phi, Op::PtrAccessChain, Op::UntypedPtrAccessChainKHR, Op::PtrEqual, Op::PtrNotEqual, Op::PtrDiff,
    Op::ReturnValue, Op::Variable,
];

#[rustfmt::skip]
const GIVE_VARIABLE_POINTERS: &[Op] = &[
    Op::Select, Op::Phi, Op::PtrAccessChain, Op::UntypedPtrAccessChainKHR, Op::FunctionCall, Op::Load, Op::ConstantNull,
    Op::Function,
];

fn check(cx: &Context) {
    let mut has_variable_pointers = false;
    let mut is_sound = true;
    for inst in cx.unusual_pointer_uses().iter().map(|&position| cx.inst(position)) {
        let result =
            inst.result_type().and_then(|ty| logical_storage(cx, cx.ty(ty))).filter(|_| !gives_pointers(inst.op()));
        let given = |storage| is_allowed(cx, inst.at(RESULT_TYPE), inst.op(), "give", storage, GIVE_VARIABLE_POINTERS);
        is_sound &= cx.passes(operands(cx, inst).and_then(|()| result.map_or(Ok(()), given)));
        has_variable_pointers |= result.is_some();
    }
    if has_variable_pointers && is_sound {
        variable::check(cx);
    }
}

fn operands(cx: &Context, inst: Inst) -> Check {
    let op = inst.op();
    let name = op.entry().map_or("", Entry::name);
    if takes_pointers(op) || name.starts_with("OpRayQuery") || name.starts_with("OpHitObject") {
        return Ok(());
    }
    for operand in cx.operands(inst) {
        let Value::Id(id) = operand.value else { continue };
        let Some(storage) = logical_storage(cx, cx.type_of(id)) else { continue };
        match operand.spec.kind {
            OperandKind::IdResult => {}
            OperandKind::IdScope | OperandKind::IdMemorySemantics => {
                cx.report(cx.wrong_type(&AS_SCOPE, inst, operand.word, INT32));
            }
            _ => return is_allowed(cx, inst.at(operand.word), op, "take", storage, TAKE_VARIABLE_POINTERS),
        }
    }
    Ok(())
}

fn is_allowed(cx: &Context, place: Place, op: Op, verb: &str, storage: StorageClass, varying: &[Op]) -> Check {
    ensure!(varying.contains(&op), LOGICAL, place, "`{op}` cannot {verb} a logical pointer");
    let Some(needed) = capability_to_vary(storage) else {
        return Err(fault!(
            VARIABLE,
            place,
            "`{op}` cannot {verb} a pointer into `{storage}` under logical addressing"
        ));
    };
    ensure!(cx.has(needed), VARIABLE, place, "`{op}` can {verb} a pointer into `{storage}` only with `{needed}`");
    Ok(())
}
