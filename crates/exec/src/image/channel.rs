//! One channel of a format, and the conversions between its bits and a shader's word.

use crate::batch::each;
use spirvkit_core::arithmetic::power;
use spirvkit_core::arithmetic::{Float, Half};

/// What the bits of a channel mean: the suffix of a Vulkan format.
///
/// ```
/// use spirvkit_exec::{Encoding, TexelFormat};
///
/// assert_eq!(TexelFormat::Bgra8Srgb.encoding(), Encoding::Srgb);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encoding {
    /// A fraction from 0 to 1.
    Unorm,
    /// A fraction from -1 to 1.
    Snorm,
    /// A fraction from 0 to 1 on the sRGB curve. Alpha is linear.
    Srgb,
    /// An unsigned integer that a shader sees as a float.
    Uscaled,
    /// A signed integer that a shader sees as a float.
    Sscaled,
    /// A float. Below 16 bits it is a half without its sign and the end of its fraction.
    Float,
    /// A significand whose exponent is in the top five bits of the texel.
    SharedExponent,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
}

/// Where the exponent of [`Encoding::SharedExponent`] starts.
const EXPONENT_SHIFT: u32 = 27;
/// What is taken from that exponent: its bias of 15, and the 9 bits of a significand.
const EXPONENT_BIAS: u32 = 24;

/// The linear value of each sRGB byte.
static LINEAR: [f32; 256] = {
    let (mut table, mut byte) = ([0.0; 256], 0);
    while byte < table.len() {
        table[byte] = from_srgb(byte as f64 / 255.0) as f32;
        byte += 1;
    }
    table
};

/// The power 2.4 is a square times the fifth root of that square, which Newton's method finds at compile time.
const fn from_srgb(value: f64) -> f64 {
    if value <= 0.04045 {
        return value / 12.92;
    }
    let base = (value + 0.055) / 1.055;
    let (square, mut root, mut steps) = (base * base, 1.0, 20);
    while steps > 0 {
        root = (4.0 * root + square / (root * root * root * root)) / 5.0;
        steps -= 1;
    }
    square * root
}

#[inline(always)]
fn to_srgb(linear: f64) -> f64 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * f64::from(power(linear as f32, 1.0 / 2.4)) - 0.055 }
}

/// `value` between `low` and `high`, or zero for a NaN.
#[inline(always)]
fn bounded(value: f32, low: f32, high: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value.clamp(low, high) }
}

/// The low bits of the integer nearest to `value`, whose magnitude is below 2²².
#[inline(always)]
fn nearest(value: f32) -> u32 {
    // Floats as large as this sum are one apart, so the addition rounds to an integer, which lands in the low bits.
    // Unlike a cast, it has vector instructions.
    (value + (3u32 << 22) as f32).to_bits()
}

/// As [`nearest`], for a magnitude below 2⁵¹.
#[inline(always)]
fn nearest_wide(value: f64) -> u32 {
    (value + (3u64 << 51) as f64).to_bits() as u32
}

#[inline(always)]
fn ones(width: u32) -> u32 {
    u32::MAX >> (32 - width)
}

/// Two to the power of a shared exponent, which is the worth of the last bit of its significands.
#[inline(always)]
fn shared_unit(exponent: u32) -> f32 {
    f32::from_bits((exponent + 127 - EXPONENT_BIAS) << 23)
}

/// The word for three values with a shared exponent, by the Vulkan specification's "RGB to Shared Exponent Conversion".
pub(super) fn share_exponent(values: [u32; 3]) -> u32 {
    let values = values.map(|bits| bounded(f32::from_bits(bits), 0.0, 511.0 * shared_unit(31)));
    let significands = |exponent| values.map(|value| (value / shared_unit(exponent) + 0.5) as u32);
    let exponent = (0..31).find(|&exponent| significands(exponent).iter().all(|&it| it < 512)).unwrap_or(31);
    let [red, green, blue] = significands(exponent);
    red | green << 9 | blue << 18 | exponent << EXPONENT_SHIFT
}

