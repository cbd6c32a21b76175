//! The values that a host gives to specialisation constants, and how they are read as the constants' types.

use super::truncate;
use crate::arithmetic::Format;
use crate::grammar::{Capability, Op};
use crate::{Id, Module, Quoted, Scalar, Type, short_list};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::str::FromStr;

/// A value for a specialisation constant. Rust's numbers, `bool` and `&str` convert to it.
///
/// See the [example of `SpecValues`](crate::specialization::SpecValues).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(untagged))]
pub enum SpecValue {
    /// For a Boolean.
    Bool(bool),
    /// For an integer that can hold it, or a float. A Boolean takes 0 or 1.
    Int(i128),
    /// For a float of any width.
    Float(f32),
    /// For a float of any width.
    Double(f64),
    /// The constant's own bits, as in `VkSpecializationInfo`.
    Bits(u64),
    /// Read as the constant's type: `true`, `false`, a decimal number, or its bits after `0x`.
    Text(String),
}

macro_rules! convert {
    ($($variant:ident from $($source:ty),+;)*) => {$($(
        impl From<$source> for SpecValue {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )+)*};
}

convert! {
    Bool from bool;
    Int from i8, i16, i32, i64, u8, u16, u32, u64;
    Float from f32;
    Double from f64;
    Text from &str, String;
}

impl SpecValue {
    /// What `bits` mean in the scalar type `ty`. They stay bits in a float encoding other than IEEE 754's.
    pub fn from_bits(ty: &Type, bits: u64) -> Self {
        match Format::of(ty) {
            Some(Format::Bool) => Self::Bool(bits != 0),
            Some(format @ Format::Int(_)) if ty.scalar == Scalar::Signed => format.signed_value(bits).into(),
            Some(Format::Int(_)) => bits.into(),
            Some(Format::Float(64)) => Self::Double(f64::from_bits(bits)),
            Some(format) => Self::Float(format.float_value(bits) as f32),
            None => Self::Bits(bits),
        }
    }

    /// Its bits in the scalar type `ty`, if it fits. A `signless` integer takes negative values too.
    fn to_bits(&self, ty: &Type, signless: bool) -> Option<u64> {
        match (self, Format::of(ty)) {
            (Self::Text(text), format) => Self::parse(text.trim(), format)?.to_bits(ty, signless),
            (&Self::Bits(bits), Some(Format::Bool)) => Some((bits != 0).into()),
            (&Self::Bits(bits), _) => (truncate(bits, ty.width) == bits).then_some(bits),
            (&Self::Bool(value), Some(Format::Bool)) => Some(value.into()),
            (&Self::Int(value @ (0 | 1)), Some(Format::Bool)) => Some(value as u64),
            (&Self::Int(value), Some(Format::Int(width))) => {
                let half = 1i128 << (width - 1);
                let range = match (ty.scalar, signless) {
                    (Scalar::Signed, _) => -half..half,
                    (_, true) => -half..2 * half,
                    (_, false) => 0..2 * half,
                };
                range.contains(&value).then(|| truncate(value as u64, width))
            }
            (&Self::Int(value), Some(Format::Float(_))) => Self::Double(value as f64).to_bits(ty, signless),
            (&Self::Float(value), _) => Self::Double(value.into()).to_bits(ty, signless),
            (&Self::Double(value), Some(format @ Format::Float(_))) => {
                Some(format.float_bits(value)).filter(|&bits| format.float_value(bits).is_finite() == value.is_finite())
            }
            _ => None,
        }
    }

    fn parse(text: &str, format: Option<Format>) -> Option<Self> {
        if let Some(digits) = text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            return u64::from_str_radix(digits, 16).ok().map(Self::Bits);
        }
        // Parsing turns a number that is too large into infinity, which is meant only if the text has no digit.
        let is_meant = |is_finite| is_finite || !text.contains(|character: char| character.is_ascii_digit());
        match format? {
            Format::Float(32) => text.parse().ok().filter(|value: &f32| is_meant(value.is_finite())).map(Self::Float),
            Format::Float(_) => text.parse().ok().filter(|value: &f64| is_meant(value.is_finite())).map(Self::Double),
            _ => text.parse().map(Self::Int).ok().or_else(|| text.parse().map(Self::Bool).ok()),
        }
    }
}

impl fmt::Display for SpecValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Double(value) => write!(f, "{value:?}"),
            Self::Bits(bits) => write!(f, "{bits:#x}"),
            Self::Text(text) => write!(f, "{}", Quoted(text.as_bytes())),
        }
    }
}

