//! The execution modes that round towards zero and flush denormals, and directed conversions.
//!
//! The processor always rounds to the nearest. To round towards zero, an operation is done in doubles, and an
//! error-free transformation (Knuth's TwoSum, or a fused multiply-add) tells whether that has rounded away from zero.
//! If so, the result steps back by one place. Narrowing it towards zero once more then gives the right half or float.

use super::numbers::LONG;
use super::{Lowering, Number};
use crate::operations::Function;
use spirvkit_core::arithmetic::{Calculator, Format};
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::grammar::{ExecutionMode, FPRoundingMode, Op};

const DOUBLE: Format = Format::Float(64);

/// The widths of float that have each mode, combined as bits: they are 16, 32 and 64.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct FloatControls {
    flushed: u32,
    towards_zero: u32,
}

impl FloatControls {
    pub(super) fn add(&mut self, mode: ExecutionMode, width: u32) {
        match mode {
            ExecutionMode::DenormFlushToZero => self.flushed |= width,
            ExecutionMode::RoundingModeRTZ => self.towards_zero |= width,
            _ => {}
        }
    }

    fn flushes(self, format: Format) -> bool {
        matches!(format, Format::Float(width) if self.flushed & width != 0)
    }

    pub(super) fn truncates(self, format: Format) -> bool {
        matches!(format, Format::Float(width) if self.towards_zero & width != 0)
    }
}

