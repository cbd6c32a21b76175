//! The execution modes that round towards zero and flush denormals, and directed conversions, as formulas.
//!
//! The processor always rounds to the nearest. To round towards zero, an operation is done in doubles, and an
//! error-free transformation (Knuth's TwoSum, or a fused multiply-add) tells whether that has rounded away from zero.
//! If so, the result steps back by one place. Narrowing it towards zero once more then gives the right half or float.

use super::{Calculator, Format};
use crate::grammar::ext::glsl::Op as Glsl;
use crate::grammar::{ExecutionMode, FPRoundingMode, Op};

const DOUBLE: Format = Format::Float(64);
const LONG: Format = Format::Int(64);

/// A primitive of a [`Calculator`], from either instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// What [`Calculator::operate`] computes.
    Core(Op),
    /// What [`Calculator::apply_glsl`] computes.
    Glsl(Glsl),
}

/// The widths of float that an entry point flushes or rounds towards zero. By default there are none.
///
/// The calculators that its methods take must themselves round to the nearest and keep denormals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatControls {
    /// The widths 16, 32 and 64, combined as bits.
    flushed: u32,
    /// The widths 16, 32 and 64, combined as bits.
    towards_zero: u32,
}

impl FloatControls {
    /// Takes note of an execution mode for floats of `width`. Other modes change nothing.
    pub fn add(&mut self, mode: ExecutionMode, width: u32) {
        match mode {
            ExecutionMode::DenormFlushToZero => self.flushed |= width,
            ExecutionMode::RoundingModeRTZ => self.towards_zero |= width,
            _ => {}
        }
    }

    /// Whether denormals of `format` become zero.
    pub fn flushes(self, format: Format) -> bool {
        matches!(format, Format::Float(width) if self.flushed & width != 0)
    }

    /// Whether results of `format` round towards zero.
    pub fn truncates(self, format: Format) -> bool {
        matches!(format, Format::Float(width) if self.towards_zero & width != 0)
    }

    /// Applies `operator` under these controls.
    pub fn apply<C: Calculator>(
        self,
        calculator: &mut C,
        operator: Operator,
        operands: &[C::Number],
        result: Format,
    ) -> C::Number {
        let operands: Vec<_> = operands.iter().map(|&operand| self.flush(calculator, operand)).collect();
        let wide = self.truncates(result).then(|| truncated_double(calculator, operator, &operands)).flatten();
        let value = match (wide, operator) {
            (Some(wide), _) => convert_towards(calculator, FPRoundingMode::RTZ, wide, result),
            (None, Operator::Core(op)) => calculator.operate(op, &operands, result),
            (None, Operator::Glsl(op)) => calculator.apply_glsl(op, &operands),
        };
        self.flush(calculator, value)
    }

    /// `OpFConvert` with a rounding mode of its own.
    pub fn convert<C: Calculator>(
        self,
        calculator: &mut C,
        mode: FPRoundingMode,
        number: C::Number,
        to: Format,
    ) -> C::Number {
        let number = self.flush(calculator, number);
        let converted = convert_towards(calculator, mode, number, to);
        self.flush(calculator, converted)
    }

    fn flush<C: Calculator>(self, c: &mut C, number: C::Number) -> C::Number {
        let format = C::format_of(number);
        if !self.flushes(format) {
            return number;
        }
        let bits = c.reinterpret(number, Format::Int(format.width()));
        let exponent = c.apply_constant(Op::BitwiseAnd, bits, format.float_bits(f64::INFINITY));
        let is_denormal = c.compare_constant(Op::IEqual, exponent, 0);
        let zero = c.apply_constant(Op::BitwiseAnd, bits, format.float_bits(-0.0));
        let flushed = c.select(is_denormal, zero, bits);
        c.reinterpret(flushed, format)
    }
}

/// The conversion of `exact` in a `mode`: the nearest float, or its neighbour if that is on the wrong side.
fn convert_towards<C: Calculator>(c: &mut C, mode: FPRoundingMode, exact: C::Number, to: Format) -> C::Number {
    let from = C::format_of(exact);
    let nearest = c.convert(Op::FConvert, exact, to);
    if mode == FPRoundingMode::RTE || to.width() >= from.width() {
        return nearest;
    }
    let bits = c.reinterpret(nearest, Format::Int(to.width()));
    let back = c.convert(Op::FConvert, nearest, from);
    let [is_above, is_below] = [Op::FOrdGreaterThan, Op::FOrdLessThan].map(|op| c.compare(op, back, exact));
    let is_negative = c.compare_constant(Op::SLessThan, bits, 0);
    let [inwards, outwards] = [Op::ISub, Op::IAdd].map(|op| c.apply_constant(op, bits, 1));
    let (is_wrong, neighbour) = match mode {
        FPRoundingMode::RTP => (is_below, c.select(is_negative, inwards, outwards)),
        FPRoundingMode::RTN => (is_above, c.select(is_negative, outwards, inwards)),
        _ => (c.select(is_negative, is_below, is_above), inwards),
    };
    let directed = c.select(is_wrong, neighbour, bits);
    c.reinterpret(directed, to)
}

