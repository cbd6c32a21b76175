//! What the steps of reflection share.

use crate::types::Types;
use crate::{Name, rules};
use spirvkit_core::specialization::Specialization;
use spirvkit_core::{Decorations, Diagnostic, Id, Module, Place, Rule};
use std::cell::Cell;

pub(crate) type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// How many items the entry points may list between them, beyond one for each word of the module.
///
/// Without a limit, a small module could ask for gigabytes: the lists grow with the product of two counts, or with the
/// value of a constant, and an item can take 2 KB in a tree of JSON. Work that is repeated for each entry point counts
/// as items too.
const ALLOWANCE: usize = 200_000;
/// How many decorations, and how many bytes of names, cost as much as one item.
const DECORATIONS_PER_ITEM: usize = 16;
const NAME_BYTES_PER_ITEM: usize = 256;

pub(crate) struct Context<'a, 'm> {
    pub module: &'m Module<'m>,
    pub constants: &'a Specialization<'m>,
    pub types: &'a Types<'m>,
    /// How many more items may be listed.
    budget: Cell<usize>,
}

impl<'a, 'm> Context<'a, 'm> {
    pub(crate) fn new(constants: &'a Specialization<'m>, types: &'a Types<'m>) -> Self {
        let module = constants.module();
        Self { module, constants, types, budget: Cell::new(ALLOWANCE + module.words().len()) }
    }

    pub(crate) fn name(&self, id: Id) -> Name<'m> {
        Name::of(self.module, id)
    }

    /// Counts `items` that are listed on account of `cause`.
    #[inline]
    pub(crate) fn spend(&self, items: usize, cause: Id) -> Result<()> {
        let left = self.budget.get().checked_sub(items).ok_or_else(|| {
            let message = format!("the entry points have more than {ALLOWANCE} variables, slots, modes and uses");
            self.fault(&rules::LIMIT, cause, message)
        })?;
        self.budget.set(left);
        Ok(())
    }

    /// Counts a walk over `decorations`, since any number of entry points can lead to the same.
    #[inline]
    pub(crate) fn spend_on(&self, decorations: Decorations<'_>, cause: Id) -> Result<()> {
        self.spend(1 + decorations.as_slice().len() / DECORATIONS_PER_ITEM, cause)
    }

    /// Counts `bytes` of names, which are measured and written out each time that they are listed.
    #[inline]
    pub(crate) fn spend_on_names(&self, bytes: usize, cause: Id) -> Result<()> {
        self.spend(bytes / NAME_BYTES_PER_ITEM, cause)
    }

    /// An error at the definition of `id`.
    #[cold]
    pub(crate) fn fault(&self, rule: &'static Rule, id: Id, message: String) -> Box<Diagnostic> {
        fault(rule, self.module.definition(id).map(Place::from), message)
    }
}

#[cold]
pub(crate) fn fault(rule: &'static Rule, place: impl Into<Option<Place>>, message: String) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(rule, place.into(), message))
}

/// Gives `list` its first room in one step, which costs far less than letting a push grow it.
#[inline]
pub(crate) fn reserve_first<T>(list: &mut Vec<T>) {
    if list.capacity() == 0 {
        *list = Vec::with_capacity(5);
    }
}
