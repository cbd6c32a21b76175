//! The operands of merge instructions, terminators and lifetime markers.

use super::{Body, Shape, adjacency};
use crate::prelude::*;
use spirvkit_core::flow::Edges;

rules! {
    /// Branches and merge instructions name blocks of their own function.
    TARGET = "flow.target",
        fix "Give the id of an `OpLabel` in this function. Inlining must renumber the labels that it copies.";
    /// Nothing branches to a function's first block.
    ENTRY = "flow.entry-target", fix "Start the function with a block that only branches to the loop.";
    /// `OpBranchConditional` has a Boolean scalar condition, and two weights or none. `OpSwitch` selects by an
    /// integer scalar.
    CONDITION = "flow.condition", fix "Compare the value to get a Boolean, or reduce a vector with `OpAny` or `OpAll`.";
    /// From SPIR-V 1.6, and under `MaximallyReconvergesKHR`, the targets of `OpBranchConditional` differ.
    SAME_TARGETS = "flow.same-targets", fix "Use `OpBranch`.";
    /// No two cases of an `OpSwitch` have the same literal.
    REPEATED_CASE = "flow.repeated-case", fix "Remove the case that is not meant.", level Strict;
    /// A block is the merge block of at most one header. A loop's is neither its header nor its continue target.
    MERGE_BLOCK = "flow.merge-block",
        fix "Give each construct an empty merge block of its own, which branches on to the shared one.";
    /// `DontUnroll` excludes `Unroll`, `PeelCount` and `PartialCount`, and `IterationMultiple` is above zero.
    LOOP_CONTROL = "flow.loop-control", fix "Drop the hint that contradicts the other.";
    /// `OpReturn` ends a function that returns void, and `OpReturnValue` gives any other a value of its return type.
    /// Under logical addressing that is a pointer only with variable pointers.
    RETURN = "flow.return",
        fix "Return a value of the declared type, or end a path that cannot be taken with `OpUnreachable`.";
    /// `OpKill` and `OpTerminateInvocation` are for fragment shaders, and `OpIgnoreIntersectionKHR` and
    /// `OpTerminateRayKHR` for any-hit shaders.
    TERMINATOR_STAGE = "flow.terminator-stage", fix "Return instead, or keep other stages from calling the function.";
    /// Lifetime markers take a typed pointer into `Function`, and a size other than zero only with `Addresses`.
    LIFETIME = "flow.lifetime", fix "Mark only local variables, and give their size as 0.";
}

#[inline]
fn block_at(body: Body, inst: Inst, word: usize) -> Check<u32> {
    body.target(inst, word).ok_or_else(|| not_a_block(body, inst, word))
}

#[cold]
fn not_a_block(body: Body, inst: Inst, word: usize) -> Fault {
    let id = inst.id(word);
    let operand = body.cx.operand_name(inst, word);
    let found = match body.cx.op_of(id) {
        Op::Label => "in another function".to_owned(),
        op => format!("an `{op}`"),
    };
    let op = inst.op();
    body.in_function(fault!(TARGET, inst.at(word), "`{operand}` of `{op}` must be a block here, but {id} is {found}"))
}

pub(super) fn targets(cx: &Context, inst: Inst) -> Check {
    let (body, flow) = (Body::of(cx), &cx.state.flow);
    if flow.shape.get() == Shape::Branching && body.graph.predecessors(0, Edges::Branches).is_empty() {
        return Ok(());
    }
    for word in cx.target_words(inst) {
        if block_at(body, inst, word)? == 0 {
            let fault = fault!(ENTRY, inst.at(word), "a branch targets {}, its function's first block", inst.id(word));
            return Err(body.in_function(fault));
        }
    }
    Ok(())
}

pub(super) fn conditional(cx: &Context, inst: Inst) -> Check {
    let weights = inst.words_from(word::BranchConditional::BRANCH_WEIGHTS).len();
    ensure!(
        matches!(weights, 0 | 2),
        CONDITION,
        inst.at(word::BranchConditional::BRANCH_WEIGHTS),
        "a branch has two weights or none, but this has {weights}"
    );
    cx.expect(&CONDITION, inst, word::BranchConditional::CONDITION, BOOL)?;
    let target = inst.id(word::BranchConditional::FALSE_LABEL);
    let may_repeat = cx.version < Version::V1_6;
    ensure!(
        may_repeat || inst.id(word::BranchConditional::TRUE_LABEL) != target,
        SAME_TARGETS,
        inst.at(word::BranchConditional::FALSE_LABEL),
        "both targets are {target}, which SPIR-V 1.6 forbids"
    );
    Ok(())
}

pub(super) fn switch(cx: &Context, inst: Inst) -> Check {
    let width = cx.expect(&CONDITION, inst, word::Switch::SELECTOR, INT)?.width.div_ceil(32) as usize;
    let cases = inst.words_from(word::Switch::TARGETS).chunks_exact(width + 1).map(|case| &case[..width]);
    if cases.clone().is_sorted_by(|a, b| a < b) {
        return Ok(());
    }
    let mut cases: Vec<_> = cases.zip((word::Switch::TARGETS..).step_by(width + 1)).collect();
    cases.sort_unstable();
    if let Some(&[(_, first), (_, second)]) = cases.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        let fault = fault!(REPEATED_CASE, inst.at(second), "two cases of the switch have the same literal");
        cx.report(fault.related(inst.at(first), "first given here"));
    }
    Ok(())
}

