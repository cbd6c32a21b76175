//! What a comparison finds.

use spirvkit_core::grammar::ExecutionModel;
use spirvkit_core::specialization::SpecValue;
use spirvkit_core::{Diagnostics, Quoted, printable};
use spirvkit_exec::{Error, Slot};
use std::fmt;

/// Whether the second module computes what the first does. It displays as a sentence.
///
/// See the [crate's example](crate).
#[derive(Clone, Debug)]
#[must_use]
pub enum Verdict {
    /// At least one run was compared, and none differed.
    Same(Agreement),
    /// The first run that differed.
    Different(Box<Difference>),
    /// No run could be compared.
    NotRun(NotRun),
}

/// How much evidence there is that two modules are the same.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Agreement {
    /// How many runs were compared, over all entry points.
    pub runs: u32,
    /// How many of those changed a buffer, an image or an output, or printed a message.
    pub runs_with_results: u32,
    /// The entry points of which no run could be compared.
    pub skipped: Vec<Skipped>,
}

/// Why no run could be compared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NotRun {
    /// Each entry point with its obstacle. There is none if the first module has no entry point to run.
    pub skipped: Vec<Skipped>,
}

/// An entry point of which no run could be compared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Skipped {
    /// Its name.
    pub entry: String,
    /// What stood in the way.
    pub obstacle: Obstacle,
}

/// One of the two modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The one that sets the baseline.
    First,
    /// The one that is held against it.
    Second,
}

/// What keeps an entry point from being compared.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Obstacle {
    /// It is not a compute, vertex or fragment shader.
    Stage(ExecutionModel),
    /// The executor does not take this module.
    Refused(Side, Error),
    /// The inputs that it needs cannot be made up, for this reason.
    Inputs(String),
    /// The first module has a fault on every input that was tried. This is the earliest.
    Faults(Diagnostics),
}

/// A run in which the second module does not do what the first does.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// The name of the entry point.
    pub entry: String,
    /// Its stage.
    pub stage: ExecutionModel,
    /// The run's seed. With this as [`Options::seed`](crate::Options::seed), it is the first run.
    pub seed: u64,
    /// What differs.
    pub mismatch: Mismatch,
}

/// What differs between two runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Mismatch {
    /// They leave different values. This is the lowest place in the lowest slot.
    Value {
        /// Where the buffer, image or output is bound.
        slot: Slot,
        /// Its name in the first module and the way to the scalar, as in `lights.items[2].colour[0]`.
        path: String,
        /// What the first module leaves there.
        first: SpecValue,
        /// What the second module leaves there.
        second: SpecValue,
    },
    /// One module prints this message more often than the other.
    Message(Side, String),
    /// The second module is invalid, has a fault or cannot take the inputs.
    Fails(Error),
    /// The second module has no entry point of this name and stage.
    NoEntryPoint,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same(agreement) => agreement.fmt(f),
            Self::Different(difference) => difference.fmt(f),
            Self::NotRun(reasons) => reasons.fmt(f),
        }
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = if self.runs == 1 { "" } else { "s" };
        write!(f, "the same results in {} run{plural}", self.runs)?;
        if self.runs_with_results < self.runs {
            write!(f, ", of which {} wrote nothing", self.runs - self.runs_with_results)?;
        }
        self.skipped.iter().try_for_each(|skipped| write!(f, "\n{skipped}"))
    }
}

impl fmt::Display for NotRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, rest)) = self.skipped.split_first() else {
            return f.write_str("there is no entry point to run");
        };
        first.fmt(f)?;
        rest.iter().try_for_each(|skipped| write!(f, "\n{skipped}"))
    }
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} was not run: {}", Quoted(self.entry.as_bytes()), self.obstacle)
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::First { "the first module" } else { "the second module" })
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stage(stage) => write!(f, "only compute, vertex and fragment shaders run, and it is `{stage}`"),
            Self::Refused(side, error) => write!(f, "the executor does not take {side}: {error}"),
            Self::Inputs(reason) => write!(f, "its inputs cannot be made up: {reason}"),
            Self::Faults(faults) => write!(f, "the first module has a fault on every input that was tried: {faults}"),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} differs with seed {}: {}", Quoted(self.entry.as_bytes()), self.seed, self.mismatch)
    }
}

impl std::error::Error for Difference {}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value { slot, path, first, second } => {
                write!(f, "`{}` ({slot}) is {first} in the first module and {second} in the second", printable(path))
            }
            Self::Message(side, message) => write!(f, "only {side} prints {}", Quoted(message.as_bytes())),
            Self::Fails(error) => write!(f, "only the second module fails: {error}"),
            Self::NoEntryPoint => f.write_str("the second module has no such entry point"),
        }
    }
}
