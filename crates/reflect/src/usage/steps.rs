//! Skips, without a branch on their opcodes, the instructions that cannot add to what is known.
//!
//! Each id has a [`Tag`], whose flags say which things would be *news* if they were done to it. Each opcode has a
//! [`Step`], which names one operand and the flags to test in its tag. For a load, that is the pointer and `READ`. The
//! first load from a buffer is news and clears the flag, so later loads from it cost one test each. An access chain or
//! a copy is skipped too, and hands its operand's tag to its result.

use super::graph::NodeId;
use super::{Bits, NAMED, NONE, READ, WRITE};
use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{Id, IdMap, Inst, MAX_MODULE_BYTES, Module};
use std::ops::{Index, IndexMut, Range};

/// The id has a node, or is a type whose values can.
const FOLLOWED: Bits = 1 << 4;
/// The id is an extended set none of whose instructions in the module uses a global. Tags have no `ATOMIC`, so this
/// reuses its bit.
const IDLE: Bits = super::ATOMIC;
const FLAG_BITS: u32 = 5;

// A node needs an instruction of at least three words.
const _: () = assert!(MAX_MODULE_BYTES / 12 < 1 << (u32::BITS - FLAG_BITS));

/// What is kept for each id: its node, above its flags. Those are [`FOLLOWED`], [`IDLE`], and whichever of `NAMED`,
/// `READ` and `WRITE` would still be news if it were done to the id.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Tag(u32);

impl Tag {
    /// The tag of a type whose values are carriers.
    pub(super) const CARRIER_TYPE: Self = Self(FOLLOWED as u32);
    pub(super) const IDLE_SET: Self = Self(IDLE as u32);

    /// The tag of a value to which `known` has been done.
    pub(super) fn new(node: NodeId, known: Bits) -> Self {
        Self(node.0 << FLAG_BITS | u32::from(FOLLOWED | (NAMED | READ | WRITE) & !known))
    }

    pub(super) fn node(self) -> NodeId {
        NodeId(self.0 >> FLAG_BITS)
    }
}

/// The [`Tag`] of each id.
pub(super) struct Tags {
    /// The small ids, in a plain vector so that [`skip`](Self::skip) can keep its address and length in registers.
    dense: Vec<Tag>,
    sparse: IdMap<Tag>,
}

impl Index<Id> for Tags {
    type Output = Tag;

    #[inline]
    fn index(&self, id: Id) -> &Tag {
        self.dense.get(id.0 as usize).unwrap_or_else(|| &self.sparse[id])
    }
}

impl IndexMut<Id> for Tags {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut Tag {
        self.dense.get_mut(id.0 as usize).unwrap_or_else(|| &mut self.sparse[id])
    }
}

impl Tags {
    pub(super) fn new(module: &Module<'_>) -> Self {
        Self { dense: vec![Tag::default(); module.id_map::<()>().dense_ids()], sparse: IdMap::default() }
    }

    /// The first of the instructions at `positions` that may be news. Those before it only pass tags on.
    #[inline(never)]
    pub(super) fn skip<'m>(&mut self, module: &'m Module<'m>, positions: Range<u32>) -> Option<Inst<'m>> {
        let (words, tags) = (module.words(), &mut self.dense[..]);
        let found = module.instructions_in(positions).find(|inst| {
            let start = inst.offset() as usize / 4;
            let Some(head) = words.get(start..start + 4).and_then(<[u32]>::first_chunk::<4>) else {
                return !Step::of(inst.op()).is_inert();
            };
            let step = Step::of(word::opcode(head[0]));
            let Some(&tag) = tags.get(head[step.source as usize] as usize) else { return !step.is_inert() };
            if tag.0 as Bits & step.flags != step.expected {
                return true;
            }
            // An instruction that passes nothing on writes to id 0, which saves a branch.
            let Some(result) = tags.get_mut((head[word::RESULT] & step.result_mask) as usize) else { return true };
            *result = tag;
            false
        });
        self[Id::NONE] = Tag::default();
        found
    }
}

/// An instruction is no news if some `flags` in the tag of one of its ids, its source, are as `expected`.
#[derive(Clone, Copy)]
struct Step {
    /// The word of the source.
    source: Word,
    flags: Bits,
    expected: Bits,
    /// All ones if its result takes the tag of the source.
    result_mask: u32,
}

/// The words that can be a source. As an enum, it indexes the first four words without a bounds check.
#[derive(Clone, Copy)]
enum Word {
    First = 1,
    Third = 3,
}

impl Step {
    #[inline]
    fn of(op: Op) -> &'static Self {
        /// By opcode. The last entry stands for all higher opcodes.
        static STEPS: [Step; Op::DENSE_LIMIT + 1] = {
            let (mut steps, mut opcode) = ([Step::ALWAYS; Op::DENSE_LIMIT + 1], 0);
            while opcode < Op::DENSE_LIMIT {
                steps[opcode] = Step::for_opcode(Op(opcode as u32));
                opcode += 1;
            }
            steps
        };
        &STEPS[(op.0 as usize).min(Op::DENSE_LIMIT)]
    }

    /// The step of an opcode that is always news.
    const ALWAYS: Self = Self { source: Word::First, flags: NONE, expected: !NONE, result_mask: 0 };

    /// Whether it is never news, whatever its operands are.
    fn is_inert(&self) -> bool {
        self.flags | self.expected == NONE
    }

    #[rustfmt::skip]
    const fn for_opcode(op: Op) -> Self {
        const fn within(op: Op, first: Op, last: Op) -> bool {
            first.0 <= op.0 && op.0 <= last.0
        }
        let (source, flags) = match op {
            Op::Load => (Word::Third, READ),
            Op::Store => (Word::First, WRITE),
            _ if passes_on(op) => (Word::Third, NAMED),
            Op::ExtInst => (Word::Third, IDLE),
            // These matter only if they return or make a carrier. Word 1 is the returned value, or the result type.
            Op::ReturnValue | Op::Variable | Op::FunctionParameter | Op::CompositeConstruct | Op::CompositeInsert
            | Op::Select | Op::Phi => (Word::First, FOLLOWED),
            // These never take a pointer, a handle or a function.
            Op::Undef | Op::Line | Op::NoLine | Op::Function | Op::FunctionEnd | Op::Transpose | Op::ControlBarrier
            | Op::MemoryBarrier | Op::Unreachable => (Word::First, NONE),
            _ if within(op, Op::VectorExtractDynamic, Op::VectorShuffle)
                || within(op, Op::ConvertFToU, Op::QuantizeToF16)
                || within(op, Op::SNegate, Op::LogicalNot)
                || within(op, Op::IEqual, Op::EndStreamPrimitive)
                || within(op, Op::LoopMerge, Op::Return) => (Word::First, NONE),
            _ => return Self::ALWAYS,
        };
        Self { source, flags, expected: flags & IDLE, result_mask: if passes_on(op) { u32::MAX } else { 0 } }
    }
}

/// Whether the result of `op` is its first operand, or a part of that.
pub(super) const fn passes_on(op: Op) -> bool {
    op.is_typed_access_chain() || matches!(op, Op::CompositeExtract | Op::CopyObject | Op::Bitcast)
}
