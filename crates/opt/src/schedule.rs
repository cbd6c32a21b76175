//! The order in which `-O`, `-Os` and `--legalize-hlsl` use the transforms.
//!
//! Functions are taken callees first. One that is called from several places is optimised and then copied to them;
//! one that is called once is moved to its caller as it is. What is left is optimised a function at a time, in rounds
//! that go on only while a transform has made work for an earlier one.

use crate::ir::{Class, Function, Ir, Space, Value};
use crate::rules;
use crate::runner::Runner;
use crate::transform::budget::Expansion;
use crate::transform::calls::CallGraph;
use crate::transform::inline::Inliner;
use crate::transform::unroll::{Unrolling, unroll_loops};
use crate::transform::{
    arguments, branches, copies, dead_stores, loads, merge_blocks, pointers, privates, promote, propagate, returns,
    simplify, split, vectorise,
};
use spirvkit_core::Diagnostic;
use spirvkit_core::grammar::FunctionControl;

/// What the optimiser aims for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// `-O`: fast code. It inlines, and unrolls the loops that ask for it, within a budget that follows the input's size.
    Performance,
    /// `-Os`: small code. It inlines and unrolls only where the code shrinks.
    Size,
    /// `--legalize-hlsl`: a valid module from the output of an HLSL front end, which keeps resources in variables.
    Legalize,
}

/// How many instructions `-O` may copy by inlining, and again by unrolling: this many for each of the input's, and a
/// fixed number more.
const GROWTH_FACTOR: usize = 4;
const GROWTH_ALLOWANCE: usize = 8_000;

/// A function of at most this many instructions is inlined outside the budget, since each call adds only so much.
const SMALL_FUNCTION: usize = 24;

/// How many instructions legalisation may copy by inlining, and again by unrolling.
pub(crate) const LEGALISATION_LIMIT: usize = 2_000_000;

impl Level {
    fn budget(self, ir: &Ir<'_>) -> usize {
        match self {
            Self::Legalize => LEGALISATION_LIMIT,
            _ => {
                GROWTH_ALLOWANCE + GROWTH_FACTOR * ir.functions.iter().map(|function| function.size(ir)).sum::<usize>()
            }
        }
    }

    fn most_rounds(self) -> usize {
        if self == Self::Legalize { 64 } else { 8 }
    }

    /// What the two arms of a selection may cost, if they are to run always.
    pub(crate) fn most_speculation(self) -> usize {
        if self == Self::Size { 48 } else { 12 }
    }
}

struct Schedule<'r, 'a, 'm> {
    runner: &'r mut Runner<'a, 'm>,
    level: Level,
    unrolling_budget: usize,
}

/// Optimises the whole module.
pub(crate) fn optimise(runner: &mut Runner<'_, '_>, level: Level) {
    let traits = &runner.cx.ir.traits;
    // The semantics of kernels differ in ways that the executor cannot check, so their code is left alone.
    if traits.is_shader && !traits.has_unknown_declarations {
        runner.cx.scratch.is_legalising = level == Level::Legalize;
        let unrolling_budget = level.budget(&runner.cx.ir);
        let mut schedule = Schedule { runner, level, unrolling_budget };
        if schedule.inline_all() && level == Level::Legalize {
            return refuse_growth(runner);
        }
        schedule.optimise_remaining();
        if level == Level::Legalize && runner.cx.scratch.expansion.is_past_limit() {
            let most = Expansion::MOST_PARTS;
            return refuse(runner, format!("legalising would take more than {most} parts of aggregates one by one"));
        }
        runner.remove_unread_stores();
    } else {
        runner.eliminate_dead_code_everywhere();
    }
    runner.remove_dead_declarations();
}

fn refuse_growth(runner: &mut Runner<'_, '_>) {
    refuse(runner, format!("inlining every call would copy more than {LEGALISATION_LIMIT} instructions"));
}

fn refuse(runner: &mut Runner<'_, '_>, message: String) {
    runner.refusal = Some(Diagnostic::new(&rules::LIMIT, None, message));
}

/// Whether the function is marked `DontInline`.
pub(crate) fn is_kept_apart(ir: &Ir<'_>, function: &Function) -> bool {
    ir.literals(function.header)
        .first()
        .is_some_and(|&control| FunctionControl(control).contains(FunctionControl::DontInline))
}

/// Whether a resource, or a pointer to one, goes in or out of the function.
pub(crate) fn passes_resources(ir: &Ir<'_>, function: &Function) -> bool {
    let is_resource = |&value: &Value| ir.ty(ir.pointee(value).some().unwrap_or(ir[value].ty)).holds_resource();
    ir.type_of(function.header).holds_resource() || function.parameters.iter().any(is_resource)
}

