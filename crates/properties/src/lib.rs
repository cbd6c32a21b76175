//! What must hold of each job for any input. A property takes a file's bytes, and panics if it does not hold.
//! It returns the [`Comparison`]s that the input reached, so that a test can tell when it has stopped testing anything.
//!
//! This crate's tests try them on seeded mutants, and `fuzz/` under libFuzzer. A module's generator word chooses the
//! options that it is tried with, so that any module is a seed and any finding is a module.

mod dispatch;
mod drawing;
mod formats;
mod inspecting;
mod mutation;
mod optimising;
pub mod programs;
mod reading;
mod revealing;
mod text_mutation;
mod transforming;

pub use dispatch::run_on_small_numbers;
pub use drawing::{draw, transfer};
pub use formats::{amber, array, hex, hex_forms, profile};
pub use inspecting::{diff, reduction};
pub use mutation::mutate;
pub use optimising::{legalisation, performance, size, structuriser};
pub use reading::{assembler, reader, reflection, validator};
pub use text_mutation::mutate_text;
pub use transforming::{executor, linker, passes};

use fastrand::Rng;
use spirvkit::grammar::MAGIC;
use spirvkit::{Module, Target};

/// A check that only some inputs get as far as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Comparison {
    /// A module read the same in the other byte order.
    ByteOrder,
    /// A valid module survived a round trip through text.
    RoundTrip,
    /// The errors of a text had places in it.
    ErrorPlaces,
    /// A reflection's tables were text.
    ReflectionText,
    /// A valid module stayed valid through the passes.
    ValidAfterPasses,
    /// A shader changed some memory, and did so alike after the passes.
    SameAfterPasses,
    /// A valid module stayed valid through a level of the optimiser.
    ValidAfterLevel,
    /// A shader computed something, and the same after a level of the optimiser.
    SameAfterLevel,
    /// A shader computed something, and the same after its merge instructions were removed and found anew.
    SameAfterStructuring,
    /// Several valid modules linked, with all their entry points.
    Linked,
    /// A valid module that neither imports nor exports stayed valid through the linker.
    ValidAfterLink,
    /// A shader changed some memory, and did so alike without the checks.
    SameWhenFast,
    /// A diff had each instruction of both modules on one line.
    DiffAccountsForAll,
    /// The instructions that a diff of valid modules called the same were equal.
    SameLinesAreEqual,
    /// A valid module was reduced to the end, and became smaller.
    ReducedAndValid,
    /// A script ran to its end and passed.
    ScriptPassed,
    /// A script gave the same report with CRLF and a byte order mark.
    SameScriptOnWindows,
    /// The error of a profile had a place in it.
    ProfileErrorPlace,
    /// A profile was read, and a shader was validated for it.
    ProfileVerdict,
    /// The error of a hex stream had a place in it.
    HexErrorPlace,
    /// The words of a hex stream were read the same in each form.
    SameInEachHexForm,
    /// A NumPy array was read the same once it had been written.
    ArrayRoundTrip,
    /// A draw changed some pixels, and did so alike without the checks and in two halves.
    SamePixels,
    /// A box of texels was copied to a buffer and back.
    CopyRoundTrip,
}

/// The words of each of the modules that follow one another in `bytes`.
fn modules_in(bytes: &[u8]) -> Vec<Vec<u32>> {
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(bytes);
    words.chunk_by(|_, &next| next != MAGIC).map(<[u32]>::to_vec).collect()
}

/// Those of the modules in `bytes` that can be read.
fn readable_modules_in(bytes: &[u8]) -> Vec<Module<'static>> {
    modules_in(bytes).into_iter().filter_map(|words| Module::from_words(words).ok()).collect()
}

/// The source of the options that `module` is tried with.
fn choices(module: &Module<'_>) -> Rng {
    Rng::with_seed(module.header().generator.into())
}

/// Half of the time the target that accepts the most modules.
fn any_target(choices: &mut Rng) -> Target {
    choices.choice(Target::ALL).copied().filter(|_| choices.bool()).unwrap_or_default()
}
