//! What the specification allows and `spirv-val` rejects, which counts only where its verdicts are asked for.

use crate::prelude::*;
use std::fmt::Display;

rules! {
    /// Under `--like-spirv-val` only, a module avoids the valid constructs that `spirv-val` rejects: the
    /// `InitModeALTERA` decoration, `DebugTypeInheritance` in `NonSemantic.Shader.DebugInfo`, a conditional capability
    /// above the capability that enables it, and a shuffle of `OpTypeVectorIdEXT` vectors with an index that is not
    /// below the sum of the ids of their lengths.
    FALSE_ALARM = "spirv-val.false-alarm", fix "Leave out `--like-spirv-val`, unless the module must pass `spirv-val`.";
}

pub(super) const TOPIC: Topic = Topic { rules: &[RULES], start: Some(start), ..Topic::EMPTY };

/// Reports that `spirv-val` rejects `what`, if its verdict is wanted.
#[cold]
pub(super) fn raise(cx: &Context, place: Place, what: impl Display) {
    if cx.options.like_spirv_val {
        cx.report(fault!(FALSE_ALARM, place, "{what} is valid, but `spirv-val` rejects it"));
    }
}

fn start(cx: &Context) {
    const KIND: Decoration = Decoration::InitModeALTERA;
    if !cx.options.like_spirv_val {
        return;
    }
    if cx.mentions(Decoration::table(), KIND.0) {
        let inst = cx.all_decorations().find(KIND).map_or(Inst::MISSING, |found| cx.inst(found.inst));
        raise(cx, inst.into(), format_args!("`{KIND}`"));
    }
    if cx.has(Capability::SpecConditionalINTEL) {
        let enables = |inst: &Inst| {
            let declared = Capability(inst.word(word::Capability::CAPABILITY));
            inst.op() == Op::Capability
                && [Capability::SpecConditionalINTEL, Capability::FunctionVariantsINTEL].contains(&declared)
        };
        let mut above = cx.instructions().take_while(|inst| !enables(inst));
        if let Some(inst) = above.find(|inst| inst.op() == Op::ConditionalCapabilityINTEL) {
            raise(cx, inst.into(), "a conditional capability above `SpecConditionalINTEL`");
        }
    }
}
