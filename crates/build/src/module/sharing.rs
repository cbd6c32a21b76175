//! Declares each type, constant, capability and decoration once, by hash-consing.
//!
//! A declaration is encoded first, and then looked up by its words apart from its result. If an equal one exists, the
//! new words are dropped and the earlier id is returned. The table holds positions in the sections, so it copies no
//! words.
//!
//! Decorations change what an array or a struct is, so each of those counts its [`Holders`]. Decorating one takes it
//! out of sharing, and is an error if it has been shared already.

use super::{Builder, Holders, Record};
use crate::instruction::Head;
use crate::{AnyId, IdKind, Op, Problem, TypeId};
use hashbrown::{DefaultHashBuilder, HashTable};
use spirvkit_core::Section;
use spirvkit_core::grammar::word;
use std::hash::{BuildHasher, Hasher};

/// The instructions that can stand in for later ones.
#[derive(Clone, Debug)]
pub(super) struct Shared {
    entries: HashTable<Entry>,
    hasher: DefaultHashBuilder,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    hash: u32,
    /// Its position in its section.
    start: u32,
    section: Section,
}

impl Shared {
    pub(super) fn new() -> Self {
        Self { entries: HashTable::with_capacity(56), hasher: DefaultHashBuilder::default() }
    }

    /// Hashes an instruction, apart from the result at word `result` if that is not 0.
    #[inline]
    fn hash(&self, words: &[u32], result: usize) -> u32 {
        let word = |at: usize| u128::from(words.get(at).copied().unwrap_or(0));
        let mut hasher = self.hasher.build_hasher();
        // The result type is word 1 if the result is word 2. Otherwise this takes word 0 again, which does no harm.
        let result_type = word(result / 2);
        // Most declarations fit in these four words, which take one multiplication.
        hasher.write_u128(word(0) | result_type << 32 | word(result + 1) << 64 | word(result + 2) << 96);
        if let Some(rest @ [_, ..]) = words.get(result + 3..) {
            hasher.write(bytemuck::cast_slice(rest));
        }
        hasher.finish() as u32
    }

    pub(super) fn clear(&mut self) {
        self.entries.clear();
    }
}

/// Makes 64 bits of a hash. `hashbrown` takes the bucket from the lowest bits, and its tag from the highest.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Whether `stored` starts with the instruction `words`, apart from the result at word `result` if that is not 0.
#[inline]
fn same(words: &[u32], stored: &[u32], result: usize) -> bool {
    // The first word holds the length.
    words[0] == stored[0] && words.iter().zip(stored).enumerate().all(|(at, (a, b))| at == result || a == b)
}

fn is_aggregate(op: Op) -> bool {
    matches!(op, Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct)
}

impl Builder {
    /// Moves the instruction at `start` to `section`, unless an equal one there can stand in for it.
    #[inline(never)]
    pub(super) fn declare(&mut self, head: &Head, start: usize, section: Section) -> Result<Option<AnyId>, Problem> {
        if head.has_signed_literal {
            self.check_not_float(start)?;
        }
        // An instruction of the greatest length may be continued, so that its own words do not identify it.
        if !head.is_shared || self.code.len() - start == word::MAX_COUNT {
            return self.add(head, start, section, Holders::Exclusive);
        }
        let words = &self.code[start..];
        let stored = &self.sections[section as usize];
        let result = usize::from(head.result_word);
        let position = stored.len() as u32;
        let hash = self.shared.hash(words, result);
        let is_equal = |entry: &Entry| {
            entry.hash == hash && entry.section == section && same(words, &stored[entry.start as usize..], result)
        };
        let Some(entry) = self.shared.entries.find_mut(widen(hash), is_equal) else {
            let id = self.add(head, start, section, Holders::One)?;
            let entry = Entry { hash, start: position, section };
            self.shared.entries.insert_unique(widen(hash), entry, |entry| widen(entry.hash));
            return Ok(id);
        };
        // The caller has handed out the chosen id, so an older declaration cannot stand in.
        if head.chosen_id.is_some() {
            return self.add(head, start, section, Holders::Exclusive);
        }
        let id = head.result.and(AnyId::new(stored[entry.start as usize + result]));
        if is_aggregate(head.op) {
            match id.and_then(|id| self.records.get_mut(id.get() as usize)) {
                Some(Record::Type { holders: Holders::Exclusive, .. }) => {
                    // The equal type has been decorated, so the new one takes its entry. Adding a type cannot fail.
                    entry.start = position;
                    return self.add(head, start, section, Holders::One);
                }
                Some(Record::Type { holders, .. }) => *holders = Holders::Many,
                _ => {}
            }
        }
        self.code.truncate(start);
        Ok(id)
    }

