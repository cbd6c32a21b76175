//! The errors of loading, editing and writing a graph.

use crate::EntrySelector;
use crate::annotations::GROUP_ALLOWANCE;
use spirvkit_core::grammar::Op;
use spirvkit_core::specialization::SpecError;
use spirvkit_core::{Diagnostics, Id, short_list};
use std::fmt;

/// Why a graph cannot be loaded, edited or written.
///
/// ```
/// # use spirvkit_core::grammar::Op;
/// # use spirvkit_graph::Error;
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// # let mut graph = spirvkit_graph::Graph::new(&module)?;
/// let float = graph.nodes().find(|node| node.op() == Op::TypeFloat).unwrap().key();
/// assert!(matches!(graph.remove(float), Err(Error::StillUsed { .. })));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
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
    /// The decorations that groups apply would take millions of words if they were written out.
    GroupsTooLarge,
    /// A node cannot be removed while another uses it.
    StillUsed {
        /// Its result.
        id: Id,
        /// The instruction that uses it.
        user: Op,
    },
    /// The node has been removed.
    Removed,
    /// The instruction does not use an id at this word.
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
    /// A value does not suit its specialisation constant.
    Value(Box<SpecError>),
    /// No entry point matches, or several do.
    EntryPoint {
        /// What was asked for.
        wanted: EntrySelector,
        /// The module's entry points.
        present: Vec<EntrySelector>,
    },
    /// Another entry point of the same stage has this name.
    NameTaken(EntrySelector),
    /// Descriptors from two places would share one. A place is a set and a binding.
    BindingClash {
        /// Where they are.
        from: [(u32, u32); 2],
        /// Where both would go.
        to: (u32, u32),
    },
    /// A pass cannot do its work on this module. The text says why.
    Unsuitable(String),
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
            Self::GroupsTooLarge => write!(f, "decoration groups expand to more than {GROUP_ALLOWANCE} words"),
            Self::StillUsed { id, user } => write!(f, "{id} cannot be removed, since an `{user}` still uses it"),
            Self::Removed => f.write_str("the node has been removed"),
            Self::NoSuchOperand { op, word } => write!(f, "word {word} of this `{op}` does not use an id"),
            Self::IntoItself => f.write_str("a node cannot be moved into itself"),
            Self::Build(error) => error.fmt(f),
            Self::Value(error) => error.fmt(f),
            Self::EntryPoint { wanted, present } => {
                write!(f, "{wanted} does not pick exactly one entry point; the module has {}", short_list(present))
            }
            Self::Unsuitable(why) => f.write_str(why),
            Self::NameTaken(entry) => write!(f, "the module already has the entry point {entry}"),
            Self::BindingClash { from: [(a, b), (c, d)], to: (set, binding) } => {
                write!(f, "the descriptors at {a}.{b} and {c}.{d} would both be at {set}.{binding}")
            }
        }
    }
}

impl std::error::Error for Error {}
