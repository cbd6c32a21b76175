//! What a caller of the front end can get wrong.

use crate::Error;
use spirvkit_core::{SourceLocation, printable};
use std::fmt;
use std::panic::Location;

/// A wrong call of a [`Frontend`](super::Frontend), with the place in the Rust source that made it.
///
/// ```
/// # use spirvkit_build::{*, frontend::*};
/// # let mut f = Frontend::new(Target::VULKAN_1_3, DebugLevel::None);
/// let (half, one) = (f.constant_of(0.5f32), f.constant_of(1u32));
/// let mistake = f.add(half, one).unwrap_err();
/// assert_eq!(mistake.caller().line(), line!() - 1);
/// assert!(mistake.to_string().contains("`add` needs f32, but is given u32"));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Mistake(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    operation: &'static str,
    kind: MistakeKind,
    caller: &'static Location<'static>,
    source: Option<SourceLocation>,
}

/// What is wrong with a call.
///
/// See the [example of `Mistake`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MistakeKind {
    /// An operand has the wrong type, or there are too few or too many.
    Mismatch {
        /// What would do.
        expected: String,
        /// What was given.
        found: String,
    },
    /// A number or an index is out of range, or a limit is passed.
    Range(String),
    /// The call does not fit the function or the constructs that are open.
    Nesting(&'static str),
    /// The builder underneath was misused, by this call or an earlier one.
    Builder(Error),
}

impl Mistake {
    pub(super) fn new(
        operation: &'static str,
        kind: MistakeKind,
        caller: &'static Location<'static>,
        source: Option<SourceLocation>,
    ) -> Self {
        Self(Box::new(Details { operation, kind, caller, source }))
    }

    /// What is wrong.
    pub fn kind(&self) -> &MistakeKind {
        &self.0.kind
    }

    /// Where the Rust source makes the call.
    pub fn caller(&self) -> &'static Location<'static> {
        self.0.caller
    }

    /// The location in the shader's source that was current.
    pub fn source_location(&self) -> Option<&SourceLocation> {
        self.0.source.as_ref()
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { operation, kind, caller, source } = &*self.0;
        write!(f, "{caller}: `{operation}`")?;
        match kind {
            MistakeKind::Mismatch { expected, found } => {
                write!(f, " needs {}, but is given {}", printable(expected), printable(found))
            }
            MistakeKind::Range(reason) => write!(f, ": {}", printable(reason)),
            MistakeKind::Nesting(reason) => write!(f, ": {reason}"),
            MistakeKind::Builder(error) => write!(f, ": {error}"),
        }?;
        source.iter().try_for_each(|it| write!(f, " (compiling {}:{}:{})", printable(&it.file), it.line, it.column))
    }
}

/// The same as `Display`, since that is what `unwrap` and a failing `main` show.
impl fmt::Debug for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Mistake {}
