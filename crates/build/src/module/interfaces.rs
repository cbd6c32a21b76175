//! Completes each entry point's list of variables.

use super::Builder;
use crate::{Error, Problem, StorageClass};
use spirvkit_core::grammar::{Version, word};
use spirvkit_core::{Id, Module, Section};

impl Builder {
    /// Writes the entry points of `module` again, each with the variables that it uses and does not list.
    pub(super) fn add_interfaces(&mut self, module: &Module<'_>) -> Result<(), Error> {
        let lists_everything = module.header().version >= Version::V1_4;
        let must_be_listed = |variable: Id| {
            lists_everything
                || matches!(module.type_of(variable).storage, Some(StorageClass::Input | StorageClass::Output))
        };
        let mut reached = vec![Vec::new(); module.entry_points().len()];
        module.for_each_entry_variable(must_be_listed, |entry, variable| reached[entry].push(variable));
        let section = &mut self.sections[Section::EntryPoints as usize];
        section.clear();
        for (entry, mut missing) in module.entry_points().iter().zip(reached) {
            let mut listed: Vec<Id> = entry.interface(module).collect();
            listed.sort_unstable();
            missing.retain(|variable| listed.binary_search(variable).is_err());
            missing.sort_unstable();
            let inst = module.inst(entry.inst);
            let word_count = inst.word_count() + missing.len();
            if word_count > word::MAX_COUNT {
                return Err(Problem::TooLong.at(inst.op()));
            }
            section.push(word::first(inst.op(), word_count));
            section.extend_from_slice(inst.words_from(word::AFTER_OPCODE));
            section.extend(missing.iter().map(|variable| variable.0));
        }
        Ok(())
    }
}
