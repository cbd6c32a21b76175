//! The grammar boiled down to a few masks for each entry, which clear most instructions without decoding them.
//!
//! Most operands are one word that is an id or a plain literal. For those, a [`Plan`] needs only two masks with a bit
//! for each word: the word counts at which the instruction may end, and the words that are ids and so must not be zero.
//!
//! A plan also covers one *special* operand: an enumerant, a mask, a string, a typed number or the number of an
//! extended instruction. If that brings parameters, they are checked by the plan of the entry that it names, with the
//! special operand in the role of word 0. One more enumerant without parameters may come before it, as in
//! `OpEntryPoint`.
//!
//! A plan only ever accepts. Whatever it does not cover goes to the operand decoder, which also reports the errors.

use crate::grammar::{Category, Entry, EntryId, EntrySet, Op, OperandKind, Quantifier, Table, word};
use crate::inst::string_length;
use crate::{Id, Module};

/// `Plan::special_word` of a plan that has no special operand.
const NO_SPECIAL: u8 = u8::MAX;
/// The most words that a mask can describe.
const MOST_WORDS: usize = u32::BITS as usize;

/// The shape of an instruction, or of an enumerant with its parameters. Word 0 holds the opcode or the enumerant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    /// A bit for each word count at which it is complete, taking the special operand as one word.
    lengths: u32,
    /// Those of `lengths` at which it only makes a typed value from ids and plain literals.
    computation_lengths: u32,
    /// A bit for each word that uses an id.
    uses: u32,
    pub entry: Option<EntryId>,
    /// The word and table of an enumerant that comes before the special operand. It must have no parameters.
    leading: Option<(u8, Table)>,
    /// The word of one operand that is neither an id nor a plain literal. The masks stop before a second such.
    special_word: u8,
    special: Special,
    /// The word that holds the result id, or zero.
    pub result: u8,
    /// Whether the index records more about it than its result.
    pub indexed: bool,
}

/// What the special operand is.
#[derive(Clone, Copy, Debug)]
enum Special {
    Enumerant(Table),
    Mask(Table),
    Extended,
    String,
    Number,
    Other,
}

static BY_ENTRY: [Plan; Entry::all().len()] = {
    let mut plans = [Plan::UNKNOWN; Entry::all().len()];
    let mut index = 0;
    while index < plans.len() {
        plans[index] = Plan::compute(&Entry::all()[index]);
        index += 1;
    }
    plans
};

/// The core opcodes, which nearly all instructions have, need no look-up in the grammar.
static BY_OPCODE: [Plan; Op::DENSE_LIMIT] = {
    let mut plans = [Plan::UNKNOWN; Op::DENSE_LIMIT];
    let mut opcode = 0;
    while opcode < plans.len() {
        plans[opcode] = *Plan::look_up(Op(opcode as u32));
        opcode += 1;
    }
    plans
};

impl Plan {
    const UNKNOWN: Self = Self {
        lengths: 0,
        computation_lengths: 0,
        uses: 0,
        entry: None,
        leading: None,
        special_word: NO_SPECIAL,
        special: Special::Other,
        result: 0,
        indexed: false,
    };

