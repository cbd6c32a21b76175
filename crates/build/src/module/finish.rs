//! Joins the sections under a header.

use super::{Builder, Record};
use crate::{AnyId, Error, Op, Problem};
use spirvkit_core::{Header, Id, MAX_MODULE_BYTES, Module, Section};

impl Builder {
    /// The module's words. The builder is then empty, whether or not this succeeds.
    ///
    /// # Errors
    ///
    /// The first misuse.
    pub fn finish(&mut self) -> Result<Vec<u32>, Error> {
        let mut words = Vec::new();
        self.finish_into(&mut words).map(|()| words)
    }

    /// As [`finish`](Self::finish), replacing the contents of `words`, which is left empty on an error.
    ///
    /// Once the builder and `words` have grown to a module's size, building it allocates nothing, unless finishing is
    /// to declare requirements or fill interfaces.
    pub fn finish_into(&mut self, words: &mut Vec<u32>) -> Result<(), Error> {
        let outcome = self.complete(words).inspect_err(|_| words.clear());
        self.reset();
        outcome
    }

    /// Checks the module and writes it. Requirements and interfaces are worked out from a first version of the words.
    fn complete(&mut self, words: &mut Vec<u32>) -> Result<(), Error> {
        self.error.map_or(Ok(()), Err)?;
        self.check_closed().map_err(|problem| problem.at(Op::Function))?;
        self.join(words)?;
        if self.undefined != 0 {
            return Err(self.undefined_id(words));
        }
        if self.sections[Section::MemoryModel as usize].is_empty() {
            return Err(Problem::NoMemoryModel.into());
        }
        if !self.declares_requirements && !self.fills_interfaces {
            return Ok(());
        }
        let module = Module::from_words_lenient(&words[..]).map_err(|_| Problem::Unreadable)?;
        if let Some(fault) = module.faults().list.first() {
            let op = fault.place.map(|place| module.inst(place.instruction).op());
            return Err(Error { op, problem: Problem::Unreadable });
        }
        if self.declares_requirements {
            self.add_requirements(&module);
        }
        if self.fills_interfaces {
            self.add_interfaces(&module)?;
        }
        self.join(words)
    }

    /// Replaces `words` with the header and the sections as they are now.
    fn join(&self, words: &mut Vec<u32>) -> Result<(), Error> {
        let parts = self.sections.iter().chain([&self.code]);
        let length = Header::WORDS + parts.map(Vec::len).sum::<usize>() + self.gaps.word_count();
        if length > MAX_MODULE_BYTES / 4 || self.next_id == AnyId::LAST {
            return Err(Problem::TooLarge.into());
        }
        words.clear();
        words.reserve(length);
        let (version, bound) = (self.target.spirv_version(), self.next_id.get());
        words.extend_from_slice(&Header { version, generator: self.generator, bound, schema: 0 }.words());
        let (before, after) = self.sections.split_at(Section::Definitions as usize);
        before.iter().filter(|section| !section.is_empty()).for_each(|section| words.extend_from_slice(section));
        self.gaps.splice_into(&self.code, words);
        after.iter().for_each(|section| words.extend_from_slice(section));
        Ok(())
    }

    /// The error for the first id that is reserved and never defined. It blames the last instruction that uses the id,
    /// which is more likely to be code than a name or a decoration.
    #[cold]
    fn undefined_id(&self, words: &[u32]) -> Error {
        let id = self.records.iter().position(|record| *record == Record::Reserved).unwrap_or_default() as u32;
        let user = |module: Module<'_>| {
            let mut user = None;
            for inst in module.instructions() {
                module.for_each_use(inst, |_, used| {
                    if used == Id(id) {
                        user = Some(inst.op());
                    }
                });
            }
            user
        };
        let problem = Problem::Undefined(AnyId::new(id).unwrap_or(AnyId::LAST));
        Error { op: Module::from_words_lenient(words).ok().and_then(user), problem }
    }
}
