//! The simplifier: one sweep that folds, rewrites and numbers every instruction, and folds branches as it goes.
//!
//! Blocks are visited in order of dominance, so the operands of an instruction are already as simple as they get, and
//! a block that no live edge enters is skipped. An instruction that a rewrite makes is simplified in its turn. No
//! rewrite adds more instructions than it removes, so none needs to know who else uses a value.
//!
//! | Module | Job |
//! |---|---|
//! | `fold` | Constant folding |
//! | `algebra`, `rules` | Algebraic identities, as a table |
//! | `composites` | Extracts, inserts, constructs and shuffles |
//! | `operands` | Access chains, bit casts and image operands |
//! | `numbering` | Global value numbering |
//! | `forwarding` | Loads of what is already known |

mod algebra;
mod composites;
pub(super) mod fold;
mod forwarding;
mod numbering;
mod operands;
mod rules;

pub(super) use numbering::Numbering;

use super::dead_branches::{fold_branch, only_target};
use super::tidy::replace_if_trivial;
use super::{Context, tidy};
use crate::ir::{Block, BlockId, Class, Flags, Flow, Function, Ir, Table, Value, as_glsl};
use forwarding::Memory;
use spirvkit_core::grammar::Op;

/// How often one instruction is rewritten, and how deeply rewrites that make instructions may nest.
const MOST_REWRITES: u32 = 8;

/// What a rewrite has made of an instruction.
enum Rewrite {
    /// It is this other value.
    Is(Value),
    /// It has been changed in place, and may be simplified further.
    Changed,
}

/// What a sweep has changed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Simplified {
    pub any: bool,
    /// Whether a second sweep may find more, because a branch or a loop's phi has gone.
    pub is_unfinished: bool,
}

struct Simplifier<'a, 'm> {
    ir: &'a mut Ir<'m>,
    flow: &'a Flow,
    /// The block of each instruction that has been kept.
    homes: &'a mut Table<BlockId>,
    /// For a condition, the last block that is entered only by one edge of a branch on it: twice the block's position,
    /// plus one if the condition holds there.
    facts: &'a mut Table<u32>,
    numbering: &'a mut Numbering,
    memory: Memory,
    /// For each block that has been visited, the one successor that it is left with.
    only_successor: Vec<Option<BlockId>>,
    is_entered: Vec<bool>,
    block: BlockId,
    /// The instructions that the current block has so far.
    body: Vec<Value>,
    nesting: u32,
    result: Simplified,
}

/// Simplifies every instruction and branch of the function once.
pub(crate) fn simplify(cx: &mut Context<'_>) -> Simplified {
    let Context { ir, function, flow, scratch } = cx;
    scratch.numbering.reset(function);
    let mut simplifier = Simplifier {
        ir,
        flow,
        homes: scratch.homes.cleared(),
        facts: scratch.numbers.cleared(),
        numbering: &mut scratch.numbering,
        memory: Memory::new(flow.blocks().len()),
        only_successor: vec![None; flow.blocks().len()],
        is_entered: vec![false; flow.blocks().len()],
        block: 0,
        body: Vec::new(),
        nesting: 0,
        result: Simplified::default(),
    };
    for position in flow.blocks() {
        simplifier.visit_block(function, position);
    }
    simplifier.move_hoisted(function);
    let has_folded = simplifier.only_successor.iter().any(Option::is_some);
    let mut result = simplifier.result;
    ir.resolve_phis(function);
    // Only now is it known what the back edges bring.
    for header in
        flow.blocks().rev().filter(|&block| flow.predecessors(block).last().is_some_and(|&last| last >= block))
    {
        let phis = &mut function.blocks[header as usize].phis;
        let count = phis.len();
        phis.retain(|&phi| !replace_if_trivial(ir, phi));
        result.is_unfinished |= phis.len() < count;
    }
    ir.resolve_all(function);
    if has_folded {
        tidy(cx);
    }
    result.is_unfinished |= has_folded && cx.flow.has_loops;
    result.any |= has_folded || result.is_unfinished;
    result
}

