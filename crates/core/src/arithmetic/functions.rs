//! The functions of scalars in `GLSL.std.450` that are not formulas on other ones.

use super::elementary::{self, LARGE_ANGLE, wide_power_of_two};
use super::{Float, Format, Real, Visitor, Word};
use crate::grammar::ext::glsl::Op;
use std::f32::consts::LN_2;

/// Gives `visitor` the function that the `GLSL.std.450` instruction `op` computes, if it is a primitive one.
///
/// All operands and the result have `format`, which is not a half. So `Ldexp` takes its exponent as a float, `Frexp`
/// gives only the significand, `FrexpStruct` only the exponent, and `Modf` only the fraction. The other instructions
/// are [formulas](super::glsl) on these.
pub fn define_glsl<V: Visitor>(op: Op, format: Format, visitor: V) -> Option<V::Output> {
    match format {
        Format::Int(width @ 1..=32) => integer::<u32, V>(op, width, visitor),
        Format::Int(width @ 33..=64) => integer::<u64, V>(op, width, visitor),
        Format::Float(32) if (Op::Sin..=Op::Log2).contains(&op) => transcendental(op, visitor),
        Format::Float(32) => float::<f32, V>(op, visitor),
        Format::Float(64) => float::<f64, V>(op, visitor),
        _ => None,
    }
}

fn integer<W: Word, V: Visitor>(op: Op, width: u32, visitor: V) -> Option<V::Output> {
    // Inverting the sign bit turns signed order into unsigned, and inverting all bits reverses it.
    let sign = if matches!(op, Op::SMin | Op::SMax) { 1u64 << (width - 1) } else { 0 };
    let flip = if matches!(op, Op::UMax | Op::SMax) { !sign } else { sign };
    table! { op, visitor, W;
        UMin, UMax, SMin, SMax => |a, b| (a ^ W::truncate(flip)).min(b ^ W::truncate(flip)) ^ W::truncate(flip);
        SAbs => |a| a.magnitude(width);
        FindUMsb => |a| W::from(a.length()).minus(true.into()).wrap(width);
    }
}

fn float<F: Float, V: Visitor>(op: Op, visitor: V) -> Option<V::Output> {
    // Equal operands have equal bits unless they are zeros, of which the negative one is the lesser.
    table! { op, visitor, F::Bits;
        Round, RoundEven => |a| F::encode(F::decode(a).round_ties_even());
        Trunc => |a| F::encode(F::decode(a).trunc());
        Floor => |a| F::encode(F::decode(a).floor());
        Ceil => |a| F::encode(F::decode(a).ceil());
        FAbs => |a| F::encode(F::decode(a).abs());
        Sqrt => |a| F::encode(F::decode(a).sqrt());
        FMin, NMin => |a, b| {
            let (x, y) = (F::decode(a), F::decode(b));
            let unless_less = if x == y { a | b } else { a };
            if (y < x) | x.is_nan() { b } else { unless_less }
        };
        FMax, NMax => |a, b| {
            let (x, y) = (F::decode(a), F::decode(b));
            let unless_greater = if x == y { a & b } else { a };
            if (y > x) | x.is_nan() { b } else { unless_greater }
        };
        Fma => |a, b, c| F::encode(F::decode(a).mul_add(F::decode(b), F::decode(c)));
        Modf => |a| {
            let x: f64 = F::decode(a).into();
            F::from_f64((if x.is_infinite() { 0.0 } else { x - x.trunc() }).copysign(x))
        };
        Frexp => |a| F::from_f64(frexp(F::decode(a).into()).0);
        FrexpStruct => |a| F::from_f64(frexp(F::decode(a).into()).1.into());
        Ldexp => |a, exponent| F::from_f64(ldexp(F::decode(a).into(), F::decode(exponent).into()));
    }
}

/// The significand, from a half to below one, and the exponent. A zero, an infinity or a NaN has the exponent 0.
#[inline]
fn frexp(x: f64) -> (f64, i32) {
    const EXPONENT: u64 = 0x7ff << 52;
    if x == 0.0 || !x.is_finite() {
        return (x, 0);
    }
    let boost = if x.is_normal() { 0 } else { 64 };
    let bits = (x * wide_power_of_two(boost)).to_bits();
    (f64::from_bits(bits & !EXPONENT | 0.5f64.to_bits()), ((bits & EXPONENT) >> 52) as i32 - 1022 - boost)
}

/// `x` times two to the power `exponent`. Only the last product can round.
#[inline]
fn ldexp(x: f64, exponent: f64) -> f64 {
    let (significand, own) = frexp(x);
    let total = (exponent as i32).saturating_add(own).clamp(-1100, 1100);
    significand * wide_power_of_two(total / 2) * wide_power_of_two(total - total / 2)
}

fn transcendental<V: Visitor>(op: Op, visitor: V) -> Option<V::Output> {
    let float = f32::from_bits;
    if let Op::Sin | Op::Cos = op {
        let is_cosine = op == Op::Cos;
        return Some(visitor.visit_with_rare_case(
            #[inline(always)]
            move |x| elementary::sine(float(x), is_cosine).to_bits(),
            #[inline(always)]
            move |x| float(x).abs() >= LARGE_ANGLE,
            move |x| elementary::sine_of_large(float(x), is_cosine).to_bits(),
        ));
    }
    table! { op, visitor, u32;
        Exp => |x| elementary::exp(float(x)).to_bits();
        Exp2 => |x| elementary::exp2(float(x)).to_bits();
        Log => |x| elementary::log(float(x), LN_2, 1.0).to_bits();
        Log2 => |x| elementary::log2(float(x)).to_bits();
        Pow => |x, y| elementary::power(float(x), float(y)).to_bits();
        Atan2 => |y, x| elementary::arc_tangent(float(y), float(x)).to_bits();
        Sinh => |x| elementary::hyperbolic(float(x)).0.to_bits();
        Cosh => |x| elementary::hyperbolic(float(x)).1.to_bits();
        Tanh => |x| elementary::tanh(float(x)).to_bits();
        Asinh => |x| elementary::asinh(float(x)).to_bits();
        Acosh => |x| elementary::acosh(float(x)).to_bits();
        Atanh => |x| elementary::atanh(float(x)).to_bits();
    }
}
