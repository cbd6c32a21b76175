//! The formats of texels, as one table, and the conversions between their bits and a shader's words.

use crate::machine::{Chunk, MemoryWord, Ones, Region, Vectors, each, with_words};
use crate::transcendental::power;
use spirvkit_core::arithmetic::{Float, Half};
use spirvkit_core::grammar::ImageFormat;
use std::ops::{BitAnd, Shr};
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
        value => power((value + 0.055) / 1.055, 2.4),
    } as f32)
});

#[inline(always)]
fn to_srgb(linear: f64) -> f64 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * power(linear, 1.0 / 2.4) - 0.055 }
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

/// One channel of a format, and where it lies in a texel.
#[derive(Clone, Copy)]
pub(super) struct Channel {
    /// Its place in a [`Texel`].
    pub index: usize,
    encoding: Encoding,
    word: usize,
    shift: u32,
    width: u32,
}

impl Channel {
    /// Whether it is the first in its word.
    #[inline(always)]
    pub(super) fn starts_word(self) -> bool {
        self.shift == 0
    }

    #[inline(always)]
    pub(super) fn bits<W: Shr<u32, Output = W> + BitAnd<u32, Output = W>>(self, word: W) -> W {
        word >> self.shift & ones(self.width)
    }

    /// Whether its value is its [`bits`](Self::bits) over its [`unit`](Self::unit).
    #[inline(always)]
    pub(super) fn is_unorm(self) -> bool {
        self.encoding == Encoding::Unorm
    }

    #[inline(always)]
    pub(super) fn unit(self) -> f32 {
        ones(self.width) as f32
    }

    /// Its values in `N` texels, from its word of each.
    #[inline(always)]
    pub(super) fn decode<const N: usize>(self, words: &[u32; N]) -> [u32; N] {
        let Self { shift, width, .. } = self;
        let bits = |lane: usize| self.bits(words[lane]);
        let signed = |lane: usize| (words[lane] << (32 - width - shift)) as i32 >> (32 - width);
        match self.encoding {
            Encoding::Unorm => each(|lane| (bits(lane) as i32 as f32 / self.unit()).to_bits()),
            Encoding::Snorm => each(|lane| (signed(lane) as f32 / ones(width - 1) as f32).max(-1.0).to_bits()),
            Encoding::Srgb => {
                let linear = &*LINEAR;
                each(|lane| linear[bits(lane) as usize % 256].to_bits())
            }
            Encoding::Float => each(|lane| Half::decode(bits(lane) << 15u32.saturating_sub(width)).to_bits()),
            Encoding::Uint => each(bits),
            Encoding::Sint => each(|lane| signed(lane) as u32),
        }
    }

