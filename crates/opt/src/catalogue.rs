//! The levels and the passes by their flags. Several of spirv-opt's names share one transform that does at least what
//! each of them promises.

use crate::passes;
use crate::runner::Runner;
use crate::schedule::{self, Level};
use crate::step::Action::{Code, Graph};
use crate::step::Step;
use crate::transform::globals::{Sweep, remove_unused_globals};
use crate::transform::unroll::{Unrolling, unroll_loops};
use crate::transform::{
    branches, copies, dead_branches, dead_stores, loads, merge_blocks, pointers, privates, promote, propagate, returns,
    simplify, split,
};
use std::borrow::Cow;

macro_rules! steps {
    ($($($flag:literal)|+, $summary:literal => $actions:tt;)+) => {
        &[$($(Step { flag: Cow::Borrowed($flag), summary: $summary, actions: Cow::Borrowed(&$actions) }),+),+]
    };
}

/// The levels come first, in the order of [`Level`].
pub(crate) static STEPS: &[Step] = steps! {
    "-O", "Optimise for speed" => [Code(|runner| schedule::optimise(runner, Level::Performance))];
    "-Os", "Optimise for size" => [Code(|runner| schedule::optimise(runner, Level::Size))];
    "--legalize-hlsl", "Make the output of an HLSL front end valid for Vulkan" => [Code(|runner| schedule::optimise(runner, Level::Legalize))];

    "--strip-debug", "Remove names, sources, lines and debug information" => [Graph(|graph, _| passes::strip_debug(graph))];
    "--strip-nonsemantic", "Remove non-semantic instructions and HLSL's reflection decorations" => [Graph(|graph, _| passes::strip_nonsemantic(graph))];
    "--flatten-decorations", "Replace decoration groups with plain decorations" => [Graph(|graph, _| passes::flatten_decorations(graph))];
    "--freeze-spec-const", "Turn specialisation constants into constants with their default values" => [Graph(|graph, _| passes::freeze_spec_constants(graph))];
    "--fold-spec-const-op-composite", "Evaluate the specialisation constants that are computed from constants" => [Graph(|graph, _| passes::fold_spec_constants(graph))];
    "--eliminate-dead-branches" | "--cfg-cleanup", "Resolve branches on constants, and remove unreachable blocks" => [Code(eliminate_dead_branches)];
    "--eliminate-dead-functions", "Remove functions that no entry point or export reaches" => [Code(eliminate_dead_functions)];
    "--eliminate-dead-code-aggressive", "Remove everything that cannot change the results" => [Code(eliminate_dead_code)];
    "--eliminate-dead-const", "Remove unused constants" => [Code(eliminate_dead_constants)];
    "--remove-duplicates", "Merge equal types, constants, imports, capabilities and decorations" => [Graph(|graph, _| passes::remove_duplicates(graph))];
    "--compact-ids", "Number the ids from 1 without gaps" => [Graph(compact_ids)];

    "--structurize", "Turn any control flow into structured control flow" => [Code(schedule::structurise)];
    "--merge-return", "Give each function one return" => [Code(merge_returns)];
    "--inline-entry-points-exhaustive", "Inline every call" => [Code(|runner| schedule::inline_where(runner, |_, _| true))];
    "--inline-entry-points-opaque", "Inline the calls that pass or return a resource" => [Code(|runner| schedule::inline_where(runner, schedule::passes_resources))];
    "--private-to-local", "Turn the private variables that only entry points use into local ones" => [Code(localise_privates)];
    "--scalar-replacement", "Split local structs and arrays into a variable for each part" => [Code(split_aggregates)];
    "--ssa-rewrite" | "--eliminate-local-multi-store" | "--convert-local-access-chains", "Promote local variables to SSA values" => [Code(promote_variables)];
    "--eliminate-local-single-block" | "--eliminate-local-single-store", "Promote local variables, and forward the loads of the others" => [Code(promote_variables), Code(simplify_instructions)];
    "--copy-propagate-arrays", "Read arrays and structs where they come from, and not from a local copy" => [Code(propagate_copies)];
    "--ccp", "Propagate constants through branches and loops" => [Code(propagate_constants)];
    "--simplify-instructions" | "--redundancy-elimination" | "--local-redundancy-elimination" | "--combine-access-chains", "Fold constants, apply identities, join access chains and merge equal instructions" => [Code(simplify_instructions)];
    "--vector-dce" | "--eliminate-dead-inserts", "Remove the components and insertions that nothing uses" => [Code(eliminate_dead_components)];
    "--if-conversion", "Turn small selections into OpSelect" => [Code(convert_selections)];
    "--merge-blocks", "Join blocks that always run one after the other" => [Code(join_blocks)];
    "--loop-unroll", "Unroll the loops that are marked Unroll and have a known number of trips" => [Code(unroll)];
    "--reduce-load-size", "Load only the parts of an aggregate that are used" => [Code(narrow_loads)];
    "--fix-storage-class", "Give each pointer the storage class of the variable that it points into" => [Code(retype_pointers)];
};

