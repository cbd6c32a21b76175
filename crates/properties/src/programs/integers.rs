//! Integer arithmetic and conversions, with divisors, shifts and bit fields kept in range.

use super::Generator;
use super::expressions::{Binary, Unary};
use super::types::{Number, Ty};
use spirvkit::Scalar;
use spirvkit::build::*;

/// The operations that are defined for all operands, and take either signedness.
const TOTAL: [Binary; 8] = [
    Builder::i_add,
    Builder::i_add,
    Builder::i_sub,
    Builder::i_sub,
    Builder::i_mul,
    Builder::bitwise_and,
    Builder::bitwise_or,
    Builder::bitwise_xor,
];

const EXTREMES: [Binary; 4] = [
    |b, ty, x, y| b.glsl().u_min(ty, x, y),
    |b, ty, x, y| b.glsl().u_max(ty, x, y),
    |b, ty, x, y| b.glsl().s_min(ty, x, y),
    |b, ty, x, y| b.glsl().s_max(ty, x, y),
];

const SIGNS: [Unary; 6] = [
    Builder::not,
    Builder::not,
    Builder::s_negate,
    Builder::s_negate,
    |b, ty, x| b.glsl().s_abs(ty, x),
    |b, ty, x| b.glsl().s_sign(ty, x),
];

/// Vulkan has these only for 32 bits.
const BIT_SCANS: [Unary; 5] = [
    Builder::bit_count,
    Builder::bit_reverse,
    |b, ty, x| b.glsl().find_i_lsb(ty, x),
    |b, ty, x| b.glsl().find_s_msb(ty, x),
    |b, ty, x| b.glsl().find_u_msb(ty, x),
];

const SHIFTS: [Binary; 3] =
    [Builder::shift_left_logical, Builder::shift_right_logical, Builder::shift_right_arithmetic];

impl Generator {
    pub(super) fn integer(&mut self, number: Number, count: u32, depth: u32) -> ValueId {
        let ty = number.times(count);
        match self.rng.u8(..40) {
            0..4 => self.chain_with_constants(&TOTAL, ty, depth),
            4..6 => {
                // The result's type is not that of its operands, so `x + 0` is not `x`.
                let kind = if number.kind == Scalar::Signed { Scalar::Unsigned } else { Scalar::Signed };
                self.binary(&TOTAL, ty, Number { kind, ..number }.times(count), depth)
            }
            6..8 => self.binary(&EXTREMES, ty, ty, depth),
            8..11 => {
                let [first, second] = [(); 2].map(|()| self.pick(&SIGNS));
                let (result_type, once) = (self.id(ty), self.unary(first, ty, ty, depth));
                if self.chance(40) { second(&mut self.b, result_type, once) } else { once }
            }
            11 if number.width == 32 => {
                let scan = self.pick(&BIT_SCANS);
                self.unary(scan, ty, ty, depth)
            }
            12..14 if number.width == 32 => self.bit_field(ty, depth),
            14..18 => {
                let value = self.value(ty, depth);
                let once = self.shift(value, number, count, depth);
                if self.chance(40) { self.shift(once, number, count, 0) } else { once }
            }
            18..22 => self.division(number, count, depth),
            22..27 => self.conversion(number, count, depth),
            27 if number.kind == Scalar::Unsigned && number.width == 32 => self.extended_arithmetic(ty, depth),
            28 => self.integer_clamp(number, count, depth),
            29 => {
                let (result_type, condition) = (self.id(ty), self.value(Number::BOOL.times(count), depth + 1));
                let [one, zero] = [1, 0].map(|value| self.whole(number, count, value));
                self.b.select(result_type, condition, one, zero)
            }
            _ => self.binary(&TOTAL, ty, ty, depth),
        }
    }

    fn shift(&mut self, value: ValueId, number: Number, count: u32, depth: u32) -> ValueId {
        let (amounts, last) = (self.any_number(Number::is_integer), i64::from(number.width) - 1);
        let amount = if self.chance(65) {
            let any = self.rng.i64(..=last).rem_euclid(last + 1);
            let amount = self.pick(&[0, 1, 2, last, last / 2 + 1, any]);
            self.whole(amounts, count, amount)
        } else {
            let operands = [self.value(amounts.times(count), depth), self.whole(amounts, count, last)];
            self.apply(Builder::bitwise_and, amounts.times(count), operands)
        };
        let ty = self.id(number.times(count));
        self.pick(&SHIFTS)(&mut self.b, ty, value, amount)
    }

