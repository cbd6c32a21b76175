//! Scalars, and the small vocabulary in which other instructions are written as formulas.

use super::{Lowered, Lowering};
use crate::code::{Kind, Value};
use crate::monitor::Cause;
use crate::operations::{Function, Mark};
use crate::shown::Shown;
use spirvkit_core::arithmetic::{Calculator, Format, Word};
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{Id, Scalar};

pub(super) const WORD: Format = Format::Int(32);
pub(super) const LONG: Format = Format::Int(64);
pub(super) const FLOAT: Format = Format::Float(32);

/// A scalar in each lane.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub format: Format,
    words: [Value; 2],
}

pub(super) fn word_count(format: Format) -> usize {
    format.width().div_ceil(32) as usize
}

impl Number {
    pub(super) fn new(format: Format, words: &[Value]) -> Self {
        Self { format, words: [words[0], words[words.len() - 1]] }
    }

    pub(super) fn word(value: Value) -> Self {
        Self::new(WORD, &[value])
    }

    pub(super) fn low(self) -> Value {
        self.words[0]
    }

    pub(super) fn words(&self) -> &[Value] {
        &self.words[..word_count(self.format)]
    }

    /// The same words, read in another format.
    pub(super) fn cast(self, format: Format) -> Self {
        Self { format, ..self }
    }

    pub(super) fn wrap(format: Format, bits: u64) -> u64 {
        bits.wrap(format.width())
    }

    pub(super) fn flatten(numbers: impl IntoIterator<Item = Self>) -> Vec<Value> {
        numbers.into_iter().flat_map(|number| number.words.into_iter().take(word_count(number.format))).collect()
    }
}

impl Lowering<'_> {
    /// The format of the components of the type `id`.
    pub(super) fn format(&self, id: Id) -> Lowered<Format> {
        let ty = self.module.ty(id);
        Format::of(ty).map_or_else(|| self.unsupported_type(id), Ok)
    }

    /// The components of a scalar, a vector or a matrix. There is at least one.
    pub(super) fn numbers(&mut self, id: Id) -> Lowered<Vec<Number>> {
        let words = self.words(id)?;
        let format = self.format(self.module.type_of(id).id)?;
        self.spend(words.len() as u64 / 4)?;
        let numbers: Vec<_> = words.chunks(word_count(format)).map(|words| Number::new(format, words)).collect();
        if numbers.is_empty() { self.unsupported("an empty vector") } else { Ok(numbers) }
    }

    pub(super) fn number(&mut self, id: Id) -> Lowered<Number> {
        Ok(self.numbers(id)?[0])
    }

    /// The components of the current instruction's operands from word `first` on.
    pub(super) fn operands(&mut self, first: usize) -> Lowered<Vec<Vec<Number>>> {
        self.inst.ids_from(first).map(|id| self.numbers(id)).collect()
    }

    /// Applies `function` to operands that all have the same number of words.
    pub(super) fn call(&mut self, function: Function, operands: &[Number], result: Format) -> Number {
        let inputs = Number::flatten(operands.iter().copied());
        let Some(kernel) = function.kernel().filter(|kernel| kernel.takes(inputs.len(), word_count(result))) else {
            self.lacks_function = true;
            return self.integer(result, 0);
        };
        if let Some(words) = inputs.iter().map(|&input| self.code.as_constant(input)).collect::<Option<Vec<_>>>() {
            return self.integer(result, kernel.apply_to_words(&words));
        }
        Number::new(result, self.code.add(Kind::Pure(function), &inputs, word_count(result)))
    }

    pub(super) fn select_word(&mut self, condition: Number, accept: Value, reject: Value) -> Value {
        self.code.add(Kind::Pure(Function::Select), &[condition.low(), accept, reject], 1)[0]
    }

    /// An integer of any width as a word: the largest if it does not fit.
    pub(super) fn saturated_word(&mut self, a: Number) -> Number {
        let &[low, high] = a.words() else { return a.cast(WORD) };
        let fits = self.compare_constant(Op::IEqual, Number::word(high), 0);
        let largest = self.code.constant(u32::MAX);
        Number::word(self.select_word(fits, low, largest))
    }

    /// `value`, which checked mode knows to be undefined where `condition` holds. A report shows `operands`.
    pub(super) fn mark(&mut self, value: Number, condition: Number, cause: Cause, operands: &[Number]) -> Number {
        let inputs = Number::flatten([condition, value].into_iter().chain(operands.iter().copied()));
        let mark = Mark { cause, operand_words: operands.first().map_or(1, |it| word_count(it.format)) };
        Number::new(value.format, self.code.add(Kind::Mark(mark), &inputs, value.words().len()))
    }

    /// `value`, which checked mode knows to be undefined unless `index` is below `length`.
    pub(super) fn within(&mut self, value: Number, index: Number, length: u32) -> Number {
        if !self.options.checked {
            return value;
        }
        let is_outside = self.compare_constant(Op::UGreaterThanEqual, index, length.into());
        self.mark(value, is_outside, Cause::Index { length }, &[index])
    }
}