/// A `SpecId` and its value. It parses from `ID=VALUE`, and collects into [`SpecValues`].
///
/// See the [example of `SpecValues`](crate::specialization::SpecValues).
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment(pub u32, pub SpecValue);

impl FromStr for Assignment {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Self, SpecError> {
        let parsed = text.split_once('=').and_then(|(id, value)| Some(Self(id.trim().parse().ok()?, value.into())));
        parsed.ok_or_else(|| SpecError::Syntax(text.to_owned()))
    }
}

/// Values by `SpecId`. A later one for the same id replaces an earlier.
///
/// ```
/// # use spirvkit_core::specialization::{Assignment, SpecError, SpecValues};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let typed = SpecValues::new().with(0, 0.5f32);
/// let parsed = SpecValues::from_iter(["0=0.5".parse::<Assignment>()?]);
/// assert_eq!(typed.resolve(&module)?, parsed.resolve(&module)?);
/// assert!(matches!(typed.with(9, true).resolve(&module), Err(SpecError::UnknownId { .. })));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SpecValues(BTreeMap<u32, SpecValue>);

impl SpecValues {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// With one more.
    #[must_use]
    pub fn with(mut self, id: u32, value: impl Into<SpecValue>) -> Self {
        self.0.insert(id, value.into());
        self
    }

    /// The ids that have values, in ascending order.
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.0.keys().copied()
    }

    /// Those for which `module` has a constant. Vulkan ignores the others, so that stages can share one list.
    #[must_use]
    pub fn known_to(&self, module: &Module<'_>) -> Self {
        Self(module.spec_ids().filter_map(|(id, _)| Some((id, self.0.get(&id)?.clone()))).collect())
    }

    /// The bits that they give to the constants of `module`, by result id.
    ///
    /// # Errors
    ///
    /// If it has no constant with one of the ids, or a value does not fit its constant's type.
    pub fn resolve(&self, module: &Module<'_>) -> Result<BTreeMap<Id, u64>, SpecError> {
        if self.0.is_empty() {
            return Ok(BTreeMap::new());
        }
        let known: BTreeSet<u32> = module.spec_ids().map(|(id, _)| id).collect();
        if let Some(id) = self.ids().find(|id| !known.contains(id)) {
            return Err(SpecError::UnknownId { id, known: known.into_iter().collect() });
        }
        let signless = module.capabilities().contains(Capability::Kernel);
        let given = module.spec_ids().filter_map(|(id, constant)| Some((id, constant, self.0.get(&id)?)));
        let resolved = given.map(|(id, constant, value)| {
            let ty = module.type_of(constant);
            let is_scalar = matches!(ty.op, Op::TypeBool | Op::TypeInt | Op::TypeFloat) && ty.width <= 64;
            let bits = value.to_bits(ty, signless).filter(|_| is_scalar);
            Ok((constant, bits.ok_or_else(|| SpecError::Misfit { id, value: value.clone(), ty: *ty })?))
        });
        resolved.collect()
    }
}

impl FromIterator<Assignment> for SpecValues {
    fn from_iter<I: IntoIterator<Item = Assignment>>(assignments: I) -> Self {
        assignments.into_iter().fold(Self::new(), |values, Assignment(id, value)| values.with(id, value))
    }
}

/// Why values cannot be given to a module.
///
/// See the [example of `SpecValues`](crate::specialization::SpecValues).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpecError {
    /// This text is not `ID=VALUE`.
    Syntax(String),
    /// No constant has this `SpecId`.
    UnknownId {
        /// The id that was given.
        id: u32,
        /// Those that there are, in ascending order.
        known: Vec<u32>,
    },
    /// A value is not one of its constant's type.
    Misfit {
        /// The constant's `SpecId`.
        id: u32,
        /// What was given.
        value: SpecValue,
        /// The constant's type.
        ty: Type,
    },
}

impl fmt::Display for SpecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax(text) => write!(f, "{} is not of the form ID=VALUE, as in 0=64", Quoted(text.as_bytes())),
            Self::UnknownId { id, known } => {
                write!(f, "no specialisation constant has the id {id}; there are: {}", short_list(known))
            }
            Self::Misfit { id, value, ty } => {
                write!(f, "specialisation constant {id} is {ty}, which cannot be {value}")?;
                match (ty.op, ty.encoding) {
                    (Op::TypeBool, _) => f.write_str("; give true, false, 1 or 0"),
                    (Op::TypeFloat, Some(_)) => f.write_str("; give its bits, as in 0x3f"),
                    _ => Ok(()),
                }
            }
        }
    }
}

impl std::error::Error for SpecError {}
