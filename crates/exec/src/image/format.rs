//! The formats of texels, as one table, and the conversions between their bits and a shader's words.

use crate::machine::Region;
use spirvkit_core::arithmetic::{Float, Half};
use spirvkit_core::grammar::ImageFormat;
use std::sync::LazyLock;

/// Red, green, blue and alpha as a shader has them: floats or 32-bit integers. A 64-bit red takes the first two.
pub(crate) type Texel = [u32; 4];

/// What the bits of a channel mean.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Unorm,
    Snorm,
    /// Alpha is `Unorm`.
    Srgb,
    /// Below 16 bits, a half without its sign and the end of its fraction.
    Float,
    Uint,
    Sint,
}

struct Row {
    encoding: Encoding,
    /// The bits of each channel, from the least significant on.
    widths: &'static [u32],
    bytes: u32,
    /// What a storage image of this format declares.
    declared: ImageFormat,
}

macro_rules! formats {
    ($($name:ident $encoding:ident [$($width:literal)+] $declared:ident,)*) => {
        /// How the texels of an image are stored. Each is the `VkFormat` with these channels and this suffix.
        ///
        /// See the [example of `Image`](crate::Image).
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum TexelFormat {
            $(#[doc = concat!("`", stringify!($encoding), "` channels of", $(" ", $width,)+ " bits.")] $name,)*
        }

        impl TexelFormat {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            #[inline]
            fn row(self) -> &'static Row {
                const ROWS: &[Row] = &[$(Row {
                    encoding: Encoding::$encoding,
                    widths: &[$($width),+],
                    bytes: match 0u32 $(+ $width)+ { 24 => 4, bits => bits / 8 },
                    declared: ImageFormat::$declared,
                }),*];
                &ROWS[self as usize]
            }
        }
    };
}

formats! {
    R8Unorm Unorm [8] R8,
    R8Snorm Snorm [8] R8Snorm,
    R8Uint Uint [8] R8ui,
    R8Sint Sint [8] R8i,
    Rg8Unorm Unorm [8 8] Rg8,
    Rg8Snorm Snorm [8 8] Rg8Snorm,
    Rg8Uint Uint [8 8] Rg8ui,
    Rg8Sint Sint [8 8] Rg8i,
    Rgba8Unorm Unorm [8 8 8 8] Rgba8,
    Rgba8Snorm Snorm [8 8 8 8] Rgba8Snorm,
    Rgba8Uint Uint [8 8 8 8] Rgba8ui,
    Rgba8Sint Sint [8 8 8 8] Rgba8i,
    Rgba8Srgb Srgb [8 8 8 8] Unknown,
    Bgra8Unorm Unorm [8 8 8 8] Unknown,
    Bgra8Srgb Srgb [8 8 8 8] Unknown,
    Rgb10A2Unorm Unorm [10 10 10 2] Rgb10A2,
    Rgb10A2Uint Uint [10 10 10 2] Rgb10a2ui,
    Rg11B10Float Float [11 11 10] R11fG11fB10f,
    R16Unorm Unorm [16] R16,
    R16Snorm Snorm [16] R16Snorm,
    R16Uint Uint [16] R16ui,
    R16Sint Sint [16] R16i,
    R16Float Float [16] R16f,
    Rg16Unorm Unorm [16 16] Rg16,
    Rg16Snorm Snorm [16 16] Rg16Snorm,
    Rg16Uint Uint [16 16] Rg16ui,
    Rg16Sint Sint [16 16] Rg16i,
    Rg16Float Float [16 16] Rg16f,
    Rgba16Unorm Unorm [16 16 16 16] Rgba16,
    Rgba16Snorm Snorm [16 16 16 16] Rgba16Snorm,
    Rgba16Uint Uint [16 16 16 16] Rgba16ui,
    Rgba16Sint Sint [16 16 16 16] Rgba16i,
    Rgba16Float Float [16 16 16 16] Rgba16f,
    R32Uint Uint [32] R32ui,
    R32Sint Sint [32] R32i,
    R32Float Float [32] R32f,
    Rg32Uint Uint [32 32] Rg32ui,
    Rg32Sint Sint [32 32] Rg32i,
    Rg32Float Float [32 32] Rg32f,
    Rgb32Float Float [32 32 32] Unknown,
    Rgba32Uint Uint [32 32 32 32] Rgba32ui,
    Rgba32Sint Sint [32 32 32 32] Rgba32i,
    Rgba32Float Float [32 32 32 32] Rgba32f,
    R64Uint Uint [64] R64ui,
    R64Sint Sint [64] R64i,
    D16Unorm Unorm [16] Unknown,
    X8D24Unorm Unorm [24] Unknown,
    D32Float Float [32] Unknown,
}

