//! Passes and linking keep what a shader computes: the executor runs it before and after.

use fastrand::Rng;
use spirvkit::build::{Decoration, LinkageType, ValueId};
use spirvkit::compare::{self, Baseline, Verdict};
use spirvkit::grammar::{Capability, Op, StorageClass};
use spirvkit::graph::link::{Input, link};
use spirvkit::graph::passes::{self, Preserve};
use spirvkit::graph::{Graph, Node, NodeKey};
use spirvkit::prelude::*;
use spirvkit::specialization::SpecValues;
use spirvkit::{Id, Section};
use spirvkit_properties::programs::{self, DebugInfo};

fn module(graph: &Graph) -> Module<'static> {
    Module::from_words(graph.to_words().unwrap()).unwrap()
}

fn program(seed: u64, debug_info: DebugInfo) -> Module<'static> {
    let mut options = programs::Options::default();
    options.statements = 12;
    options.debug_info = debug_info;
    Module::from_words(programs::generate(seed, &options)).unwrap()
}

/// One run of `main`, which every pass must keep, those that freeze constants and strip messages too.
fn baseline<'m>(module: &'m Module<'m>, seed: u64) -> Baseline<'m> {
    let mut options = compare::Options::default();
    options.entry = Some("main".into());
    options.runs = 1;
    options.seed = seed % 4;
    options.vary_constants = false;
    options.messages = false;
    Baseline::record(module, &options)
}

/// Checks that `graph` is valid and computes what was recorded. Returns how many of the runs stored something.
#[track_caller]
fn assert_gives(graph: &Graph, expected: &Baseline<'_>, context: &str) -> u32 {
    let module = module(graph);
    module.validate(Target::VULKAN_1_3).unwrap_or_else(|errors| panic!("{context}: {errors}"));
    match expected.compare(&module) {
        Verdict::Same(agreement) => agreement.runs_with_results,
        other => panic!("{context}: {other}"),
    }
}

/// Runs every pass in a random order, and checks the result of each that changes something.
fn assert_passes_keep(graph: &mut Graph, expected: &Baseline<'_>, seed: u64) -> u32 {
    let mut order = passes::ALL.to_vec();
    Rng::with_seed(seed).shuffle(&mut order);
    let mut compared = 0;
    for pass in order {
        let context = format!("seed {seed}, {}", pass.name);
        let before = graph.to_words();
        (pass.run)(graph, Preserve::default()).unwrap_or_else(|error| panic!("{context}: {error}"));
        if graph.to_words() != before {
            compared += assert_gives(graph, expected, &context);
        }
    }
    compared
}

#[test]
fn each_pass_keeps_what_a_random_program_stores() {
    let mut compared = 0;
    for seed in 0..24 {
        let program = program(seed, [DebugInfo::None, DebugInfo::Lines, DebugInfo::Shader][seed as usize % 3]);
        compared += assert_passes_keep(&mut Graph::new(&program).unwrap(), &baseline(&program, seed), seed);
    }
    assert!(compared > 72, "only {compared} runs stored something");
}

#[test]
fn each_pass_keeps_what_a_compiled_shader_stores_however_it_is_specialised() {
    let shader = Module::parse(include_bytes!("mixed.comp.spv")).unwrap();
    for seed in 0..10 {
        let mut rng = Rng::with_seed(seed);
        let values =
            SpecValues::new().with(0, seed % 5).with(1, seed > 4).with(2, rng.u32(1..5)).with(3, rng.u32(2..9));
        let mut graph = Graph::new(&shader).unwrap();
        passes::set_spec_defaults(&mut graph, &values).unwrap();
        let specialised = module(&graph);
        // Otherwise most orders would leave no branch to resolve.
        passes::freeze_spec_constants(&mut graph).unwrap();
        assert!(assert_passes_keep(&mut graph, &baseline(&specialised, 0), seed) > 3, "seed {seed}");
    }
}

/// `program`, in which the function `callee` and the variables of its own are exported or imported.
fn part(program: &Module<'_>, callee: Id, linkage: LinkageType) -> Module<'static> {
    let mut graph = Graph::new(program).unwrap();
    graph.capability(Capability::Linkage);
    let is_own = |node: &Node<'_>| {
        node.op() == Op::Variable && matches!(node.storage_class(), StorageClass::Private | StorageClass::Workgroup)
    };
    let variables: Vec<NodeKey> = graph.section(Section::Globals).filter(is_own).map(Node::key).collect();
    let function = graph.def(callee).key();
    for &key in variables.iter().chain([&function]) {
        let id: ValueId = graph.node(key).result().unwrap();
        graph.decorate(id, Decoration::LinkageAttributes(&format!("symbol{}", Id::from(id)), linkage));
    }
    if linkage == LinkageType::Export {
        passes::rename_entry_point(&mut graph, &"main".into(), "other").unwrap();
        return module(&graph);
    }
    for key in variables {
        let without_initialiser = graph.node(key).words()[1..4].to_vec();
        graph.set_words(key, Op::Variable, &without_initialiser).unwrap();
    }
    let blocks: Vec<NodeKey> = graph.node(function).blocks().map(Node::key).collect();
    graph.remove_all(blocks).unwrap();
    graph.at_end_of(Section::Declarations).take(function).unwrap();
    module(&graph)
}

#[test]
fn a_program_in_two_parts_links_to_what_it_is_as_one() {
    let mut compared = 0;
    for seed in 0..24 {
        let whole = program(seed, DebugInfo::None);
        let Some(call) = whole.instructions().find(|inst| inst.op() == Op::FunctionCall) else { continue };
        let mut parts = [LinkageType::Import, LinkageType::Export].map(|linkage| part(&whole, call.id(3), linkage));
        Rng::with_seed(seed).shuffle(&mut parts);
        let inputs = parts.each_ref().map(|module| Input { name: "part", module });
        let mut linked = link(&inputs, &Default::default()).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
        passes::keep_entry_point(&mut linked, &"main".into()).unwrap();
        compared += assert_gives(&linked, &baseline(&whole, seed), &format!("seed {seed}"));
    }
    assert!(compared > 8, "only {compared} runs stored something");
}
