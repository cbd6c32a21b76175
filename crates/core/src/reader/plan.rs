//! The grammar boiled down to a few masks for each entry, which clear most instructions without decoding them.
//!
//! A plan only ever accepts. Whatever it does not cover goes to the operand decoder, which also words the errors.

use crate::grammar::{Category, Entry, EntryId, EntrySet, Op, OperandKind, Quantifier, Table};
use crate::inst::string_length;
use crate::{Id, Module};

/// The shape of an instruction, or of an enumerant with its parameters. Word 0 holds the opcode or the enumerant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    /// A bit for each word count at which it is complete, taking the special operand as one word.
    lengths: u32,
    /// A bit for each word that uses an id.
    uses: u32,
    pub entry: Option<EntryId>,
    /// The word of the first operand that is neither an id nor a plain literal. The masks stop at a second one.
    special_word: u8,
    special: Special,
    /// The word that holds the result id, or zero.
    pub result: u8,
    /// Whether the index records more of it than its result.
    pub indexed: bool,
}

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
static BY_OPCODE: [Plan; 404] = {
    let mut plans = [Plan::UNKNOWN; 404];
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
        uses: 0,
        entry: None,
        special_word: u8::MAX,
        special: Special::Other,
        result: 0,
        indexed: false,
    };

    #[inline(always)]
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
                _ if plan.special_word != u8::MAX => break,
                (kind, _) => (plan.special_word, plan.special) = (word as u8, Special::of(kind)),
            }
            if !matches!(spec.quantifier, Quantifier::Repeated) {
                operands = rest;
            }
            word += 1;
        }
        plan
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
        let is_plain = count <= self.special_word.into();
        let uses = if is_plain { self.uses_at(count) } else { self.special_uses(module, entries, rest, count) }?;
        let mut ids = (uses | 1 << self.result) & !1;
        // The first few words are tested together, with no loop to mispredict.
        if let Some(&[_, a, b, c, d]) = rest.first_chunk() {
            let zeros =
                u32::from(a == 0) << 1 | u32::from(b == 0) << 2 | u32::from(c == 0) << 3 | u32::from(d == 0) << 4;
            ids &= zeros | !0x1f;
        }
        while ids != 0 {
            if rest[ids.trailing_zeros() as usize] == 0 {
                return None;
            }
            ids &= ids - 1;
        }
        Some(uses)
    }

    #[inline(always)]
    fn uses_at(&self, count: usize) -> Option<u32> {
        let length = 1u32.checked_shl(count as u32).filter(|length| self.lengths & length != 0)?;
        Some(self.uses & (length - 1))
    }

    #[inline(always)]
    fn special_uses(&self, module: &Module<'_>, entries: &mut EntrySet, rest: &[u32], count: usize) -> Option<u32> {
        let own = &rest[..count];
        let (mut plan, mut start, mut uses) = (self, 0, 0);
        loop {
            let (count, word) = (own.len() - start, usize::from(plan.special_word));
            let shifted = move |more: u32| Some(uses | more << start).filter(|_| own.len() <= 32 || start == 0);
            let Some(operand @ &[value, ..]) = own.get(start + word..) else {
                return shifted(plan.uses_at(count)?);
            };
            // The uses so far, if the special operand can be the last.
            let if_last = plan.uses_at(word + 1);
            let table = match plan.special {
                Special::Mask(_) if value == 0 => return shifted(plan.uses_at(count)?),
                Special::Enumerant(table) | Special::Mask(table) => table,
                Special::Extended => Table::of_set(module.ext_set(Id(*own.get(3)?))?),
                Special::String => {
                    // What follows the string is where the masks have it, once its further words are taken out.
                    let further = string_length(&rest[start + word..])? / 4;
                    if further + 1 == operand.len() {
                        return shifted(if_last?);
                    }
                    let packed =
                        plan.uses_at(count.checked_sub(further)?).filter(|_| further < operand.len() && count <= 32)?;
                    let before = (1 << word) - 1;
                    return shifted(packed & before | (packed & !before) << further);
                }
                Special::Number => {
                    let ty = module.ty(Id(own[1]));
                    let fits =
                        matches!(ty.op, Op::TypeInt | Op::TypeFloat) && ty.width.div_ceil(32) as usize == operand.len();
                    return shifted(if_last.filter(|_| fits)?);
                }
                Special::Other => return None,
            };
            let entry = table.id_by_value(value)?;
            entries.insert(entry);
            let inner = &BY_ENTRY[entry.index()];
            // Without parameters, an enumerant is as good as a literal.
            if inner.lengths == 1 << 1 && !matches!(plan.special, Special::Extended) {
                return shifted(plan.uses_at(count)?);
            }
            (uses, plan, start) = (shifted(if_last?)?, inner, start + word);
        }
    }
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
