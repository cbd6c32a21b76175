//! What each opcode computes, and when that is undefined.

use super::{Float, Format, Half, Real, Visitor, Word};
use crate::grammar::Op;

/// Evaluates `$body` with `$name` as the [`Word`] or the [`Float`] that has `$width`.
macro_rules! with {
    (word $name:ident of $width:expr, $body:expr) => {
        with!($name, $width, $body, 1..=32 => u32, 33..=64 => u64)
    };
    (float $name:ident of $width:expr, $body:expr) => {
        with!($name, $width, $body, 16 => Half, 32 => f32, 64 => f64)
    };
    ($name:ident, $width:expr, $body:expr, $($pattern:pat => $type:ty),+) => {
        match $width {
            $($pattern => {
                type $name = $type;
                $body
            })+
            _ => None,
        }
    };
}

/// Gives `visitor` the function that `op` computes, if it is an operation from `operand` to `result`.
///
/// All operands come in the word that carries the first. Where SPIR-V leaves the result undefined, it is some value
/// of the result's format.
pub fn define<V: Visitor>(op: Op, operand: Format, result: Format, visitor: V) -> Option<V::Output> {
    use Format::{Bool, Float, Int};
    match (operand, result) {
        (Bool, Bool) => match op {
            Op::LogicalAnd => integer::<u32, V>(Op::BitwiseAnd, 1, visitor),
            Op::LogicalOr => integer::<u32, V>(Op::BitwiseOr, 1, visitor),
            Op::LogicalNot => integer::<u32, V>(Op::Not, 1, visitor),
            Op::LogicalEqual => comparison::<u32, V>(Op::IEqual, 1, visitor),
            Op::LogicalNotEqual => comparison::<u32, V>(Op::INotEqual, 1, visitor),
            _ => None,
        },
        (Int(from) | Float(from), Int(to) | Float(to)) if op == Op::Bitcast && from == to => {
            define(Op::UConvert, Int(from), Int(to), visitor)
        }
        (Int(from), Int(to)) if matches!(op, Op::UConvert | Op::SConvert | Op::BitCount) => {
            with!(word A of from, with!(word R of to, resize::<A, R, V>(op, from, to, visitor)))
        }
        (Int(width), Int(to)) if width == to => with!(word W of width, integer::<W, V>(op, width, visitor)),
        (Int(width), Bool) => with!(word W of width, comparison::<W, V>(op, width, visitor)),
        (Int(from), Float(to)) => with!(word W of from, with!(float F of to, to_float::<W, F, V>(op, from, visitor))),
        (Float(from), Int(to)) => with!(float F of from, with!(word W of to, to_integer::<F, W, V>(op, to, visitor))),
        (Float(from), Float(to)) if op == Op::FConvert => {
            with!(float A of from, with!(float R of to, convert::<A, R, V>(visitor)))
        }
        (Float(32), Float(32)) if op == Op::QuantizeToF16 => table! { op, visitor, u32;
            QuantizeToF16 => |a| Half::quantize(f32::from_bits(a)).to_bits();
        },
        (Float(width), Float(to)) if width == to => with!(float F of width, float::<F, V>(op, visitor)),
        (Float(width), Bool) => with!(float F of width, float_comparison::<F, V>(op, visitor)),
        _ => None,
    }
}

/// If `op` is undefined for some operands, gives `visitor` a function that is 1 for those and 0 for the rest. The text
/// says what is wrong then, and completes "the instruction ...".
pub fn define_undefined<V: Visitor>(
    op: Op,
    operand: Format,
    result: Format,
    visitor: V,
) -> Option<(V::Output, &'static str)> {
    let reason = match op {
        Op::UDiv | Op::UMod | Op::FRem | Op::FMod => "divides by zero",
        Op::SDiv | Op::SRem | Op::SMod => "divides by zero, or the least integer by -1",
        Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            "shifts by the width of its operand or more"
        }
        Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => "takes a bit field beyond its operand",
        Op::ConvertFToS | Op::ConvertFToU => "converts a float that the integer type cannot hold",
        _ => return None,
    };
    let output = match (operand, result) {
        (Format::Int(width), _) => with!(word W of width, undefined_integer::<W, V>(op, width, visitor)),
        (Format::Float(from), Format::Int(to @ 1..=64)) => {
            with!(float F of from, out_of_range::<F, V>(op, to, visitor))
        }
        (Format::Float(width), Format::Float(_)) => with!(float F of width, undefined_float::<F, V>(op, visitor)),
        _ => None,
    };
    Some((output?, reason))
}

