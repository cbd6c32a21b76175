//! An image during a dispatch, and where its texels lie.

use super::{Image, MAX_LEVELS, Sampler, TexelFormat, Texels};
use crate::batch::{Chunk, HALF, Region, Vectors, WIDTH, each};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u32x16};
use std::cell::Cell;

/// The offset of a texel that is not there. It is in no region.
pub(crate) const OUTSIDE: u32 = u32::MAX;

/// Where one channel of an [`ImageView`] comes from.
///
/// See the [example of `ImageView`](crate::ImageView).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Swizzle {
    /// The texel's red.
    Red,
    /// Its green.
    Green,
    /// Its blue.
    Blue,
    /// Its alpha.
    Alpha,
    /// The number zero.
    Zero,
    /// The number one.
    One,
}

impl Swizzle {
    /// Each channel from itself.
    pub const IDENTITY: [Self; 4] = [Self::Red, Self::Green, Self::Blue, Self::Alpha];
}

/// An [`Image`] whose levels need not follow one another, as when it is some layers of a larger one.
///
/// ```
/// use spirvkit_exec::{Image, ImageView, Swizzle, TexelFormat};
///
/// let mut grey = ImageView::from(Image::new(TexelFormat::R8Unorm, [16, 16, 1]));
/// grey.swizzle = [Swizzle::Red, Swizzle::Red, Swizzle::Red, Swizzle::One];
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageView {
    /// What the shader sees.
    pub image: Image,
    /// The byte at which each level starts.
    pub level_offsets: [u32; MAX_LEVELS],
    /// Where the red, green, blue and alpha that it reads come from.
    pub swizzle: [Swizzle; 4],
}

impl From<Image> for ImageView {
    fn from(image: Image) -> Self {
        let mut level_offsets = [0u32; MAX_LEVELS];
        for level in 1..(image.levels as usize).min(MAX_LEVELS) {
            level_offsets[level] = level_offsets[level - 1].wrapping_add(image.level_bytes(level as u32 - 1) as u32);
        }
        Self { image, level_offsets, swizzle: Swizzle::IDENTITY }
    }
}

/// What the caller has said of a slot besides its bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Description {
    pub view: Option<ImageView>,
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
    pub(super) starts: [u32; MAX_LEVELS],
    pub(super) swizzle: [Swizzle; 4],
}

impl View {
    pub(crate) const NONE: Self = Self {
        image: Image { format: TexelFormat::R32Uint, size: [0; 3], layers: 0, levels: 0, samples: 0 },
        sampler: Sampler::LINEAR,
        starts: [0; MAX_LEVELS],
        swizzle: Swizzle::IDENTITY,
    };

    /// The view of a slot that [`Expected::admit`](super::Expected::admit) has let through.
    pub(crate) fn new(Description { view, sampler }: &Description) -> Self {
        let sampler = sampler.unwrap_or_default();
        match *view {
            Some(ImageView { image, level_offsets, swizzle }) => {
                Self { image, sampler, starts: level_offsets, swizzle }
            }
            None => Self { sampler, ..Self::NONE },
        }
    }

    /// The word that a swizzle of zero or one stands for.
    #[inline(always)]
    pub(super) fn constant(&self, swizzle: Swizzle) -> u32 {
        if swizzle == Swizzle::One { self.image.format.blank()[3] } else { 0 }
    }

    /// Moves the channels of `texels` to where the shader sees them.
    #[inline(always)]
    pub(super) fn apply_swizzle(&self, texels: &mut Texels) {
        if self.swizzle != Swizzle::IDENTITY {
            *texels = self.swizzle.map(|it| texels.get(it as usize).copied().unwrap_or([self.constant(it); WIDTH]));
        }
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
        let mut starts = u32x16::splat(simd, self.starts[0]);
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
                for (index, channel) in texels.iter_mut().enumerate().skip(format.channel_count()) {
                    let blank = format.blank()[index];
                    *channel = each(|lane| if offsets[lane] == OUTSIDE { 0 } else { blank });
                }
                for &channel in format.channels() {
                    if channel.starts_word() {
                        format.fetch(region, std::slice::from_ref(offsets), channel, &mut words);
                    }
                    texels[channel.index] = channel.decode(&words[0]);
                }
                self.apply_swizzle(texels);
            },
        );
    }

    /// The offset of the texel at each lane's [`Position`], or [`OUTSIDE`].
    pub(crate) fn offsets(&self, vectors: Vectors, position: [&Cell<Chunk>; 6]) -> Chunk {
        let (image, mut offsets) = (&self.image, [0; WIDTH]);
        dispatch!(vectors.0, simd => for start in [0, HALF] {
            let levels = u32x16::from_slice(simd, &position[5].get()[start..start + HALF]);
            let mut texel = u32x16::splat(simd, 0);
            let mut is_inside = levels.simd_lt(image.levels);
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
