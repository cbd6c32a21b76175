//! Records the runs of the first module, and holds a second module against them.

use crate::contents::Versions;
use crate::inputs::{Inputs, Memory, Resource, is_output};
use crate::recipe::{Recipe, constants};
use crate::{Agreement, Difference, Mismatch, NotRun, Obstacle, Options, Side, Skipped, Verdict};
use spirvkit_core::grammar::ExecutionModel;
use spirvkit_core::specialization::{SpecValues, Specialization};
use spirvkit_core::{Diagnostics, Module};
use spirvkit_exec::{Error, Execute, Observer, Program, Slot};
use spirvkit_reflect::Reflection;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;
use std::sync::{Mutex, PoisonError};

/// How many more steps the second module may take than the first.
const STEP_ALLOWANCE: u64 = 16;
/// After this many runs that meet the limit on steps, no more are tried, since each takes long.
const MAX_ENDLESS_RUNS: u32 = 3;

/// The runs of a module that had no fault, with their inputs and results.
///
/// Record it once to check a module after each of several passes.
///
/// ```
/// use spirvkit_compare::{Baseline, Options, Verdict};
///
/// # let bytes = std::fs::read("../exec/shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let baseline = Baseline::record(&module, &Options::default());
/// assert!(matches!(baseline.compare(&module), Verdict::Same(_)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Baseline<'m> {
    pub(crate) module: &'m Module<'m>,
    options: Options,
    /// By the variant of the specialisation constants, on which the lengths of arrays depend.
    reflections: BTreeMap<u64, Reflection<'m>>,
    pub(crate) entries: Vec<Recorded>,
    faults: Vec<Diagnostics>,
}

/// One entry point's runs, or why it has none.
pub(crate) struct Recorded {
    pub name: String,
    pub stage: ExecutionModel,
    pub runs: Result<Vec<Run>, Obstacle>,
}

impl Recorded {
    /// The position of the entry point with its name and stage in another module.
    pub(crate) fn position_in(&self, module: &Module<'_>) -> Option<usize> {
        module
            .entry_points()
            .iter()
            .position(|entry| entry.name(module) == self.name.as_bytes() && entry.model == self.stage)
    }
}

pub(crate) struct Run {
    pub seed: u64,
    pub inputs: Inputs,
    results: Results,
}

/// What a run leaves behind.
struct Results {
    changed: Memory,
    /// Sorted, since invocations print in no particular order.
    messages: Vec<String>,
}

#[derive(Default)]
struct Console(Mutex<Vec<String>>);

impl Observer for Console {
    fn findings(&self, _: &spirvkit_exec::Findings) {}

    fn print(&self, message: &str) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(message.to_owned());
    }
}

impl Results {
    fn of(program: &Program, inputs: &Inputs) -> Result<Self, Error> {
        let console = Console::default();
        let changed = inputs.run(program, &console)?;
        let mut messages = console.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        messages.sort_unstable();
        Ok(Self { changed, messages })
    }
}

impl<'m> Baseline<'m> {
    /// Runs each entry point of `module` on seeded inputs.
    pub fn record(module: &'m Module<'m>, options: &Options) -> Self {
        let mut baseline = Self {
            module,
            options: options.clone(),
            reflections: BTreeMap::new(),
            entries: Vec::new(),
            faults: Vec::new(),
        };
        for (index, entry) in module.entry_points().iter().enumerate() {
            let name = String::from_utf8_lossy(entry.name(module)).into_owned();
            if options.entry.as_ref().is_some_and(|wanted| *wanted != name) {
                continue;
            }
            let mut recorded = Recorded { name, stage: entry.model, runs: Err(Obstacle::Stage(entry.model)) };
            if matches!(entry.model, ExecutionModel::GLCompute | ExecutionModel::Vertex | ExecutionModel::Fragment) {
                recorded.runs = baseline.record_entry(index, &recorded);
            }
            baseline.entries.push(recorded);
        }
        baseline
    }

    /// The faults of the runs that were dropped. A shader that is sound for all inputs has none.
    pub fn faults(&self) -> impl Iterator<Item = &Diagnostics> {
        self.faults.iter()
    }

    /// Says whether `second` computes what the recorded module does.
    pub fn compare(&self, second: &Module<'_>) -> Verdict {
        let mut agreement = Agreement::default();
        for recorded in &self.entries {
            let obstacle = match &recorded.runs {
                Ok(runs) => match self.compare_entry(recorded, runs, second, &mut agreement) {
                    Ok(obstacle) => obstacle,
                    Err(difference) => return Verdict::Different(difference),
                },
                Err(obstacle) => Some(obstacle.clone()),
            };
            agreement.skipped.extend(obstacle.map(|obstacle| Skipped { entry: recorded.name.clone(), obstacle }));
        }
        if agreement.runs == 0 {
            Verdict::NotRun(NotRun { skipped: agreement.skipped })
        } else {
            Verdict::Same(agreement)
        }
    }

