//! Result ids, and tables by id.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Index, IndexMut};

/// A result id, as it stands in a module. It prints as `%7`.
///
/// See the [example of `IdMap`](crate::IdMap).
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Id(pub u32);

impl Id {
    /// Zero, which no instruction defines.
    pub const NONE: Self = Self(0);
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A value for every id, which is `T::default()` until it is set. [`Module::id_map`](crate::Module::id_map) makes one.
///
/// Small ids index an array and the rest go in a tree, so memory follows the module's size whatever bound it claims.
///
/// ```
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let mut uses = module.id_map::<u32>();
/// for inst in module.instructions() {
///     module.for_each_use(inst, |_, id| uses[id] += 1);
/// }
/// assert!(uses[module.entry_points()[0].function] > 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct IdMap<T> {
    dense: Vec<T>,
    sparse: BTreeMap<Id, T>,
    unset: T,
}

impl<T: Clone + Default> IdMap<T> {
    /// A map that keeps the ids below `dense` in its array.
    pub fn with_dense_ids(dense: usize) -> Self {
        Self { dense: vec![T::default(); dense], sparse: BTreeMap::new(), unset: T::default() }
    }

    /// Moves the ids below `dense` into its array.
    pub fn grow_dense_ids(&mut self, dense: usize) {
        self.dense.resize(dense.max(self.dense.len()), T::default());
        while let Some(entry) = self.sparse.first_entry().filter(|entry| (entry.key().0 as usize) < dense) {
            let (id, value) = entry.remove_entry();
            self.dense[id.0 as usize] = value;
        }
    }
}

impl<T> IdMap<T> {
    /// How many ids its array holds.
    pub fn dense_ids(&self) -> usize {
        self.dense.len()
    }

    #[cold]
    #[inline(never)]
    fn sparse(&self, id: Id) -> &T {
        self.sparse.get(&id).unwrap_or(&self.unset)
    }
}

impl<T> Index<Id> for IdMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, id: Id) -> &T {
        self.dense.get(id.0 as usize).unwrap_or_else(|| self.sparse(id))
    }
}

impl<T: Default> IndexMut<Id> for IdMap<T> {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut T {
        self.dense.get_mut(id.0 as usize).unwrap_or_else(|| sparse_entry(&mut self.sparse, id))
    }
}

#[cold]
#[inline(never)]
fn sparse_entry<T: Default>(sparse: &mut BTreeMap<Id, T>, id: Id) -> &mut T {
    sparse.entry(id).or_default()
}
