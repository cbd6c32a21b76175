//! The kinds of values that a run's inputs have.
//!
//! Nothing says which integers are indices, counts or divisors. So the recipes range from wild ones, which find more
//! differences, to tame ones, on which more shaders run without a fault.

use fastrand::Rng;
use spirvkit_core::arithmetic::Format;
use spirvkit_core::specialization::{SpecValue, SpecValues};
use spirvkit_core::{Module, Scalar};
use spirvkit_exec::Slot;
use spirvkit_reflect::ScalarType;
use std::hash::{DefaultHasher, Hash, Hasher};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Integers {
    /// From the first number to the second.
    Between(u64, u64),
    /// 0, 1, 2 and so on in each buffer, so that invocations which take an index from it do not collide.
    Counting,
    /// Small ones, the ends of the range, powers of two, the bits of floats and random bits.
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Floats {
    /// Above 0 and below 1.
    Fractions,
    /// From -4 to 4, often whole or a half, so that comparisons meet equal values.
    Signed,
    /// Those, and infinities, NaNs, denormals and the largest and smallest numbers.
    Special,
}

/// How to make the inputs of one run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe {
    seed: u64,
    integers: Integers,
    floats: Floats,
    /// How many workgroups to dispatch.
    pub groups: [u32; 3],
    /// Whether run-time arrays and images are much larger than the dispatch.
    pub is_roomy: bool,
    /// Which set of values the specialisation constants have. Set 0 is their defaults.
    pub variant: u64,
}

const fn recipe(integers: Integers, floats: Floats, groups: [u32; 3], is_roomy: bool, variant: u64) -> Recipe {
    Recipe { seed: 0, integers, floats, groups, is_roomy, variant }
}

/// Seeds take these in turn. The second half is tamer, for the shaders that have a fault in the first.
const RECIPES: [Recipe; 16] = [
    recipe(Integers::Between(0, 3), Floats::Signed, [2, 1, 1], false, 0),
    recipe(Integers::Any, Floats::Special, [1, 1, 1], false, 0),
    recipe(Integers::Between(0, 15), Floats::Fractions, [2, 2, 1], false, 0),
    recipe(Integers::Any, Floats::Signed, [1, 1, 1], false, 1),
    recipe(Integers::Between(0, 1), Floats::Special, [1, 1, 1], false, 1),
    recipe(Integers::Between(1, 4), Floats::Fractions, [1, 1, 1], false, 0),
    recipe(Integers::Between(0, 70), Floats::Signed, [1, 1, 1], false, 2),
    recipe(Integers::Between(0, 7), Floats::Special, [3, 1, 1], false, 2),
    recipe(Integers::Counting, Floats::Fractions, [1, 1, 1], true, 0),
    recipe(Integers::Between(0, 0), Floats::Fractions, [1, 1, 1], true, 0),
    recipe(Integers::Between(1, 1), Floats::Signed, [1, 1, 1], true, 0),
    recipe(Integers::Between(0, 1), Floats::Fractions, [1, 1, 1], true, 0),
    recipe(Integers::Between(8, 8), Floats::Fractions, [1, 1, 1], true, 0),
    recipe(Integers::Between(0, 2), Floats::Signed, [1, 1, 1], true, 1),
    recipe(Integers::Between(0, 0), Floats::Signed, [1, 1, 1], true, 2),
    recipe(Integers::Between(2, 2), Floats::Fractions, [1, 1, 1], true, 0),
];

impl Recipe {
    /// How many there are before they repeat with other values.
    pub(crate) const COUNT: u64 = RECIPES.len() as u64;

    pub(crate) fn new(seed: u64, options: &crate::Options) -> Self {
        let mut recipe = Self { seed, ..RECIPES[(seed % Self::COUNT) as usize] };
        if !options.special_floats && recipe.floats == Floats::Special {
            recipe.floats = Floats::Signed;
        }
        if !options.vary_constants {
            recipe.variant = 0;
        } else if recipe.variant != 0 {
            recipe.variant += seed / Self::COUNT * 2;
        }
        recipe
    }

