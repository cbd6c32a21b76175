//! Completes each entry point's list of variables.

use super::Builder;
use crate::instruction::MAX_WORDS;
use crate::{Error, Op, Problem, StorageClass};
use spirvkit_core::grammar::Version;
use spirvkit_core::{Id, IdMap, Module, Section};

impl Builder {
    /// Writes the entry points of `module` again, each with the variables that it uses and does not list.
    pub(super) fn add_interfaces(&mut self, module: &Module<'_>) -> Result<(), Error> {
        let lists_everything = module.header().version >= Version::V1_4;
        let is_listed = |class| lists_everything || matches!(class, StorageClass::Input | StorageClass::Output);
        let references = references(module);
        // The last entry point that has reached or listed each id, counting from 1.
        let (mut reached, mut listed) = (module.id_map::<usize>(), module.id_map::<usize>());
        let section = &mut self.sections[Section::EntryPoints as usize];
        section.clear();
        for (entry, number) in module.entry_points().iter().zip(1..) {
            let (inst, start) = (module.inst(entry.inst), section.len());
            section.extend_from_slice(inst.words());
            entry.interface(module).for_each(|id| listed[id] = number);
            let (given, mut pending) = (section.len(), vec![entry.function]);
            while let Some(id) = pending.pop() {
                if std::mem::replace(&mut reached[id], number) == number {
                    continue;
                }
                pending.extend(&references[id]);
                let variable = module.definition(id).filter(|inst| inst.op().is_variable());
                if listed[id] != number && variable.is_some_and(|inst| is_listed(StorageClass(inst.word(3)))) {
                    section.push(id.0);
                }
            }
            section[given..].sort_unstable();
            match section.len() - start {
                count @ ..=MAX_WORDS => section[start] = (count as u32) << 16 | inst.op().0,
                _ => return Err(Problem::TooLong.at(inst.op())),
            }
        }
        Ok(())
    }
}

/// For each function, global variable and constant, those of them that its code, initialiser or operands name.
fn references(module: &Module<'_>) -> IdMap<Vec<Id>> {
    let is_followed = |id: Id| match module.op_of(id) {
        Op::Constant => false,
        op => op == Op::Function || op.is_constant() || (op.is_variable() && module.block_index(id).is_none()),
    };
    let (mut references, mut last_owner) = (module.id_map::<Vec<Id>>(), module.id_map::<Id>());
    let mut function = None;
    for inst in module.instructions() {
        if inst.op() == Op::Function {
            function = inst.result();
        }
        if let Some(owner) = function.or_else(|| inst.result().filter(|&id| is_followed(id))) {
            module.for_each_use(inst, |_, id| {
                if is_followed(id) && std::mem::replace(&mut last_owner[id], owner) != owner {
                    references[owner].push(id);
                }
            });
        }
        if inst.op() == Op::FunctionEnd {
            function = None;
        }
    }
    references
}
