//! Instructions that belong to no larger family: undefined values, helpers and interlocks, clocks, hints and aborts.

use super::barriers;
use crate::prelude::*;
use crate::signature::UNSIGNED_64_BITS;

pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES],
    start: Some(has_handle_width),
    checks: &[
        (&[Op::Undef, Op::PoisonKHR], undefined),
        (&[Op::BeginInvocationInterlockEXT, Op::EndInvocationInterlockEXT], interlock),
        (&[Op::DemoteToHelperInvocation], in_fragments),
        (&[Op::IsHelperInvocationEXT], |cx, inst| {
            in_fragments(cx, inst).and(cx.signature(&TYPE, inst, Is(BOOL), FIRST_OPERAND, &[]))
        }),
        (&[Op::ReadClockKHR], clock),
        (&[Op::AssumeTrueKHR], |cx, inst| cx.expect(&TYPE, inst, word::AssumeTrueKHR::CONDITION, BOOL).map(drop)),
        (&[Op::ExpectKHR], |cx, inst| {
            cx.signature(&TYPE, inst, Is(INT.or(BOOL).or_vector()), FIRST_OPERAND, &[AS_RESULT; 2])
        }),
        (&[Op::AbortKHR], abort),
        (&[Op::SamplerImageAddressingModeNV], handle_width),
    ],
    finish: None,
};

rules! {
    /// An undefined value is not void; a hint is about a Boolean or an integer; a clock is read as 64 unsigned bits;
    /// and the message of an abort logically matches its stated type, which is made of numbers and physical pointers.
    TYPE = "misc.type", fix "Correct the result type, or convert the operand.";
    /// Helper invocations and interlocks exist only in fragment shaders.
    STAGE = "misc.fragment-only", fix "Keep the instruction out of functions that other stages call.";
    /// An entry point that begins or ends an interlock says what is locked.
    INTERLOCK = "misc.interlock-mode", fix "Add an execution mode such as `PixelInterlockOrderedEXT`.";
    /// The clocks are those of the `Subgroup` and the `Device`, and in OpenCL of the `Workgroup` as well.
    CLOCK = "misc.clock-scope", fix "Use `Subgroup` to time code, and `Device` to compare invocations.", vuids [4652];
    /// A module with `BindlessTextureNV` has exactly one `OpSamplerImageAddressingModeNV`, of 32 or 64 bits.
    HANDLE_WIDTH = "misc.bindless-width", fix "Put `OpSamplerImageAddressingModeNV 64` after `OpMemoryModel`.";
}

static HAS_INTERLOCK_MODE: EntryDemand = EntryDemand {
    is_met: |cx, entry| {
        let modes = ExecutionMode::PixelInterlockOrderedEXT..=ExecutionMode::ShadingRateInterlockUnorderedEXT;
        // Another stage is reported as such.
        entry.model != ExecutionModel::Fragment
            || cx.modes(entry.function).any(|mode| modes.contains(&ExecutionMode(mode.word(word::ExecutionMode::MODE))))
    },
};

fn undefined(cx: &Context, inst: Inst) -> Check {
    ensure!(
        cx.op_of(inst.id(RESULT_TYPE)) != Op::TypeVoid,
        TYPE,
        inst.at(RESULT_TYPE),
        "`{}` cannot make a void value",
        inst.op()
    );
    Ok(())
}

fn in_fragments(cx: &Context, inst: Inst) -> Check {
    cx.only_in(&STAGE, inst, Stages::FRAGMENT);
    Ok(())
}

fn interlock(cx: &Context, inst: Inst) -> Check {
    let describe = |_: &EntryInst| fault!(INTERLOCK, inst, "`{}` needs an interlock execution mode", inst.op());
    cx.demand_of_entries(inst, &HAS_INTERLOCK_MODE, describe);
    in_fragments(cx, inst)
}

fn clock(cx: &Context, inst: Inst) -> Check {
    barriers::scope(cx, inst, word::ReadClockKHR::SCOPE)?;
    if let Some(scope) = cx.constant_u32(inst.id(word::ReadClockKHR::SCOPE)).map(Scope) {
        let exists = match scope {
            Scope::Subgroup | Scope::Device => true,
            Scope::Workgroup => !cx.is_vulkan(),
            _ => !cx.is_vulkan() && !cx.is_opencl(),
        };
        ensure!(exists, CLOCK, inst.at(word::ReadClockKHR::SCOPE), vuid 4652,
            "`{}` has no `{scope}` clock", cx.options.target);
    }
    cx.need(&TYPE, inst, RESULT_TYPE, UNSIGNED_64_BITS).map(drop)
}

fn abort(cx: &Context, inst: Inst) -> Check {
    let stated = inst.id(word::AbortKHR::MESSAGE_TYPE);
    let found = cx.type_of(inst.id(word::AbortKHR::MESSAGE)).id;
    if cx.ty(stated).op == Op::Nop || cx.holds(stated, Part::Abstract) {
        return Err(cx.wrong_type(
            &TYPE,
            inst,
            word::AbortKHR::MESSAGE_TYPE,
            "a type made of numbers and physical pointers",
        ));
    }
    if found != stated && !cx.logically_match(found, stated) {
        return Err(cx.wrong_type(
            &TYPE,
            inst,
            word::AbortKHR::MESSAGE,
            format_args!("of a type that logically matches {stated}"),
        ));
    }
    Ok(())
}

fn has_handle_width(cx: &Context) {
    if cx.has(Capability::BindlessTextureNV) && !cx.has_op(Op::SamplerImageAddressingModeNV) {
        let fault = fault!(HANDLE_WIDTH, None, "`BindlessTextureNV` needs an `OpSamplerImageAddressingModeNV`");
        cx.report(fault);
    }
}

fn handle_width(cx: &Context, inst: Inst) -> Check {
    // It has a section to itself, so a second one can only follow the first.
    let before = cx.inst(inst.index().wrapping_sub(1));
    ensure!(before.op() != inst.op(), HANDLE_WIDTH, inst, "the module has a second `{}`", inst.op());
    let width = inst.word(word::SamplerImageAddressingModeNV::BIT_WIDTH);
    ensure!(
        matches!(width, 32 | 64),
        HANDLE_WIDTH,
        inst.at(word::SamplerImageAddressingModeNV::BIT_WIDTH),
        "a handle has 32 or 64 bits, not {width}"
    );
    Ok(())
}
