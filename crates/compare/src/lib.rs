//! Compares two modules by running them on the same seeded inputs: differential testing.
//!
//! ```
//! use spirvkit_compare::{Options, Verdict, compare};
//! use spirvkit_core::Module;
//!
//! # let bytes = std::fs::read("../exec/shaders/saxpy.comp.spv")?;
//! let (before, after) = (Module::parse(&bytes)?, Module::parse(&bytes)?);
//! match compare(&before, &after, &Options::default()) {
//!     Verdict::Same(agreement) => assert_eq!(agreement.runs, 8),
//!     Verdict::Different(difference) => panic!("{difference}"),
//!     Verdict::NotRun(reasons) => panic!("{reasons}"),
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # How it works
//!
//! Reflection says what each compute, vertex and fragment entry point of the first module needs. Those buffers, images
//! and stage inputs are filled by a *recipe*, such as small integers with floats between 0 and 1, and the first module
//! runs with the executor's checks. A run with undefined behaviour proves nothing, so it is dropped and the next recipe
//! is tried. The runs that remain are a [`Baseline`]. The second module must then end each of them without a fault and
//! leave the same values.
//!
//! Agreement is evidence and no proof: a branch that no input takes goes unseen. Workgroups run in the same order in
//! both modules, but a result that depends on the order of atomics within a workgroup may differ between correct ones.

mod baseline;
mod buffers;
mod contents;
mod images;
mod inputs;
mod layout;
mod recipe;
mod replay;
mod verdict;

pub use baseline::Baseline;
pub use replay::{Trace, rules_broken};
pub use verdict::{Agreement, Difference, Mismatch, NotRun, Obstacle, Side, Skipped, Verdict};

use spirvkit_core::Module;
use spirvkit_core::grammar::ExecutionModel;
use spirvkit_core::specialization::SpecValues;

/// Runs both modules on the same inputs, and says whether `second` computes what `first` does.
///
/// Entry points are paired by name and stage, and resources by set and binding or by location. `second` may lack what
/// `first` does not use. To compare several modules with one, record a [`Baseline`] once.
pub fn compare(first: &Module<'_>, second: &Module<'_>, options: &Options) -> Verdict {
    Baseline::record(first, options).compare(second)
}

/// Which runs to make, and what counts as the same result.
///
/// ```
/// let mut options = spirvkit_compare::Options::default();
/// options.runs = 32;
/// options.tolerance = 1e-5;
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The name of the only entry point to run. By default each one is run.
    pub entry: Option<String>,
    /// How many runs of each entry point to compare, if that many are free of faults; 8 by default.
    pub runs: u32,
    /// The seed of the first run; 0 by default. Each further run has the next, and a seed alone decides the inputs.
    pub seed: u64,
    /// How far two floats may differ, as a fraction of the smaller one, or of 1 if that is more. With the default of
    /// zero their bits must be equal, except that any NaN equals any other.
    pub tolerance: f64,
    /// Whether some runs have infinities, NaNs, denormals and negative zeros among their inputs, as they do by default.
    pub special_floats: bool,
    /// Whether some runs give the specialisation constants other values, as they do by default. Turn it off if the
    /// second module has had them frozen.
    pub vary_constants: bool,
    /// Whether the messages of `DebugPrintf` must be the same too, in any order, as they must by default.
    pub messages: bool,
    /// The steps that a run of the first module may take; a million by default. The second may take 16 times as many.
    pub steps: u64,
    /// The executor's subgroup size; 8 by default, so that a small workgroup has several subgroups.
    pub subgroup_size: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            entry: None,
            runs: 8,
            seed: 0,
            tolerance: 0.0,
            special_floats: true,
            vary_constants: true,
            messages: true,
            steps: 1_000_000,
            subgroup_size: 8,
        }
    }
}

impl Options {
    fn for_executor(&self, entry: &str, stage: ExecutionModel, constants: SpecValues) -> spirvkit_exec::Options {
        let mut options = spirvkit_exec::Options::default();
        options.entry = Some(entry.to_owned());
        options.stage = Some(stage);
        options.constants = constants;
        options.subgroup_size = self.subgroup_size;
        options.fixed_order = true;
        options.limits.steps = self.steps;
        options
    }
}