impl Schedule<'_, '_, '_> {
    /// Returns whether a call has stayed for lack of budget.
    fn inline_all(&mut self) -> bool {
        let graph = self.runner.remove_dead_functions();
        if graph.usages.iter().all(|usage| usage.sites == 0) {
            return false;
        }
        let order = graph.bottom_up.clone();
        let mut inliner = Inliner::new(graph, self.unrolling_budget);
        let mut deferred = Vec::new();
        for &index in &order {
            let (usage, ir) = (inliner.graph.usages[index], &self.runner.cx.ir);
            let function = &ir.functions[index];
            let must_go = self.level == Level::Legalize && passes_resources(ir, function);
            let may_inline = !usage.is_recursive && (must_go || !is_kept_apart(ir, function));
            if may_inline && usage.sites == 1 && !usage.is_root {
                inliner.is_wanted[index] = true;
                deferred.push(index);
                continue;
            }
            self.runner.on_function(index, |runner| {
                runner.apply("inline", |cx| inliner.inline_calls(cx));
            });
            if may_inline && usage.sites > 0 {
                // What is done to the callee once need not be done to each copy.
                self.runner.on_function(index, |runner| _ = runner.apply("merge-returns", returns::unify_returns));
                self.optimise_function(index);
                let size = self.runner.cx.ir.functions[index].size(&self.runner.cx.ir);
                inliner.budget += if size <= SMALL_FUNCTION { size * usage.sites } else { 0 };
                inliner.is_wanted[index] = self.pays_to_inline(&inliner, index);
            }
        }
        // Those whose one call could not be inlined still have calls of their own.
        for index in deferred.into_iter().rev() {
            inliner.is_wanted[index] = false;
            self.runner.on_function(index, |runner| {
                runner.apply("inline", |cx| inliner.inline_calls(cx));
            });
        }
        inliner.is_exhausted
    }

    fn pays_to_inline(&self, inliner: &Inliner, index: usize) -> bool {
        let ir = &self.runner.cx.ir;
        let (function, usage) = (&ir.functions[index], inliner.graph.usages[index]);
        let size = function.size(ir);
        // Accesses to a parameter or a `Private` variable go once the caller can keep those in SSA form.
        let is_access = |&inst: &Value| {
            let pointer = ir.first_arg(inst);
            (matches!(ir[inst].class, Class::Load | Class::Store) || ir.is_chain(inst))
                && ir.space(pointer) == Space::Local
                && ir.storage(pointer) != Some(spirvkit_core::grammar::StorageClass::Function)
                || ir[ir.root(pointer)].class == Class::Parameter && ir.space(pointer) == Space::Local
        };
        let label_and_return = 2;
        let body = size.saturating_sub(label_and_return + function.bodies().filter(is_access).count());
        let header_and_end = 2;
        let kept = body + label_and_return + header_and_end + function.parameters.len() + usage.sites;
        match self.level {
            _ if body * usage.sites <= kept && !usage.is_root => true,
            Level::Performance => size * usage.sites.saturating_sub(1) <= inliner.budget,
            Level::Size => body <= 1,
            Level::Legalize => true,
        }
    }

    /// Optimises the functions that stay, the entry points last.
    fn optimise_remaining(&mut self) {
        let graph = self.runner.remove_dead_functions();
        let is_alone = |index: usize| graph.usages[index].is_only_entered();
        let (entry_points, callees): (Vec<usize>, Vec<usize>) =
            graph.bottom_up.iter().partition(|&&index| is_alone(index));
        if !callees.is_empty() {
            self.runner.on_module("arguments", |ir| !arguments::simplify_arguments(ir, &graph).is_empty());
            callees.iter().for_each(|&index| self.optimise_function(index));
        }
        let ir = &self.runner.cx.ir;
        let shared = privates::has_privates(ir)
            .then(|| privates::shared_privates(ir, callees.iter().map(|&index| &ir.functions[index])));
        for index in entry_points {
            let (level, budget) = (self.level, &mut self.unrolling_budget);
            self.runner.on_function(index, |runner| {
                let localise = |runner: &mut Runner<'_, '_>| {
                    shared.as_ref().is_some_and(|shared| {
                        runner.apply("private-to-local", |cx| privates::localise_privates(cx, shared))
                    })
                };
                localise(runner);
                optimise_open(runner, level, budget);
                // A variable whose address was passed around may be free now.
                if level == Level::Legalize && localise(runner) {
                    optimise_open(runner, level, budget);
                }
            });
        }
    }

    fn optimise_function(&mut self, index: usize) {
        let (level, budget) = (self.level, &mut self.unrolling_budget);
        self.runner.on_function(index, |runner| optimise_open(runner, level, budget));
    }
}

