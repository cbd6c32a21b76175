//! The part of a module that a value depends on: a backward slice, after Weiser.
//!
//! ```
//! use spirvkit_core::{Id, Module};
//! use spirvkit_inspect::slice::backward_slice;
//!
//! let text = "%1 = OpTypeBool  %2 = OpTypeInt 32 0  %3 = OpConstant %2 7";
//! let module = Module::from_words(spirvkit_text::assemble(text, &Default::default())?)?;
//! assert_eq!(backward_slice(&module, Id(3)), [1, 2]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An instruction depends on its operands, and on the branches that decide whether it runs. Those are its block's
//! control dependences, from the post-dominator tree as in Ferrante, Ottenstein and Warren. A parameter depends on its
//! arguments, a call on the callee's returns, and a read of memory on every write to the same variable, in any order.

use crate::debug_info::is_debug;
use spirvkit_core::flow::{ControlFlowGraph, Dominators, Edges};
use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{Function, Id, IdMap, Inst, Module};

/// The positions of the instruction that defines `id` and of all that it depends on, in order.
pub fn backward_slice(module: &Module<'_>, id: Id) -> Vec<u32> {
    let mut slicer = Slicer::new(module);
    slicer.add_definition(id);
    while let Some(position) = slicer.pending.pop() {
        slicer.add_dependences(module.inst(position));
    }
    (0..module.instruction_count()).filter(|&position| slicer.is_included[position as usize]).collect()
}

struct Slicer<'m> {
    module: &'m Module<'m>,
    is_included: Vec<bool>,
    pending: Vec<u32>,
    /// A union-find forest in which pointers that may lead into one variable have one root.
    parents: IdMap<Id>,
    /// By the root of a pointer, the instructions that may write through it and are not in the slice yet.
    writers: IdMap<Vec<u32>>,
    /// By function, the calls of it.
    calls: IdMap<Vec<u32>>,
    /// By function and block, the controlling blocks that are not in the slice yet, once any are wanted.
    controllers: Vec<Option<Vec<Vec<u32>>>>,
    /// By function, whether its returns are in the slice.
    has_returns: IdMap<bool>,
}

impl<'m> Slicer<'m> {
    fn new(module: &'m Module<'m>) -> Self {
        let mut slicer = Self {
            module,
            is_included: vec![false; module.instruction_count() as usize],
            pending: Vec::new(),
            parents: module.id_map(),
            writers: module.id_map(),
            calls: module.id_map(),
            controllers: vec![None; module.functions().len()],
            has_returns: module.id_map(),
        };
        let code = module.functions().iter().flat_map(|function| module.instructions_in(function.insts.clone()));
        let code = code.filter(|&inst| !is_debug(module, inst));
        code.clone().for_each(|inst| slicer.join_pointers(inst));
        for inst in code {
            for pointer in slicer.pointer_operands(inst).into_iter().take(written_pointers(inst)) {
                let root = slicer.root(pointer);
                slicer.writers[root].push(inst.index());
            }
        }
        slicer
    }

    /// The operands of `inst` that are pointers or images.
    fn pointer_operands(&self, inst: Inst<'_>) -> Vec<Id> {
        let mut pointers = Vec::new();
        self.module.for_each_use(inst, |_, id| pointers.extend(self.is_pointer(id).then_some(id)));
        pointers
    }

    fn is_pointer(&self, id: Id) -> bool {
        let ty = self.module.type_of(id);
        (ty.is_pointer() || ty.op == Op::TypeImage) && self.module.op_of(id) != Op::Function
    }

    fn root(&mut self, mut pointer: Id) -> Id {
        while self.parents[pointer] != Id::NONE {
            let parent = self.parents[pointer];
            // Path halving keeps later searches short.
            if self.parents[parent] != Id::NONE {
                self.parents[pointer] = self.parents[parent];
            }
            pointer = parent;
        }
        pointer
    }

    fn join(&mut self, first: Id, second: Id) {
        let [first, second] = [first, second].map(|pointer| self.root(pointer));
        if first != second && second != Id::NONE {
            self.parents[first] = second;
        }
    }

    /// Joins a pointer with those that it is made from, and an argument with its parameter.
    fn join_pointers(&mut self, inst: Inst<'m>) {
        if let Some(callee) = self.callee(inst) {
            self.calls[callee.id].push(inst.index());
            let parameters = self.module.parameters(callee).filter_map(Inst::result);
            for (argument, parameter) in inst.ids_from(word::FunctionCall::ARGUMENTS).zip(parameters) {
                if self.is_pointer(argument) {
                    self.join(argument, parameter);
                }
            }
        }
        if let Some(result) = inst.result().filter(|&result| self.is_pointer(result)) {
            self.pointer_operands(inst).into_iter().for_each(|source| self.join(result, source));
        }
    }

