//! How a rule says that it is broken. Nothing is formatted or allocated until then.

use spirvkit_core::{Diagnostic, Inst, Place, Related, Rule};
use std::fmt::{Arguments, Display};

/// The outcome of checking one thing. The first fault ends the check, since later ones tend to follow from it.
pub(crate) type Check<T = ()> = Result<T, Fault>;

/// A diagnostic under construction, one pointer wide so that passing checks stay cheap.
#[derive(Debug)]
#[must_use]
pub(crate) struct Fault(pub Box<Diagnostic>);

/// Builds a [`Fault`]: `fault!(RULE, place, "format", ...)`, with `vuid NUMBER,` before the format if there is one.
/// The place is an `Inst`, an operand from `Inst::at`, or `None`.
macro_rules! fault {
    ($rule:expr, $place:expr, vuid $vuid:expr, $($format:tt)+) => {
        fault!($rule, $place, $($format)+).vuid($vuid)
    };
    ($rule:expr, $place:expr, $($format:tt)+) => {
        $crate::fault::Fault::new(&$rule, $crate::fault::Blame::place($place), format_args!($($format)+))
    };
}

/// Returns the `fault!` of the remaining arguments unless the first holds.
macro_rules! ensure {
    ($holds:expr, $($fault:tt)+) => {
        if !$holds {
            return Err(fault!($($fault)+));
        }
    };
}

/// What a fault can point at.
pub(crate) trait Blame {
    fn place(self) -> Option<Place>;
}

impl Blame for Option<Place> {
    fn place(self) -> Option<Place> {
        self.filter(|place| place.instruction != Inst::MISSING.index())
    }
}

impl Blame for Place {
    fn place(self) -> Option<Place> {
        Some(self).place()
    }
}

impl Blame for Inst<'_> {
    fn place(self) -> Option<Place> {
        Place::from(self).place()
    }
}

impl Fault {
    #[cold]
    #[inline(never)]
    pub(crate) fn new(rule: &'static Rule, place: Option<Place>, message: Arguments<'_>) -> Self {
        Self(Box::new(Diagnostic::new(rule, place, message.to_string())))
    }

    /// Cites a valid usage id that the rule lists. It is shown only for Vulkan targets.
    #[cold]
    pub(crate) fn vuid(mut self, number: impl Into<Option<u32>>) -> Self {
        if let Some(number) = number.into() {
            debug_assert!(self.0.rule.vuids.contains(&number), "{} does not list {number}", self.0.rule.name);
            self.0.vuid = crate::vuid_name(number);
        }
        self
    }

    /// Adds a place that explains the fault. The definition of the operand at fault is added without asking.
    #[cold]
    pub(crate) fn related(mut self, place: impl Blame, message: impl Display) -> Self {
        self.0.related.extend(place.place().map(|place| Related { place, message: message.to_string() }));
        self
    }

    /// Gives advice for this occurrence, in place of the rule's general fix.
    #[cold]
    pub(crate) fn help(mut self, help: impl Display) -> Self {
        self.0.help = Some(help.to_string());
        self
    }
}

/// Lists alternatives as "`A`, `B` or `C`".
#[cold]
pub(crate) fn one_of<T: Display>(options: impl IntoIterator<Item = T>) -> String {
    spirvkit_core::either(&options.into_iter().map(|option| format!("`{option}`")).collect::<Vec<_>>())
}
