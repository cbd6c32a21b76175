//! Global value numbering: an instruction that equals one in a dominating block is replaced by it.
//!
//! The table keeps only the latest instruction of each form, and is not scoped: a hit is checked for dominance. When
//! the check fails, the two are in different arms, and one that is harmless is hoisted above both.

use super::Simplifier;
use crate::ir::{BlockId, Class, Flags, Function, Ir, Value};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use spirvkit_core::grammar::Op;

/// How many dominators up an instruction is hoisted.
const MOST_HOISTED_LEVELS: usize = 8;

#[derive(Clone, Copy, Debug)]
struct Numbered {
    hash: u32,
    inst: Value,
    /// What else its value depends on: the state of memory for a load, or the block for a phi.
    context: u32,
}

/// The table of value numbers, whose memory is kept from one function to the next.
#[derive(Debug, Default)]
pub(crate) struct Numbering {
    table: HashTable<Numbered>,
    /// The instructions that have been hoisted, each with its new block.
    hoisted: Vec<(Value, BlockId)>,
}

impl Numbering {
    pub(super) fn reset(&mut self, function: &Function) {
        let size: usize = function.blocks.iter().map(|block| block.phis.len() + block.body.len()).sum();
        // Clearing takes time in proportion to the capacity, which an earlier function may have made large.
        if (size..8 * size + 64).contains(&self.table.capacity()) {
            self.table.clear();
        } else {
            self.table = HashTable::with_capacity(size);
        }
    }
}

/// An access chain that promises to be in bounds leads to the same place as one that does not.
fn numbered_op(ir: &Ir<'_>, inst: Value) -> Op {
    if ir.is_chain(inst) { Op::AccessChain } else { ir.op(inst) }
}

fn hash(ir: &Ir<'_>, inst: Value, context: u32) -> u32 {
    let op = numbered_op(ir, inst);
    let hash = match *ir.args(inst) {
        [a, b] if ir.is_commutative(inst) && b.index() < a.index() => ir.hash_of(op, ir[inst].ty, &[b, a], &[]),
        ref args => ir.hash_of(op, ir[inst].ty, args, ir.literals(inst)),
    };
    let decorations = if ir[inst].flags.contains(Flags::DECORATED) { ir.hash_of_decorations(inst) } else { 0 };
    (hash ^ decorations) as u32 ^ context.wrapping_mul(0x9e37_79b9)
}

/// The table takes its bucket from the low bits of a hash, and its tag from the high ones.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn are_equal(ir: &Ir<'_>, a: Value, b: Value) -> bool {
    let op = numbered_op(ir, a);
    op == numbered_op(ir, b)
        && ir[a].ty == ir[b].ty
        && (ir.args(a) == ir.args(b) || ir.is_commutative(a) && ir.args(a).iter().eq(ir.args(b).iter().rev()))
        && ir.literals(a) == ir.literals(b)
        && ir.has_same_decorations(a, b)
}

impl Simplifier<'_, '_> {
    /// Enters `inst` in the table, unless an equal instruction is there that `can_serve`.
    fn find_or_enter(
        &mut self,
        inst: Value,
        context: u32,
        can_serve: impl FnOnce(&mut Self, Value) -> bool,
    ) -> Option<Value> {
        let ir = &*self.ir;
        let hash = hash(ir, inst, context);
        let is_equal = |it: &Numbered| it.hash == hash && it.context == context && are_equal(ir, it.inst, inst);
        let earlier = match self.numbering.table.entry(widen(hash), is_equal, |it| widen(it.hash)) {
            Entry::Occupied(found) => found.get().inst,
            Entry::Vacant(place) => {
                place.insert(Numbered { hash, inst, context });
                return None;
            }
        };
        if can_serve(self, earlier) {
            return Some(earlier);
        }
        if let Some(entry) = self.numbering.table.find_mut(widen(hash), |it| it.inst == earlier) {
            entry.inst = inst;
        }
        None
    }

    /// Returns an earlier instruction that has the value of `inst` in this `context`, or else keeps `inst`.
    pub(super) fn number(&mut self, inst: Value, context: u32) -> Value {
        let Some(earlier) = self.find_or_enter(inst, context, |this, earlier| {
            this.is_available(earlier, this.block) || this.hoist(earlier)
        }) else {
            return self.keep(inst);
        };
        if self.ir.op(earlier) == Op::InBoundsAccessChain && self.ir.op(inst) == Op::AccessChain {
            self.ir[earlier].set_op(Op::AccessChain);
        }
        let non_uniformity = self.ir[inst].flags & Flags::NON_UNIFORM;
        self.ir[earlier].flags |= non_uniformity;
        earlier
    }

    /// Returns an earlier phi of the block that has the same values as `phi`, or else `phi`.
    pub(super) fn number_phi(&mut self, phi: Value) -> Value {
        self.find_or_enter(phi, self.block, |_, _| true).unwrap_or(phi)
    }

    /// Moves `inst` to the nearest block that dominates both its own and the current one, if it can be.
    fn hoist(&mut self, inst: Value) -> bool {
        let home = self.homes.at(inst);
        let dominators = std::iter::successors(Some(home), |&block| self.flow.immediate_dominator(block));
        let Some(common) = dominators.take(MOST_HOISTED_LEVELS).find(|&block| self.flow.dominates(block, self.block))
        else {
            return false;
        };
        let can_move = self.is_entered[common as usize]
            && (self.ir.can_speculate(inst) || self.runs_either_way(inst, common))
            && self.ir.args(inst).iter().all(|&arg| self.is_available(arg, common));
        if can_move {
            self.homes.set(inst, common);
            self.numbering.hoisted.push((inst, common));
        }
        can_move
    }

    /// Whether `inst` and its twin in the current block start the two arms of `header`, before any effect.
    fn runs_either_way(&self, inst: Value, header: BlockId) -> bool {
        let home = self.homes.at(inst);
        let is_movable = match self.ir[inst].class {
            Class::Load => self.ir.space(self.ir.first_arg(inst)) == crate::ir::Space::ReadOnly,
            class => class == Class::Pure,
        };
        let arms = self.flow.successors(header);
        is_movable
            && arms.len() == 2
            && arms.iter().all(|&arm| (arm == home || arm == self.block) && !self.memory.has_effects(arm))
    }

    /// Takes the hoisted instructions out of their old blocks, and puts them at the ends of their new ones.
    pub(super) fn move_hoisted(&mut self, function: &mut Function) {
        if self.numbering.hoisted.is_empty() {
            return;
        }
        for (position, block) in self.flow.blocks().zip(&mut function.blocks) {
            block.body.retain(|&inst| self.homes.get(inst).is_none_or(|home| home == position));
        }
        for (inst, home) in self.numbering.hoisted.drain(..).filter(|&(inst, home)| self.homes.at(inst) == home) {
            function.blocks[home as usize].body.push(inst);
        }
    }
}