    fn record_entry(&mut self, index: usize, entry: &Recorded) -> Result<Vec<Run>, Obstacle> {
        let wanted = u64::from(self.options.runs.max(1));
        let mut programs = BTreeMap::new();
        let mut runs = Vec::new();
        let mut first_obstacle = None;
        let mut endless_runs = 0;
        for attempt in 0..4 * wanted.max(Recipe::COUNT) {
            // An entry point that has a fault with every recipe is not worth a second round.
            let is_hopeless = attempt >= Recipe::COUNT && runs.is_empty();
            if runs.len() as u64 == wanted || is_hopeless || endless_runs == MAX_ENDLESS_RUNS {
                break;
            }
            let seed = self.options.seed.wrapping_add(attempt);
            let mut recipe = Recipe::new(seed, &self.options);
            if self.module.spec_ids().next().is_none() {
                recipe.variant = 0;
            }
            let program =
                programs.entry(recipe.variant).or_insert_with(|| self.prepare(Side::First, self.module, entry, recipe));
            let program = program.as_ref().map_err(|error| Obstacle::Refused(Side::First, error.clone()));
            match program.and_then(|program| self.record_run(program, index, recipe)) {
                Ok((inputs, results)) => runs.push(Run { seed, inputs, results }),
                Err(obstacle @ Obstacle::Refused(..)) if recipe.variant == 0 => return Err(obstacle),
                Err(obstacle) => {
                    if let Obstacle::Faults(faults) = &obstacle {
                        endless_runs += u32::from(breaks(faults, "run.step-limit"));
                        self.faults.push(faults.clone());
                    }
                    first_obstacle.get_or_insert(obstacle);
                }
            }
        }
        first_obstacle.filter(|_| runs.is_empty()).map_or(Ok(runs), Err)
    }

    fn record_run(&mut self, program: &Program, index: usize, recipe: Recipe) -> Result<(Inputs, Results), Obstacle> {
        let reflection = match self.reflections.entry(recipe.variant) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let reflected = reflect(self.module, &constants(self.module, recipe.variant));
                unknown.insert(reflected.map_err(|error| Obstacle::Refused(Side::First, error))?)
            }
        };
        let mut inputs =
            Inputs::new(reflection, &reflection.entry_points()[index], recipe).map_err(Obstacle::Inputs)?;
        let results = match Results::of(program, &inputs) {
            Err(Error::Fault(faults)) if breaks(&faults, "run.undefined-value") => {
                drop_undefined_outputs(program, &mut inputs).ok_or(Error::Fault(faults))
            }
            results => results,
        };
        match results {
            Ok(results) => Ok((inputs, results)),
            Err(Error::Fault(faults)) => Err(Obstacle::Faults(faults)),
            Err(error) => Err(Obstacle::Inputs(error.to_string())),
        }
    }

    /// The specialisation constants of either module in a run.
    fn constants_for(&self, module: &Module<'_>, recipe: Recipe) -> SpecValues {
        constants(self.module, recipe.variant).known_to(module)
    }

    pub(crate) fn executor_options(
        &self,
        side: Side,
        module: &Module<'_>,
        entry: &Recorded,
        recipe: Recipe,
    ) -> spirvkit_exec::Options {
        let mut options = self.options.for_executor(&entry.name, entry.stage, self.constants_for(module, recipe));
        if side == Side::Second {
            options.limits.steps = options.limits.steps.saturating_mul(STEP_ALLOWANCE);
        }
        options
    }

    fn prepare(&self, side: Side, module: &Module<'_>, entry: &Recorded, recipe: Recipe) -> Result<Program, Error> {
        module.prepare(&self.executor_options(side, module, entry, recipe))
    }

    /// Adds the runs that agree to `agreement`. Returns the obstacle if the second module can make none of them.
    fn compare_entry(
        &self,
        recorded: &Recorded,
        runs: &[Run],
        second: &Module<'_>,
        agreement: &mut Agreement,
    ) -> Result<Option<Obstacle>, Box<Difference>> {
        let index = recorded.position_in(second);
        let mut programs = BTreeMap::new();
        let mut obstacle = None;
        let runs_before = agreement.runs;
        for run in runs {
            let differs = |mismatch| {
                Box::new(Difference { entry: recorded.name.clone(), stage: recorded.stage, seed: run.seed, mismatch })
            };
            let index = index.ok_or_else(|| differs(Mismatch::NoEntryPoint))?;
            let recipe = run.inputs.recipe;
            match programs.entry(recipe.variant).or_insert_with(|| self.prepare(Side::Second, second, recorded, recipe))
            {
                Ok(program) => self.compare_run(run, second, index, program).map_err(differs)?,
                Err(error) if error.diagnostics().is_some_and(|faults| breaks(faults, "run.")) => {
                    obstacle = Some(Obstacle::Refused(Side::Second, error.clone()));
                    continue;
                }
                Err(error) => return Err(differs(Mismatch::Fails(error.clone()))),
            }
            agreement.runs += 1;
            agreement.runs_with_results +=
                u32::from(!run.results.changed.is_empty() || !run.results.messages.is_empty());
        }
        Ok(obstacle.filter(|_| agreement.runs == runs_before))
    }

    fn compare_run(&self, run: &Run, second: &Module<'_>, index: usize, program: &Program) -> Result<(), Mismatch> {
        let extended;
        let (inputs, results) = match Results::of(program, &run.inputs) {
            Err(error @ Error::Binding { .. }) => {
                extended = self.inputs_for_both(run, second, index).ok_or(Mismatch::Fails(error))?;
                (&extended, Results::of(program, &extended))
            }
            results => (&run.inputs, results),
        };
        let results = results.map_err(Mismatch::Fails)?;
        for (&slot, resource) in &inputs.resources {
            let [first, second] = [&run.results, &results].map(|it| it.changed.get(&slot).unwrap_or(&resource.bytes));
            let versions = Versions { resource, first, second, tolerance: self.options.tolerance };
            if let Some(found) = versions.difference(&self.reflections[&inputs.recipe.variant]) {
                let [first, second] = found.values;
                return Err(Mismatch::Value { slot, path: found.path, first, second });
            }
        }
        match first_unmatched(&run.results.messages, &results.messages) {
            Some((side, message)) if self.options.messages => Err(Mismatch::Message(side, message.clone())),
            _ => Ok(()),
        }
    }

    /// A run's inputs, with the resources that only the second module uses.
    pub(crate) fn inputs_for_both(&self, run: &Run, second: &Module<'_>, index: usize) -> Option<Inputs> {
        let recipe = run.inputs.recipe;
        let reflection = reflect(second, &self.constants_for(second, recipe)).ok()?;
        let mut inputs = run.inputs.clone();
        inputs.extend(Inputs::new(&reflection, &reflection.entry_points()[index], recipe).ok()?);
        Some(inputs)
    }
}

