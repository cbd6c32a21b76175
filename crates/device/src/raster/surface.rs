//! The memory of targets: cut into bands, and read and written a block at a time.

use super::plan::Plan;
use super::{BAND_ROWS, BLOCK_LANES, BLOCK_WIDTH, BlockWords, LANE_X, LANE_Y, MAX_SAMPLES, TOP_ROW, lanes_of};
use crate::memory::Bytes;
use fearless_simd::prelude::*;
use fearless_simd::{Bytes as _, mask32x16, u8x64, u32x16};

/// The bytes of one row of a block whose texels are words.
const ROW_BYTES: usize = 4 * BLOCK_WIDTH;

const VECTOR_BYTES: usize = 4 * BLOCK_LANES;

/// For each byte of a block's words, the byte of its row that holds it for the first of four samples.
const FIRST_SAMPLES: [u8; VECTOR_BYTES] = {
    let (mut picks, mut byte) = ([0; VECTOR_BYTES], 0);
    while byte < VECTOR_BYTES {
        picks[byte] = (LANE_X[byte / 4] as usize * 4 * MAX_SAMPLES + byte % 4) as u8;
        byte += 1;
    }
    picks
};

/// For each byte of the four vectors of a block's samples, the byte of its words that belongs to the same pixel.
const LANES_OF_SAMPLES: [[u8; VECTOR_BYTES]; 4] = {
    let (mut picks, mut byte) = ([[0; VECTOR_BYTES]; 4], 0);
    while byte < 4 * VECTOR_BYTES {
        let (column, row) = (byte / (4 * MAX_SAMPLES) % BLOCK_WIDTH, byte / (2 * VECTOR_BYTES));
        picks[byte / VECTOR_BYTES][byte % VECTOR_BYTES] =
            ((column / 2 * 4 + row * 2 + column % 2) * 4 + byte % 4) as u8;
        byte += 1;
    }
    picks
};

/// Some rows of one target.
pub(super) struct Surface<'a> {
    bytes: Bytes<'a>,
    /// The row that `bytes` start with, counted through all layers for a whole target and in its layer for a band.
    top: usize,
    height: usize,
    pitch: usize,
    texel_bytes: usize,
    pixel_bytes: usize,
}

/// One sample of each lane of the block whose first pixel is at `x` and `y`.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub x: u32,
    pub y: u32,
    pub sample: usize,
}

