//! The predecessors, dominators and loops of the blocks.

use super::Block;
use spirvkit_core::flow::{ControlFlowGraph, Dominators, Edges};

/// The blocks from `header` to `last`, which branches back.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    pub header: u32,
    pub last: u32,
}

impl Loop {
    pub(super) fn contains(self, block: u32) -> bool {
        (self.header..=self.last).contains(&block)
    }
}

pub(super) struct Nesting {
    graph: ControlFlowGraph,
    pub dominators: Dominators,
    innermost: Vec<Option<Loop>>,
    /// A dominator of each block, so far up that a search takes logarithmic time: Myers's skew-binary jump pointers.
    jumps: Vec<u32>,
}

impl Nesting {
    pub(super) fn of(blocks: &mut [Block]) -> Self {
        let (mut graph, mut dominators) = (ControlFlowGraph::default(), Dominators::default());
        graph.set(blocks.iter_mut().map(|block| (None, block.exit.targets().iter().map(|target| target.0))));
        dominators.compute(&graph, Edges::Branches);
        let mut open: Vec<Loop> = Vec::new();
        let innermost = graph.blocks().map(|block| {
            while open.pop_if(|inner| inner.last < block).is_some() {}
            let back_edge = graph.predecessors(block, Edges::Branches).last().filter(|&&source| source >= block);
            open.extend(back_edge.map(|&last| Loop { header: block, last }));
            open.last().copied()
        });
        let innermost = innermost.collect();
        let (mut jumps, mut depths) = (vec![0; blocks.len()], vec![0; blocks.len()]);
        for block in 1..blocks.len() {
            let parent = dominators.immediate(block as u32).unwrap_or(0) as usize;
            let (once, twice) = (jumps[parent] as usize, jumps[jumps[parent] as usize] as usize);
            let are_even = depths[parent] - depths[once] == depths[once] - depths[twice];
            (jumps[block], depths[block]) = (if are_even { twice } else { parent } as u32, depths[parent] + 1);
        }
        Self { innermost, graph, dominators, jumps }
    }

    /// The first of the blocks from `floor` on that dominate `block`. `floor` is not the prologue.
    pub(super) fn earliest_dominator(&self, mut block: u32, floor: u32) -> u32 {
        let candidates = |block: u32| [Some(self.jumps[block as usize]), self.dominators.immediate(block)];
        while let Some(earlier) = candidates(block).into_iter().flatten().find(|&earlier| earlier >= floor) {
            block = earlier;
        }
        block
    }

    /// In ascending order.
    pub(super) fn predecessors(&self, block: u32) -> &[u32] {
        self.graph.predecessors(block, Edges::Branches)
    }

    /// The loops that hold `block`, innermost first.
    pub(super) fn loops(&self, block: u32) -> impl Iterator<Item = Loop> {
        let around = |inner: &Loop| self.innermost[inner.header.checked_sub(1)? as usize];
        std::iter::successors(self.innermost[block as usize], around)
    }
}