/// The result of `operator` as a double that is rounded towards zero, if it is one whose rounding Vulkan defines.
fn truncated_double<C: Calculator>(c: &mut C, operator: Operator, operands: &[C::Number]) -> Option<C::Number> {
    let op = match operator {
        Operator::Core(op @ (Op::ConvertSToF | Op::ConvertUToF)) => return Some(truncated_integer(c, op, operands[0])),
        Operator::Core(op @ (Op::FConvert | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv)) => op,
        Operator::Glsl(Glsl::Fma) => Op::FmaKHR,
        _ => return None,
    };
    let wide: Vec<_> = operands.iter().map(|&operand| c.convert(Op::FConvert, operand, DOUBLE)).collect();
    Some(match (op, &wide[..]) {
        (Op::FAdd, &[a, b]) => truncated_sum(c, a, b),
        (Op::FSub, &[a, b]) => {
            let negated = c.apply(Op::FNegate, &[b]);
            truncated_sum(c, a, negated)
        }
        (Op::FMul | Op::FDiv, &[a, b]) => truncated_product(c, op, a, b),
        // The product of two halves or floats is exact in a double.
        (Op::FmaKHR, &[a, b, addend]) => {
            let product = truncated_product(c, Op::FMul, a, b);
            truncated_sum(c, product, addend)
        }
        _ => wide[0],
    })
}

fn truncated_sum<C: Calculator>(c: &mut C, a: C::Number, b: C::Number) -> C::Number {
    let sum = c.apply(Op::FAdd, &[a, b]);
    let b_share = c.apply(Op::FSub, &[sum, a]);
    let a_share = c.apply(Op::FSub, &[sum, b_share]);
    let errors = [c.apply(Op::FSub, &[a, a_share]), c.apply(Op::FSub, &[b, b_share])];
    let error = c.apply(Op::FAdd, &errors);
    let is_negative = c.compare_constant(Op::FOrdLessThan, sum, 0);
    let [is_short, is_over] = [Op::FOrdGreaterThan, Op::FOrdLessThan].map(|op| c.compare_constant(op, error, 0));
    let is_away = c.select(is_negative, is_short, is_over);
    step_back(c, sum, is_away, &[a, b])
}

/// A product or a quotient. The residual keeps its sign even if it is too small to be told from zero.
fn truncated_product<C: Calculator>(c: &mut C, op: Op, a: C::Number, b: C::Number) -> C::Number {
    let result = c.apply(op, &[a, b]);
    let [x, y, size] = [a, b, result].map(|it| c.apply_glsl(Glsl::FAbs, &[it]));
    let less = c.apply(Op::FNegate, &[size]);
    let residual = c.apply_glsl(Glsl::Fma, &if op == Op::FMul { [x, y, less] } else { [less, y, x] });
    let residual_bits = c.reinterpret(residual, LONG);
    let is_away = c.compare_constant(Op::SLessThan, residual_bits, 0);
    let stepped = step_back(c, result, is_away, &[a, b]);
    let is_exact = c.compare_constant(Op::FOrdEqual, b, 0);
    c.select(is_exact, result, stepped)
}

fn truncated_integer<C: Calculator>(c: &mut C, op: Op, integer: C::Number) -> C::Number {
    let nearest = c.convert(op, integer, DOUBLE);
    if C::format_of(integer).width() <= 32 {
        return nearest;
    }
    let exact = if op == Op::ConvertSToF { c.apply_glsl(Glsl::SAbs, &[integer]) } else { integer };
    let size = c.apply_glsl(Glsl::FAbs, &[nearest]);
    let back = c.convert(Op::ConvertFToU, size, LONG);
    let is_beyond_range = c.compare_constant(Op::FOrdEqual, size, (u64::MAX as f64).to_bits());
    let is_greater = c.compare(Op::UGreaterThan, back, exact);
    let is_away = c.apply(Op::LogicalOr, &[is_beyond_range, is_greater]);
    step_back(c, nearest, is_away, &[])
}

/// The double next to `result` towards zero if that `is_away` or has overflowed, unless an operand is not finite.
fn step_back<C: Calculator>(c: &mut C, result: C::Number, is_away: C::Number, operands: &[C::Number]) -> C::Number {
    let overflows = c.operate(Op::IsInf, &[result], Format::Bool);
    let mut steps = c.apply(Op::LogicalOr, &[is_away, overflows]);
    for &operand in operands {
        let size = c.apply_glsl(Glsl::FAbs, &[operand]);
        let is_finite = c.compare_constant(Op::FOrdLessThan, size, f64::INFINITY.to_bits());
        steps = c.apply(Op::LogicalAnd, &[steps, is_finite]);
    }
    let bits = c.reinterpret(result, LONG);
    let lesser_bits = c.apply_constant(Op::ISub, bits, 1);
    let inwards = c.reinterpret(lesser_bits, DOUBLE);
    c.select(steps, inwards, result)
}
