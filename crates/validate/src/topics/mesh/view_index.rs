//! What in a mesh shader may not depend on `ViewIndex`, found by forward taint analysis.
//!
//! A value is tainted if it is loaded from `ViewIndex` or computed from a tainted value. Taint passes through
//! variables, calls, and the choice that a selection makes. The analysis sweeps the functions in module order until
//! nothing changes. A fault must be certain, so it errs towards no taint in three ways:
//!
//! - It tells the first 32 components, members or elements of a value apart.
//! - A load sees only the stores since the last store of the whole variable, if that dominates it.
//! - What a function's result owes to its parameters taints only the calls that pass a tainted argument.

use crate::engine::Phase;
use crate::prelude::*;
use spirvkit_core::flow::{ControlFlowGraph, Dominators, Edges};
use spirvkit_core::{Function, IdMap};

rules! {
    /// In Vulkan, all views of a `MeshEXT` shader share their primitives and their memory. So the counts that it
    /// sets, the vertex indexes of its primitives, and its indexes into `Workgroup` and `Private` variables do not
    /// depend on `ViewIndex`.
    VIEW_DEPENDENT = "mesh.view-dependent",
        fix "Use `ViewIndex` only for attributes such as the position, and choose between variables with a branch.",
        vuids [7108, 7109, 7110, 7111], level Strict;
    /// The search for what depends on `ViewIndex` goes over a mesh shader once more for each loop or call that carries
    /// the value back to earlier code. It reads at most 20 million words, plus 16 times the module. This limit is
    /// spirvkit's own.
    LIMIT = "limit.view-dependence", fix "Pass `ViewIndex` through fewer variables and functions.", level Strict;
}

/// Each sweep carries taint over one more back edge, or one more call of an earlier function. Any module may take this
/// many, and a small one more, until they have read [`FURTHER_WORDS`].
const SWEEPS: usize = 16;
const FURTHER_WORDS: usize = 20_000_000;

/// The parts of a value that depend on `ViewIndex`, as a bit for each.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Taint {
    /// In every call of the function.
    always: u32,
    /// In the calls that pass a tainted argument.
    passed: u32,
}

impl Taint {
    const NONE: Self = Self { always: 0, passed: 0 };
    const ALL: Self = Self { always: u32::MAX, passed: 0 };

    fn or(self, other: Self) -> Self {
        Self { always: self.always | other.always, passed: self.passed | other.passed }
    }

    fn map(self, change: impl Fn(u32) -> u32) -> Self {
        Self { always: change(self.always), passed: change(self.passed) }
    }

    /// The taint of a result that mixes the `parts` of this value.
    fn mixed(self, parts: u32) -> Self {
        self.map(|bits| if bits & parts == 0 { 0 } else { u32::MAX })
    }

    /// The taint of a composite whose `parts` hold this value.
    fn placed(self, parts: u32) -> Self {
        self.mixed(u32::MAX).map(|bits| bits & parts)
    }

    /// A callee's taint as its caller sees it, given that of the arguments.
    fn returned(self, arguments: Self) -> Self {
        Self { always: self.always, passed: 0 }.or(arguments.placed(self.passed))
    }
}

/// The bit for a part. Parts past the last bit are not tracked.
fn part(index: u64) -> u32 {
    u32::try_from(index).ok().and_then(|index| 1u32.checked_shl(index)).unwrap_or(0)
}

/// What is known of an id.
#[derive(Clone, Copy, Default)]
struct Fact {
    /// The taint of a value, of the indexes that made a pointer, or of a function's result.
    taint: Taint,
    /// For a pointer into a variable or a parameter, that root and the parts of it that it may point into.
    within: Option<(Id, u32)>,
    /// For a root, the taint of all that is ever stored in it.
    ever_stored: Taint,
    /// For a root, the block that last stored all of it in this sweep, and the taint of what it holds since.
    overwritten: Option<(usize, Taint)>,
}

/// A selection whose condition is tainted, and whose merge block is still to come.
struct Selection {
    merge: Id,
    condition: Taint,
    /// The pointers that have been stored through since its header.
    stores: Vec<Id>,
}

