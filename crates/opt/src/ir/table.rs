//! Facts about values that one transform keeps.

use super::Value;

/// A value of `T` for each IR value, which is `T::default()` until it is set.
///
/// Clearing takes constant time, so a module of many small functions does not pay for its whole size in each. Every
/// entry has the number of the generation in which it was set, and clearing starts a new generation.
#[derive(Debug)]
pub(crate) struct Table<T> {
    entries: Vec<(u32, T)>,
    generation: u32,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), generation: 1 }
    }
}

impl<T: Copy + Default> Table<T> {
    /// Forgets every entry.
    pub(crate) fn cleared(&mut self) -> &mut Self {
        self.generation += 1;
        self
    }

    #[inline]
    pub(crate) fn get(&self, value: Value) -> Option<T> {
        self.entries.get(value.index()).filter(|(generation, _)| *generation == self.generation).map(|entry| entry.1)
    }

    #[inline]
    pub(crate) fn at(&self, value: Value) -> T {
        self.get(value).unwrap_or_default()
    }

    #[inline]
    pub(crate) fn set(&mut self, value: Value, fact: T) {
        if value.index() >= self.entries.len() {
            self.grow(value.index());
        }
        self.entries[value.index()] = (self.generation, fact);
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        // A quarter more keeps the cost of growing linear, and wastes less than doubling would.
        let length = index + index / 4 + 32;
        self.entries.reserve_exact(length - self.entries.len());
        self.entries.resize(length, (0, T::default()));
    }
}

impl Table<u32> {
    /// Adds one to the count of `value`.
    #[inline]
    pub(crate) fn count(&mut self, value: Value) {
        self.set(value, self.at(value) + 1);
    }
}

impl Table<Value> {
    /// What `value` is mapped to, or else itself.
    #[inline]
    pub(crate) fn map(&self, value: Value) -> Value {
        self.get(value).unwrap_or(value)
    }
}
