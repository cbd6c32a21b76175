//! Names for the words of an instruction. As in the specification, word 0 holds the opcode.

use spirvkit_core::grammar::{Entry, OperandKind, Quantifier};

/// The word at which an operand starts, looked up in the grammar at compile time: `word!(Load.pointer)`, or for an
/// extended set `word!(glsl::Distance.p1)`. Code that serves several opcodes of one layout names the first of them.
macro_rules! word {
    ($set:ident :: $op:ident . $operand:ident) => {
        const {
            let entry = spirvkit_core::grammar::ext::$set::Op::$op.entry();
            $crate::words::EXT_OPERAND + $crate::words::position(entry, stringify!($operand))
        }
    };
    ($op:ident . $operand:ident) => {
        const { 1 + $crate::words::position(spirvkit_core::grammar::Op::$op.entry(), stringify!($operand)) }
    };
}

pub(crate) const RESULT_TYPE: usize = 1;
/// The result of an instruction that has a result type.
pub(crate) const RESULT_ID: usize = 2;
/// The result of an instruction that has no result type, such as a type or a label.
pub(crate) const DECLARED_ID: usize = 1;
/// The first operand after a result type and a result.
pub(crate) const FIRST_OPERAND: usize = 3;
pub(crate) const SECOND_OPERAND: usize = 4;
/// The first operand of an extended instruction.
pub(crate) const EXT_OPERAND: usize = word!(ExtInst.instruction) + 1;
/// The first parameter of the decoration in an `OpDecorate` or `OpDecorateId`.
pub(crate) const DECORATION_VALUE: usize = word!(Decorate.decoration) + 1;
pub(crate) const MEMBER_DECORATION_VALUE: usize = word!(MemberDecorate.decoration) + 1;
/// The first parameter of the mode in an `OpExecutionMode` or `OpExecutionModeId`.
pub(crate) const MODE_VALUE: usize = word!(ExecutionMode.mode) + 1;

/// How many operands of the instruction come before the one called `name`.
pub(crate) const fn position(instruction: Option<&Entry>, name: &str) -> usize {
    let operands = instruction.expect("the grammar has the instruction").operands();
    let mut position = 0;
    loop {
        assert!(position < operands.len(), "the instruction has no such operand");
        let operand = operands[position];
        // The grammar names a repeated operand like "Member 0 type".
        let may_be_longer = matches!(operand.quantifier, Quantifier::Repeated);
        if is_called(operand.name().as_bytes(), name.as_bytes(), may_be_longer) {
            return position;
        }
        assert!(!matches!(operand.kind, OperandKind::LiteralString), "an operand after a string has no fixed word");
        position += 1;
    }
}

/// Compares names by their letters and digits, in any case.
const fn is_called(mut own: &[u8], mut wanted: &[u8], may_be_longer: bool) -> bool {
    loop {
        (own, wanted) = match (own, wanted) {
            ([first, rest @ ..], _) if !first.is_ascii_alphanumeric() => (rest, wanted),
            (_, [b'_', rest @ ..]) => (own, rest),
            ([first, rest @ ..], [other, more @ ..]) if first.eq_ignore_ascii_case(other) => (rest, more),
            _ => return wanted.is_empty() && (own.is_empty() || may_be_longer),
        };
    }
}
