//! The structuriser: turns any control flow into structured control flow that computes the same.
//!
//! It follows Ramsey's "Beyond Relooper" (2022) on a graph that has been made [reducible](reducible). A block with one
//! way in nests inside its predecessor. A *join*, which is a block with several or one that follows a loop, becomes the
//! merge block of a construct that starts at its immediate dominator, so every edge to it is a break.
//!
//! A break in SPIR-V leaves only one construct. One that must leave several stores the number of its destination in a
//! variable, and the end of each construct on the way tests that and breaks again. No block is ever copied.
//!
//! Phis, and values that lose their dominance, go through [variables](demote), which the caller promotes again.

mod demote;
mod reducible;

use super::{Context, MOST_DEPTH, tidy};
use crate::ir::{Block, BlockId, Flow, Function, Ir, Value, Values};
use hashbrown::HashMap;
use reducible::Loops;
use spirvkit_core::grammar::Op;
use std::fmt;

/// The most cases that a switch may have, by the specification's universal limits.
const MOST_CASES: usize = 16_383;

/// The limit of the specification that a function would pass if it were structured.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Excess {
    Depth,
    Entries,
}

impl fmt::Display for Excess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Depth => write!(f, "structuring a function would nest more than {MOST_DEPTH} constructs"),
            Self::Entries => {
                write!(f, "a cycle has so many entries that a switch between them needs more than {MOST_CASES} cases")
            }
        }
    }
}

type ConstructId = usize;

/// A loop or a switch, which a break can leave.
#[derive(Clone, Copy, Default)]
struct Construct {
    parent: Option<ConstructId>,
    depth: usize,
    /// The innermost loop that it is, or is in.
    in_loop: Option<ConstructId>,
    /// Its merge block.
    landing: Value,
    /// Where a break to it goes on, if any does.
    sequel: Option<Sequel>,
    /// The least depth of a construct that some break from inside it goes to.
    outermost_target: usize,
}

#[derive(Clone, Copy)]
enum Sequel {
    Join(BlockId),
    /// The continue target, for the construct around the body of a loop.
    Continue(Value),
}

/// An edge that has become a break. `block` is the new block on it.
struct Break {
    block: Block,
    from: ConstructId,
    to: ConstructId,
}

struct Structuriser<'a, 'm> {
    ir: &'a mut Ir<'m>,
    flow: &'a Flow,
    loops: Loops,
    constructs: Vec<Construct>,
    /// For each block, the label of the first header that stands before it, or its own.
    entries: Vec<Value>,
    /// For each join, the construct that it follows.
    ended: Vec<Option<ConstructId>>,
    /// For each loop header, the construct around its body.
    bodies: Vec<Option<ConstructId>>,
    /// For each block, the innermost construct around it.
    contexts: Vec<Option<ConstructId>>,
    new_blocks: Vec<Block>,
}

/// Gives the open function, which has no merge instructions, structured control flow.
pub(crate) fn structurise(cx: &mut Context<'_>) -> Result<(), Excess> {
    let Context { ir, function, flow, .. } = cx;
    demote::demote_phis(ir, function);
    let loops = reducible::make_reducible(ir, function, flow)?;
    flow.compute(ir, function);

    let count = function.blocks.len();
    let mut structuriser = Structuriser {
        ir,
        flow,
        loops,
        constructs: Vec::new(),
        entries: function.blocks.iter().map(|block| block.label).collect(),
        ended: vec![None; count],
        bodies: vec![None; count],
        contexts: vec![None; count],
        new_blocks: Vec::new(),
    };
    structuriser.open_constructs(function);
    let breaks = structuriser.route_edges(function);
    structuriser.close_constructs(function, breaks);
    let Structuriser { entries, mut new_blocks, .. } = structuriser;
    let mut entry = ir.new_block(function.blocks[0].terminator, entries[0]);
    entry.body = function.blocks[0].take_definitions(ir);
    function.blocks.insert(0, entry);
    function.blocks.append(&mut new_blocks);
    tidy(cx);
    if cx.flow.blocks().any(|block| cx.flow.nest(block).depth > MOST_DEPTH) {
        return Err(Excess::Depth);
    }
    demote::demote_undominated(cx);
    Ok(())
}

