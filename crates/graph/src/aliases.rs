//! A union-find forest over ids, with path compression.

use hashbrown::HashMap;
use spirvkit_core::Id;

/// Ids that stand for other ids, which may stand for others in turn.
#[derive(Debug, Default)]
pub(crate) struct Aliases(HashMap<Id, Id>);

impl Aliases {
    /// Makes `id` stand for `other`. They must differ, and each must be its own [`resolve`](Self::resolve).
    pub(crate) fn insert(&mut self, id: Id, other: Id) {
        self.0.insert(id, other);
    }

    /// The end of the chain from `id`. The chain is shortened, so that it is not walked again.
    pub(crate) fn resolve(&mut self, mut id: Id) -> Id {
        let end = std::iter::successors(Some(id), |id| self.0.get(id).copied()).last().unwrap_or(id);
        while let Some(next) = self.0.get_mut(&id) {
            id = std::mem::replace(next, end);
        }
        end
    }
}
