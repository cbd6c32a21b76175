//! The integer operations that are quicker as formulas on words, which can be fused.

use super::numbers::{LONG, WORD};
use super::{Lowering, Number};
use crate::operations::Function;
use spirvkit_core::arithmetic::{Calculator, Format};
use spirvkit_core::grammar::Op;

impl Lowering<'_> {
    /// The result of `op`, if it has such a formula.
    pub(super) fn integer_formula(&mut self, op: Op, operands: &[Number], result: Format) -> Option<Number> {
        let &[a, b] = operands else { return None };
        let constant =
            b.words().iter().try_rfold(0, |high, &low| Some(high << 32 | u64::from(self.code.as_constant(low)?)));
        if (a.format, b.words().len(), result) == (WORD, 1, WORD) && matches!(op, Op::UDiv | Op::UMod) {
            let divisor = constant.filter(|&divisor| divisor > 2 && !divisor.is_power_of_two())?;
            let quotient = self.quotient_by_constant(a, divisor);
            let multiple = self.apply(Op::IMul, &[quotient, b]);
            return Some(if op == Op::UDiv { quotient } else { self.apply(Op::ISub, &[a, multiple]) });
        }
        let (&[a_low, a_high], &[b_low, b_high], (LONG, LONG)) = (a.words(), b.words(), (a.format, result)) else {
            return None;
        };
        let (lows, highs) = ([a_low, b_low].map(Number::word), [a_high, b_high].map(Number::word));
        let [low, high] = match op {
            Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor => [self.apply(op, &lows), self.apply(op, &highs)],
            Op::IAdd | Op::ISub => {
                let (low, high) = (self.apply(op, &lows), self.apply(op, &highs));
                let [lesser, greater] = if op == Op::IAdd { [low, lows[0]] } else { lows };
                let carry = self.compare(Op::ULessThan, lesser, greater).cast(WORD);
                [low, self.apply(op, &[high, carry])]
            }
            Op::IMul => {
                let terms = [
                    self.apply(Op::IMul, &[highs[0], lows[1]]),
                    self.apply(Op::IMul, &[lows[0], highs[1]]),
                    self.call(Function::HighProductOfWords, &lows, WORD),
                ];
                [self.apply(Op::IMul, &lows), self.reduce(Op::IAdd, &terms)]
            }
            Op::ShiftLeftLogical => {
                let [high, low] = self.shifted([op, Op::ShiftRightLogical], [highs[0], lows[0]], constant? % 64);
                [low, high]
            }
            Op::ShiftRightLogical => self.shifted([op, Op::ShiftLeftLogical], [lows[0], highs[0]], constant? % 64),
            _ => return None,
        };
        Some(Number::new(LONG, &[low.low(), high.low()]))
    }

    /// The words of a 64-bit integer after a shift by `count`, which moves bits from the `giver` to the `taker`.
    fn shifted(&mut self, [shift, opposite]: [Op; 2], [taker, giver]: [Number; 2], count: u64) -> [Number; 2] {
        match count {
            0 => [taker, giver],
            32.. => [self.apply_constant(shift, giver, count - 32), self.integer(WORD, 0)],
            _ => {
                let parts =
                    [self.apply_constant(shift, taker, count), self.apply_constant(opposite, giver, 32 - count)];
                [self.apply(Op::BitwiseOr, &parts), self.apply_constant(shift, giver, count)]
            }
        }
    }

    /// Divides by multiplying, as in figure 4.1 of Granlund and Montgomery, "Division by Invariant Integers using
    /// Multiplication".
    fn quotient_by_constant(&mut self, dividend: Number, divisor: u64) -> Number {
        let power = divisor.next_power_of_two();
        let factor = self.integer(WORD, ((power - divisor) << 32) / divisor + 1);
        let estimate = self.call(Function::HighProductOfWords, &[dividend, factor], WORD);
        let rest = self.apply(Op::ISub, &[dividend, estimate]);
        let half = self.apply_constant(Op::ShiftRightLogical, rest, 1);
        let sum = self.apply(Op::IAdd, &[half, estimate]);
        self.apply_constant(Op::ShiftRightLogical, sum, u64::from(power.ilog2()) - 1)
    }
}
