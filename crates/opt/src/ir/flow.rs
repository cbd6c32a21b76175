//! The control flow of the function that is being optimised: its edges, its dominators and its constructs.
//!
//! Blocks are kept in *structured order*: reverse post-order of a search that visits a header's merge block first, then
//! its continue target, and then its branches. Each block comes after its dominators, only back edges lead to earlier
//! blocks, and a construct is the run of blocks from its header up to its merge block.

use super::{Block, Function, Ir, Value};
use spirvkit_core::flow::{ControlFlowGraph, DepthFirst, Dominators, Edges, Merge};
use spirvkit_core::grammar::Op;

/// The position of a block in its function.
pub(crate) type BlockId = u32;

/// The constructs around a block, each given by its header. A header is not inside its own construct.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Nest {
    /// The innermost construct.
    pub parent: Option<BlockId>,
    /// The innermost loop or switch, which is what a break leaves.
    pub breakable: Option<BlockId>,
    /// The innermost loop.
    pub in_loop: Option<BlockId>,
    /// How many constructs there are.
    pub depth: u32,
    /// Whether the block is in a continue construct, at any depth.
    pub is_continuing: bool,
    /// The header that names the block as its merge block.
    pub merge_of: Option<BlockId>,
    /// The header that names the block as its continue target.
    pub continue_of: Option<BlockId>,
}

impl Nest {
    /// Whether some header names the block, so that it must stay a block of its own.
    pub(crate) fn is_declared(&self) -> bool {
        self.merge_of.is_some() || self.continue_of.is_some()
    }
}

/// The analysis of one function's control flow. Each transform that changes the flow has it computed again.
#[derive(Debug, Default)]
pub(crate) struct Flow {
    graph: ControlFlowGraph,
    search: DepthFirst,
    dominators: Dominators,
    nests: Vec<Nest>,
    /// Whether each branch that has no merge instruction is a break, a continue or a back edge. SPIR-V allows a few
    /// more shapes, which compilers do not write; the structure of a function that has one is left alone.
    pub is_regular: bool,
    pub has_loops: bool,
}

impl Ir<'_> {
    /// The position of the block that `label` starts, as of the last [`Flow::compute`].
    #[inline]
    pub(crate) fn block_of(&self, label: Value) -> BlockId {
        self[label].slot
    }

    /// Records that `label` starts the block at `position`.
    pub(crate) fn set_block_of(&mut self, label: Value, position: usize) {
        self[label].slot = position as u32;
    }

    /// What `block` declares, if it is a header.
    pub(crate) fn declared(&self, block: &Block) -> Option<Merge> {
        match *self.args(block.merge) {
            [merge, continue_target] => {
                Some(Merge::Loop { merge: self.block_of(merge), continue_target: self.block_of(continue_target) })
            }
            [merge] if self.op(block.terminator) == Op::Switch => Some(Merge::Switch(self.block_of(merge))),
            [merge] => Some(Merge::Selection(self.block_of(merge))),
            _ => None,
        }
    }
}

impl Flow {
    /// Puts the blocks of `function` in structured order, drops those that no edge or declaration leads to, and
    /// analyses the rest. Phis may still name blocks that are gone.
    pub(crate) fn compute(&mut self, ir: &mut Ir<'_>, function: &mut Function) {
        self.load_edges(ir, function);
        self.search.compute(&self.graph, Edges::Structured, self.graph.blocks().next());
        if !self.search.reverse_post_order().eq(self.graph.blocks()) {
            let order = self.search.reverse_post_order();
            function.blocks = order.map(|block| std::mem::take(&mut function.blocks[block as usize])).collect();
            self.load_edges(ir, function);
        }
        self.dominators.compute(&self.graph, Edges::Branches);
        self.find_nests();
        self.is_regular = self.graph.blocks().all(|block| self.has_regular_exits(block, ir.traits.is_shader));
    }

    fn load_edges(&mut self, ir: &mut Ir<'_>, function: &Function) {
        function.blocks.iter().enumerate().for_each(|(position, block)| ir.set_block_of(block.label, position));
        let ir = &*ir;
        // The search puts the last successor first, so they are listed backwards.
        let targets = |block: &Block| ir.targets(block.terminator).iter().rev().map(|&label| ir.block_of(label));
        self.graph.set(function.blocks.iter().map(|block| (ir.declared(block), targets(block))));
    }

