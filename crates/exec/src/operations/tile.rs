//! The accumulator of a [`Fused`](super::Fused) step.
//!
//! Everything here changes it in place, one vector at a time, and is inlined. Otherwise the compiler copies the whole of
//! it between registers at each instruction, which takes three times as long.

use crate::batch::{Chunk, HALF, Pair, Row};
use fearless_simd::prelude::*;
use fearless_simd::u32x16;

/// The vectors in a pair of chunks.
const VECTORS: usize = 4;

/// A word for each lane of `N` pairs of chunks.
pub(super) struct Tile<S: Simd, const N: usize>([[u32x16<S>; VECTORS]; N]);

/// Where the words of a tile are in memory.
#[derive(Clone, Copy)]
pub(super) struct Source<'a, const N: usize> {
    row: Row<'a>,
    /// Its pairs, unless the row is uniform.
    pairs: [&'a Pair; N],
}

#[inline(always)]
fn read<S: Simd>(simd: S, pair: &Pair, index: usize) -> u32x16<S> {
    u32x16::from_slice(simd, &pair[index / 2].get()[index % 2 * HALF..][..HALF])
}

impl<S: Simd, const N: usize> Tile<S, N> {
    #[inline(always)]
    pub(super) fn new(simd: S) -> Self {
        Self([[u32x16::splat(simd, 0); VECTORS]; N])
    }

    #[inline(always)]
    pub(super) fn simd(&self) -> S {
        self.0[0][0].simd
    }

    #[inline(always)]
    pub(super) fn is_zero(&self) -> bool {
        let mut any = self.0[0][0];
        for pair in 0..N {
            for index in 0..VECTORS {
                any |= self.0[pair][index];
            }
        }
        any.simd_eq(0).all_true()
    }

    /// For both chunks of a pair, a bit for each lane that is not zero.
    #[inline(always)]
    pub(super) fn nonzero_lanes(&self, pair: usize) -> [u32; 2] {
        let mut lanes = [0; 2];
        for index in 0..VECTORS {
            lanes[index / 2] |= (self.0[pair][index].simd_ne(0).to_bitmask() as u32) << (index % 2 * HALF);
        }
        lanes
    }

    #[inline(always)]
    pub(super) fn map(&mut self, function: impl Fn(u32x16<S>) -> u32x16<S>) {
        for pair in 0..N {
            for index in 0..VECTORS {
                self.0[pair][index] = function(self.0[pair][index]);
            }
        }
    }

    /// Sets it to a function of itself and an operand.
    #[inline(always)]
    pub(super) fn combine(&mut self, operand: Source<'_, N>, function: impl Fn(u32x16<S>, u32x16<S>) -> u32x16<S>) {
        let simd = self.simd();
        if let Some(word) = operand.row.uniform() {
            let operand = u32x16::splat(simd, word);
            return self.map(
                #[inline(always)]
                |own| function(own, operand),
            );
        }
        for pair in 0..N {
            for index in 0..VECTORS {
                self.0[pair][index] = function(self.0[pair][index], read(simd, operand.pairs[pair], index));
            }
        }
    }

    /// Sets it to a function of itself and two operands.
    #[inline(always)]
    pub(super) fn combine_two(
        &mut self,
        [first, second]: [Source<'_, N>; 2],
        function: impl Fn([u32x16<S>; 3]) -> u32x16<S>,
    ) {
        let simd = self.simd();
        for pair in 0..N {
            for chunk in 0..2 {
                let operands = [first.chunk(pair, chunk), second.chunk(pair, chunk)];
                for half in 0..2 {
                    let own = &mut self.0[pair][2 * chunk + half];
                    let first = u32x16::from_slice(simd, &operands[0][half * HALF..][..HALF]);
                    *own = function([*own, first, u32x16::from_slice(simd, &operands[1][half * HALF..][..HALF])]);
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn load(&mut self, source: Source<'_, N>) {
        self.combine(
            source,
            #[inline(always)]
            |_, operand| operand,
        );
    }

    #[inline(always)]
    pub(super) fn store(&self, target: Source<'_, N>) {
        if target.row.is_uniform() {
            return target.row.chunk(0).set(bytemuck::cast([<[u32; HALF]>::from(self.0[0][0]); 2]));
        }
        for pair in 0..N {
            for chunk in 0..2 {
                let halves: [[u32; HALF]; 2] = [self.0[pair][2 * chunk].into(), self.0[pair][2 * chunk + 1].into()];
                target.pairs[pair][chunk].set(bytemuck::cast(halves));
            }
        }
    }
}

impl<'a, const N: usize> Source<'a, N> {
    /// The pairs with these numbers in `row`.
    #[inline(always)]
    pub(super) fn new(row: Row<'a>, numbers: [usize; N]) -> Self {
        let mut pairs = [row.pair(0); N];
        for index in 0..N {
            pairs[index] = row.pair(numbers[index]);
        }
        Self { row, pairs }
    }

    #[inline(always)]
    fn chunk(self, pair: usize, chunk: usize) -> Chunk {
        if self.row.is_uniform() { self.row.chunk(0) } else { &self.pairs[pair][chunk] }.get()
    }
}