impl Surface<'_> {
    #[inline(always)]
    fn start(&self, Spot { x, y, sample }: Spot) -> usize {
        (y as usize - self.top) * self.pitch + x as usize * self.pixel_bytes + sample * self.texel_bytes
    }

    #[inline(always)]
    fn offset(&self, lane: usize) -> usize {
        LANE_Y[lane] as usize * self.pitch + LANE_X[lane] as usize * self.pixel_bytes
    }

    /// Whether each row of the block at `start` is one run of words that can be read whole, even past the target's edge.
    #[inline(always)]
    fn has_plain_rows(&self, start: usize) -> bool {
        (self.pixel_bytes == 4) & (self.texel_bytes == 4) & (start + self.pitch + ROW_BYTES <= self.bytes.get().len())
    }

    #[inline(always)]
    fn read_rows(&self, start: usize) -> BlockWords {
        let row = |start: usize| bytemuck::pod_read_unaligned::<[u64; 4]>(&self.bytes.get()[start..start + ROW_BYTES]);
        let ([a, b, c, d], [e, f, g, h]) = (row(start), row(start + self.pitch));
        bytemuck::cast([a, e, b, f, c, g, d, h])
    }

    #[inline(always)]
    fn write_rows(&mut self, start: usize, words: BlockWords) {
        let ([a, e, b, f, c, g, d, h], pitch): ([u64; 8], _) = (bytemuck::cast(words), self.pitch);
        let bytes = self.bytes.get_mut();
        bytes[start..start + ROW_BYTES].copy_from_slice(bytemuck::bytes_of(&[a, b, c, d]));
        bytes[start + pitch..start + pitch + ROW_BYTES].copy_from_slice(bytemuck::bytes_of(&[e, f, g, h]));
    }

    /// As [`has_plain_rows`](Self::has_plain_rows), where each pixel is four samples of a word.
    #[inline(always)]
    fn has_rows_of_samples(&self, spot: Spot) -> bool {
        let end = self.start(Spot { sample: 0, ..spot }) + self.pitch + MAX_SAMPLES * ROW_BYTES;
        (self.pixel_bytes == 4 * MAX_SAMPLES) & (self.texel_bytes == 4) & (end <= self.bytes.get().len())
    }

    /// Where one of the four vectors starts that the samples of the block at `spot` make: two for each row.
    #[inline(always)]
    fn vector_start(&self, spot: Spot, vector: usize) -> usize {
        self.start(Spot { sample: 0, ..spot }) + vector / 2 * self.pitch + vector % 2 * VECTOR_BYTES
    }

    #[inline(always)]
    fn vector<S: Simd>(&self, simd: S, spot: Spot, vector: usize) -> u32x16<S> {
        u8x64::from_slice(simd, &self.bytes.get()[self.vector_start(spot, vector)..][..VECTOR_BYTES]).bitcast()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read_samples<S: Simd>(&self, simd: S, spot: Spot) -> BlockWords {
        let picks = u8x64::from_slice(simd, &FIRST_SAMPLES) + 4 * spot.sample as u8;
        let top = self.vector(simd, spot, 0).concat_swizzle_dyn(self.vector(simd, spot, 1), picks);
        let bottom = self.vector(simd, spot, 2).concat_swizzle_dyn(self.vector(simd, spot, 3), picks);
        mask32x16::from_bitmask(simd, TOP_ROW.into()).select(top, bottom).into()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_samples<S: Simd>(&mut self, simd: S, spot: Spot, (lanes, bits): (u16, u32), new: BlockWords) {
        let (new, none) = (u32x16::from_slice(simd, &new), u32x16::splat(simd, 0));
        let changed = mask32x16::from_bitmask(simd, lanes.into()).select(u32x16::splat(simd, bits), none);
        let of_sample = mask32x16::from_bitmask(simd, 0x1111 << spot.sample);
        for (vector, picks) in LANES_OF_SAMPLES.iter().enumerate() {
            let picks = u8x64::from_slice(simd, picks);
            let start = self.vector_start(spot, vector);
            let changed = of_sample.select(changed.swizzle_dyn(picks), none);
            let merged = self.vector(simd, spot, vector) & !changed | new.swizzle_dyn(picks) & changed;
            merged.bitcast::<u8x64<S>>().store_slice(&mut self.bytes.get_mut()[start..][..VECTOR_BYTES]);
        }
    }

    /// How many words a texel has.
    #[inline(always)]
    pub(super) fn words(&self) -> usize {
        self.texel_bytes.div_ceil(4)
    }

    /// One `word` of the texels of `lanes`. It is arbitrary in the other lanes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn load<S: Simd>(&self, simd: S, spot: Spot, word: usize, lanes: u16) -> BlockWords {
        let start = self.start(spot) + 4 * word;
        match self.texel_bytes - 4 * word {
            _ if self.has_plain_rows(start) => self.read_rows(start),
            _ if self.has_rows_of_samples(spot) => self.read_samples(simd, spot),
            1 => self.load_each::<1>(start, lanes),
            2 => self.load_each::<2>(start, lanes),
            3 => self.load_each::<3>(start, lanes),
            _ => self.load_each::<4>(start, lanes),
        }
    }

    #[inline(never)]
    fn load_each<const BYTES: usize>(&self, start: usize, lanes: u16) -> BlockWords {
        let (bytes, mut words) = (&self.bytes.get()[start..], [[0; 4]; BLOCK_LANES]);
        lanes_of(lanes).for_each(|lane| words[lane][..BYTES].copy_from_slice(&bytes[self.offset(lane)..][..BYTES]));
        words.map(u32::from_le_bytes)
    }

    /// Replaces the `bits` of one `word` of the texels of `lanes`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn store<S: Simd>(
        &mut self,
        simd: S,
        spot: Spot,
        word: usize,
        (lanes, bits): (u16, u32),
        new: BlockWords,
    ) {
        let start = self.start(spot) + 4 * word;
        if !self.has_plain_rows(start) {
            return match self.texel_bytes - 4 * word {
                _ if self.has_rows_of_samples(spot) => self.write_samples(simd, spot, (lanes, bits), new),
                1 => self.store_each::<1>(start, lanes, bits, &new),
                2 => self.store_each::<2>(start, lanes, bits, &new),
                3 => self.store_each::<3>(start, lanes, bits, &new),
                _ => self.store_each::<4>(start, lanes, bits, &new),
            };
        } else if lanes == u16::MAX && bits == u32::MAX {
            return self.write_rows(start, new);
        }
        let old = u32x16::from_slice(simd, &self.read_rows(start));
        let merged = old & !bits | u32x16::from_slice(simd, &new) & bits;
        self.write_rows(start, mask32x16::from_bitmask(simd, lanes.into()).select(merged, old).into());
    }

    #[inline(never)]
    fn store_each<const BYTES: usize>(&mut self, start: usize, lanes: u16, bits: u32, new: &BlockWords) {
        for lane in lanes_of(lanes) {
            let (offset, mut old) = (start + self.offset(lane), [0; 4]);
            let own = &mut self.bytes.get_mut()[offset..offset + BYTES];
            old[..BYTES].copy_from_slice(own);
            own.copy_from_slice(&(u32::from_le_bytes(old) & !bits | new[lane] & bits).to_le_bytes()[..BYTES]);
        }
    }
}

