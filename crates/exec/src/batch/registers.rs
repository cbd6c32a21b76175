//! The registers of a batch. Each has a *row* of words, one for each lane.
//!
//! A register is *uniform* while all lanes have the same value. It then fills only its first chunk, and a step whose
//! inputs are all uniform computes one chunk instead of the whole row. Uniformity is tracked at run time, so it needs
//! no analysis and is never wrong. Registers reach their rows through a table, so a move can swap two entries and copy
//! nothing.

use super::{Chunk, HALF, Halves, MAX_CHUNKS, Mask, Ones, Shape, Vectors, WIDTH, with_simd};
use fearless_simd::prelude::*;
use fearless_simd::u32x16;
use std::cell::Cell;
use std::ops::Range;

/// Two chunks, of which the first is an even one.
pub(crate) type Pair = [Cell<Chunk>; 2];

/// The number of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Register(pub u32);

/// Where a register's words are. Exchanging two slots moves a value without copying it.
#[derive(Clone, Copy)]
struct Slot {
    first_chunk: u32,
    /// All ones, or zero if every lane has the same value. That then fills the first chunk, and the rest are stale.
    spread: u32,
    /// The pattern of the words in all lanes that are still running, once that has been found.
    pattern: Option<Pattern>,
}

/// What a row of offsets is like within each vector of lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pattern {
    /// Each lane has the word after that of the lane before.
    Consecutive,
    Same,
    Other,
}

/// One register's words. Those of inactive lanes are arbitrary.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    /// As long as the longest row, so that no index needs checking. The excess belongs to other registers.
    chunks: &'a [Cell<Chunk>; MAX_CHUNKS],
    spread: usize,
}

impl<'a> Row<'a> {
    /// Whether it is known to be the same in every lane.
    #[inline(always)]
    pub(crate) fn is_uniform(self) -> bool {
        self.spread == 0
    }

    #[inline(always)]
    pub(crate) fn uniform(self) -> Option<u32> {
        self.is_uniform().then(|| self.get(0))
    }

    #[inline(always)]
    pub(crate) fn chunk(self, chunk: usize) -> &'a Cell<Chunk> {
        &self.chunks[(chunk & self.spread) % MAX_CHUNKS]
    }

    #[inline]
    pub(crate) fn chunks(self) -> Chunks<'a> {
        Chunks(if self.is_uniform() { &self.chunks[..1] } else { self.chunks })
    }

    /// A pair of chunks of a row that is not uniform.
    #[inline(always)]
    pub(crate) fn pair(self, pair: usize) -> &'a Pair {
        &self.chunks.as_chunks().0[pair % (MAX_CHUNKS / 2)]
    }

    #[inline(always)]
    pub(crate) fn cells(self, chunk: usize) -> &'a [Cell<u32>] {
        (self.chunk(chunk) as &Cell<[u32]>).as_slice_of_cells()
    }

    #[inline(always)]
    pub(crate) fn get(self, lane: usize) -> u32 {
        self.cells(lane / WIDTH)[lane % WIDTH].get()
    }

    /// The lanes of `mask` that have `value`, and the others.
    #[inline(always)]
    pub(crate) fn split<S: Simd>(self, simd: S, value: u32, mask: &Mask) -> [Mask; 2] {
        let mut equal = [0; MAX_CHUNKS];
        for chunk in mask.chunks() {
            equal[chunk % MAX_CHUNKS] = Halves::of(simd, self.chunk(chunk).get()).lanes_where(
                #[inline(always)]
                |it| it.simd_eq(value),
            );
        }
        mask.split(simd, equal)
    }

    /// Sets one lane of a row that is not uniform.
    #[inline(always)]
    pub(crate) fn set(self, lane: usize, value: u32) {
        self.cells(lane / WIDTH)[lane % WIDTH].set(value);
    }

    /// As [`set`](Self::set), for several lanes.
    #[inline(always)]
    pub(crate) fn set_range(self, mut lanes: Range<usize>, value: u32) {
        while !lanes.is_empty() {
            if lanes.start.is_multiple_of(WIDTH) && lanes.len() >= WIDTH {
                self.chunk(lanes.start / WIDTH).set([value; WIDTH]);
                lanes.start += WIDTH;
            } else {
                self.set(lanes.start, value);
                lanes.start += 1;
            }
        }
    }
}

/// The chunks of a row or of a copy of one, as far as any lane is active. One that is uniform has only the first.
#[derive(Clone, Copy)]
pub(crate) struct Chunks<'a>(pub &'a [Cell<Chunk>]);

impl Chunks<'_> {
    #[inline(always)]
    pub(crate) fn get(self, chunk: usize) -> Chunk {
        self.0.get(chunk).unwrap_or(&self.0[0]).get()
    }
}

/// A scalar in one register, or in two with the low word first.
#[derive(Clone, Copy)]
pub(crate) struct Wide<'a>(Row<'a>, Option<Row<'a>>);

