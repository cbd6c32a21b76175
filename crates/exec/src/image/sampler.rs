//! The state of a sampler.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

/// How texels are filtered, as a `VkSamplerCreateInfo` says it. The default is [`Sampler::LINEAR`].
///
/// ```
/// use spirvkit_exec::{AddressMode, CompareOp, Filter, Sampler};
///
/// let mut sampler = Sampler::NEAREST;
/// sampler.address = [AddressMode::ClampToBorder; 3];
/// sampler.border = [1.0; 4];
/// sampler.mag_filter = Filter::Linear;
/// sampler.compare = CompareOp::Less;
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sampler {
    /// The filter where the level of detail is zero or less.
    pub mag_filter: Filter,
    /// The filter where it is more.
    pub min_filter: Filter,
    /// The filter between levels.
    pub mip_filter: Filter,
    /// What lies beyond the edges, along each axis. A cube ignores it and is seamless.
    pub address: [AddressMode; 3],
    /// What is added to the level of detail.
    pub lod_bias: f32,
    /// The least level of detail.
    pub min_lod: f32,
    /// The greatest level of detail.
    pub max_lod: f32,
    /// The most samples along a pixel's footprint, up to 16. With one, filtering is isotropic.
    pub max_anisotropy: f32,
    /// The test of the instructions that have a depth reference. Others ignore it.
    pub compare: CompareOp,
    /// The colour of the border, which is converted for an image of integers.
    pub border: [f32; 4],
    /// Whether coordinates count texels rather than run from 0 to 1.
    pub unnormalized: bool,
}

impl Sampler {
    /// Trilinear and repeating, over all levels, with a transparent black border and the test `LessOrEqual`.
    pub const LINEAR: Self = Self {
        mag_filter: Filter::Linear,
        min_filter: Filter::Linear,
        mip_filter: Filter::Linear,
        address: [AddressMode::Repeat; 3],
        lod_bias: 0.0,
        min_lod: 0.0,
        max_lod: 1000.0,
        max_anisotropy: 1.0,
        compare: CompareOp::LessOrEqual,
        border: [0.0; 4],
        unnormalized: false,
    };

    /// The same with all three filters `Nearest`.
    pub const NEAREST: Self =
        Self { mag_filter: Filter::Nearest, min_filter: Filter::Nearest, mip_filter: Filter::Nearest, ..Self::LINEAR };
}

impl Default for Sampler {
    fn default() -> Self {
        Self::LINEAR
    }
}

/// How neighbouring texels or levels are combined. Integers are never blended.
///
/// See the [example of `Sampler`](crate::Sampler).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// The nearest is taken.
    Nearest,
    /// They are weighted by their distance.
    Linear,
}

/// What a sampler finds beyond an edge.
///
/// See the [example of `Sampler`](crate::Sampler).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AddressMode {
    /// The image again.
    Repeat,
    /// The image again, mirrored each time.
    MirroredRepeat,
    /// The texel at the edge.
    ClampToEdge,
    /// The border colour.
    ClampToBorder,
    /// The image mirrored once about zero, and then the texel at the edge.
    MirrorClampToEdge,
}

impl AddressMode {
    /// The texel that stands for each `index` in a row of `length`. In the border that is the one at the edge.
    #[inline(always)]
    pub(super) fn wrap<S: Simd>(self, index: f32x16<S>, length: f32x16<S>) -> f32x16<S> {
        let wrapped = match self {
            Self::Repeat => repeat(index, length),
            Self::MirroredRepeat => mirror(repeat(index + length, length * 2.0) - length),
            Self::ClampToEdge | Self::ClampToBorder => index,
            Self::MirrorClampToEdge => mirror(index),
        };
        // This also catches an index that is too large to repeat exactly, or is not a number.
        wrapped.max_precise(0.0).min(length - 1.0)
    }
}

#[inline(always)]
fn repeat<S: Simd>(index: f32x16<S>, period: f32x16<S>) -> f32x16<S> {
    index - (index / period).floor() * period
}

#[inline(always)]
fn mirror<S: Simd>(index: f32x16<S>) -> f32x16<S> {
    index.max(-index - 1.0)
}

/// When a depth reference passes against a texel.
///
/// See the [example of `Sampler`](crate::Sampler).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    /// Never.
    Never,
    /// If it is less.
    Less,
    /// If it is equal.
    Equal,
    /// If it is less or equal.
    LessOrEqual,
    /// If it is greater.
    Greater,
    /// If it is not equal.
    NotEqual,
    /// If it is greater or equal.
    GreaterOrEqual,
    /// Always.
    Always,
}

impl CompareOp {
    #[inline(always)]
    pub(super) fn passes(self, reference: f32, depth: f32) -> bool {
        // As in Vulkan, the comparison's number has a bit for each outcome that passes. A NaN is both less and greater.
        let less = Self::Less as u32;
        let equal = Self::Equal as u32;
        let greater = Self::Greater as u32;
        let outcome = if reference < depth { less } else { less | greater };
        let outcome = if reference > depth { greater } else { outcome };
        (if reference == depth { equal } else { outcome }) & !(self as u32) == 0
    }
}