struct Analysis<'c> {
    cx: &'c Context<'c>,
    facts: IdMap<Fact>,
    has_changed: bool,
    dominators: Dominators,
    /// The blocks of the function being swept, and the one that the sweep is in, as indexes into `Module::blocks`.
    blocks: std::ops::Range<usize>,
    block: usize,
    selections: Vec<Selection>,
    /// The taint of the conditions of the selections that merge in the current block.
    merged: Taint,
}

pub(super) fn check(cx: &Context) {
    if !cx.mentions(BuiltIn::table(), BuiltIn::ViewIndex.0) {
        return;
    }
    let mut analysis = Analysis {
        cx,
        facts: cx.id_map(),
        has_changed: false,
        dominators: Dominators::default(),
        blocks: 0..0,
        block: 0,
        selections: Vec::new(),
        merged: Taint::NONE,
    };
    analysis.taint_sources();
    let is_reached = |&(index, _): &(usize, _)| cx.stages_of(index).intersects(Stages::MESH_EXT);
    let functions = || cx.functions().iter().enumerate().filter(is_reached).map(|(_, function)| function);
    let most_sweeps = SWEEPS + FURTHER_WORDS / cx.words().len();
    let has_settled = (0..most_sweeps).any(|_| {
        functions().for_each(|function| analysis.sweep(function));
        !std::mem::take(&mut analysis.has_changed)
    });
    if let Some(function) = functions().next().filter(|_| !has_settled) {
        let first = cx.inst(function.insts.start);
        let fault = fault!(
            LIMIT,
            first,
            "what depends on `ViewIndex` is still not known after {most_sweeps} passes over the code"
        );
        cx.report_in(Phase::Stage, fault);
    }
    for inst in functions().flat_map(|function| cx.instructions_in(function.insts.clone())) {
        if let Err(fault) = analysis.judge(inst) {
            cx.report_in(Phase::Stage, fault);
        }
    }
}

