//! The one definition of each scalar operation, for specialisation, folding and execution.
//!
//! A value is its bits, zero-extended; a Boolean is 0 or 1. [`evaluate`] computes one result. [`define`] hands the same
//! definition to a [`Visitor`] as a function without branches, which a loop over many values can inline and vectorise.
//! That is why so much here is inlined by force: one call that is left in such a loop keeps it from vectorising.
//!
//! `GLSL.std.450` and the products of matrices are formulas on such functions, for any [`Calculator`]:
//! [`evaluate_glsl`] and [`evaluate_product`] compute them on constants.
//!
//! ```
//! use spirvkit_core::arithmetic::{Error, Format, evaluate};
//! use spirvkit_core::grammar::Op;
//!
//! let byte = Format::Int(8);
//! assert_eq!(evaluate(Op::SDiv, byte, byte, &[0xfa, 2]), Ok(0xfd));
//! assert_eq!(evaluate(Op::SLessThan, byte, Format::Bool, &[0xfa, 2]), Ok(1));
//! assert!(matches!(evaluate(Op::UDiv, byte, byte, &[1, 0]), Err(Error::Undefined(_))));
//! ```

/// Matches `$op` against rows of `Opcodes => |operands| result`, and visits the row as a function on `$word`s.
macro_rules! table {
    ($op:expr, $visitor:expr, $word:ty; $($($name:ident),+ => |$($operand:pat_param),+| $result:expr;)+) => {
        match $op {
            $($(Op::$name)|+ => Some($visitor.visit(
                #[inline(always)]
                move |[$($operand),+]: [$word; [$(stringify!($operand)),+].len()]| $result
            )),)+
            _ => None,
        }
    };
}

mod calculator;
mod controls;
mod elementary;
mod evaluator;
mod float;
mod formulas;
mod functions;
mod matrices;
mod operations;
mod word;

pub use calculator::Calculator;
pub use controls::{FloatControls, Operator};
pub use elementary::{log2, power};
pub use evaluator::{evaluate_controlled, evaluate_glsl, evaluate_product};
pub use float::{Float, Half, Real};
pub use formulas::{glsl, glsl_scalar};
pub use functions::define_glsl;
pub use matrices::{matrix_product, transposed};
pub use operations::{define, define_undefined};
pub use word::Word;

use crate::grammar::Op;
use crate::{Scalar, Type};
use std::fmt;

/// How a scalar's bits are read. Signedness belongs to the operation.
///
/// See the [example of `arithmetic`](crate::arithmetic).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// 0 or 1.
    Bool,
    /// An integer of 1 to 64 bits.
    Int(u32),
    /// An IEEE 754 float of 16, 32 or 64 bits.
    Float(u32),
}

impl Format {
    /// The format of a scalar type, or of the components of a vector or matrix, if it is one of these.
    #[inline]
    pub fn of(ty: &Type) -> Option<Self> {
        match (ty.scalar, ty.width, ty.encoding) {
            (Scalar::Bool, ..) => Some(Self::Bool),
            (Scalar::Signed | Scalar::Unsigned, 1..=64, _) => Some(Self::Int(ty.width)),
            (Scalar::Float, 16 | 32 | 64, None) => Some(Self::Float(ty.width)),
            _ => None,
        }
    }

    /// How many bits it has.
    #[inline]
    pub fn width(self) -> u32 {
        let (Self::Int(width) | Self::Float(width)) = self else { return 1 };
        width
    }

    /// Whether its width is one that the variant allows.
    fn is_valid(self) -> bool {
        matches!(self, Self::Bool | Self::Int(1..=64) | Self::Float(16 | 32 | 64))
    }

    /// The bits of the float of this width that is nearest to `value`.
    pub fn float_bits(self, value: f64) -> u64 {
        match self.width() {
            16 => Half::from_f64(value).into(),
            32 => <f32 as Float>::from_f64(value).into(),
            _ => value.to_bits(),
        }
    }

