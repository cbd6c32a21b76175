//! The levels and the passes by their flags. Several of spirv-opt's names share one transform that does at least what
//! each of them promises.

use crate::passes::{self, Components, DescriptorLevels};
use crate::runner::Runner;
use crate::schedule::{self, Level};
use crate::step::Action::{Code, Graph, IfNeeded, StripCoreDebug, Words};
use crate::step::{Sameness, Step};
use crate::transform::globals::Sweep;
use crate::transform::unroll::{Unrolling, unroll_loops};
use crate::transform::{
    branches, copies, dead_branches, dead_stores, loads, merge_blocks, pointers, privates, promote, propagate, returns,
    simplify, split,
};
use spirvkit_core::grammar::Op;

macro_rules! steps {
    ($($($flag:literal)|+, $summary:literal => $actions:tt;)+) => {
        &[$($(Step::listed($flag, $summary, const { &$actions })),+),+]
    };
}

/// The levels come first, in the order of [`Level`].
pub(crate) static STEPS: &[Step] = steps! {
    "-O", "Optimise for speed" => [Code(|runner| schedule::optimise(runner, Level::Performance))];
    "-Os", "Optimise for size" => [Code(|runner| schedule::optimise(runner, Level::Size))];
    "--legalize-hlsl", "Make the output of an HLSL front end valid for Vulkan" => [
        Code(|runner| schedule::optimise(runner, Level::Legalize)),
        IfNeeded { may_be_needed: passes::has_nested_descriptor_arrays, pass: |graph, _| passes::flatten_where_possible(graph) },
        IfNeeded { may_be_needed: passes::may_keep_chain_arguments, pass: |graph, _| passes::fix_call_arguments(graph) },
        IfNeeded { may_be_needed: passes::may_have_wrong_interfaces, pass: passes::complete_interfaces },
        IfNeeded { may_be_needed: passes::has_interlocks, pass: |graph, _| passes::place_interlocks(graph) },
        IfNeeded { may_be_needed: passes::has_forward_references, pass: |graph, _| passes::fix_forward_references(graph) },
    ];

    "--strip-debug", "Remove names, sources, lines and debug information" => [
        StripCoreDebug,
        IfNeeded { may_be_needed: passes::imports_debug_info, pass: |graph, _| passes::strip_debug(graph) },
    ];
    "--strip-nonsemantic" | "--strip-reflect", "Remove non-semantic instructions and HLSL's reflection decorations" => [IfNeeded { may_be_needed: passes::may_have_nonsemantic, pass: |graph, _| passes::strip_nonsemantic(graph) }];
    "--flatten-decorations", "Replace decoration groups with plain decorations" => [IfNeeded { may_be_needed: |module| module.has_op(Op::DecorationGroup), pass: |graph, _| passes::flatten_decorations(graph) }];
    "--freeze-spec-const", "Turn specialisation constants into constants with their default values" => [IfNeeded { may_be_needed: passes::is_specialisable, pass: |graph, _| passes::freeze_spec_constants(graph) }];
    "--fold-spec-const-op-composite", "Evaluate the specialisation constants that are computed from constants" => [IfNeeded { may_be_needed: passes::is_specialisable, pass: |graph, _| passes::fold_spec_constants(graph) }];
    "--eliminate-dead-branches" | "--cfg-cleanup", "Resolve branches on constants, and remove unreachable blocks" => [Code(eliminate_dead_branches)];
    "--eliminate-dead-functions", "Remove functions that no entry point or export reaches" => [Code(eliminate_dead_functions)];
    "--eliminate-dead-code-aggressive", "Remove everything that cannot change the results" => [Code(eliminate_dead_code)];
    "--eliminate-dead-const", "Remove unused constants" => [Code(eliminate_dead_constants)];
    "--remove-duplicates" | "--unify-const", "Merge equal types, constants, imports, capabilities and decorations" => [Graph(|graph, _| passes::remove_duplicates(graph))];
    "--compact-ids", "Number the ids from 1 without gaps" => [Words(|module| module.renumbered(module.instructions()))];
    "--canonicalize-ids", "Number the ids by what they stand for, so that similar modules compress well together" => [Graph(|graph, _| passes::canonicalize_ids(graph))];
    "--eliminate-dead-variables", "Remove the global variables that nothing uses or lists" => [Graph(passes::eliminate_dead_variables)];
    "--eliminate-dead-members", "Remove the members of structs that nothing uses" => [Graph(|graph, _| passes::eliminate_dead_members(graph))];
    "--trim-capabilities", "Remove the capabilities and extensions that nothing needs" => [Graph(|graph, _| passes::trim_capabilities(graph))];
    "--upgrade-memory-model", "Move from the GLSL450 memory model to Vulkan's" => [Graph(|graph, _| passes::upgrade_memory_model(graph))];
    "--graphics-robust-access", "Clamp every index of every access chain" => [Graph(|graph, _| passes::clamp_indices(graph))];

    "--descriptor-scalar-replacement", "Give each resource in an array or a struct its own binding" => [Graph(|graph, preserve| passes::split_descriptors(graph, DescriptorLevels::All, preserve))];
    "--descriptor-array-scalar-replacement", "Give each element of an array of descriptors its own binding" => [Graph(|graph, preserve| passes::split_descriptors(graph, DescriptorLevels::Arrays, preserve))];
    "--descriptor-composite-scalar-replacement", "Give each member of a struct of resources its own binding" => [Graph(|graph, preserve| passes::split_descriptors(graph, DescriptorLevels::Structs, preserve))];
    "--replace-desc-array-access-using-var-index", "Replace variable indices into arrays of descriptors with switches" => [Graph(|graph, _| passes::switch_on_descriptor_indices(graph))];
    "--legalize-multidim-array", "Give each array of descriptors one dimension" => [Graph(|graph, _| passes::flatten_descriptor_arrays(graph))];
    "--split-combined-image-sampler", "Split each combined image sampler into an image and a sampler" => [Graph(|graph, _| passes::split_combined_image_samplers(graph))];

    "--remove-unused-interface-variables", "Make each entry point list exactly the variables that it uses" => [Graph(passes::remove_unused_interface_variables)];
    "--interface-variable-scalar-replacement", "Split the arrays and matrices among the inputs and outputs" => [Graph(|graph, _| passes::split_interface_variables(graph))];
    "--eliminate-dead-input-components", "Cut the unused end off each input of a vertex shader" => [Graph(|graph, _| passes::eliminate_dead_components(graph, Components::VertexInputs))];
    "--eliminate-dead-input-components-of-any-stage", "Cut the unused end off each input; the stage before must follow" => [Graph(|graph, _| passes::eliminate_dead_components(graph, Components::Inputs))];
    "--eliminate-dead-output-components", "Cut the unused end off each output, after the next stage's inputs" => [Graph(|graph, _| passes::eliminate_dead_components(graph, Components::Outputs))];
    "--eliminate-dead-outputs", "Remove the outputs that no code uses" => [Graph(passes::eliminate_dead_outputs)];

    "--spread-volatile-semantics", "Mark as volatile the built-ins that can change while an invocation runs" => [Graph(|graph, _| passes::spread_volatile_semantics(graph))];
    "--wrap-opkill", "Move OpKill out of the functions that a continue construct calls" => [IfNeeded { may_be_needed: passes::has_kills, pass: |graph, _| passes::wrap_kills(graph) }];
    "--fix-func-call-param", "Pass a copy where an argument points into a local variable" => [Graph(|graph, _| passes::fix_call_arguments(graph))];
    "--interpolate-fixup", "Give the InterpolateAt functions a pointer in place of a loaded value" => [Graph(|graph, _| passes::fix_interpolants(graph))];
    "--invocation-interlock-placement", "Begin and end a fragment shader's critical section exactly once" => [Graph(|graph, _| passes::place_interlocks(graph))];
    "--fix-opextinst-opcodes", "Use OpExtInstWithForwardRefsKHR exactly where it is needed" => [Graph(|graph, _| passes::fix_forward_references(graph))];

    "--structurize", "Turn any control flow into structured control flow" => [Code(schedule::structurise)];
    "--merge-return", "Give each function one return" => [Code(merge_returns)];
    "--inline-entry-points-exhaustive", "Inline every call" => [Code(|runner| schedule::inline_where(runner, |_, _| true))];
    "--inline-entry-points-opaque", "Inline the calls that pass or return a resource" => [Code(|runner| schedule::inline_where(runner, schedule::passes_resources))];
    "--private-to-local", "Turn the private variables that only entry points use into local ones" => [Code(localise_privates)];
    "--scalar-replacement", "Split local structs and arrays into a variable for each part" => [Code(|runner| split_aggregates(runner, None))];
    "--ssa-rewrite" | "--eliminate-local-multi-store" | "--convert-local-access-chains", "Promote local variables to SSA values" => [Code(promote_variables)];
    "--eliminate-local-single-block" | "--eliminate-local-single-store", "Promote local variables, and forward the loads of the others" => [Code(promote_variables), Code(simplify_instructions)];
    "--copy-propagate-arrays", "Read arrays and structs where they come from, and not from a local copy" => [Code(propagate_copies)];
    "--ccp", "Propagate constants through branches and loops" => [Code(propagate_constants)];
    "--simplify-instructions" | "--eliminate-insert-extract", "Fold constants, apply identities, merge equal instructions and narrow loads" => [Code(simplify_instructions), Code(|runner| narrow_loads(runner, 1.0))];
    "--redundancy-elimination" | "--local-redundancy-elimination", "Merge equal instructions, and fold what that lays bare" => [Code(simplify_instructions)];
    "--combine-access-chains", "Join each access chain with the one that it starts from" => [
        IfNeeded { may_be_needed: passes::has_pointer_chains, pass: |graph, _| passes::combine_pointer_chains(graph) },
        Code(simplify_instructions),
    ];
    "--vector-dce" | "--eliminate-dead-inserts", "Remove the components and insertions that nothing uses" => [Code(eliminate_dead_components)];
    "--if-conversion", "Turn small selections into OpSelect" => [Code(convert_selections)];
    "--merge-blocks", "Join blocks that always run one after the other" => [Code(join_blocks)];
    "--loop-unroll", "Unroll the loops that are marked Unroll and have a known number of trips" => [Code(unroll)];
    "--reduce-load-size", "Load only the parts of an aggregate that are used" => [Code(|runner| narrow_loads(runner, 0.9))];
    "--fix-storage-class", "Give each pointer the storage class of the variable that it points into" => [Code(retype_pointers)];
};

