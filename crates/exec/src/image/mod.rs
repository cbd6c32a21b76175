//! Images and samplers: how the caller describes them, and how shaders read them.

mod anisotropy;
mod bilinear;
mod channel;
mod cube;
mod expected;
mod footprint;
mod format;
mod formats;
mod sampler;
mod sampling;
mod view;
mod words;

pub use channel::Encoding;
pub(crate) use expected::{Expected, ExpectedImage, Varying};
pub(crate) use format::{Texel, Texels};
pub use formats::TexelFormat;
pub use sampler::{AddressMode, CompareOp, Filter, Sampler};
pub(crate) use sampling::{Request, Sampling, Scratch};
pub(crate) use view::{Description, OUTSIDE, Position, View};
pub use view::{ImageView, Swizzle};

use std::fmt;

/// The most mip levels: each halves an extent, which has 32 bits.
const MAX_LEVELS: usize = u32::BITS as usize;

/// The format and the extent of the texels in a slice.
///
/// Texels lie without gaps: by level, then by layer, then by slice, row and column, and last by sample. The faces of
/// a cube are six layers in the order +x, -x, +y, -y, +z, -z. A texel buffer is one row.
///
/// ```
/// use spirvkit_exec::{Image, TexelFormat};
///
/// let image = Image::new(TexelFormat::Rgba8Srgb, [4, 2, 1]).with_all_levels();
/// assert_eq!((image.levels, image.bytes()), (3, 4 * (8 + 2 + 1)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// The format of its texels.
    pub format: TexelFormat,
    /// The width, the height and the depth of its first level.
    pub size: [u32; 3],
    /// How many layers it has.
    pub layers: u32,
    /// How many mip levels it has.
    pub levels: u32,
    /// How many samples each texel has.
    pub samples: u32,
}

impl Image {
    /// An image with one layer, one level and one sample.
    pub const fn new(format: TexelFormat, size: [u32; 3]) -> Self {
        Self { format, size, layers: 1, levels: 1, samples: 1 }
    }

    /// The same with this many layers.
    #[must_use]
    pub const fn with_layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// The same with every level, down to one texel.
    #[must_use]
    pub fn with_all_levels(self) -> Self {
        Self { levels: self.size.into_iter().fold(1, u32::max).ilog2() + 1, ..self }
    }

    /// The bytes of all its levels, or `u64::MAX` if they are more.
    pub fn bytes(&self) -> u64 {
        (0..self.levels.min(MAX_LEVELS as u32)).map(|level| self.level_bytes(level)).fold(0, u64::saturating_add)
    }

    /// The bytes of one level, or `u64::MAX` if they are more.
    pub fn level_bytes(&self, level: u32) -> u64 {
        let factors = self.level_blocks(level).into_iter().chain([self.layers, self.samples, self.format.bytes()]);
        factors.map(u64::from).fold(1, u64::saturating_mul)
    }

    /// As [`level_size`](Self::level_size), counted in the blocks of a compressed format.
    pub fn level_blocks(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.level_size(level);
        let side = self.format.block_side();
        [width.div_ceil(side), height.div_ceil(side), depth]
    }

    /// The width, the height and the depth of one level.
    #[inline]
    pub fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|extent| extent.unbounded_shr(level).max(extent.min(1)))
    }

    /// Computes each level after the first from the one before: a texel is the mean of those that it covers, or for
    /// integers the first of them. A compressed image is left as it is.
    ///
    /// # Panics
    ///
    /// If `texels` is shorter than [`bytes`](Self::bytes).
    pub fn fill_levels(&self, texels: &mut [u8]) {
        assert!(texels.len() as u64 >= self.bytes(), "the slice is too short for the image");
        let format = self.format;
        let bytes = self.format.bytes() as usize;
        let samples = self.samples as usize;
        if format.is_compressed() {
            return;
        }
        let mut rest = texels;
        for level in 1..self.levels.min(MAX_LEVELS as u32) {
            let (larger, smaller) = rest.split_at_mut(self.level_bytes(level - 1) as usize);
            let [from, to] = [level - 1, level].map(|level| self.level_size(level).map(|extent| extent as usize));
            for (index, out) in smaller[..self.level_bytes(level) as usize].chunks_exact_mut(bytes).enumerate() {
                let (sample, index) = (index % samples, index / samples);
                let point = [index % to[0], index / to[0] % to[1], index / to[0] / to[1] % to[2]];
                let layer = index / to[0] / to[1] / to[2];
                let [xs, ys, zs] =
                    [0, 1, 2].map(|it| point[it] * from[it] / to[it]..(point[it] + 1) * from[it] / to[it]);
                let rows = zs.flat_map(|z| ys.clone().map(move |y| (layer * from[2] + z) * from[1] + y));
                let starts =
                    rows.flat_map(|row| xs.clone().map(move |x| ((row * from[0] + x) * samples + sample) * bytes));
                let texels = starts.map(|start| format.read(&larger[start..start + bytes]).map(|[word]| word));
                format.write(&mean(format, texels).map(|word| [word]), out);
            }
            rest = smaller;
        }
    }
}

/// The mean of `texels`, or for integers the first.
fn mean(format: TexelFormat, mut texels: impl Iterator<Item = Texel>) -> Texel {
    if format.is_integer() {
        return texels.next().unwrap_or_default();
    }
    let (mut sum, mut count) = ([0f32; 4], 0.0);
    for texel in texels {
        sum.iter_mut().zip(texel).for_each(|(sum, word)| *sum += f32::from_bits(word));
        count += 1.0;
    }
    sum.map(|sum| (sum / count).to_bits())
}

/// As in "64x32 Rgba8Unorm image with 7 levels".
impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [width, height, depth] = self.size;
        write!(f, "{width}x{height}")?;
        if depth != 1 {
            write!(f, "x{depth}")?;
        }
        write!(f, " {:?} image", self.format)?;
        let counts = [(self.layers, "layers"), (self.levels, "levels"), (self.samples, "samples")];
        let mut counts = counts.into_iter().filter(|count| count.0 != 1).zip(["with", "and", "and"]);
        counts.try_for_each(|((count, name), word)| write!(f, " {word} {count} {name}"))
    }
}
