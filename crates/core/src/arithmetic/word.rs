//! The two machine words that carry integers of every width, and the operations that depend on a width.

use std::ops::{BitAnd, BitOr, BitXor, Not};

/// A machine word that carries a scalar's bits: `u32` for up to 32 of them, and `u64` beyond.
///
/// A `width` is from 1 to [`BITS`](Self::BITS). Arithmetic wraps, and shift counts wrap at `BITS`.
///
/// See the [example of `Visitor`](crate::arithmetic::Visitor).
pub trait Word:
    Copy
    + Default
    + Ord
    + bytemuck::Pod
    + From<bool>
    + From<u32>
    + Into<u64>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + 'static
{
    /// How many bits it has.
    const BITS: u32;
    /// No bit set.
    const ZERO: Self;
    /// The signed integer of the same size.
    type Signed: Copy + Ord + Default + Into<i64>;

    /// The low bits of `bits`.
    fn truncate(bits: u64) -> Self;
    /// `bits`, or the largest word if they do not fit.
    fn saturate(bits: u64) -> Self;
    /// The low `width` bits.
    fn wrap(self, width: u32) -> Self;
    /// The value of the low `width` bits in two's complement.
    fn signed(self, width: u32) -> Self::Signed;
    /// The sum.
    fn plus(self, other: Self) -> Self;
    /// The difference.
    fn minus(self, other: Self) -> Self;
    /// The low half of the product.
    fn times(self, other: Self) -> Self;
    /// The unsigned quotient; a divisor of zero counts as one.
    fn quotient(self, divisor: Self) -> Self;
    /// Shifted left.
    fn left(self, count: Self) -> Self;
    /// Shifted right, with zeros.
    fn right(self, count: Self) -> Self;
    /// Shifted right, with copies of bit `width - 1`.
    fn right_signed(self, count: Self, width: u32) -> Self;
    /// How many bits are set.
    fn ones(self) -> u32;
    /// How many bits there are up to the highest that is set.
    fn length(self) -> u32;
    /// All of its bits in the opposite order.
    fn reversed(self) -> Self;
    /// A whole number that fits, signed or unsigned, in two's complement.
    fn from_whole(value: f64) -> Self;

    /// Whether bit `width - 1` is set.
    #[inline(always)]
    fn is_negative(self, width: u32) -> bool {
        self.signed(width) < Self::Signed::default()
    }

    /// Negated, if `condition` holds.
    #[inline(always)]
    fn negate_if(self, condition: bool, width: u32) -> Self {
        (if condition { Self::ZERO.minus(self) } else { self }).wrap(width)
    }

    /// The absolute value in two's complement.
    #[inline(always)]
    fn magnitude(self, width: u32) -> Self {
        self.negate_if(self.is_negative(width), width)
    }

    /// The unsigned remainder.
    #[inline(always)]
    fn remainder(self, divisor: Self) -> Self {
        self.minus(self.quotient(divisor).times(divisor))
    }

    /// A word with the low `count` bits set.
    #[inline(always)]
    fn low_bits(count: Self) -> Self {
        if count >= Self::BITS.into() { !Self::ZERO } else { !(!Self::ZERO).left(count) }
    }
}

macro_rules! word {
    (@inline $word:ty, $signed:ty, $($method:item)*) => {
        impl Word for $word {
            const BITS: u32 = <$word>::BITS;
            const ZERO: Self = 0;
            type Signed = $signed;

            $(#[inline(always)] $method)*
        }
    };
    ($word:ty, $signed:ty, $($own:item)*) => {
        word! {
            @inline $word, $signed,
            fn truncate(bits: u64) -> Self { bits as Self }
            fn saturate(bits: u64) -> Self { bits.min(Self::MAX.into()) as Self }
            fn wrap(self, width: u32) -> Self { self & Self::MAX.wrapping_shr(width.wrapping_neg()) }
            fn signed(self, width: u32) -> $signed {
                (self as $signed).wrapping_shl(width.wrapping_neg()).wrapping_shr(width.wrapping_neg())
            }
            fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            fn minus(self, other: Self) -> Self { self.wrapping_sub(other) }
            fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
            fn left(self, count: Self) -> Self { self.wrapping_shl(count as u32) }
            fn right(self, count: Self) -> Self { self.wrapping_shr(count as u32) }
            fn right_signed(self, count: Self, width: u32) -> Self {
                self.signed(width).wrapping_shr(count as u32) as Self
            }
            fn ones(self) -> u32 { self.count_ones() }
            fn length(self) -> u32 { Self::BITS - self.leading_zeros() }
            fn reversed(self) -> Self { self.reverse_bits() }
            $($own)*
        }
    };
}

word! {
    u32, i32,
    // A double holds the quotient exactly enough, and processors have vector instructions only for dividing floats.
    fn quotient(self, divisor: Self) -> Self {
        Self::from_whole((f64::from(self) / f64::from(divisor.max(1))).trunc())
    }
    // After adding 1.5 × 2⁵², the last place is worth one, so the low bits are the integer. Unlike `as`, which
    // saturates, this vectorises.
    fn from_whole(value: f64) -> Self { (value + (3u64 << 51) as f64).to_bits() as Self }
}

word! {
    u64, i64,
    fn quotient(self, divisor: Self) -> Self { self / divisor.max(1) }
    fn from_whole(value: f64) -> Self { if value < 0.0 { value as i64 as Self } else { value as Self } }
}
