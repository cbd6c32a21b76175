//! Sets of types such as "a scalar or vector of 32-bit floats", tested with one mask operation.
//!
//! A word has four fields of a byte each: shape, scalar, width and component count. A type's *class* has exactly one
//! bit in each field, and a pattern has every bit that it allows. A type matches if its class has no bit that the
//! pattern lacks.

use crate::grammar::{FPEncoding, Op};
use crate::prose::{article, either};
use crate::{Scalar, Type};
use std::fmt;

/// A set of types, given by the shapes, scalars, widths and component counts that it allows.
///
/// Start from a scalar constant and adjust it: `TypePattern::FLOAT.bits(32).vector_of(3)`. It prints as a description
/// with an article.
///
/// See the [example of `Type`](crate::Type).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypePattern(u32);

const SHAPES: u32 = 0xff;
const WIDTHS: u32 = 0xff << 16;
const COUNTS: u32 = 0xff << 24;

const SCALAR: u32 = 1;
const VECTOR: u32 = 1 << 1;
const MATRIX: u32 = 1 << 2;
const COOPERATIVE_KHR: u32 = 1 << 3;
const COOPERATIVE_NV: u32 = 1 << 4;
const OTHER_SHAPE: u32 = 1 << 7;

const BOOL: u32 = 1 << 8;
const UNSIGNED: u32 = 1 << 9;
const SIGNED: u32 = 1 << 10;
const IEEE: u32 = 1 << 11;
const BFLOAT: u32 = 1 << 12;
const OTHER_FLOAT: u32 = 1 << 13;
const NO_SCALAR: u32 = 1 << 15;
const FLOATS: u32 = IEEE | BFLOAT | OTHER_FLOAT;

const NAMED_WIDTHS: [u32; 4] = [8, 16, 32, 64];
const NAMED_COUNTS: [u32; 6] = [1, 2, 3, 4, 8, 16];

/// The bit of a field that stands for every size without a bit of its own.
const UNNAMED_SIZE: u32 = 7;

/// The bit for `width` in the field [`WIDTHS`]. The bits are in the order of [`NAMED_WIDTHS`].
const fn width_bit(width: u32) -> u32 {
    let position = match width {
        8 | 16 | 32 | 64 => (width / 8).ilog2(),
        _ => UNNAMED_SIZE,
    };
    1 << (WIDTHS.trailing_zeros() + position)
}

/// The bit for `count` in the field [`COUNTS`]. The bits are in the order of [`NAMED_COUNTS`].
const fn count_bit(count: u32) -> u32 {
    let position = match count {
        1..=4 => count - 1,
        8 => 4,
        16 => 5,
        _ => UNNAMED_SIZE,
    };
    1 << (COUNTS.trailing_zeros() + position)
}

impl TypePattern {
    /// A Boolean scalar.
    pub const BOOL: Self = Self::scalar(BOOL);
    /// An integer scalar of either signedness.
    pub const INT: Self = Self::scalar(UNSIGNED | SIGNED);
    /// An unsigned integer scalar.
    pub const UINT: Self = Self::scalar(UNSIGNED);
    /// A signed integer scalar.
    pub const SINT: Self = Self::scalar(SIGNED);
    /// A float scalar in any encoding.
    pub const FLOAT: Self = Self::scalar(FLOATS);
    /// A float scalar in IEEE 754's encoding.
    pub const IEEE_FLOAT: Self = Self::scalar(IEEE);
    /// A `BFloat16KHR` scalar.
    pub const BFLOAT: Self = Self::scalar(BFLOAT);
    /// An integer or float scalar.
    pub const NUMBER: Self = Self::scalar(UNSIGNED | SIGNED | FLOATS);
    /// An integer, float or Boolean scalar.
    pub const SCALAR: Self = Self::scalar(BOOL | UNSIGNED | SIGNED | FLOATS);

    pub(crate) const CLASS_OF_NONE: Self = Self(OTHER_SHAPE | NO_SCALAR | width_bit(0) | count_bit(0));

    const fn scalar(scalars: u32) -> Self {
        Self(SCALAR | scalars | WIDTHS | COUNTS)
    }

    const fn with(self, field: u32, bits: u32) -> Self {
        Self(self.0 & !field | bits)
    }

    /// Only scalars of this width: 8, 16, 32 or 64.
    pub const fn bits(self, width: u32) -> Self {
        self.with(WIDTHS, width_bit(width))
    }

