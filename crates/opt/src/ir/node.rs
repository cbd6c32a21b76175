//! One instruction, and the handle by which others name it.

use super::{Class, Location};
use spirvkit_core::Id;
use spirvkit_core::grammar::Op;
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use std::ops::Range;

/// An instruction, which also stands for its result. Types, constants, labels and functions are values too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Value(u32);

impl Value {
    /// No instruction. It reads as an `OpNop` without operands.
    pub(crate) const NONE: Self = Self(0);

    pub(super) fn at(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    /// Itself, unless it is [`NONE`](Self::NONE).
    #[inline]
    pub(crate) fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

/// Builds a set of flags from conditions.
pub(crate) trait When: bitflags::Flags {
    /// These flags if `condition` holds, and else none.
    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }
}

impl<F: bitflags::Flags> When for F {}

bitflags::bitflags! {
    /// What is known of an instruction besides its operands.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Flags: u8 {
        /// It is decorated `RelaxedPrecision`.
        const RELAXED = 1 << 0;
        /// It is decorated `NoContraction`.
        const PRECISE = 1 << 1;
        /// It is decorated `NonUniform`.
        const NON_UNIFORM = 1 << 2;
        /// It has further decorations, which are those of its [`origin`](Node::origin).
        const DECORATED = 1 << 3;
        /// One of those may change what it computes, as `FPRoundingMode` does, so it is not folded or rewritten.
        const FIXED = 1 << 4;
        /// It is not an instruction of the input, so it needs a new id.
        const NEW = 1 << 5;
        /// It has a result, whether or not it has a type.
        const RESULT = 1 << 6;
        /// It is a global that has been removed from the module.
        const REMOVED = 1 << 7;
    }
}

/// The first of the numbers that the instructions of `GLSL.std.450` have among the opcodes.
const FIRST_GLSL: u32 = 0xff00;

/// The opcode by which the IR knows an instruction of `GLSL.std.450`. Its operands are the function's own.
pub(crate) const fn glsl(op: Glsl) -> Op {
    Op(FIRST_GLSL + op.0)
}

/// The inverse of [`glsl`].
#[inline]
pub(crate) fn as_glsl(op: Op) -> Option<Glsl> {
    op.0.checked_sub(FIRST_GLSL).map(Glsl)
}

/// How many instructions one with `count` operands counts as. A long one is several, so that a budget bounds words too.
#[inline]
pub(crate) const fn size_with_operands(count: usize) -> usize {
    1 + count / 32
}

/// An instruction. Its ids and its literals are two runs in the pools of the [`Ir`](super::Ir).
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Node {
    op: u16,
    pub class: Class,
    pub flags: Flags,
    /// The type of its result.
    pub ty: Value,
    first_arg: u32,
    first_literal: u32,
    arg_count: u16,
    literal_count: u16,
    /// A bit for each literal that stands before some id. The other literals come last.
    pub(super) early_literals: u32,
    pub location: Location,
    /// The id of the instruction of the input that it is, or is a copy of.
    pub origin: Id,
    /// The position of a type's summary, a label's block or a function's body.
    pub(super) slot: u32,
}

impl Node {
    pub(super) fn new(ty: Value) -> Self {
        Self { ty, flags: Flags::NEW | Flags::RESULT.when(ty != Value::NONE), ..Self::default() }
    }

    #[inline]
    pub(crate) fn op(&self) -> Op {
        Op(self.op.into())
    }

    pub(crate) fn set_op(&mut self, op: Op) {
        self.op = op.0 as u16;
        // These give their storage class or control mask before their ids.
        self.early_literals = u32::from(matches!(op, Op::Variable | Op::TypePointer | Op::Function));
    }

    /// How many instructions it [counts as](size_with_operands).
    #[inline]
    pub(crate) fn size(&self) -> usize {
        size_with_operands(usize::from(self.arg_count) + usize::from(self.literal_count))
    }

    /// How many ids come before its first literal, if some id comes after that.
    pub(crate) fn args_before_literals(&self) -> usize {
        self.early_literals.trailing_zeros() as usize
    }

    #[inline]
    pub(super) fn arg_range(&self) -> Range<usize> {
        self.first_arg as usize..self.first_arg as usize + usize::from(self.arg_count)
    }

    #[inline]
    pub(super) fn literal_range(&self) -> Range<usize> {
        self.first_literal as usize..self.first_literal as usize + usize::from(self.literal_count)
    }

    pub(super) fn set_arg_range(&mut self, start: usize, count: usize) {
        debug_assert!(count <= u16::MAX.into(), "no instruction can have so many operands");
        self.first_arg = start as u32;
        self.arg_count = count as u16;
    }

    pub(super) fn set_literal_range(&mut self, start: usize, count: usize) {
        self.first_literal = start as u32;
        self.literal_count = count as u16;
    }
}
