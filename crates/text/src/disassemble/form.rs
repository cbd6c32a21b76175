//! Each core opcode's grammar boiled down, so that most instructions print without operand-by-operand decoding.

use spirvkit_core::grammar::{Category, Entry, Op, OperandKind, OperandSpec, Quantifier, Table};

/// The shape of an instruction: a run of ids, then a run of integers, then the rest.
#[derive(Clone, Copy)]
pub(super) struct Form {
    /// The opcode's name, padded so that one fixed copy prints it.
    pub(super) name: [u8; 32],
    pub(super) name_length: u8,
    /// The word that holds the result, or zero.
    pub(super) result: u8,
    /// The first word that is not an id.
    pub(super) ids_end: u16,
    /// The first word that is in neither run. A run that repeats to the end of the instruction ends at `u16::MAX`.
    pub(super) plain_end: u16,
    pub(super) rest: Rest,
}

/// What follows the ids and the integers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rest {
    String,
    /// A literal of the result type.
    Number,
    /// It starts with an enumerant or a mask from this table.
    Named(Table),
    /// It starts with an instruction of the set that the last id names.
    Extended,
    Other,
}

static FORMS: [Option<Form>; Op::DENSE_LIMIT] = {
    let mut forms = [None; Op::DENSE_LIMIT];
    let mut opcode = 0;
    while opcode < Op::DENSE_LIMIT {
        if let Some(entry) = Op(opcode as u32).entry() {
            forms[opcode] = Form::compute(entry);
        }
        opcode += 1;
    }
    forms
};

impl Form {
    #[inline]
    pub(super) fn of(op: Op) -> Option<&'static Self> {
        FORMS.get(op.0 as usize)?.as_ref()
    }

    const fn compute(entry: &Entry) -> Option<Self> {
        let mut name = [0; 32];
        let Some((used, _)) = name.split_at_mut_checked(entry.name().len()) else { return None };
        used.copy_from_slice(entry.name().as_bytes());
        let mut operands = entry.operands();
        let mut result = 0;
        let mut ids_end = 1;
        let mut end = 1;
        while let [spec, rest @ ..] = operands {
            let is_id =
                matches!(spec.kind, OperandKind::PairIdRefIdRef) || matches!(spec.kind.category(), Category::Id);
            let continues_ids = is_id && ids_end == end;
            if !continues_ids && !matches!(spec.kind, OperandKind::LiteralInteger) {
                break;
            }
            if matches!(spec.kind, OperandKind::IdResult) {
                result = end as u8;
            }
            end = if matches!(spec.quantifier, Quantifier::Repeated) { u16::MAX } else { end + 1 };
            if continues_ids {
                ids_end = end;
            }
            operands = rest;
        }
        let rest = match operands {
            [OperandSpec { kind: OperandKind::LiteralString, .. }] => Rest::String,
            [OperandSpec { kind: OperandKind::LiteralContextDependentNumber, .. }] => Rest::Number,
            [OperandSpec { kind: OperandKind::LiteralExtInstInteger, .. }, ..] => Rest::Extended,
            [spec, ..] if matches!(spec.kind.category(), Category::ValueEnum | Category::BitEnum) => {
                Rest::Named(Table::of_kind(spec.kind))
            }
            _ => Rest::Other,
        };
        Some(Self { name, name_length: entry.name().len() as u8, result, ids_end, plain_end: end, rest })
    }
}
