//! Blocks and the edges between them.

use super::{NONE, refill};
use crate::grammar::Op;
use crate::{Function, Inst, Module};
use std::iter::StepBy;
use std::ops::Range;

/// Which edges to follow.
///
/// See the [example of `flow`](crate::flow).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edges {
    /// Those that execution can take.
    Branches,
    /// Those from each header to its merge block and then its continue target.
    Declared,
    /// The declared edges and then the branches. The specification's "structural" relations follow these.
    Structured,
}

/// What a header's merge instruction declares.
///
/// See the [example of `flow`](crate::flow).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// The merge block of a two-way selection.
    Selection(u32),
    /// The merge block of an `OpSwitch`.
    Switch(u32),
    /// The two blocks that `OpLoopMerge` names.
    Loop {
        /// Where the loop ends.
        merge: u32,
        /// Where each iteration ends.
        continue_target: u32,
    },
}

impl Merge {
    /// The merge block.
    #[inline]
    pub fn block(self) -> u32 {
        let (Self::Selection(merge) | Self::Switch(merge) | Self::Loop { merge, .. }) = self;
        merge
    }

    /// The continue target, if it is a loop's.
    #[inline]
    pub fn continue_target(self) -> Option<u32> {
        if let Self::Loop { continue_target, .. } = self { Some(continue_target) } else { None }
    }
}

/// Two adjacent runs of neighbours for each block: by declared edges, and by branches.
#[derive(Clone, Debug, Default)]
struct Neighbours {
    bounds: Vec<u32>,
    blocks: Vec<u32>,
}

impl Neighbours {
    #[inline]
    fn of(&self, block: u32, edges: Edges) -> &[u32] {
        let start = block as usize * 2 + usize::from(edges == Edges::Branches);
        let end = block as usize * 2 + 2 - usize::from(edges == Edges::Declared);
        &self.blocks[self.bounds[start] as usize..self.bounds[end] as usize]
    }

    fn invert(&mut self, forward: &Self) {
        let runs =
            || forward.bounds.windows(2).map(|run| &forward.blocks[run[0] as usize..run[1] as usize]).enumerate();
        refill(&mut self.bounds, forward.bounds.len(), 0);
        refill(&mut self.blocks, forward.blocks.len(), 0);
        for (run, targets) in runs() {
            targets.iter().for_each(|&target| self.bounds[target as usize * 2 + run % 2] += 1);
        }
        let mut total = 0;
        for bound in &mut self.bounds {
            total += *bound;
            *bound = total;
        }
        for (run, targets) in runs().rev() {
            for &target in targets {
                let bound = &mut self.bounds[target as usize * 2 + run % 2];
                *bound -= 1;
                self.blocks[*bound as usize] = run as u32 / 2;
            }
        }
    }
}

/// The control-flow graph of one function. Asking about a block that it does not have panics.
///
/// See the [example of `flow`](crate::flow).
#[derive(Clone, Debug, Default)]
pub struct Graph {
    successors: Neighbours,
    predecessors: Neighbours,
    is_switch: Vec<bool>,
}

impl Graph {
    /// Becomes the graph of `function`. See [`set`](Self::set) for what it returns.
    pub fn load(&mut self, module: &Module<'_>, function: &Function) -> bool {
        let blocks = &module.blocks()[function.blocks.start as usize..function.blocks.end as usize];
        let target = |inst: Inst<'_>, word| module.block_labelled(function, inst.id(word)).unwrap_or(NONE);
        self.set(blocks.iter().map(|block| {
            let (before, last) = (module.inst(block.insts.end.wrapping_sub(2)), block.terminator(module));
            let merge = match before.op() {
                Op::LoopMerge => Some(Merge::Loop { merge: target(before, 1), continue_target: target(before, 2) }),
                Op::SelectionMerge if last.op() == Op::Switch => Some(Merge::Switch(target(before, 1))),
                Op::SelectionMerge => Some(Merge::Selection(target(before, 1))),
                _ => None,
            };
            (merge, module.target_words(last).map(move |word| target(last, word)))
        }))
    }

