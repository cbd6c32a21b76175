//! An image during a dispatch, and where its texels lie.

use super::format::Channel;
use super::{Image, MAX_LEVELS, Sampler, TexelFormat, Texels};
use crate::machine::{Chunk, HALF, Region, Vectors, WIDTH, each};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u32x16};
use std::cell::Cell;

/// The offset of a texel that is not there. It is in no region.
pub(crate) const OUTSIDE: u32 = u32::MAX;

/// What the caller has said of a slot besides its bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Description {
    pub image: Option<Image>,
    pub sampler: Option<Sampler>,
}

/// A texel's x, y, z, layer, sample and level.
pub(crate) type Position = [u32; 6];

/// The extent of each of `levels`, which the image must have, along an axis where the first has `extent`.
#[inline(always)]
pub(super) fn level_extent<S: Simd>(simd: S, extent: u32, levels: u32x16<S>) -> u32x16<S> {
    (u32x16::splat(simd, extent) >> levels).max(1)
}

/// The image and the sampler of a region, during a dispatch.
#[derive(Clone)]
pub(crate) struct View {
    pub image: Image,
    pub sampler: Sampler,
    /// The offset of each level.
    starts: [u32; MAX_LEVELS],
    pub(super) channels: Vec<Channel>,
}

impl View {
    pub(crate) const NONE: Self = Self {
        image: Image { format: TexelFormat::R32Uint, size: [0; 3], layers: 0, levels: 0, samples: 0 },
        sampler: Sampler::LINEAR,
        starts: [0; MAX_LEVELS],
        channels: Vec::new(),
    };

    /// The view of a slot that [`Expected::admit`](super::Expected::admit) has let through.
    pub(crate) fn new(Description { image, sampler }: Description) -> Self {
        let (image, mut starts) = (image.unwrap_or(Self::NONE.image), [0u32; MAX_LEVELS]);
        for level in 1..image.levels as usize {
            starts[level] = starts[level - 1].wrapping_add(image.level_bytes(level as u32 - 1) as u32);
        }
        Self { image, sampler: sampler.unwrap_or_default(), starts, channels: image.format.channels().collect() }
    }

    #[inline]
    pub(crate) fn has_image(&self) -> bool {
        self.image.levels != 0
    }

    /// What each part of a [`Position`] must be below, in `level`.
    #[inline]
    pub(crate) fn limits(&self, level: u32) -> Position {
        let [width, height, depth] = if level < self.image.levels { self.image.level_size(level) } else { [0; 3] };
        [width, height, depth, self.image.layers, self.image.samples, self.image.levels]
    }

    /// The offset of the first texel of each of `levels`.
    #[inline(always)]
    pub(super) fn starts<S: Simd>(&self, simd: S, levels: u32x16<S>) -> u32x16<S> {
        let mut starts = u32x16::splat(simd, 0);
        for level in 1..self.image.levels {
            if !levels.simd_ge(level).any_true() {
                break;
            }
            starts = levels.simd_eq(level).select(u32x16::splat(simd, self.starts[level as usize]), starts);
        }
        starts
    }

    /// Reads the texel at each of `offsets`. One that is [`OUTSIDE`] is zero in every channel.
    pub(crate) fn load(&self, vectors: Vectors, region: &Region<'_>, offsets: &Chunk, texels: &mut Texels) {
        let (format, mut words) = (self.image.format, [[0; WIDTH]]);
        vectors.run(
            #[inline(always)]
            move || {
                for (index, channel) in texels.iter_mut().enumerate().skip(self.channels.len()) {
                    let blank = format.blank()[index];
                    *channel = each(|lane| if offsets[lane] == OUTSIDE { 0 } else { blank });
                }
                for &channel in &self.channels {
                    if channel.starts_word() {
                        format.fetch(region, std::slice::from_ref(offsets), channel, &mut words);
                    }
                    texels[channel.index] = channel.decode(&words[0]);
                }
            },
        );
    }

    /// The offset of the texel at each lane's [`Position`], or [`OUTSIDE`].
    pub(crate) fn offsets(&self, vectors: Vectors, position: [&Cell<Chunk>; 6]) -> Chunk {
        let (image, mut offsets) = (&self.image, [0; WIDTH]);
        dispatch!(vectors.0, simd => for start in [0, HALF] {
            let levels = u32x16::from_slice(simd, &position[5].get()[start..start + HALF]);
            let (mut texel, mut is_inside) = (u32x16::splat(simd, 0), levels.simd_lt(image.levels));
            let levels = is_inside.select(levels, texel);
            // From the layer, which varies slowest, to the sample.
            for part in [3, 2, 1, 0, 4] {
                let index = u32x16::from_slice(simd, &position[part].get()[start..start + HALF]);
                let count = match image.size.get(part) {
                    Some(&extent) => level_extent(simd, extent, levels),
                    None => u32x16::splat(simd, if part == 3 { image.layers } else { image.samples }),
                };
                (texel, is_inside) = (texel * count + index, is_inside & index.simd_lt(count));
            }
            let offset = texel * image.format.bytes() + self.starts(simd, levels);
            is_inside.select(offset, u32x16::splat(simd, OUTSIDE)).store_slice(&mut offsets[start..start + HALF]);
        });
        offsets
    }
}
