//! Each opcode's grammar boiled down to a few masks, so that most instructions need no operand-by-operand decoding.

use crate::grammar::{Category, EntryId, Op, OperandKind, Quantifier};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    /// A bit for each word count at which the instruction is complete and holds only ids and one-word literals.
    pub plain_lengths: u32,
    /// At those lengths, a bit for each word that uses an id.
    pub uses: u32,
    pub entry: Option<EntryId>,
    /// The word that holds the result id, or zero.
    pub result: u8,
    /// Whether the index records more of it than its result.
    pub indexed: bool,
}

/// The opcodes below this are the core ones, which nearly all instructions have.
const TABULATED: usize = 404;

static PLANS: [Plan; TABULATED] = {
    let mut plans = [Plan::UNKNOWN; TABULATED];
    let mut opcode = 0;
    while opcode < TABULATED {
        plans[opcode] = Plan::compute(Op(opcode as u32));
        opcode += 1;
    }
    plans
};

impl Plan {
    const UNKNOWN: Self = Self { plain_lengths: 0, uses: 0, entry: None, result: 0, indexed: false };

    #[inline]
    pub(crate) fn of(op: Op) -> Self {
        PLANS.get(op.0 as usize).copied().unwrap_or_else(|| Self::compute(op))
    }

    #[cold]
    const fn compute(op: Op) -> Self {
        let Some(entry) = Op::table().id_by_value(op.0) else { return Self::UNKNOWN };
        let mut plan = Self { entry: Some(entry), indexed: super::is_indexed(op), ..Self::UNKNOWN };
        let (mut operands, mut word) = (entry.entry().operands(), 1);
        while word < u32::BITS {
            let [spec, rest @ ..] = operands else {
                plan.plain_lengths |= 1 << word;
                break;
            };
            if !matches!(spec.quantifier, Quantifier::One) {
                plan.plain_lengths |= 1 << word;
            }
            match (spec.kind, spec.kind.category()) {
                (OperandKind::IdResult, _) => plan.result = word as u8,
                (OperandKind::PairIdRefIdRef, _) | (_, Category::Id) => plan.uses |= 1 << word,
                (OperandKind::LiteralInteger, _) => {}
                _ => break,
            }
            if !matches!(spec.quantifier, Quantifier::Repeated) {
                operands = rest;
            }
            word += 1;
        }
        plan
    }
}
