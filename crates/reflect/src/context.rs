//! What the steps of reflection share.

use crate::types::Types;
use crate::{Name, rules};
use spirvkit_core::specialization::Specialization;
use spirvkit_core::{Diagnostic, Id, Module, Place, Rule};
use std::cell::Cell;

pub(crate) type Result<T> = std::result::Result<T, Box<Diagnostic>>;

/// How much the entry points may list between them, beyond one item for each word of the module. Their lists can grow
/// with the product of two counts, or with the value of a constant.
const ALLOWANCE: usize = 1_000_000;

pub(crate) struct Context<'a, 'm> {
    pub module: &'m Module<'m>,
    pub constants: &'a Specialization<'m>,
    pub types: &'a Types<'m>,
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
