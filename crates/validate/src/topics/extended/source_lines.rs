//! Lines and columns in debug information, against the source text that the module embeds.

use super::debug_info::number;
use crate::prelude::*;

rules! {
    /// `DebugLine` starts at line 1 or later, and does not end before it starts.
    RANGE = "debug-info.line-range", fix "Count lines from 1, and use `DebugNoLine` for code that has none.";
    /// Where a `DebugSource` holds its text, each line and column that refers to it lies within that text.
    POSITION = "debug-info.source-position",
        fix "Embed the text that the positions were counted in; `#line` and `#include` make the two differ.";
}

/// The lines of every source text walked so far.
#[derive(Default)]
pub(super) struct Sources {
    /// For each line, the last column that may be named, which is one past its last byte.
    columns: Vec<u32>,
    /// The position of each `DebugSource`, and where its lines start in `columns`.
    starts: Vec<(u32, usize)>,
    /// The position at which a `DebugSourceContinued` would go on with the last source.
    continues_at: u32,
    /// Whether the last line has no line feed yet.
    is_open: bool,
}

impl Sources {
    fn lines(&self, source: Inst) -> &[u32] {
        let Ok(index) = self.starts.binary_search_by_key(&source.index(), |start| start.0) else { return &[] };
        &self.columns[self.starts[index].1..self.starts.get(index + 1).map_or(self.columns.len(), |next| next.1)]
    }

    fn append(&mut self, mut text: &[u8]) {
        while !text.is_empty() {
            let length = text.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(text.len());
            let before = if self.is_open { self.columns.pop() } else { None };
            self.columns.push(before.unwrap_or(1).saturating_add(length as u32));
            // A carriage return at the very end may be the first half of a line break.
            (self.is_open, text) = match &text[length..] {
                [] | [b'\r'] => (true, &[][..]),
                [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => (false, rest),
            };
        }
    }
}

pub(super) fn record(cx: &Context, inst: Inst, is_continuation: bool) {
    let sources = &mut *cx.state.sets.sources.borrow_mut();
    if !is_continuation {
        sources.starts.push((inst.index(), sources.columns.len()));
        sources.is_open = false;
    } else if sources.continues_at != inst.index() {
        return;
    }
    sources.continues_at = inst.index() + 1;
    let text = cx.def(inst.id(if is_continuation { 5 } else { 6 })).string(2);
    // `spirv-val` forgets an unfinished line when an empty text continues it.
    if text.is_empty() && cx.options.like_spirv_val && std::mem::take(&mut sources.is_open) {
        sources.columns.pop();
    }
    sources.append(text);
}

/// Checks the line and column that follow the source at `word`.
pub(super) fn position(cx: &Context, inst: Inst, word: usize) -> Check {
    let at = |word| (word, number(cx, inst, word).unwrap_or(0));
    within(cx, inst, word, &[(at(word + 1), at(word + 2))])
}

pub(super) fn range(cx: &Context, inst: Inst) -> Check {
    let [first, last, start, end] = [6, 7, 8, 9].map(|word| (word, cx.def(inst.id(word)).word(3)));
    ensure!(first.1 != 0, RANGE, inst.at(first.0), "`DebugLine` starts at line 0, but lines count from 1");
    ensure!(
        (first.1, start.1) <= (last.1, end.1),
        RANGE,
        inst,
        "`DebugLine` ends at {}:{}, before its start at {}:{}",
        last.1,
        end.1,
        first.1,
        start.1
    );
    within(cx, inst, 5, &[(last, end), (first, start)])
}

/// The word of an operand, and its value.
type Number = (usize, u32);

#[inline]
fn within(cx: &Context, inst: Inst, source: usize, positions: &[(Number, Number)]) -> Check {
    let (sources, source) = (cx.state.sets.sources.borrow(), cx.def(inst.id(source)));
    let lines = sources.lines(source);
    for &((line_word, line), (column_word, column)) in positions {
        let fault = match lines.get((line as usize).wrapping_sub(1)) {
            None if line != 0 && !lines.is_empty() => {
                fault!(POSITION, inst.at(line_word), "line {line} is past the source's {} lines", lines.len())
            }
            Some(&last) if column > last => {
                fault!(POSITION, inst.at(column_word), "column {column} is past the end of line {line}, at {last}")
            }
            _ => continue,
        };
        return Err(fault.related(source, "the source"));
    }
    Ok(())
}
