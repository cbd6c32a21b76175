//! Simplifies branches, and repairs the blocks and phis that this affects.

use super::edit::{Edit, Fate, New, Word};
use super::passes::Step;
use spirvkit_core::flow::{ControlFlowGraph, Edges};
use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{BasicBlock, Function, Id, Inst, Module};

/// A change to how a block ends.
#[derive(Clone, Copy)]
pub(super) enum FlowChange {
    /// It branches to this label alone. A selection's header stops being one.
    Branch(Id),
    /// It branches to its merge block, and stops being a header.
    Skip,
    /// It stops being a loop's header, and the back edge goes to the merge block.
    RunOnce,
    /// It takes in its only successor.
    Absorb,
}

/// The merge instruction of a block that is a header.
fn merge_of<'m>(module: &'m Module<'_>, block: &BasicBlock) -> Option<Inst<'m>> {
    let before_last = module.inst(block.insts.end.checked_sub(2).filter(|&it| it >= block.insts.start)?);
    matches!(before_last.op(), Op::SelectionMerge | Op::LoopMerge).then_some(before_last)
}

fn merge_label(merge: Inst<'_>) -> Id {
    merge.id(word::LoopMerge::MERGE_BLOCK)
}

fn targets(module: &Module<'_>, terminator: Inst<'_>) -> Vec<Id> {
    module.target_words(terminator).map(|word| terminator.id(word)).collect()
}

fn branch(target: Id) -> New {
    New { op: Op::Branch, operands: vec![Word::Use(target)] }
}

fn for_blocks(module: &Module<'_>, change: impl Fn(&BasicBlock) -> Option<FlowChange>) -> Vec<Step> {
    module.blocks().iter().enumerate().filter_map(|(index, block)| Some(Step::Flow(index, change(block)?))).collect()
}

pub(super) fn skip_constructs(module: &Module<'_>) -> Vec<Step> {
    for_blocks(module, |block| merge_of(module, block).map(|_| FlowChange::Skip))
}

pub(super) fn run_loops_once(module: &Module<'_>) -> Vec<Step> {
    for_blocks(module, |block| {
        merge_of(module, block).filter(|it| it.op() == Op::LoopMerge).map(|_| FlowChange::RunOnce)
    })
}

/// Takes the first target of each branch, or with `way` 1 each of the others.
pub(super) fn take_branches(module: &Module<'_>, way: usize) -> Vec<Step> {
    let mut steps = Vec::new();
    for (index, block) in module.blocks().iter().enumerate().filter(|(_, it)| it.terminator(module).op() != Op::Branch)
    {
        let chosen =
            targets(module, block.terminator(module)).into_iter().skip(way).take(if way == 0 { 1 } else { usize::MAX });
        steps.extend(chosen.map(|target| Step::Flow(index, FlowChange::Branch(target))));
    }
    steps
}

/// Joins each block with its only successor, where it is that one's only predecessor. Repairing a function also removes
/// its unreachable blocks, so one that has any gets a step too.
pub(super) fn merge_blocks(module: &Module<'_>) -> Vec<Step> {
    let (mut steps, mut graph) = (Vec::new(), ControlFlowGraph::default());
    for function in module.functions() {
        graph.load(module, function);
        for block in graph.blocks() {
            let index = (function.blocks.start + block) as usize;
            let is_plain_branch = module.blocks()[index].terminator(module).op() == Op::Branch;
            match *graph.successors(block, Edges::Structured) {
                [next]
                    if is_plain_branch && next != block && graph.predecessors(next, Edges::Structured).len() == 1 =>
                {
                    steps.push(Step::Flow(index, FlowChange::Absorb));
                }
                _ if block != 0 && graph.predecessors(block, Edges::Structured).is_empty() => {
                    steps.push(Step::Flow(index, FlowChange::Skip));
                }
                _ => {}
            }
        }
    }
    steps
}

