//! The functions of scalars that steps compute. Everything else is lowered to these.

use super::kernel::{Compile, Kernel, Needs, Scalarwise};
use crate::transcendental::{arc_tangent, exp2, log2, power, sine, tanh};
use spirvkit_core::arithmetic::{Float, Format, Real, Visitor, Word, define, define_undefined};
use spirvkit_core::grammar::Op;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use std::f64::consts::{LN_2, LOG2_E};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Function {
    /// An opcode, from the first format to the second.
    Core(Op, Format, Format),
    /// Whether that is undefined for these operands.
    IsUndefined(Op, Format, Format),
    /// From `GLSL.std.450`, with all operands and the result in this format, which is not a half.
    /// `Frexp` gives the significand and `FrexpStruct` the exponent.
    Glsl(Glsl, Format),
    /// Of a condition and two words.
    Select,
    /// Of an offset and an index: the offset of that element, or the largest offset if there is none.
    Index { stride: u32, length: u32 },
    /// The high half of the product of 64-bit integers.
    HighProduct { is_signed: bool },
    /// A product that is rounded, plus a third operand.
    MultiplyAdd(Format),
}

/// Visits a function on `$word`s that every kernel inlines.
macro_rules! lanes {
    ($visitor:expr, $word:ty, |$($operand:ident),+| $result:expr) => {
        $visitor.visit(
            #[inline(always)]
            move |[$($operand),+]: [$word; [$(stringify!($operand)),+].len()]| $result
        )
    };
}

impl Function {
    pub(crate) fn kernel(self) -> Option<Box<dyn Kernel>> {
        let all = Compile(Needs::All);
        Some(match self {
            Self::Core(op, operand, result) => {
                let bits = |sources| Needs::Bits { sources, width: operand.width() };
                let needs = match op {
                    _ if operand.width() > 32 => Needs::All,
                    Op::LogicalAnd | Op::IMul => Needs::EitherIf(0),
                    Op::LogicalOr => Needs::EitherIf(1),
                    Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::BitFieldInsert => bits(2),
                    Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic | Op::Not => bits(1),
                    Op::BitFieldSExtract | Op::BitFieldUExtract => bits(1),
                    _ => Needs::All,
                };
                define(op, operand, result, Compile(needs))?
            }
            Self::IsUndefined(op, operand, result) => define_undefined(op, operand, result, all)?.0,
            Self::Glsl(op, Format::Int(width @ ..=32)) => integer::<u32>(op, width)?,
            Self::Glsl(op, Format::Int(width)) => integer::<u64>(op, width)?,
            Self::Glsl(op, Format::Float(32)) => float::<f32>(op).or_else(|| transcendental(op))?,
            Self::Glsl(op, Format::Float(64)) => float::<f64>(op)?,
            Self::Select => lanes!(Compile(Needs::Chosen), u32, |when, a, b| if when != 0 { a } else { b }),
            Self::Index { stride, length } => lanes!(all, u32, |offset, index| {
                if index < length { offset.saturating_add(index.wrapping_mul(stride)) } else { u32::MAX }
            }),
            Self::HighProduct { is_signed: false } => {
                Scalarwise::boxed(2, 2, |a, b| ((u128::from(a) * u128::from(b)) >> 64) as u64)
            }
            Self::HighProduct { is_signed: true } => {
                Scalarwise::boxed(2, 2, |a, b| ((i128::from(a as i64) * i128::from(b as i64)) >> 64) as u64)
            }
            Self::MultiplyAdd(Format::Float(32)) => {
                lanes!(all, u32, |a, b, c| f32::encode(f32::decode(a) * f32::decode(b) + f32::decode(c)))
            }
            Self::Glsl(..) | Self::MultiplyAdd(_) => return None,
        })
    }

    /// The function that gives `outer(inner(a, b), c)`, if there is one and `outer` is commutative.
    pub(crate) fn fused(inner: Self, outer: Self) -> Option<Self> {
        match (inner, outer) {
            (Self::Core(Op::FMul, format @ Format::Float(32), _), Self::Core(Op::FAdd, other, _))
                if format == other =>
            {
                Some(Self::MultiplyAdd(format))
            }
            _ => None,
        }
    }
}