/// The whole of each of [`Plan::targets`].
pub(super) struct Planes<'a>(Vec<Surface<'a>>);

impl<'a> Planes<'a> {
    /// The next of `loans` are those of the targets.
    pub(super) fn new(plan: &Plan<'_>, loans: &mut impl Iterator<Item = Bytes<'a>>) -> Self {
        let surfaces = plan.targets.iter().zip(loans).map(|(target, bytes)| {
            let (image, texel_bytes) = (target.view.image(), target.view.image().format.bytes() as usize);
            let pixel_bytes = texel_bytes * image.samples as usize;
            let height = image.size[1] as usize;
            let pitch = pixel_bytes * image.size[0] as usize;
            Surface { bytes, top: 0, height, pitch, texel_bytes, pixel_bytes }
        });
        Self(surfaces.collect())
    }

    /// The same targets, for cutting into bands.
    pub(super) fn reborrow(&mut self) -> Planes<'_> {
        let surfaces = self.0.iter_mut().map(|surface| {
            let bytes = match &mut surface.bytes {
                Bytes::Read(bytes) => Bytes::Read(bytes),
                Bytes::Write(bytes) => Bytes::Write(bytes),
            };
            Surface { bytes, ..*surface }
        });
        Planes(surfaces.collect())
    }

    /// Takes away the band that starts at row `top` of `layer`, and drops all the rows before it.
    pub(super) fn cut(&mut self, layer: u32, top: u32) -> Vec<Surface<'a>> {
        let bands = self.0.iter_mut().map(|rest| {
            let first = layer as usize * rest.height + top as usize;
            let rows = BAND_ROWS as usize;
            let rows = rows.min(rest.height - top as usize);
            rest.bytes.take((first - std::mem::replace(&mut rest.top, first + rows)) * rest.pitch);
            Surface { bytes: rest.bytes.take(rows * rest.pitch), top: top as usize, ..*rest }
        });
        bands.collect()
    }
}
