//! Scalars as text.

use spirvkit_core::arithmetic::Format;
use spirvkit_core::{Scalar, Type};

/// How a scalar is shown.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shown {
    pub format: Format,
    pub is_signed: bool,
}

impl Shown {
    pub(crate) fn of(ty: &Type) -> Option<Self> {
        Some(Self { format: Format::of(ty)?, is_signed: ty.scalar == Scalar::Signed })
    }

    pub(crate) fn text(self, bits: u64) -> String {
        match self.format {
            Format::Bool => (bits != 0).to_string(),
            Format::Int(_) if self.is_signed => self.format.signed_value(bits).to_string(),
            Format::Int(_) => bits.to_string(),
            Format::Float(64) => format!("{:?}", f64::from_bits(bits)),
            Format::Float(_) => format!("{:?}", self.format.float_value(bits) as f32),
        }
    }
}
