//! The memory model, entry points and their execution modes.

mod entry_points;
mod execution_modes;
mod float_controls;
mod memory_model;
pub(super) mod workgroup_size;

use crate::prelude::*;
use std::cell::OnceCell;

pub(super) const TOPIC: Topic = Topic {
    rules: &[
        entry_points::RULES,
        execution_modes::RULES,
        float_controls::RULES,
        memory_model::RULES,
        workgroup_size::RULES,
    ],
    start: Some(entry_points::check_each),
    checks: &[
        (&[Op::MemoryModel], memory_model::check),
        (&[Op::ExecutionMode, Op::ExecutionModeId], execution_modes::check),
    ],
    finish: Some(|cx| {
        entry_points::check_presence(cx);
        float_controls::check_decorations(cx);
        execution_modes::check_repeats(cx);
    }),
};

/// What [`distinct_entries`] remembers.
pub(crate) type SortedEntries = OnceCell<Vec<EntryInst>>;

/// One entry point for each pair of a function and a stage, sorted by function. Modes belong to the function, so
/// entry points that differ only in name and interface need one check.
pub(super) fn distinct_entries<'c>(cx: &'c Context) -> &'c [EntryInst] {
    if cx.entry_points().len() < 2 {
        return cx.entry_points();
    }
    cx.state.entries.get_or_init(|| {
        let mut entries = cx.entry_points().to_vec();
        entries.sort_unstable_by_key(|entry| (entry.function, entry.model, entry.inst));
        entries.dedup_by_key(|entry| (entry.function, entry.model));
        entries
    })
}

/// The entry points that start in `function`, one for each stage.
pub(super) fn entries_of<'c>(cx: &'c Context, function: Id) -> &'c [EntryInst] {
    let entries = distinct_entries(cx);
    let rest = &entries[entries.partition_point(|entry| entry.function < function)..];
    &rest[..rest.iter().take_while(|entry| entry.function == function).count()]
}

/// Whether any function has `mode`.
#[inline]
pub(super) fn is_used(cx: &Context, mode: ExecutionMode) -> bool {
    cx.mentions(ExecutionMode::table(), mode.0)
}
