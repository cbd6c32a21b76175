//! The functions that a [`Fused`](super::Fused) step has: those of 32-bit words that take a few vector instructions.
//!
//! Each gives the same bits as its [`Function`], but for the payload of a NaN.

use super::Function;
use super::tile::{Source, Tile};
use crate::batch::alternative;
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16, u32x16, u64x8};
use spirvkit_core::arithmetic::Format;
use spirvkit_core::grammar::Op;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Primitive {
    Identity,
    Add,
    Subtract,
    Multiply,
    HighProduct,
    Negate,
    Magnitude,
    And,
    Or,
    Xor,
    Not,
    LogicalNot,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    ExtractBits,
    Least,
    Greatest,
    LeastSigned,
    GreatestSigned,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    LessSigned,
    LessOrEqualSigned,
    Select,
    Index {
        stride: u32,
        length: u32,
    },
    FromSigned,
    FromUnsigned,
    ToSigned,
    ToUnsigned,
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatSquare,
    FloatDivide,
    FloatMultiplyAdd,
    /// The first operand plus the rounded product of the others.
    FloatAddProduct,
    FloatNegate,
    FloatMagnitude,
    FloatLeast,
    FloatGreatest,
    SquareRoot,
    Floor,
    Truncate,
    FloatEqual,
    FloatNotEqual,
    FloatLess,
    FloatLessOrEqual,
}

impl Primitive {
    /// The primitive that computes `function`, and whether it takes the operands in reverse.
    pub(crate) fn of(function: Function) -> Option<(Self, bool)> {
        let Function::Core(op, operand, result) = function else { return Some((Self::of_other(function)?, false)) };
        let mirrored = match op {
            Op::UGreaterThan => Op::ULessThan,
            Op::UGreaterThanEqual => Op::ULessThanEqual,
            Op::SGreaterThan => Op::SLessThan,
            Op::SGreaterThanEqual => Op::SLessThanEqual,
            Op::FOrdGreaterThan => Op::FOrdLessThan,
            Op::FOrdGreaterThanEqual => Op::FOrdLessThanEqual,
            _ => op,
        };
        let primitive = match (operand, result) {
            (Format::Int(32) | Format::Float(32), Format::Int(32) | Format::Float(32) | Format::Bool) => {
                Self::of_any_width(mirrored).or_else(|| Self::of_whole_words(mirrored))
            }
            (Format::Int(..32) | Format::Bool, _) if result.width() <= 32 => Self::of_any_width(mirrored),
            _ => None,
        };
        Some((primitive?, mirrored != op))
    }

    fn of_any_width(op: Op) -> Option<Self> {
        Some(match op {
            Op::BitwiseAnd | Op::LogicalAnd => Self::And,
            Op::BitwiseOr | Op::LogicalOr => Self::Or,
            Op::BitwiseXor | Op::LogicalNotEqual => Self::Xor,
            Op::LogicalNot => Self::LogicalNot,
            Op::ShiftRightLogical => Self::ShiftRight,
            Op::BitFieldUExtract => Self::ExtractBits,
            Op::IEqual | Op::LogicalEqual => Self::Equal,
            Op::INotEqual => Self::NotEqual,
            Op::ULessThan => Self::Less,
            Op::ULessThanEqual => Self::LessOrEqual,
            _ => return None,
        })
    }

    fn of_whole_words(op: Op) -> Option<Self> {
        Some(match op {
            Op::IAdd => Self::Add,
            Op::ISub => Self::Subtract,
            Op::IMul => Self::Multiply,
            Op::SNegate => Self::Negate,
            Op::Not => Self::Not,
            Op::ShiftLeftLogical => Self::ShiftLeft,
            Op::ShiftRightArithmetic => Self::ShiftRightSigned,
            Op::SLessThan => Self::LessSigned,
            Op::SLessThanEqual => Self::LessOrEqualSigned,
            Op::ConvertSToF => Self::FromSigned,
            Op::ConvertUToF => Self::FromUnsigned,
            Op::ConvertFToS => Self::ToSigned,
            Op::ConvertFToU => Self::ToUnsigned,
            Op::FAdd => Self::FloatAdd,
            Op::FSub => Self::FloatSubtract,
            Op::FMul => Self::FloatMultiply,
            Op::FDiv => Self::FloatDivide,
            Op::FNegate => Self::FloatNegate,
            Op::FOrdEqual => Self::FloatEqual,
            Op::FUnordNotEqual => Self::FloatNotEqual,
            Op::FOrdLessThan => Self::FloatLess,
            Op::FOrdLessThanEqual => Self::FloatLessOrEqual,
            _ => return None,
        })
    }