pub(super) fn selection_merge(cx: &Context, inst: Inst) -> Check {
    own_merge_block(Body::of(cx), inst)?;
    adjacency::merge(cx, inst, [Op::BranchConditional, Op::Switch])
}

pub(super) fn loop_merge(cx: &Context, inst: Inst) -> Check {
    let body = Body::of(cx);
    let id = inst.id(word::LoopMerge::MERGE_BLOCK);
    own_merge_block(body, inst)?;
    ensure!(
        cx.block_index(id) != cx.block,
        MERGE_BLOCK,
        inst.at(word::LoopMerge::MERGE_BLOCK),
        "{id} is the loop's header and its merge block"
    );
    block_at(body, inst, word::LoopMerge::CONTINUE_TARGET)?;
    ensure!(
        id != inst.id(word::LoopMerge::CONTINUE_TARGET),
        MERGE_BLOCK,
        inst.at(word::LoopMerge::CONTINUE_TARGET),
        "{id} is the loop's merge block and its continue target"
    );
    cx.passes(loop_control(inst));
    adjacency::merge(cx, inst, [Op::Branch, Op::BranchConditional])
}

#[inline]
fn own_merge_block(body: Body, inst: Inst) -> Check {
    let merge = block_at(body, inst, word::LoopMerge::MERGE_BLOCK)?;
    if body.cx.state.flow.shape.get() != Shape::Branching {
        return Ok(());
    }
    let mut headers = body.graph.predecessors(merge, Edges::Declared).iter();
    let first = headers.find(|&&header| body.graph.merge(header).is_some_and(|it| it.block() == merge));
    match first.map(|&header| body.merge_inst(header)).filter(|first| first.index() < inst.index()) {
        None => Ok(()),
        Some(first) => {
            let fault = fault!(
                MERGE_BLOCK,
                inst.at(word::LoopMerge::MERGE_BLOCK),
                "{} is already another header's merge block",
                inst.id(word::LoopMerge::MERGE_BLOCK)
            );
            Err(body.in_function(fault.related(first.at(word::LoopMerge::MERGE_BLOCK), "it is first declared here")))
        }
    }
}

fn loop_control(inst: Inst) -> Check {
    use LoopControl as L;
    let has = |flag: L| inst.word(word::LoopMerge::LOOP_CONTROL) & flag.0 != 0;
    if let Some(flag) = [L::Unroll, L::PeelCount, L::PartialCount].into_iter().find(|&it| has(L::DontUnroll) && has(it))
    {
        return Err(fault!(
            LOOP_CONTROL,
            inst.at(word::LoopMerge::LOOP_CONTROL),
            "a loop cannot have both `DontUnroll` and `{flag}`"
        ));
    }
    let word = word::LoopMerge::LOOP_CONTROL
        + 1
        + [L::DependencyLength, L::MinIterations, L::MaxIterations].into_iter().filter(|&it| has(it)).count();
    ensure!(!has(L::IterationMultiple) || inst.word(word) > 0, LOOP_CONTROL, inst.at(word), "`IterationMultiple` is 0");
    Ok(())
}

pub(super) fn returned(cx: &Context, inst: Inst) -> Check {
    let function = cx.inst(Body::of(cx).function.insts.start);
    if cx.is_poisoned(function.id(word::RESULT)) {
        return Ok(());
    }
    let declared = cx.ty(function.id(RESULT_TYPE));
    let found = cx.type_of(inst.id(word::ReturnValue::VALUE));
    let fault = match (inst.op(), declared.op) {
        (Op::Return, Op::TypeVoid) => return Ok(()),
        (Op::Return, _) => fault!(RETURN, inst, "`OpReturn` gives no value, but the function returns {declared}"),
        (_, Op::TypeVoid) => {
            fault!(RETURN, inst.at(word::ReturnValue::VALUE), "`OpReturnValue` is in a function that returns void")
        }
        _ if found != declared => {
            cx.wrong_type(&RETURN, inst, word::ReturnValue::VALUE, format_args!("{declared}, the return type"))
        }
        _ if found.is_pointer() && !cx.options.relax_logical_pointer && super::dominance::lacks_pointer_values(cx) => {
            fault!(
                RETURN,
                inst.at(word::ReturnValue::VALUE),
                "returning a pointer under logical addressing needs variable pointers"
            )
        }
        _ => return Ok(()),
    };
    Err(fault.related(function.at(RESULT_TYPE), "the return type is declared here"))
}

pub(super) fn only_in(cx: &Context, inst: Inst, stages: Stages) -> Check {
    cx.only_in(&TERMINATOR_STAGE, inst, stages);
    Ok(())
}

pub(super) fn lifetime(cx: &Context, inst: Inst) -> Check {
    let pointer = cx.type_of(inst.id(word::LifetimeStart::POINTER));
    if (pointer.op, pointer.storage) != (Op::TypePointer, Some(StorageClass::Function)) {
        return Err(cx.wrong_type(&LIFETIME, inst, word::LifetimeStart::POINTER, "a typed pointer into `Function`"));
    }
    let size = inst.word(word::LifetimeStart::SIZE);
    ensure!(
        size == 0 || cx.has(Capability::Addresses),
        LIFETIME,
        inst.at(word::LifetimeStart::SIZE),
        "a size of {size} needs the capability `Addresses`"
    );
    Ok(())
}
