//! One instruction on its way from a method to an [`Emit`](crate::Emit), and what its opcode says about it.

use crate::{AnyId, Encoder, Error, IdKind, Op, Operands, Problem, TypeId};
use spirvkit_core::grammar::word;
use spirvkit_core::{Placement, Section};

/// An instruction whose result has no id yet, and whose operands are not yet encoded.
///
/// See the [example of `Emit`](crate::Emit).
#[derive(Debug)]
pub struct Instruction<O> {
    pub(crate) head: Head,
    pub(crate) result_type: Option<TypeId>,
    pub(crate) operands: O,
}

/// What is known of an instruction apart from its operands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Head {
    pub op: Op,
    pub placement: Placement,
    /// Whether an equal declaration can stand in for it.
    pub is_shared: bool,
    pub result: Option<IdKind>,
    /// Zero if there is no result.
    pub result_word: u8,
    pub chosen_id: Option<AnyId>,
    /// Whether a shorthand emits it beside the instruction that was asked for, so that no change is meant for it.
    pub is_supporting: bool,
    /// Whether its literal is a signed integer, which is never meant as the bits of a float.
    pub has_signed_literal: bool,
}

impl Head {
    /// What follows from the opcode. Each generated method computes this at compile time.
    pub(crate) const fn of(op: Op, result: Option<IdKind>, is_typed: bool) -> Self {
        let is_type = matches!(result, Some(IdKind::Type));
        let placement = match op {
            Op::Undef
            | Op::PoisonKHR
            | Op::ConstantPipeStorage
            | Op::TypeStructContinuedINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL => Placement::In(Section::Globals),
            Op::MemoryModel => Placement::In(Section::MemoryModel),
            _ if is_type => Placement::In(Section::Globals),
            _ => Placement::of(op),
        };
        let is_shared = match op {
            // Each of these has an identity of its own, which decorations or the host tell apart.
            Op::TypeStruct | Op::TypeNodePayloadArrayAMDX | Op::SpecConstantStringAMDX | Op::AsmINTEL => false,
            Op::String | Op::Undef | Op::PoisonKHR | Op::TypeForwardPointer => true,
            _ if op.is_constant() => !op.is_spec_constant(),
            _ if is_type || op.is_decoration() => true,
            _ => matches!(placement, Placement::In(section) if section as u8 <= Section::Modes as u8),
        };
        let result_word = match result {
            None => 0,
            Some(_) if is_typed => word::RESULT as u8,
            Some(_) => word::RESULT_WITHOUT_TYPE as u8,
        };
        Self {
            op,
            placement,
            is_shared,
            result,
            result_word,
            chosen_id: None,
            is_supporting: false,
            has_signed_literal: false,
        }
    }
}

impl<O: Operands> Instruction<O> {
    /// Its opcode.
    #[inline]
    pub fn op(&self) -> Op {
        self.head.op
    }

    /// Where it may stand. Unlike [`Placement::of`], this puts `OpUndef` and the types of every extension among the
    /// globals.
    #[inline]
    pub fn placement(&self) -> Placement {
        self.head.placement
    }

    /// Whether an instruction with the same words, apart from the result, can stand in for it.
    #[inline]
    pub fn is_shared(&self) -> bool {
        self.head.is_shared
    }

    /// The word that holds its result, if it has one.
    #[inline]
    pub fn result_word(&self) -> Option<usize> {
        self.head.result.map(|_| self.head.result_word.into())
    }

    /// The id that the caller chose with [`with_id`](crate::Shorthands::with_id).
    #[inline]
    pub fn chosen_id(&self) -> Option<AnyId> {
        self.head.chosen_id
    }

    /// Appends its words to `words`, with `result` as its result if it has one, and returns the number of the highest
    /// id that it uses.
    ///
    /// # Errors
    ///
    /// If it is too long, a string holds a NUL, or optional operands leave a gap. `words` is then as it was.
    #[inline(always)]
    pub fn encode(self, result: AnyId, words: &mut Vec<u32>) -> Result<u32, Error> {
        let (op, start) = (self.head.op, words.len());
        // The first word is filled in once the count is known.
        match self.result_type {
            Some(ty) => words.extend_from_slice(&[0, ty.get(), result.get()]),
            None if self.head.result.is_some() => words.extend_from_slice(&[0, result.get()]),
            None => words.push(0),
        }
        let mut encoder = Encoder::new(words);
        self.operands.encode(&mut encoder);
        let problem = match (encoder.finish(), words.len() - start) {
            (Ok(highest_id), count @ ..=word::MAX_COUNT) => {
                words[start] = word::first(op, count);
                return Ok(highest_id.max(self.result_type.map_or(0, TypeId::get)));
            }
            (outcome, _) => outcome.err().unwrap_or(Problem::TooLong),
        };
        words.truncate(start);
        Err(problem.at(op))
    }
}