    /// Becomes the graph of `blocks`, each given as what it declares and where it branches.
    ///
    /// A branch or a declaration that names no block is left out, and the result is then `false`.
    pub fn set<Targets: IntoIterator<Item = u32>>(
        &mut self,
        blocks: impl IntoIterator<Item = (Option<Merge>, Targets), IntoIter: ExactSizeIterator>,
    ) -> bool {
        let blocks = blocks.into_iter();
        let (count, mut is_whole) = (blocks.len(), true);
        let Neighbours { bounds, blocks: targets } = &mut self.successors;
        // Until it is filled, this holds the last block that branched to each, so that repeats can be dropped.
        let last_source = &mut self.predecessors.bounds;
        refill(last_source, count * 2 + 1, NONE);
        refill(bounds, count * 2 + 1, 0);
        refill(&mut self.is_switch, count, false);
        targets.clear();
        targets.reserve(count * 2);
        for (block, (merge, branches)) in blocks.enumerate() {
            match merge {
                Some(merge) if (merge.block().max(merge.continue_target().unwrap_or(0)) as usize) < count => {
                    self.is_switch[block] = matches!(merge, Merge::Switch(_));
                    targets.push(merge.block());
                    targets.extend(merge.continue_target());
                }
                _ => is_whole &= merge.is_none(),
            }
            bounds[block * 2 + 1] = targets.len() as u32;
            for target in branches {
                match last_source[..count].get_mut(target as usize) {
                    Some(source) if *source == block as u32 => {}
                    Some(source) => {
                        *source = block as u32;
                        targets.push(target);
                    }
                    None => is_whole = false,
                }
            }
            bounds[block * 2 + 2] = targets.len() as u32;
        }
        self.predecessors.invert(&self.successors);
        is_whole
    }

    /// The numbers of its blocks.
    #[inline]
    pub fn blocks(&self) -> Range<u32> {
        0..self.is_switch.len() as u32
    }

    /// Where `edges` lead from `block`, in the order of its operands. Several branches to one block count once.
    #[inline]
    pub fn successors(&self, block: u32, edges: Edges) -> &[u32] {
        self.successors.of(block, edges)
    }

    /// Where `edges` come to `block` from. The declared ones, and the branches, are each in ascending order.
    #[inline]
    pub fn predecessors(&self, block: u32, edges: Edges) -> &[u32] {
        self.predecessors.of(block, edges)
    }

    /// What `block` declares, if it is a header.
    #[inline]
    pub fn merge(&self, block: u32) -> Option<Merge> {
        match *self.successors(block, Edges::Declared) {
            [merge, continue_target] => Some(Merge::Loop { merge, continue_target }),
            [merge] if self.is_switch[block as usize] => Some(Merge::Switch(merge)),
            [merge] => Some(Merge::Selection(merge)),
            _ => None,
        }
    }
}

impl Module<'_> {
    /// The number within `function` of the block that `label` starts, if it has one.
    #[inline]
    pub fn block_labelled(&self, function: &Function, label: crate::Id) -> Option<u32> {
        let block = self.block_index(label).filter(|_| self.op_of(label) == Op::Label)? as u32;
        function.blocks.contains(&block).then(|| block - function.blocks.start)
    }

    /// The words of `inst` that name the blocks it branches to. A switch's default comes first.
    #[inline]
    pub fn target_words(&self, inst: Inst<'_>) -> StepBy<Range<usize>> {
        match inst.op() {
            Op::Branch => (1..2).step_by(1),
            Op::BranchConditional => (2..4).step_by(1),
            Op::Switch => (2..inst.word_count()).step_by(self.type_of(inst.id(1)).width.div_ceil(32) as usize + 1),
            _ => (0..0).step_by(1),
        }
    }
}