fn integer<W: Word>(op: Glsl, width: u32) -> Option<Box<dyn Kernel>> {
    let all = Compile(Needs::All);
    // Inverting the sign bit turns signed order into unsigned, and inverting all bits reverses it.
    let sign = if matches!(op, Glsl::SMin | Glsl::SMax) { 1u64 << (width - 1) } else { 0 };
    let flip = if matches!(op, Glsl::UMax | Glsl::SMax) { !sign } else { sign };
    Some(match op {
        Glsl::UMin | Glsl::UMax | Glsl::SMin | Glsl::SMax => {
            lanes!(all, W, |a, b| (a ^ W::truncate(flip)).min(b ^ W::truncate(flip)) ^ W::truncate(flip))
        }
        Glsl::SAbs => lanes!(all, W, |a| a.magnitude(width)),
        Glsl::FindUMsb => lanes!(all, W, |a| W::from(a.length()).minus(true.into()).wrap(width)),
        _ => return None,
    })
}

fn float<F: Float>(op: Glsl) -> Option<Box<dyn Kernel>> {
    let (all, words) = (Compile(Needs::All), F::Bits::BITS as usize / 32);
    fn wide<F: Float>(bits: u64) -> f64 {
        F::decode(Word::truncate(bits)).into()
    }
    Some(match op {
        Glsl::Round | Glsl::RoundEven => lanes!(all, F::Bits, |a| F::encode(F::decode(a).round_ties_even())),
        Glsl::Trunc => lanes!(all, F::Bits, |a| F::encode(F::decode(a).trunc())),
        Glsl::Floor => lanes!(all, F::Bits, |a| F::encode(F::decode(a).floor())),
        Glsl::Ceil => lanes!(all, F::Bits, |a| F::encode(F::decode(a).ceil())),
        Glsl::FAbs => lanes!(all, F::Bits, |a| F::encode(F::decode(a).abs())),
        Glsl::Sqrt => lanes!(all, F::Bits, |a| F::encode(F::decode(a).sqrt())),
        Glsl::FMin | Glsl::NMin => {
            lanes!(all, F::Bits, |a, b| if (F::decode(b) < F::decode(a)) | F::decode(a).is_nan() { b } else { a })
        }
        Glsl::FMax | Glsl::NMax => {
            lanes!(all, F::Bits, |a, b| if (F::decode(b) > F::decode(a)) | F::decode(a).is_nan() { b } else { a })
        }
        Glsl::Fma => lanes!(all, F::Bits, |a, b, c| F::encode(F::decode(a).mul_add(F::decode(b), F::decode(c)))),
        Glsl::Frexp => Scalarwise::boxed(1, words, |a, _| F::from_f64(libm::frexp(wide::<F>(a)).0).into()),
        Glsl::FrexpStruct => Scalarwise::boxed(1, words, |a, _| F::from_f64(libm::frexp(wide::<F>(a)).1.into()).into()),
        Glsl::Ldexp => {
            Scalarwise::boxed(2, words, |a, b| F::from_f64(libm::ldexp(wide::<F>(a), wide::<F>(b) as i32)).into())
        }
        _ => return None,
    })
}

/// These are computed in doubles, and so come within an ulp of the exact result.
fn transcendental(op: Glsl) -> Option<Box<dyn Kernel>> {
    let all = Compile(Needs::All);
    #[inline(always)]
    fn wide(bits: u32) -> f64 {
        f32::from_bits(bits).into()
    }
    macro_rules! rare {
        ($function:path) => {
            Scalarwise::boxed(1, 1, |a, _| f32::from_f64($function(wide(a as u32))).into())
        };
    }
    let (phase, scale) = match op {
        Glsl::Cos => (0.5, 1.0),
        Glsl::Exp => (0.0, LOG2_E),
        Glsl::Log => (0.0, LN_2),
        _ => (0.0, 1.0),
    };
    Some(match op {
        Glsl::Sin | Glsl::Cos => lanes!(all, u32, |a| f32::from_f64(sine(wide(a), phase))),
        Glsl::Exp | Glsl::Exp2 => lanes!(all, u32, |a| f32::from_f64(exp2(wide(a) * scale))),
        Glsl::Log | Glsl::Log2 => lanes!(all, u32, |a| f32::from_f64(log2(wide(a)) * scale)),
        Glsl::Pow => lanes!(all, u32, |a, b| f32::from_f64(power(wide(a), wide(b)))),
        Glsl::Atan2 => lanes!(all, u32, |a, b| f32::from_f64(arc_tangent(wide(a), wide(b)))),
        Glsl::Tanh => lanes!(all, u32, |a| f32::from_f64(tanh(wide(a)))),
        Glsl::Sinh => rare!(f64::sinh),
        Glsl::Cosh => rare!(f64::cosh),
        Glsl::Asinh => rare!(f64::asinh),
        Glsl::Acosh => rare!(f64::acosh),
        Glsl::Atanh => rare!(f64::atanh),
        _ => return None,
    })
}
