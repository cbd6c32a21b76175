//! Invocations as lanes: how a batch is laid out, and sets of its lanes.

use super::Halves;
use fearless_simd::prelude::*;
use std::ops::Range;

/// How many lanes an operation handles at a time, and skips together when none of them is active.
pub(crate) const WIDTH: usize = 32;
/// The lanes of the widest vector.
pub(crate) const HALF: usize = WIDTH / 2;
/// The most chunks in a batch: one for each bit of a word.
pub(crate) const MAX_CHUNKS: usize = 32;
/// The most lanes in a batch, and so the most invocations in a workgroup.
pub(crate) const MAX_LANES: usize = WIDTH * MAX_CHUNKS;

/// One word for each of [`WIDTH`] neighbouring lanes.
pub(crate) type Chunk = [u32; WIDTH];

/// `compute` of each lane. Unlike `array::from_fn`, it is sure to be inlined, and so to use vector instructions.
#[inline(always)]
pub(crate) fn each<T: Copy + Default, const N: usize>(compute: impl Fn(usize) -> T) -> [T; N] {
    let mut all = [T::default(); N];
    for (lane, own) in all.iter_mut().enumerate() {
        *own = compute(lane);
    }
    all
}

/// A bit for each lane of a chunk that passes `test`.
#[inline(always)]
pub(crate) fn lanes_where(test: impl Fn(usize) -> bool) -> u32 {
    let mut lanes = 0;
    for lane in 0..WIDTH {
        lanes |= u32::from(test(lane)) << lane;
    }
    lanes
}

/// Visits the lanes of a chunk that have a bit in `bits`.
#[inline(always)]
pub(crate) fn for_each_of(bits: u32, mut visit: impl FnMut(usize)) {
    if bits == u32::MAX {
        for lane in 0..WIDTH {
            visit(lane);
        }
    } else {
        for lane in Ones(bits) {
            visit(lane);
        }
    }
}

/// How the invocations of a batch lie in its lanes: whole workgroups, one after another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub groups: usize,
    /// The invocations in a workgroup.
    pub group_size: usize,
    /// The lanes from one workgroup to the next. If the program uses subgroups, this is a whole number of them.
    pub group_stride: usize,
    pub subgroup_size: usize,
}

impl Shape {
    pub(crate) fn lanes(&self) -> usize {
        self.groups * self.group_stride
    }

    /// The lanes that have an invocation of a workgroup.
    pub(crate) fn lanes_of_group(&self, group: usize) -> Range<usize> {
        group * self.group_stride..group * self.group_stride + self.group_size
    }

    pub(crate) fn chunks(&self) -> usize {
        self.lanes().div_ceil(WIDTH)
    }
}

/// The positions of the set bits of a word, lowest first.
#[derive(Clone, Copy)]
pub(crate) struct Ones(pub u32);

impl Iterator for Ones {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let bits = std::num::NonZero::new(self.0)?;
        self.0 &= self.0 - 1;
        Some(bits.trailing_zeros() as usize)
    }
}

/// A set of lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mask {
    lanes: [u32; MAX_CHUNKS],
    /// Which words of `lanes` are not zero.
    chunks: u32,
}

