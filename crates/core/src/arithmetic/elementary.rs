//! Elementary functions of `f32`s, which give the same bits on every processor and come within three ulps.
//!
//! Each reduces its argument to a short interval and sums a Taylor series there by Horner's rule. The common ones work
//! in single precision, and the rest in doubles. All but [`sine_of_large`] are free of branches, so that a loop over
//! them vectorises; they are inlined by force for the same reason.

use super::{Float, Real, Word};
use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI, SQRT_2};

/// The magnitude below which [`sine`] is accurate.
pub(super) const LARGE_ANGLE: f32 = (1 << 20) as f32;

/// The sum of `coefficients[n] * x^n`.
#[inline(always)]
fn series<F: Float, const N: usize>(x: F::Real, coefficients: [f64; N]) -> F::Real {
    let mut sum = F::decode(F::from_f64(coefficients[N - 1]));
    for power in 2..N + 1 {
        sum = sum.mul_add(x, F::decode(F::from_f64(coefficients[N - power])));
    }
    sum
}

/// The coefficients `1 / (first + n * step)!`.
const fn inverse_factorials<const N: usize>(first: usize, step: usize) -> [f64; N] {
    let mut coefficients = [0.0; N];
    let mut factorial = 1.0;
    let mut number = 1;
    while number <= first + (N - 1) * step {
        factorial *= number as f64;
        if number >= first && (number - first).is_multiple_of(step) {
            coefficients[(number - first) / step] = 1.0 / factorial;
        }
        number += 1;
    }
    coefficients
}

/// The coefficients `1 / (first + 2n)`.
const fn inverse_odds<const N: usize>(first: usize) -> [f64; N] {
    let mut coefficients = [0.0; N];
    let mut n = 0;
    while n < N {
        coefficients[n] = 1.0 / (first + 2 * n) as f64;
        n += 1;
    }
    coefficients
}

/// A whole number below 2²² in two's complement. Unlike `as`, which saturates, this vectorises.
#[inline(always)]
fn small_integer(whole: f32) -> i32 {
    const LAST_PLACE_IS_ONE: f32 = (3 << 22) as f32;
    (whole + LAST_PLACE_IS_ONE).to_bits().wrapping_sub(LAST_PLACE_IS_ONE.to_bits()) as i32
}

/// Two to a power from -126 to 127.
#[inline(always)]
fn power_of_two(exponent: i32) -> f32 {
    f32::from_bits((exponent.wrapping_add(127) as u32) << 23)
}

/// Two to a power from -1022 to 1023.
#[inline(always)]
pub(super) fn wide_power_of_two(exponent: i32) -> f64 {
    f64::from_bits(u64::from(exponent.wrapping_add(1023) as u32) << 52)
}

/// `e^t - 1` for `t` within half of ln 2.
#[inline(always)]
fn small_exp_m1<F: Float, const TERMS: usize>(t: F::Real) -> F::Real {
    (t * t).mul_add(series::<F, TERMS>(t, const { inverse_factorials(2, 1) }), t)
}

/// `2^whole * e^t`. Scaling in two halves lets the result overflow or become subnormal.
#[inline(always)]
fn scaled_exp(whole: f32, t: f32) -> f32 {
    let exponent = small_integer(whole);
    let half = exponent >> 1;
    (1.0 + small_exp_m1::<f32, 6>(t)) * power_of_two(half) * power_of_two(exponent.wrapping_sub(half))
}

/// `x` as a whole multiple of ln 2 and a remainder, by Cody and Waite's method.
#[inline(always)]
fn reduce_by_ln_2(x: f32) -> (f32, f32) {
    const HIGH: f32 = LN_2 as f32;
    const LOW: f32 = (LN_2 - HIGH as f64) as f32;
    let whole = (x * LOG2_E as f32).round_ties_even();
    (whole, whole.mul_add(-LOW, whole.mul_add(-HIGH, x)))
}

#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    let (whole, rest) = reduce_by_ln_2(x.clamp(-120.0, 120.0));
    scaled_exp(whole, rest)
}

#[inline(always)]
pub(super) fn exp2(x: f32) -> f32 {
    let x = x.clamp(-200.0, 200.0);
    let whole = x.round_ties_even();
    scaled_exp(whole, (x - whole) * LN_2 as f32)
}

#[inline(always)]
pub(super) fn tanh(x: f32) -> f32 {
    let (whole, rest) = reduce_by_ln_2((2.0 * x.abs()).clamp(0.0, 40.0));
    let scale = power_of_two(small_integer(whole));
    let exp_m1 = scale.mul_add(small_exp_m1::<f32, 6>(rest), scale - 1.0);
    (exp_m1 / (exp_m1 + 2.0)).copysign(x)
}