impl fmt::Debug for Baseline<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Baseline").field("options", &self.options).finish_non_exhaustive()
    }
}

pub(crate) fn reflect<'m>(module: &'m Module<'m>, values: &SpecValues) -> Result<Reflection<'m>, Error> {
    Reflection::new(&Specialization::new(module, values).map_err(Error::Constant)?).map_err(Error::Module)
}

/// Whether the name of a rule that is broken starts with `prefix`.
fn breaks(faults: &Diagnostics, prefix: &str) -> bool {
    faults.iter().any(|fault| fault.rule.name.starts_with(prefix))
}

/// Unbinds the outputs that the shader leaves undefined, such as an unused `gl_PointSize`, and runs it with the rest.
fn drop_undefined_outputs(program: &Program, inputs: &mut Inputs) -> Option<Results> {
    let outputs: Vec<Slot> = inputs.resources.keys().copied().filter(|&slot| is_output(slot)).collect();
    if outputs.is_empty() {
        return None;
    }
    let outputs: Vec<_> = outputs.iter().filter_map(|slot| inputs.resources.remove_entry(slot)).collect();
    let mut results = Results::of(program, inputs).ok()?;
    for (slot, resource) in outputs {
        // A colour often has no alpha, so its first components are tried too.
        for version in std::iter::successors(Some(resource), Resource::without_last_component) {
            inputs.resources.insert(slot, version);
            if let Ok(with_this_output) = Results::of(program, inputs) {
                results = with_this_output;
                break;
            }
            inputs.resources.remove(&slot);
        }
    }
    // A run of which nothing is left to see would agree with any other.
    Some(results).filter(|results| !results.changed.is_empty())
}

/// The first message that one of two sorted lists has more often than the other.
fn first_unmatched<'a>(first: &'a [String], second: &'a [String]) -> Option<(Side, &'a String)> {
    let common = first.iter().zip(second).take_while(|(first, second)| first == second).count();
    let candidates = [(Side::First, first.get(common)), (Side::Second, second.get(common))];
    candidates.into_iter().filter_map(|(side, message)| Some((side, message?))).min_by_key(|&(_, message)| message)
}