impl Mask {
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.chunks == 0
    }

    /// The chunks that have a lane in the set.
    #[inline(always)]
    pub(crate) fn chunks(&self) -> Ones {
        Ones(self.chunks)
    }

    /// A bit for each lane of `chunk`.
    #[inline(always)]
    pub(crate) fn bits(&self, chunk: usize) -> u32 {
        self.lanes[chunk % MAX_CHUNKS]
    }

    #[inline(always)]
    pub(crate) fn contains(&self, lane: usize) -> bool {
        self.bits(lane / WIDTH) >> (lane % WIDTH) & 1 != 0
    }

    #[inline(always)]
    pub(crate) fn chunk_count(&self) -> u32 {
        self.chunks.count_ones()
    }

    /// How many lanes it has.
    pub(crate) fn count(&self) -> usize {
        self.lanes.iter().map(|bits| bits.count_ones()).sum::<u32>() as usize
    }

    /// Its bits within `lanes`, chunk by chunk.
    fn bits_in(&self, lanes: Range<usize>) -> impl Iterator<Item = u32> {
        bits_of(lanes).map(|(chunk, bits)| self.bits(chunk) & bits)
    }

    pub(crate) fn add_range(&mut self, lanes: Range<usize>) {
        bits_of(lanes).for_each(|(chunk, bits)| self.add(chunk, bits));
    }

    /// How many of `lanes` it has.
    pub(crate) fn count_in(&self, lanes: Range<usize>) -> usize {
        self.bits_in(lanes).map(u32::count_ones).sum::<u32>() as usize
    }

    pub(crate) fn has_any_of(&self, lanes: Range<usize>) -> bool {
        self.bits_in(lanes).any(|bits| bits != 0)
    }

    /// Its lanes that are not in `other`.
    pub(crate) fn without(&self, other: &Self) -> Self {
        let mut rest = Self::default();
        self.chunks().for_each(|chunk| rest.add(chunk, self.bits(chunk) & !other.bits(chunk)));
        rest
    }

    /// Its lanes that have a bit in `chosen`, and the others.
    #[inline(always)]
    pub(crate) fn split<S: Simd>(&self, simd: S, chosen: [u32; MAX_CHUNKS]) -> [Self; 2] {
        let (own, chosen) = (Halves::of(simd, self.lanes), Halves::of(simd, chosen));
        [Self::of(own & chosen), Self::of(own ^ own & chosen)]
    }

    #[inline(always)]
    fn of<S: Simd>(lanes: Halves<S>) -> Self {
        Self { lanes: lanes.into(), chunks: lanes.nonzero_lanes() }
    }

    /// Adds the lanes of `chunk` that have a bit in `bits`.
    #[inline(always)]
    pub(crate) fn add(&mut self, chunk: usize, bits: u32) {
        self.lanes[chunk] |= bits;
        self.chunks |= u32::from(bits != 0) << chunk;
    }

    #[inline(always)]
    pub(crate) fn join(&mut self, other: &Self) {
        self.lanes = each(|chunk| self.lanes[chunk] | other.lanes[chunk]);
        self.chunks |= other.chunks;
    }

    /// Its lanes, lowest first.
    #[inline(always)]
    pub(crate) fn lanes(&self) -> Lanes<'_> {
        Lanes { mask: self, chunks: self.chunks(), chunk: 0, bits: Ones(0) }
    }

    #[inline]
    pub(crate) fn first(&self) -> Option<usize> {
        self.lanes().next()
    }

    pub(crate) fn last(&self) -> Option<usize> {
        let chunk = self.chunks.checked_ilog2()? as usize;
        Some(chunk * WIDTH + self.bits(chunk).ilog2() as usize)
    }
}

/// Each chunk that has some of `lanes`, with a bit for each of those.
fn bits_of(lanes: Range<usize>) -> impl Iterator<Item = (usize, u32)> {
    let below = |lane: usize, chunk: usize| ((1u64 << lane.saturating_sub(chunk * WIDTH).min(WIDTH)) - 1) as u32;
    let chunks = lanes.start / WIDTH..lanes.end.div_ceil(WIDTH);
    chunks.map(move |chunk| (chunk, below(lanes.end, chunk) & !below(lanes.start, chunk)))
}

impl FromIterator<usize> for Mask {
    fn from_iter<I: IntoIterator<Item = usize>>(lanes: I) -> Self {
        let mut mask = Self::default();
        lanes.into_iter().for_each(|lane| mask.add(lane / WIDTH, 1 << (lane % WIDTH)));
        mask
    }
}

/// The lanes of a [`Mask`]. Its `for_each` is two plain loops, and faster than `next`.
#[derive(Clone)]
pub(crate) struct Lanes<'a> {
    mask: &'a Mask,
    chunks: Ones,
    chunk: usize,
    bits: Ones,
}

impl Iterator for Lanes<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.bits.0 == 0 {
            self.chunk = self.chunks.next()?;
            self.bits = Ones(self.mask.bits(self.chunk));
        }
        Some(self.chunk * WIDTH + self.bits.next()?)
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, usize) -> B>(mut self, mut folded: B, mut visit: F) -> B {
        loop {
            for lane in self.bits {
                folded = visit(folded, self.chunk % MAX_CHUNKS * WIDTH + lane);
            }
            let Some(chunk) = self.chunks.next() else { return folded };
            (self.chunk, self.bits) = (chunk, Ones(self.mask.bits(chunk)));
        }
    }
}
