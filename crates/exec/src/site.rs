//! The instructions that steps come from, for reports.

use crate::Slot;
use crate::memory_model::Manner;
use spirvkit_core::grammar::Op;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::{Diagnostic, Id, Place, Quoted, Rule};
use std::sync::Arc;

/// Why preparing or running has stopped.
pub(crate) type Fault = Box<Diagnostic>;

/// The most sites in a program, so that a remembered access has room for one.
pub(crate) const MAX_SITES: usize = 1 << 24;

/// The position of a [`Site`] in its program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// Where the variable is bound, if it is a resource.
    pub slot: Option<Slot>,
}

impl Target {
    /// A variable or a pointer of which nothing more is known.
    pub(crate) fn unnamed(id: Id) -> Self {
        Self { id, path: Vec::new(), array: None, slot: None }
    }

    pub(crate) fn push_name(&mut self, name: &[u8]) {
        const LONGEST: usize = 256;
        self.path.extend((!self.path.is_empty() && !name.is_empty()).then_some(b'.'));
        self.path.extend(name.iter().take(LONGEST));
        self.path.truncate(LONGEST);
    }

    pub(crate) fn variable_name(&self) -> Option<String> {
        (!self.path.is_empty()).then(|| String::from_utf8_lossy(&self.path).into_owned())
    }

    /// What a message calls it.
    pub(crate) fn name(&self) -> String {
        match self.slot {
            _ if !self.path.is_empty() => Quoted(&self.path).to_string(),
            Some(Slot::Descriptor { set, binding, .. }) => format!("the resource at set {set}, binding {binding}"),
            Some(slot) => slot.to_string(),
            None => self.id.to_string(),
        }
    }
}

/// An instruction at one place in the inlined code.
pub(crate) struct Site {
    pub place: Place,
    pub op: Op,
    /// Which instruction of `GLSL.std.450` it is, if any.
    pub extended: Option<Glsl>,
    pub target: Option<Arc<Target>>,
    /// How it accesses memory that invocations can share.
    pub manner: Option<Manner>,
    /// Whether it is an index in a pointer, which is undefined only if that is out of bounds.
    pub is_indexing: bool,
    /// Whether it is in the critical section of a fragment shader's interlock.
    pub is_interlocked: bool,
}

impl Site {
    #[cold]
    pub(crate) fn diagnostic(&self, rule: &'static Rule, message: String) -> Diagnostic {
        Diagnostic::new(rule, Some(self.place), message)
    }

    /// What a message calls the instruction.
    pub(crate) fn name(&self) -> String {
        self.extended.map_or_else(|| self.op.to_string(), |op| op.to_string())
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
