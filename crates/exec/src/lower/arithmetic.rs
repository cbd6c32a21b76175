//! Arithmetic, comparisons and conversions.

use super::numbers::{LONG, WORD};
use super::{Lowered, Lowering, Number};
use crate::monitor::Cause;
use crate::operations::Function;
use crate::shown::Shown;
use spirvkit_core::arithmetic::{Apply, Calculator, Format, define_undefined, evaluate};
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::grammar::{Decoration, FPRoundingMode, Op, word};
use spirvkit_core::{Inst, Scalar};

impl<'m> Lowering<'m> {
    pub(super) fn arithmetic(&mut self, inst: Inst<'m>) -> Lowered<bool> {
        let op = inst.op();
        let results = match op {
            Op::Any | Op::All => {
                let components = self.numbers(inst.id(word::Any::VECTOR))?;
                vec![self.reduce(if op == Op::Any { Op::LogicalOr } else { Op::LogicalAnd }, &components)]
            }
            Op::FmaKHR
                if self.module.ty(inst.id(word::RESULT_TYPE)).width == 64
                    && self.float_controls.truncates(Format::Float(64)) =>
            {
                return self.unsupported("`OpFmaKHR` on doubles that round towards zero");
            }
            Op::FmaKHR => self.glsl_numbers(Glsl::Fma, word::FIRST_OPERAND)?,
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                let operands = self.operands(word::FIRST_OPERAND)?;
                let pairs = self.componentwise(&operands, |this, set| this.extended(op, set[0], set[set.len() - 1]));
                pairs.iter().map(|pair| pair.0).chain(pairs.iter().map(|pair| pair.1)).collect()
            }
            Op::SDot | Op::UDot | Op::SUDot | Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat => {
                vec![self.integer_dot(inst)?]
            }
            Op::Bitcast => return self.bitcast(inst).map(|()| true),
            _ if is_scalar_operation(op) => {
                let decorations = self.module.decorations(inst.id(word::RESULT));
                let rounding = decorations.value(Decoration::FPRoundingMode).map(FPRoundingMode);
                if let Some(mode) = rounding.filter(|&mode| op != Op::FConvert && mode != FPRoundingMode::RTE) {
                    return self.unsupported(format_args!("the rounding mode `{mode}` on `{op}`"));
                }
                let operands = self.operands(word::FIRST_OPERAND)?;
                let result = self.format(inst.id(word::RESULT_TYPE))?;
                let is_signed = self.module.type_of(inst.id(word::FIRST_OPERAND)).scalar == Scalar::Signed;
                self.componentwise(&operands, |this, set| match rounding.filter(|_| op == Op::FConvert) {
                    Some(mode) => this.convert_as_decorated(mode, set[0], result),
                    None => this.scalar_operation(op, set, result, is_signed),
                })
            }
            _ => return Ok(false),
        };
        self.define_numbers(results)?;
        self.watch_for_nan(word::FIRST_OPERAND).map(|()| true)
    }

    fn scalar_operation(&mut self, op: Op, operands: &[Number], result: Format, is_signed: bool) -> Number {
        let first = operands[0];
        // Counts and offsets have a width of their own.
        let fit = |this: &mut Self, operand: Number| match (operand.words().len(), first.words().len()) {
            (1, 2) => this.convert(Op::UConvert, operand, LONG),
            (2, 1) => this.saturated_word(operand),
            _ => operand,
        };
        let operands: Vec<_> = operands.iter().map(|&operand| fit(self, operand)).collect();
        let value = self.operate(op, &operands, result);
        self.watch_remainder(op, &operands);
        let may_be_undefined = self.options.checked && !self.is_surely_defined(op, &operands, result);
        match define_undefined(op, first.format, result, Apply(&[])).filter(|_| may_be_undefined) {
            Some((_, reason)) => {
                let condition = self.call(Function::IsUndefined(op, first.format, result), &operands, Format::Bool);
                self.mark(
                    value,
                    condition,
                    Cause::Arithmetic(reason, Shown { format: first.format, is_signed }),
                    &operands,
                )
            }
            None => value,
        }
    }

    /// Whether a constant divisor, count or offset makes `op` defined even for the least integer, and so for all.
    fn is_surely_defined(&self, op: Op, operands: &[Number], result: Format) -> bool {
        let (format @ Format::Int(width), values) = (operands[0].format, 1 + usize::from(op == Op::BitFieldInsert))
        else {
            return false;
        };
        let constant = |number: &Number| {
            number.words().iter().try_rfold(0, |high, &low| Some(high << 32 | u64::from(self.code.as_constant(low)?)))
        };
        let worst = operands
            .iter()
            .enumerate()
            .map(|(index, it)| if index < values { Some(1 << (width - 1)) } else { constant(it) });
        worst.collect::<Option<Vec<_>>>().is_some_and(|worst| evaluate(op, format, result, &worst).is_ok())
    }

    /// The low and the high part of a sum, a difference or a product.
    fn extended(&mut self, op: Op, a: Number, b: Number) -> (Number, Number) {
        let (format, is_signed) = (a.format, op == Op::SMulExtended);
        let low = self.apply(
            if op == Op::IAddCarry { Op::IAdd } else { if op == Op::ISubBorrow { Op::ISub } else { Op::IMul } },
            &[a, b],
        );
        let high = match op {
            Op::IAddCarry => self.compare(Op::ULessThan, low, a).cast(WORD),
            Op::ISubBorrow => self.compare(Op::ULessThan, a, b).cast(WORD),
            _ if format.width() > 32 => self.call(Function::HighProduct { is_signed }, &[a, b], format),
            _ => {
                let wide = [a, b].map(|factor| self.widen(factor, is_signed));
                let product = self.apply(Op::IMul, &wide);
                self.apply_constant(Op::ShiftRightLogical, product, format.width().into())
            }
        };
        (low, self.convert(Op::UConvert, high, format))
    }

    pub(super) fn widen(&mut self, a: Number, is_signed: bool) -> Number {
        self.convert(if is_signed { Op::SConvert } else { Op::UConvert }, a, LONG)
    }

    fn integer_dot(&mut self, inst: Inst<'m>) -> Lowered<Number> {
        let op = inst.op();
        let format = self.format(inst.id(word::RESULT_TYPE))?;
        let signs = [!matches!(op, Op::UDot | Op::UDotAccSat), matches!(op, Op::SDot | Op::SDotAccSat)];
        let mut vectors = Vec::new();
        for (position, is_signed) in [word::SDot::VECTOR_1, word::SDot::VECTOR_2].into_iter().zip(signs) {
            let components = self.numbers(inst.id(position))?;
            let components = if components.len() == 1 { self.regroup(&components, Format::Int(8)) } else { components };
            let extend = if is_signed { Op::SConvert } else { Op::UConvert };
            vectors.push(components.into_iter().map(|component| self.convert(extend, component, format)).collect());
        }
        let products = self.componentwise(&vectors, |this, pair| this.apply(Op::IMul, pair));
        let dot = self.reduce(Op::IAdd, &products);
        if matches!(op, Op::SDot | Op::UDot | Op::SUDot) {
            return Ok(dot);
        }
        let accumulator = self.number(inst.id(word::SDotAccSat::ACCUMULATOR))?;
        let sum = self.apply(Op::IAdd, &[dot, accumulator]);
        let zero = self.integer(format, 0);
        if !signs[0] {
            let overflows = self.compare(Op::ULessThan, sum, dot);
            let largest = self.integer(format, u64::MAX);
            return Ok(self.select(overflows, largest, sum));
        }
        let falls = self.compare(Op::SLessThan, sum, dot);
        let should_fall = self.compare(Op::SLessThan, accumulator, zero);
        let sign = 1u64 << (format.width() - 1);
        let (least, greatest) = (self.integer(format, sign), self.integer(format, sign - 1));
        let overflows = self.compare(Op::LogicalNotEqual, falls, should_fall);
        let bound = self.select(should_fall, least, greatest);
        Ok(self.select(overflows, bound, sum))
    }

    fn bitcast(&mut self, inst: Inst<'m>) -> Lowered {
        let from = self.module.type_of(inst.id(word::Bitcast::OPERAND));
        let to = self.module.ty(inst.id(word::RESULT_TYPE));
        let words = self.words(inst.id(word::Bitcast::OPERAND))?;
        if from.is_pointer() && to.is_pointer() {
            return self.define(words.to_vec());
        }
        let source = if from.is_pointer() {
            vec![Number::new(LONG, &words)]
        } else {
            self.numbers(inst.id(word::Bitcast::OPERAND))?
        };
        let format = if to.is_pointer() { LONG } else { self.format(to.id)? };
        let results = self.regroup(&source, format);
        self.define_numbers(results)
    }
}

/// Whether `op` applies a function of [`spirvkit_core::arithmetic`] to each component.
fn is_scalar_operation(op: Op) -> bool {
    let runs = [
        (Op::ConvertFToU, Op::QuantizeToF16),
        (Op::SNegate, Op::FMod),
        (Op::IsNan, Op::IsInf),
        (Op::LogicalEqual, Op::LogicalNot),
        (Op::IEqual, Op::FUnordGreaterThanEqual),
        (Op::ShiftRightLogical, Op::BitCount),
    ];
    runs.iter().any(|&(first, last)| (first..=last).contains(&op))
}
