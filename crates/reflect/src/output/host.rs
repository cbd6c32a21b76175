//! The Rust types that stand for a module's.

use crate::ScalarType;
use spirvkit_core::{Id, Scalar};
use std::fmt;
use std::rc::Rc;

/// A generic struct that pads an array's element to its stride.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Wrapper {
    Padded,
    /// For a stride that is not a multiple of the element's alignment.
    Unaligned,
}

impl Wrapper {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Padded => "Padded",
            Self::Unaligned => "Unaligned",
        }
    }

    pub(super) fn repr(self) -> &'static str {
        match self {
            Self::Padded => "C",
            Self::Unaligned => "C, packed",
        }
    }
}

/// A Rust type, with no padding that its fields do not show. It displays as in source.
#[derive(Clone)]
pub(super) struct Host {
    pub size: u64,
    pub alignment: u64,
    pub shape: Shape,
}

#[derive(Clone)]
pub(super) enum Shape {
    Number(Number),
    /// `length` numbers, of which those from `used` on are padding.
    Vector {
        number: Number,
        length: u64,
        used: u64,
    },
    /// A value and then padding.
    Padded(Box<Host>, Wrapper),
    Array(Box<Host>, u64),
    Struct(Id, Rc<str>),
}

/// One of Rust's number types.
#[derive(Clone, Copy)]
pub(super) struct Number {
    letter: char,
    pub size: u64,
}

impl Number {
    /// Rust has no stable type for the narrower floats, so those are their bits.
    pub(super) fn of(scalar: ScalarType) -> Option<Self> {
        let letter = match (scalar.kind, scalar.width) {
            (Scalar::Float, 32 | 64) => 'f',
            (Scalar::Signed, 8 | 16 | 32 | 64) => 'i',
            (Scalar::Float | Scalar::Unsigned, 8 | 16 | 32 | 64) => 'u',
            _ => return None,
        };
        Some(Self { letter, size: (scalar.width / 8).into() })
    }

    pub(super) fn scalar(self) -> Host {
        Host { size: self.size, alignment: self.size, shape: Shape::Number(self) }
    }

    /// A vector of `used` components, padded with further ones up to `length`.
    pub(super) fn vector(self, used: u64, length: u64) -> Host {
        let length = length.max(used);
        Host { size: self.size * length, alignment: self.size, shape: Shape::Vector { number: self, length, used } }
    }
}

impl Host {
    pub(super) fn array(self, length: u64) -> Self {
        let (size, alignment) = (self.size.saturating_mul(length), self.alignment);
        Self { size, alignment, shape: Shape::Array(Box::new(self), length) }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.letter, self.size * 8)
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shape {
            Shape::Number(number) => number.fmt(f),
            Shape::Vector { number, length, .. } => write!(f, "[{number}; {length}]"),
            Shape::Padded(value, wrapper) => write!(f, "{}<{value}, {}>", wrapper.name(), self.size - value.size),
            Shape::Array(element, length) => write!(f, "[{element}; {length}]"),
            Shape::Struct(_, name) => f.write_str(name),
        }
    }
}