impl Simplifier<'_, '_> {
    /// Whether execution may go from `source` to the current block. A back edge has not been looked at yet.
    fn is_live_edge(&self, source: BlockId) -> bool {
        if source >= self.block {
            return self.flow.is_reachable(source);
        }
        self.is_entered[source as usize] && self.only_successor[source as usize].is_none_or(|only| only == self.block)
    }

    fn visit_block(&mut self, function: &mut Function, position: BlockId) {
        self.block = position;
        let predecessors = self.flow.predecessors(position);
        let is_entered =
            position == 0 || predecessors.iter().any(|&source| source < position && self.is_live_edge(source));
        if !is_entered {
            return;
        }
        self.is_entered[position as usize] = true;
        self.enter_memory();
        if let &[source] = predecessors {
            self.note_fact(function.blocks[source as usize].terminator, function.blocks[position as usize].label);
        }
        let block = &mut function.blocks[position as usize];
        block.phis.retain(|&phi| self.visit_phi(phi));
        for inst in block.body.drain(..) {
            self.ir.resolve_args(inst);
            let value = self.visit(inst);
            if value != inst {
                self.ir.replace(inst, value);
                self.result.any = true;
            }
        }
        block.body.append(&mut self.body);
        self.visit_terminator(block);
        self.memory.leave(position);
    }

    /// Notes what is known of the condition of `branch` in the current block, which only it enters.
    fn note_fact(&mut self, branch: Value, label: Value) {
        if let (Op::BranchConditional, &[condition, accept, reject]) = (self.ir.op(branch), self.ir.args(branch))
            && accept != reject
        {
            self.facts.set(condition, self.block << 1 | u32::from(label == accept));
        }
    }

    /// The bits of the scalar `value`, if it is a constant, or a condition that the way here has decided.
    fn known_bits(&self, value: Value) -> Option<u64> {
        let fact = || self.facts.get(value).filter(|fact| self.flow.dominates(fact >> 1, self.block));
        self.ir.scalar_bits(value).or_else(|| fact().map(|fact| (fact & 1).into()))
    }

    /// Whether `value` can be used at the end of `block`.
    fn is_available(&self, value: Value, block: BlockId) -> bool {
        self.homes.get(value).is_none_or(|home| self.flow.dominates(home, block))
    }

    /// Returns whether `phi` stays.
    fn visit_phi(&mut self, phi: Value) -> bool {
        self.ir.resolve_args(phi);
        self.homes.set(phi, self.block);
        let same = self.only_incoming(phi).unwrap_or_else(|| self.number_phi(phi));
        self.ir.replace(phi, same);
        self.result.any |= same != phi;
        same == phi
    }

    /// The one value that `phi` can have, taking an undefined one to be whatever suits.
    fn only_incoming(&self, phi: Value) -> Option<Value> {
        let pairs = self.ir.incoming(phi).iter().zip(self.flow.predecessors(self.block));
        let (mut only, mut undefined) = (None, None);
        for (&[value, _], &source) in pairs.filter(|&(&[value, _], &source)| value != phi && self.is_live_edge(source))
        {
            if self.ir[value].class == Class::Undef {
                undefined = Some(value);
            } else if *only.get_or_insert(value) != value
                || source >= self.block && self.ir[value].class.is_computed() && self.homes.get(value).is_none()
            {
                return None;
            }
        }
        let is_known_before =
            |&value: &Value| self.homes.get(value) != Some(self.block) && self.is_available(value, self.block);
        match (only, undefined) {
            (Some(_), Some(_)) => only.filter(is_known_before),
            _ => only.or(undefined),
        }
    }