/// Emits the code of a formula.
impl Calculator for Lowering<'_> {
    type Number = Number;

    fn format_of(number: Number) -> Format {
        number.format
    }

    fn integer(&mut self, format: Format, bits: u64) -> Number {
        let bits = Number::wrap(format, bits);
        Number { format, words: [bits as u32, (bits >> 32) as u32].map(|word| self.code.constant(word)) }
    }

    fn operate(&mut self, op: Op, operands: &[Number], result: Format) -> Number {
        let formula = self.integer_formula(op, operands, result);
        formula.unwrap_or_else(|| {
            self.call_with_controls(Function::Core(op, operands[0].format, result), operands, result)
        })
    }

    fn apply_glsl(&mut self, op: Glsl, operands: &[Number]) -> Number {
        self.call_with_controls(Function::Glsl(op, operands[0].format), operands, operands[0].format)
    }

    fn select(&mut self, condition: Number, accept: Number, reject: Number) -> Number {
        let words: Vec<_> =
            (accept.words().iter().zip(reject.words)).map(|(&a, b)| self.select_word(condition, a, b)).collect();
        Number::new(accept.format, &words)
    }

    fn regroup(&mut self, numbers: &[Number], to: Format) -> Vec<Number> {
        let from_bits = numbers[0].format.width().min(32);
        let to_bits = to.width().min(32);
        let words: Vec<_> = Number::flatten(numbers.iter().copied()).into_iter().map(Number::word).collect();
        let mut pieces = Vec::new();
        for group in words.chunks((to_bits / from_bits).max(1) as usize) {
            if from_bits > to_bits {
                for shift in (0..from_bits).step_by(to_bits as usize) {
                    let shifted = self.apply_constant(Op::ShiftRightLogical, group[0], shift.into());
                    pieces.push(self.apply_constant(Op::BitwiseAnd, shifted, (1 << to_bits) - 1).low());
                }
            } else {
                let place = |(&word, index): (&Number, u64)| match index * u64::from(from_bits) {
                    0 => word,
                    shift => self.apply_constant(Op::ShiftLeftLogical, word, shift),
                };
                let placed: Vec<_> = group.iter().zip(0..).map(place).collect();
                pieces.push(self.reduce(Op::BitwiseOr, &placed).low());
            }
        }
        pieces.chunks(to.width().div_ceil(32) as usize).map(|words| Number::new(to, words)).collect()
    }

    fn reinterpret(&mut self, number: Number, to: Format) -> Number {
        number.cast(to)
    }

    fn undefined_if(&mut self, value: Number, condition: Number, reason: &'static str, operands: &[Number]) -> Number {
        if !self.options.checked {
            return value;
        }
        let is_signed = self.module.ty(self.inst.id(word::RESULT_TYPE)).scalar == Scalar::Signed;
        self.mark(
            value,
            condition,
            Cause::Arithmetic(reason, Shown { format: operands[0].format, is_signed }),
            operands,
        )
    }
}