fn integer<W: Word, V: Visitor>(op: Op, width: u32, visitor: V) -> Option<V::Output> {
    table! { op, visitor, W;
        IAdd => |a, b| a.plus(b).wrap(width);
        ISub => |a, b| a.minus(b).wrap(width);
        IMul => |a, b| a.times(b).wrap(width);
        SNegate => |a| a.negate_if(true, width);
        UDiv => |a, b| a.quotient(b);
        UMod => |a, b| a.remainder(b);
        SDiv => |a, b| a.magnitude(width).quotient(b.magnitude(width)).negate_if((a ^ b).is_negative(width), width);
        SRem => |a, b| signed_remainder(a, b, width);
        SMod => |a, b| {
            let remainder = signed_remainder(a, b, width);
            let has_wrong_sign = (remainder != W::ZERO) & (a ^ b).is_negative(width);
            remainder.plus(if has_wrong_sign { b } else { W::ZERO }).wrap(width)
        };
        Not => |a| (!a).wrap(width);
        BitwiseAnd => |a, b| a & b;
        BitwiseOr => |a, b| a | b;
        BitwiseXor => |a, b| a ^ b;
        ShiftLeftLogical => |a, count| a.left(count).wrap(width);
        ShiftRightLogical => |a, count| a.right(count);
        ShiftRightArithmetic => |a, count| a.right_signed(count, width).wrap(width);
        BitReverse => |a| a.reversed().right((W::BITS - width).into());
        BitFieldUExtract => |a, offset, count| a.right(offset) & W::low_bits(count);
        BitFieldSExtract => |a, offset, count| {
            let field = W::low_bits(count);
            let sign = field ^ field.right(true.into());
            ((a.right(offset) & field) ^ sign).minus(sign).wrap(width)
        };
        BitFieldInsert => |a, insert, offset, count| {
            let field = W::low_bits(count).left(offset);
            (a & !field | insert.left(offset) & field).wrap(width)
        };
    }
}

#[inline(always)]
fn signed_remainder<W: Word>(a: W, b: W, width: u32) -> W {
    a.magnitude(width).remainder(b.magnitude(width)).negate_if(a.is_negative(width), width)
}

fn undefined_integer<W: Word, V: Visitor>(op: Op, width: u32, visitor: V) -> Option<V::Output> {
    let bits = u64::from(width);
    let least = 1u64 << (width - 1);
    let minus_one = u64::MAX.wrap(width);
    let is_outside = move |offset: W, count: W| {
        let bits = W::truncate(bits);
        u32::from((offset > bits) | (count > bits.minus(offset)))
    };
    table! { op, visitor, W;
        UDiv, UMod => |_, b| u32::from(b == W::ZERO);
        SDiv, SRem, SMod => |a, b| {
            u32::from((b == W::ZERO) | (a == W::truncate(least)) & (b == W::truncate(minus_one)))
        };
        ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic => |_, count| u32::from(count >= width.into());
        BitFieldSExtract, BitFieldUExtract => |_, offset, count| is_outside(offset, count);
        BitFieldInsert => |_, _, offset, count| is_outside(offset, count);
    }
}

fn comparison<W: Word, V: Visitor>(op: Op, width: u32, visitor: V) -> Option<V::Output> {
    // With its sign bit inverted, a signed integer orders as an unsigned one.
    let sign = match op {
        Op::SLessThan | Op::SLessThanEqual | Op::SGreaterThan | Op::SGreaterThanEqual => 1u64 << (width - 1),
        _ => 0,
    };
    let key = move |value: W| value ^ W::truncate(sign);
    table! { op, visitor, W;
        IEqual => |a, b| u32::from(a == b);
        INotEqual => |a, b| u32::from(a != b);
        ULessThan, SLessThan => |a, b| u32::from(key(a) < key(b));
        ULessThanEqual, SLessThanEqual => |a, b| u32::from(key(a) <= key(b));
        UGreaterThan, SGreaterThan => |a, b| u32::from(key(a) > key(b));
        UGreaterThanEqual, SGreaterThanEqual => |a, b| u32::from(key(a) >= key(b));
    }
}

fn resize<A: Word, R: Word, V: Visitor>(op: Op, from: u32, to: u32, visitor: V) -> Option<V::Output> {
    table! { op, visitor, A;
        UConvert => |a| R::truncate(a.into()).wrap(to);
        SConvert => |a| R::truncate(a.signed(from).into() as u64).wrap(to);
        BitCount => |a| R::from(a.ones()).wrap(to);
    }
}