impl Wide<'_> {
    #[inline(always)]
    pub(crate) fn get(self, lane: usize) -> u64 {
        u64::from(self.0.get(lane)) | self.1.map_or(0, |high| u64::from(high.get(lane)) << 32)
    }

    #[inline(always)]
    pub(crate) fn set(self, lane: usize, value: u64) {
        self.0.set(lane, value as u32);
        self.1.inspect(|high| high.set(lane, (value >> 32) as u32));
    }
}

/// How many registers a program has.
#[derive(Clone, Copy)]
pub(crate) struct RegisterCounts {
    /// The first ones, which are always uniform.
    pub constants: usize,
    pub total: usize,
}

/// The registers of one batch. All start as zero.
pub(crate) struct Registers<'a> {
    chunks: &'a [Cell<Chunk>],
    slots: Box<[Cell<Slot>]>,
    row_chunks: usize,
    pub vectors: Vectors,
}

/// What it takes to find rows, which a loop can keep in the processor's registers.
#[derive(Clone, Copy)]
pub(crate) struct Rows<'r, 'a> {
    chunks: &'a [Cell<Chunk>],
    slots: &'r [Cell<Slot>],
}

impl<'a> Rows<'_, 'a> {
    #[inline(always)]
    pub(crate) fn row(self, register: Register) -> Row<'a> {
        self.row_at(self.slots[register.0 as usize].get())
    }

    #[inline(always)]
    fn row_at(self, slot: Slot) -> Row<'a> {
        let first = slot.first_chunk as usize;
        let chunks = self.chunks[first..first + MAX_CHUNKS].try_into().expect("the range has the array's length");
        Row { chunks, spread: slot.spread as usize }
    }
}

impl<'a> Registers<'a> {
    /// The chunk at which a register starts. Constants are always uniform, and take one each.
    fn start(counts: RegisterCounts, shape: &Shape, register: usize) -> u64 {
        // A row has whole pairs, and an odd distance keeps the rows in different sets of the cache.
        let constants = register.min(counts.constants);
        constants as u64 + (register - constants) as u64 * (shape.chunks().next_multiple_of(2) as u64 + 1)
    }

    /// The words of storage for so many registers.
    pub(crate) fn words(counts: RegisterCounts, shape: &Shape) -> u64 {
        (Self::start(counts, shape, counts.total) + MAX_CHUNKS as u64 + 1) * WIDTH as u64
    }

    /// Lays out so many registers in `storage`, which has that many [`words`](Self::words).
    pub(crate) fn new(storage: &'a mut [u32], counts: RegisterCounts, shape: &Shape) -> Self {
        const CACHE_LINE: usize = 64;
        let padding = storage.as_ptr().align_offset(CACHE_LINE).min(WIDTH);
        let slot = |register| {
            Cell::new(Slot { first_chunk: Self::start(counts, shape, register) as u32, spread: 0, pattern: None })
        };
        let registers = Self {
            chunks: Cell::from_mut(storage[padding..].as_chunks_mut().0).as_slice_of_cells(),
            slots: (0..counts.total).map(slot).collect(),
            row_chunks: shape.chunks(),
            vectors: Vectors::detect(),
        };
        // A chunk that is already zero is not written, so that fresh pages still take no memory.
        let firsts = registers.slots.iter().map(|slot| &registers.chunks[slot.get().first_chunk as usize]);
        firsts.filter(|chunk| chunk.get() != [0; WIDTH]).for_each(|chunk| chunk.set([0; WIDTH]));
        registers
    }

    #[inline(always)]
    pub(crate) fn rows(&self) -> Rows<'_, 'a> {
        Rows { chunks: self.chunks, slots: &self.slots }
    }

