//! `FPFastMathDefault`, and the older controls that it replaces.

use super::is_used;
use crate::prelude::*;
use ExecutionMode as M;

rules! {
    /// `FPFastMathDefault` takes a scalar float type and a 32-bit integer constant of fast-math flags. The flags do
    /// not include `Fast`, and `AllowTransform` comes with `AllowContract` and `AllowReassoc`.
    DEFAULT = "mode.fast-math-default", fix "List the single flags that are wanted, in an `OpConstant`.";
    /// An entry point with `FPFastMathDefault` has neither `ContractionOff` nor `SignedZeroInfNanPreserve`, and
    /// reaches nothing decorated `NoContraction` or `FPFastMathMode Fast`.
    LEGACY = "mode.fast-math-legacy", fix "Say the same with the flags of `FPFastMathDefault` and `FPFastMathMode`.";
}

static WITHOUT_DEFAULT: EntryDemand =
    EntryDemand { is_met: |cx, entry| cx.mode(entry.function, M::FPFastMathDefault).is_none() };

pub(super) fn check_default(cx: &Context, inst: Inst) -> Check {
    use FPFastMathMode as F;
    const FLAGS: usize = word::ExecutionMode::PARAMETERS + 1;
    const UNASSIGNED: F = F(0xfff8_0000);
    let (ty, id) = (inst.id(word::ExecutionMode::PARAMETERS), inst.id(FLAGS));
    ensure!(
        cx.ty(ty).is(FLOAT),
        DEFAULT,
        inst.at(word::ExecutionMode::PARAMETERS),
        "`Target Type` must be a scalar float type, but {ty} is not one"
    );
    let Some(flags) = cx.constant_u32(id).map(F) else {
        return Err(fault!(
            DEFAULT,
            inst.at(FLAGS),
            "the flags {id} must be a 32-bit integer constant, and not specialisable"
        ));
    };
    ensure!(!flags.intersects(UNASSIGNED), DEFAULT, inst.at(FLAGS), "the flags {:#x} have an unknown bit", flags.0);
    ensure!(!flags.contains(F::Fast), DEFAULT, inst.at(FLAGS), "the default flags cannot include `Fast`");
    ensure!(
        !flags.contains(F::AllowTransform) || flags.contains(F::AllowContract | F::AllowReassoc),
        DEFAULT,
        inst.at(FLAGS),
        "`AllowTransform` needs `AllowContract` and `AllowReassoc`, but the flags are `{flags}`"
    );
    for mode in [M::ContractionOff, M::SignedZeroInfNanPreserve].into_iter().filter(|&mode| is_used(cx, mode)) {
        if let Some(other) = cx.mode(inst.id(word::ExecutionModeId::ENTRY_POINT), mode) {
            let fault = fault!(LEGACY, inst, "an entry point cannot have both `FPFastMathDefault` and `{mode}`");
            return Err(fault.related(other, "the other mode is here"));
        }
    }
    Ok(())
}

pub(super) fn check_decorations(cx: &Context) {
    if !is_used(cx, M::FPFastMathDefault) {
        return;
    }
    let controls = [
        (Decoration::NoContraction, 0, "NoContraction"),
        (Decoration::FPFastMathMode, FPFastMathMode::Fast.0, "FPFastMathMode Fast"),
    ];
    for (kind, flag, name) in controls {
        let legacy = cx.all_decorations().into_iter().filter(|on| on.kind == kind && on.value & flag == flag);
        for inst in cx.reliant_in_functions(legacy.filter(|on| on.member().is_none()).map(|on| on.target)) {
            cx.demand_of_entries(inst, &WITHOUT_DEFAULT, |_| {
                fault!(LEGACY, inst, "`{name}` cannot be used under the `FPFastMathDefault` mode")
            });
        }
    }
}