/// The linear value of each sRGB byte.
static LINEAR: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| match byte as f64 / 255.0 {
        value @ ..=0.04045 => value / 12.92,
        value => libm::pow((value + 0.055) / 1.055, 2.4),
    } as f32)
});

fn to_srgb(linear: f64) -> f64 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055 }
}

#[inline(always)]
fn ones(width: u32) -> u32 {
    u32::MAX >> (32 - width)
}

impl Encoding {
    #[inline(always)]
    fn decode(self, bits: u32, width: u32, is_alpha: bool) -> u32 {
        let signed = (bits << (32 - width)) as i32 >> (32 - width);
        match (self, width) {
            (Self::Uint, _) | (Self::Float, 32) => bits,
            (Self::Sint, _) => signed as u32,
            (Self::Srgb, _) if !is_alpha => LINEAR[bits as usize % 256].to_bits(),
            (Self::Unorm | Self::Srgb, _) => (bits as f32 / ones(width) as f32).to_bits(),
            (Self::Snorm, _) => (signed as f32 / ones(width - 1) as f32).max(-1.0).to_bits(),
            (Self::Float, _) => Half::decode(bits << 15u32.saturating_sub(width)).to_bits(),
        }
    }

    /// A value out of range becomes the nearest in range.
    #[inline(always)]
    fn encode(self, word: u32, width: u32, is_alpha: bool) -> u32 {
        let (value, largest) = (f32::from_bits(word), ones(width));
        let scale = |value: f64, largest: u32| (value * f64::from(largest)).round_ties_even() as i32 as u32;
        largest
            & match (self, width) {
                (_, 32) => word,
                (Self::Uint, _) => word.min(largest),
                (Self::Sint, _) => (word as i32).clamp(!(largest / 2) as i32, (largest / 2) as i32) as u32,
                (Self::Srgb, _) if !is_alpha => scale(to_srgb(value.clamp(0.0, 1.0).into()), largest),
                (Self::Unorm | Self::Srgb, _) => scale(value.clamp(0.0, 1.0).into(), largest),
                (Self::Snorm, _) => scale(value.clamp(-1.0, 1.0).into(), largest / 2),
                (Self::Float, 16) => Half::encode(value),
                (Self::Float, _) if value < 0.0 => 0,
                (Self::Float, _) => Half::encode(value) >> (15 - width),
            }
    }
}

impl TexelFormat {
    /// The bytes of one texel.
    #[inline]
    pub fn bytes(self) -> u32 {
        self.row().bytes
    }

    /// The format with four channels of eight bits that means the same by them, or `Rgba8Unorm` for floats.
    pub fn as_rgba8(self) -> Self {
        match self.row().encoding {
            Encoding::Srgb => Self::Rgba8Srgb,
            Encoding::Uint => Self::Rgba8Uint,
            Encoding::Sint => Self::Rgba8Sint,
            _ => Self::Rgba8Unorm,
        }
    }

