//! Vectors whose memory passes from one module to the next on the same thread.
//!
//! Most modules are so small that allocating their index is a noticeable part of reading them.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::thread::LocalKey;

/// A larger vector is freed, so that a thread keeps little.
const MOST_BYTES: usize = 64 << 10;

/// Where a thread keeps one spare vector of `T`.
type Spare<T> = LocalKey<Cell<Vec<T>>>;

/// A vector that leaves its memory in a [`Spare`] when it is dropped.
#[derive(Clone, Debug)]
pub(crate) struct Reused<T: 'static> {
    items: Vec<T>,
    spare: &'static Spare<T>,
}

/// An empty [`Reused`] of `$item` with room for `$capacity`, which shares a spare with the others made at this place.
macro_rules! reused {
    ($item:ty, $capacity:expr) => {{
        thread_local!(static SPARE: std::cell::Cell<Vec<$item>> = const { std::cell::Cell::new(Vec::new()) });
        $crate::reused::Reused::new(&SPARE, $capacity)
    }};
}
pub(crate) use reused;

impl<T> Reused<T> {
    #[inline]
    pub(crate) fn new(spare: &'static Spare<T>, capacity: usize) -> Self {
        let mut items = spare.try_with(Cell::take).unwrap_or_default();
        items.reserve_exact(capacity);
        Self { items, spare }
    }
}

impl<T> Drop for Reused<T> {
    #[inline]
    fn drop(&mut self) {
        if self.items.capacity() * size_of::<T>() <= MOST_BYTES {
            self.items.clear();
            // This fails only while the thread is ending.
            _ = self.spare.try_with(|spare| spare.set(std::mem::take(&mut self.items)));
        }
    }
}

impl<T> Deref for Reused<T> {
    type Target = Vec<T>;

    #[inline]
    fn deref(&self) -> &Vec<T> {
        &self.items
    }
}

impl<T> DerefMut for Reused<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.items
    }
}
