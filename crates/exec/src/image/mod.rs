//! Images and samplers: how the caller describes them, and where a texel lies.

mod cube;
mod expected;
mod format;
mod sampler;
mod sampling;

pub(crate) use expected::{Expected, ImageType};
pub use format::TexelFormat;
pub(crate) use format::{Texel, Texels};
pub use sampler::{AddressMode, CompareOp, Filter, Sampler};
pub(crate) use sampling::{Request, Sampling};

use crate::machine::{Chunk, WIDTH};
use std::fmt;

/// `compute` of each lane. Unlike `array::from_fn`, it is sure to be inlined, and so to use vector instructions.
#[inline(always)]
pub(crate) fn each<T: Copy + Default, const N: usize>(compute: impl Fn(usize) -> T) -> [T; N] {
    let mut all = [T::default(); N];
    for (lane, own) in all.iter_mut().enumerate() {
        *own = compute(lane);
    }
    all
}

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
        (0..self.levels.min(u32::BITS)).map(|level| self.level_bytes(level)).fold(0, u64::saturating_add)
    }

    /// The bytes of one level, or `u64::MAX` if they are more.
    pub fn level_bytes(&self, level: u32) -> u64 {
        let factors = self.level_size(level).into_iter().chain([self.layers, self.samples, self.format.bytes()]);
        factors.map(u64::from).fold(1, u64::saturating_mul)
    }

    fn level_size(&self, level: u32) -> [u32; 3] {
        self.size.map(|extent| extent.unbounded_shr(level).max(extent.min(1)))
    }

    /// Computes each level after the first from the one before: a texel is the mean of those that it covers, or for
    /// integers the first of them.
    ///
    /// # Panics
    ///
    /// If `texels` is shorter than [`bytes`](Self::bytes).
    pub fn fill_levels(&self, texels: &mut [u8]) {
        assert!(texels.len() as u64 >= self.bytes(), "the slice is too short for the image");
        let (format, bytes, samples) = (self.format, self.format.bytes() as usize, self.samples as usize);
        let mut rest = texels;
        for level in 1..self.levels.min(u32::BITS) {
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
                format.write(mean(format, starts.map(|start| format.read(&larger[start..start + bytes]))), out);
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

/// What the caller has said of a slot besides its bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Description {
    pub image: Option<Image>,
    pub sampler: Option<Sampler>,
}

/// A texel's x, y, z, layer, sample and level.
pub(crate) type Position = [u32; 6];

/// A [`Level`] for each lane of a chunk.
pub(crate) struct Levels {
    start: Chunk,
    pub size: [Chunk; 3],
}

#[derive(Clone, Copy, Default)]
struct Level {
    start: u32,
    size: [u32; 3],
}

/// The image and the sampler of a region, during a dispatch.
#[derive(Clone)]
pub(crate) struct View {
    pub image: Image,
    pub sampler: Sampler,
    /// None if it has no image.
    levels: Vec<Level>,
}

impl View {
    pub(crate) const NONE: Self = Self {
        image: Image { format: TexelFormat::R32Uint, size: [0; 3], layers: 0, levels: 0, samples: 0 },
        sampler: Sampler::LINEAR,
        levels: Vec::new(),
    };

    /// The view of a slot that [`Expected::admit`] has let through.
    pub(crate) fn new(Description { image, sampler }: Description) -> Self {
        let (image, mut end) = (image.unwrap_or(Self::NONE.image), 0u32);
        let level = |level| {
            let start = end;
            end = end.wrapping_add(image.level_bytes(level) as u32);
            Level { start, size: image.level_size(level) }
        };
        Self { image, sampler: sampler.unwrap_or_default(), levels: (0..image.levels).map(level).collect() }
    }

    #[inline]
    pub(crate) fn has_image(&self) -> bool {
        !self.levels.is_empty()
    }

    /// What each part of a [`Position`] must be below, in `level`.
    #[inline]
    pub(crate) fn limits(&self, level: u32) -> Position {
        let [width, height, depth] = self.levels.get(level as usize).map_or([0; 3], |level| level.size);
        [width, height, depth, self.image.layers, self.image.samples, self.image.levels]
    }

    /// The level of each lane, or an empty one where there is none.
    #[inline(always)]
    pub(crate) fn levels(&self, numbers: &Chunk) -> Levels {
        let level = |lane: usize| self.levels.get(numbers[lane] as usize).copied().unwrap_or_default();
        if numbers.iter().fold(0, |differences, number| differences | number ^ numbers[0]) == 0 {
            let Level { start, size: [width, height, depth] } = level(0);
            return Levels { start: [start; WIDTH], size: [[width; WIDTH], [height; WIDTH], [depth; WIDTH]] };
        }
        Levels { start: each(|lane| level(lane).start), size: each(|axis| each(|lane| level(lane).size[axis])) }
    }

    /// The offset of each lane's texel, from its x, y, z, layer and sample. That of one outside is arbitrary.
    #[inline(always)]
    pub(crate) fn offsets(&self, levels: &Levels, [x, y, z, layer, sample]: [&Chunk; 5]) -> Chunk {
        let ([width, height, depth], samples, bytes) = (&levels.size, self.image.samples, self.image.format.bytes());
        let step = |outer: u32, count: u32, inner: u32| outer.wrapping_mul(count).wrapping_add(inner);
        each(
            #[inline(always)]
            |lane| {
                let row = step(step(layer[lane], depth[lane], z[lane]), height[lane], y[lane]);
                step(step(step(row, width[lane], x[lane]), samples, sample[lane]), bytes, levels.start[lane])
            },
        )
    }
}
