//! Room for instructions that become known only after later code has been written: variables, phis and branches.
//!
//! The code is never moved. What fills a gap is kept apart, and is put in its place when the sections are joined.

use super::Builder;
use super::filing::move_tail;
use crate::LabelId;
use std::ops::Range;

/// A place in the code that is to be filled.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    /// Its position in `Gaps::splices`.
    index: usize,
    block: Option<LabelId>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Gaps {
    /// In the order of the code.
    splices: Vec<Splice>,
    /// What fills them, in the order in which they were filled.
    words: Vec<u32>,
}

#[derive(Clone, Debug)]
struct Splice {
    /// Its position in the code.
    at: usize,
    /// A part of `Gaps::words`.
    words: Range<usize>,
}

impl Gaps {
    /// Moves the words from `start` to the end of `source` into `gap`.
    #[inline]
    pub(super) fn fill(&mut self, gap: Gap, source: &mut Vec<u32>, start: usize) {
        let first = self.words.len();
        move_tail(source, start, &mut self.words);
        if let Some(splice) = self.splices.get_mut(gap.index) {
            splice.words = first..self.words.len();
        }
    }

    /// How many words fill them.
    pub(super) fn word_count(&self) -> usize {
        self.words.len()
    }

    /// Appends `code` to `out`, with its gaps filled.
    pub(super) fn splice_into(&self, code: &[u32], out: &mut Vec<u32>) {
        let mut copied = 0;
        for splice in self.splices.iter().filter(|splice| !splice.words.is_empty()) {
            out.extend_from_slice(&code[copied..splice.at]);
            out.extend_from_slice(&self.words[splice.words.clone()]);
            copied = splice.at;
        }
        out.extend_from_slice(&code[copied..]);
    }

    pub(super) fn clear(&mut self) {
        self.splices.clear();
        self.words.clear();
    }
}

impl Builder {
    /// Leaves a gap at the end of the code.
    pub(crate) fn leave_gap(&mut self) -> Gap {
        self.gaps.splices.push(Splice { at: self.code.len(), words: 0..0 });
        Gap { index: self.gaps.splices.len() - 1, block: self.block }
    }

    /// Ends the open block with a gap, which its terminator must fill.
    pub(crate) fn leave_gap_for_terminator(&mut self) -> Gap {
        let gap = self.leave_gap();
        self.block = None;
        gap
    }

    /// Puts the code that `write` makes into `gap`, as if its block were open.
    pub(crate) fn fill_gap(&mut self, gap: Gap, write: impl FnOnce(&mut Self)) {
        let start = self.code.len();
        let open_block = std::mem::replace(&mut self.block, gap.block);
        write(self);
        self.block = open_block;
        self.gaps.fill(gap, &mut self.code, start);
    }
}
