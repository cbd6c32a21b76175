//! Copies with scaling and conversion, by the Vulkan specification's "Image Copies with Scaling".
//!
//! The filter is separable, so each row of the destination first blends whole rows of the source, and then picks and
//! blends within that one row.

use super::{Rows, TexelBox};
use crate::error::require;
use crate::lending::{Usage, lend_pair};
use crate::{Device, Result, TextureView};
use fearless_simd::{Level, dispatch};
use spirvkit_exec::{Filter, TexelFormat};
use std::ops::Range;

/// The texels that are converted at a time.
const RUN: usize = 32;

/// The two source texels that one destination texel lies between along an axis, and the weight of the second.
#[derive(Clone, Copy)]
struct Tap {
    near: usize,
    far: usize,
    weight: f32,
}

/// The taps of the destination texels between the bounds `to`, in ascending order, in a source of `length`.
fn taps(from: [i32; 2], to: [i32; 2], length: u32, blends: bool) -> Vec<Tap> {
    let [from_start, from_end] = from.map(f64::from);
    let [to_start, to_end] = to.map(f64::from);
    let inside = |index: f64| index.clamp(0.0, f64::from(length - 1)) as usize;
    let tap = |texel: i32| {
        let point = from_start + (f64::from(texel) + 0.5 - to_start) * (from_end - from_start) / (to_end - to_start);
        let point = if blends { point - 0.5 } else { point.floor() };
        Tap { near: inside(point.floor()), far: inside(point.ceil()), weight: (point - point.floor()) as f32 }
    };
    (to[0].min(to[1])..to[0].max(to[1])).map(tap).collect()
}

impl Tap {
    /// Its texels that count, each with its weight.
    fn parts(self) -> impl Iterator<Item = (usize, f32)> {
        [(self.near, 1.0 - self.weight), (self.far, self.weight)].into_iter().filter(|part| part.1 != 0.0)
    }

    #[inline(always)]
    fn pick(self, row: &[u32]) -> u32 {
        let (near, far) = (f32::from_bits(row[self.near]), f32::from_bits(row[self.far]));
        if self.weight == 0.0 { row[self.near] } else { (near * (1.0 - self.weight) + far * self.weight).to_bits() }
    }
}

struct Blit<'a> {
    texels: &'a [u8],
    from_format: TexelFormat,
    to_format: TexelFormat,
    /// The width and the height of the source.
    size: [usize; 2],
    /// The columns of the source that count, and the taps of a row, which count from the first of them.
    columns: Range<usize>,
    taps: Vec<Tap>,
    /// Each channel of those columns, blended between rows and slices.
    blended: [Vec<[u32; RUN]>; 4],
}

impl Blit<'_> {
    /// Makes a row of the source, times `weight`, the blended one, or `adds` it to that.
    #[inline(always)]
    fn take_row(&mut self, [y, z]: [usize; 2], weight: f32, adds: bool) {
        let bytes = self.from_format.bytes() as usize;
        let first = (z * self.size[1] + y) * self.size[0];
        let row = &self.texels[(first + self.columns.start) * bytes..(first + self.columns.end) * bytes];
        for (run, texels) in row.chunks(RUN * bytes).enumerate() {
            for (blended, words) in self.blended.iter_mut().zip(self.from_format.read::<RUN>(texels)) {
                for (own, word) in blended[run].iter_mut().zip(words) {
                    let sum = f32::from_bits(word) * weight + if adds { f32::from_bits(*own) } else { 0.0 };
                    *own = if weight == 1.0 && !adds { word } else { sum.to_bits() };
                }
            }
        }
    }

    #[inline(always)]
    fn draw_row(&mut self, row: Tap, slice: Tap, destination: &mut [u8]) {
        let sources = slice.parts().flat_map(|(z, outer)| row.parts().map(move |(y, inner)| ([y, z], outer * inner)));
        for (index, (source, weight)) in sources.enumerate() {
            self.take_row(source, weight, index != 0);
        }
        for (taps, texels) in self.taps.chunks(RUN).zip(destination.chunks_mut(RUN * self.to_format.bytes() as usize)) {
            let mut channels = [[0; RUN]; 4];
            for (words, blended) in channels.iter_mut().zip(&self.blended) {
                words.iter_mut().zip(taps).for_each(|(word, tap)| *word = tap.pick(blended.as_flattened()));
            }
            self.to_format.write(&channels, texels);
        }
    }
}

impl Device {
    /// Scales the box between two corners of one view to that between two corners of another, and converts its format.
    /// Corners in the opposite order mirror it. Integers are never blended.
    ///
    /// # Errors
    ///
    /// If the destination is compressed or outside its view, either has samples, or only one has integers.
    pub fn blit(
        &self,
        (from, from_corners): (&TextureView, [[i32; 3]; 2]),
        (to, to_corners): (&TextureView, [[i32; 3]; 2]),
        filter: Filter,
    ) -> Result<()> {
        let decompressed = from.decompressed()?;
        let from = decompressed.as_ref().unwrap_or(from);
        let source = from.image();
        let destination = to.image();
        let all = TexelBox::all_of(from).size;
        let is_alike =
            source.format.is_integer() == destination.format.is_integer() && !destination.format.is_compressed();
        require!(
            is_alike && source.samples * destination.samples == 1,
            "a {source} cannot be blitted to a {destination}"
        );
        let offset = [0, 1, 2].map(|axis| to_corners[0][axis].min(to_corners[1][axis]) as u32);
        let size = [0, 1, 2].map(|axis| to_corners[0][axis].abs_diff(to_corners[1][axis]));
        let rows = Rows::in_view(to, TexelBox { offset, size })?;
        let [mut taps, row_taps, slice_taps] = [0, 1, 2].map(|axis| {
            let blends = filter == Filter::Linear && !source.format.is_integer() && (axis < 2 || source.layers == 1);
            taps(from_corners.map(|it| it[axis]), to_corners.map(|it| it[axis]), all[axis], blends)
        });
        let first = taps.iter().map(|tap| tap.near).min().unwrap_or(0);
        let columns = first..taps.iter().map(|tap| tap.far + 1).max().unwrap_or(0);
        taps.iter_mut().for_each(|tap| (tap.near, tap.far) = (tap.near - first, tap.far - first));
        lend_pair(from.first_level(Usage::Read), to.first_level(Usage::Write), |texels, to| {
            let blended = std::array::from_fn(|_| vec![[0; RUN]; columns.len().div_ceil(RUN)]);
            let from_format = source.format;
            let to_format = destination.format;
            let size = [all[0] as usize, all[1] as usize];
            let mut blit = Blit { texels, from_format, to_format, size, columns, taps, blended };
            let sources = slice_taps.iter().flat_map(|&slice| row_taps.iter().map(move |&row| (row, slice)));
            for ((row, slice), bytes) in sources.zip(rows.ranges()) {
                dispatch!(Level::new(), _simd => blit.draw_row(row, slice, &mut to[bytes]));
            }
        })
    }
}
