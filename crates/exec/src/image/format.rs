//! The formats of texels, as one table, and the conversions between their bits and a shader's words.

use super::each;
use crate::machine::{Chunk, MemoryWord, Ones, Region, Vectors, WIDTH, with_words};
use spirvkit_core::arithmetic::{Float, Half};
use spirvkit_core::grammar::ImageFormat;
use std::cell::Cell;
use std::sync::LazyLock;

/// Red, green, blue and alpha as a shader has them: floats or 32-bit integers. A 64-bit red takes the first two.
pub(crate) type Texel = [u32; 4];

/// Each channel of a [`Texel`] for each lane of a chunk.
pub(crate) type Texels = [Chunk; 4];

/// What the bits of a channel mean.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Unorm,
    Snorm,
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

/// The integer nearest to `fraction` of `largest`, or zero for a NaN.
#[inline(always)]
fn scale(fraction: f64, largest: u32) -> u32 {
    // The last place of this sum is one, so the addition rounds. Unlike a cast, it has vector instructions.
    let sum = fraction * f64::from(largest) + (3u64 << 51) as f64;
    if fraction.is_nan() { 0 } else { sum.to_bits() as u32 }
}

#[inline(always)]
fn ones(width: u32) -> u32 {
    u32::MAX >> (32 - width)
}

/// Evaluates `$body` with `$name` as a constant equal to `$encoding`, so that no lane of a loop has to choose.
macro_rules! with_encoding {
    ($encoding:expr, $name:ident => $body:expr) => {
        with_encoding!($encoding, $name => $body, Unorm Snorm Srgb Float Uint Sint)
    };
    ($encoding:expr, $name:ident => $body:expr, $($kind:ident)*) => {
        match $encoding {
            $(Encoding::$kind => {
                let $name = Encoding::$kind;
                $body
            })*
        }
    };
}

impl Encoding {
    /// That of the channel at `position`, since alpha is never sRGB.
    #[inline(always)]
    fn of(self, position: usize) -> Self {
        if self == Self::Srgb && position == 3 { Self::Unorm } else { self }
    }

    #[inline(always)]
    fn decode(self, bits: u32, width: u32) -> u32 {
        let signed = (bits << (32 - width)) as i32 >> (32 - width);
        match (self, width) {
            (Self::Uint, _) | (Self::Float, 32) => bits,
            (Self::Sint, _) => signed as u32,
            (Self::Srgb, _) => LINEAR[bits as usize % 256].to_bits(),
            (Self::Unorm, _) => (bits as i32 as f32 / ones(width) as f32).to_bits(),
            (Self::Snorm, _) => (signed as f32 / ones(width - 1) as f32).max(-1.0).to_bits(),
            (Self::Float, _) => Half::decode(bits << 15u32.saturating_sub(width)).to_bits(),
        }
    }

    /// A value out of range becomes the nearest in range.
    #[inline(always)]
    fn encode(self, word: u32, width: u32) -> u32 {
        let (value, largest) = (f32::from_bits(word), ones(width));
        largest
            & match (self, width) {
                (_, 32) => word,
                (Self::Uint, _) => word.min(largest),
                (Self::Sint, _) => (word as i32).clamp(!(largest / 2) as i32, (largest / 2) as i32) as u32,
                (Self::Srgb, _) => scale(to_srgb(value.clamp(0.0, 1.0).into()), largest),
                (Self::Unorm, _) => scale(value.clamp(0.0, 1.0).into(), largest),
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

    /// The channel of the shader's that comes at `position` in memory.
    #[inline(always)]
    fn channel(self, position: usize) -> usize {
        if matches!(self, Self::Bgra8Unorm | Self::Bgra8Srgb) { [2, 1, 0, 3][position % 4] } else { position % 4 }
    }

    /// The channels of `N` texels, from their words in memory.
    #[inline(always)]
    fn decode<const N: usize>(self, words: &[[u32; N]; 4]) -> [[u32; N]; 4] {
        let (mut channels, mut bit) = ([[0; N], [0; N], [0; N], [self.blank()[3]; N]], 0);
        for (position, &width) in self.widths().iter().enumerate() {
            let (from, shift) = (&words[bit as usize / 32 % 4], bit % 32);
            channels[self.channel(position)] = with_encoding!(self.row().encoding.of(position), encoding => {
                each(#[inline(always)] |lane| encoding.decode(from[lane] >> shift & ones(width), width))
            });
            bit += width;
        }
        channels
    }

    /// The words in memory of `N` texels.
    #[inline(always)]
    fn encode<const N: usize>(self, channels: &[[u32; N]; 4]) -> [[u32; N]; 4] {
        let (mut words, mut bit) = ([[0; N]; 4], 0);
        for (position, &width) in self.widths().iter().enumerate() {
            let (from, to, shift) = (&channels[self.channel(position)], &mut words[bit as usize / 32 % 4], bit % 32);
            *to = with_encoding!(self.row().encoding.of(position), encoding => {
                each(#[inline(always)] |lane| to[lane] | encoding.encode(from[lane], width) << shift)
            });
            bit += width;
        }
        words
    }

    /// The texel that takes all of `bytes`.
    pub(super) fn read(self, bytes: &[u8]) -> Texel {
        let mut words = [[0u32]; 4];
        bytemuck::bytes_of_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        bytemuck::cast(self.decode(&words))
    }

    pub(super) fn write(self, texel: Texel, bytes: &mut [u8]) {
        bytes.copy_from_slice(&bytemuck::bytes_of(&self.encode::<1>(&bytemuck::cast(texel)))[..bytes.len()]);
    }

    /// The texel at each of `offsets`. Bytes outside `region` are zero.
    #[inline(never)]
    pub(crate) fn load(self, vectors: Vectors, region: &Region<'_>, offsets: &Chunk) -> Texels {
        let (bytes, mut words) = (self.bytes(), [[0; WIDTH]; 4]);
        if bytes < 4 {
            words[0] = each(|lane| region.load(offsets[lane], bytes));
        }
        for (index, chunk) in words.iter_mut().enumerate().take(bytes as usize / 4) {
            *chunk = with_words!(region, all => {
                each(|lane| all.get(offsets[lane] as usize / 4 + index).map_or(0, MemoryWord::read))
            });
        }
        let (words, texels) = (&words, Cell::new([[0; WIDTH]; 4]));
        vectors.run(
            #[inline(always)]
            || texels.set(self.decode(words)),
        );
        texels.get()
    }

    /// Writes the texels of `lanes` at their `offsets`, except any that are outside `region`.
    #[inline(never)]
    pub(crate) fn store(self, vectors: Vectors, region: &Region<'_>, (offsets, lanes): (&Chunk, u32), texels: &Texels) {
        let (bytes, words) = (self.bytes(), Cell::new([[0; WIDTH]; 4]));
        vectors.run(
            #[inline(always)]
            || words.set(self.encode(texels)),
        );
        let words = words.get();
        if bytes < 4 {
            return Ones(lanes).for_each(|lane| region.store(offsets[lane], bytes, words[0][lane]));
        }
        with_words!(region, all => for lane in Ones(lanes) {
            let texel = all.iter().skip(offsets[lane] as usize / 4).take(bytes as usize / 4);
            texel.zip(&words).for_each(|(word, chunk)| word.write(chunk[lane]));
        });
    }
}