    /// The value of `bits` as a float of this width.
    pub fn float_value(self, bits: u64) -> f64 {
        match self.width() {
            16 => Half::decode(bits as u32).into(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The value of `bits` as a signed integer of this width.
    pub fn signed_value(self, bits: u64) -> i64 {
        bits.signed(self.width().clamp(1, 64))
    }
}

/// Why an operation has no result.
///
/// See the [example of `arithmetic`](crate::arithmetic).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// SPIR-V does not define it for these values. The text completes "the instruction ...".
    Undefined(&'static str),
    /// It is not a scalar operation on these formats and this many operands.
    Unsupported,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Undefined(reason) => write!(f, "the instruction {reason}"),
            Self::Unsupported => f.write_str("the instruction is not a supported operation on these types"),
        }
    }
}

impl std::error::Error for Error {}

/// Receives the definition of an operation.
///
/// ```
/// # use spirvkit_core::arithmetic::{Format, Visitor, Word, define};
/// # use spirvkit_core::grammar::Op;
/// /// Applies an operation to each number, given as all of its operands.
/// struct Each(Vec<u64>);
///
/// impl Visitor for Each {
///     type Output = Vec<u64>;
///
///     fn visit<const N: usize, A: Word, R: Word>(self, function: impl Fn([A; N]) -> R) -> Vec<u64> {
///         self.0.into_iter().map(|bits| function([A::saturate(bits); N]).into()).collect()
///     }
/// }
///
/// assert_eq!(define(Op::IMul, Format::Int(8), Format::Int(8), Each(vec![3, 16])), Some(vec![9, 0]));
/// ```
pub trait Visitor: Sized {
    /// What it makes of one.
    type Output;

    /// Takes a function from `N` operands to a result. It never panics, whatever the bits.
    fn visit<const N: usize, A: Word, R: Word>(
        self,
        function: impl Fn([A; N]) -> R + Copy + Send + Sync + 'static,
    ) -> Self::Output;

    /// Takes a function of one word in two parts: `usual` has no branches, and `rare` is for the operands that
    /// `is_rare` picks out. A loop can then vectorise the first, and mend the few results that need the second.
    fn visit_with_rare_case(
        self,
        usual: impl Fn(u32) -> u32 + Copy + Send + Sync + 'static,
        is_rare: impl Fn(u32) -> bool + Copy + Send + Sync + 'static,
        rare: impl Fn(u32) -> u32 + Copy + Send + Sync + 'static,
    ) -> Self::Output {
        self.visit(move |[operand]: [u32; 1]| if is_rare(operand) { rare(operand) } else { usual(operand) })
    }
}

/// The [`Visitor`] that applies a definition to these operands, if they are as many as it takes.
///
/// ```
/// # use spirvkit_core::arithmetic::{Apply, Format, define};
/// # use spirvkit_core::grammar::Op;
/// assert_eq!(define(Op::IAdd, Format::Int(8), Format::Int(8), Apply(&[255, 2])), Some(Some(1)));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Apply<'a>(pub &'a [u64]);

impl Visitor for Apply<'_> {
    type Output = Option<u64>;

    #[inline]
    fn visit<const N: usize, A: Word, R: Word>(self, function: impl Fn([A; N]) -> R) -> Option<u64> {
        Some(function(<[u64; N]>::try_from(self.0).ok()?.map(A::saturate)).into())
    }
}

/// The result of `op` on scalars in a shader. `operand` is the format of the first operand; a shift's count and a bit
/// field's offset and count may be integers of any width.
///
/// # Errors
///
/// If the result is undefined, or `op` is not an operation on these formats.
pub fn evaluate(op: Op, operand: Format, result: Format, operands: &[u64]) -> Result<u64, Error> {
    if let (Op::Select, &[condition, accept, reject]) = (op, operands) {
        return Ok(if condition != 0 { accept } else { reject });
    }
    let bits = define(op, operand, result, Apply(operands)).flatten().ok_or(Error::Unsupported)?;
    match define_undefined(op, operand, result, Apply(operands)) {
        Some((Some(1), reason)) => Err(Error::Undefined(reason)),
        _ => Ok(bits),
    }
}

/// As [`evaluate`], in a kernel. There `OpFRem` and `OpFMod` are exact, while Vulkan gives them only the precision of
/// `x - y * trunc(x / y)` and `x - y * floor(x / y)`.
///
/// # Errors
///
/// As for [`evaluate`].
pub fn evaluate_in_kernel(op: Op, operand: Format, result: Format, operands: &[u64]) -> Result<u64, Error> {
    let bits = evaluate(op, operand, result, operands)?;
    let (Op::FRem | Op::FMod, &[dividend, divisor]) = (op, operands) else { return Ok(bits) };
    let divisor = operand.float_value(divisor);
    let mut remainder = operand.float_value(dividend) % divisor;
    if op == Op::FMod && remainder == 0.0 {
        remainder = remainder.copysign(divisor);
    } else if op == Op::FMod && (remainder < 0.0) != (divisor < 0.0) {
        remainder += divisor;
    }
    Ok(result.float_bits(remainder))
}
