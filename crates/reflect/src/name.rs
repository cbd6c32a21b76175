//! Names that come from a module.

use spirvkit_core::{Id, Module, printable};
use std::borrow::Cow;
use std::fmt;

/// A name from a module, which is empty if it gives none. It need not be UTF-8, and displays safely in a terminal.
///
/// See the [example of `Reflection`](crate::Reflection).
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name<'m>(pub(crate) &'m [u8]);

impl<'m> Name<'m> {
    /// How many bytes of a debug name are kept. Output repeats these, so one that is absurdly long is cut.
    const LONGEST: usize = 1024;

    pub(crate) fn debug(name: &'m [u8]) -> Self {
        Self(&name[..name.len().min(Self::LONGEST)])
    }

    /// The debug name of `id`.
    pub(crate) fn of(module: &'m Module<'_>, id: Id) -> Self {
        Self::debug(module.name(id).unwrap_or_default())
    }

    /// How a table shows something that has this name and `id`.
    pub(crate) fn or_id(self, id: Id) -> impl fmt::Display {
        NameOrId(self, id)
    }

    /// Its bytes, without a terminator.
    pub fn as_bytes(self) -> &'m [u8] {
        self.0
    }

    /// Its text, with U+FFFD for what is not UTF-8.
    pub fn to_str(self) -> Cow<'m, str> {
        String::from_utf8_lossy(self.0)
    }

    /// Whether the module gives no name.
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }
}

struct NameOrId<'m>(Name<'m>, Id);

impl fmt::Display for NameOrId<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { self.1.fmt(f) } else { self.0.fmt(f) }
    }
}

impl PartialEq<&str> for Name<'_> {
    fn eq(&self, other: &&str) -> bool {
        self.0 == other.as_bytes()
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&printable(&self.to_str()))
    }
}

impl fmt::Debug for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_str(), f)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Name<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_str())
    }
}
