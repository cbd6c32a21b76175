//! How the grammar describes an operand.

use crate::OperandKind;
use crate::entry::Span;

/// How operands of a kind are encoded.
///
/// See the [example of `Entry`](crate::Entry).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Category {
    /// One word that names an id.
    Id,
    /// A number or a string.
    Literal,
    /// A pair of operands.
    Composite,
    /// One word that holds an enumerant, followed by its parameters.
    ValueEnum,
    /// One word of flags, followed by their parameters in the order of the bits.
    BitEnum,
}

/// How many times an operand appears.
///
/// See the [example of `Entry`](crate::Entry).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    /// Exactly once.
    One,
    /// At most once.
    Optional,
    /// Any number of times.
    Repeated,
}

/// An operand of an instruction, or a parameter of an enumerant, as the grammar declares it.
///
/// See the [example of `Entry`](crate::Entry).
#[derive(Clone, Copy, Debug)]
pub struct OperandSpec {
    /// What it holds.
    pub kind: OperandKind,
    /// How many times it appears.
    pub quantifier: Quantifier,
    name: Span,
}

pub(crate) const fn operand(kind: OperandKind, quantifier: Quantifier, name: Span) -> OperandSpec {
    OperandSpec { kind, quantifier, name }
}

impl OperandSpec {
    /// The specification's name for the operand, or else the name of its kind.
    pub const fn name(&self) -> &'static str {
        match self.kind {
            OperandKind::IdResultType => "Result Type",
            OperandKind::IdResult => "Result",
            kind if self.name.text().is_empty() => kind.name(),
            _ => self.name.text(),
        }
    }
}
