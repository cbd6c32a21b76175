//! The messages that say why an instruction cannot be read.

use super::rules;
use crate::grammar::{Category, Op, OperandKind, word};
use crate::operands::Malformed;
use crate::{Diagnostic, Id, Inst, Module, Place, Quoted, Related, Rule};

/// After this many, the rest of a module is probably not SPIR-V at all.
const MOST_FAULTS: usize = 100;

impl Module<'_> {
    pub(crate) fn add_fault(&mut self, rule: &'static Rule, place: Place, message: String) -> Option<&mut Diagnostic> {
        // The first of each rule is kept even then, so that a caller can tell which kinds of fault there are.
        if self.faults.len() >= MOST_FAULTS && self.faults.iter().any(|fault| std::ptr::eq(fault.rule, rule)) {
            self.faults.omitted += 1;
            return None;
        }
        self.faults.list.push(Diagnostic::new(rule, Some(place), message));
        self.faults.list.last_mut()
    }

    #[cold]
    pub(super) fn bad_word_count(&mut self, inst: Inst<'_>) {
        let op = inst.op();
        let count = word::count(inst.rest()[0]);
        let left = inst.rest().len();
        let message = match count {
            0 if inst.rest().iter().all(|&word| word == 0) => {
                format!("a word count is zero: the module ends with {} bytes of padding", left * 4)
            }
            0 => "an instruction has a word count of zero".to_owned(),
            _ => format!(
                "the module is truncated: `{op}` has a word count of {count}, which runs past the end by {}",
                count - left
            ),
        };
        self.add_fault(&rules::WORD_COUNT, inst.into(), message);
    }

    #[cold]
    pub(super) fn duplicate_id(&mut self, inst: Inst<'_>, word: usize, first: Place) {
        let message = format!("{} is defined a second time", inst.id(word));
        if let Some(fault) = self.add_fault(&rules::DUPLICATE_ID, inst.at(word), message) {
            fault.related.push(Related { place: first, message: "first defined here".to_owned() });
        }
    }

    #[cold]
    pub(super) fn unknown_import(&mut self, inst: Inst<'_>) {
        let message =
            format!("{} is not a known extended instruction set", Quoted(inst.string(word::ExtInstImport::NAME)));
        self.add_fault(&rules::IMPORT, inst.at(word::ExtInstImport::NAME), message);
    }

    /// Reports `problem`, unless it only follows from a definition that is already reported.
    #[cold]
    pub(super) fn malformed(&mut self, inst: Inst<'_>, word: usize, problem: Malformed) {
        let (op, value) = (inst.op(), inst.word(word));
        let is_reported =
            |id: Id| self.definition(id).is_some_and(|def| def.index() < inst.index() && !self.is_decoded(def));
        let mut word = word;
        let (rule, message) = match problem {
            Malformed::UnknownOpcode => (&rules::UNKNOWN, format!("opcode {op} is unknown")),
            Malformed::UnknownEnumerant(kind) => (&rules::UNKNOWN, unknown_enumerant(kind, value)),
            Malformed::UnknownExtended(set) => (&rules::UNKNOWN, format!("{} has no instruction {value}", set.name())),
            Malformed::UnknownSpecConstantOp => {
                (&rules::OPERANDS, format!("`OpSpecConstantOp` cannot evaluate `{}`", Op(value)))
            }
            Malformed::Missing(spec) => (&rules::OPERANDS, format!("`{op}` ends before its `{}` operand", spec.name())),
            Malformed::Extra => {
                (&rules::OPERANDS, format!("`{op}` has {} words, but its operands end after {word}", inst.word_count()))
            }
            Malformed::Unterminated => (&rules::OPERANDS, format!("the string in `{op}` has no terminating zero byte")),
            Malformed::ShortNumber { width } => {
                (&rules::OPERANDS, format!("`{op}` ends in the middle of a literal of {width} bits"))
            }
            Malformed::ZeroId(spec) => {
                (&rules::ZERO_ID, format!("`{}` of `{op}` is 0, which is not an id", spec.name()))
            }
            Malformed::NotASet => {
                word = word::ExtInst::SET;
                let set = inst.id(word);
                if is_reported(set) {
                    return;
                }
                (&rules::IMPORT, format!("`Set` must be an earlier `OpExtInstImport`, but {set} is not"))
            }
            Malformed::NoNumericType => {
                let needed;
                (word, needed) = match op {
                    Op::Switch => (word::Switch::SELECTOR, "scalar integer value"),
                    _ => (word::RESULT_TYPE, "integer or float type"),
                };
                let found = inst.id(word);
                if is_reported(found) {
                    return;
                }
                (&rules::LITERAL_TYPE, format!("`{op}` needs an earlier {needed}, but {found} is not one"))
            }
        };
        self.add_fault(rule, inst.at(word), message);
    }
}

fn unknown_enumerant(kind: OperandKind, value: u32) -> String {
    match kind.category() {
        Category::BitEnum => format!("the `{}` mask {value:#x} has an unknown bit", kind.name()),
        _ => format!("{value} is not a known `{}`", kind.name()),
    }
}
