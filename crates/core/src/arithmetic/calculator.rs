//! The vocabulary in which instructions are written as formulas.
//!
//! A formula is written once, against [`Calculator`]. The executor's calculator emits code for each primitive, and the
//! one in `evaluator` computes it at once, so a folded constant has exactly the bits that a run would give.

use super::Format;
use crate::grammar::Op;
use crate::grammar::ext::glsl::Op as Glsl;

/// Does the primitive operations of a formula, on scalars of its own kind.
///
/// [`evaluate_glsl`](super::evaluate_glsl) and [`evaluate_product`](super::evaluate_product) have one for constants.
pub trait Calculator {
    /// A scalar that knows its format.
    type Number: Copy;

    /// The format of `number`.
    fn format_of(number: Self::Number) -> Format;

    /// The constant with the low bits of `bits`.
    fn integer(&mut self, format: Format, bits: u64) -> Self::Number;

    /// What [`define`](super::define) makes of `op`, from the format of the first operand to `result`.
    fn operate(&mut self, op: Op, operands: &[Self::Number], result: Format) -> Self::Number;

    /// What [`define_glsl`](super::define_glsl) makes of `op`, in the format of the first operand.
    fn apply_glsl(&mut self, op: Glsl, operands: &[Self::Number]) -> Self::Number;

    /// `accept` if the Boolean `condition` holds, or else `reject`.
    fn select(&mut self, condition: Self::Number, accept: Self::Number, reject: Self::Number) -> Self::Number;

    /// The bits of `numbers` as scalars of another format, lowest first.
    fn regroup(&mut self, numbers: &[Self::Number], to: Format) -> Vec<Self::Number>;

    /// The bits of `number` in another format of the same width.
    fn reinterpret(&mut self, number: Self::Number, to: Format) -> Self::Number;

    /// `value`, which is undefined if `condition` holds. `reason` completes "the instruction ...", and `operands`,
    /// which have one format, are the values to blame.
    fn undefined_if(
        &mut self,
        value: Self::Number,
        condition: Self::Number,
        reason: &'static str,
        operands: &[Self::Number],
    ) -> Self::Number;

    /// The float constant that is nearest to `value`.
    fn float(&mut self, format: Format, value: f64) -> Self::Number {
        self.integer(format, format.float_bits(value))
    }

    /// An operation whose result has the format of its operands.
    fn apply(&mut self, op: Op, operands: &[Self::Number]) -> Self::Number {
        self.operate(op, operands, Self::format_of(operands[0]))
    }

    /// As [`apply`](Self::apply), with a constant integer for the second operand.
    fn apply_constant(&mut self, op: Op, a: Self::Number, bits: u64) -> Self::Number {
        let b = self.integer(Self::format_of(a), bits);
        self.apply(op, &[a, b])
    }

    /// A comparison, which gives a Boolean.
    fn compare(&mut self, op: Op, a: Self::Number, b: Self::Number) -> Self::Number {
        self.operate(op, &[a, b], Format::Bool)
    }

    /// As [`compare`](Self::compare), with constant bits for the second operand.
    fn compare_constant(&mut self, op: Op, a: Self::Number, bits: u64) -> Self::Number {
        let b = self.integer(Self::format_of(a), bits);
        self.compare(op, a, b)
    }

    /// The conversion `op`, unless `number` has the format already.
    fn convert(&mut self, op: Op, number: Self::Number, to: Format) -> Self::Number {
        if Self::format_of(number) == to { number } else { self.operate(op, &[number], to) }
    }

    /// Combines `numbers` from the first to the last. There must be at least one.
    fn reduce(&mut self, op: Op, numbers: &[Self::Number]) -> Self::Number {
        numbers[1..].iter().fold(numbers[0], |total, &next| self.apply(op, &[total, next]))
    }

    /// The dot product of floats. Each product is rounded, and then they are added in order.
    fn dot(&mut self, a: &[Self::Number], b: &[Self::Number]) -> Self::Number {
        let products: Vec<_> = a.iter().zip(b).map(|(&a, &b)| self.apply(Op::FMul, &[a, b])).collect();
        self.reduce(Op::FAdd, &products)
    }

    /// Applies `formula` to each set of matching components. A scalar operand goes with every component, and no
    /// operand may be empty.
    fn componentwise<T>(
        &mut self,
        operands: &[Vec<Self::Number>],
        mut formula: impl FnMut(&mut Self, &[Self::Number]) -> T,
    ) -> Vec<T> {
        let count = operands.iter().map(Vec::len).max().unwrap_or(0);
        let mut set = Vec::with_capacity(operands.len());
        let component = |index: usize| {
            set.clear();
            set.extend(operands.iter().map(|operand| operand[index % operand.len()]));
            formula(self, &set)
        };
        (0..count).map(component).collect()
    }
}
