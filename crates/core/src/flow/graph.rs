//! Blocks and the edges between them.

use super::{NONE, refill};
use crate::grammar::{Op, word};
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
    /// What the instruction `op` declares if it stands before `terminator`. `block_at` gives the block that one of its
    /// words names.
    #[inline]
    pub fn declared_by(op: Op, terminator: Op, block_at: impl Fn(usize) -> u32) -> Option<Self> {
        Some(match op {
            Op::LoopMerge => Self::Loop {
                merge: block_at(word::LoopMerge::MERGE_BLOCK),
                continue_target: block_at(word::LoopMerge::CONTINUE_TARGET),
            },
            Op::SelectionMerge if terminator == Op::Switch => Self::Switch(block_at(word::SelectionMerge::MERGE_BLOCK)),
            Op::SelectionMerge => Self::Selection(block_at(word::SelectionMerge::MERGE_BLOCK)),
            _ => return None,
        })
    }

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

/// The words that name the blocks to which an instruction branches. A switch's default comes first.
///
/// `selector_width` is asked only about a switch, whose literals are as wide as its selector.
#[inline]
pub fn target_words(op: Op, word_count: usize, selector_width: impl FnOnce() -> u32) -> StepBy<Range<usize>> {
    use word::{Branch, BranchConditional, Switch};
    let (words, step) = match op {
        Op::Branch => (Branch::TARGET_LABEL..Branch::TARGET_LABEL + 1, 1),
        Op::BranchConditional => (BranchConditional::TRUE_LABEL..BranchConditional::FALSE_LABEL + 1, 1),
        Op::Switch => (Switch::DEFAULT..word_count, selector_width().div_ceil(32) as usize + 1),
        _ => (0..0, 1),
    };
    words.step_by(step)
}

/// The neighbours of every block, in compressed sparse row form.
///
/// Block `b` has two adjacent runs: run `2b` for its declared edges, and run `2b + 1` for its branches.
#[derive(Clone, Debug, Default)]
struct Neighbours {
    /// Run `r` is `blocks[bounds[r]..bounds[r + 1]]`.
    bounds: Vec<u32>,
    blocks: Vec<u32>,
}

impl Neighbours {
    #[inline]
    fn of(&self, block: u32, edges: Edges) -> &[u32] {
        let first_run = block as usize * 2 + usize::from(edges == Edges::Branches);
        let end_run = block as usize * 2 + 2 - usize::from(edges == Edges::Declared);
        &self.blocks[self.bounds[first_run] as usize..self.bounds[end_run] as usize]
    }

    /// Becomes `forward` with every edge reversed, by a counting sort.
    fn invert(&mut self, forward: &Self) {
        let runs =
            || forward.bounds.windows(2).map(|run| &forward.blocks[run[0] as usize..run[1] as usize]).enumerate();
        let reversed_run = |run: usize, target: u32| target as usize * 2 + run % 2;
        refill(&mut self.bounds, forward.bounds.len(), 0);
        refill(&mut self.blocks, forward.blocks.len(), 0);
        for (run, targets) in runs() {
            targets.iter().for_each(|&target| self.bounds[reversed_run(run, target)] += 1);
        }
        // The counts become the ends of the runs, and filling each run backwards turns its end into its start.
        let mut total = 0;
        for bound in &mut self.bounds {
            total += *bound;
            *bound = total;
        }
        for (run, targets) in runs().rev() {
            for &target in targets {
                let bound = &mut self.bounds[reversed_run(run, target)];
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
pub struct ControlFlowGraph {
    successors: Neighbours,
    predecessors: Neighbours,
    is_switch: Vec<bool>,
}

impl ControlFlowGraph {
    /// Becomes the graph of `function`. See [`set`](Self::set) for what it returns.
    pub fn load(&mut self, module: &Module<'_>, function: &Function) -> bool {
        let blocks = &module.blocks()[function.blocks.start as usize..function.blocks.end as usize];
        let target = |inst: Inst<'_>, word| module.block_labelled(function, inst.id(word)).unwrap_or(NONE);
        self.set(blocks.iter().map(|block| {
            let terminator = block.terminator(module);
            let before = module.inst(block.insts.end.wrapping_sub(2));
            let merge = Merge::declared_by(before.op(), terminator.op(), |word| target(before, word));
            (merge, module.target_words(terminator).map(move |word| target(terminator, word)))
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
        let count = blocks.len();
        let mut is_whole = true;
        let Neighbours { bounds, blocks: targets } = &mut self.successors;
        // For each block, the last block that branched to it, so that repeated edges can be dropped. This borrows the
        // memory of the predecessors, which are filled in last.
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
        target_words(inst.op(), inst.word_count(), || self.type_of(inst.id(word::Switch::SELECTOR)).width)
    }
}
