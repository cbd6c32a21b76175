//! Scalars, and the small vocabulary in which other instructions are written as formulas.

use super::{Lowered, Lowering};
use crate::code::{Effect, Kind, Value};
use crate::monitor::Cause;
use crate::operations::{Function, Mark};
use spirvkit_core::Id;
use spirvkit_core::arithmetic::{Format, Word};
use spirvkit_core::grammar::Op;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;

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
        Format::of(ty).map_or_else(|| self.unsupported(format_args!("`{}` on {ty}", self.inst.op())), Ok)
    }

    /// The components of a scalar, a vector or a matrix. There is at least one.
    pub(super) fn numbers(&mut self, id: Id) -> Lowered<Vec<Number>> {
        let (words, format) = (self.words(id)?, self.format(self.module.type_of(id).id)?);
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

    /// Applies `formula` to each set of matching components. A scalar operand goes with every component.
    pub(super) fn componentwise<T>(
        &mut self,
        operands: &[Vec<Number>],
        mut formula: impl FnMut(&mut Self, &[Number]) -> T,
    ) -> Vec<T> {
        let count = operands.iter().map(Vec::len).max().unwrap_or(0);
        let set = |index: usize| operands.iter().map(|operand| operand[index % operand.len()]).collect::<Vec<_>>();
        (0..count).map(|index| formula(self, &set(index))).collect()
    }

    pub(super) fn integer(&mut self, format: Format, bits: u64) -> Number {
        let bits = Number::wrap(format, bits);
        Number { format, words: [bits as u32, (bits >> 32) as u32].map(|word| self.code.constant(word)) }
    }

    pub(super) fn float(&mut self, format: Format, value: f64) -> Number {
        self.integer(format, format.float_bits(value))
    }

    /// Applies `function` to operands that all have the same number of words.
    pub(super) fn call(&mut self, function: Function, operands: &[Number], result: Format) -> Number {
        let inputs = Number::flatten(operands.iter().copied());
        if function.kernel().is_none_or(|kernel| !kernel.takes(inputs.len(), word_count(result))) {
            self.lacks_function = true;
            return self.integer(result, 0);
        }
        Number::new(result, self.code.add(Kind::Pure(function), &inputs, word_count(result)))
    }

    /// An operation whose result has the format of its operands.
    pub(super) fn apply(&mut self, op: Op, operands: &[Number]) -> Number {
        self.call(Function::Core(op, operands[0].format, operands[0].format), operands, operands[0].format)
    }

    /// As [`apply`](Self::apply), with a constant integer for the second operand.
    pub(super) fn apply_constant(&mut self, op: Op, a: Number, bits: u64) -> Number {
        let b = self.integer(a.format, bits);
        self.apply(op, &[a, b])
    }

    pub(super) fn apply_glsl(&mut self, op: Glsl, operands: &[Number]) -> Number {
        self.call(Function::Glsl(op, operands[0].format), operands, operands[0].format)
    }

    pub(super) fn compare(&mut self, op: Op, a: Number, b: Number) -> Number {
        self.call(Function::Core(op, a.format, Format::Bool), &[a, b], Format::Bool)
    }

    pub(super) fn compare_constant(&mut self, op: Op, a: Number, bits: u64) -> Number {
        let b = self.integer(a.format, bits);
        self.compare(op, a, b)
    }

    pub(super) fn convert(&mut self, op: Op, a: Number, to: Format) -> Number {
        if a.format == to { a } else { self.call(Function::Core(op, a.format, to), &[a], to) }
    }

    pub(super) fn select_word(&mut self, condition: Number, accept: Value, reject: Value) -> Value {
        self.code.add(Kind::Pure(Function::Select), &[condition.low(), accept, reject], 1)[0]
    }

    pub(super) fn select(&mut self, condition: Number, accept: Number, reject: Number) -> Number {
        let words: Vec<_> =
            (accept.words().iter().zip(reject.words)).map(|(&a, b)| self.select_word(condition, a, b)).collect();
        Number::new(accept.format, &words)
    }

    /// Combines `numbers` from the first to the last. There must be at least one.
    pub(super) fn reduce(&mut self, op: Op, numbers: &[Number]) -> Number {
        numbers[1..].iter().fold(numbers[0], |sum, &next| self.apply(op, &[sum, next]))
    }

    pub(super) fn dot(&mut self, a: &[Number], b: &[Number]) -> Number {
        let products: Vec<_> = a.iter().zip(b).map(|(&a, &b)| self.apply(Op::FMul, &[a, b])).collect();
        self.reduce(Op::FAdd, &products)
    }

    /// An integer of any width as a word: the largest if it does not fit.
    pub(super) fn saturated_word(&mut self, a: Number) -> Number {
        let &[low, high] = a.words() else { return a.cast(WORD) };
        let (fits, largest) = (self.compare_constant(Op::IEqual, Number::word(high), 0), self.code.constant(u32::MAX));
        Number::word(self.select_word(fits, low, largest))
    }

    /// `value`, which checked mode knows to be undefined where `condition` holds. A report shows `operands`.
    pub(super) fn mark(&mut self, value: Number, condition: Number, cause: Cause, operands: &[Number]) -> Number {
        let inputs = Number::flatten([condition, value].into_iter().chain(operands.iter().copied()));
        let mark = Mark { cause, operand_words: word_count(operands[0].format) };
        Number::new(value.format, &self.operation(mark, Effect::Reads, &inputs, value.words().len()))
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
