//! The kinds of id that each opcode defines and may use.

use crate::prelude::*;
use crate::topics::pointers;

// What an id is. Exactly one of these five is set once its definition has been walked.
pub(super) const PLAIN_VALUE: u8 = 1;
/// A value that the rules of logical addressing apply to.
pub(super) const LOGICAL_POINTER: u8 = 1 << 1;
pub(super) const TYPE: u8 = 1 << 2;
/// Neither a value nor a type, and only for the instructions that are made for it: a label, or a decoration group.
const UNTYPED: u8 = 1 << 3;
/// Neither, but open to any instruction: an import or a string.
const TOKEN: u8 = 1 << 4;
pub(super) const VALUE: u8 = PLAIN_VALUE | LOGICAL_POINTER;
pub(super) const KINDS: u8 = VALUE | TYPE | UNTYPED | TOKEN;

/// What an opcode defines, and what it may use.
#[derive(Clone, Copy)]
pub(super) struct IdTraits {
    /// The kinds that its operands, other than the result type, may be.
    pub accepts: u8,
    /// The kind of its result.
    pub defines: u8,
    pub result_word: u8,
    /// The first word that may name a later id.
    forward_from: u8,
    /// The last such word, or `u8::MAX` for all that follow.
    forward_to: u8,
    pub takes_pointers: bool,
    pub gives_pointers: bool,
}

impl IdTraits {
    pub(super) const fn of(op: Op) -> Self {
        const fn is_kind(op: Op, operand: usize, kind: OperandKind) -> bool {
            let Some(entry) = op.entry() else { return false };
            operand < entry.operands().len() && entry.operands()[operand].kind as u8 == kind as u8
        }
        let (result_word, defines) = match op {
            _ if is_kind(op, 1, OperandKind::IdResult) => (2, VALUE),
            _ if !is_kind(op, 0, OperandKind::IdResult) => (0, 0),
            _ if op.is_type() => (1, TYPE),
            _ if takes_untyped(op) => (1, TOKEN),
            _ => (1, UNTYPED),
        };
        let accepts =
            VALUE | TOKEN | if takes_types(op) { TYPE } else { 0 } | if takes_untyped(op) { UNTYPED } else { 0 };
        let (forward_from, forward_to) = forward_words(op);
        let (takes_pointers, gives_pointers) = (pointers::takes_pointers(op), pointers::gives_pointers(op));
        Self { accepts, defines, result_word, forward_from, forward_to, takes_pointers, gives_pointers }
    }

    #[inline]
    pub(super) fn may_refer_forward(self, word: usize) -> bool {
        word >= self.forward_from.into() && (word <= self.forward_to.into() || self.forward_to == u8::MAX)
    }
}

#[rustfmt::skip]
const fn takes_types(op: Op) -> bool {
    op.is_type() || describes_any_id(op) || matches!(
        op,
        Op::ConstantSizeOfEXT | Op::BufferPointerEXT | Op::UntypedImageTexelPointerEXT
    )
}

#[rustfmt::skip]
const fn takes_untyped(op: Op) -> bool {
    op.is_branch() || op.is_extended() || describes_any_id(op) || matches!(
        op,
        Op::ExtInstImport | Op::SelectionMerge | Op::LoopMerge | Op::Phi | Op::AliasScopeDeclINTEL
            | Op::AliasScopeListDeclINTEL
    )
}

/// Whether the rules for `op` itself decide what each of its operands may be.
#[rustfmt::skip]
const fn describes_any_id(op: Op) -> bool {
    op.is_debug() || op.is_decoration() || op.is_untyped_access_chain() || matches!(
        op,
        Op::UntypedVariableKHR | Op::Function | Op::SizeOf | Op::CooperativeMatrixLengthNV
            | Op::CooperativeMatrixLengthKHR | Op::UntypedArrayLengthKHR | Op::AsmINTEL | Op::AbortKHR
    )
}

/// The first and last word of `op` that may name a later id.
#[rustfmt::skip]
const fn forward_words(op: Op) -> (u8, u8) {
    const REST: u8 = u8::MAX;
    match op {
        Op::GroupDecorate | Op::GroupMemberDecorate | Op::BranchConditional | Op::Switch => (2, REST),
        _ if op.is_decoration() => (1, REST),
        Op::ExecutionMode | Op::ExecutionModeId | Op::EntryPoint | Op::Name | Op::MemberName | Op::SelectionMerge
            | Op::LoopMerge | Op::Branch | Op::ConditionalEntryPointINTEL | Op::ConditionalCapabilityINTEL
            | Op::ConditionalExtensionINTEL => (1, REST),
        Op::TypeForwardPointer | Op::GraphEntryPointARM => (1, 1),
        Op::Phi => (3, REST),
        Op::FunctionCall | Op::ConstantFunctionPointerINTEL | Op::GetKernelWorkGroupSize
            | Op::GetKernelPreferredWorkGroupSizeMultiple => (3, 3),
        Op::GetKernelNDrangeSubGroupCount | Op::GetKernelNDrangeMaxSubGroupSize
            | Op::CooperativeMatrixPerElementOpEXT => (4, 4),
        Op::CooperativeMatrixReduceEXT => (5, 5),
        Op::ExtInstWithForwardRefsKHR => (5, REST),
        Op::CooperativeMatrixLoadTensorNV => (8, REST),
        Op::EnqueueKernel => (9, 9),
        _ => (REST, 0),
    }
}