    fn find_nests(&mut self) {
        self.nests.clear();
        self.nests.resize(self.graph.blocks().len(), Nest::default());
        self.has_loops = false;
        // What holds of the next block if it does not end a construct.
        let mut inside = Nest::default();
        for block in self.graph.blocks() {
            let Nest { merge_of, continue_of, .. } = self.nests[block as usize];
            if let Some(header) = merge_of {
                inside = self.nests[header as usize];
                // A loop that is its own continue target continues only up to its merge block.
                inside.is_continuing = self.continues_around(header);
            }
            let declared = self.graph.merge(block);
            let continue_target = declared.and_then(Merge::continue_target);
            inside.is_continuing |= continue_of.is_some() || continue_target == Some(block);
            self.nests[block as usize] = Nest { merge_of, continue_of, ..inside };
            self.has_loops |= self.successors(block).iter().any(|&target| target <= block);
            let Some(declared) = declared else { continue };
            self.nests[declared.block() as usize].merge_of = Some(block);
            inside.parent = Some(block);
            inside.depth += 1;
            if !matches!(declared, Merge::Selection(_)) {
                inside.breakable = Some(block);
            }
            if let Some(target) = continue_target {
                inside.in_loop = Some(block);
                self.nests[target as usize].continue_of.get_or_insert(block);
            }
        }
    }

    /// Whether `block` is in the continue construct of a loop other than its own.
    pub(crate) fn continues_around(&self, block: BlockId) -> bool {
        let nest = self.nest(block);
        let Some(outer) = nest.in_loop else { return false };
        let is_past_target = self.merge(outer).and_then(Merge::continue_target).is_some_and(|target| target <= block);
        is_past_target || self.nest(outer).is_continuing
    }

    fn has_regular_exits(&self, block: BlockId, is_shader: bool) -> bool {
        let nest = self.nest(block);
        let targets = self.successors(block);
        match self.merge(block) {
            Some(Merge::Loop { merge, continue_target }) if continue_target == block => {
                targets.iter().all(|&target| target == block || target == merge)
            }
            Some(Merge::Loop { merge, continue_target }) => {
                targets.len() < 2 || targets.contains(&merge) || targets.contains(&continue_target)
            }
            Some(_) => true,
            None if targets.len() < 2 || !is_shader && nest.parent.is_none() => true,
            None => {
                let ends_parent = |target| nest.parent.is_some() && self.nest(target).merge_of == nest.parent;
                targets.len() == 2 && targets.iter().any(|&target| self.is_jump(block, target) || ends_parent(target))
            }
        }
    }

    /// Whether the edge from `block` to `target` is a break, a continue or a back edge, which needs no selection.
    pub(crate) fn is_jump(&self, block: BlockId, target: BlockId) -> bool {
        let (from, to) = (self.nest(block), self.nest(target));
        let is_break = to.merge_of.is_some() && (to.merge_of == from.breakable || to.merge_of == from.in_loop);
        is_break || to.continue_of.is_some() && to.continue_of == from.in_loop || Some(target) == from.in_loop
    }

    #[inline]
    pub(crate) fn blocks(&self) -> std::ops::Range<BlockId> {
        self.graph.blocks()
    }

    #[inline]
    pub(crate) fn nest(&self, block: BlockId) -> &Nest {
        &self.nests[block as usize]
    }

    /// What `block` declares, if it is a header.
    #[inline]
    pub(crate) fn merge(&self, block: BlockId) -> Option<Merge> {
        self.graph.merge(block)
    }

    pub(crate) fn is_loop_header(&self, block: BlockId) -> bool {
        matches!(self.merge(block), Some(Merge::Loop { .. }))
    }

    /// The blocks that `block` branches to, each once.
    #[inline]
    pub(crate) fn successors(&self, block: BlockId) -> &[BlockId] {
        self.graph.successors(block, Edges::Branches)
    }

    /// The blocks that branch to `block`, each once and in ascending order.
    #[inline]
    pub(crate) fn predecessors(&self, block: BlockId) -> &[BlockId] {
        self.graph.predecessors(block, Edges::Branches)
    }

    /// Whether execution can get to `block`. The others stay only because a header names them.
    #[inline]
    pub(crate) fn is_reachable(&self, block: BlockId) -> bool {
        self.dominators.order().reaches(block)
    }

    #[inline]
    pub(crate) fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.dominators.dominates(dominator, block)
    }

    #[inline]
    pub(crate) fn immediate_dominator(&self, block: BlockId) -> Option<BlockId> {
        self.dominators.immediate(block)
    }
}
