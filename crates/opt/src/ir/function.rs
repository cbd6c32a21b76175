//! Functions and their blocks, and the small edits of control flow that several transforms share.

use super::{Class, Flags, Ir, Table, Value, Values};
use spirvkit_core::grammar::Op;

/// A function. Between transforms its blocks are in the order that [`Flow`](super::Flow) describes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    /// Its `OpFunction`, or [`Value::NONE`] once it has been removed.
    pub header: Value,
    pub parameters: Vec<Value>,
    pub variables: Vec<Value>,
    /// Empty for a declaration.
    pub blocks: Vec<Block>,
    /// Whether calling it does nothing but compute its result.
    pub is_pure: bool,
}

/// A basic block.
#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub label: Value,
    pub phis: Vec<Value>,
    pub body: Vec<Value>,
    /// Its `OpSelectionMerge` or `OpLoopMerge`, or [`Value::NONE`].
    pub merge: Value,
    pub terminator: Value,
}

impl Block {
    /// Calls `visit` with each instruction after the label, in order.
    #[inline]
    pub(crate) fn for_each_instruction(&self, mut visit: impl FnMut(Value)) {
        self.phis.iter().chain(&self.body).for_each(|&inst| visit(inst));
        if self.merge != Value::NONE {
            visit(self.merge);
        }
        visit(self.terminator);
    }

    /// The instructions of its body that are not debug information.
    pub(crate) fn code<'a>(&'a self, ir: &'a Ir<'_>) -> impl Iterator<Item = Value> + 'a {
        self.body.iter().copied().filter(|&inst| ir[inst].class != Class::Debug)
    }

    /// Takes out its `DebugFunctionDefinition`, which belongs only in the entry block of its own function.
    pub(crate) fn take_definitions(&mut self, ir: &Ir<'_>) -> Vec<Value> {
        self.body.extract_if(.., |&mut inst| ir[inst].class == Class::Debug && ir.described(inst).is_none()).collect()
    }

    /// The sum of the [sizes](super::Node::size) of its instructions, without debug information.
    pub(crate) fn size(&self, ir: &Ir<'_>) -> usize {
        let label_and_merge = 1 + usize::from(self.merge != Value::NONE);
        let others = self.phis.iter().copied().chain(self.code(ir)).chain([self.terminator]);
        label_and_merge + others.map(|inst| ir[inst].size()).sum::<usize>()
    }
}

impl Function {
    /// Calls `visit` with each variable, and each instruction of each block after its label.
    #[inline]
    pub(crate) fn for_each_instruction(&self, mut visit: impl FnMut(Value)) {
        self.variables.iter().for_each(|&variable| visit(variable));
        self.blocks.iter().for_each(|block| block.for_each_instruction(&mut visit));
    }

    /// The instructions in the bodies of its blocks.
    #[inline]
    pub(crate) fn bodies(&self) -> impl Iterator<Item = Value> {
        self.blocks.iter().flat_map(|block| &block.body).copied()
    }

    /// The number of its variables, plus the [sizes](Block::size) of its blocks.
    pub(crate) fn size(&self, ir: &Ir<'_>) -> usize {
        self.variables.len() + self.blocks.iter().map(|block| block.size(ir)).sum::<usize>()
    }
}

impl Ir<'_> {
    /// The position in [`functions`](Self::functions) of the function that `value` is, if it is one.
    pub(crate) fn function_index(&self, value: Value) -> Option<usize> {
        (self.op(value) == Op::Function).then(|| self[value].slot as usize)
    }

    /// The position of the function that `inst` calls, if it is a call.
    #[inline]
    pub(crate) fn callee(&self, inst: Value) -> Option<usize> {
        if self[inst].class == Class::Call { self.function_index(self.first_arg(inst)) } else { None }
    }

    /// Adds `function` to the module.
    pub(crate) fn add_function(&mut self, function: Function) {
        self[function.header].slot = self.functions.len() as u32;
        self.functions.push(function);
    }

    pub(crate) fn new_label(&mut self) -> Value {
        let label = self.add(Op::Label, Value::NONE, &[], &[]);
        self[label].flags |= Flags::RESULT;
        label
    }

    /// A block that only branches to `target`, at the location of `source`.
    pub(crate) fn new_block(&mut self, source: Value, target: Value) -> Block {
        Block { label: self.new_label(), terminator: self.new_branch(source, target), ..Block::default() }
    }

    /// An `OpBranch` at the location of `source`.
    pub(crate) fn new_branch(&mut self, source: Value, target: Value) -> Value {
        self.derive(source, Op::Branch, Value::NONE, &[target], &[])
    }

    /// Makes `block` the header of a switch that has only a default. Such a construct runs once, and can be left from
    /// any depth of selections by a break to `merge`.
    pub(crate) fn end_with_breakable(&mut self, block: &mut Block, first: Value, merge: Value) {
        let selector = self.uint_constant(0);
        block.merge = self.derive(block.terminator, Op::SelectionMerge, Value::NONE, &[merge], &[0]);
        self.rewrite(block.terminator, Op::Switch, &[selector, first], &[]);
    }

    /// The labels that `terminator` branches to. A switch's default comes first.
    #[inline]
    pub(crate) fn targets(&self, terminator: Value) -> &[Value] {
        match self.op(terminator) {
            Op::Branch => self.args(terminator),
            Op::BranchConditional | Op::Switch => &self.args(terminator)[1..],
            _ => &[],
        }
    }

    /// Makes the edges from `terminator` to `old` go to `new`. The caller mends the phis.
    pub(crate) fn retarget(&mut self, terminator: Value, old: Value, new: Value) {
        self.args_mut(terminator).iter_mut().filter(|target| **target == old).for_each(|target| *target = new);
    }

    /// The pairs of `phi`: a value, and the label of the block that it comes from.
    #[inline]
    pub(crate) fn incoming(&self, phi: Value) -> &[[Value; 2]] {
        self.args(phi).as_chunks().0
    }

    /// The value that `phi` takes from the block `label`.
    pub(crate) fn incoming_from(&self, phi: Value, label: Value) -> Option<Value> {
        self.incoming(phi).iter().find(|&&[_, from]| from == label).map(|&[value, _]| value)
    }

    /// Adds `pairs` to those of `phi`.
    pub(crate) fn add_incoming(&mut self, phi: Value, pairs: impl IntoIterator<Item = [Value; 2]>) {
        let args: Values = self.args(phi).iter().copied().chain(pairs.into_iter().flatten()).collect();
        self.set_args(phi, &args);
    }

    /// Copies `blocks`, and enters each label and instruction in `copies`. Each operand that `copies` has is mapped.
    ///
    /// Past a [limit](Self::limit_debug_copies), the originals lose their debug instructions first.
    pub(crate) fn duplicate_blocks(&mut self, blocks: &mut [Block], copies: &mut Table<Value>) -> Vec<Block> {
        self.limit_debug_copies(blocks);
        let mut copy = |inst: Value| {
            let copy = inst.some().map_or(Value::NONE, |inst| self.duplicate(inst));
            copies.set(inst, copy);
            copy
        };
        let copy_block = |block: &Block| Block {
            label: copy(block.label),
            phis: block.phis.iter().map(|&phi| copy(phi)).collect(),
            body: block.body.iter().map(|&inst| copy(inst)).collect(),
            merge: copy(block.merge),
            terminator: copy(block.terminator),
        };
        let blocks: Vec<Block> = blocks.iter().map(copy_block).collect();
        for block in &blocks {
            block.for_each_instruction(|inst| self.args_mut(inst).iter_mut().for_each(|arg| *arg = copies.map(*arg)));
        }
        blocks
    }
}
