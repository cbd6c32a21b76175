//! Entry points, functions and blocks.

use crate::grammar::{ExecutionMode, ExecutionModel, Op, word};
use crate::module::SlotKind;
use crate::{Id, Inst, Module};
use std::ops::Range;

/// An `OpEntryPoint`, or its conditional form.
///
/// See the [example of `Function`](crate::Function).
#[derive(Clone, Copy, Debug)]
pub struct EntryInst {
    /// The position of its instruction.
    pub inst: u32,
    /// Its stage.
    pub model: ExecutionModel,
    /// The function that it starts in.
    pub function: Id,
    /// The word at which its name starts.
    pub name_word: usize,
    /// The word at which its interface starts.
    pub interface_word: usize,
}

impl EntryInst {
    pub(crate) fn of(inst: Inst<'_>) -> Self {
        // The conditional form has the same operands after its condition.
        let shift = usize::from(inst.op() == Op::ConditionalEntryPointINTEL);
        let name_word = word::EntryPoint::NAME + shift;
        Self {
            inst: inst.index(),
            model: ExecutionModel(inst.word(word::EntryPoint::EXECUTION_MODEL + shift)),
            function: inst.id(word::EntryPoint::ENTRY_POINT + shift),
            name_word,
            interface_word: name_word + inst.string(name_word).len() / 4 + 1,
        }
    }

    /// Its name, which need not be UTF-8.
    pub fn name<'m>(&self, module: &'m Module<'_>) -> &'m [u8] {
        // Its terminator is in the last word before the interface, which saves a search of a long name.
        let inst = module.inst(self.inst);
        let last_word = self.interface_word.saturating_sub(1);
        let length = last_word.saturating_sub(self.name_word) * 4 + inst.string(last_word).len();
        let bytes: &[u8] = bytemuck::cast_slice(inst.words_from(self.name_word));
        bytes.get(..length).unwrap_or(bytes)
    }

    /// The variables that it lists.
    pub fn interface<'m>(&self, module: &'m Module<'_>) -> impl ExactSizeIterator<Item = Id> + Clone + use<'m> {
        module.inst(self.inst).ids_from(self.interface_word)
    }
}

/// A function, with or without a body.
///
/// ```
/// # use spirvkit_core::grammar::{ExecutionModel, Op, word};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let entry = &module.entry_points()[0];
/// assert_eq!(entry.model, ExecutionModel::GLCompute);
/// let function = &module.functions()[module.function_index(entry.function).unwrap()];
/// let first = &module.blocks()[function.blocks.start as usize];
/// assert_eq!(first.terminator(&module).op(), Op::BranchConditional);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Function {
    /// Its result id.
    pub id: Id,
    /// The positions of its instructions, from `OpFunction` to `OpFunctionEnd`.
    pub insts: Range<u32>,
    /// Its part of [`Module::blocks`].
    pub blocks: Range<u32>,
    pub(crate) calls: Range<u32>,
}

/// A basic block.
///
/// See the [example of `Function`](crate::Function).
#[derive(Clone, Debug)]
pub struct BasicBlock {
    /// The positions of its instructions, from `OpLabel` to the terminator.
    pub insts: Range<u32>,
}

impl BasicBlock {
    /// Its `OpLabel`.
    #[inline]
    pub fn label<'m>(&self, module: &'m Module<'_>) -> Inst<'m> {
        module.inst(self.insts.start)
    }

    /// Its last instruction.
    #[inline]
    pub fn terminator<'m>(&self, module: &'m Module<'_>) -> Inst<'m> {
        module.inst(self.insts.end.wrapping_sub(1))
    }
}

impl Module<'_> {
    /// Its entry points in order.
    #[inline]
    pub fn entry_points(&self) -> &[EntryInst] {
        &self.entry_points
    }

    /// The `OpExecutionMode` and `OpExecutionModeId` instructions for `function`, in order.
    pub fn modes(&self, function: Id) -> impl Iterator<Item = Inst<'_>> + Clone {
        let first = self.modes.partition_point(|&(target, _)| target < function);
        self.modes[first..].iter().take_while(move |(target, _)| *target == function).map(|&(_, inst)| self.inst(inst))
    }

    /// The first instruction that gives `function` this mode.
    pub fn mode(&self, function: Id, mode: ExecutionMode) -> Option<Inst<'_>> {
        self.modes(function).find(|inst| inst.word(word::ExecutionMode::MODE) == mode.0)
    }

    /// Its functions in order.
    #[inline]
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    /// The index in [`functions`](Self::functions) of the function `id`.
    #[inline]
    pub fn function_index(&self, id: Id) -> Option<usize> {
        self.definitions[id].slot_if(SlotKind::Function)
    }

    /// The index in [`functions`](Self::functions) of the function that holds the instruction at `position`.
    pub fn function_containing(&self, position: u32) -> Option<usize> {
        let index = self.functions.partition_point(|function| function.insts.end <= position);
        self.functions.get(index).is_some_and(|function| function.insts.contains(&position)).then_some(index)
    }

    /// The `OpFunctionParameter` instructions of `function`.
    pub fn parameters(&self, function: &Function) -> impl Iterator<Item = Inst<'_>> + Clone {
        let before_body = self.instructions_in(function.insts.clone()).take_while(|inst| inst.op() != Op::Label);
        before_body.filter(|inst| inst.op() == Op::FunctionParameter)
    }

    /// The blocks of all its functions, in order.
    #[inline]
    pub fn blocks(&self) -> &[BasicBlock] {
        &self.blocks
    }

    /// The index in [`blocks`](Self::blocks) of the block that `id` labels or is defined in.
    #[inline]
    pub fn block_index(&self, id: Id) -> Option<usize> {
        self.definitions[id].slot_if(SlotKind::Block)
    }
}
