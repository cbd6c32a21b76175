//! The size of a workgroup, whether a mode or the `WorkgroupSize` built-in gives it.

use super::is_used;
use crate::prelude::*;
use ExecutionMode as M;

rules! {
    /// In Vulkan, a compute, task or mesh shader gets its workgroup size from `LocalSize`, `LocalSizeId`,
    /// `TileShadingRateQCOM` or a constant decorated `WorkgroupSize`.
    MISSING = "workgroup-size.missing", fix "Add a mode such as `LocalSize 64 1 1`.", vuids [10685];
    /// In Vulkan, the `LocalSizeId` of one entry point does not give another its workgroup size.
    MISSING_FOR_ENTRY = "workgroup-size.missing-for-entry", fix "Give each entry point a mode of its own.",
        vuids [10685], level Strict;
    /// A workgroup has at least one invocation.
    EMPTY = "workgroup-size.empty", fix "Give the dimensions that are not used a size of 1.";
    /// `DerivativeGroupQuadsKHR` needs a workgroup whose width and height are even, and `DerivativeGroupLinearKHR`
    /// one whose number of invocations is a multiple of four.
    DERIVATIVES = "workgroup-size.derivatives", fix "Round the size up, so that every group of four is whole.",
        vuids [10151, 10152];
}

/// The words of the width, height and depth, which are the same in a mode and in a composite constant.
const SIDES: [usize; 3] =
    [word::ExecutionMode::PARAMETERS, word::ExecutionMode::PARAMETERS + 1, word::ExecutionMode::PARAMETERS + 2];

/// Whether the built-in gives the size, which then overrides every mode.
pub(super) fn is_built_in(cx: &Context) -> bool {
    let is_size = |on: &Decorated| on.kind == Decoration::BuiltIn && BuiltIn(on.value) == BuiltIn::WorkgroupSize;
    cx.mentions(BuiltIn::table(), BuiltIn::WorkgroupSize.0) && cx.all_decorations().into_iter().any(is_size)
}

pub(super) fn check_entry(cx: &Context, entry: &EntryInst) -> Check {
    let has = |mode| cx.mode(entry.function, mode).is_some();
    let sizes = cx
        .modes(entry.function)
        .filter(|inst| matches!(M(inst.word(word::ExecutionMode::MODE)), M::LocalSize | M::LocalSizeId));
    let Some(inst) = sizes.last() else {
        if cx.is_vulkan() && Stages::WORKGROUP.has(entry.model) && !has(M::TileShadingRateQCOM) {
            let rule = if is_used(cx, M::LocalSizeId) { &MISSING_FOR_ENTRY } else { &MISSING };
            cx.report(fault!(rule, cx.inst(entry.inst), vuid 10685,
                "the `{}` entry point {} has no workgroup size", entry.model, Quoted(entry.name(cx))));
        }
        return Ok(());
    };
    if M(inst.word(word::ExecutionMode::MODE)) == M::LocalSizeId {
        return check_constants(cx, inst, has);
    }
    let size = SIDES.map(|word| inst.word(word));
    check(inst, size.map(u64::from), size.into_iter().fold(1, u32::wrapping_mul).into(), has)
}

/// Checks the size given by the ids in `inst`, unless it can be specialised.
pub(crate) fn check_constants(cx: &Context, inst: Inst, has: impl Fn(M) -> bool) -> Check {
    let [Some(x), Some(y), Some(z)] = SIDES.map(|word| cx.constant_u64(inst.id(word))) else { return Ok(()) };
    check(inst, [x, y, z], x.wrapping_mul(y).wrapping_mul(z), has)
}

fn check(inst: Inst, [x, y, z]: [u64; 3], invocations: u64, has: impl Fn(M) -> bool) -> Check {
    ensure!(
        invocations != 0,
        EMPTY,
        inst,
        "a workgroup of {x} by {y} by {z} has {}",
        if x.min(y).min(z) == 0 { "no invocations" } else { "so many invocations that their count wraps to zero" }
    );
    ensure!((x | y).is_multiple_of(2) || !has(M::DerivativeGroupQuadsKHR), DERIVATIVES, inst, vuid 10151,
        "`DerivativeGroupQuadsKHR` needs an even width and height, but the workgroup is {x} by {y}");
    ensure!(invocations.is_multiple_of(4) || !has(M::DerivativeGroupLinearKHR), DERIVATIVES, inst, vuid 10152,
        "`DerivativeGroupLinearKHR` needs a multiple of four invocations, but the workgroup has {invocations}");
    Ok(())
}
