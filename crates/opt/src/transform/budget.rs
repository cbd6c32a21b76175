//! The bounds that keep what transforms add linear in the size of the module.

use crate::ir::{Function, Ir};
use spirvkit_core::grammar::word;

/// How many more pairs the new phis of a function may have.
///
/// Many values and a block with many predecessors would otherwise need the product of the two numbers.
pub(super) struct PhiBudget(usize);

impl PhiBudget {
    /// The most pairs that one `OpPhi` can hold.
    pub(super) const MOST_PAIRS: usize = (word::MAX_COUNT - word::FIRST_OPERAND) / 2;

    /// So many pairs for each block and instruction of `function`, and a fixed number more.
    pub(super) fn new(ir: &Ir<'_>, function: &Function) -> Self {
        const PAIRS_PER_INSTRUCTION: usize = 8;
        const ALLOWANCE: usize = 20_000;
        let code: usize = function.blocks.iter().map(|block| 1 + block.code(ir).count()).sum();
        Self(ALLOWANCE + PAIRS_PER_INSTRUCTION * code)
    }

    pub(super) fn spend(&mut self, pairs: usize) {
        self.0 = self.0.saturating_sub(pairs);
    }

    pub(super) fn is_spent(&self) -> bool {
        self.0 == 0
    }
}

/// How many parts of aggregates legalisation has had to take one by one, in the whole module.
///
/// One load or store of a large aggregate can become thousands of instructions.
#[derive(Debug, Default)]
pub(crate) struct Expansion(u64);

impl Expansion {
    pub(crate) const MOST_PARTS: u64 = 500_000;

    /// Counts `parts` more, and returns whether they are within the limit.
    pub(super) fn admit(&mut self, parts: u64) -> bool {
        self.0 = self.0.saturating_add(parts);
        !self.is_past_limit()
    }

    pub(crate) fn is_past_limit(&self) -> bool {
        self.0 > Self::MOST_PARTS
    }
}
