//! A fast bilinear filter for the *usual* texture, which has two axes, no border, and four 8-bit `Unorm` channels.
//!
//! It gives what the general filter in `sampling` does, but keeps a vector's corners in registers, and reads the two
//! texels of each row with one load, since reading memory lane by lane is most of the cost.

use super::footprint::{Filtering, Points};
use super::sampling::Sampling;
use super::view::level_extent;
use super::{AddressMode, Texels};
use crate::batch::{Chunk, HALF, Ones, WIDTH, Words};
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};

/// For each lane, the texel at a position and the one after it.
type Pairs = [[u32; 2]; WIDTH];

/// Reads the pair at each of `positions`. What is outside `words` is zero.
///
/// It stays apart from vector code, whose gather instructions are slower than this loop.
#[inline(never)]
fn read_pairs(words: &[u32], positions: &[Chunk; 2], pairs: &mut [Pairs; 2]) {
    let last_pair = words.len().saturating_sub(1);
    for (&position, pair) in positions.as_flattened().iter().zip(pairs.as_flattened_mut()) {
        let position = position as usize;
        *pair = if position < last_pair { [words[position], words[position + 1]] } else { last_texel(words, position) };
    }
}

#[cold]
fn last_texel(words: &[u32], position: usize) -> [u32; 2] {
    [words.get(position).copied().unwrap_or(0), 0]
}

/// The working memory of the filter. Its arrays have the near and the far row.
#[derive(Default)]
pub(super) struct Rows {
    /// The word of the near texel, and of the far one.
    near: [Chunk; 2],
    far: [Chunk; 2],
    pairs: [Pairs; 2],
}

impl<'a> Sampling<'a> {
    /// The words of the image, if it is the usual texture.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn usual_words(&self) -> Option<&'a [u32]> {
        let (request, format) = (self.request, self.view.image.format);
        let is_usual = request.axes == 2
            && !request.is_cube
            && request.reference.is_none()
            && format.is_four_bytes_of_fractions()
            && self.sampler.address[0] != AddressMode::ClampToBorder
            && self.sampler.address[1] != AddressMode::ClampToBorder;
        if let (Words::Fixed(words), true) = (self.region.words, is_usual) { Some(words) } else { None }
    }

    /// Filters one level of the usual texture, whose `words` these are, into `result`, or `adds` it to what is there.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn filter_usual<S: Simd>(
        &self,
        simd: S,
        (words, rows): (&[u32], &mut Rows),
        (points, filtering): (&Points, &Filtering<'_>),
        adds: bool,
        result: &mut Texels,
    ) {
        let (image, zero) = (&self.view.image, f32x16::splat(simd, 0.0));
        // The lanes whose far texel counts and is not the next word, as where the texture repeats.
        let (mut weights, mut apart) = ([[zero; 4]; 2], 0);
        for (start, weights) in [0, HALF].into_iter().zip(&mut weights) {
            let half = start..start + HALF;
            let levels = u32x16::from_slice(simd, &filtering.levels[half.clone()]);
            let blends = f32x16::from_slice(simd, &filtering.blends[half.clone()]);
            let (s, t) = (&points.coordinates[0][half.clone()], &points.coordinates[1][half.clone()]);
            let x = self.span(
                simd,
                (0, start),
                f32x16::from_slice(simd, s),
                level_extent(simd, image.size[0], levels),
                blends,
            );
            let y = self.span(
                simd,
                (1, start),
                f32x16::from_slice(simd, t),
                level_extent(simd, image.size[1], levels),
                blends,
            );
            let first_row = u32x16::from_slice(simd, &points.layers[half.clone()]) * y.size;
            let first_word = self.view.starts(simd, levels) >> 2;
            let share = f32x16::from_slice(simd, &filtering.share[half.clone()]);
            for side in 0..2 {
                let row = (first_row + y.index[side]) * x.size + first_word;
                let weight = share * y.weight[side];
                (row + x.index[0]).store_slice(&mut rows.near[side][half.clone()]);
                (row + x.index[1]).store_slice(&mut rows.far[side][half.clone()]);
                (weights[2 * side], weights[2 * side + 1]) = (weight * x.weight[0], weight * x.weight[1]);
            }
            apart |= ((x.index[1].simd_ne(x.index[0] + 1) & x.weight[1].simd_ne(0.0)).to_bitmask() as u32) << start;
        }
        read_pairs(words, &rows.near, &mut rows.pairs);
        for lane in Ones(apart & self.lanes) {
            for (pairs, far) in rows.pairs.iter_mut().zip(&rows.far) {
                pairs[lane][1] = words.get(far[lane] as usize).copied().unwrap_or(0);
            }
        }
        for (start, weights) in [0, HALF].into_iter().zip(&weights) {
            let mut totals = [zero; 4];
            for (pairs, weights) in rows.pairs.iter().zip(weights.as_chunks::<2>().0) {
                let (low, high) = pairs[start..start + HALF].as_flattened().split_at(HALF);
                let (near, far) = u32x16::from_slice(simd, low).deinterleave(u32x16::from_slice(simd, high));
                add_bytes(&mut totals, near, weights[0]);
                add_bytes(&mut totals, far, weights[1]);
            }
            for (total, channel) in totals.iter().zip(image.format.channels()) {
                let own: &mut [f32] = bytemuck::cast_slice_mut(&mut result[channel.index % 4][start..start + HALF]);
                let value = *total / 255.0;
                if adds { value + f32x16::from_slice(simd, own) } else { value }.store_slice(own);
            }
        }
    }
}

/// Adds each byte of `texels`, times `weight`, to its total.
#[inline(always)]
fn add_bytes<S: Simd>(totals: &mut [f32x16<S>; 4], texels: u32x16<S>, weight: f32x16<S>) {
    for (byte, total) in totals.iter_mut().enumerate() {
        *total += weight * (texels >> (8 * byte as u32) & 0xff).bitcast::<i32x16<S>>().to_float::<f32x16<S>>();
    }
}