impl Structuriser<'_, '_> {
    /// For each block, the joins whose constructs start at it: first those after its loop, and then the others.
    fn joins(&self, function: &Function) -> Vec<[Vec<BlockId>; 2]> {
        let label = |block: BlockId| function.blocks[block as usize].label;
        let mut joins = vec![[Vec::new(), Vec::new()]; function.blocks.len()];
        for block in self.flow.blocks().rev() {
            let Some(dominator) = self.flow.immediate_dominator(block) else { continue };
            let ways_in = self.flow.predecessors(block).iter().filter(|&&source| source < block).count();
            match self.loops.outermost_left(label(dominator), label(block)) {
                Some(header) => joins[self.ir.block_of(header) as usize][0].push(block),
                None if ways_in > 1 => joins[dominator as usize][1].push(block),
                None => {}
            }
        }
        joins
    }

    fn open(&mut self, context: &mut Option<ConstructId>, sequel: Option<Sequel>) -> ConstructId {
        let id = self.constructs.len();
        let outer = context.map(|parent| self.constructs[parent]);
        let depth = outer.map_or(0, |outer| outer.depth + 1);
        let in_loop = outer.and_then(|outer| outer.in_loop);
        let landing = self.ir.new_label();
        self.constructs.push(Construct { parent: *context, depth, in_loop, landing, sequel, outermost_target: depth });
        if let Some(Sequel::Join(join)) = sequel {
            self.ended[join as usize] = Some(id);
        }
        *context = Some(id);
        id
    }

    /// Makes the constructs that start at each block, and their headers.
    fn open_constructs(&mut self, function: &mut Function) {
        for (position, [mut exits, mut joins]) in self.flow.blocks().zip(self.joins(function)) {
            let block = &mut function.blocks[position as usize];
            let mut context = match self.ended[position as usize] {
                Some(ended) => self.constructs[ended].parent,
                None => self.flow.immediate_dominator(position).and_then(|dominator| self.contexts[dominator as usize]),
            };
            // Each header, outermost first, with the label of its continue target if it is a loop's.
            let mut headers = Vec::new();
            if self.loops.is_header(block.label) {
                let nearest = exits.pop().map(Sequel::Join);
                headers.extend(exits.into_iter().map(|exit| (self.open(&mut context, Some(Sequel::Join(exit))), None)));
                let continue_target = self.ir.new_label();
                let own = self.open(&mut context, nearest);
                self.constructs[own].in_loop = Some(own);
                let body = self.open(&mut context, Some(Sequel::Continue(continue_target)));
                self.bodies[position as usize] = Some(body);
                headers.extend([(own, Some(continue_target)), (body, None)]);
            }
            let is_switch = self.ir.op(block.terminator) == Op::Switch;
            let nearest = joins.pop_if(|_| is_switch).map(Sequel::Join);
            headers.extend(joins.into_iter().map(|join| (self.open(&mut context, Some(Sequel::Join(join))), None)));
            if is_switch {
                let own = self.open(&mut context, nearest);
                block.merge = self.ir.add(Op::SelectionMerge, Value::NONE, &[self.constructs[own].landing], &[0]);
            }
            self.contexts[position as usize] = context;
            for (construct, continue_target) in headers.into_iter().rev() {
                self.entries[position as usize] =
                    self.add_header(construct, continue_target, self.entries[position as usize], block);
            }
        }
    }

    /// Adds the header of `construct`, which leads to `first`, and returns its label.
    fn add_header(
        &mut self,
        construct: ConstructId,
        continue_target: Option<Value>,
        first: Value,
        source: &Block,
    ) -> Value {
        let landing = self.constructs[construct].landing;
        let mut header = self.ir.new_block(source.terminator, first);
        let label = header.label;
        if let Some(continue_target) = continue_target {
            header.merge = self.ir.add(Op::LoopMerge, Value::NONE, &[landing, continue_target], &[0]);
            let terminator = self.ir.new_branch(source.terminator, label);
            self.new_blocks.push(Block { label: continue_target, terminator, ..Block::default() });
        } else {
            self.ir.end_with_breakable(&mut header, first, landing);
        }
        self.new_blocks.push(header);
        label
    }

