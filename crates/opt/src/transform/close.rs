//! Loop-closed SSA form, for loops and switches: a value that is defined inside a construct and used after it goes
//! through a phi in the merge block. New ways out of the construct then only have to add a pair to those phis.
//!
//! A pointer or an image cannot go through a phi, so it is computed again where it is used.

use super::Context;
use super::budget::PhiBudget;
use crate::ir::{Block, BlockId, Class, Flags, Flow, Holds, Ir, Space, Table, Value};
use spirvkit_core::grammar::Op;

/// How many instructions deep a pointer or an image is computed again.
pub(super) const MOST_RECOMPUTED: u32 = 8;

struct Closer<'a, 'm> {
    ir: &'a mut Ir<'m>,
    flow: &'a Flow,
    labels: Vec<Value>,
    /// For each block, the merge block of the innermost construct around it that is being closed.
    exits: Vec<Option<BlockId>>,
    homes: &'a mut Table<BlockId>,
    /// For each value, its phi at the exit of its construct.
    exit_phis: &'a mut Table<Value>,
    new_phis: Vec<Value>,
    budget: PhiBudget,
    /// For each value, the last merge block for which its phi has been taken from the budget.
    paid_up_to: &'a mut Table<BlockId>,
}

/// Closes the constructs whose headers `is_closed` marks. It changes nothing and returns false if a value that leaves
/// one has a type that no phi may have, or if the phis are past their [budget](PhiBudget). The function is left with
/// phis that [tidying](super::tidy) would remove.
pub(super) fn close_constructs(cx: &mut Context<'_>, is_closed: &[bool]) -> bool {
    let Context { ir, function, flow, scratch } = cx;
    let mut exits = vec![None; flow.blocks().len()];
    let homes = scratch.homes.cleared();
    for (position, block) in flow.blocks().zip(&function.blocks) {
        let own = flow.merge(position).filter(|_| is_closed[position as usize]).map(|merge| merge.block());
        exits[position as usize] = own.or_else(|| exits[flow.nest(position).parent? as usize]);
        block.phis.iter().chain(&block.body).for_each(|&inst| homes.set(inst, position));
    }
    let labels = function.blocks.iter().map(|block| block.label).collect();
    let (exit_phis, paid_up_to) = (scratch.values.cleared(), scratch.numbers.cleared());
    let budget = PhiBudget::new(ir, function);
    let mut closer = Closer { ir, flow, labels, exits, homes, exit_phis, new_phis: Vec::new(), budget, paid_up_to };
    if !flow.blocks().zip(&function.blocks).all(|(position, block)| closer.can_close_uses(position, block)) {
        return false;
    }
    for (position, block) in flow.blocks().zip(&mut function.blocks) {
        closer.close_uses(position, block);
    }
    for phi in closer.new_phis {
        function.blocks[closer.homes.at(phi) as usize].phis.push(phi);
    }
    true
}

impl Closer<'_, '_> {
    /// The merge block that `value` must pass on its way to `user`.
    fn exit_before(&self, value: Value, user: BlockId) -> Option<BlockId> {
        self.exits[self.homes.get(value)? as usize].filter(|&exit| exit <= user)
    }

    fn can_close_uses(&mut self, position: BlockId, block: &Block) -> bool {
        let can_close_phi = |&phi: &Value| {
            (0..self.ir.incoming(phi).len()).all(|pair| {
                let [value, from] = self.ir.incoming(phi)[pair];
                self.pay_for_phis(value, self.ir.block_of(from))
            })
        };
        block.phis.iter().all(can_close_phi)
            && block.body.iter().chain([&block.terminator]).all(|&inst| {
                self.ir[inst].class == Class::Debug || self.can_close_args(inst, position, MOST_RECOMPUTED)
            })
    }

