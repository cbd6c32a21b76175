//! Shrinks a module for as long as it stays interesting: test-case reduction.
//!
//! ```
//! use spirvkit_core::{Module, grammar::Op};
//! use spirvkit_inspect::reduce::{Admit, reduce};
//!
//! # let bytes = std::fs::read("../exec/shaders/saxpy.comp.spv")?;
//! # let module = Module::parse(&bytes)?;
//! let has_product = |candidate: &Module<'_>| Ok::<_, std::io::Error>(candidate.has_op(Op::FMul));
//! let smallest = Module::from_words(reduce(&module, &Admit::default(), has_product)?)?;
//! assert!(smallest.has_op(Op::FMul) && smallest.instruction_count() < 16);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # How it works
//!
//! Each pass lists small simplifications of the best module so far, such as deleting an instruction or taking one side
//! of a branch. Delta debugging (Zeller and Hildebrandt) tries them all at once, then by halves, and so on down to one
//! at a time. The passes repeat until none succeeds.
//!
//! | Module | Job |
//! |---|---|
//! | `passes`, `calls`, `members` | List the simplifications |
//! | `edit` | Applies a set of them, and repairs the uses of what they remove |
//! | `flow` | Simplifies branches, and repairs blocks and phis |

mod calls;
mod edit;
mod flow;
mod members;
mod passes;

use edit::Edit;
use hashbrown::HashSet;
use passes::{PASSES, Pass};
use spirvkit_core::{Diagnostics, Inst, Module};
use spirvkit_validate::Validate;
use std::fmt;
use std::hash::BuildHasher;

/// Which candidates are put to the test.
///
/// See the [module's example](self).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Admit {
    /// Only those that are valid with these options. By default they are those of the validator.
    Valid(spirvkit_validate::Options),
    /// Any that can be read, for a test that is about an invalid module.
    Readable,
}

impl Default for Admit {
    fn default() -> Self {
        Self::Valid(Default::default())
    }
}

/// Why a module was not reduced.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ReduceError<E> {
    /// The module is invalid, and only valid ones are admitted.
    Invalid(Diagnostics),
    /// The module does not pass the test.
    NotInteresting,
    /// The test gave this error.
    Test(E),
}

impl<E: fmt::Display> fmt::Display for ReduceError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Invalid(diagnostics) => diagnostics.fmt(f),
            Self::NotInteresting => f.write_str("the module does not pass the test to begin with"),
            Self::Test(error) => error.fmt(f),
        }
    }
}

impl<E: std::error::Error> std::error::Error for ReduceError<E> {}

/// The words of the smallest module that could be found for which `is_interesting` holds.
///
/// The test is given `module` first. From then on, each candidate that it accepts is the best so far, so it can save
/// that or show progress. The same module and test give the same result.
///
/// # Errors
///
/// If `module` is not admitted or not interesting, or the test fails. A test stops the search early by failing.
pub fn reduce<E>(
    module: &Module<'_>,
    admit: &Admit,
    mut is_interesting: impl FnMut(&Module<'_>) -> Result<bool, E>,
) -> Result<Vec<u32>, ReduceError<E>> {
    if let Admit::Valid(options) = admit {
        module.validate(*options).map_err(ReduceError::Invalid)?;
    }
    if !is_interesting(module).map_err(ReduceError::Test)? {
        return Err(ReduceError::NotInteresting);
    }
    let best = Module::from_words_lenient(module.words().to_vec()).map_err(ReduceError::Invalid)?;
    let mut search = Search { cost: Cost::of(&best), best, admit, is_interesting, tried: HashSet::new() };
    search.run().map_err(ReduceError::Test)?;
    Ok(search.best.words().to_vec())
}

/// What each step must lower, in this order, so that the search ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    /// The calls and the parameters, which inlining and dropping a parameter remove at the price of other words.
    calls_and_parameters: usize,
    code_instructions: usize,
    instructions: u32,
    words: usize,
    /// The sum of the positions of the operands' definitions. Using earlier ones leaves later ones unused.
    distance: u64,
}

impl Cost {
    fn of(module: &Module<'_>) -> Self {
        let mut distance = 0;
        for inst in module.instructions() {
            module.for_each_use(inst, |_, id| distance += u64::from(module.definition(id).map_or(0, Inst::index)));
        }
        let functions = module.functions().iter();
        Self {
            calls_and_parameters: functions
                .clone()
                .map(|it| module.calls(it).len() + module.parameters(it).count())
                .sum(),
            code_instructions: functions.map(|function| function.insts.len()).sum(),
            instructions: module.instruction_count(),
            words: module.words().len(),
            distance,
        }
    }
}

struct Search<'a, Test> {
    best: Module<'static>,
    cost: Cost,
    admit: &'a Admit,
    is_interesting: Test,
    /// The hashes of the candidates that have been turned down.
    tried: HashSet<u64>,
}

impl<E, Test: FnMut(&Module<'_>) -> Result<bool, E>> Search<'_, Test> {
    fn run(&mut self) -> Result<(), E> {
        // At first each pass stops at coarse chunks, so that the costly fine ones see a module that is small already.
        for most_chunks in [2, 16, 128] {
            self.round(most_chunks)?;
        }
        while self.round(usize::MAX)? {}
        let compact = self.best.renumbered(self.best.instructions());
        if compact != self.best.words() {
            self.accept(compact, |_| true)?;
        }
        Ok(())
    }

    /// Runs every pass, and says whether any succeeded.
    fn round(&mut self, most_chunks: usize) -> Result<bool, E> {
        let before = self.cost;
        PASSES.iter().try_for_each(|&pass| self.run_pass(pass, most_chunks))?;
        Ok(self.cost < before)
    }

    /// Tries a pass's simplifications in chunks of half the size each time, last first, since users follow definitions.
    fn run_pass(&mut self, pass: Pass, most_chunks: usize) -> Result<(), E> {
        let mut steps = pass(&self.best);
        let mut chunk = steps.len();
        while chunk > 0 && steps.len() / chunk <= most_chunks {
            let mut end = steps.len();
            while end > 0 {
                let start = end.saturating_sub(chunk);
                let mut edit = Edit::new(&self.best);
                steps[start..end].iter().for_each(|&step| edit.apply(step));
                let (candidate, cost) = (edit.finish(), self.cost);
                if self.accept(candidate, |new| new < cost)? {
                    steps = pass(&self.best);
                }
                end = start.min(steps.len());
            }
            chunk = if chunk == 1 { 0 } else { chunk.min(steps.len()).div_ceil(2) };
        }
        Ok(())
    }

    /// Makes a candidate the best module, if it is admitted, has a good cost and is interesting.
    fn accept(&mut self, words: Vec<u32>, is_good: impl Fn(Cost) -> bool) -> Result<bool, E> {
        if !self.tried.insert(self.tried.hasher().hash_one(&words)) {
            return Ok(false);
        }
        let Ok(candidate) = Module::from_words_lenient(words) else { return Ok(false) };
        let cost = Cost::of(&candidate);
        let is_admitted = || match self.admit {
            Admit::Valid(options) => candidate.faults().is_empty() && candidate.validate(*options).is_ok(),
            Admit::Readable => candidate.faults().len() <= self.best.faults().len(),
        };
        if !is_good(cost) || !is_admitted() || !(self.is_interesting)(&candidate)? {
            return Ok(false);
        }
        self.best = candidate;
        self.cost = cost;
        Ok(true)
    }
}
