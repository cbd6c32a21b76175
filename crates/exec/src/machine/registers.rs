//! Registers: a word for each lane, or one for all while they agree.

use super::{Chunk, HALF, MAX_CHUNKS, Mask, Ones, Shape, Vectors, WIDTH};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, mask32x16, u32x16};
use std::cell::Cell;
use std::ops::Range;

/// The number of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Register(pub u32);

/// Where a register's words are. Exchanging two slots moves a value without copying it.
#[derive(Clone, Copy)]
struct Slot {
    first_chunk: u32,
    /// All ones, or zero if every lane has the same value. That then fills the first chunk, and the rest are stale.
    spread: u32,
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

    #[inline(always)]
    pub(crate) fn cells(self, chunk: usize) -> &'a [Cell<u32>] {
        (self.chunk(chunk) as &Cell<[u32]>).as_slice_of_cells()
    }

    #[inline(always)]
    pub(crate) fn get(self, lane: usize) -> u32 {
        self.cells(lane / WIDTH)[lane % WIDTH].get()
    }

    /// Sets one lane of a row that is not uniform.
    #[inline(always)]
    pub(crate) fn set(self, lane: usize, value: u32) {
        self.cells(lane / WIDTH)[lane % WIDTH].set(value);
    }

    /// As [`set`](Self::set), for several lanes.
    #[inline]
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

impl<'a> Registers<'a> {
    /// The chunk at which a register starts. Constants are always uniform, and take one each.
    fn start(counts: RegisterCounts, shape: &Shape, register: usize) -> u64 {
        // An odd distance keeps the rows in different sets of the cache.
        let constants = register.min(counts.constants);
        constants as u64 + (register - constants) as u64 * (shape.chunks() as u64 | 1)
    }

    /// The words of storage for so many registers.
    pub(crate) fn words(counts: RegisterCounts, shape: &Shape) -> u64 {
        (Self::start(counts, shape, counts.total) + MAX_CHUNKS as u64 + 1) * WIDTH as u64
    }

    /// Lays out so many registers in `storage`, which has that many [`words`](Self::words).
    pub(crate) fn new(storage: &'a mut [u32], counts: RegisterCounts, shape: &Shape) -> Self {
        const CACHE_LINE: usize = 64;
        let padding = storage.as_ptr().align_offset(CACHE_LINE).min(WIDTH);
        let slot = |register| Cell::new(Slot { first_chunk: Self::start(counts, shape, register) as u32, spread: 0 });
        let registers = Self {
            chunks: Cell::from_mut(storage[padding..].as_chunks_mut().0).as_slice_of_cells(),
            slots: (0..counts.total).map(slot).collect(),
            row_chunks: shape.chunks(),
            vectors: Vectors::detect(),
        };
        // Reading first leaves fresh pages untouched.
        let firsts = registers.slots.iter().map(|slot| &registers.chunks[slot.get().first_chunk as usize]);
        firsts.filter(|chunk| chunk.get() != [0; WIDTH]).for_each(|chunk| chunk.set([0; WIDTH]));
        registers
    }

    #[inline(always)]
    pub(crate) fn row(&self, register: Register) -> Row<'a> {
        self.row_at(self.slots[register.0 as usize].get())
    }

    #[inline(always)]
    fn row_at(&self, slot: Slot) -> Row<'a> {
        let first = slot.first_chunk as usize;
        let chunks = self.chunks[first..first + MAX_CHUNKS].try_into().expect("the range has the array's length");
        Row { chunks, spread: slot.spread as usize }
    }

    /// The row of `register`, to be filled anew: its first chunk if `is_uniform`, or else each active lane.
    #[inline(always)]
    pub(crate) fn output(&self, register: Register, is_uniform: bool) -> Row<'a> {
        let cell = &self.slots[register.0 as usize];
        let slot = Slot { spread: if is_uniform { 0 } else { u32::MAX }, ..cell.get() };
        cell.set(slot);
        self.row_at(slot)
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
        if !row.is_uniform() {
            return row;
        }
        let value = row.chunk(0).get();
        row.chunks.iter().take(self.row_chunks).for_each(|chunk| chunk.set(value));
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
        let (to, chunks) =
            (self.output(to, from.is_uniform()), if from.is_uniform() { Ones(1) } else { mask.chunks() });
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
        dispatch!(self.vectors.0, simd => blend(simd, from, self.update(to), mask));
    }

    /// The lanes of `mask` in which `register` has `value`, and the others.
    pub(crate) fn split(&self, register: Register, value: u32, mask: &Mask) -> [Mask; 2] {
        let (row, mut parts) = (self.row(register), [Mask::default(); 2]);
        dispatch!(self.vectors.0, simd => split(simd, row, value, mask, &mut parts));
        parts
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

    /// The value of `register`, if it is the same in all lanes of `mask`.
    #[inline]
    pub(crate) fn agreed(&self, register: Register, mask: &Mask) -> Option<u32> {
        let row = self.row(register);
        row.uniform().or_else(|| {
            let value = row.get(mask.first()?);
            self.split(register, value, mask)[1].is_empty().then_some(value)
        })
    }
}

#[inline(always)]
fn blend<S: Simd>(simd: S, from: Row<'_>, to: Row<'_>, mask: &Mask) {
    for chunk in mask.chunks() {
        let (new, mut old) = (from.chunk(chunk).get(), to.chunk(chunk).get());
        for start in [0, HALF] {
            let (new, old) = (&new[start..start + HALF], &mut old[start..start + HALF]);
            let chosen = mask32x16::from_bitmask(simd, (mask.bits(chunk) >> start).into());
            chosen.select(u32x16::from_slice(simd, new), u32x16::from_slice(simd, old)).store_slice(old);
        }
        to.chunk(chunk).set(old);
    }
}

#[inline(always)]
fn split<S: Simd>(simd: S, row: Row<'_>, value: u32, mask: &Mask, [equal, other]: &mut [Mask; 2]) {
    for chunk in mask.chunks() {
        let words = row.chunk(chunk).get();
        let low = u32x16::from_slice(simd, &words[..HALF]).simd_eq(value).to_bitmask();
        let high = u32x16::from_slice(simd, &words[HALF..]).simd_eq(value).to_bitmask();
        let bits = (low | high << HALF) as u32;
        equal.add(chunk, mask.bits(chunk) & bits);
        other.add(chunk, mask.bits(chunk) & !bits);
    }
}
