//! The entry point as one graph of operations on 32-bit words, between lowering and execution.
//!
//! Calls are inlined and composites taken apart. Blocks stand in structured order: a loop is a run of blocks that ends
//! with its only back edge, and the block before its header is its only way in. The passes, in
//! their order:
//!
//! | Module | Does |
//! |---|---|
//! | `promote`, `tables` | Turns locals into values, or into tables of constants |
//! | `straighten`, `simplify` | Unrolls loops, turns branches into selects, and folds constants |
//! | `displace` | Moves the constant parts of offsets into their accesses |
//! | `optimise` | Shares common values, hoists out of loops, and drops what is unused |
//! | `intervals` | Finds the accesses that cannot race |
//! | `fuse`, `accumulate` | Gathers arithmetic into single steps, and compiles those |
//! | `schedule`, `allocate` | Lays out the steps, and gives them registers |

mod accumulate;
mod allocate;
mod displace;
mod fuse;
mod intervals;
mod nesting;
mod optimise;
mod promote;
mod schedule;
mod simplify;
mod straighten;
mod tables;

pub(crate) use schedule::Schedule;

use crate::machine::Input;
use crate::memory_model::Barrier;
use crate::operations::{Alarm, Atomic, Function, Load, Lookup, Mark, Operation, Store};
use crate::site::SiteId;
use fuse::Group;
use hashbrown::HashMap;
use nesting::Nesting;
use std::rc::Rc;
use std::sync::Arc;

/// The highest that the limit on operations can be, so that values and registers have numbers of 32 bits.
pub(crate) const MAX_OPERATIONS: u64 = u32::MAX as u64 / 8;

/// One word in each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Value(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Constant(u32),
    /// Zero, which checked mode knows to be undefined because of this instruction.
    Undefined(SiteId),
    Input(Input),
    /// The output of a node or a phi in this block.
    Block(u32),
    /// Another value that has replaced it.
    Same(Value),
}

/// What the optimiser may do with an [`Operation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Each lane's outputs depend only on its inputs: it may be dropped, or moved out of a loop.
    None,
    /// It looks at memory or at other lanes: it may be dropped if nothing uses its outputs.
    Reads,
    /// It stays where it is.
    Acts,
}

/// A variable that each invocation has to itself, as a row of words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Local(u32);

/// What a node does. An operation that no pass looks into is [`Other`](Self::Other).
#[derive(Clone)]
pub(crate) enum Kind {
    Pure(Function),
    Load(Load, Effect),
    Store(Store),
    Atomic(Atomic),
    Barrier(Barrier),
    Lookup(Lookup),
    Mark(Mark),
    Alarm(Arc<Alarm>),
    /// Passes on the condition of a branch that has become selects, which checked mode requires to be defined.
    Condition,
    Group(Rc<Group>),
    Other(Arc<dyn Operation>, Effect),
    /// Gives a word of a local. An input adds an offset in bytes.
    Read(Local, u32),
    /// Sets a word of a local to the first input. A second adds an offset in bytes.
    Write(Local, u32),
    /// Sets every word of a local to the input, which is uniform. No other lane still needs the local.
    Reset(Local),
}

impl Kind {
    fn effect(&self) -> Effect {
        match *self {
            Self::Pure(_) => Effect::None,
            Self::Load(_, effect) | Self::Other(_, effect) => effect,
            Self::Lookup(_) | Self::Mark(_) | Self::Read(..) => Effect::Reads,
            _ => Effect::Acts,
        }
    }
}

struct Node {
    kind: Kind,
    inputs: Vec<Value>,
    outputs: Vec<Value>,
    site: SiteId,
}

struct Phi {
    value: Value,
    /// One for each predecessor, in their order.
    sources: Vec<Value>,
}

/// A block that may not have been placed yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label(u32);