    fn visit_terminator(&mut self, block: &Block) {
        let branch = block.terminator;
        self.ir.resolve_args(branch);
        if let (Op::BranchConditional, &[condition, accept, reject]) = (self.ir.op(branch), self.ir.args(branch))
            && self.ir.op(condition) == Op::LogicalNot
        {
            self.ir.set_args(branch, &[self.ir.first_arg(condition), reject, accept]);
            // The weights of the two targets change places too.
            self.ir.literals_mut(branch).reverse();
            self.result.any = true;
        }
        let selector = self.known_bits(self.ir.first_arg(branch));
        if let Some(target) = only_target(self.ir, branch, selector)
            && fold_branch(self.ir, self.flow, self.block, block, target)
        {
            self.only_successor[self.block as usize] = Some(self.ir.block_of(target));
        }
    }

    /// Simplifies `inst`, whose operands are resolved, and returns the value that stands for it. If that is `inst`
    /// itself, it has been added to the block, unless it is a store that does nothing.
    fn visit(&mut self, inst: Value) -> Value {
        for _ in 0..MOST_REWRITES {
            match self.rewrite(inst) {
                Some(Rewrite::Is(value)) => return value,
                Some(Rewrite::Changed) => self.result.any = true,
                None => break,
            }
        }
        match self.ir[inst].class {
            Class::Pure => return self.number(inst, 0),
            Class::Convergent => return self.number(inst, self.memory.convergence()),
            Class::Load if !self.ir.has_effect(inst) => return self.visit_load(inst),
            Class::Store if self.is_idle_store(inst) => {
                self.result.any = true;
                return inst;
            }
            _ => self.note_effects(inst),
        }
        self.keep(inst)
    }

    fn keep(&mut self, inst: Value) -> Value {
        self.homes.set(inst, self.block);
        self.body.push(inst);
        inst
    }

    fn rewrite(&mut self, inst: Value) -> Option<Rewrite> {
        let node = &self.ir[inst];
        if !matches!(node.class, Class::Pure | Class::Convergent)
            || node.flags.contains(Flags::FIXED)
            || self.nesting > MOST_REWRITES
        {
            return None;
        }
        match node.op() {
            Op::CopyObject => Some(Rewrite::Is(self.ir.first_arg(inst))),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.combine_chains(inst)
            }
            Op::CompositeExtract => self.simplify_extract(inst),
            Op::CompositeInsert => self.simplify_insert(inst),
            Op::CompositeConstruct => self.simplify_construct(inst),
            Op::VectorShuffle => self.rebuild_vector(inst),
            Op::ImageTexelPointer => self.restore_pointer(inst),
            Op::CopyLogical => self.simplify_logical_copy(inst),
            Op::VectorExtractDynamic | Op::VectorInsertDynamic => self.make_index_literal(inst),
            op if (Op::ImageSampleImplicitLod..=Op::ImageDrefGather).contains(&op)
                || (Op::ImageSparseSampleImplicitLod..=Op::ImageSparseDrefGather).contains(&op) =>
            {
                self.make_offset_constant(inst)
            }
            op if node.class == Class::Convergent => as_glsl(op).and_then(|_| self.restore_pointer(inst)),
            _ => fold::fold(self.ir, inst)
                .map(Rewrite::Is)
                .or_else(|| self.simplify_operands(inst))
                .or_else(|| self.apply_rules(inst)),
        }
    }

    /// Makes an instruction that does part of the work of `source`, and returns it simplified.
    fn emit(&mut self, source: Value, op: Op, ty: Value, args: &[Value], literals: &[u32]) -> Value {
        let inst = self.ir.derive(source, op, ty, args, literals);
        self.nesting += 1;
        let value = self.visit(inst);
        self.nesting -= 1;
        value
    }

    /// Turns `inst` into another instruction.
    fn change(&mut self, inst: Value, op: Op, args: &[Value], literals: &[u32]) -> Option<Rewrite> {
        self.ir.rewrite(inst, op, args, literals);
        Some(Rewrite::Changed)
    }
}