    /// Its bits for each of `values`, in their place in its word. A value out of range becomes the nearest in range.
    #[inline(always)]
    fn encode<const N: usize>(self, values: &[u32; N]) -> [u32; N] {
        let (Self { shift, width, .. }, largest) = (self, ones(self.width));
        let (float, half) = (|lane: usize| f32::from_bits(values[lane]), largest / 2);
        let bits: [u32; N] = match self.encoding {
            Encoding::Unorm => each(|lane| scale(float(lane).clamp(0.0, 1.0).into(), largest)),
            Encoding::Snorm => each(|lane| scale(float(lane).clamp(-1.0, 1.0).into(), half)),
            Encoding::Srgb => each(
                #[inline(always)]
                |lane| scale(to_srgb(float(lane).clamp(0.0, 1.0).into()), largest),
            ),
            Encoding::Float if width == 16 => each(|lane| Half::encode(float(lane))),
            Encoding::Float => each(|it| if float(it) < 0.0 { 0 } else { Half::encode(float(it)) >> (15 - width) }),
            Encoding::Uint => each(|lane| values[lane].min(largest)),
            Encoding::Sint => each(|lane| (values[lane] as i32).max(!half as i32).min(half as i32) as u32),
        };
        each(|lane| (bits[lane] & largest) << shift)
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
        if self == to {
            return texels[..texels.len() - texels.len() % self.bytes() as usize].to_vec();
        }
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
    pub fn declared_as(declared: ImageFormat) -> Option<Self> {
        Self::ALL.iter().copied().find(|it| it.row().declared == declared && declared != ImageFormat::Unknown)
    }

    #[inline]
    pub(crate) fn is_integer(self) -> bool {
        matches!(self.row().encoding, Encoding::Uint | Encoding::Sint)
    }

    /// Whether all its channels are `Unorm`, and lie in one word.
    #[inline]
    pub(super) fn is_word_of_fractions(self) -> bool {
        self.row().encoding == Encoding::Unorm && self.bytes() <= 4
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

    /// Its channels, in their order in memory.
    #[inline(always)]
    pub(super) fn channels(self) -> impl Iterator<Item = Channel> {
        let (is_reversed, mut bit) = (matches!(self, Self::Bgra8Unorm | Self::Bgra8Srgb), 0);
        self.widths().iter().enumerate().map(move |(position, &width)| {
            let encoding = match self.row().encoding {
                Encoding::Srgb if position == 3 => Encoding::Unorm,
                // A whole word is what the shader has.
                _ if width == 32 => Encoding::Uint,
                encoding => encoding,
            };
            let (index, start) = (if is_reversed && position < 3 { 2 - position } else { position % 4 }, bit);
            bit += width;
            Channel { index, encoding, word: start as usize / 32 % 4, shift: start % 32, width }
        })
    }

    /// The words in memory of `N` texels.
    #[inline(always)]
    fn encode<const N: usize>(self, texels: &[[u32; N]; 4]) -> [[u32; N]; 4] {
        let mut words = [[0; N]; 4];
        for channel in self.channels() {
            let (bits, word) = (channel.encode(&texels[channel.index]), &mut words[channel.word]);
            *word = each(|lane| word[lane] | bits[lane]);
        }
        words
    }

    /// The texel that takes all of `bytes`.
    pub(super) fn read(self, bytes: &[u8]) -> Texel {
        let (mut words, mut texel) = ([[0u32]; 4], self.blank());
        bytemuck::bytes_of_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
        self.channels().for_each(|channel| [texel[channel.index]] = channel.decode(&words[channel.word]));
        texel
    }

    pub(super) fn write(self, texel: Texel, bytes: &mut [u8]) {
        bytes.copy_from_slice(&bytemuck::bytes_of(&self.encode::<1>(&bytemuck::cast(texel)))[..bytes.len()]);
    }

    /// Reads the `words` that hold `channel` of the texels at `offsets`. Those outside `region` are zero.
    #[inline(always)]
    pub(super) fn fetch(self, region: &Region<'_>, offsets: &[Chunk], channel: Channel, words: &mut [Chunk]) {
        region.gather(offsets, channel.word, words);
        if self.bytes() < 4 {
            for (words, offsets) in words.iter_mut().zip(offsets) {
                *words = each(|lane| words[lane] >> (offsets[lane] % 4 * 8));
            }
        }
    }

    /// Writes the texels of `lanes` at their `offsets`, except any that are outside `region`.
    #[inline(never)]
    pub(crate) fn store(self, vectors: Vectors, region: &Region<'_>, (offsets, lanes): (&Chunk, u32), texels: &Texels) {
        let (bytes, mut words) = (self.bytes(), Texels::default());
        vectors.run(
            #[inline(always)]
            || words = self.encode(texels),
        );
        if bytes < 4 {
            return Ones(lanes).for_each(|lane| region.store(offsets[lane], bytes, words[0][lane]));
        }
        with_words!(region, all => for (index, words) in words.iter().enumerate().take(bytes as usize / 4) {
            for lane in Ones(lanes) {
                all.get(offsets[lane] as usize / 4 + index).inspect(|word| word.write(words[lane]));
            }
        });
    }
}