impl Edit<'_> {
    pub(super) fn change_flow(&mut self, index: usize, change: FlowChange) {
        let module = self.module;
        let block = &module.blocks()[index];
        let (merge, terminator) = (merge_of(module, block), block.terminator(module));
        let Some(function) = module.function_containing(block.insts.start) else { return };
        match (change, merge) {
            (FlowChange::Absorb, _) => return self.absorb(block),
            (FlowChange::Branch(target), _) => self.rewrite(terminator.index(), branch(target)),
            (FlowChange::Skip, Some(merge)) => self.rewrite(terminator.index(), branch(merge_label(merge))),
            (FlowChange::RunOnce, Some(merge)) => {
                let later = &module.blocks()[index..(module.functions()[function].blocks.end as usize).max(index)];
                let header = block.label(module).result().unwrap_or(Id::NONE);
                if let Some(latch) = later.iter().find(|it| targets(module, it.terminator(module)).contains(&header)) {
                    self.rewrite(latch.terminator(module).index(), branch(merge_label(merge)));
                }
            }
            (_, None) => {}
        }
        if let Some(merge) =
            merge.filter(|it| it.op() == Op::SelectionMerge || !matches!(change, FlowChange::Branch(_)))
        {
            self.remove(merge.index());
        }
        self.changed_functions.push(function);
    }

    fn absorb(&mut self, block: &BasicBlock) {
        let module = self.module;
        let terminator = block.terminator(module);
        let next = targets(module, terminator).first().and_then(|&label| module.block_index(label));
        let (Some(next), Some(label)) = (next.map(|index| &module.blocks()[index]), block.label(module).result())
        else {
            return;
        };
        self.replace(next.label(module), label);
        for phi in module.instructions_in(next.insts.clone()).filter(|inst| inst.op() == Op::Phi) {
            self.replace(phi, phi.id(word::Phi::INCOMING));
        }
        self.fates[terminator.index() as usize] = Fate::Moved;
        self.followers.entry(terminator.index()).or_default().extend(next.insts.clone());
    }

    /// The labels that a block branches to after the edit.
    fn new_targets(&self, block: &BasicBlock) -> Vec<Id> {
        let terminator = block.terminator(self.module);
        match &self.fates[terminator.index() as usize] {
            Fate::Rewritten(new) => {
                new.operands.iter().filter_map(|it| if let Word::Use(id) = it { Some(*id) } else { None }).collect()
            }
            _ => targets(self.module, terminator),
        }
    }

    pub(super) fn repair_flow(&mut self) {
        let mut functions = std::mem::take(&mut self.changed_functions);
        functions.sort_unstable();
        functions.dedup();
        functions.into_iter().for_each(|index| self.repair_function(&self.module.functions()[index]));
    }

    /// Removes the blocks that nothing reaches, but for the bare merge blocks and continue targets that headers name.
    fn repair_function(&mut self, function: &Function) {
        let module = self.module;
        let blocks = &module.blocks()[function.blocks.start as usize..function.blocks.end as usize];
        let number = |label: Id| module.block_labelled(function, label).map(|block| block as usize);
        let mut predecessors: Vec<Vec<usize>> = vec![Vec::new(); blocks.len()];
        let mut is_kept = vec![false; blocks.len()];
        let mut reached = Vec::from_iter((!blocks.is_empty()).then_some(0));
        reached.iter().for_each(|&entry| is_kept[entry] = true);
        let mut next = 0;
        while let Some(&block) = reached.get(next) {
            for target in self.new_targets(&blocks[block]).into_iter().filter_map(number) {
                if predecessors[target].last() != Some(&block) {
                    predecessors[target].push(block);
                }
                reached.extend((!std::mem::replace(&mut is_kept[target], true)).then_some(target));
            }
            next += 1;
        }

        for &header in &reached {
            let Some(merge) = merge_of(module, &blocks[header]).filter(|merge| !self.is_gone(merge.index())) else {
                continue;
            };
            let mut bare = vec![(merge_label(merge), New { op: Op::Unreachable, operands: Vec::new() })];
            if merge.op() == Op::LoopMerge {
                bare.push((
                    merge.id(word::LoopMerge::CONTINUE_TARGET),
                    branch(blocks[header].label(module).result().unwrap_or(Id::NONE)),
                ));
            }
            for (label, terminator) in bare {
                let Some(block) = number(label).filter(|&block| !std::mem::replace(&mut is_kept[block], true)) else {
                    continue;
                };
                predecessors[header].extend((terminator.op == Op::Branch).then_some(block));
                let range = &blocks[block].insts;
                (range.start + 1..range.end - 1).for_each(|position| self.remove(position));
                self.rewrite(range.end - 1, terminator);
            }
        }

        for (index, block) in blocks.iter().enumerate() {
            if !is_kept[index] {
                block.insts.clone().for_each(|position| self.remove(position));
                continue;
            }
            let parents =
                Vec::from_iter(predecessors[index].iter().filter_map(|&it| blocks[it].label(module).result()));
            for phi in module.instructions_in(block.insts.clone()).filter(|inst| inst.op() == Op::Phi) {
                self.repair_phi(phi, &parents);
            }
        }
    }

    /// Gives a phi one value for each of `parents`, which is zero for a new one.
    fn repair_phi(&mut self, phi: Inst<'_>, parents: &[Id]) {
        let (Some(ty), Some(result)) = (phi.result_type(), phi.result()) else { return };
        let incoming: hashbrown::HashMap<u32, u32> =
            phi.words_from(word::Phi::INCOMING).as_chunks().0.iter().map(|&[value, parent]| (parent, value)).collect();
        let mut operands = vec![Word::Use(ty), Word::Literal(result.0)];
        for &parent in parents {
            operands.extend([
                incoming.get(&parent.0).map_or(Word::Zero(ty), |&value| Word::Use(Id(value))),
                Word::Use(parent),
            ]);
        }
        self.rewrite(phi.index(), New { op: Op::Phi, operands });
    }
}
