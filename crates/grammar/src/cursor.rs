//! Walks the operands that the grammar gives an instruction, including those that earlier operands call for.

use crate::entry::span;
use crate::operand::operand;
use crate::{Entry, ExtSet, OperandKind, OperandSpec, Quantifier, Table};

const fn unnamed(kind: OperandKind, quantifier: Quantifier) -> OperandSpec {
    operand(kind, quantifier, span(0, 0))
}

const ANY_IDS: &[OperandSpec] = &[unnamed(OperandKind::IdRef, Quantifier::Repeated)];
const ONE_ID: &[OperandSpec] = &[unnamed(OperandKind::IdRef, Quantifier::One)];
const ONE_LITERAL: &[OperandSpec] = &[unnamed(OperandKind::LiteralInteger, Quantifier::One)];

/// Tracks which operand comes next in an instruction, for the reader and the assembler alike.
///
/// It yields the operands in order. What follows an enumerant, a mask, an extended instruction's number or the opcode
/// in `OpSpecConstantOp` depends on its value, which the caller reports through the `enter_` methods. Pairs come out
/// as their halves, and the literal of an `OpSwitch` case as a `LiteralContextDependentNumber`. A repeated operand is
/// yielded without end. The instruction may stop before any operand whose quantifier is not [`Quantifier::One`].
///
/// ```
/// # use spirvkit_grammar::{Decoration, Op, OperandCursor, OperandKind};
/// let mut cursor = OperandCursor::new(Op::Decorate.entry().unwrap().operands());
/// assert_eq!(cursor.nth(1).unwrap().kind, OperandKind::Decoration);
/// cursor.enter_enumerant(Decoration::Location.entry().unwrap());
/// assert_eq!(cursor.next().unwrap().kind, OperandKind::LiteralInteger);
/// ```
#[derive(Clone, Debug)]
pub struct OperandCursor {
    /// The instruction's own operands that are still to come.
    operands: &'static [OperandSpec],
    /// The parameters that come before the rest of `operands`.
    parameters: &'static [OperandSpec],
    /// The bits whose parameters are still to come, and their table.
    mask: u32,
    mask_table: Table,
    /// Non-semantic instructions may have more ids than their grammar lists.
    open_ended: bool,
}

impl OperandCursor {
    /// Starts before the first of `operands`.
    #[inline]
    pub const fn new(operands: &'static [OperandSpec]) -> Self {
        Self { operands, parameters: &[], mask: 0, mask_table: Table::OPCODES, open_ended: false }
    }

    /// Expects the parameters of an enumerant next.
    #[inline]
    pub fn enter_enumerant(&mut self, enumerant: &Entry) {
        // An enumerant that is itself a parameter has none, and must leave its siblings in place.
        if !enumerant.operands().is_empty() {
            self.parameters = enumerant.operands();
        }
    }

    /// Expects the parameters of each bit of `mask` next.
    #[inline]
    pub fn enter_mask(&mut self, kind: OperandKind, mask: u32) {
        if self.parameters.is_empty() && self.mask == 0 {
            (self.mask, self.mask_table) = (mask, Table::of_kind(kind));
        }
    }

    /// Expects the operands of an extended instruction, or any ids if the set does not have that `instruction`.
    #[inline]
    pub fn enter_extended(&mut self, set: ExtSet, instruction: Option<&Entry>) {
        self.operands = instruction.map_or(ANY_IDS, Entry::operands);
        self.open_ended = set.is_non_semantic();
    }

    /// Expects the operands of the instruction that an `OpSpecConstantOp` names, after its result.
    #[inline]
    pub fn enter_spec_constant_op(&mut self, instruction: &Entry) {
        self.operands = match instruction.operands() {
            [_result_type, _result, operands @ ..] => operands,
            _ => &[],
        };
    }

    /// The first operand of `list`. It is removed from the list unless it repeats.
    #[inline]
    fn take(list: &mut &'static [OperandSpec]) -> Option<OperandSpec> {
        let (first, rest) = list.split_first()?;
        if first.quantifier != Quantifier::Repeated {
            *list = rest;
        }
        Some(*first)
    }
}

impl Iterator for OperandCursor {
    type Item = OperandSpec;

    #[inline(always)]
    fn next(&mut self) -> Option<OperandSpec> {
        while self.parameters.is_empty() && self.mask != 0 {
            let bit = 1 << self.mask.trailing_zeros();
            self.mask ^= bit;
            self.parameters = self.mask_table.by_value(bit).map_or(&[], Entry::operands);
        }
        if let Some(parameter) = Self::take(&mut self.parameters) {
            return Some(parameter);
        }
        let Some(mut spec) = Self::take(&mut self.operands) else {
            return self.open_ended.then_some(ANY_IDS[0]);
        };
        match spec.kind {
            // A pair of ids with a half missing can still be read and printed, so that is the validator's to report.
            OperandKind::PairIdRefIdRef => spec.kind = OperandKind::IdRef,
            OperandKind::PairIdRefLiteralInteger => (spec.kind, self.parameters) = (OperandKind::IdRef, ONE_LITERAL),
            OperandKind::PairLiteralIntegerIdRef => {
                (spec.kind, self.parameters) = (OperandKind::LiteralContextDependentNumber, ONE_ID);
            }
            _ => {}
        }
        Some(spec)
    }
}
