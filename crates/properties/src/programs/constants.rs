//! Constants, with a liking for the values at which algebra goes wrong.

use super::Generator;
use super::types::{Number, Ty};
use spirvkit::Scalar;
use spirvkit::build::*;
use spirvkit_core::arithmetic::Format;

/// Identities, powers of two, and numbers whose reciprocals and sums are not exact.
const COMMON_FLOATS: [f64; 16] = [0.0, 0.0, -0.0, 1.0, 1.0, 1.0, -1.0, 2.0, 2.0, 0.5, 3.0, 4.0, 0.1, -2.5, 7.0, 1.5];
const RARE_FLOATS: [f64; 8] = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e-40, 1e-7, 16_777_216.0, 3e38, -65504.0];

impl Generator {
    /// Any constant of a type.
    pub(super) fn constant(&mut self, ty: Ty) -> ValueId {
        let id = self.id(ty);
        match ty {
            _ if self.chance(4) => self.b.constant_null(id),
            Ty::Numbers(number, count) if count == 1 || self.chance(50) => {
                let bits = self.interesting_bits(number);
                self.splat(number, count, bits)
            }
            _ => {
                let parts: Vec<ValueId> = self.types.parts(ty).into_iter().map(|part| self.constant(part)).collect();
                self.b.constant_composite(id, parts)
            }
        }
    }

    fn interesting_bits(&mut self, number: Number) -> u64 {
        let width = number.width;
        match (number.kind, self.rng.u8(..20)) {
            (Scalar::Bool, _) => self.rng.u64(0..=1),
            (Scalar::Float, 0) => Format::Float(width).float_bits(self.pick(&RARE_FLOATS)),
            (Scalar::Float, _) => Format::Float(width).float_bits(self.pick(&COMMON_FLOATS)),
            (_, 0..9) => self.pick(&[0, 0, 1, 1, 2, u64::MAX]),
            (_, 9..13) => self.rng.i64(-4..=12).cast_unsigned(),
            (_, 13..17) => (1 << self.rng.u32(..width)) - self.rng.u64(0..=1),
            (_, 17) => (1 << (width - 1)) - self.rng.u64(0..=1),
            _ => self.rng.u64(..),
        }
    }

    /// A scalar or a vector whose components all have the low bits of `bits`.
    pub(super) fn splat(&mut self, number: Number, count: u32, bits: u64) -> ValueId {
        let ty = self.id(number.times(1));
        let scalar = match (number.kind, number.width) {
            (Scalar::Bool, _) => self.b.constant_bool(bits != 0),
            (Scalar::Signed, 8) => self.b.constant(ty, bits as i8),
            (Scalar::Signed, 16) => self.b.constant(ty, bits as i16),
            (_, 8) => self.b.constant(ty, bits as u8),
            (_, 16) => self.b.constant(ty, bits as u16),
            (Scalar::Float, 32) => self.b.constant(ty, f32::from_bits(bits as u32)),
            (Scalar::Float, _) => self.b.constant(ty, f64::from_bits(bits)),
            (_, 32) => self.b.constant(ty, bits as u32),
            _ => self.b.constant(ty, bits),
        };
        if count == 1 {
            return scalar;
        }
        let vector = self.id(number.times(count));
        self.b.constant_composite(vector, vec![scalar; count as usize])
    }

    /// A scalar or a vector of any type of number, whose components all are `value`.
    pub(super) fn whole(&mut self, number: Number, count: u32, value: i64) -> ValueId {
        let bits = if number.is_float() { Format::Float(number.width).float_bits(value as f64) } else { value as u64 };
        self.splat(number, count, bits)
    }

    pub(super) fn uint(&mut self, value: u32) -> ValueId {
        self.b.constant_of(value)
    }
}
