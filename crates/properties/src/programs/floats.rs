//! Float arithmetic and `GLSL.std.450`.
//!
//! The bits of a NaN never reach an integer, and a function that leaves open what it makes of a NaN is never given one.

use super::expressions::{Binary, Unary};
use super::types::{Number, Ty};
use super::{Feature, Generator};
use spirvkit::build::*;

const ARITHMETIC: [Binary; 7] =
    [Builder::f_add, Builder::f_add, Builder::f_sub, Builder::f_sub, Builder::f_mul, Builder::f_mul, Builder::f_div];

const EXACT: [Unary; 9] = [
    Builder::f_negate,
    Builder::f_negate,
    Builder::f_negate,
    |b, ty, x| b.glsl().f_abs(ty, x),
    |b, ty, x| b.glsl().floor(ty, x),
    |b, ty, x| b.glsl().ceil(ty, x),
    |b, ty, x| b.glsl().trunc(ty, x),
    |b, ty, x| b.glsl().round_even(ty, x),
    |b, ty, x| b.glsl().fract(ty, x),
];

/// These are given an operand from 1 to 101.
const ELEMENTARY: [Unary; 11] = [
    |b, ty, x| b.glsl().sqrt(ty, x),
    |b, ty, x| b.glsl().inverse_sqrt(ty, x),
    |b, ty, x| b.glsl().sin(ty, x),
    |b, ty, x| b.glsl().cos(ty, x),
    |b, ty, x| b.glsl().atan(ty, x),
    |b, ty, x| b.glsl().tanh(ty, x),
    |b, ty, x| b.glsl().exp2(ty, x),
    |b, ty, x| b.glsl().log(ty, x),
    |b, ty, x| b.glsl().log2(ty, x),
    |b, ty, x| b.glsl().radians(ty, x),
    |b, ty, x| b.glsl().normalize(ty, x),
];

const EXTREMES: [Binary; 5] = [
    |b, ty, x, y| b.glsl().f_min(ty, x, y),
    |b, ty, x, y| b.glsl().f_max(ty, x, y),
    |b, ty, x, y| b.glsl().n_min(ty, x, y),
    |b, ty, x, y| b.glsl().n_max(ty, x, y),
    |b, ty, x, y| b.glsl().step(ty, x, y),
];

impl Generator {
    pub(super) fn float(&mut self, number: Number, count: u32, depth: u32) -> ValueId {
        let (ty, id) = (number.times(count), self.id(number.times(count)));
        match self.rng.u8(..32) {
            0..4 => self.chain_with_constants(&ARITHMETIC, ty, depth),
            4..8 => {
                let [first, second] = [(); 2].map(|()| self.pick(&EXACT));
                let once = self.unary(first, ty, ty, depth);
                if self.chance(40) { second(&mut self.b, id, once) } else { once }
            }
            8..11 => self.conversion(number, count, depth),
            11..13 => self.extreme(number, count, depth),
            13..15 if count > 1 => {
                let (vector, scalar) = (self.value(ty, depth), self.value(number.times(1), depth));
                self.b.vector_times_scalar(id, vector, scalar)
            }
            15..17 => {
                // A product and a sum, which must not be contracted.
                let product = self.binary(&[Builder::f_mul], ty, ty, depth);
                let (addend, operation) = (self.value(ty, depth), self.pick(&ARITHMETIC[..4]));
                self.apply(operation, ty, [product, addend])
            }
            17..23 if self.has(Feature::InexactFloats) && number.width <= 32 => self.inexact(number, count, depth),
            _ => {
                let result = self.binary(&ARITHMETIC, ty, ty, depth);
                if self.chance(8) {
                    self.b.decorate(result, Decoration::NoContraction);
                }
                result
            }
        }
    }

