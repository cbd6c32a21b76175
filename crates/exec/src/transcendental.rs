//! Elementary functions without branches, which vectorise and give the same bits on every processor.
//!
//! Each reduces its argument and sums a Taylor series in doubles, to the precision and range that an `f32` needs.

use spirvkit_core::arithmetic::Word;
use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

/// The sum of `coefficients[n] * x^n`.
#[inline(always)]
fn series<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    let mut sum = coefficients[N - 1];
    for power in 2..N + 1 {
        sum = sum * x + coefficients[N - power];
    }
    sum
}

/// The coefficients `1 / (1 + n * step)!`.
const fn inverse_factorials<const N: usize>(step: usize) -> [f64; N] {
    let (mut coefficients, mut factorial, mut n) = ([1.0; N], 1.0, 1);
    while n <= (N - 1) * step {
        factorial *= (n + 1) as f64;
        coefficients[n.div_ceil(step)] = 1.0 / factorial;
        n += 1;
    }
    coefficients
}

/// The coefficients `1 / (2n + 1)`.
const fn inverse_odds<const N: usize>() -> [f64; N] {
    let (mut coefficients, mut n) = ([1.0; N], 1);
    while n < N {
        coefficients[n] = 1.0 / (2 * n + 1) as f64;
        n += 1;
    }
    coefficients
}

/// Two to the power `x`, as `scale * (1 + excess)`.
#[inline(always)]
fn exp2_parts(x: f64) -> (f64, f64) {
    let x = x.clamp(-200.0, 200.0);
    let whole = x.round_ties_even();
    let t = (x - whole) * LN_2;
    let scale = f64::from_bits(u64::from(u32::from_whole(whole + 1023.0)) << 52);
    (scale, t * series(t, const { inverse_factorials::<8>(1) }))
}

#[inline(always)]
pub(crate) fn exp2(x: f64) -> f64 {
    let (scale, excess) = exp2_parts(x);
    scale * (1.0 + excess)
}

#[inline(always)]
pub(crate) fn log2(x: f64) -> f64 {
    let exponent = (x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i64) >> 52;
    let significand = f64::from_bits(x.to_bits().wrapping_sub((exponent << 52) as u64));
    let s = (significand - 1.0) / (significand + 1.0);
    let finite = f64::from(exponent as i32) + 2.0 * LOG2_E * s * series(s * s, const { inverse_odds::<7>() });
    let special = if x == 0.0 { f64::NEG_INFINITY } else { if x < 0.0 { f64::NAN } else { x } };
    if (x > 0.0) & (x < f64::INFINITY) { finite } else { special }
}

#[inline(always)]
pub(crate) fn power(base: f64, exponent: f64) -> f64 {
    let power = exp2(exponent * log2(base));
    if exponent == 0.0 { 1.0 } else { power }
}

/// The sine of `x + phase * π`.
#[inline(always)]
pub(crate) fn sine(x: f64, phase: f64) -> f64 {
    let half_turns = (x * FRAC_1_PI + phase).round_ties_even();
    // Only an argument too large to mean anything leaves more than a quarter turn.
    let r = (x - (half_turns - phase) * PI).clamp(-FRAC_PI_2, FRAC_PI_2);
    let value = r * series(-r * r, const { inverse_factorials::<7>(2) });
    f64::from_bits(value.to_bits() ^ u64::from(u32::from_whole(half_turns)) << 63)
}

#[inline(always)]
pub(crate) fn arc_tangent(y: f64, x: f64) -> f64 {
    let is_steep = y.abs() > x.abs();
    let (small, large) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let is_far = small > large * (SQRT_2 - 1.0);
    let ratio = if is_far { small - large } else { small } / if is_far { small + large } else { large };
    let t = if small == large { 0.0 } else { ratio };
    let eighth = if is_far | (small == f64::INFINITY) { FRAC_PI_4 } else { 0.0 };
    let angle = eighth + t * series(-t * t, const { inverse_odds::<10>() });
    let angle = if is_steep { FRAC_PI_2 - angle } else { angle };
    (if x.is_sign_negative() { PI - angle } else { angle }).copysign(y)
}

#[inline(always)]
pub(crate) fn tanh(x: f64) -> f64 {
    let (scale, excess) = exp2_parts(2.0 * LOG2_E * x);
    let less_one = scale * excess + (scale - 1.0);
    less_one / (less_one + 2.0)
}