impl Lowering<'_> {
    /// Applies `function` under the entry point's float controls.
    pub(super) fn call_with_controls(&mut self, function: Function, operands: &[Number], result: Format) -> Number {
        if self.float_controls == FloatControls::default() {
            return self.call(function, operands, result);
        }
        self.without_controls(|this, controls| {
            let operands: Vec<_> = operands.iter().map(|&operand| this.flushed(controls, operand)).collect();
            let wide = controls.truncates(result).then(|| this.truncated_double(function, &operands)).flatten();
            let value = match wide {
                Some(wide) => this.convert_towards(FPRoundingMode::RTZ, wide, result),
                None => this.call(function, &operands, result),
            };
            this.flushed(controls, value)
        })
    }

    /// `OpFConvert` with a rounding mode of its own.
    pub(super) fn convert_as_decorated(&mut self, mode: FPRoundingMode, number: Number, to: Format) -> Number {
        self.without_controls(|this, controls| {
            let number = this.flushed(controls, number);
            let converted = this.convert_towards(mode, number, to);
            this.flushed(controls, converted)
        })
    }

    /// Runs `job`, whose own operations round to the nearest and keep denormals, with the controls that it stands in for.
    fn without_controls(&mut self, job: impl FnOnce(&mut Self, FloatControls) -> Number) -> Number {
        let controls = std::mem::take(&mut self.float_controls);
        let result = job(self, controls);
        self.float_controls = controls;
        result
    }

    fn flushed(&mut self, controls: FloatControls, number: Number) -> Number {
        if !controls.flushes(number.format) {
            return number;
        }
        let bits = number.cast(Format::Int(number.format.width()));
        let exponent = self.apply_constant(Op::BitwiseAnd, bits, number.format.float_bits(f64::INFINITY));
        let is_denormal = self.compare_constant(Op::IEqual, exponent, 0);
        let zero = self.apply_constant(Op::BitwiseAnd, bits, number.format.float_bits(-0.0));
        self.select(is_denormal, zero, bits).cast(number.format)
    }

    /// The conversion of `exact` in a `mode`: the nearest float, or its neighbour if that is on the wrong side.
    fn convert_towards(&mut self, mode: FPRoundingMode, exact: Number, to: Format) -> Number {
        let nearest = self.convert(Op::FConvert, exact, to);
        if mode == FPRoundingMode::RTE || to.width() >= exact.format.width() {
            return nearest;
        }
        let bits = nearest.cast(Format::Int(to.width()));
        let back = self.convert(Op::FConvert, nearest, exact.format);
        let [is_above, is_below] = [Op::FOrdGreaterThan, Op::FOrdLessThan].map(|op| self.compare(op, back, exact));
        let is_negative = self.compare_constant(Op::SLessThan, bits, 0);
        let [inwards, outwards] = [Op::ISub, Op::IAdd].map(|op| self.apply_constant(op, bits, 1));
        let (is_wrong, neighbour) = match mode {
            FPRoundingMode::RTP => (is_below, self.select(is_negative, inwards, outwards)),
            FPRoundingMode::RTN => (is_above, self.select(is_negative, outwards, inwards)),
            _ => (self.select(is_negative, is_below, is_above), inwards),
        };
        self.select(is_wrong, neighbour, bits).cast(to)
    }

    /// The result of `function` as a double that is rounded towards zero, if it is one whose rounding Vulkan defines.
    fn truncated_double(&mut self, function: Function, operands: &[Number]) -> Option<Number> {
        if let Function::Core(op @ (Op::ConvertSToF | Op::ConvertUToF), ..) = function {
            return Some(self.truncated_integer(op, operands[0]));
        }
        let op = match function {
            Function::Core(op @ (Op::FConvert | Op::FAdd | Op::FSub | Op::FMul | Op::FDiv), ..) => op,
            Function::Glsl(Glsl::Fma, _) => Op::FmaKHR,
            _ => return None,
        };
        let wide: Vec<_> = operands.iter().map(|&operand| self.convert(Op::FConvert, operand, DOUBLE)).collect();
        Some(match (op, &wide[..]) {
            (Op::FAdd, &[a, b]) => self.truncated_sum(a, b),
            (Op::FSub, &[a, b]) => {
                let negated = self.apply(Op::FNegate, &[b]);
                self.truncated_sum(a, negated)
            }
            (Op::FMul | Op::FDiv, &[a, b]) => self.truncated_product(op, a, b),
            // The product of two halves or floats is exact in a double.
            (Op::FmaKHR, &[a, b, c]) => {
                let product = self.truncated_product(Op::FMul, a, b);
                self.truncated_sum(product, c)
            }
            _ => wide[0],
        })
    }

    fn truncated_sum(&mut self, a: Number, b: Number) -> Number {
        let sum = self.apply(Op::FAdd, &[a, b]);
        let b_share = self.apply(Op::FSub, &[sum, a]);
        let a_share = self.apply(Op::FSub, &[sum, b_share]);
        let errors = [self.apply(Op::FSub, &[a, a_share]), self.apply(Op::FSub, &[b, b_share])];
        let error = self.apply(Op::FAdd, &errors);
        let is_negative = self.compare_constant(Op::FOrdLessThan, sum, 0);
        let [is_short, is_over] = [Op::FOrdGreaterThan, Op::FOrdLessThan].map(|op| self.compare_constant(op, error, 0));
        let is_away = self.select(is_negative, is_short, is_over);
        self.step_back(sum, is_away, &[a, b])
    }

    /// A product or a quotient. The residual keeps its sign even if it is too small to be told from zero.
    fn truncated_product(&mut self, op: Op, a: Number, b: Number) -> Number {
        let result = self.apply(op, &[a, b]);
        let [x, y, size] = [a, b, result].map(|it| self.apply_glsl(Glsl::FAbs, &[it]));
        let less = self.apply(Op::FNegate, &[size]);
        let residual = self.apply_glsl(Glsl::Fma, &if op == Op::FMul { [x, y, less] } else { [less, y, x] });
        let is_away = self.compare_constant(Op::SLessThan, residual.cast(LONG), 0);
        let stepped = self.step_back(result, is_away, &[a, b]);
        let is_exact = self.compare_constant(Op::FOrdEqual, b, 0);
        self.select(is_exact, result, stepped)
    }

    fn truncated_integer(&mut self, op: Op, integer: Number) -> Number {
        let nearest = self.convert(op, integer, DOUBLE);
        if integer.format.width() <= 32 {
            return nearest;
        }
        let exact = if op == Op::ConvertSToF { self.apply_glsl(Glsl::SAbs, &[integer]) } else { integer };
        let size = self.apply_glsl(Glsl::FAbs, &[nearest]);
        let back = self.convert(Op::ConvertFToU, size, LONG);
        let is_beyond_range = self.compare_constant(Op::FOrdEqual, size, (u64::MAX as f64).to_bits());
        let is_greater = self.compare(Op::UGreaterThan, back, exact.cast(LONG));
        let is_away = self.apply(Op::LogicalOr, &[is_beyond_range, is_greater]);
        self.step_back(nearest, is_away, &[])
    }

    /// The double next to `result` towards zero if that `is_away` or has overflowed, unless an operand is not finite.
    fn step_back(&mut self, result: Number, is_away: Number, operands: &[Number]) -> Number {
        let overflows = self.operate(Op::IsInf, &[result], Format::Bool);
        let mut steps = self.apply(Op::LogicalOr, &[is_away, overflows]);
        for &operand in operands {
            let size = self.apply_glsl(Glsl::FAbs, &[operand]);
            let is_finite = self.compare_constant(Op::FOrdLessThan, size, f64::INFINITY.to_bits());
            steps = self.apply(Op::LogicalAnd, &[steps, is_finite]);
        }
        let inwards = self.apply_constant(Op::ISub, result.cast(LONG), 1).cast(DOUBLE);
        self.select(steps, inwards, result)
    }
}