    /// Vectors of these scalars instead.
    pub const fn vector(self) -> Self {
        self.with(SHAPES, VECTOR)
    }

    /// Vectors of `count` of these scalars instead: 2, 3, 4, 8 or 16.
    pub const fn vector_of(self, count: u32) -> Self {
        self.vector().with(COUNTS, count_bit(count))
    }

    /// Matrices of these scalars instead.
    pub const fn matrix(self) -> Self {
        self.with(SHAPES, MATRIX)
    }

    /// Cooperative matrices of these scalars instead, of either extension.
    pub const fn cooperative(self) -> Self {
        self.with(SHAPES, COOPERATIVE_KHR | COOPERATIVE_NV)
    }

    /// Vectors of these scalars as well.
    pub const fn or_vector(self) -> Self {
        Self(self.0 | VECTOR)
    }

    /// Cooperative matrices of these scalars as well, of either extension.
    pub const fn or_cooperative(self) -> Self {
        Self(self.0 | COOPERATIVE_KHR | COOPERATIVE_NV)
    }

    /// `OpTypeCooperativeMatrixKHR` of these scalars as well.
    pub const fn or_cooperative_khr(self) -> Self {
        Self(self.0 | COOPERATIVE_KHR)
    }

    /// Every combination of the shapes, scalars, widths and counts of both. This is their union if they differ in
    /// only one of those.
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub(crate) fn admits(self, class: Self) -> bool {
        class.0 & !self.0 == 0
    }

    #[inline]
    pub(crate) fn class_of(ty: &Type) -> Self {
        let shape = match ty.op {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => SCALAR,
            Op::TypeVector | Op::TypeVectorIdEXT => VECTOR,
            Op::TypeMatrix => MATRIX,
            Op::TypeCooperativeMatrixKHR => COOPERATIVE_KHR,
            Op::TypeCooperativeMatrixNV => COOPERATIVE_NV,
            _ => return Self::CLASS_OF_NONE,
        };
        let scalar = match (ty.scalar, ty.encoding) {
            (Scalar::None, _) => NO_SCALAR,
            (Scalar::Bool, _) => BOOL,
            (Scalar::Unsigned, _) => UNSIGNED,
            (Scalar::Signed, _) => SIGNED,
            (Scalar::Float, None) => IEEE,
            (Scalar::Float, Some(FPEncoding::BFloat16KHR)) => BFLOAT,
            (Scalar::Float, Some(_)) => OTHER_FLOAT,
        };
        Self(shape | scalar | width_bit(ty.width) | count_bit(ty.count))
    }

    /// As "16- or 32-bit ", or nothing if `field` allows everything.
    fn sizes(self, field: u32, named: &[u32], bit: fn(u32) -> u32, unit: &str) -> String {
        if self.0 & field == field {
            return String::new();
        }
        let sizes: Vec<String> =
            named.iter().filter(|&&size| self.0 & bit(size) != 0).map(|size| format!("{size}-")).collect();
        format!("{}{unit} ", either(&sizes))
    }

    /// The names of the groups of bits that it allows, each bit named once.
    fn names(self, groups: &[(u32, &str)]) -> String {
        let mut left = self.0;
        let mut names = Vec::new();
        for &(bits, name) in groups {
            if left & bits == bits {
                left &= !bits;
                names.push(name.to_owned());
            }
        }
        either(&names)
    }
}

impl fmt::Display for TypePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scalars = self.names(&[
            (UNSIGNED | SIGNED, "integer"),
            (UNSIGNED, "unsigned integer"),
            (SIGNED, "signed integer"),
            (FLOATS, "float"),
            (IEEE, "IEEE 754 float"),
            (BFLOAT, "bfloat16"),
            (BOOL, "Boolean"),
        ]);
        let shapes = self.names(&[
            (SCALAR, "scalar"),
            (VECTOR, "vector"),
            (MATRIX, "matrix"),
            (COOPERATIVE_KHR, "cooperative matrix"),
        ]);
        let counts = self.sizes(COUNTS, &NAMED_COUNTS, count_bit, "component");
        let widths = self.sizes(WIDTHS, &NAMED_WIDTHS, width_bit, "bit");
        let noun = format!("{counts}{widths}{scalars} {shapes}");
        write!(f, "{} {noun}", article(&noun))
    }
}