    fn division(&mut self, number: Number, count: u32, depth: u32) -> ValueId {
        let (ty, id) = (number.times(count), self.id(number.times(count)));
        let is_signed = number.kind == Scalar::Signed || self.chance(15);
        let operations: &[Binary] = if is_signed {
            &[Builder::s_div, Builder::s_rem, Builder::s_mod]
        } else {
            &[Builder::u_div, Builder::u_mod]
        };
        let (operation, dividend) = (self.pick(operations), self.value(ty, depth));
        if self.chance(55) {
            let divisor = self.pick(&[1, 2, 2, 3, 4, 7, 8, 64, -2, -3, -4]);
            let divisor = self.whole(number, count, divisor);
            return operation(&mut self.b, id, dividend, divisor);
        }
        let any = self.value(ty, depth);
        if count == 1 && self.current.may_branch && self.chance(50) {
            let zero = self.whole(number, 1, 0);
            let is_positive = self.apply(Builder::s_greater_than, Ty::BOOL, [any, zero]);
            let arm =
                |this: &mut Self, is_safe| if is_safe { operation(&mut this.b, id, dividend, any) } else { dividend };
            return self.branch_for_value(ty, is_positive, arm);
        }
        // With bit 1 set and bit 0 clear it is neither 0 nor -1.
        let [two, even] = [2, -2].map(|value| self.whole(number, count, value));
        let nonzero = self.apply(Builder::bitwise_or, ty, [any, two]);
        let divisor = self.apply(Builder::bitwise_and, ty, [nonzero, even]);
        operation(&mut self.b, id, dividend, divisor)
    }

    fn bit_field(&mut self, ty: Ty, depth: u32) -> ValueId {
        let (id, [base, insert]) = (self.id(ty), self.operands(ty, depth));
        let (offset, count) = if self.chance(70) {
            let offset = self.pick(&[0, 0, 1, 8, 16, 31]);
            let count = self.pick(&[0, 1, 8, 16, 32]).min(32 - offset);
            (self.uint(offset), self.uint(count))
        } else {
            (self.index_below(16), self.index_below(17))
        };
        match self.rng.u8(..3) {
            0 => self.b.bit_field_insert(id, base, insert, offset, count),
            1 => self.b.bit_field_s_extract(id, base, offset, count),
            _ => self.b.bit_field_u_extract(id, base, offset, count),
        }
    }

    /// One half of an operation whose result is a struct.
    fn extended_arithmetic(&mut self, ty: Ty, depth: u32) -> ValueId {
        let (id, [first, second]) = (self.id(ty), self.operands(ty, depth));
        let pair = self.b.shared().type_struct([id, id]);
        let operations =
            [Builder::i_add_carry as Binary, Builder::i_sub_borrow, Builder::u_mul_extended, Builder::s_mul_extended];
        let both = self.pick(&operations)(&mut self.b, pair, first, second);
        self.b.composite_extract(id, both, [self.rng.u32(..2)])
    }

    fn integer_clamp(&mut self, number: Number, count: u32, depth: u32) -> ValueId {
        let (id, value) = (self.id(number.times(count)), self.value(number.times(count), depth));
        let least = self.rng.i64(-2..3);
        let [low, high] = [least, least + self.rng.i64(0..9)].map(|limit| self.whole(number, count, limit));
        if least < 0 || self.chance(50) {
            self.b.glsl().s_clamp(id, value, low, high)
        } else {
            self.b.glsl().u_clamp(id, value, low, high)
        }
    }

    /// A value that is converted or reinterpreted from another type of number.
    pub(super) fn conversion(&mut self, to: Number, count: u32, depth: u32) -> ValueId {
        let from = self.any_number(|from| from != to);
        // Going there and back again tempts an optimiser to drop both conversions.
        let value = if self.chance(30) {
            let original = self.value(to.times(count), depth);
            self.convert(original, to, from, count)
        } else {
            self.value(from.times(count), depth)
        };
        if from.width == to.width && from != to && (from.is_float() || to.is_float()) && self.chance(30) {
            let (ty, bits) = (self.id(to.times(count)), self.without_nan(value, from, count));
            return self.b.bitcast(ty, bits);
        }
        self.convert(value, from, to, count)
    }

    pub(super) fn convert(&mut self, value: ValueId, from: Number, to: Number, count: u32) -> ValueId {
        let ty = self.id(to.times(count));
        match (from.kind, to.kind) {
            _ if from == to => value,
            (Scalar::Float, Scalar::Float) => self.b.f_convert(ty, value),
            (Scalar::Float, kind) => {
                let small = self.within_hundred(value, from, count);
                if kind == Scalar::Signed {
                    return self.b.convert_f_to_s(ty, small);
                }
                let float = self.id(from.times(count));
                let magnitude = self.b.glsl().f_abs(float, small);
                self.b.convert_f_to_u(ty, magnitude)
            }
            (Scalar::Signed, Scalar::Float) => self.b.convert_s_to_f(ty, value),
            (_, Scalar::Float) => self.b.convert_u_to_f(ty, value),
            _ if from.width == to.width => self.b.bitcast(ty, value),
            (_, Scalar::Unsigned) if self.chance(70) => self.b.u_convert(ty, value),
            _ => self.b.s_convert(ty, value),
        }
    }
}
