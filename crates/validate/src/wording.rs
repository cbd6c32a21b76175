//! The names by which messages refer to instructions and their operands.

use crate::prelude::*;
use crate::signature::operation;
use std::cell::{Cell, RefCell};

/// A cache of the operands of the instruction that the last message was about. Without it, an instruction with a fault
/// in each of thousands of operands would be decoded again for each.
#[derive(Default)]
pub(crate) struct LastDecoded {
    position: Cell<Option<u32>>,
    operands: RefCell<Vec<Described>>,
}

#[derive(Clone, Copy)]
struct Described {
    word: usize,
    name: &'static str,
    is_use: bool,
}

impl Context<'_> {
    /// The name of an instruction, or of the extended instruction or constant operation that it names.
    #[cold]
    pub(crate) fn name_of(&self, inst: Inst) -> &'static str {
        let extended =
            self.ext_set_of(inst).and_then(|set| Table::of_set(set).by_value(inst.word(word::ExtInst::INSTRUCTION)));
        extended.or(operation(inst).entry()).map_or("?", Entry::name)
    }

    /// The specification's name for the operand at `word`. A parameter without one takes its enumerant's.
    #[cold]
    pub(crate) fn operand_name(&self, inst: Inst, word: usize) -> &'static str {
        self.operand_at(inst, word).map_or("operand", |operand| operand.name)
    }

    /// The id that the operand at `word` uses, unless it is a literal or the result.
    #[cold]
    pub(crate) fn used_at(&self, inst: Inst, word: usize) -> Option<Id> {
        self.operand_at(inst, word).filter(|operand| operand.is_use).map(|_| inst.id(word))
    }

    fn operand_at(&self, inst: Inst, word: usize) -> Option<Described> {
        let LastDecoded { position, operands } = &self.state.last_decoded;
        let operands = &mut *operands.borrow_mut();
        if position.replace(Some(inst.index())) != Some(inst.index()) {
            operands.clear();
            self.describe(inst, operands);
        }
        operands.binary_search_by_key(&word, |operand| operand.word).ok().map(|index| operands[index])
    }

    fn describe(&self, inst: Inst, described: &mut Vec<Described>) {
        // For each parameter that is still to come, the name of its enumerant; the next is last.
        let mut owners = Vec::new();
        for operand in self.operands(inst) {
            let kind = operand.spec.kind;
            let name = operand.spec.name();
            let name = owners.pop().filter(|_| name == kind.name()).unwrap_or(name.trim_end_matches(" 0"));
            let is_use = kind.category() == Category::Id && kind != OperandKind::IdResult;
            described.push(Described { word: operand.word, name, is_use });
            if matches!(kind.category(), Category::ValueEnum | Category::BitEnum) {
                operand.for_each_entry(|id| {
                    _ = owners.splice(0..0, id.entry().operands().iter().map(|_| id.entry().name()))
                });
            }
        }
    }
}
