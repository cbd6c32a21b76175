//! The instructions that steps come from, for reports.

use spirvkit_core::grammar::Op;
use spirvkit_core::{Diagnostic, Id, Place, Quoted, Rule};
use std::sync::Arc;

/// Why preparing or running has stopped.
pub(crate) type Fault = Box<Diagnostic>;

/// The position of a [`Site`] in its program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct SiteId(pub u32);

/// What a pointer points into.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    /// The variable, or the pointer itself if that is not known.
    pub id: Id,
    /// The names of the variable and its members down to the first array, if the module gives any.
    pub path: Vec<u8>,
    /// The offset and the stride of that array.
    pub array: Option<(u32, u32)>,
}

impl Target {
    pub(crate) fn push_name(&mut self, name: &[u8]) {
        const LONGEST: usize = 256;
        self.path.extend((!self.path.is_empty() && !name.is_empty()).then_some(b'.'));
        self.path.extend(name.iter().take(LONGEST));
        self.path.truncate(LONGEST);
    }

    pub(crate) fn name(&self) -> String {
        if self.path.is_empty() { self.id.to_string() } else { Quoted(&self.path).to_string() }
    }
}

pub(crate) struct Site {
    pub place: Place,
    pub op: Op,
    pub target: Option<Arc<Target>>,
}

impl Site {
    #[cold]
    pub(crate) fn fault(&self, rule: &'static Rule, message: String) -> Fault {
        Box::new(Diagnostic::new(rule, Some(self.place), message))
    }

    pub(crate) fn variable(&self) -> String {
        self.target.as_ref().map_or_else(|| "memory".to_owned(), |target| target.name())
    }

    /// How many elements of the target's array end at or before `offset`.
    pub(crate) fn elements_in(&self, offset: u32) -> Option<u32> {
        let (start, stride) = self.target.as_ref()?.array?;
        offset.checked_sub(start)?.checked_div(stride)
    }

    /// The part of the target that lies at `offset`.
    pub(crate) fn element(&self, offset: u32) -> String {
        self.elements_in(offset)
            .map_or_else(|| self.variable(), |index| format!("element {index} of {}", self.variable()))
    }
}