    /// Moves the instruction at `start` to the end of `section`.
    fn add(&mut self, head: &Head, start: usize, section: Section, holders: Holders) -> Result<Option<AnyId>, Problem> {
        let position = self.sections[section as usize].len();
        match head.op {
            Op::Constant | Op::SpecConstant => self.check_literal(start)?,
            Op::MemoryModel if position != 0 => return Err(Problem::SecondMemoryModel),
            Op::ExtInstImport => self.imports.add_instruction(&self.code[start..]),
            op if section == Section::Annotations && op.is_decoration() => self.claim_targets(op, start)?,
            _ => {}
        }
        let id = self.define(head)?;
        if let (Some(id), Some(IdKind::Type)) = (id, head.result) {
            self.set_record(id, Record::Type { start: position as u32, holders });
        }
        self.move_to(section, start);
        Ok(id)
    }

    /// Refuses the constant at `start` if it is a float whose signed literal would be taken for its bits.
    fn check_not_float(&self, start: usize) -> Result<(), Problem> {
        let &[_, ty, _, ref literal @ ..] = &self.code[start..] else { return Ok(()) };
        let is_float = self.type_op(ty) == Op::TypeFloat;
        match TypeId::new(ty) {
            Some(ty) if is_float && literal.iter().any(|&word| word != 0) => Err(Problem::IntegerForFloat(ty)),
            _ => Ok(()),
        }
    }

    /// Refuses the constant at `start` unless its literal has the width of its type, and is within its range.
    fn check_literal(&self, start: usize) -> Result<(), Problem> {
        const SIGNED: u32 = 1;
        let ty = self.code[start + word::RESULT_TYPE];
        let literal = &self.code[start + word::Constant::VALUE..];
        let fits = match (self.type_op(ty), self.type_words(ty), literal) {
            // A narrow signed integer fills its word with its sign, and any other number with zeros.
            (Op::TypeInt, &[_, _, width @ 1..32, SIGNED], &[bits]) => {
                matches!(bits.cast_signed() >> (width - 1), 0 | -1)
            }
            (Op::TypeInt | Op::TypeFloat, &[_, _, width, ..], _) => {
                width.div_ceil(32) as usize == literal.len() && literal[0].unbounded_shr(width) == 0
            }
            _ => false,
        };
        TypeId::new(ty).filter(|_| !fits).map_or(Ok(()), |ty| Err(Problem::LiteralWidth(ty)))
    }

    /// Keeps later calls from being given an array or struct that the decoration at `start` changes.
    fn claim_targets(&mut self, op: Op, start: usize) -> Result<(), Problem> {
        let group_targets = start + word::GroupDecorate::TARGETS..self.code.len();
        let only_target = start + word::Decorate::TARGET;
        let targets = match op {
            Op::GroupDecorate => group_targets.step_by(1),
            // A member follows each struct.
            Op::GroupMemberDecorate => group_targets.step_by(2),
            _ => (only_target..only_target + 1).step_by(1),
        };
        for word in targets {
            let is_changed = |ty: &TypeId| is_aggregate(self.type_op(ty.get()));
            let Some(ty) = TypeId::new(self.code[word]).filter(is_changed) else { continue };
            match &mut self.records[ty.get() as usize] {
                Record::Type { holders: Holders::Many, .. } => return Err(Problem::SharedType(ty)),
                Record::Type { holders, .. } => *holders = Holders::Exclusive,
                Record::None | Record::Reserved => {}
            }
        }
        Ok(())
    }
}
