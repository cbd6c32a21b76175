//! Single runs, for the tools that look into one: a trace of both modules, and the rules that a module breaks.

use crate::baseline::{Baseline, reflect};
use crate::inputs::Inputs;
use crate::recipe::{Recipe, constants};
use crate::{Difference, Options, Side};
use spirvkit_core::{Module, Place, Rule};
use spirvkit_exec::{Execute, Findings, Observer};
use std::sync::{Mutex, PoisonError};

/// The most steps that a trace keeps.
const MAX_TRACE: usize = 200_000;

/// What one invocation computes or stores, step by step: the position of each instruction, and its value as text.
pub type Trace = Vec<(u32, String)>;

#[derive(Default)]
struct Recorder {
    trace: Mutex<Trace>,
    rules: Mutex<Vec<&'static Rule>>,
}

impl Observer for Recorder {
    fn print(&self, _: &str) {}

    fn findings(&self, findings: &Findings) {
        let mut rules = self.rules.lock().unwrap_or_else(PoisonError::into_inner);
        rules.extend(findings.to_diagnostics().iter().map(|diagnostic| diagnostic.rule));
    }

    fn trace(&self, place: Place, value: &str) {
        let mut trace = self.trace.lock().unwrap_or_else(PoisonError::into_inner);
        if trace.len() < MAX_TRACE {
            trace.push((place.instruction, value.to_owned()));
        }
    }
}

impl Baseline<'_> {
    /// Repeats the run of `difference` for one invocation after another, and gives its id with its trace in each module.
    ///
    /// The traces end early at an invocation that takes more than 200,000 steps.
    pub fn traces<'a>(
        &'a self,
        second: &'a Module<'_>,
        difference: &'a Difference,
    ) -> impl Iterator<Item = ([u32; 3], [Trace; 2])> + 'a {
        let entry = self.entries.iter().find(|entry| entry.name == difference.entry && entry.stage == difference.stage);
        let run = entry
            .and_then(|entry| Some((entry, entry.runs.as_ref().ok()?.iter().find(|run| run.seed == difference.seed)?)));
        run.into_iter().flat_map(move |(entry, run)| {
            let inputs = entry.position_in(second).and_then(|index| self.inputs_for_both(run, second, index));
            let [width, height, depth] = run.inputs.extent;
            let invocations =
                (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])));
            invocations.map_while(move |invocation| {
                let trace = |side, module: &Module<'_>| {
                    let mut options = self.executor_options(side, module, entry, run.inputs.recipe);
                    options.trace = Some(invocation);
                    options.trace_filter.every_value = true;
                    let recorder = Recorder::default();
                    // A run with a fault has a trace too.
                    _ = inputs.as_ref()?.run(&module.prepare(&options).ok()?, &recorder);
                    recorder.trace.into_inner().ok().filter(|trace| trace.len() < MAX_TRACE)
                };
                Some((invocation, [trace(Side::First, self.module)?, trace(Side::Second, second)?]))
            })
        })
    }
}

/// The executor's rules that `module` breaks, warnings included, when each entry point runs once on the inputs of
/// [`Options::seed`].
pub fn rules_broken(module: &Module<'_>, options: &Options) -> Vec<&'static Rule> {
    let recipe = Recipe::new(options.seed, options);
    let values = constants(module, recipe.variant);
    let Ok(reflection) = reflect(module, &values) else { return Vec::new() };
    let recorder = Recorder::default();
    let mut rules = Vec::new();
    for entry in reflection.entry_points() {
        let name = entry.name.to_str();
        if options.entry.as_ref().is_some_and(|wanted| *wanted != name) {
            continue;
        }
        let outcome = module.prepare(&options.for_executor(&name, entry.stage, values.clone())).and_then(|program| {
            Inputs::new(&reflection, entry, recipe).map_or(Ok(()), |inputs| inputs.run(&program, &recorder).map(drop))
        });
        rules.extend(
            outcome.err().iter().filter_map(|error| error.diagnostics()).flat_map(|it| it.iter()).map(|it| it.rule),
        );
    }
    rules.extend(recorder.rules.into_inner().unwrap_or_else(PoisonError::into_inner));
    rules
}
