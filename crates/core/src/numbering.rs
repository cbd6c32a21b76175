//! The numbering of ids that depends only on the order of instructions.

use crate::grammar::word;
use crate::{Header, Id, Inst, Module};

impl Module<'_> {
    /// The words of a module that has this one's header and `instructions`, with ids numbered from 1 as they first
    /// appear.
    ///
    /// ```
    /// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
    /// let module = spirvkit_core::Module::parse(&bytes)?;
    /// let compact = spirvkit_core::Module::from_words(module.renumbered(module.instructions()))?;
    /// assert!(compact.header().bound <= module.header().bound);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn renumbered<'m>(&'m self, instructions: impl Iterator<Item = Inst<'m>>) -> Vec<u32> {
        let mut numbers = self.id_map::<u32>();
        let mut bound = 1;
        let mut words = Vec::with_capacity(self.words().len());
        words.extend(self.header().words());
        for inst in instructions {
            let start = words.len();
            words.extend_from_slice(inst.words());
            let mut renumber = |word: usize, id: Id| {
                let number = &mut numbers[id];
                if *number == 0 {
                    *number = bound;
                    bound += 1;
                }
                words[start + word] = *number;
            };
            // The result type and the result come first.
            let result = inst.result_word().filter(|&word| word < inst.word_count()).unwrap_or(0);
            (word::RESULT_TYPE..result + 1).for_each(|word| renumber(word, inst.id(word)));
            self.for_each_use(inst, &mut renumber);
        }
        words[..Header::WORDS].copy_from_slice(&Header { bound, ..*self.header() }.words());
        words
    }
}