fn compact_ids(graph: &mut spirvkit_graph::Graph, _: crate::Preserve) -> Result<(), spirvkit_graph::Error> {
    passes::compact_ids(graph);
    Ok(())
}

pub(crate) fn eliminate_dead_branches(runner: &mut Runner<'_, '_>) {
    runner.on_each_function(|runner| _ = runner.apply("dead-branches", dead_branches::eliminate_dead_branches));
}

pub(crate) fn eliminate_dead_functions(runner: &mut Runner<'_, '_>) {
    runner.remove_dead_functions();
}

pub(crate) fn eliminate_dead_code(runner: &mut Runner<'_, '_>) {
    runner.eliminate_dead_code_everywhere();
    runner.remove_dead_declarations();
}

pub(crate) fn eliminate_dead_constants(runner: &mut Runner<'_, '_>) {
    runner.on_module("dead-globals", |ir| remove_unused_globals(ir, Sweep::Constants));
}

/// Applies `work` to each function, unless the module has declarations that the IR cannot summarise.
fn on_code(runner: &mut Runner<'_, '_>, work: impl FnMut(&mut Runner<'_, '_>)) {
    if !runner.cx.ir.traits.has_unknown_declarations {
        runner.on_each_function(work);
    }
}

fn merge_returns(runner: &mut Runner<'_, '_>) {
    on_code(runner, |runner| _ = runner.apply("merge-returns", returns::unify_returns));
}

fn localise_privates(runner: &mut Runner<'_, '_>) {
    let graph = crate::transform::calls::CallGraph::new(&runner.cx.ir);
    let ir = &runner.cx.ir;
    let others = ir.functions.iter().zip(&graph.usages).filter(|(_, usage)| !usage.is_only_entered());
    let shared = privates::shared_privates(ir, others.map(|(function, _)| function));
    for &index in graph.bottom_up.iter().filter(|&&index| graph.usages[index].is_only_entered()) {
        runner.on_function(index, |runner| {
            _ = runner.apply("private-to-local", |cx| privates::localise_privates(cx, &shared))
        });
    }
}

fn split_aggregates(runner: &mut Runner<'_, '_>) {
    on_code(runner, |runner| _ = runner.apply("scalar-replacement", split::split_aggregates));
}

fn promote_variables(runner: &mut Runner<'_, '_>) {
    on_code(runner, |runner| {
        runner.apply("expand-copies", copies::expand_memory_copies);
        // A pointer that was in one variable may be what kept another in memory.
        let is_legalising = runner.cx.scratch.is_legalising;
        (0..4).all(|_| runner.apply("ssa", |cx| promote::promote_variables(cx, is_legalising)));
    });
}

fn propagate_copies(runner: &mut Runner<'_, '_>) {
    on_code(runner, |runner| _ = runner.apply("copy-propagation", copies::propagate_copies));
}

fn propagate_constants(runner: &mut Runner<'_, '_>) {
    on_code(runner, |runner| {
        runner.apply("propagate-constants", propagate::propagate_constants);
        runner.apply("simplify", |cx| simplify::simplify(cx).any);
    });
}

fn simplify_instructions(runner: &mut Runner<'_, '_>) {
    on_code(runner, |runner| {
        runner.apply("simplify", |cx| simplify::simplify(cx).any);
        runner.apply("dead-stores", dead_stores::eliminate_dead_stores);
    });
}

fn eliminate_dead_components(runner: &mut Runner<'_, '_>) {
    on_code(runner, |runner| _ = runner.eliminate_dead_code());
}

fn convert_selections(runner: &mut Runner<'_, '_>) {
    on_code(runner, |runner| {
        _ = runner.apply("branches", |cx| branches::simplify_branches(cx, Some(Level::Performance.most_speculation())))
    });
}

fn join_blocks(runner: &mut Runner<'_, '_>) {
    on_code(runner, |runner| _ = runner.apply("merge-blocks", merge_blocks::merge_blocks));
}

fn unroll(runner: &mut Runner<'_, '_>) {
    let mut budget = schedule::LEGALISATION_LIMIT;
    on_code(runner, |runner| {
        while runner.apply("unroll", |cx| unroll_loops(cx, Unrolling::Marked, &mut budget)) {
            // An inner loop may count up to what is now a constant.
            runner.apply("simplify", |cx| simplify::simplify(cx).any);
        }
    });
}

fn narrow_loads(runner: &mut Runner<'_, '_>) {
    on_code(runner, |runner| _ = runner.apply("narrow-loads", |cx| loads::narrow_loads(cx, loads::Narrowing::Partial)));
}

fn retype_pointers(runner: &mut Runner<'_, '_>) {
    on_code(runner, |runner| _ = runner.apply("retype-pointers", pointers::retype_pointers));
}
