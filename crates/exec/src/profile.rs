//! How often each instruction has run, and how full its subgroups were.

use spirvkit_core::Place;
use std::collections::BTreeMap;

/// What [`Observer::profile`](crate::Observer::profile) hears of one instruction, over all the calls of its function.
///
/// ```
/// # use spirvkit_exec::{Bindings, Execute, Executed, Observer, Options};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// # let (x, mut y) = ([1.0f32; 8], [1.0f32; 8]);
/// # let mut bindings = Bindings::new().read((0, 0), &x).write((0, 1), &mut y);
/// struct Profiler;
///
/// impl Observer for Profiler {
///     fn profile(&self, instructions: &[Executed]) {
///         // Eight invocations of a subgroup of 32 have an element to work on.
///         assert!(instructions.iter().any(|it| (it.invocations, it.lanes) == (8, 32)));
///     }
/// }
///
/// let mut options = Options::default();
/// options.profile = true;
/// module.prepare(&options)?.dispatch_with([1, 1, 1], &mut bindings, &Profiler)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Executed {
    /// The instruction.
    pub place: Place,
    /// How often an invocation has run it.
    pub invocations: u64,
    /// That, and how often one has been idle while others of its subgroup ran it. The difference is divergence.
    pub lanes: u64,
}

/// The counts for one run of instructions that have no branch between them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Counter {
    pub invocations: u64,
    pub lanes: u64,
}

impl Counter {
    pub(crate) fn plus(self, other: Self) -> Self {
        Self { invocations: self.invocations + other.invocations, lanes: self.lanes + other.lanes }
    }
}

/// The instructions that have run, in the order of the module, given those that each of `counters` is for.
pub(crate) fn summarise(counted: &[Vec<Place>], counters: &[Counter]) -> Vec<Executed> {
    let mut totals: BTreeMap<Place, Counter> = BTreeMap::new();
    for (places, &counter) in counted.iter().zip(counters).filter(|(_, counter)| counter.invocations != 0) {
        for &place in places {
            totals.entry(place).and_modify(|total| *total = total.plus(counter)).or_insert(counter);
        }
    }
    totals.into_iter().map(|(place, Counter { invocations, lanes })| Executed { place, invocations, lanes }).collect()
}