/// The natural logarithm of a number within a factor of √2 of one, from the series of the inverse hyperbolic tangent.
#[inline(always)]
fn small_log<F: Float, const TERMS: usize>(x: F::Real) -> F::Real {
    let excess = x - 1.0.into();
    let s = excess / (x + 1.0.into());
    let tail = (s + s) * s * series::<F, TERMS>(s * s, const { inverse_odds(3) });
    s.mul_add(tail - excess, excess)
}

/// `finite` if `x` is positive and finite, or else what any logarithm of `x` is.
#[inline(always)]
fn logarithm_or_special<R: Real>(x: R, finite: R) -> R {
    let not_positive = if x == 0.0.into() { f32::NEG_INFINITY } else { f32::NAN };
    let special = if x > 0.0.into() { x } else { not_positive.into() };
    if (x > 0.0.into()) & (x < f32::INFINITY.into()) { finite } else { special }
}

/// The logarithm of `x` in the base in which those of 2 and e are `log_2` and `log_e`.
#[inline(always)]
pub(super) fn log(x: f32, log_2: f32, log_e: f32) -> f32 {
    let is_subnormal = x < f32::MIN_POSITIVE;
    let bits = (if is_subnormal { x * power_of_two(23) } else { x }).to_bits();
    let exponent = (bits.wrapping_sub((FRAC_1_SQRT_2 as f32).to_bits()) as i32) >> 23;
    let significand = f32::from_bits(bits.wrapping_sub((exponent << 23) as u32));
    let exponent = (exponent - if is_subnormal { 23 } else { 0 }) as f32;
    logarithm_or_special(x, small_log::<f32, 4>(significand).mul_add(log_e, exponent * log_2))
}

/// The binary logarithm, as `GLSL.std.450`'s `Log2` gives it. A loop over it vectorises.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    log(x, 1.0, LOG2_E as f32)
}

/// Two to the power `x`, as `scale * (1 + excess)`, with the range and the precision that an `f32` result needs.
#[inline(always)]
fn wide_exp2_parts(x: f64) -> (f64, f64) {
    let x = x.clamp(-200.0, 200.0);
    let whole = x.round_ties_even();
    (wide_power_of_two(u32::from_whole(whole) as i32), small_exp_m1::<f64, 7>((x - whole) * LN_2))
}

/// The binary logarithm of a double that is not subnormal.
#[inline(always)]
fn wide_log2(x: f64) -> f64 {
    let exponent = (x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i64) >> 52;
    let significand = f64::from_bits(x.to_bits().wrapping_sub((exponent << 52) as u64));
    logarithm_or_special(x, small_log::<f64, 6>(significand).mul_add(LOG2_E, f64::from(exponent as i32)))
}

/// `base` to the power `exponent`, as `GLSL.std.450`'s `Pow` gives it. A loop over it vectorises.
#[inline(always)]
pub fn power(base: f32, exponent: f32) -> f32 {
    let (scale, excess) = wide_exp2_parts(f64::from(exponent) * wide_log2(base.into()));
    if exponent == 0.0 { 1.0 } else { scale.mul_add(excess, scale) as f32 }
}

/// The hyperbolic sine and cosine.
#[inline(always)]
pub(super) fn hyperbolic(x: f32) -> (f32, f32) {
    let (scale, excess) = wide_exp2_parts(f64::from(x.abs()) * LOG2_E);
    let exp_m1 = scale.mul_add(excess, scale - 1.0);
    let inverse = 1.0 / (exp_m1 + 1.0);
    let sine = 0.5 * exp_m1.mul_add(inverse, exp_m1);
    ((sine as f32).copysign(x), (sine + inverse) as f32)
}

/// `ln(1 + x)`, which keeps its precision for a tiny `x`.
#[inline(always)]
fn log_1p(x: f64) -> f32 {
    (if x.abs() < 1e-5 { x - 0.5 * x * x } else { wide_log2(1.0 + x) * LN_2 }) as f32
}

#[inline(always)]
pub(super) fn asinh(x: f32) -> f32 {
    let size = f64::from(x.abs());
    let result = log_1p(size + size * size / (1.0 + (1.0 + size * size).sqrt())).copysign(x);
    if x.is_infinite() { x } else { result }
}