    fn callee(&self, inst: Inst<'_>) -> Option<&'m Function> {
        let index = self
            .module
            .function_index(inst.id(word::FunctionCall::FUNCTION))
            .filter(|_| inst.op() == Op::FunctionCall)?;
        Some(&self.module.functions()[index])
    }

    fn add(&mut self, position: u32) {
        if self.is_included.get_mut(position as usize).is_some_and(|included| !std::mem::replace(included, true)) {
            self.pending.push(position);
        }
    }

    fn add_definition(&mut self, id: Id) {
        if let Some(definition) = self.module.definition(id) {
            self.add(definition.index());
        }
    }

    fn add_dependences(&mut self, inst: Inst<'m>) {
        let (module, op) = (self.module, inst.op());
        module.for_each_use(inst, |_, id| match module.block_index(id).filter(|_| module.op_of(id) == Op::Label) {
            // Which value a phi takes depends on the branches into its block.
            Some(block) if op == Op::Phi => self.add(module.blocks()[block].terminator(module).index()),
            Some(_) => {}
            None => self.add_definition(id),
        });
        let is_address = inst.result().is_some_and(|result| module.type_of(result).is_pointer()) && op != Op::Load;
        if !is_address && !matches!(op, Op::Store | Op::ImageWrite | Op::FunctionCall | Op::ArrayLength) {
            for pointer in self.pointer_operands(inst) {
                let root = self.root(pointer);
                std::mem::take(&mut self.writers[root]).into_iter().for_each(|writer| self.add(writer));
            }
        }
        if let Some(callee) = self.callee(inst).filter(|it| !std::mem::replace(&mut self.has_returns[it.id], true)) {
            let code = module.instructions_in(callee.insts.clone());
            code.filter(|inst| inst.op() == Op::ReturnValue).for_each(|inst| self.add(inst.index()));
        }
        let Some(index) = module.function_containing(inst.index()) else { return };
        let function = &module.functions()[index];
        self.add(function.insts.start);
        if op == Op::FunctionParameter || written_pointers(inst) > 0 && inst.result().is_none() {
            std::mem::take(&mut self.calls[function.id]).into_iter().for_each(|call| self.add(call));
        }
        let blocks = &module.blocks()[function.blocks.start as usize..function.blocks.end as usize];
        if let Some(block) = blocks.partition_point(|block| block.insts.start <= inst.index()).checked_sub(1) {
            self.add(blocks[block].insts.start);
            let controllers = self.controllers[index].get_or_insert_with(|| control_dependences(module, function));
            for controller in std::mem::take(&mut controllers[block]) {
                self.add(blocks[controller as usize].terminator(module).index());
            }
        }
    }
}

/// How many of an instruction's pointer operands, from the first on, it may write through.
fn written_pointers(inst: Inst<'_>) -> usize {
    match inst.op() {
        Op::AtomicLoad => 0,
        Op::Store | Op::CopyMemory | Op::CopyMemorySized | Op::ImageWrite | Op::CooperativeMatrixStoreKHR => 1,
        op if op.is_atomic() => 1,
        // `Modf` and `Frexp` have a pointer for their second result.
        op if op.is_extended() => usize::MAX,
        _ => 0,
    }
}

/// For each block of a function, the blocks whose branches decide whether it runs: its post-dominance frontier.
fn control_dependences(module: &Module<'_>, function: &Function) -> Vec<Vec<u32>> {
    let mut graph = ControlFlowGraph::default();
    graph.load(module, function);
    // In the reversed graph, block 0 is the one exit, and every other block comes one place later.
    let exits = graph.blocks().filter(|&block| graph.successors(block, Edges::Branches).is_empty());
    let mut edges = vec![Vec::from_iter(exits.map(|block| block + 1))];
    edges.extend(
        graph.blocks().map(|block| graph.predecessors(block, Edges::Branches).iter().map(|it| it + 1).collect()),
    );
    let (mut reversed, mut post_dominators) = (ControlFlowGraph::default(), Dominators::default());
    reversed.set(edges.into_iter().map(|targets| (None, targets)));
    post_dominators.compute(&reversed, Edges::Branches);
    let parent = |block: u32| post_dominators.immediate(block + 1)?.checked_sub(1);
    let mut controllers = vec![Vec::new(); graph.blocks().len()];
    for branching in graph.blocks() {
        for &target in graph.successors(branching, Edges::Branches) {
            let ancestors = std::iter::successors(Some(target), |&block| parent(block));
            for block in ancestors.take_while(|&block| Some(block) != parent(branching)) {
                // The rest of the way has been walked from another of its targets.
                if controllers[block as usize].last() == Some(&branching) {
                    break;
                }
                controllers[block as usize].push(branching);
            }
        }
    }
    controllers
}
