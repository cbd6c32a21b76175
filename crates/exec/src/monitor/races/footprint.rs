//! Finds out whether the threads of a dispatch have touched the same memory in ways that may race.
//!
//! Each thread has a race detector of its own, which cannot see the others. At the end their histories are compared
//! cell by cell, in the pages that more than one has touched. After a conflict, the dispatch runs again on one thread.

use super::history::{History, PAGE};
use std::collections::BTreeMap;

/// The memory that one thread has touched: the history of each piece that is watched.
pub(crate) struct Footprint {
    pub(super) histories: Vec<History>,
    /// Whether the histories are not the whole story, since some have been forgotten, or an atomic had a scope that
    /// leaves out other workgroups.
    pub(super) is_doubtful: bool,
}

/// The kinds of access that a cell has seen.
#[derive(Clone, Copy, Default)]
struct Kinds {
    read: bool,
    written: bool,
    read_atomically: bool,
    written_atomically: bool,
}

impl Kinds {
    fn of(history: &History, cell: usize) -> Self {
        let (record, atomics) = history.look_up(cell);
        Self {
            read: record.reads.latest.is_some(),
            written: record.write.is_some(),
            read_atomically: atomics.reads.latest.is_some(),
            written_atomically: atomics.writes.latest.is_some(),
        }
    }

    /// Whether its writes race with any of `other`, if nothing puts them in order.
    fn disturbs(self, other: Self) -> bool {
        let is_touched = other.read || other.written || other.read_atomically || other.written_atomically;
        self.written && is_touched || self.written_atomically && other.read
    }

    fn with(self, other: Self) -> Self {
        Self {
            read: self.read || other.read,
            written: self.written || other.written,
            read_atomically: self.read_atomically || other.read_atomically,
            written_atomically: self.written_atomically || other.written_atomically,
        }
    }
}

impl Footprint {
    /// Whether an access in one of `footprints` may race with an access in another.
    pub(crate) fn any_conflict(footprints: &[Self]) -> bool {
        let mut visitors: BTreeMap<(usize, usize), Vec<&History>> = BTreeMap::new();
        for (piece, history) in footprints.iter().flat_map(|footprint| footprint.histories.iter().enumerate()) {
            for page in history.touched_pages() {
                let histories = visitors.entry((piece, page)).or_default();
                if !histories.last().is_some_and(|&last| std::ptr::eq(last, history)) {
                    histories.push(history);
                }
            }
        }
        let conflicts = |histories: &[&History], cell| {
            let mut kinds = histories.iter().map(|history| Kinds::of(history, cell));
            let add = |seen: Kinds, own: Kinds| (!seen.disturbs(own) && !own.disturbs(seen)).then(|| seen.with(own));
            kinds.try_fold(Kinds::default(), add).is_none()
        };
        let mut shared = visitors.iter().filter(|(_, histories)| histories.len() > 1);
        footprints.iter().any(|footprint| footprint.is_doubtful)
            || shared
                .any(|(&(_, page), histories)| (page * PAGE..(page + 1) * PAGE).any(|cell| conflicts(histories, cell)))
    }
}
