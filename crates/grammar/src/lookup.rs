//! Finds an entry by its value or its name, in tables that are filled at compile time.
//!
//! A small value indexes an array. Larger values and all names go through hash tables with linear probing and
//! Fibonacci hashing. Each slot holds the position of an entry in `ENTRIES`.

use crate::entry::{Entry, EntryId, Span, Table};
use crate::generated::tables::{ENTRIES, ENTRY_COUNT, TABLE_STARTS};

/// Sparse enough that most look-ups touch one slot.
const SLOTS: usize = (ENTRY_COUNT * 3).next_power_of_two();
/// The values below this are in [`BY_SMALL_VALUE`], and the others in [`BY_VALUE`].
const SMALL: usize = 96;
/// A free slot. It is past the last entry, so the bounds check on `ENTRIES` also ends a search.
const EMPTY: u16 = u16::MAX;
const _: () = assert!(ENTRY_COUNT <= EMPTY as usize);
/// 2⁶⁴ divided by the golden ratio.
const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

static BY_VALUE: [u16; SLOTS] = {
    let mut slots = [EMPTY; SLOTS];
    let mut index = 0;
    while index < ENTRY_COUNT {
        if ENTRIES[index].value() as usize >= SMALL {
            insert(&mut slots, value_slot(ENTRIES[index].table(), ENTRIES[index].value()), index);
        }
        index += 1;
    }
    slots
};

/// Nearly every value in a real module is small enough to be looked up directly.
static BY_SMALL_VALUE: [[u16; SMALL]; TABLE_STARTS.len()] = {
    let mut tables = [[EMPTY; SMALL]; TABLE_STARTS.len()];
    let mut index = 0;
    while index < ENTRY_COUNT {
        if (ENTRIES[index].value() as usize) < SMALL {
            tables[ENTRIES[index].table().0 as usize][ENTRIES[index].value() as usize] = index as u16;
        }
        index += 1;
    }
    tables
};

static BY_NAME: [u16; SLOTS] = {
    let mut slots = [EMPTY; SLOTS];
    let mut index = 0;
    while index < ENTRY_COUNT {
        let entry = &ENTRIES[index];
        insert(&mut slots, name_slot(entry.table(), entry.name.bytes()), index);
        let mut aliases = entry.alias_spans();
        while let [alias, rest @ ..] = aliases {
            insert(&mut slots, name_slot(entry.table(), alias.bytes()), index);
            aliases = rest;
        }
        index += 1;
    }
    slots
};

const fn insert(slots: &mut [u16; SLOTS], mut slot: usize, index: usize) {
    while slots[slot] != EMPTY {
        slot = (slot + 1) % SLOTS;
    }
    slots[slot] = index as u16;
}

#[inline]
const fn slot_of(key: u64) -> usize {
    (key.wrapping_mul(MULTIPLIER) >> (u64::BITS - SLOTS.ilog2())) as usize
}

#[inline]
const fn value_slot(table: Table, value: u32) -> usize {
    slot_of((table.0 as u64) << 32 | value as u64)
}

/// Hashes only the length and both ends, which is enough to tell nearly all names apart.
#[inline]
const fn name_slot(table: Table, name: &[u8]) -> usize {
    let ends = if let (Some(first), Some(last)) = (name.first_chunk(), name.last_chunk()) {
        u64::from_le_bytes(*first).wrapping_mul(MULTIPLIER).rotate_left(29) ^ u64::from_le_bytes(*last)
    } else if let (Some(first), Some(last)) = (name.first_chunk(), name.last_chunk()) {
        (u32::from_le_bytes(*first) as u64) << 32 | u32::from_le_bytes(*last) as u64
    } else if let (Some(first), Some(last)) = (name.first(), name.last()) {
        (*first as u64) << 32 | (*last as u64) << 16
    } else {
        0
    };
    slot_of(ends.wrapping_add((name.len() as u64) << 8 | table.0 as u64))
}

#[inline]
pub(crate) const fn by_value(table: Table, value: u32) -> Option<EntryId> {
    if (value as usize) < SMALL {
        let index = BY_SMALL_VALUE[table.0 as usize][value as usize];
        return if (index as usize) < ENTRY_COUNT { Some(EntryId(index)) } else { None };
    }
    let mut slot = value_slot(table, value);
    while (BY_VALUE[slot] as usize) < ENTRY_COUNT {
        let id = EntryId(BY_VALUE[slot]);
        if id.entry().value() == value && id.entry().table().0 == table.0 {
            return Some(id);
        }
        slot = (slot + 1) % SLOTS;
    }
    None
}

#[inline]
pub(crate) fn by_name(table: Table, name: &[u8]) -> Option<&'static Entry> {
    let spells = |span: &Span| are_equal(span.bytes(), name);
    let mut slot = name_slot(table, name);
    loop {
        let entry = ENTRIES.get(usize::from(BY_NAME[slot]))?;
        if entry.table() == table && (spells(&entry.name) || entry.alias_spans().iter().any(spells)) {
            return Some(entry);
        }
        slot = (slot + 1) % SLOTS;
    }
}

/// `a == b`. Most names are covered by a word at each end, and comparing those saves a call.
#[inline]
fn are_equal(a: &[u8], b: &[u8]) -> bool {
    fn have_equal_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
        (a.first_chunk::<N>() == b.first_chunk()) & (a.last_chunk::<N>() == b.last_chunk())
    }
    a.len() == b.len()
        && match b.len() {
            4..8 => have_equal_ends::<4>(a, b),
            8..=16 => have_equal_ends::<8>(a, b),
            _ => a == b,
        }
}
