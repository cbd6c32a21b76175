//! The ray instructions after which an invocation may resume in another subgroup.

use crate::prelude::*;

rules! {
    /// An entry point with `MaximallyReconvergesKHR` reaches no instruction that may regroup invocations: one that
    /// traces a ray, calls a shader, reports an intersection or reorders threads.
    REPACK = "ray.reconvergence", fix "Remove the execution mode from this entry point.", vuids [9565];
    /// In Vulkan, an entry point with `SubgroupUniformControlFlowKHR` reaches no instruction that may regroup
    /// invocations.
    UNIFORM_FLOW = "ray.uniform-control-flow", fix "Remove the execution mode from this entry point.",
        vuids [6379], level Strict;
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

const UNIFORM: ExecutionMode = ExecutionMode::SubgroupUniformControlFlowKHR;

static MAY_BE_NON_UNIFORM: EntryDemand = EntryDemand { is_met: |cx, entry| cx.mode(entry.function, UNIFORM).is_none() };

fn check(cx: &Context, inst: Inst) -> Check {
    if cx.has_extension(Extension::SPV_KHR_maximal_reconvergence) {
        cx.demand_of_entries(
            inst,
            &MAY_DIVERGE,
            |_| fault!(REPACK, inst, vuid 9565, "`{}` may regroup invocations, which `{MODE}` forbids", inst.op()),
        );
    }
    if cx.is_vulkan() && cx.has_extension(Extension::SPV_KHR_subgroup_uniform_control_flow) {
        cx.demand_of_entries(inst, &MAY_BE_NON_UNIFORM, |_| {
            fault!(UNIFORM_FLOW, inst, vuid 6379, "`{}` may regroup invocations, which `{UNIFORM}` forbids", inst.op())
        });
    }
    Ok(())
}