    /// The values for one slot, which do not depend on what else is bound.
    pub(crate) fn values(&self, slot: Slot) -> Values {
        let mut hasher = DefaultHasher::new();
        (self.seed, slot).hash(&mut hasher);
        Values { rng: Rng::with_seed(hasher.finish()), integers: self.integers, floats: self.floats, count: 0 }
    }
}

/// A seeded stream of scalars.
pub(crate) struct Values {
    pub rng: Rng,
    integers: Integers,
    floats: Floats,
    /// How many integers it has given.
    count: u64,
}

impl Values {
    /// The bits of the next scalar. Those above its width may be set.
    pub(crate) fn next(&mut self, scalar: ScalarType) -> u64 {
        match float_format(scalar) {
            Some(format) => self.float(format),
            None if scalar.kind == Scalar::Bool => self.rng.u64(0..=1),
            None => self.integer(scalar.width),
        }
    }

    pub(crate) fn integer(&mut self, width: u32) -> u64 {
        let rng = &mut self.rng;
        self.count += 1;
        match self.integers {
            Integers::Between(least, most) => rng.u64(least..=most),
            Integers::Counting => self.count - 1,
            Integers::Any => match rng.u8(..8) {
                0 | 1 => rng.i64(-4..=8).cast_unsigned(),
                2 => (1u64 << (width.clamp(1, 64) - 1)) - rng.u64(0..=1),
                3 => (1u64 << rng.u32(..width.clamp(1, 64))).wrapping_add_signed(rng.i64(-1..=1)),
                4 => (rng.f32() * 8.0 - 4.0).to_bits().into(),
                _ => rng.u64(..),
            },
        }
    }

    pub(crate) fn float(&mut self, format: Format) -> u64 {
        let (rng, width) = (&mut self.rng, format.width());
        let sign = rng.u64(0..=1) << (width - 1);
        let infinity = format.float_bits(f64::INFINITY);
        match (self.floats, rng.u8(..16)) {
            (Floats::Fractions, _) => format.float_bits(0.01 + 0.98 * rng.f64()),
            (Floats::Special, 0) => sign,
            (Floats::Special, 1) => {
                let (least_denormal, largest, nan) = (1, infinity - 1, format.float_bits(f64::NAN));
                sign | [infinity, infinity, nan, nan, least_denormal, largest][rng.usize(..6)]
            }
            (Floats::Special, 2) => sign | rng.u64(..infinity),
            (_, 3..8) => format.float_bits(f64::from(rng.i32(-6..=6)) / 2.0),
            _ => format.float_bits(8.0 * rng.f64() - 4.0),
        }
    }
}

/// The format of a scalar that is an IEEE 754 float.
pub(crate) fn float_format(scalar: ScalarType) -> Option<Format> {
    let is_float = scalar.kind == Scalar::Float && scalar.encoding.is_none() && matches!(scalar.width, 16 | 32 | 64);
    is_float.then_some(Format::Float(scalar.width))
}

/// The values of the module's specialisation constants in the set `variant`.
///
/// Odd sets flip every Boolean. Integers stay small and positive, since they are often the lengths of arrays.
pub(crate) fn constants(module: &Module<'_>, variant: u64) -> SpecValues {
    if variant == 0 {
        return SpecValues::new();
    }
    module.spec_ids().fold(SpecValues::new(), |values, (spec_id, constant)| {
        let mut rng = Rng::with_seed(variant << 32 | u64::from(spec_id));
        let is_true = module.op_of(constant) == spirvkit_core::grammar::Op::SpecConstantTrue;
        let value = match module.type_of(constant).scalar {
            Scalar::Bool if variant % 2 == 1 => SpecValue::Bool(!is_true),
            Scalar::Bool => SpecValue::Bool(rng.bool()),
            Scalar::Float => SpecValue::Float(rng.i32(-8..=8) as f32 / 4.0),
            _ => SpecValue::Int(rng.i128(1..=7)),
        };
        values.with(spec_id, value)
    })
}
