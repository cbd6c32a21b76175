//! Checks that each `SpecId` on the command line belongs to a constant of some input.

use anyhow::{Result, bail};
use spirvkit::Module;
use spirvkit::specialization::SpecError;
use std::collections::BTreeSet;

/// The ids that were asked for, and those that the modules so far have.
pub(super) struct SpecIds {
    wanted: BTreeSet<u32>,
    found: BTreeSet<u32>,
}

impl SpecIds {
    pub(super) fn wanting(ids: impl IntoIterator<Item = u32>) -> Self {
        Self { wanted: ids.into_iter().collect(), found: BTreeSet::new() }
    }

    pub(super) fn add(&mut self, module: &Module<'_>) {
        self.found.extend(module.spec_ids().map(|(id, _)| id));
    }

    pub(super) fn are_all_found(&self) -> bool {
        self.wanted.is_subset(&self.found)
    }

    pub(super) fn check(&self) -> Result<()> {
        match self.wanted.difference(&self.found).next() {
            Some(&id) => bail!(SpecError::UnknownId { id, known: self.found.iter().copied().collect() }),
            None => Ok(()),
        }
    }
}