    fn can_close_args(&mut self, user: Value, block: BlockId, depth: u32) -> bool {
        (0..self.ir.args(user).len()).all(|position| {
            let arg = self.ir.args(user)[position];
            if self.exit_before(arg, block).is_none() {
                true
            } else if self.ir.type_of(arg).holds.contains(Holds::STORAGE_ONLY)
                || self.ir[arg].flags.contains(Flags::FIXED)
            {
                false
            } else if depth > 0 && must_be_recomputed(self.ir, arg) {
                self.can_close_args(arg, block, depth - 1)
            } else {
                self.pay_for_phis(arg, block)
            }
        })
    }

    /// Takes the phis that `value` still needs on its way to `user` from the budget, and returns whether they fit.
    fn pay_for_phis(&mut self, value: Value, user: BlockId) -> bool {
        let Some(mut reached) = self.paid_up_to.get(value).or(self.homes.get(value)) else { return true };
        while let Some(exit) = self.exits[reached as usize].filter(|&exit| exit <= user) {
            let pairs = self.flow.predecessors(exit).len();
            self.budget.spend(pairs.max(1));
            if self.budget.is_spent() || pairs > PhiBudget::MOST_PAIRS {
                return false;
            }
            self.paid_up_to.set(value, exit);
            reached = exit;
        }
        true
    }

    fn close_uses(&mut self, position: BlockId, block: &mut Block) {
        for &phi in &block.phis {
            for pair in 0..self.ir.incoming(phi).len() {
                let [value, from] = self.ir.incoming(phi)[pair];
                if value != phi {
                    self.ir.args_mut(phi)[2 * pair] = self.through_phis(value, self.ir.block_of(from));
                }
            }
        }
        for inst in std::mem::take(&mut block.body) {
            let leaves = |&arg: &Value| self.exit_before(arg, position).is_some();
            // Debug information must not make phis.
            if self.ir[inst].class != Class::Debug || !self.ir.args(inst).iter().any(leaves) {
                self.close_args(inst, position, &mut block.body, MOST_RECOMPUTED);
                block.body.push(inst);
            }
        }
        self.close_args(block.terminator, position, &mut block.body, MOST_RECOMPUTED);
    }

    fn close_args(&mut self, user: Value, block: BlockId, body: &mut Vec<Value>, depth: u32) {
        for position in 0..self.ir.args(user).len() {
            let arg = self.ir.args(user)[position];
            if self.exit_before(arg, block).is_none() {
                continue;
            }
            self.ir.args_mut(user)[position] = if depth > 0 && must_be_recomputed(self.ir, arg) {
                let copy = self.ir.duplicate(arg);
                self.close_args(copy, block, body, depth - 1);
                body.push(copy);
                copy
            } else {
                self.through_phis(arg, block)
            };
        }
    }

    /// What `value` is called in the block `user`.
    fn through_phis(&mut self, mut value: Value, user: BlockId) -> Value {
        while let Some(exit) = self.exit_before(value, user) {
            value = self.exit_phis.get(value).unwrap_or_else(|| self.new_exit_phi(value, exit));
        }
        value
    }

    fn new_exit_phi(&mut self, value: Value, exit: BlockId) -> Value {
        let phi = self.ir.derive(value, Op::Phi, self.ir[value].ty, &[], &[]);
        self.ir[phi].flags.remove(Flags::PRECISE);
        let pair = |&source: &BlockId| {
            let brings_value = source < exit && self.flow.is_reachable(source);
            [if brings_value { value } else { phi }, self.labels[source as usize]]
        };
        self.ir.add_incoming(phi, self.flow.predecessors(exit).iter().map(pair));
        self.homes.set(phi, exit);
        self.exit_phis.set(value, phi);
        self.new_phis.push(phi);
        phi
    }
}

/// Whether `value` is a pointer or an image that cannot go through a phi, and has the same value if it is computed again.
pub(super) fn must_be_recomputed(ir: &Ir<'_>, value: Value) -> bool {
    let is_stable = match ir[value].class {
        Class::Load => ir.space(ir.first_arg(value)) == Space::ReadOnly,
        class => class == Class::Pure,
    };
    is_stable && ir.type_of(value).holds_resource()
}