    fn extreme(&mut self, number: Number, count: u32, depth: u32) -> ValueId {
        let (ty, id) = (number.times(count), self.id(number.times(count)));
        let [x, y] = self.operands(ty, depth).map(|operand| self.without_nan(operand, number, count));
        let [zero, one] = [0, 1].map(|value| self.whole(number, count, value));
        let result = match self.rng.u8(..8) {
            0 | 1 => self.b.glsl().f_clamp(id, x, zero, one),
            2 => self.b.glsl().f_sign(id, x),
            _ => self.pick(&EXTREMES)(&mut self.b, id, x, y),
        };
        // Either zero may be chosen, and adding zero makes it the positive one.
        self.b.f_add(id, result, zero)
    }

    fn inexact(&mut self, number: Number, count: u32, depth: u32) -> ValueId {
        let (ty, id) = (number.times(count), self.id(number.times(count)));
        let length = self.rng.u32(2..=4);
        match self.rng.u8(..10) {
            0 | 1 if count == 1 => {
                self.binary(&[Builder::dot, |b, ty, x, y| b.glsl().distance(ty, x, y)], ty, number.times(length), depth)
            }
            0 | 1 if number == Number::FLOAT => {
                let vector = self.value(number.times(length), depth);
                if self.chance(50) {
                    let matrix = self.value(Ty::Matrix { columns: length, rows: count }, depth);
                    return self.b.matrix_times_vector(id, matrix, vector);
                }
                let matrix = self.value(Ty::Matrix { columns: count, rows: length }, depth);
                self.b.vector_times_matrix(id, vector, matrix)
            }
            2 if count == 3 => self.binary(&[|b, ty, x, y| b.glsl().cross(ty, x, y)], ty, ty, depth),
            2 if count == 1 => self.unary(|b, ty, x| b.glsl().length(ty, x), ty, number.times(length), depth),
            3..6 => {
                let ([x, y], [z, _]) = (self.operands(ty, depth), self.operands(ty, 0));
                if self.chance(50) { self.b.glsl().fma(id, x, y, z) } else { self.b.glsl().f_mix(id, x, y, z) }
            }
            6 => {
                let (base, exponent) = (self.positive(number, count, depth), self.rng.i64(-1..=3));
                let exponent = self.whole(number, count, exponent);
                self.b.glsl().pow(id, base, exponent)
            }
            7 => {
                let (dividend, divisor) = (self.value(ty, depth), self.positive(number, count, 0));
                self.pick(&[Builder::f_mod as Binary, Builder::f_rem])(&mut self.b, id, dividend, divisor)
            }
            _ => {
                let operand = self.positive(number, count, depth);
                self.pick(&ELEMENTARY)(&mut self.b, id, operand)
            }
        }
    }

    /// A value from 1 to 101.
    fn positive(&mut self, number: Number, count: u32, depth: u32) -> ValueId {
        let (id, any) = (self.id(number.times(count)), self.value(number.times(count), depth));
        let (small, one) = (self.within_hundred(any, number, count), self.whole(number, count, 1));
        let magnitude = self.b.glsl().f_abs(id, small);
        self.b.f_add(id, magnitude, one)
    }

    /// `value` where its magnitude is below 100, and else 1.
    pub(super) fn within_hundred(&mut self, value: ValueId, number: Number, count: u32) -> ValueId {
        let (id, booleans) = (self.id(number.times(count)), self.id(Number::BOOL.times(count)));
        let [one, hundred] = [1, 100].map(|value| self.whole(number, count, value));
        let magnitude = self.b.glsl().f_abs(id, value);
        let is_small = self.b.f_ord_less_than(booleans, magnitude, hundred);
        self.b.select(id, is_small, value, one)
    }

    /// `value` with 77 in place of each NaN.
    pub(super) fn without_nan(&mut self, value: ValueId, number: Number, count: u32) -> ValueId {
        if !number.is_float() {
            return value;
        }
        let (id, booleans) = (self.id(number.times(count)), self.id(Number::BOOL.times(count)));
        let is_nan = if self.chance(70) {
            self.b.is_nan(booleans, value)
        } else {
            self.b.f_unord_not_equal(booleans, value, value)
        };
        let other = self.whole(number, count, 77);
        self.b.select(id, is_nan, other, value)
    }
}
