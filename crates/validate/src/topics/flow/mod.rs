//! Control flow: branches and phis, the order of instructions and blocks, dominance, and structured constructs.
//!
//! When the walk enters a function, its control-flow graph and dominator tree are built, so that each use of a value is
//! checked as it comes. The rules for the whole graph run at `OpFunctionEnd`.

mod adjacency;
mod blocks;
mod branches;
mod cases;
mod dominance;
mod structure;

pub(crate) use dominance::is_available;

use crate::engine::Phase;
use crate::prelude::*;
use spirvkit_core::flow::{Constructs, ControlFlowGraph, Dominators, Edges};
use spirvkit_core::{Function, Module, Reach};
use std::cell::{Cell, OnceCell, RefCell};

pub(super) const TOPIC: Topic = Topic {
    rules: &[adjacency::RULES, blocks::RULES, branches::RULES, cases::RULES, dominance::RULES, structure::RULES],
    checks: &[
        (&[Op::Variable, Op::UntypedVariableKHR], adjacency::variable),
        (&[Op::Phi], |cx, inst| dominance::phi(cx, inst).and_then(|()| adjacency::phi(cx, inst))),
        (&[Op::ExtInstWithForwardRefsKHR], dominance::forward_references),
        (&[Op::SelectionMerge], |cx, inst| shaping(cx, branches::selection_merge(cx, inst))),
        (&[Op::LoopMerge], |cx, inst| shaping(cx, branches::loop_merge(cx, inst))),
        (&[Op::Branch, Op::BranchConditional, Op::Switch], |cx, inst| shaping(cx, branches::targets(cx, inst))),
        (&[Op::BranchConditional], branches::conditional),
        (&[Op::Switch], branches::switch),
        (&[Op::Return, Op::ReturnValue], branches::returned),
        (&[Op::Kill, Op::TerminateInvocation], |cx, inst| branches::only_in(cx, inst, Stages::FRAGMENT)),
        (&[Op::IgnoreIntersectionKHR, Op::TerminateRayKHR], |cx, inst| branches::only_in(cx, inst, Stages::ANY_HIT)),
        (&[Op::LifetimeStart, Op::LifetimeStop], branches::lifetime),
        (&[Op::FunctionEnd], whole_function),
    ],
    ..Topic::EMPTY
};

/// The control flow of the function being walked.
#[derive(Default)]
pub(crate) struct Flow {
    /// An index into `Module::functions`.
    function: usize,
    shape: Cell<Shape>,
    graph: ControlFlowGraph,
    /// The dominator tree of the branches, while the function is walked. At its end this is recomputed with the edges
    /// to merge blocks and continue targets as well.
    dominators: RefCell<Dominators>,
    constructs: RefCell<Constructs>,
    /// The functions that must reconverge maximally.
    reconverging: OnceCell<Reach>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Shape {
    /// There is no branch, and no graph is built.
    #[default]
    Straight,
    Branching,
    /// A branch or merge instruction is at fault, so the graph is not the one that was meant.
    Broken,
}

impl Flow {
    /// Gets ready for the instructions of `function`, which may be malformed in any way.
    pub(crate) fn enter(&mut self, module: &Module<'_>, function: usize) {
        let body = &module.functions()[function];
        let is_straight = match &module.blocks()[body.blocks.start as usize..body.blocks.end as usize] {
            [only] => !only.terminator(module).op().is_branch(),
            blocks => blocks.is_empty(),
        };
        self.function = function;
        self.shape.set(if is_straight {
            Shape::Straight
        } else if self.graph.load(module, body) {
            self.dominators.get_mut().compute(&self.graph, Edges::Branches);
            Shape::Branching
        } else {
            Shape::Broken
        });
    }
}

/// The function being walked, with its blocks numbered as in its graph.
#[derive(Clone, Copy)]
struct Body<'a> {
    cx: &'a Context<'a>,
    function: &'a Function,
    graph: &'a ControlFlowGraph,
}

impl<'a> Body<'a> {
    #[inline]
    fn of(cx: &'a Context<'a>) -> Self {
        Self { cx, function: &cx.module.functions()[cx.state.flow.function], graph: &cx.state.flow.graph }
    }

    fn label(self, block: u32) -> Inst<'a> {
        self.cx.module.blocks()[(self.function.blocks.start + block) as usize].label(self.cx.module)
    }

    fn id(self, block: u32) -> Id {
        self.label(block).id(word::RESULT_WITHOUT_TYPE)
    }

    fn terminator(self, block: u32) -> Inst<'a> {
        self.cx.module.blocks()[(self.function.blocks.start + block) as usize].terminator(self.cx.module)
    }

    /// The merge instruction of the header `block`.
    fn merge_inst(self, block: u32) -> Inst<'a> {
        self.cx.module.inst(self.terminator(block).index() - 1)
    }

    /// The block whose label is at `word` of `inst`.
    #[inline]
    fn target(self, inst: Inst, word: usize) -> Option<u32> {
        self.cx.block_labelled(self.function, inst.id(word))
    }

    /// Points `fault` at the function too.
    #[cold]
    fn in_function(self, fault: Fault) -> Fault {
        fault.related(self.cx.inst(self.function.insts.start), "in this function")
    }

    /// The fault "%source branches to %target, `problem`".
    #[cold]
    fn bad_branch(self, rule: &'static Rule, source: u32, target: u32, problem: impl std::fmt::Display) -> Fault {
        let branch = self.terminator(source);
        let from = self.id(source);
        let to = self.id(target);
        let word =
            self.cx.target_words(branch).find(|&word| branch.id(word) == to).unwrap_or(word::Branch::TARGET_LABEL);
        fault!(rule, branch.at(word), "block {from} branches to {to}, {problem}")
            .related(self.label(source), format_args!("{from} starts here"))
    }
}

/// Passes on a check of the instructions that make the graph, and notes if it failed.
#[inline]
fn shaping(cx: &Context, check: Check) -> Check {
    check.inspect_err(|_| cx.state.flow.shape.set(Shape::Broken))
}

fn whole_function(cx: &Context, _: Inst) -> Check {
    if cx.state.flow.shape.get() == Shape::Branching {
        let body = Body::of(cx);
        let structured = || if cx.has(Capability::Shader) { structure::check(body) } else { Ok(()) };
        let checked = blocks::dominators_come_first(body).and_then(|()| structured());
        if let Err(fault) = checked.and_then(|()| blocks::maximal_reconvergence(body)) {
            cx.report_in(Phase::Module, fault);
        }
    }
    Ok(())
}
