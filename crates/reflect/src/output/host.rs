//! The Rust types that stand for a module's.

use crate::ScalarType;
use spirvkit_core::{Id, Scalar};

/// A Rust type, with no padding that its fields do not show.
#[derive(Clone)]
pub(super) struct Host {
    pub name: String,
    pub size: u64,
    pub alignment: u64,
    pub inside: Inside,
}

/// What a [`Host`] is made of, as far as it may end in padding.
#[derive(Clone)]
pub(super) enum Inside {
    Numbers,
    /// This, and then padding.
    Padded(Box<Host>),
    Array(Box<Host>, u64),
    Struct(Id),
}

impl Host {
    /// Rust has no stable type for the narrower floats, so those are their bits.
    pub(super) fn scalar(scalar: ScalarType) -> Option<Self> {
        let letter = match (scalar.kind, scalar.width) {
            (Scalar::Float, 32 | 64) => 'f',
            (Scalar::Signed, 8 | 16 | 32 | 64) => 'i',
            (Scalar::Float | Scalar::Unsigned, 8 | 16 | 32 | 64) => 'u',
            _ => return None,
        };
        let size = u64::from(scalar.width / 8);
        Some(Self { name: format!("{letter}{}", scalar.width), size, alignment: size, inside: Inside::Numbers })
    }

    pub(super) fn vector(&self, count: u64) -> Self {
        Self { inside: Inside::Numbers, ..self.clone().array(count) }
    }

    pub(super) fn array(self, length: u64) -> Self {
        let (name, size) = (format!("[{}; {length}]", self.name), self.size.saturating_mul(length));
        Self { name, size, alignment: self.alignment, inside: Inside::Array(Box::new(self), length) }
    }
}
