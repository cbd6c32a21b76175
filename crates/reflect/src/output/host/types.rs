//! The host's types that stand for a module's, in no particular language.

use crate::ScalarType;
use spirvkit_core::Scalar;

/// A type with no padding that its fields do not show.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Host {
    pub size: u64,
    pub alignment: u64,
    pub shape: Shape,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Number(Number),
    /// `length` numbers, of which those from `used` on are padding.
    Vector {
        number: Number,
        length: u64,
        used: u64,
    },
    /// An element of an array, and then padding up to the next.
    Padded(Box<Host>, Wrapper),
    Array(Box<Host>, u64),
    /// The struct at this position in `Layouts::structs`.
    Struct(usize),
}

/// What holds an element and its padding.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Wrapper {
    Padded,
    /// For a stride that is no multiple of the element's alignment.
    Unaligned,
}

/// A number of 1 to 8 bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Number {
    pub kind: Scalar,
    pub size: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Field {
    /// The position in the struct of the member that it is, or is a part of.
    pub member: usize,
    pub offset: u64,
    /// In snake case, and no keyword of Rust.
    pub name: String,
    /// Sentences that say what its type does not.
    pub notes: Vec<String>,
    pub host: Host,
}

pub(super) struct Struct {
    /// In the order of their offsets, without padding.
    pub fields: Vec<Field>,
    pub size: u64,
    pub alignment: u64,
    /// Whether its alignment is less than that of a field.
    pub is_packed: bool,
}

impl Number {
    /// Neither language has a standard type for the narrower floats, so those are their bits.
    pub(super) fn of(scalar: ScalarType) -> Option<Self> {
        let kind = match (scalar.kind, scalar.width) {
            (Scalar::Float, 32 | 64) | (Scalar::Signed, 8 | 16 | 32 | 64) => scalar.kind,
            (Scalar::Float | Scalar::Unsigned, 8 | 16 | 32 | 64) => Scalar::Unsigned,
            _ => return None,
        };
        Some(Self { kind, size: (scalar.width / 8).into() })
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

    /// The wrappers that it has at any level of its arrays.
    pub(super) fn wrappers(&self) -> impl Iterator<Item = Wrapper> {
        let levels = std::iter::successors(Some(self), |host| match &host.shape {
            Shape::Padded(inner, _) | Shape::Array(inner, _) => Some(inner),
            _ => None,
        });
        levels.filter_map(|host| if let Shape::Padded(_, wrapper) = host.shape { Some(wrapper) } else { None })
    }
}

impl Struct {
    /// Lays out fields that do not overlap. Where the host would move one or pad the end, it is packed just enough that
    /// the host does not.
    pub(super) fn new(fields: Vec<Field>) -> Self {
        let size = fields.last().map_or(0, |last| last.offset + last.host.size);
        let natural = fields.iter().map(|field| field.host.alignment).max().unwrap_or(1);
        let misplaced = fields.iter().filter(|field| field.offset % field.host.alignment != 0);
        let alignment = 1 << misplaced.fold(natural | size, |bits, field| bits | field.offset).trailing_zeros();
        Self { fields, size, alignment, is_packed: alignment < natural }
    }

    /// Each field, with the bytes of padding that come before it.
    pub(super) fn padded_fields(&self) -> impl Iterator<Item = (std::ops::Range<u64>, &Field)> {
        let ends = self.fields.iter().map(|field| field.offset + field.host.size);
        [0].into_iter().chain(ends).zip(&self.fields).map(|(end, field)| (end..field.offset, field))
    }
}