#[inline(always)]
pub(super) fn acosh(x: f32) -> f32 {
    let excess = f64::from(x) - 1.0;
    log_1p(excess + excess.sqrt() * (excess + 2.0).sqrt())
}

#[inline(always)]
pub(super) fn atanh(x: f32) -> f32 {
    let size = f64::from(x.abs());
    (0.5 * log_1p(2.0 * size / (1.0 - size))).copysign(x)
}

/// The sine of `rest + half_turns * π`, for a `rest` of little more than a quarter turn.
#[inline(always)]
fn reduced_sine(half_turns: u32, rest: f32) -> f32 {
    let square = rest * rest;
    let sine = (-square * rest).mul_add(series::<f32, 6>(-square, const { inverse_factorials(3, 2) }), rest);
    f32::from_bits(sine.to_bits() ^ half_turns << 31)
}

/// The sine or the cosine of an angle below [`LARGE_ANGLE`], which is reduced by Cody and Waite's method.
#[inline(always)]
pub(super) fn sine(x: f32, is_cosine: bool) -> f32 {
    /// Three floats whose sum is π.
    const PARTS: [f32; 3] = [PI as f32, -8.742_278e-8, -3.430_249e-15];
    let phase = if is_cosine { 0.5 } else { 0.0 };
    let half_turns = x.mul_add(FRAC_1_PI as f32, phase).round_ties_even();
    let back = phase - half_turns;
    let rest = back.mul_add(PARTS[2], back.mul_add(PARTS[1], back.mul_add(PARTS[0], x)));
    let result = reduced_sine(small_integer(half_turns) as u32, rest);
    // The series would lose the sign of a zero, and miss the cosine's exact 1.
    let at_zero = if is_cosine { 1.0 } else { x };
    if x == 0.0 { at_zero } else { result.clamp(-1.0, 1.0) }
}

/// The sine or the cosine of any other angle, which is reduced by Payne and Hanek's method.
///
/// The angle is a whole significand times a power of two. That power picks the 128 bits of 1/π that decide the product
/// modulo a full turn, so one wrapping multiplication gives the angle in half turns, with 127 bits after the point.
pub(super) fn sine_of_large(x: f32, is_cosine: bool) -> f32 {
    /// The bits of 1/π, from 128 places before the point to 256 after it.
    const INVERSE_PI: [u128; 3] =
        [0, 0x517c_c1b7_2722_0a94_fe13_abe8_fa9a_6ee0, 0x6db1_4acc_9e21_c820_ff28_b1d5_ef5d_e2b0];
    const QUARTER_TURN: u128 = 1 << 126;
    if !x.is_finite() {
        return f32::NAN;
    }
    let significand = x.to_bits() & 0x7f_ffff | 0x80_0000;
    let exponent = (x.abs().to_bits() >> 23) as i32 - 150;
    let first_bit = (127 + exponent).max(0) as usize;
    let (word, shift) = (first_bit / 128, first_bit % 128);
    let window = INVERSE_PI[word] << shift | INVERSE_PI[word + 1] >> 1 >> (127 - shift);
    let mut angle = window.wrapping_mul(significand.into());
    if x < 0.0 {
        angle = angle.wrapping_neg();
    }
    if is_cosine {
        angle = angle.wrapping_add(QUARTER_TURN);
    }
    let half_turns = angle.wrapping_add(QUARTER_TURN) >> 127;
    let rest = (angle << 1) as i128 as f64 * wide_power_of_two(-128) * PI;
    reduced_sine(half_turns as u32, rest as f32).clamp(-1.0, 1.0)
}

/// The angle of the point (`x`, `y`), which symmetry reduces to a sixteenth of a turn.
#[inline(always)]
pub(super) fn arc_tangent(y: f32, x: f32) -> f32 {
    let (across, up) = (f64::from(x.abs()), f64::from(y.abs()));
    let is_steep = up > across;
    let (small, large) = if is_steep { (across, up) } else { (up, across) };
    let is_far = small > large * (SQRT_2 - 1.0);
    let ratio = if is_far { small - large } else { small } / if is_far { small + large } else { large };
    let t = if small == large { 0.0 } else { ratio };
    let eighth = if is_far | (small == f64::INFINITY) { FRAC_PI_4 } else { 0.0 };
    let angle = t.mul_add(series::<f64, 10>(-t * t, const { inverse_odds(1) }), eighth);
    let angle = if is_steep { FRAC_PI_2 - angle } else { angle };
    ((if x.is_sign_negative() { PI - angle } else { angle }) as f32).copysign(y)
}