    /// `texels` as a shader would write them to the format `to` after reading them in this one.
    pub fn convert(self, texels: &[u8], to: Self) -> Vec<u8> {
        let texels = texels.chunks_exact(self.bytes() as usize);
        let mut converted = vec![0; texels.len() * to.bytes() as usize];
        for (from, out) in texels.zip(converted.chunks_exact_mut(to.bytes() as usize)) {
            let mut texel = self.read(from);
            if self.is_wide() != to.is_wide() {
                texel[1] = 0;
            }
            to.write(texel, out);
        }
        converted
    }

    /// The format that a storage image declares, unless that is `Unknown`.
    pub(crate) fn declared_as(declared: ImageFormat) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| it.row().declared == declared && declared != ImageFormat::Unknown)
    }

    #[inline]
    pub(crate) fn is_integer(self) -> bool {
        matches!(self.row().encoding, Encoding::Uint | Encoding::Sint)
    }

    #[inline]
    pub(crate) fn is_unorm(self) -> bool {
        self.row().encoding == Encoding::Unorm
    }

    #[inline]
    pub(crate) fn is_wide(self) -> bool {
        matches!(self, Self::R64Uint | Self::R64Sint)
    }

    /// The bits of each word of a [`Texel`] that it stores.
    #[inline]
    pub(crate) fn widths(self) -> &'static [u32] {
        if self.is_wide() { &[32, 32] } else { self.row().widths }
    }

    /// What stands for the channels that it lacks.
    #[inline]
    pub(crate) fn blank(self) -> Texel {
        [0, 0, 0, if self.is_integer() { 1 } else { 1f32.to_bits() }]
    }

    /// Goes between the order in memory and the shader's.
    #[inline(always)]
    fn reorder(self, [red, green, blue, alpha]: Texel) -> Texel {
        let is_reversed = matches!(self, Self::Bgra8Unorm | Self::Bgra8Srgb);
        if is_reversed { [blue, green, red, alpha] } else { [red, green, blue, alpha] }
    }

    #[inline(always)]
    fn decode(self, words: [u32; 4]) -> Texel {
        let (mut texel, mut bit, encoding) = (self.blank(), 0, self.row().encoding);
        for (channel, (word, &width)) in texel.iter_mut().zip(self.widths()).enumerate() {
            *word = encoding.decode(words[bit as usize / 32 % 4] >> (bit % 32) & ones(width), width, channel == 3);
            bit += width;
        }
        self.reorder(texel)
    }

    #[inline(always)]
    fn encode(self, texel: Texel) -> [u32; 4] {
        let (mut words, mut bit, encoding) = ([0; 4], 0, self.row().encoding);
        for (channel, (word, &width)) in self.reorder(texel).into_iter().zip(self.widths()).enumerate() {
            words[bit as usize / 32 % 4] |= encoding.encode(word, width, channel == 3) << (bit % 32);
            bit += width;
        }
        words
    }

    /// The texel that takes all of `bytes`.
    pub(super) fn read(self, bytes: &[u8]) -> Texel {
        let mut words = [0; 4];
        bytemuck::bytes_of_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        self.decode(words)
    }

    pub(super) fn write(self, texel: Texel, bytes: &mut [u8]) {
        bytes.copy_from_slice(&bytemuck::bytes_of(&self.encode(texel))[..bytes.len()]);
    }

    /// The texel at `offset`, or zeros if that is outside.
    pub(crate) fn load(self, region: &Region<'_>, offset: u32) -> Texel {
        let (bytes, mut words) = (self.bytes(), [0; 4]);
        if !region.holds(offset, bytes) {
            return words;
        }
        for (word, start) in words.iter_mut().zip((0..bytes).step_by(4)) {
            *word = region.load(offset + start, bytes.min(4));
        }
        self.decode(words)
    }

    pub(crate) fn store(self, region: &Region<'_>, offset: u32, texel: Texel) {
        let bytes = self.bytes();
        if region.holds(offset, bytes) {
            for (word, start) in self.encode(texel).into_iter().zip((0..bytes).step_by(4)) {
                region.store(offset + start, bytes.min(4), word);
            }
        }
    }
}
