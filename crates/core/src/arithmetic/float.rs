//! The three float formats, and the two that the processor computes in.

use super::Word;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// A float that the processor computes with: `f32` or `f64`. The methods are the standard library's.
///
/// See the [example of `Float`](crate::arithmetic::Float).
#[expect(missing_docs)]
pub trait Real:
    Copy
    + PartialOrd
    + From<f32>
    + Into<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    fn abs(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn trunc(self) -> Self;
    fn round_ties_even(self) -> Self;
    fn sqrt(self) -> Self;
    fn is_nan(self) -> bool;
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// The nearest to `value`.
    fn from_i64(value: i64) -> Self;
    /// The nearest to `value`.
    fn from_u64(value: u64) -> Self;
}

/// A format in which floats are stored: [`Half`], `f32` or `f64`.
///
/// ```
/// # use spirvkit_core::arithmetic::{Float, Half, Real};
/// fn root<F: Float>(bits: F::Bits) -> F::Bits {
///     F::encode(Real::sqrt(F::decode(bits)))
/// }
///
/// assert_eq!(Half::decode(root::<Half>(Half::from_f64(2.25))), 1.5);
/// ```
pub trait Float: 'static {
    /// The word that carries it.
    type Bits: Word;
    /// What it is computed in.
    type Real: Real;

    /// The value of `bits`.
    fn decode(bits: Self::Bits) -> Self::Real;
    /// The bits of the nearest value, ties to even.
    fn encode(value: Self::Real) -> Self::Bits;
    /// As [`encode`](Self::encode), rounding only once.
    fn from_f64(value: f64) -> Self::Bits;
}

macro_rules! native {
    ($real:ty, $bits:ty, $($unary:ident)*) => {
        impl Real for $real {
            $(#[inline(always)] fn $unary(self) -> Self { self.$unary() })*
            #[inline(always)]
            fn is_nan(self) -> bool { self.is_nan() }
            #[inline(always)]
            fn mul_add(self, factor: Self, addend: Self) -> Self { self.mul_add(factor, addend) }
            #[inline(always)]
            fn from_i64(value: i64) -> Self { value as Self }
            #[inline(always)]
            fn from_u64(value: u64) -> Self { value as Self }
        }

        impl Float for $real {
            type Bits = $bits;
            type Real = Self;

            #[inline(always)]
            fn decode(bits: $bits) -> Self { Self::from_bits(bits) }
            #[inline(always)]
            fn encode(value: Self) -> $bits { value.to_bits() }
            #[inline(always)]
            fn from_f64(value: f64) -> $bits { (value as Self).to_bits() }
        }
    };
}

native!(f32, u32, abs floor ceil trunc round_ties_even sqrt);
native!(f64, u64, abs floor ceil trunc round_ties_even sqrt);

/// IEEE 754's 16-bit format. An `f32` has more than twice its precision, so computing there and rounding is exact.
///
/// See the [example of `Float`](crate::arithmetic::Float).
#[derive(Clone, Copy, Debug)]
pub enum Half {}

impl Half {
    /// The bits of 2⁻¹⁴, the least normal half, as an `f32`.
    const LEAST_NORMAL: u32 = (127 - 14) << 23;
    /// What moves an exponent from a half's bias to an `f32`'s.
    const REBIAS: u32 = (127 - 15) << 23;
    const SIGN: u32 = 0x8000;
    /// The bits of infinity, which are also the mask of the exponent.
    const INFINITY: u32 = 0x7c00;
    const QUIET_NAN: u32 = Self::INFINITY | 0x200;
    /// The bits of the least normal half, as a half.
    const FIRST_NORMAL: u32 = 0x400;
    /// How many more bits of fraction an `f32` has.
    const EXTRA: u32 = 13;

    /// `value` with the precision and range of a normal half, as `OpQuantizeToF16` gives it.
    #[inline(always)]
    pub(super) fn quantize(value: f32) -> f32 {
        let bits = Self::encode(value);
        Self::decode(if bits & Self::INFINITY == 0 { bits & Self::SIGN } else { bits })
    }
}

impl Float for Half {
    type Bits = u32;
    type Real = f32;

    #[inline(always)]
    fn decode(bits: u32) -> f32 {
        let sign = (bits & Self::SIGN) << 16;
        let magnitude = bits & (Self::SIGN - 1);
        // A subnormal half counts units of 2⁻²⁴.
        let subnormal = (magnitude as i32 as f32 / (1 << 24) as f32).to_bits();
        // Moving the highest exponent twice makes it the highest of an `f32`, so infinities and NaNs stay what they
        // are.
        let rebias = if magnitude >= Self::INFINITY { 2 * Self::REBIAS } else { Self::REBIAS };
        f32::from_bits(
            sign | if magnitude < Self::FIRST_NORMAL { subnormal } else { (magnitude << Self::EXTRA) + rebias },
        )
    }

    #[inline(always)]
    fn encode(value: f32) -> u32 {
        let sign = value.to_bits() >> 16 & Self::SIGN;
        let magnitude = value.abs().to_bits();
        // The last place of 0.5 is that of a subnormal half, so the addition does the rounding.
        let subnormal = (value.abs() + 0.5).to_bits().wrapping_sub(0.5f32.to_bits());
        // Adding just under half a unit, and one more if the last bit that is kept is odd, rounds ties to even.
        let increment = (1 << (Self::EXTRA - 1)) - 1 + (magnitude >> Self::EXTRA & 1);
        let rounded = magnitude.wrapping_sub(Self::REBIAS).wrapping_add(increment);
        let normal = (rounded >> Self::EXTRA).min(Self::INFINITY);
        let number = if magnitude < Self::LEAST_NORMAL { subnormal } else { normal };
        sign | if value.is_nan() { Self::QUIET_NAN } else { number }
    }

    #[inline(always)]
    fn from_f64(value: f64) -> u32 {
        // Rounding twice to nearest could go wrong at a tie. So the step to an `f32` rounds to odd: if any of the bits
        // that it loses is set, it sets the last bit that it keeps.
        const LOST: u64 = (1 << 29) - 1;
        let bits = value.to_bits();
        Self::encode(f64::from_bits((bits | ((bits & LOST) + LOST)) & !LOST) as f32)
    }
}
