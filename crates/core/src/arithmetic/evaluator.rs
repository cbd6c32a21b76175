//! Runs formulas on constants.

use super::{
    Apply, Calculator, Error, FloatControls, Format, Operator, Word, define, define_glsl, glsl, matrix_product,
};
use crate::grammar::Op;
use crate::grammar::ext::glsl::Op as Glsl;

/// The most operands that a primitive takes.
const MAX_OPERANDS: usize = 4;

#[derive(Clone, Copy)]
struct Constant {
    format: Format,
    bits: u64,
}

/// The calculator that computes each primitive at once, and remembers what went wrong.
#[derive(Default)]
struct Evaluator {
    error: Option<Error>,
}

impl Evaluator {
    fn constants(&mut self, format: Format, bits: &[u64]) -> Vec<Constant> {
        bits.iter().map(|&bits| self.integer(format, bits)).collect()
    }

    /// What `primitive` makes of the bits of `operands`, or zero if it does not exist for them.
    fn call(
        &mut self,
        operands: &[Constant],
        format: Format,
        primitive: impl FnOnce(Apply<'_>) -> Option<Option<u64>>,
    ) -> Constant {
        let all: [u64; MAX_OPERANDS] = std::array::from_fn(|index| operands.get(index).map_or(0, |it| it.bits));
        let bits = all.get(..operands.len()).and_then(|bits| primitive(Apply(bits)).flatten());
        if bits.is_none() {
            self.error = Some(Error::Unsupported);
        }
        Constant { format, bits: bits.unwrap_or(0) }
    }

    fn finish(self, results: Option<Vec<Constant>>) -> Result<Vec<u64>, Error> {
        let results = results.ok_or(Error::Unsupported)?;
        self.error.map_or_else(|| Ok(results.iter().map(|result| result.bits).collect()), Err)
    }
}

impl Calculator for Evaluator {
    type Number = Constant;

    fn format_of(number: Constant) -> Format {
        number.format
    }

    fn integer(&mut self, format: Format, bits: u64) -> Constant {
        Constant { format, bits: bits.wrap(format.width()) }
    }

    fn operate(&mut self, op: Op, operands: &[Constant], result: Format) -> Constant {
        self.call(operands, result, |apply| define(op, operands[0].format, result, apply))
    }

    fn apply_glsl(&mut self, op: Glsl, operands: &[Constant]) -> Constant {
        self.call(operands, operands[0].format, |apply| define_glsl(op, operands[0].format, apply))
    }

    fn select(&mut self, condition: Constant, accept: Constant, reject: Constant) -> Constant {
        if condition.bits != 0 { accept } else { reject }
    }

    fn regroup(&mut self, numbers: &[Constant], to: Format) -> Vec<Constant> {
        let bytes_of =
            |number: &Constant| number.bits.to_le_bytes().into_iter().take(number.format.width() as usize / 8);
        let bytes: Vec<u8> = numbers.iter().flat_map(bytes_of).collect();
        let join = |bytes: &[u8]| bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low));
        bytes.chunks(to.width() as usize / 8).map(|bytes| Constant { format: to, bits: join(bytes) }).collect()
    }

    fn reinterpret(&mut self, number: Constant, to: Format) -> Constant {
        Constant { format: to, ..number }
    }

    fn undefined_if(&mut self, value: Constant, condition: Constant, reason: &'static str, _: &[Constant]) -> Constant {
        if condition.bits != 0 {
            self.error.get_or_insert(Error::Undefined(reason));
        }
        value
    }
}

/// The components of the result of the `GLSL.std.450` instruction `op`, with exactly the bits that the executor gives.
///
/// Each operand is the format and the bits of its components, and `result` is as for [`glsl`].
///
/// ```
/// use spirvkit_core::arithmetic::{Error, Format, evaluate_glsl};
/// use spirvkit_core::grammar::ext::glsl::Op;
///
/// let float = Format::Float(32);
/// let [three, four, five, minus_one] = [3.0, 4.0, 5.0, -1.0].map(|value| float.float_bits(value));
/// assert_eq!(evaluate_glsl(Op::Length, &[(float, &[three, four])], float), Ok(vec![five]));
/// let power = evaluate_glsl(Op::Pow, &[(float, &[minus_one]), (float, &[four])], float);
/// assert!(matches!(power, Err(Error::Undefined(_))));
/// ```
///
/// # Errors
///
/// If any component is undefined, or `op` is not a function of these operands. What the specification calls a NaN,
/// such as the root of a negative number, is defined.
pub fn evaluate_glsl(op: Glsl, operands: &[(Format, &[u64])], result: Format) -> Result<Vec<u64>, Error> {
    if !operands.iter().map(|operand| operand.0).chain([result]).all(Format::is_valid) {
        return Err(Error::Unsupported);
    }
    let mut evaluator = Evaluator::default();
    let operands: Vec<_> = operands.iter().map(|&(format, bits)| evaluator.constants(format, bits)).collect();
    let results = glsl(&mut evaluator, op, &operands, result);
    evaluator.finish(results)
}

/// The components of a [`matrix_product`] of floats of `format`, with exactly the bits that the executor gives.
///
/// ```
/// use spirvkit_core::arithmetic::{Format, evaluate_product};
///
/// let float = Format::Float(32);
/// let [two, three, thirteen] = [2.0, 3.0, 13.0].map(|value| float.float_bits(value));
/// // A dot product has one row.
/// assert_eq!(evaluate_product(float, &[two, three], 1, &[two, three]), Ok(vec![thirteen]));
/// ```
///
/// # Errors
///
/// If `format` is no float, or the sizes do not fit.
pub fn evaluate_product(format: Format, left: &[u64], rows: usize, right: &[u64]) -> Result<Vec<u64>, Error> {
    let mut evaluator = Evaluator::default();
    let [left, right] = [left, right].map(|bits| evaluator.constants(format, bits));
    let results = matrix_product(&mut evaluator, &left, rows, &right);
    evaluator.finish(results)
}

/// What `operator` makes of two scalars of `format` under `controls`. It is zero if the operator does not take them.
///
/// ```
/// use spirvkit_core::arithmetic::{FloatControls, Format, Operator, evaluate_controlled};
/// use spirvkit_core::grammar::{ExecutionMode, Op};
///
/// let (float, mut controls) = (Format::Float(32), FloatControls::default());
/// controls.add(ExecutionMode::RoundingModeRTZ, 32);
/// let [one, tiny] = [1.0, 1e-30].map(|value| float.float_bits(value));
/// assert_eq!(evaluate_controlled(controls, Operator::Core(Op::FSub), float, [one, tiny]), one - 1);
/// ```
pub fn evaluate_controlled(controls: FloatControls, operator: Operator, format: Format, operands: [u64; 2]) -> u64 {
    let mut evaluator = Evaluator::default();
    let operands = operands.map(|bits| evaluator.integer(format, bits));
    controls.apply(&mut evaluator, operator, &operands, format).bits
}
