//! Lines and columns in debug information, against the source text that the module embeds.
//!
//! Each string is split once into a table of line lengths. A source is a list of runs of that table, so a string that
//! many sources share costs nothing more, and a line is found by binary search.

use super::debug_info::number;
use crate::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;

rules! {
    /// `DebugLine` starts at line 1 or later, and does not end before it starts.
    RANGE = "debug-info.line-range", fix "Count lines from 1, and use `DebugNoLine` for code that has none.";
    /// Where a `DebugSource` holds its text, each line and column that refers to it lies within that text.
    POSITION = "debug-info.source-position",
        fix "Embed the text that the positions were counted in; `#line` and `#include` make the two differ.";
}

/// The lines of every source walked so far. A string is split once, however many sources it is a part of.
#[derive(Default)]
pub(super) struct Sources {
    /// For each line, the last column that may be named, which is one past its last byte.
    columns: Vec<u32>,
    /// For each string, its part of `columns`, and whether its last line has no line feed.
    texts: BTreeMap<Id, (Range<usize>, bool)>,
    /// In the order of their sources and lines.
    runs: Vec<Run>,
    /// The position of the last `DebugSource`.
    source: u32,
    /// The position at which a `DebugSourceContinued` would go on with it.
    continues_at: u32,
    /// Whether its last line has no line feed yet.
    is_open: bool,
}

/// Consecutive lines of one source.
struct Run {
    /// The position of the `DebugSource`.
    source: u32,
    /// How many lines of the source come before it.
    after: u64,
    /// Its part of `Sources::columns`.
    lines: Range<usize>,
}

impl Sources {
    /// The last column of `line`, which counts from 1. Past the end, the error is how many lines the source has.
    #[inline]
    fn last_column(&self, source: Inst, line: u32) -> Result<u32, u64> {
        let earlier = self.runs.partition_point(|run| (run.source, run.after) < (source.index(), line.into()));
        let run = self.runs[..earlier].last().filter(|run| run.source == source.index()).ok_or(0u64)?;
        let index = run.lines.clone().nth((u64::from(line) - 1 - run.after) as usize);
        index.map(|index| self.columns[index]).ok_or(run.after + run.lines.len() as u64)
    }

    fn lines_of(&mut self, cx: &Context, string: Id) -> (Range<usize>, bool) {
        let columns = &mut self.columns;
        let split = || {
            let start = columns.len();
            let mut text = cx.def(string).string(word::String::STRING);
            let mut is_open = false;
            while !text.is_empty() {
                let length = text.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(text.len());
                columns.push(length as u32 + 1);
                // A carriage return at the very end may be the first half of a line break.
                (is_open, text) = match &text[length..] {
                    [] | [b'\r'] => (true, &[][..]),
                    [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => (false, rest),
                };
            }
            (start..columns.len(), is_open)
        };
        self.texts.entry(string).or_insert_with(split).clone()
    }

    fn append(&mut self, lines: Range<usize>) {
        let last = self.runs.last().filter(|run| run.source == self.source);
        let after = last.map_or(0, |run| run.after + run.lines.len() as u64);
        self.runs.push(Run { source: self.source, after, lines });
    }

    /// Removes the unfinished line, if there is one, and returns its last column.
    fn take_open_line(&mut self) -> Option<u32> {
        let is_open = std::mem::take(&mut self.is_open);
        let index = self.runs.last_mut().filter(|_| is_open)?.lines.next_back()?;
        Some(self.columns[index])
    }
}

pub(super) fn record(cx: &Context, inst: Inst, is_continuation: bool) {
    let sources = &mut *cx.state.sets.sources.borrow_mut();
    if !is_continuation {
        (sources.source, sources.is_open) = (inst.index(), false);
    } else if sources.continues_at != inst.index() {
        return;
    }
    sources.continues_at = inst.index() + 1;
    let (mut lines, is_open) = sources.lines_of(
        cx,
        inst.id(if is_continuation {
            word::shader_debug_info::DebugSourceContinued::TEXT
        } else {
            word::shader_debug_info::DebugSource::TEXT
        }),
    );
    if lines.is_empty() {
        // `spirv-val` forgets an unfinished line when an empty text continues it.
        if cx.options.like_spirv_val {
            sources.take_open_line();
        }
        return;
    }
    if let Some(before) = sources.take_open_line() {
        sources.columns.push(before.saturating_add(sources.columns[lines.start] - 1));
        sources.append(sources.columns.len() - 1..sources.columns.len());
        lines.start += 1;
    }
    if !lines.is_empty() {
        sources.append(lines);
    }
    sources.is_open = is_open;
}

/// Checks the line and column that follow the source at `word`.
pub(super) fn position(cx: &Context, inst: Inst, word: usize) -> Check {
    let at = |word| Number { word, value: number(cx, inst, word).unwrap_or(0) };
    within(cx, inst, word, &[(at(word + 1), at(word + 2))])
}

pub(super) fn range(cx: &Context, inst: Inst) -> Check {
    let at = |word| Number { word, value: cx.def(inst.id(word)).word(word::Constant::VALUE) };
    let first = at(word::shader_debug_info::DebugLine::LINE_START);
    let last = at(word::shader_debug_info::DebugLine::LINE_END);
    let start = at(word::shader_debug_info::DebugLine::COLUMN_START);
    let end = at(word::shader_debug_info::DebugLine::COLUMN_END);
    ensure!(first.value != 0, RANGE, inst.at(first.word), "`DebugLine` starts at line 0, but lines count from 1");
    ensure!(
        (first.value, start.value) <= (last.value, end.value),
        RANGE,
        inst,
        "`DebugLine` ends at {}:{}, before its start at {}:{}",
        last.value,
        end.value,
        first.value,
        start.value
    );
    within(cx, inst, word::ExtInst::OPERANDS, &[(last, end), (first, start)])
}

/// The word of an operand, and its value.
#[derive(Clone, Copy)]
struct Number {
    word: usize,
    value: u32,
}

#[inline]
fn within(cx: &Context, inst: Inst, source: usize, positions: &[(Number, Number)]) -> Check {
    let sources = cx.state.sets.sources.borrow();
    let source = cx.def(inst.id(source));
    for &(Number { word: line_word, value: line }, Number { word: column_word, value: column }) in positions {
        let fault = match sources.last_column(source, line) {
            Err(lines @ 1..) => {
                fault!(POSITION, inst.at(line_word), "line {line} is past the source's {lines} lines")
            }
            Ok(last) if column > last => {
                fault!(POSITION, inst.at(column_word), "column {column} is past the end of line {line}, at {last}")
            }
            _ => continue,
        };
        return Err(fault.related(source, "the source"));
    }
    Ok(())
}