    #[inline]
    pub(crate) fn of(op: Op) -> &'static Self {
        BY_OPCODE.get(op.0 as usize).unwrap_or_else(|| Self::look_up(op))
    }

    #[cold]
    const fn look_up(op: Op) -> &'static Self {
        match Op::table().id_by_value(op.0) {
            Some(id) => &BY_ENTRY[id.index()],
            None => &Self::UNKNOWN,
        }
    }

    const fn compute(entry: &Entry) -> Self {
        let indexed = matches!(entry.table(), Table::OPCODES) && super::is_indexed(Op(entry.value()));
        let mut plan = Self { entry: entry.table().id_by_value(entry.value()), indexed, ..Self::UNKNOWN };
        let (mut operands, mut word) = (entry.operands(), 1);
        while word < u32::BITS {
            let [spec, rest @ ..] = operands else {
                plan.lengths |= 1 << word;
                break;
            };
            if !matches!(spec.quantifier, Quantifier::One) {
                plan.lengths |= 1 << word;
            }
            match (spec.kind, spec.kind.category()) {
                (OperandKind::IdResult, _) => plan.result = word as u8,
                (OperandKind::PairIdRefIdRef, _) | (_, Category::Id) => plan.uses |= 1 << word,
                (OperandKind::LiteralInteger | OperandKind::LiteralFloat, _) => {}
                (kind, _) => {
                    match (plan.leading, plan.special) {
                        _ if plan.special_word == NO_SPECIAL => {}
                        (None, Special::Enumerant(table)) => plan.leading = Some((plan.special_word, table)),
                        _ => break,
                    }
                    (plan.special_word, plan.special) = (word as u8, Special::of(kind));
                }
            }
            if !matches!(spec.quantifier, Quantifier::Repeated) {
                operands = rest;
            }
            word += 1;
        }
        if plan.result as usize == word::RESULT && !indexed && plan.leading.is_none() {
            // An optional special operand, such as the memory operands of a load, may be absent from a computation.
            let without_special =
                if plan.special_word == NO_SPECIAL { u32::MAX } else { u32::MAX >> (31 - plan.special_word) };
            plan.computation_lengths = plan.lengths & without_special;
        }
        plan
    }

    /// The entry and `Record::uses` of the instruction that is the first `count` words of `rest`, if it is well formed
    /// and only makes a typed value from ids and plain literals.
    #[inline]
    pub(super) fn computation(op: Op, rest: &[u32], count: usize) -> Option<(EntryId, u32)> {
        let plan = BY_OPCODE.get(op.0 as usize)?;
        let length = 1u32.checked_shl(count as u32).filter(|length| plan.computation_lengths & length != 0)?;
        let uses = plan.uses & (length - 1);
        plan.entry.filter(|_| !has_zero(rest, uses | 1 << word::RESULT)).map(|entry| (entry, uses))
    }

    /// The `Record::uses` of the instruction that is the first `count` words of `rest`, if plans alone show that it is
    /// well formed. The enumerants that it names are added to `entries`.
    #[inline(always)]
    pub(super) fn uses_if_ordinary(
        &self,
        module: &Module<'_>,
        entries: &mut EntrySet,
        rest: &[u32],
        count: usize,
    ) -> Option<u32> {
        let uses = self.uses(module, entries, rest, count)?;
        // Without a result, the bit that this sets is that of word 0, which is no id.
        let ids = (uses | 1 << self.result) & !1;
        (!has_zero(rest, ids)).then_some(uses)
    }

    /// The words that use ids, if the instruction may end after `count` words.
    #[inline]
    fn uses_at(&self, count: usize) -> Option<u32> {
        let length = 1u32.checked_shl(count as u32).filter(|length| self.lengths & length != 0)?;
        Some(self.uses & (length - 1))
    }

    /// The words that use ids, if the instruction has a valid length and a valid special operand.
    ///
    /// It has no loop, so that it folds to the one path that a known opcode takes.
    #[inline(always)]
    fn uses(&self, module: &Module<'_>, entries: &mut EntrySet, rest: &[u32], count: usize) -> Option<u32> {
        let (own, word) = (&rest[..count], usize::from(self.special_word));
        if let Some((word, table)) = self.leading
            && let Some(&value) = own.get(usize::from(word))
        {
            entries.insert(table.id_by_value(value).filter(|entry| BY_ENTRY[entry.index()].is_bare())?);
        }
        let Some(operand @ &[value, ..]) = own.get(word..) else { return self.uses_at(count) };
        // The uses, if the special operand can be the last.
        let if_last = self.uses_at(word + 1);
        let table = match self.special {
            Special::Mask(_) if value == 0 => return self.uses_at(count),
            Special::Enumerant(table) | Special::Mask(table) => table,
            Special::Extended => Table::of_set(module.ext_set(Id(*own.get(word::ExtInst::SET)?))?),
            Special::String => {
                // The masks count the string as one word, so the bits of what follows it move up by its further words.
                let further = string_length(&rest[word..])? / 4;
                if further + 1 == operand.len() {
                    return if_last;
                }
                let packed = self
                    .uses_at(count.checked_sub(further)?)
                    .filter(|_| further < operand.len() && count <= MOST_WORDS)?;
                let before = (1 << word) - 1;
                return Some(packed & before | (packed & !before) << further);
            }
            Special::Number => {
                let ty = module.ty(Id(own[word::RESULT_TYPE]));
                let fits =
                    matches!(ty.op, Op::TypeInt | Op::TypeFloat) && ty.width.div_ceil(32) as usize == operand.len();
                return if_last.filter(|_| fits);
            }
            Special::Other => return None,
        };
        let entry = table.id_by_value(value)?;
        entries.insert(entry);
        let inner = &BY_ENTRY[entry.index()];
        // Without parameters, an enumerant is as good as a literal, and other operands can follow it.
        let has_later_operands = self.lengths >> word >> 2 != 0;
        if has_later_operands && inner.is_bare() && !matches!(self.special, Special::Extended) {
            return self.uses_at(count);
        }
        let before = if_last.filter(|_| count <= MOST_WORDS)?;
        let parameters = if inner.special_word == NO_SPECIAL {
            inner.uses_at(operand.len())
        } else {
            inner.nested_uses(module, entries, &rest[word..], operand.len())
        };
        Some(before | parameters? << word)
    }

    /// [`uses`](Self::uses) out of line, since a function that is always inlined cannot call itself.
    #[inline(never)]
    fn nested_uses(&self, module: &Module<'_>, entries: &mut EntrySet, rest: &[u32], count: usize) -> Option<u32> {
        self.uses(module, entries, rest, count)
    }

    /// Whether it is an enumerant without parameters.
    #[inline]
    fn is_bare(&self) -> bool {
        self.lengths == 1 << 1 && self.special_word == NO_SPECIAL
    }
}

/// Whether any of the `words` that have a bit in `chosen` is zero.
#[inline]
fn has_zero(words: &[u32], mut chosen: u32) -> bool {
    // The first few are tested together, with no loop to mispredict.
    if let Some([_, first @ ..]) = words.first_chunk::<9>() {
        const BITS: [u32; 8] = [1 << 1, 1 << 2, 1 << 3, 1 << 4, 1 << 5, 1 << 6, 1 << 7, 1 << 8];
        // A word that is not chosen gets its bit set, and so does not count as zero.
        let is_chosen_zero = |(word, bit): (&u32, u32)| word | (bit & !chosen) == 0;
        if first.iter().zip(BITS).map(is_chosen_zero).fold(false, |any, is_zero| any | is_zero) {
            return true;
        }
        chosen &= u32::MAX << 9;
    }
    while chosen != 0 {
        if words[chosen.trailing_zeros() as usize] == 0 {
            return true;
        }
        chosen &= chosen - 1;
    }
    false
}

impl Special {
    const fn of(kind: OperandKind) -> Self {
        match (kind, kind.category()) {
            (_, Category::ValueEnum) => Self::Enumerant(Table::of_kind(kind)),
            (_, Category::BitEnum) => Self::Mask(Table::of_kind(kind)),
            (OperandKind::LiteralExtInstInteger, _) => Self::Extended,
            (OperandKind::LiteralString, _) => Self::String,
            (OperandKind::LiteralContextDependentNumber, _) => Self::Number,
            _ => Self::Other,
        }
    }
}
