//! Numeric literals: the types that they can have, and their spelling.

mod parse;
mod print;

pub(crate) use parse::{BadNumber, parse_unsigned};

use spirvkit_core::grammar::FPEncoding;
use spirvkit_core::{Scalar, Type};
use std::fmt;

/// The type that gives a literal its width and meaning.
#[derive(Clone, Copy, Debug)]
pub(crate) enum NumberType {
    Integer {
        width: u32,
        signed: bool,
    },
    Float(&'static FloatFormat),
    /// A float of a width that IEEE 754 and the encodings do not cover.
    UnknownFloat {
        width: u32,
    },
}

impl NumberType {
    pub(crate) const U32: Self = Self::Integer { width: 32, signed: false };
    pub(crate) const I32: Self = Self::Integer { width: 32, signed: true };
    pub(crate) const F32: Self = Self::Float(&SINGLE);

    /// The type that `OpTypeFloat` declares. An encoding has its own width.
    pub(crate) fn float(width: u32, encoding: Option<FPEncoding>) -> Self {
        let format =
            FORMATS.iter().find(|format| format.encoding == encoding && (encoding.is_some() || format.width == width));
        format.map_or(Self::UnknownFloat { width }, Self::Float)
    }

    /// The number type that the integer or float type `ty` is.
    #[inline]
    pub(crate) fn of(ty: &Type) -> Self {
        match ty.scalar {
            Scalar::Float => Self::float(ty.width, ty.encoding),
            scalar => Self::Integer { width: ty.width, signed: scalar == Scalar::Signed },
        }
    }

    pub(crate) fn width(self) -> u32 {
        match self {
            Self::Integer { width, .. } | Self::UnknownFloat { width } => width,
            Self::Float(format) => format.width,
        }
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Integer { width, signed: true } => write!(f, "a signed {width}-bit integer"),
            Self::Integer { width, signed: false } => write!(f, "an unsigned {width}-bit integer"),
            Self::Float(FloatFormat { encoding: Some(encoding), .. }) => write!(f, "a `{encoding}` float"),
            _ => write!(f, "a float of {} bits", self.width()),
        }
    }
}

/// How a float's bits are laid out.
#[derive(Debug)]
pub(crate) struct FloatFormat {
    /// The friendly name of its type.
    pub(crate) name: &'static str,
    encoding: Option<FPEncoding>,
    width: u32,
    fraction_bits: u32,
    family: Family,
}

#[derive(Clone, Copy, Debug)]
enum Family {
    /// A sign, an exponent and a fraction, where the highest exponent stands for infinity and NaN.
    Ieee,
    /// The same fields with no infinity, and this greatest value.
    Finite(f32),
    /// An exponent alone.
    PowerOfTwo,
    /// A signed count of sixty-fourths.
    Fixed,
}

impl FloatFormat {
    const fn new(
        name: &'static str,
        encoding: Option<FPEncoding>,
        width: u32,
        fraction_bits: u32,
        family: Family,
    ) -> Self {
        Self { name, encoding, width, fraction_bits, family }
    }

    fn sign_bit(&self) -> u64 {
        1 << (self.width - 1)
    }

    /// The exponent field with every bit set.
    fn highest_exponent(&self) -> i64 {
        (1 << (self.width - 1 - self.fraction_bits)) - 1
    }

    fn bias(&self) -> i64 {
        self.highest_exponent() / 2
    }
}

const SINGLE: FloatFormat = FloatFormat::new("float", None, 32, 23, Family::Ieee);
const DOUBLE: FloatFormat = FloatFormat::new("double", None, 64, 52, Family::Ieee);
const POWER_OF_TWO_BIAS: i64 = 127;
const FIXED_SCALE: f64 = 64.0;

static FORMATS: [FloatFormat; 11] = [
    SINGLE,
    DOUBLE,
    FloatFormat::new("half", None, 16, 10, Family::Ieee),
    FloatFormat::new("bfloat16", Some(FPEncoding::BFloat16KHR), 16, 7, Family::Ieee),
    FloatFormat::new("fp8e5m2", Some(FPEncoding::Float8E5M2EXT), 8, 2, Family::Ieee),
    FloatFormat::new("fp8e4m3", Some(FPEncoding::Float8E4M3EXT), 8, 3, Family::Finite(448.0)),
    FloatFormat::new("fp6e2m3", Some(FPEncoding::Float6E2M3EXT), 6, 3, Family::Finite(7.5)),
    FloatFormat::new("fp6e3m2", Some(FPEncoding::Float6E3M2EXT), 6, 2, Family::Finite(28.0)),
    FloatFormat::new("fp4e2m1", Some(FPEncoding::Float4E2M1EXT), 4, 1, Family::Finite(6.0)),
    FloatFormat::new("fp8e8m0", Some(FPEncoding::Float8UnsignedE8M0EXT), 8, 0, Family::PowerOfTwo),
    FloatFormat::new("mxint8", Some(FPEncoding::MXInt8EXT), 8, 0, Family::Fixed),
];