impl Analysis<'_> {
    fn taint_sources(&mut self) {
        let cx = self.cx;
        let is_view_index = |on: &&Decorated| on.kind == Decoration::BuiltIn && on.value == BuiltIn::ViewIndex.0;
        for on in cx.all_decorations().into_iter().filter(is_view_index) {
            self.facts[on.target].ever_stored = Taint::ALL.placed(on.member().map_or(u32::MAX, |it| part(it.into())));
        }
        for variable in cx.global_variables() {
            let of_members = self.facts[cx.data_type(variable).id].ever_stored;
            self.add_stored(variable.id(word::RESULT), of_members);
        }
    }

    fn add(&mut self, id: Id, taint: Taint) {
        let known = &mut self.facts[id].taint;
        self.has_changed |= known.or(taint) != *known;
        *known = known.or(taint);
    }

    fn add_stored(&mut self, root: Id, taint: Taint) {
        let fact = &mut self.facts[root];
        self.has_changed |= fact.ever_stored.or(taint) != fact.ever_stored;
        fact.ever_stored = fact.ever_stored.or(taint);
        fact.overwritten = fact.overwritten.map(|(block, since)| (block, since.or(taint)));
    }

    fn root_of(&self, pointer: Id) -> Id {
        self.facts[pointer].within.map_or(pointer, |(root, _)| root)
    }

    fn load(&self, pointer: Id) -> Taint {
        let root = &self.facts[self.root_of(pointer)];
        let in_function = |block: usize| (block - self.blocks.start) as u32;
        let dominates = |block: usize| {
            self.blocks.contains(&block) && self.dominators.dominates(in_function(block), in_function(self.block))
        };
        let held = root.overwritten.filter(|&(block, _)| dominates(block)).map_or(root.ever_stored, |(_, since)| since);
        self.facts[pointer].within.map_or(held, |(_, parts)| held.mixed(parts)).or(self.facts[pointer].taint)
    }

    /// Adds to what `pointer` leads to, which may keep its old value.
    fn update(&mut self, pointer: Id, taint: Taint) {
        let taint = self.facts[pointer].within.map_or(taint, |(_, parts)| taint.placed(parts));
        self.add_stored(self.root_of(pointer), taint);
    }

    fn store(&mut self, pointer: Id, taint: Taint) {
        if self.facts[pointer].within.is_none() {
            self.facts[pointer].overwritten = Some((self.block, Taint::NONE));
        }
        self.update(pointer, taint);
        if let Some(selection) = self.selections.last_mut() {
            selection.stores.push(pointer);
        }
    }

    fn sweep(&mut self, function: &Function) {
        let (cx, mut graph) = (self.cx, ControlFlowGraph::default());
        if function.blocks.is_empty() || !graph.load(cx, function) {
            return;
        }
        self.dominators.compute(&graph, Edges::Branches);
        self.blocks = function.blocks.start as usize..function.blocks.end as usize;
        self.block = self.blocks.start;
        self.selections.clear();
        for inst in cx.instructions_in(function.insts.clone()) {
            self.step(function, inst);
        }
    }

    fn step(&mut self, function: &Function, inst: Inst) {
        let cx = self.cx;
        let taint_at = |word: usize| self.facts[inst.id(word)].taint;
        let result = match inst.op() {
            Op::Label => return self.enter_block(inst.id(word::RESULT_WITHOUT_TYPE)),
            Op::Variable | Op::FunctionParameter => return self.facts[inst.id(word::RESULT)].overwritten = None,
            Op::Store => return self.store(inst.id(word::Store::POINTER), taint_at(word::Store::OBJECT)),
            Op::CopyMemory => {
                return self.store(inst.id(word::CopyMemory::TARGET), self.load(inst.id(word::CopyMemory::SOURCE)));
            }
            Op::ReturnValue => {
                let condition = self.selections.last().map_or(Taint::NONE, |selection| selection.condition);
                return self.add(function.id, taint_at(word::ReturnValue::VALUE).or(condition));
            }
            Op::SelectionMerge => {
                let condition =
                    self.facts[cx.inst(inst.index() + 1).id(word::BranchConditional::CONDITION)].taint.mixed(u32::MAX);
                let selection =
                    Selection { merge: inst.id(word::SelectionMerge::MERGE_BLOCK), condition, stores: Vec::new() };
                return self.selections.extend((condition != Taint::NONE).then_some(selection));
            }
            Op::Load => self.load(inst.id(word::Load::POINTER)),
            Op::FunctionCall => self.call(inst),
            Op::AccessChain | Op::InBoundsAccessChain => {
                let first_index = cx.constant_u64(inst.id(word::AccessChain::INDEXES)).map_or(u32::MAX, part);
                self.facts[inst.id(word::RESULT)].within = self.facts[inst.id(word::AccessChain::BASE)]
                    .within
                    .or(Some((inst.id(word::AccessChain::BASE), first_index)));
                self.operands(inst)
            }
            Op::CompositeExtract => {
                taint_at(FIRST_OPERAND).mixed(part(inst.word(word::CompositeExtract::INDEXES).into()))
            }
            Op::CompositeInsert => {
                let replaced = part(inst.word(word::CompositeInsert::INDEXES).into());
                taint_at(word::CompositeInsert::OBJECT)
                    .placed(replaced)
                    .or(taint_at(word::CompositeInsert::COMPOSITE).map(|bits| bits & !replaced))
            }
            Op::CompositeConstruct
                if inst.words_from(word::CompositeConstruct::CONSTITUENTS).len()
                    == cx.ty(inst.id(RESULT_TYPE)).count as usize =>
            {
                let parts =
                    (FIRST_OPERAND..inst.word_count()).zip(0..).map(|(word, index)| taint_at(word).placed(part(index)));
                parts.fold(Taint::NONE, Taint::or)
            }
            Op::CopyObject | Op::CopyLogical => taint_at(FIRST_OPERAND),
            Op::Phi
                if inst.ids_from(word::Phi::INCOMING).step_by(2).any(|value| value != inst.id(word::Phi::INCOMING)) =>
            {
                self.operands(inst).or(self.merged)
            }
            _ => self.operands(inst),
        };
        if inst.result_type().is_some() && inst.op() != Op::Function {
            self.add(inst.id(word::RESULT), result);
        }
    }

    /// The taint of a result that mixes all the operands of `inst`.
    fn operands(&self, inst: Inst) -> Taint {
        let mut taint = Taint::NONE;
        self.cx.for_each_use(inst, |_, id| taint = taint.or(self.facts[id].taint));
        taint.mixed(u32::MAX)
    }

    /// After a tainted selection, what it stored to depends on which of its branches ran.
    fn enter_block(&mut self, label: Id) {
        self.block = self.cx.block_index(label).filter(|block| self.blocks.contains(block)).unwrap_or(self.block);
        self.merged = Taint::NONE;
        if let Some(Selection { condition, stores, .. }) = self.selections.pop_if(|selection| selection.merge == label)
        {
            self.merged = condition;
            stores.into_iter().for_each(|pointer| self.update(pointer, condition));
        }
    }

    fn call(&mut self, inst: Inst) -> Taint {
        let cx = self.cx;
        let Some(callee) = cx.function_index(inst.id(word::FunctionCall::FUNCTION)).map(|index| &cx.functions()[index])
        else {
            return Taint::NONE;
        };
        let pairs = || {
            inst.ids_from(word::FunctionCall::ARGUMENTS)
                .zip(cx.parameters(callee).map(|parameter| parameter.id(word::RESULT)))
        };
        let mut arguments = Taint::NONE;
        for (argument, parameter) in pairs() {
            let is_pointer = cx.type_of(argument).is_pointer();
            let taint = if is_pointer { self.load(argument) } else { self.facts[argument].taint };
            let passed = Taint { always: 0, passed: taint.always | taint.passed };
            if is_pointer {
                self.add_stored(parameter, passed)
            } else {
                self.add(parameter, passed)
            }
            arguments = arguments.or(taint);
        }
        // A callee's own reads of `ViewIndex` come back through pointers. What it was passed might not.
        for (argument, parameter) in pairs().filter(|&(argument, _)| cx.type_of(argument).is_pointer()) {
            self.update(argument, self.facts[parameter].ever_stored.returned(Taint::NONE));
        }
        self.facts[callee.id].taint.returned(arguments)
    }

    fn judge(&self, inst: Inst) -> Check {
        let cx = self.cx;
        let (words, vuid, what) = match inst.op() {
            Op::SetMeshOutputsEXT => (1..inst.word_count(), 7108, "a count of `OpSetMeshOutputsEXT`"),
            Op::Store if self.is_in_vertex_indexes(inst.id(word::Store::POINTER)) => {
                (word::Store::OBJECT..word::Store::MEMORY_ACCESS, 7110, "a vertex index of a primitive")
            }
            Op::AccessChain | Op::InBoundsAccessChain => match cx.type_of(inst.id(word::AccessChain::BASE)).storage {
                Some(StorageClass::Workgroup) => {
                    (word::AccessChain::INDEXES..inst.word_count(), 7111, "an index into `Workgroup` memory")
                }
                Some(StorageClass::Private) => {
                    (word::AccessChain::INDEXES..inst.word_count(), 7111, "an index into `Private` memory")
                }
                _ if self.is_in_vertex_indexes(inst.id(word::AccessChain::BASE)) => {
                    (word::AccessChain::INDEXES..inst.word_count(), 7109, "an index into the primitives")
                }
                _ => return Ok(()),
            },
            _ => return Ok(()),
        };
        for word in words {
            ensure!(self.facts[inst.id(word)].taint == Taint::NONE, VIEW_DEPENDENT, inst.at(word), vuid vuid,
                "{} depends on `ViewIndex`, but is {what}", inst.id(word));
        }
        Ok(())
    }

    fn is_in_vertex_indexes(&self, pointer: Id) -> bool {
        let built_in = self.cx.decorations(self.root_of(pointer)).value(Decoration::BuiltIn).map(BuiltIn);
        matches!(
            built_in,
            Some(
                BuiltIn::PrimitivePointIndicesEXT
                    | BuiltIn::PrimitiveLineIndicesEXT
                    | BuiltIn::PrimitiveTriangleIndicesEXT
            )
        )
    }
}
