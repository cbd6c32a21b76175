//! The functions of scalars that steps compute. Everything else is lowered to these.

use super::kernel::{Compile, Kernel, Needs, Scalarwise};
use spirvkit_core::arithmetic::{Format, Operator, Visitor, define, define_glsl, define_undefined};
use spirvkit_core::grammar::Op;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Function {
    /// An opcode, from the first format to the second.
    Core(Op, Format, Format),
    /// Whether the opcode has an undefined result for these operands.
    IsUndefined(Op, Format, Format),
    /// A primitive of `GLSL.std.450`, as [`define_glsl`] has it.
    Glsl(Glsl, Format),
    /// The first of two words if a condition holds, or else the second.
    Select,
    /// Takes the offset of an array and an index. It gives the offset of that element, or the largest offset if there
    /// is none.
    Index { stride: u32, length: u32 },
    /// The high half of the product of 64-bit integers.
    HighProduct { is_signed: bool },
    /// The high half of the product of unsigned 32-bit integers.
    HighProductOfWords,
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
    /// The instruction that it computes, if it is one, and the format of its operands.
    pub(crate) fn operator(self) -> Option<(Operator, Format)> {
        match self {
            Self::Core(op, operand, _) => Some((Operator::Core(op), operand)),
            Self::Glsl(op, operand) => Some((Operator::Glsl(op), operand)),
            _ => None,
        }
    }

    /// Whether a chunk of it takes as long as a whole batch of a simple function does.
    pub(crate) fn is_slow(self) -> bool {
        match self {
            Self::Core(op, operand, _) => (Op::UDiv..=Op::FMod).contains(&op) && operand != Format::Float(32),
            Self::Glsl(op, format) => {
                (Glsl::Sin..=Glsl::Log2).contains(&op) || op == Glsl::Sqrt && format.width() == 64
            }
            _ => matches!(self, Self::HighProduct { .. }),
        }
    }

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
            Self::Glsl(op, format) => define_glsl(op, format, all)?,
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
            Self::HighProductOfWords => lanes!(all, u32, |a, b| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        })
    }
}