/// One channel of a format, and where it lies in a texel.
#[derive(Clone, Copy)]
pub(super) struct Channel {
    /// Which of red, green, blue and alpha it is.
    pub index: usize,
    pub encoding: Encoding,
    /// The 32-bit word of the texel that holds it.
    pub word: usize,
    pub shift: u32,
    pub width: u32,
}

impl Channel {
    /// Whether it is the first in its word.
    #[inline(always)]
    pub(super) fn starts_word(self) -> bool {
        self.shift == 0
    }

    /// The bits of its word that it takes.
    #[inline(always)]
    pub(super) fn mask(self) -> u32 {
        ones(self.width) << self.shift
    }

    #[inline(always)]
    fn bits(self, word: u32) -> u32 {
        word >> self.shift & ones(self.width)
    }

    /// Whether its value is its [`bits`](Self::bits) over its [`unit`](Self::unit).
    #[inline(always)]
    pub(super) fn is_unorm(self) -> bool {
        self.encoding == Encoding::Unorm
    }

    #[inline(always)]
    fn unit(self) -> f32 {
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
            Encoding::Srgb => each(|lane| LINEAR[bits(lane) as usize % 256].to_bits()),
            Encoding::Uscaled => each(|lane| (bits(lane) as i32 as f32).to_bits()),
            Encoding::Sscaled => each(|lane| (signed(lane) as f32).to_bits()),
            Encoding::Float => each(|lane| Half::decode(bits(lane) << 15u32.saturating_sub(width)).to_bits()),
            Encoding::SharedExponent => {
                each(|lane| (bits(lane) as i32 as f32 * shared_unit(words[lane] >> EXPONENT_SHIFT)).to_bits())
            }
            Encoding::Uint => each(bits),
            Encoding::Sint => each(|lane| signed(lane) as u32),
        }
    }

    /// Its bits for each of `values`, in their place in its word. A value out of range becomes the nearest in range.
    ///
    /// A channel with a shared exponent cannot be encoded alone; see [`share_exponent`].
    #[inline(always)]
    pub(super) fn encode<const N: usize>(self, values: &[u32; N]) -> [u32; N] {
        let Self { shift, width, .. } = self;
        let (largest, largest_signed) = (ones(width), ones(width) / 2);
        let (unit, signed_unit) = (largest as f32, largest_signed as f32);
        let float = |lane: usize| f32::from_bits(values[lane]);
        let fraction = |lane: usize| bounded(float(lane), 0.0, 1.0);
        let bits: [u32; N] = match self.encoding {
            Encoding::Unorm if width <= 16 => each(|lane| nearest(fraction(lane) * unit)),
            Encoding::Unorm => each(|lane| nearest_wide(f64::from(fraction(lane)) * f64::from(largest))),
            Encoding::Snorm => each(|lane| nearest(bounded(float(lane), -1.0, 1.0) * signed_unit)),
            Encoding::Srgb => each(
                #[inline(always)]
                |lane| nearest_wide(to_srgb(fraction(lane).into()) * 255.0),
            ),
            Encoding::Uscaled => each(|lane| nearest(bounded(float(lane), 0.0, unit))),
            Encoding::Sscaled => each(|lane| nearest(bounded(float(lane), -signed_unit - 1.0, signed_unit))),
            Encoding::Float if width == 16 => each(|lane| Half::encode(float(lane))),
            Encoding::Float => each(|it| if float(it) < 0.0 { 0 } else { Half::encode(float(it)) >> (15 - width) }),
            Encoding::SharedExponent => [0; N],
            Encoding::Uint => each(|lane| values[lane].min(largest)),
            Encoding::Sint => {
                each(|lane| (values[lane] as i32).max(!largest_signed as i32).min(largest_signed as i32) as u32)
            }
        };
        each(|lane| (bits[lane] & largest) << shift)
    }
}