/// How a block ends. [`Code::finish`] turns its labels into the positions of blocks.
#[derive(Clone, Copy, Default)]
pub(crate) enum Exit {
    Jump(Label),
    /// To the first if the value is not zero, or else to the second.
    Branch(Value, [Label; 2]),
    #[default]
    Stop,
}

impl Exit {
    fn targets(&mut self) -> &mut [Label] {
        match self {
            Self::Jump(target) => std::slice::from_mut(target),
            Self::Branch(_, targets) => targets,
            Self::Stop => &mut [],
        }
    }
}

#[derive(Default)]
struct Block {
    phis: Vec<Phi>,
    nodes: Vec<Node>,
    exit: Exit,
    exit_site: SiteId,
}

#[derive(Clone, Copy, Default)]
struct LabelState {
    is_target: bool,
    block: u32,
}

/// The program has outgrown its limit.
pub(crate) struct TooLarge;

pub(crate) struct Code {
    sources: Vec<Source>,
    interned: HashMap<Source, Value>,
    /// The greatest word that each value can be, where that is known.
    bounds: HashMap<Value, u32>,
    blocks: Vec<Block>,
    labels: Vec<LabelState>,
    /// How many words each local has.
    locals: Vec<u32>,
    /// The block that takes new nodes.
    pub current: u32,
    /// The instruction that new nodes come from.
    pub site: SiteId,
    /// How much more work preparing may take. It is overdrawn when negative.
    budget: i64,
    is_checked: bool,
    /// Whether an access to a local has lost its offset since locals were last promoted.
    may_promote: bool,
}

impl Code {
    /// The block that runs first, once, in all lanes.
    pub(crate) const PROLOGUE: u32 = 0;

    pub(crate) fn new(budget: u64, is_checked: bool) -> Self {
        Self {
            sources: Vec::new(),
            interned: HashMap::new(),
            bounds: HashMap::new(),
            blocks: vec![Block::default()],
            labels: Vec::new(),
            locals: Vec::new(),
            current: Self::PROLOGUE,
            site: SiteId::default(),
            budget: budget.min(MAX_OPERATIONS) as i64,
            is_checked,
            may_promote: true,
        }
    }

    /// Accounts for `work`, before it is done.
    pub(crate) fn spend(&mut self, work: u64) -> Result<(), TooLarge> {
        self.budget = self.budget.saturating_sub_unsigned(work);
        if self.budget < 0 { Err(TooLarge) } else { Ok(()) }
    }

    /// Accounts for copying or passing over `items`, each of which is far less work than an operation.
    pub(crate) fn spend_lightly(&mut self, items: usize) -> Result<(), TooLarge> {
        self.spend(items as u64 / 16)
    }

    fn value(&mut self, source: Source) -> Value {
        self.sources.push(source);
        Value(self.sources.len() as u32 - 1)
    }

    /// The one value for a constant, an undefined word or an input.
    pub(crate) fn given(&mut self, source: Source) -> Value {
        let fresh = Value(self.sources.len() as u32);
        let value = *self.interned.entry(source).or_insert(fresh);
        if value == fresh { self.value(source) } else { value }
    }

    pub(crate) fn constant(&mut self, word: u32) -> Value {
        self.given(Source::Constant(word))
    }

    pub(crate) fn as_constant(&self, value: Value) -> Option<u32> {
        if let Source::Constant(word) = self.source(value) { Some(word) } else { None }
    }

    fn source(&self, value: Value) -> Source {
        self.sources[value.0 as usize]
    }

    /// The block that computes `value`, or the prologue if none does.
    fn block_of(&self, value: Value) -> u32 {
        if let Source::Block(block) = self.source(value) { block } else { Self::PROLOGUE }
    }

    fn replace(&mut self, value: Value, replacement: Value) {
        self.sources[value.0 as usize] = Source::Same(replacement);
    }

