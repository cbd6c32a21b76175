use spirvkit_core::grammar::Op;
use spirvkit_core::{Diagnostics, Id};
use std::fmt;

/// Why a graph cannot be loaded, edited or written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// Some of the module's instructions cannot be decoded.
    Malformed(Diagnostics),
    /// An instruction uses an id that nothing defines.
    Undefined {
        /// The id.
        id: Id,
        /// The instruction that uses it.
        user: Op,
    },
    /// A node cannot be removed while another uses it.
    StillUsed {
        /// Its result.
        id: Id,
        /// The instruction that uses it.
        user: Op,
    },
    /// The node has been removed.
    Removed,
    /// The instruction has no operand of the right sort at this word.
    NoSuchOperand {
        /// The instruction.
        op: Op,
        /// The word.
        word: usize,
    },
    /// A node cannot be moved into itself.
    IntoItself,
    /// A builder's method was misused, or raw words do not fit the grammar.
    Build(spirvkit_build::Error),
}

impl From<spirvkit_build::Error> for Error {
    fn from(error: spirvkit_build::Error) -> Self {
        Self::Build(error)
    }
}

impl From<Diagnostics> for Error {
    fn from(faults: Diagnostics) -> Self {
        Self::Malformed(faults)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Malformed(faults) => faults.fmt(f),
            Self::Undefined { id, user } => write!(f, "an `{user}` uses {id}, which nothing defines"),
            Self::StillUsed { id, user } => write!(f, "{id} cannot be removed, since an `{user}` still uses it"),
            Self::Removed => f.write_str("the node has been removed"),
            Self::NoSuchOperand { op, word } => write!(f, "word {word} of this `{op}` is not that sort of operand"),
            Self::IntoItself => f.write_str("a node cannot be moved into itself"),
            Self::Build(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