fn to_float<W: Word, F: Float, V: Visitor>(op: Op, width: u32, visitor: V) -> Option<V::Output> {
    table! { op, visitor, W;
        ConvertUToF => |a| F::encode(Real::from_u64(a.into()));
        ConvertSToF => |a| F::encode(Real::from_i64(a.signed(width).into()));
    }
}

/// The least integer of a conversion's result type, and the least beyond it.
fn integer_range(op: Op, width: u32) -> (f64, f64) {
    let half = (1u64 << (width - 1)) as f64;
    if op == Op::ConvertFToS { (-half, half) } else { (0.0, 2.0 * half) }
}

fn to_integer<F: Float, W: Word, V: Visitor>(op: Op, width: u32, visitor: V) -> Option<V::Output> {
    let (least, beyond) = integer_range(op, width);
    let greatest = beyond.next_down().trunc();
    table! { op, visitor, F::Bits;
        ConvertFToS, ConvertFToU => |a| {
            let whole: f64 = F::decode(a).trunc().into();
            let whole = if whole.is_nan() { 0.0 } else { whole };
            let whole = if whole < least { least } else { whole };
            W::from_whole(if whole > greatest { greatest } else { whole }).wrap(width)
        };
    }
}

fn out_of_range<F: Float, V: Visitor>(op: Op, width: u32, visitor: V) -> Option<V::Output> {
    let (least, beyond) = integer_range(op, width);
    table! { op, visitor, F::Bits;
        ConvertFToS, ConvertFToU => |a| {
            let whole: f64 = F::decode(a).trunc().into();
            u32::from(!((whole >= least) & (whole < beyond)))
        };
    }
}

fn convert<A: Float, R: Float, V: Visitor>(visitor: V) -> Option<V::Output> {
    table! { Op::FConvert, visitor, A::Bits;
        FConvert => |a| R::from_f64(A::decode(a).into());
    }
}

fn float<F: Float, V: Visitor>(op: Op, visitor: V) -> Option<V::Output> {
    // Vulkan gives the two remainders the precision of these formulas.
    table! { op, visitor, F::Bits;
        FNegate => |a| F::encode(-F::decode(a));
        FAdd => |a, b| F::encode(F::decode(a) + F::decode(b));
        FSub => |a, b| F::encode(F::decode(a) - F::decode(b));
        FMul => |a, b| F::encode(F::decode(a) * F::decode(b));
        FDiv => |a, b| F::encode(F::decode(a) / F::decode(b));
        FRem => |a, b| F::encode(F::decode(a) - F::decode(b) * (F::decode(a) / F::decode(b)).trunc());
        FMod => |a, b| F::encode(F::decode(a) - F::decode(b) * (F::decode(a) / F::decode(b)).floor());
    }
}

fn undefined_float<F: Float, V: Visitor>(op: Op, visitor: V) -> Option<V::Output> {
    table! { op, visitor, F::Bits;
        FRem, FMod => |_, b| u32::from(F::decode(b) == 0.0.into());
    }
}

fn float_comparison<F: Float, V: Visitor>(op: Op, visitor: V) -> Option<V::Output> {
    // An unordered comparison is the negation of the opposite ordered one.
    let negate = u32::from(matches!(
        op,
        Op::FUnordEqual
            | Op::FUnordNotEqual
            | Op::FUnordLessThan
            | Op::FUnordLessThanEqual
            | Op::FUnordGreaterThan
            | Op::FUnordGreaterThanEqual
    ));
    let answer = move |holds: bool| u32::from(holds) ^ negate;
    table! { op, visitor, F::Bits;
        FOrdEqual, FUnordNotEqual => |a, b| answer(F::decode(a) == F::decode(b));
        FOrdNotEqual, FUnordEqual => |a, b| answer((F::decode(a) < F::decode(b)) | (F::decode(a) > F::decode(b)));
        FOrdLessThan, FUnordGreaterThanEqual => |a, b| answer(F::decode(a) < F::decode(b));
        FOrdLessThanEqual, FUnordGreaterThan => |a, b| answer(F::decode(a) <= F::decode(b));
        FOrdGreaterThan, FUnordLessThanEqual => |a, b| answer(F::decode(a) > F::decode(b));
        FOrdGreaterThanEqual, FUnordLessThan => |a, b| answer(F::decode(a) >= F::decode(b));
        IsNan => |a| u32::from(F::decode(a).is_nan());
        IsInf => |a| u32::from(F::decode(a).abs() == f32::INFINITY.into());
    }
}
