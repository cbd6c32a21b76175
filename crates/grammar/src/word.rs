//! The words of an instruction: how the first is packed, and the index at which each operand starts.
//!
//! Each opcode has a module here, with a constant for each operand up to the first whose length can vary. After an
//! enumerant or a mask come its `PARAMETERS`. The names are those of the builder's parameters, in capitals.
//!
//! ```
//! use spirvkit_grammar::{Op, word};
//!
//! // %3 = OpLoad %1 %2
//! let load = [word::first(Op::Load, 4), 1, 3, 2];
//! assert_eq!((word::opcode(load[0]), word::count(load[0])), (Op::Load, 4));
//! assert_eq!((load[word::RESULT], load[word::Load::POINTER]), (3, 2));
//! ```

use crate::Op;
pub use crate::generated::positions::*;

/// The word after the one that holds the opcode and the word count.
pub const AFTER_OPCODE: usize = 1;
/// The result type, in an instruction that has one.
pub const RESULT_TYPE: usize = 1;
/// The result of an instruction that has a result type.
pub const RESULT: usize = 2;
/// The result of an instruction that has no result type, such as a type, a label or a string.
pub const RESULT_WITHOUT_TYPE: usize = 1;
/// The first operand after a result type and a result, for code that serves many opcodes.
pub const FIRST_OPERAND: usize = 3;
/// The word after [`FIRST_OPERAND`].
pub const SECOND_OPERAND: usize = 4;

/// The most words that an instruction can have.
pub const MAX_COUNT: usize = u16::MAX as usize;

/// The first word of an instruction that has `count` words in all, which is at most [`MAX_COUNT`].
#[inline]
pub const fn first(op: Op, count: usize) -> u32 {
    debug_assert!(count <= MAX_COUNT);
    (count as u32) << 16 | op.0
}

/// The opcode in an instruction's first word.
#[inline]
pub const fn opcode(first: u32) -> Op {
    Op(first & 0xffff)
}

/// The word count in an instruction's first word.
#[inline]
pub const fn count(first: u32) -> usize {
    (first >> 16) as usize
}
