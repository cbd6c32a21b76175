//! Functions against their types, the uses of their ids, and the shape of the call graph.

mod calls;

use crate::prelude::*;
use spirvkit_core::Reach;
use std::cell::Cell;

rules! {
    /// `OpFunction` names an `OpTypeFunction`, and repeats its return type.
    TYPE = "function.type", fix "Give the return type first, and the function type last.";
    /// Each `OpFunctionParameter` has the type that the function type gives for its position.
    PARAMETER = "function.parameter",
        fix "Update the `OpTypeFunction` whenever parameters are added, moved or retyped.";
    /// A function has an `OpFunctionParameter` for each parameter of its type.
    MISSING_PARAMETER = "function.missing-parameter", fix "Declare every parameter, used or not.", level Strict;
    /// A function is not a value. It can be called, enqueued, made an entry point, named and decorated.
    USE = "function.use", fix "Call the function, and use the result of the call.";
    /// No call targets an entry point.
    CALLED_ENTRY = "function.called-entry-point",
        fix "Move the body into a function that both the entry point and the caller call.";
    /// In Vulkan, no entry point reaches a function that can call itself.
    RECURSION = "function.recursion", fix "Rewrite the recursion as a loop with an explicit stack.", vuids [4634];
}

pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES, calls::RULES],
    start: None,
    checks: &[
        (&[Op::Function], function),
        (&[Op::FunctionParameter], parameter),
        (&[Op::FunctionCall], calls::call),
        (&[Op::CooperativeMatrixPerElementOpEXT], calls::per_element),
    ],
    finish: Some(call_graph),
};

/// The position of the last parameter that was checked, and its index in its function.
#[derive(Default)]
pub(crate) struct LastParameter(Cell<(u32, usize)>);

const FIRST_PARAMETER: usize = word::TypeFunction::PARAMETER_TYPES;

fn function(cx: &Context, inst: Inst) -> Check {
    let id = inst.id(word::Function::FUNCTION_TYPE);
    let ty = cx.def(inst.id(word::Function::FUNCTION_TYPE));
    ensure!(
        ty.op() == Op::TypeFunction,
        TYPE,
        inst.at(word::Function::FUNCTION_TYPE),
        "`Function Type` must be an `OpTypeFunction`, but {id} is not"
    );
    if ty.id(word::TypeFunction::RETURN_TYPE) != inst.id(RESULT_TYPE) {
        let fault = cx.wrong_type(
            &TYPE,
            inst,
            RESULT_TYPE,
            format_args!("{}, as in its function type", cx.ty(ty.id(word::TypeFunction::RETURN_TYPE))),
        );
        return Err(fault.related(ty.at(word::TypeFunction::RETURN_TYPE), "the function type returns this"));
    }
    let needed = ty.words_from(FIRST_PARAMETER).len();
    if let Some(function) = cx.function.filter(|_| needed > 0) {
        let found = cx.parameters(&cx.functions()[function]).take(needed).count();
        if found < needed {
            cx.report(fault!(
                MISSING_PARAMETER,
                inst.at(word::Function::FUNCTION_TYPE),
                "the function's parameter count is {found}, but its type has {needed}"
            ));
        }
    }
    cx.watch_result(super::FUNCTION_USE);
    Ok(())
}

fn parameter(cx: &Context, inst: Inst) -> Check {
    let Some(function) = cx.function.map(|function| &cx.functions()[function]) else { return Ok(()) };
    if cx.is_poisoned(function.id) {
        return Ok(());
    }
    let last = &cx.state.last_parameter.0;
    let (start, before) =
        Some(last.get()).filter(|last| last.0 > function.insts.start).unwrap_or((function.insts.start, 0));
    let index = before + cx.instructions_in(start..inst.index()).filter(|it| it.op() == Op::FunctionParameter).count();
    last.set((inst.index(), index));
    let ty = cx.def(cx.inst(function.insts.start).id(word::Function::FUNCTION_TYPE));
    let fault = match ty.get(FIRST_PARAMETER + index).map(Id) {
        Some(declared) if declared == inst.id(RESULT_TYPE) => return Ok(()),
        Some(declared) => cx.wrong_type(&PARAMETER, inst, RESULT_TYPE, cx.ty(declared)),
        None => fault!(PARAMETER, inst, "the function has more parameters than its type"),
    };
    Err(fault.related(ty.at(FIRST_PARAMETER + index), "the function type is declared here"))
}

#[rustfmt::skip]
const TAKE_FUNCTIONS: &[Op] = &[
    Op::FunctionCall, Op::EnqueueKernel, Op::GetKernelNDrangeSubGroupCount, Op::GetKernelNDrangeMaxSubGroupSize,
    Op::GetKernelWorkGroupSize, Op::GetKernelPreferredWorkGroupSizeMultiple, Op::GetKernelLocalSizeForSubgroupCount,
    Op::GetKernelMaxNumSubgroups, Op::CooperativeMatrixPerElementOpEXT, Op::CooperativeMatrixReduceEXT,
    Op::CooperativeMatrixLoadTensorNV,
];

pub(super) fn function_use(cx: &Context, inst: Inst, word: usize) -> Check {
    let is_allowed = TAKE_FUNCTIONS.contains(&inst.op()) || cx.is_non_semantic(inst) || cx.is_debug_info(inst);
    ensure!(is_allowed, USE, inst.at(word), "`{}` cannot use {}, which is a function", cx.name_of(inst), inst.id(word));
    Ok(())
}

fn call_graph(cx: &Context) {
    if !cx.has_op(Op::FunctionCall) {
        return;
    }
    let mut entries = vec![None; cx.functions().len()];
    for entry in cx.entry_points() {
        cx.function_index(entry.function).into_iter().for_each(|function| entries[function] = Some(entry));
    }
    // A cycle needs both a call to a later function and one to an earlier, or a call from a function to itself.
    let (mut calls_later, mut calls_earlier) = (false, false);
    for (caller, function) in cx.functions().iter().enumerate() {
        for (call, callee) in cx.calls(function).iter().filter_map(|it| Some((it, cx.function_index(it.callee)?))) {
            calls_later |= callee >= caller;
            calls_earlier |= callee <= caller;
            if let Some(entry) = entries[callee].take() {
                let name = Quoted(entry.name(cx));
                let fault = fault!(
                    CALLED_ENTRY,
                    cx.inst(call.inst).at(word::FunctionCall::FUNCTION),
                    "the entry point {name} is called"
                );
                cx.report(fault.related(cx.inst(entry.inst), "it is made an entry point here"));
            }
        }
    }
    if cx.is_vulkan() && calls_later && calls_earlier {
        let reach = cx.reach(cx.entry_points().iter().map(|entry| entry.function).enumerate());
        cx.for_each_call_group(|group| _ = cx.passes(is_not_recursive(cx, &reach, group)));
    }
}

fn is_not_recursive(cx: &Context, reach: &Reach, group: &[usize]) -> Check {
    let first = cx.functions()[group[0]].id;
    let back = group.iter().flat_map(|&member| cx.calls(&cx.functions()[member])).find(|call| call.callee == first);
    let Some((call, entry)) = back.zip(reach.root(group[0])) else { return Ok(()) };
    let fault = fault!(RECURSION, cx.inst(call.inst).at(word::FunctionCall::FUNCTION), vuid 4634,
        "{first} is called recursively");
    let start = cx.def(cx.entry_points()[entry].function);
    Err(cx.with_route(fault, reach, group[0]).related(start, "which starts in this function"))
}
