//! Why a module could not be optimised.

use spirvkit_core::Diagnostics;
use std::fmt;

/// Why an [`Optimizer`](crate::Optimizer) gave no module.
///
/// See the [example of `Optimizer`](crate::Optimizer).
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// The input is invalid, or cannot be legalised. The places are in the input.
    Input(Diagnostics),
    /// A step could not do its work.
    Step {
        /// The step's flag.
        step: String,
        /// What went wrong.
        error: spirvkit_graph::Error,
    },
    /// The result is invalid. That happens if a specialisation constant or a decoration group hid a fault of the input.
    Result {
        /// The result.
        words: Vec<u32>,
        /// What it breaks. The places are in `words`.
        diagnostics: Diagnostics,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(diagnostics) => diagnostics.fmt(f),
            Self::Step { step, error } => write!(f, "{step}: {error}"),
            Self::Result { diagnostics, .. } => write!(f, "the result is not valid: {diagnostics}"),
        }
    }
}

impl fmt::Debug for Error {
    /// As it displays, since this is what `unwrap` and a failing `main` show.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