    /// Leads each edge to the headers of its target, or to a new block that will break.
    fn route_edges(&mut self, function: &mut Function) -> Vec<Break> {
        let mut sizes = vec![1; function.blocks.len()];
        for block in self.flow.blocks().rev() {
            self.flow
                .immediate_dominator(block)
                .into_iter()
                .for_each(|parent| sizes[parent as usize] += sizes[block as usize]);
        }
        let mut breaks = Vec::new();
        for (position, block) in self.flow.blocks().zip(&mut function.blocks) {
            let mut routes = HashMap::new();
            let mut largest = (0, Value::NONE);
            for &target in self.flow.successors(position) {
                let ending =
                    if target <= position { self.bodies[target as usize] } else { self.ended[target as usize] };
                let (size, label) = match ending.zip(self.contexts[position as usize]) {
                    Some((to, from)) => {
                        let stub = self.ir.new_block(block.terminator, Value::NONE);
                        let label = stub.label;
                        breaks.push(Break { block: stub, from, to });
                        (1, label)
                    }
                    None => (1 + sizes[target as usize], self.entries[target as usize]),
                };
                largest = if size > largest.0 { (size, label) } else { largest };
                routes.insert(target, label);
            }
            let selectors = self.ir.args(block.terminator).len() - self.ir.targets(block.terminator).len();
            let targets: Values =
                self.ir.targets(block.terminator).iter().map(|&label| routes[&self.ir.block_of(label)]).collect();
            self.ir.args_mut(block.terminator)[selectors..].copy_from_slice(&targets);
            // No arm comes back, so either can be the merge block. The larger is, which keeps the nesting shallow.
            match (self.ir.op(block.terminator), routes.len()) {
                (Op::BranchConditional, 1) => self.ir.rewrite(block.terminator, Op::Branch, &[largest.1], &[]),
                (Op::BranchConditional, _) => {
                    block.merge = self.ir.add(Op::SelectionMerge, Value::NONE, &[largest.1], &[0])
                }
                _ => {}
            }
        }
        breaks
    }

    /// The first construct whose merge block a break gets to. A loop can be left from any switch inside it.
    fn first_left(&self, from: ConstructId, to: ConstructId) -> ConstructId {
        self.constructs[from]
            .in_loop
            .filter(|&inner| self.constructs[inner].depth >= self.constructs[to].depth)
            .unwrap_or(from)
    }

    /// Gives each break its target, and each construct its merge block.
    fn close_constructs(&mut self, function: &mut Function, breaks: Vec<Break>) {
        let zero = self.ir.uint_constant(0);
        let destination = demote::new_variable(self.ir, function, self.ir[zero].ty);
        for Break { mut block, from, to } in breaks {
            let Construct { sequel, in_loop, depth, .. } = self.constructs[to];
            self.ir.args_mut(block.terminator)[0] = match sequel {
                Some(Sequel::Continue(target)) if in_loop == self.constructs[from].in_loop => target,
                _ => {
                    let number = self.ir.uint_constant(to as u32);
                    block.body.push(self.ir.derive(
                        block.terminator,
                        Op::Store,
                        Value::NONE,
                        &[destination, number],
                        &[],
                    ));
                    let first = self.first_left(from, to);
                    self.constructs[first].outermost_target = self.constructs[first].outermost_target.min(depth);
                    self.constructs[first].landing
                }
            };
            self.new_blocks.push(block);
        }
        for id in (0..self.constructs.len()).rev() {
            let Construct { parent, depth, landing, sequel, outermost_target, .. } = self.constructs[id];
            let onward = parent.filter(|_| outermost_target < depth).map(|parent| {
                let parent = &mut self.constructs[parent];
                parent.outermost_target = parent.outermost_target.min(outermost_target);
                parent.landing
            });
            let own = sequel.map(|sequel| match sequel {
                Sequel::Join(join) => self.entries[join as usize],
                Sequel::Continue(target) => target,
            });
            let mut block = Block { label: landing, ..Block::default() };
            block.terminator = match (own, onward) {
                (Some(own), Some(onward)) => {
                    let (number, truth) = (self.ir.uint_constant(id as u32), self.ir.bool_type());
                    let wanted = self.ir.add(Op::Load, self.ir[zero].ty, &[destination], &[]);
                    let has_arrived = self.ir.add(Op::IEqual, truth, &[wanted, number], &[]);
                    block.body = vec![wanted, has_arrived];
                    self.ir.add(Op::BranchConditional, Value::NONE, &[has_arrived, own, onward], &[])
                }
                (None, None) => self.ir.add(Op::Unreachable, Value::NONE, &[], &[]),
                _ => self.ir.add(Op::Branch, Value::NONE, own.or(onward).as_slice(), &[]),
            };
            self.new_blocks.push(block);
        }
    }
}