    /// What stands for `value` after all replacements.
    fn resolve(&mut self, mut value: Value) -> Value {
        while let Source::Same(next) = self.source(value) {
            if let Source::Same(after) = self.source(next) {
                self.replace(value, after);
            }
            value = next;
        }
        value
    }

    /// Passes every use of a value through `change`, with the block in which it is used.
    fn rewrite_uses(&mut self, nesting: &Nesting, mut change: impl FnMut(&mut Self, Value, u32) -> Value) {
        let mut blocks = std::mem::take(&mut self.blocks);
        for (block, index) in blocks.iter_mut().zip(0..) {
            let sources = block.phis.iter_mut().flat_map(|phi| phi.sources.iter_mut().zip(nesting.predecessors(index)));
            sources.for_each(|(source, &from)| *source = change(self, *source, from));
            let condition = if let Exit::Branch(condition, _) = &mut block.exit { Some(condition) } else { None };
            let inputs = block.nodes.iter_mut().flat_map(|node| &mut node.inputs).chain(condition);
            inputs.for_each(|input| *input = change(self, *input, index));
        }
        self.blocks = blocks;
    }

    pub(crate) fn local(&mut self, words: u32) -> Local {
        self.locals.push(words);
        Local(self.locals.len() as u32 - 1)
    }

    /// Adds a node to the current block, and returns its `outputs` new values.
    pub(crate) fn add(&mut self, kind: Kind, inputs: &[Value], outputs: usize) -> &[Value] {
        self.budget -= 1;
        let outputs = (0..outputs).map(|_| self.value(Source::Block(self.current))).collect();
        let nodes = &mut self.blocks[self.current as usize].nodes;
        nodes.push(Node { kind, inputs: inputs.to_vec(), outputs, site: self.site });
        &nodes[nodes.len() - 1].outputs
    }

    pub(crate) fn label(&mut self) -> Label {
        self.labels.push(LabelState::default());
        Label(self.labels.len() as u32 - 1)
    }

    /// Ends the current block.
    pub(crate) fn exit(&mut self, mut exit: Exit) {
        if let Exit::Branch(_, [accept, reject]) = exit
            && accept == reject
        {
            exit = Exit::Jump(accept);
        }
        exit.targets().iter().for_each(|label| self.labels[label.0 as usize].is_target = true);
        let block = &mut self.blocks[self.current as usize];
        (block.exit, block.exit_site) = (exit, self.site);
    }

    /// Starts the block `label` after all others, unless nothing leads to it: then it returns false.
    pub(crate) fn place(&mut self, label: Label) -> bool {
        let state = &mut self.labels[label.0 as usize];
        if state.is_target {
            (state.block, self.current) = (self.blocks.len() as u32, self.blocks.len() as u32);
            self.blocks.push(Block::default());
        }
        state.is_target
    }

    /// Ends the current block with a jump to a new one, which is then current.
    pub(crate) fn fall_through(&mut self) -> Label {
        let next = self.label();
        self.exit(Exit::Jump(next));
        self.place(next);
        next
    }

    /// Optimises the code, and turns it into steps on registers.
    pub(crate) fn finish(mut self) -> Result<Schedule, TooLarge> {
        for label in self.blocks.iter_mut().flat_map(|block| block.exit.targets()) {
            label.0 = self.labels[label.0 as usize].block;
        }
        let mut nesting = Nesting::of(&mut self.blocks);
        // Unrolling makes indices constant, so that more locals can be promoted in a second round.
        for _ in 0..2 {
            if std::mem::take(&mut self.may_promote) {
                self.promote_locals(&nesting)?;
                self.make_tables(&nesting);
                self.drop_unused();
                self.straighten(&nesting);
                nesting = Nesting::of(&mut self.blocks);
                self.drop_trivial_phis(&nesting)?;
            }
        }
        self.displace_accesses();
        self.optimise(&nesting);
        if self.is_checked {
            self.find_safe_accesses();
        }
        self.fuse(&nesting);
        self.schedule(&nesting)
    }
}
