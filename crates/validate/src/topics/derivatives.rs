//! Derivatives, and the stages that have neighbouring invocations to take them from.

use crate::prelude::*;

#[rustfmt::skip]
const DERIVATIVES: &[Op] = &[
    Op::DPdx, Op::DPdy, Op::Fwidth, Op::DPdxFine, Op::DPdyFine, Op::FwidthFine, Op::DPdxCoarse, Op::DPdyCoarse,
    Op::FwidthCoarse,
];

pub(super) const TOPIC: Topic = Topic { rules: &[RULES], checks: &[(DERIVATIVES, derivative)], ..Topic::EMPTY };

rules! {
    /// A derivative and its operand are the same scalar or vector of 32-bit floats, or of 16-bit ones with
    /// `SPV_AMD_gpu_shader_half_float`.
    TYPE = "derivative.type", fix "Convert the value to 32-bit floats first.";
    /// Derivatives, implicit levels of detail and `OpImageQueryLod` are for fragment, compute, task and mesh shaders.
    STAGE = "derivative.stage", fix "In other stages, sample with an explicit `Lod` or `Grad`.";
    /// A compute, task or mesh shader that takes derivatives says how its invocations form quads.
    GROUP = "derivative.group",
        fix "Add the mode `DerivativeGroupQuadsKHR` or `DerivativeGroupLinearKHR`, or sample with an explicit `Lod`.";
}

const IN_WORKGROUPS: Stages = Stages::COMPUTE.or(Stages::TASK_EXT).or(Stages::MESH_EXT);

static HAS_QUADS: EntryDemand = EntryDemand {
    is_met: |cx, entry| {
        let modes = [ExecutionMode::DerivativeGroupQuadsKHR, ExecutionMode::DerivativeGroupLinearKHR];
        !IN_WORKGROUPS.has(entry.model) || modes.iter().any(|&mode| cx.mode(entry.function, mode).is_some())
    },
};

fn derivative(cx: &Context, inst: Inst) -> Check {
    const SINGLE: TypePattern = TypePattern::IEEE_FLOAT.bits(32).or_vector();
    let has_half = cx.has_extension(Extension::SPV_AMD_gpu_shader_half_float);
    cx.signature(
        &TYPE,
        inst,
        Is(if has_half { SINGLE.or(SINGLE.bits(16)) } else { SINGLE }),
        FIRST_OPERAND,
        &[AS_RESULT],
    )?;
    limit_stages(cx, inst);
    if cx.has_extension(Extension::SPV_KHR_compute_shader_derivatives) {
        demand_quads(cx, inst);
    }
    Ok(())
}

/// Reports the entry points that reach `inst`, which takes derivatives implicitly, and cannot provide them.
#[inline]
pub(super) fn are_available(cx: &Context, inst: Inst) {
    limit_stages(cx, inst);
    demand_quads(cx, inst);
}

#[inline]
fn limit_stages(cx: &Context, inst: Inst) {
    cx.only_in(&STAGE, inst, Stages::FRAGMENT.or(IN_WORKGROUPS));
}

#[inline]
fn demand_quads(cx: &Context, inst: Inst) {
    if cx.stages().intersects(IN_WORKGROUPS) {
        cx.demand_of_entries(inst, &HAS_QUADS, |entry| {
            fault!(GROUP, inst, "`{}` needs a derivative group mode in the `{}` stage", inst.op(), entry.model)
        });
    }
}
