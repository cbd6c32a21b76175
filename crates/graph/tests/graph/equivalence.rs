//! Passes and linking keep what a shader computes: the executor runs it before and after.

use crate::random::{DECLARATIONS, body, program};
use crate::{Shader, valid_text};
use fastrand::Rng;
use spirvkit_core::Module;
use spirvkit_core::specialization::SpecValues;
use spirvkit_exec::{Bindings, Error, Execute, Observer, Options};
use spirvkit_graph::Graph;
use spirvkit_graph::link::{Input, link};
use spirvkit_opt::passes::{self, Preserve};
use std::sync::Mutex;

/// What one run leaves behind.
#[derive(Clone, Debug, PartialEq)]
struct Outcome {
    buffer: [u32; 17],
    printed: String,
}

/// A run for each of a few inputs. One that may never end has no outcome.
type Outcomes = [Option<Outcome>; 3];

#[derive(Default)]
struct Console(Mutex<String>);

impl Observer for Console {
    fn print(&self, message: &str) {
        self.0.lock().unwrap().push_str(message);
    }
}

fn module(graph: &Graph) -> Module<'static> {
    Module::from_words(graph.to_words().unwrap()).unwrap()
}

/// The input is the first word of the buffer. Undefined behaviour panics.
fn results(module: &Module<'_>, constants: SpecValues) -> Outcomes {
    let mut options = Options::default();
    (options.entry, options.constants, options.limits.steps) = (Some("main".to_owned()), constants, 5000);
    let program = module.prepare(&options).unwrap();
    [0, 2, 20].map(|input| {
        let (mut buffer, console) = (std::array::from_fn(|word| if word == 0 { input } else { 0 }), Console::default());
        let ended = program.dispatch_with([1, 1, 1], &mut Bindings::new().write((0, 0), &mut buffer), &console);
        match ended {
            Err(Error::Fault(faults)) if faults[0].rule.name == "run.step-limit" => None,
            ended => ended.map(|()| Some(Outcome { buffer, printed: console.0.into_inner().unwrap() })).unwrap(),
        }
    })
}

/// Checks that `graph` is valid, and gives each of `expected` that there is. A loop with no effect may have gone.
#[track_caller]
fn assert_gives(graph: &Graph, expected: &Outcomes, context: &str) {
    let text = valid_text(graph);
    for (got, expected) in results(&module(graph), SpecValues::new()).into_iter().zip(expected) {
        assert!(expected.is_none() || got == *expected, "{context}: {got:?} is not {expected:?} in {text}");
    }
}

/// Runs every pass in a random order, and checks the result of each that changes something.
fn assert_passes_keep(graph: &mut Graph, expected: &mut Outcomes, rng: &mut Rng, context: &str) {
    let mut order = passes::ALL.to_vec();
    rng.shuffle(&mut order);
    for pass in order {
        let before = graph.to_words();
        (pass.run)(graph, Preserve::default()).unwrap_or_else(|error| panic!("{context}, {}: {error}", pass.name));
        if pass.name == "strip-nonsemantic" {
            expected.iter_mut().flatten().for_each(|outcome| outcome.printed.clear());
        }
        if graph.to_words() != before {
            assert_gives(graph, expected, &format!("{context}, {}", pass.name));
        }
    }
}

/// How many of the runs ended, and wrote to the log that follows the buffer's first word.
fn telling(results: Outcomes) -> usize {
    results.into_iter().flatten().filter(|outcome| outcome.buffer[1] != 0).count()
}

#[test]
fn each_pass_keeps_what_a_random_program_stores() {
    let (mut compared, mut shrunk) = (0, 0);
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let mut graph = program(rng.fork());
        let (mut expected, size) = (results(&module(&graph), SpecValues::new()), graph.nodes().count());
        (0..2).for_each(|_| assert_passes_keep(&mut graph, &mut expected, &mut rng, &format!("seed {seed}")));
        compared += telling(expected);
        shrunk += usize::from(graph.nodes().count() < size / 2);
    }
    assert!(compared > 100 && shrunk > 50, "{compared} runs stored something, and {shrunk} programs shrank");
}

#[test]
fn each_pass_keeps_what_a_compiled_shader_stores_however_it_is_specialised() {
    let shader = Module::parse(include_bytes!("mixed.comp.spv")).unwrap();
    for seed in 0..10 {
        let mut rng = Rng::with_seed(seed);
        let values =
            SpecValues::new().with(0, seed % 5).with(1, seed > 4).with(2, rng.u32(1..5)).with(3, rng.u32(2..9));
        let mut expected = results(&shader, values.clone());
        assert!(expected.iter().all(|outcome| outcome.as_ref().is_some_and(|it| !it.printed.is_empty())));
        let mut graph = Graph::new(&shader).unwrap();
        passes::set_spec_defaults(&mut graph, &values).unwrap();
        // Otherwise most orders would leave no branch to resolve.
        passes::freeze_spec_constants(&mut graph).unwrap();
        (0..2).for_each(|_| assert_passes_keep(&mut graph, &mut expected, &mut rng, &format!("seed {seed}")));
    }
}

#[test]
fn a_program_in_two_parts_links_to_what_it_is_as_one() {
    let mut compared = 0;
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let main = format!("{}  %last = OpFunctionCall %void %helper", body(rng.fork(), "m", "%entry", true));
        let helper = format!(
            "%helper = OpFunction %void None %fn  %start = OpLabel  {}  OpReturn  OpFunctionEnd",
            body(rng.fork(), "h", "%start", false)
        );
        let whole = Shader { body: &main, functions: &helper, ..DECLARATIONS }.graph();
        let mut expected = results(&module(&whole), SpecValues::new());

        let part = |linkage: &str, shader: Shader<'_>| {
            let annotations = format!(
                "{}  OpDecorate %helper LinkageAttributes \"helper\" {linkage}
                OpDecorate %hidden LinkageAttributes \"hidden\" {linkage}",
                DECLARATIONS.annotations
            );
            Shader { requirements: "OpCapability Linkage", annotations: &annotations, ..shader }.graph()
        };
        let globals = DECLARATIONS.globals.replace("Private %zero", "Private")
            + " %helper = OpFunction %void None %fn  OpFunctionEnd";
        let caller = part("Import", Shader { globals: &globals, body: &main, functions: "", ..DECLARATIONS });
        let mut library = part(
            "Export",
            Shader { body: "%mlocal = OpVariable %to_local Function", functions: &helper, ..DECLARATIONS },
        );
        passes::rename_entry_point(&mut library, &"main".into(), "other").unwrap();

        let mut modules = [module(&caller), module(&library)];
        rng.shuffle(&mut modules);
        let inputs = modules.each_ref().map(|module| Input { name: "part", module });
        let mut linked = link(&inputs, &Default::default()).unwrap();
        assert_gives(&linked, &expected, &format!("seed {seed}"));
        passes::keep_entry_point(&mut linked, &"main".into()).unwrap();
        assert_passes_keep(&mut linked, &mut expected, &mut rng, &format!("seed {seed}"));
        compared += telling(expected);
    }
    assert!(compared > 40, "only {compared} runs stored something");
}
