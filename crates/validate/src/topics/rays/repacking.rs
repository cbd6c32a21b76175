//! The ray instructions after which an invocation may resume in another subgroup.

use crate::prelude::*;

rules! {
    /// An entry point with `MaximallyReconvergesKHR` reaches no instruction that may regroup invocations: one that
    /// traces a ray, calls a shader, reports an intersection or reorders threads.
    REPACK = "ray.reconvergence", fix "Remove the execution mode from this entry point.", vuids [9565];
}

#[rustfmt::skip]
const OPS: &[Op] = &[
    Op::TraceRayKHR, Op::TraceRayMotionNV, Op::ExecuteCallableKHR, Op::ReportIntersectionKHR,
    Op::ReorderThreadWithHintNV, Op::ReorderThreadWithHitObjectNV, Op::ReorderThreadWithHintEXT,
    Op::ReorderThreadWithHitObjectEXT, Op::HitObjectTraceRayEXT, Op::HitObjectTraceRayMotionEXT,
    Op::HitObjectReorderExecuteShaderEXT, Op::HitObjectTraceReorderExecuteEXT,
    Op::HitObjectTraceMotionReorderExecuteEXT,
];

pub(crate) const TOPIC: Topic = Topic { rules: &[RULES], checks: &[(OPS, check)], ..Topic::EMPTY };

const MODE: ExecutionMode = ExecutionMode::MaximallyReconvergesKHR;

static MAY_DIVERGE: EntryDemand = EntryDemand { is_met: |cx, entry| cx.mode(entry.function, MODE).is_none() };

fn check(cx: &Context, inst: Inst) -> Check {
    if cx.has_extension(Extension::SPV_KHR_maximal_reconvergence) {
        cx.demand_of_entries(
            inst,
            &MAY_DIVERGE,
            |_| fault!(REPACK, inst, vuid 9565, "`{}` may regroup invocations, which `{MODE}` forbids", inst.op()),
        );
    }
    Ok(())
}