    #[inline(always)]
    pub(crate) fn row(&self, register: Register) -> Row<'a> {
        self.rows().row(register)
    }

    /// The row of `register`, to be filled anew: its first chunk if `is_uniform`, or else each active lane.
    #[inline(always)]
    pub(crate) fn output(&self, register: Register, is_uniform: bool) -> Row<'a> {
        let cell = &self.slots[register.0 as usize];
        let slot = Slot { spread: if is_uniform { 0 } else { u32::MAX }, pattern: None, ..cell.get() };
        cell.set(slot);
        self.rows().row_at(slot)
    }

    #[inline]
    pub(crate) fn wide(&self, words: &[Register]) -> Wide<'a> {
        Wide(self.row(words[0]), words.get(1).map(|&high| self.row(high)))
    }

    #[inline]
    pub(crate) fn wide_output(&self, words: &[Register]) -> Wide<'a> {
        Wide(self.output(words[0], false), words.get(1).map(|&high| self.output(high, false)))
    }

    /// Gives every lane `value`.
    #[inline]
    pub(crate) fn fill(&self, register: Register, value: u32) {
        let chunk = self.output(register, true).chunk(0);
        // A vector load is fast only from a store that is as wide.
        self.vectors.run(
            #[inline(always)]
            || chunk.set([value; WIDTH]),
        );
    }

    /// The row of `register`, ready for some lanes to change while the rest keep their values.
    #[inline(always)]
    pub(crate) fn update(&self, register: Register) -> Row<'a> {
        let row = self.row(register);
        if row.is_uniform() {
            let value = row.chunk(0).get();
            row.chunks.iter().take(self.row_chunks).for_each(|chunk| chunk.set(value));
        }
        self.output(register, false)
    }

    #[inline]
    pub(crate) fn swap(&self, a: Register, b: Register) {
        let (a, b) = (&self.slots[a.0 as usize], &self.slots[b.0 as usize]);
        a.set(b.replace(a.get()));
    }

    /// Copies the lanes of `mask`, and leaves the rest arbitrary.
    pub(crate) fn copy(&self, from: Register, to: Register, mask: &Mask) {
        let from = self.row(from);
        let to = self.output(to, from.is_uniform());
        let chunks = if from.is_uniform() { Ones(1) } else { mask.chunks() };
        self.vectors.run(
            #[inline(always)]
            move || {
                for chunk in chunks {
                    to.chunk(chunk).set(from.chunk(chunk).get());
                }
            },
        );
    }

    /// Copies the lanes of `mask`, and keeps the rest.
    pub(crate) fn blend(&self, from: Register, to: Register, mask: &Mask) {
        let from = self.row(from);
        if from.is_uniform() && from.uniform() == self.row(to).uniform() {
            return;
        }
        with_simd!(self.vectors, simd => {
            let to = self.update(to);
            for chunk in mask.chunks() {
                let new = Halves::of(simd, from.chunk(chunk).get());
                let old = Halves::of(simd, to.chunk(chunk).get());
                to.chunk(chunk).set(new.only_in(mask.bits(chunk), old).into());
            }
        });
    }

    /// The lanes of `mask` in which `register` has `value`, and the others.
    pub(crate) fn split(&self, register: Register, value: u32, mask: &Mask) -> [Mask; 2] {
        with_simd!(self.vectors, simd => self.row(register).split(simd, value, mask))
    }

    /// Calls `visit` with each value that `register` has in the lanes of `mask`, and the lanes that have it.
    pub(crate) fn for_each_value(&self, register: Register, mask: &Mask, mut visit: impl FnMut(u32, &Mask)) {
        let mut rest = *mask;
        while let Some(lane) = rest.first() {
            let value = self.row(register).get(lane);
            let [equal, others] = self.split(register, value, &rest);
            visit(value, &equal);
            rest = others;
        }
    }

    /// The pattern of `register` in `lanes`. If those `are_all` that still run, it is remembered.
    #[inline(always)]
    pub(crate) fn pattern<S: Simd>(&self, simd: S, register: Register, lanes: &Mask, are_all: bool) -> Pattern {
        let (cell, row) = (&self.slots[register.0 as usize], self.row(register));
        if let Some(known) = cell.get().pattern {
            return known;
        }
        let zeros = Halves::splat(simd, 0);
        let steps = Halves([Halves::lane_numbers(simd).0[0] << 2; 2]);
        let mut variety = zeros;
        let mut unevenness = zeros;
        let mut pattern = Pattern::Other;
        // The first chunk is tested before the others, since it is usually enough to rule a pattern out.
        let Ones(all) = lanes.chunks();
        for chunks in [all & all.wrapping_neg(), all & all.wrapping_sub(1)] {
            for chunk in Ones(chunks) {
                let cells = row.cells(chunk);
                let firsts = Halves([u32x16::splat(simd, cells[0].get()), u32x16::splat(simd, cells[HALF].get())]);
                let distances = Halves::of(simd, row.chunk(chunk).get()) - firsts;
                variety = (variety | distances).only_in(lanes.bits(chunk), variety);
                unevenness = (unevenness | (distances ^ steps)).only_in(lanes.bits(chunk), unevenness);
            }
            pattern = match (unevenness.nonzero_lanes(), variety.nonzero_lanes()) {
                (0, _) => Pattern::Consecutive,
                (_, 0) => Pattern::Same,
                _ => Pattern::Other,
            };
            if pattern == Pattern::Other {
                break;
            }
        }
        cell.set(Slot { pattern: are_all.then_some(pattern), ..cell.get() });
        pattern
    }

    /// Forgets the pattern of a register that outlasts its batch.
    pub(crate) fn forget_pattern(&self, register: Register) {
        self.slots[register.0 as usize].update(|slot| Slot { pattern: None, ..slot });
    }

    /// The value of `register`, if it is the same in all lanes of `mask`.
    #[inline]
    pub(crate) fn agreed(&self, register: Register, mask: &Mask) -> Option<u32> {
        let row = self.row(register);
        row.uniform().or_else(|| {
            let value = row.get(mask.first()?);
            with_simd!(self.vectors, simd => {
                for chunk in mask.chunks() {
                    let others = Halves::of(simd, row.chunk(chunk).get()).lanes_where(#[inline(always)] |it| it.simd_ne(value));
                    if others & mask.bits(chunk) != 0 {
                        return None;
                    }
                }
                Some(value)
            })
        })
    }
}
