//! Barriers, and the scopes and memory semantics that they share with other instructions.

mod scopes;
mod semantics;

pub(crate) use scopes::{execution_scope, memory_scope, scope};
pub(crate) use semantics::scope_and_semantics;

use crate::prelude::*;

rules! {
    /// Before SPIR-V 1.3, `OpControlBarrier` is only for stages that have workgroups or patches. Split barriers are
    /// only for compute shaders and kernels.
    STAGE = "barrier.stage", fix "Remove the barrier from this stage, or for `OpControlBarrier` target SPIR-V 1.3.",
        vuids [13552];
    /// A named barrier is of type `OpTypeNamedBarrier`, and its subgroup count is a 32-bit integer.
    NAMED = "barrier.named", fix "Make the barrier with `OpNamedBarrierInitialize` from a 32-bit count.";
}

const NAMED_BARRIER: Need = Declared(Op::TypeNamedBarrier);

pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES, scopes::RULES, semantics::RULES],
    checks: &[
        (&[Op::ControlBarrier, Op::ControlBarrierArriveEXT, Op::ControlBarrierWaitEXT], control_barrier),
        (&[Op::MemoryBarrier], |cx, inst| scope_and_semantics(cx, inst, word::MemoryBarrier::MEMORY)),
        (&[Op::NamedBarrierInitialize], |cx, inst| {
            cx.signature(&NAMED, inst, NAMED_BARRIER, FIRST_OPERAND, &[Is(INT32)])
        }),
        (&[Op::MemoryNamedBarrier], |cx, inst| {
            cx.need(&NAMED, inst, word::MemoryNamedBarrier::NAMED_BARRIER, NAMED_BARRIER)?;
            scope_and_semantics(cx, inst, word::MemoryNamedBarrier::MEMORY)
        }),
    ],
    ..Topic::EMPTY
};

fn control_barrier(cx: &Context, inst: Inst) -> Check {
    const COMPUTING: Stages = Stages::COMPUTE.or(Stages::KERNEL);
    if inst.op() != Op::ControlBarrier {
        cx.limit_stages(&STAGE, Some(13552), inst, COMPUTING, "a split barrier");
    } else if cx.version < Version::V1_3 {
        let allowed = COMPUTING.or(Stages::TESS_CONTROL).or(Stages::TASK_NV).or(Stages::MESH_NV);
        cx.limit_stages(&STAGE, None, inst, allowed, "before SPIR-V 1.3, `OpControlBarrier`");
    }
    execution_scope(cx, inst, word::ControlBarrier::EXECUTION)?;
    scope_and_semantics(cx, inst, word::ControlBarrier::MEMORY)
}