pub(crate) fn sameness(flag: &str) -> Sameness {
    match flag.trim_start_matches('-') {
        "freeze-spec-const" => Sameness::WithDefaults,
        "strip-nonsemantic" | "strip-reflect" => Sameness::WithoutMessages,
        "set-spec-const-default-value"
        | "keep-entry-point"
        | "rename-entry-point"
        | "remap-bindings"
        | "descriptor-scalar-replacement"
        | "descriptor-array-scalar-replacement"
        | "descriptor-composite-scalar-replacement"
        | "convert-to-sampled-image"
        | "split-combined-image-sampler"
        | "eliminate-dead-output-stores"
        | "eliminate-dead-output-components"
        | "eliminate-dead-outputs" => Sameness::None,
        _ => Sameness::Full,
    }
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
    runner.sweep(Sweep::Constants);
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

pub(crate) fn split_aggregates(runner: &mut Runner<'_, '_>, most_parts: Option<u32>) {
    let extent = split::Extent::UpTo(most_parts.unwrap_or(u32::MAX));
    on_code(runner, |runner| _ = runner.apply("scalar-replacement", |cx| split::split_to(cx, extent)));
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
        runner.apply("propagate-constants", propagate::propagate_and_declare);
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

pub(crate) fn narrow_loads(runner: &mut Runner<'_, '_>, share: f64) {
    on_code(runner, |runner| {
        _ = runner.apply("narrow-loads", |cx| loads::narrow_loads(cx, loads::Narrowing::Below(share)))
    });
}

fn retype_pointers(runner: &mut Runner<'_, '_>) {
    on_code(runner, |runner| _ = runner.apply("retype-pointers", pointers::retype_pointers));
}
