//! The kinds of id that each opcode defines and may use.

use crate::prelude::*;
use crate::topics::pointers;
use std::ops::RangeInclusive;

// What an id is. Exactly one of these five is set once its definition has been walked.
pub(super) const PLAIN_VALUE: u8 = 1;
/// A value that the rules of logical addressing apply to.
pub(super) const LOGICAL_POINTER: u8 = 1 << 1;
pub(super) const TYPE: u8 = 1 << 2;
/// Neither a value nor a type, and only for the instructions that are made for it: a label, or a decoration group.
const UNTYPED: u8 = 1 << 3;
/// An import or a string, which is neither a value nor a type, but which any instruction may use.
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
    /// The word of its result, or zero if it has none.
    pub result_word: u8,
    /// The first word that may name a later id.
    forward_from: u8,
    /// The last such word, or `u8::MAX` for all that follow.
    forward_to: u8,
    /// Whether it may take and give logical pointers without variable pointers.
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
        let forward = forward_words(op);
        let forward_from = *forward.start() as u8;
        let forward_to = *forward.end() as u8;
        let takes_pointers = pointers::takes_pointers(op);
        let gives_pointers = pointers::gives_pointers(op);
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

/// The words of `op` that may name a later id.
#[rustfmt::skip]
const fn forward_words(op: Op) -> RangeInclusive<usize> {
    const REST: usize = u8::MAX as usize;
    const fn only(word: usize) -> RangeInclusive<usize> { word..=word }
    match op {
        Op::GroupDecorate | Op::GroupMemberDecorate => word::GroupDecorate::TARGETS..=REST,
        Op::BranchConditional | Op::Switch => word::BranchConditional::TRUE_LABEL..=REST,
        _ if op.is_decoration() => 1..=REST,
        Op::ExecutionMode | Op::ExecutionModeId | Op::EntryPoint | Op::Name | Op::MemberName | Op::SelectionMerge
            | Op::LoopMerge | Op::Branch | Op::ConditionalEntryPointINTEL | Op::ConditionalCapabilityINTEL
            | Op::ConditionalExtensionINTEL => 1..=REST,
        Op::TypeForwardPointer | Op::GraphEntryPointARM => only(word::TypeForwardPointer::POINTER_TYPE),
        Op::Phi => FIRST_OPERAND..=REST,
        Op::FunctionCall | Op::ConstantFunctionPointerINTEL | Op::GetKernelWorkGroupSize
            | Op::GetKernelPreferredWorkGroupSizeMultiple => only(FIRST_OPERAND),
        Op::GetKernelNDrangeSubGroupCount | Op::GetKernelNDrangeMaxSubGroupSize
            | Op::CooperativeMatrixPerElementOpEXT => only(SECOND_OPERAND),
        Op::CooperativeMatrixReduceEXT => only(word::CooperativeMatrixReduceEXT::COMBINE_FUNC),
        Op::ExtInstWithForwardRefsKHR => word::ExtInst::OPERANDS..=REST,
        Op::CooperativeMatrixLoadTensorNV => word::CooperativeMatrixLoadTensorNV::PARAMETERS + 1..=REST,
        Op::EnqueueKernel => only(word::EnqueueKernel::INVOKE),
        _ => RangeInclusive::new(REST, 0),
    }
}