    fn of_other(function: Function) -> Option<Self> {
        Some(match function {
            Function::Select => Self::Select,
            Function::Index { stride, length } => Self::Index { stride, length },
            Function::HighProductOfWords => Self::HighProduct,
            Function::Glsl(op, Format::Int(32) | Format::Float(32)) => match op {
                Glsl::SAbs => Self::Magnitude,
                Glsl::UMin => Self::Least,
                Glsl::UMax => Self::Greatest,
                Glsl::SMin => Self::LeastSigned,
                Glsl::SMax => Self::GreatestSigned,
                Glsl::Fma => Self::FloatMultiplyAdd,
                Glsl::FAbs => Self::FloatMagnitude,
                Glsl::FMin | Glsl::NMin => Self::FloatLeast,
                Glsl::FMax | Glsl::NMax => Self::FloatGreatest,
                Glsl::Sqrt => Self::SquareRoot,
                Glsl::Floor => Self::Floor,
                Glsl::Trunc => Self::Truncate,
                _ => return None,
            },
            _ => return None,
        })
    }

    /// Sets `tile` to its result for that and the operands that it takes.
    #[inline(always)]
    pub(super) fn apply<'a, S: Simd, const N: usize>(
        self,
        tile: &mut Tile<S, N>,
        is_swapped: bool,
        operand: Source<'a, N>,
        last_operand: impl Fn() -> Source<'a, N>,
    ) {
        /// Each row gives the type as which the operands are read, whether their order matters, and the result.
        macro_rules! table {
            ($($primitive:pat => $($order:literal)? $vector:ident |$($operand:ident),+| $result:expr;)+) => {
                match self {
                    Self::Identity => {}
                    $($primitive => alternative(tile.simd(), #[inline(always)] || table!(@ $($order)? $vector, $result, $($operand)+)),)+
                }
            };
            (@ $vector:ident, $result:expr, $a:ident) => {
                tile.map(#[inline(always)] |$a| table!(@read $vector, $result, $a))
            };
            (@ $vector:ident, $result:expr, $a:ident $b:ident) => {
                tile.combine(operand, #[inline(always)] |$a, $b| table!(@read $vector, $result, $a $b))
            };
            (@ $order:literal $vector:ident, $result:expr, $a:ident $b:ident) => {
                if is_swapped { table!(@ $vector, $result, $b $a) } else { table!(@ $vector, $result, $a $b) }
            };
            (@ $vector:ident, $result:expr, $a:ident $b:ident $c:ident) => {
                tile.combine_two([operand, last_operand()], #[inline(always)] |[$a, $b, $c]| table!(@read $vector, $result, $a $b $c))
            };
            (@read $vector:ident, $result:expr, $($operand:ident)+) => {{
                $(let $operand: $vector<S> = $operand.bitcast();)+
                $result.bitcast()
            }};
        }
        let (simd, ones) = (tile.simd(), u32x16::splat(tile.simd(), u32::MAX));
        table! {
            Self::Add => u32x16 |a, b| a + b;
            Self::Subtract => "ordered" u32x16 |a, b| a - b;
            Self::Multiply => u32x16 |a, b| a * b;
            Self::HighProduct => u64x8 |a, b| ((a & LOW) * (b & LOW)) >> 32 | ((a >> 32) * (b >> 32)) & !LOW;
            Self::Negate => i32x16 |a| -a;
            Self::Magnitude => i32x16 |a| a.abs();
            Self::And => u32x16 |a, b| a & b;
            Self::Or => u32x16 |a, b| a | b;
            Self::Xor => u32x16 |a, b| a ^ b;
            Self::Not => u32x16 |a| !a;
            Self::LogicalNot => u32x16 |a| a ^ 1;
            Self::ShiftLeft => "ordered" u32x16 |a, count| a << (count & 31);
            Self::ShiftRight => "ordered" u32x16 |a, count| a >> (count & 31);
            Self::ShiftRightSigned => "ordered" i32x16 |a, count| a >> (count & 31);
            Self::ExtractBits => u32x16 |a, offset, count| {
                a >> (offset & 31) & !count.simd_lt(32).select(ones << (count & 31), !ones)
            };
            Self::Least => u32x16 |a, b| a.min(b);
            Self::Greatest => u32x16 |a, b| a.max(b);
            Self::LeastSigned => i32x16 |a, b| a.min(b);
            Self::GreatestSigned => i32x16 |a, b| a.max(b);
            Self::Equal => u32x16 |a, b| truth(simd, a.simd_eq(b));
            Self::NotEqual => u32x16 |a, b| truth(simd, a.simd_ne(b));
            Self::Less => "ordered" u32x16 |a, b| truth(simd, a.simd_lt(b));
            Self::LessOrEqual => "ordered" u32x16 |a, b| truth(simd, a.simd_le(b));
            Self::LessSigned => "ordered" i32x16 |a, b| truth(simd, a.simd_lt(b));
            Self::LessOrEqualSigned => "ordered" i32x16 |a, b| truth(simd, a.simd_le(b));
            Self::Select => u32x16 |condition, accept, reject| condition.simd_ne(0).select(accept, reject);
            Self::Index { stride, length } => "ordered" u32x16 |offset, index| {
                index.simd_lt(length).select(offset.saturating_add(index * stride), ones)
            };
            Self::FromSigned => i32x16 |a| simd.cvt_f32_i32x16(a);
            Self::FromUnsigned => u32x16 |a| simd.cvt_f32_u32x16(a);
            Self::ToSigned => f32x16 |a| simd.cvt_i32_precise_f32x16(a);
            Self::ToUnsigned => f32x16 |a| simd.cvt_u32_precise_f32x16(a);
            Self::FloatAdd => f32x16 |a, b| a + b;
            Self::FloatSubtract => "ordered" f32x16 |a, b| a - b;
            Self::FloatMultiply => f32x16 |a, b| a * b;
            Self::FloatSquare => f32x16 |a| a * a;
            Self::FloatAddProduct => f32x16 |a, b, c| a + b * c;
            Self::FloatDivide => "ordered" f32x16 |a, b| a / b;
            Self::FloatMultiplyAdd => f32x16 |a, b, c| a.mul_add_precise(b, c);
            Self::FloatNegate => f32x16 |a| -a;
            Self::FloatMagnitude => f32x16 |a| a.abs();
            Self::FloatLeast => u32x16 |a, b| least_float(a, b);
            Self::FloatGreatest => u32x16 |a, b| greatest_float(a, b);
            Self::SquareRoot => f32x16 |a| a.sqrt();
            Self::Floor => f32x16 |a| a.floor();
            Self::Truncate => f32x16 |a| a.trunc();
            Self::FloatEqual => f32x16 |a, b| truth(simd, a.simd_eq(b));
            Self::FloatNotEqual => f32x16 |a, b| truth(simd, !a.simd_eq(b));
            Self::FloatLess => "ordered" f32x16 |a, b| truth(simd, a.simd_lt(b));
            Self::FloatLessOrEqual => "ordered" f32x16 |a, b| truth(simd, a.simd_le(b));
        }
    }
}

#[inline(always)]
fn truth<S: Simd>(simd: S, mask: mask32x16<S>) -> u32x16<S> {
    mask.select(u32x16::splat(simd, 1), u32x16::splat(simd, 0))
}

/// The lesser of two floats, or the one that is not a NaN. Of zeros, the negative one is the lesser.
#[inline(always)]
pub(super) fn least_float<S: Simd>(a: u32x16<S>, b: u32x16<S>) -> u32x16<S> {
    let (x, y): (f32x16<S>, f32x16<S>) = (a.bitcast(), b.bitcast());
    (y.simd_lt(x) | x.is_nan()).select(b, x.simd_eq(y).select(a | b, a))
}

#[inline(always)]
pub(super) fn greatest_float<S: Simd>(a: u32x16<S>, b: u32x16<S>) -> u32x16<S> {
    let (x, y): (f32x16<S>, f32x16<S>) = (a.bitcast(), b.bitcast());
    (y.simd_gt(x) | x.is_nan()).select(b, x.simd_eq(y).select(a & b, a))
}

/// The low word of a pair.
const LOW: u64 = u32::MAX as u64;