/// Optimises the open function.
fn optimise_open(runner: &mut Runner<'_, '_>, level: Level, unrolling_budget: &mut usize) {
    let is_legalising = level == Level::Legalize;
    runner.apply("expand-copies", copies::expand_memory_copies);
    let retype =
        |runner: &mut Runner<'_, '_>| is_legalising && runner.apply("retype-pointers", pointers::retype_pointers);
    retype(runner);
    let mut has_vectorised = false;
    for round in 0..level.most_rounds() {
        let has_split = runner.apply("scalar-replacement", split::split_aggregates);
        let has_promoted = runner.apply("ssa", |cx| promote::promote_variables(cx, is_legalising));
        let mut simplified = simplify::Simplified::default();
        runner.apply("simplify", |cx| {
            simplified = simplify::simplify(cx);
            simplified.any
        });
        let mut has_more = simplified.is_unfinished | retype(runner);
        // A variable that has stayed may now have constant indices.
        has_more |= !runner.cx.function.variables.is_empty()
            && (has_split || has_promoted || simplified.any)
            && (round < 2 || is_legalising);
        if round == 0 || has_more {
            has_more |= runner.apply("propagate-constants", propagate::propagate_constants);
        }
        runner.apply("dead-stores", dead_stores::eliminate_dead_stores);
        runner.eliminate_dead_code();
        has_more |= runner.apply("copy-propagation", copies::propagate_copies);
        if round == 0 || is_legalising {
            has_more |= runner.apply("narrow-loads", |cx| loads::narrow_loads(cx, loads::Narrowing::Single));
        }
        has_more |= runner.apply("widen-loads", loads::widen_loads);
        runner.apply("merge-blocks", merge_blocks::merge_blocks);
        if runner.apply("branches", |cx| branches::simplify_branches(cx, Some(level.most_speculation()))) {
            runner.apply("merge-blocks", merge_blocks::merge_blocks);
            has_more = true;
        }
        let which = match level {
            Level::Size => Unrolling::Shrinking,
            Level::Legalize
                if !has_more && crate::legalize::first_unresolved(&runner.cx.ir, &runner.cx.function).is_some() =>
            {
                Unrolling::All
            }
            Level::Performance | Level::Legalize => Unrolling::Marked,
        };
        // The copies need another round to be folded.
        if round + 2 < level.most_rounds() {
            has_more |= runner.apply("unroll", |cx| unroll_loops(cx, which, unrolling_budget));
        }
        if (!has_more || round + 3 == level.most_rounds()) && !std::mem::replace(&mut has_vectorised, true) {
            has_more |= runner.apply("vectorise", vectorise::vectorise);
        }
        if !has_more {
            break;
        }
    }
}

/// Structures the functions that are not, and removes what that has added and does not need.
pub(crate) fn structurise(runner: &mut Runner<'_, '_>) {
    // Even a function that is structured may have had its blocks in the wrong order.
    runner.has_changed = true;
    for index in std::mem::take(&mut runner.cx.ir.unstructured) {
        runner.on_function(index, |runner| {
            let mut outcome = Ok(());
            runner.apply("structurize", |cx| {
                outcome = crate::transform::structurise::structurise(cx);
                outcome.is_ok()
            });
            if let Err(excess) = outcome {
                return refuse(runner, excess.to_string());
            }
            runner.apply("ssa", |cx| promote::promote_variables(cx, false));
            runner.eliminate_dead_code();
            for _ in 0..2 {
                runner.apply("merge-blocks", merge_blocks::merge_blocks);
                runner.apply("branches", |cx| branches::simplify_branches(cx, None));
            }
            runner.apply("merge-blocks", merge_blocks::merge_blocks);
        });
    }
}

/// Inlines every call whose callee `is_wanted`.
pub(crate) fn inline_where(runner: &mut Runner<'_, '_>, is_wanted: impl Fn(&Ir<'_>, &Function) -> bool) {
    let ir = &runner.cx.ir;
    let mut inliner = Inliner::new(CallGraph::new(ir), LEGALISATION_LIMIT);
    // A function that nothing needs keeps its calls, so its callees must keep their bodies.
    runner.remove_dead_functions();
    let order = inliner.graph.bottom_up.clone();
    for &index in &order {
        let ir = &runner.cx.ir;
        let function = &ir.functions[index];
        inliner.is_wanted[index] =
            !inliner.graph.usages[index].is_recursive && !is_kept_apart(ir, function) && is_wanted(ir, function);
    }
    for index in order.into_iter().rev() {
        runner.on_function(index, |runner| {
            runner.apply("inline", |cx| inliner.inline_calls(cx));
        });
    }
    if inliner.is_exhausted {
        refuse_growth(runner);
    }
}
