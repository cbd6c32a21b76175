//! The numbering of ids that depends only on the order of instructions.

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
            let copy = &mut words[start..];
            let mut renumber = |word: usize| {
                let Some(id) = copy.get_mut(word) else { return };
                let number = &mut numbers[Id(*id)];
                // A branch on whether the id is new would often be mispredicted.
                let is_new = u32::from(*number == 0);
                *number += is_new * bound;
                bound += is_new;
                *id = *number;
            };
            // A bit for each word that holds an id. Those up to the result all do.
            let mut ids = self.use_mask(inst) | ((2 << inst.result_word().unwrap_or(0)) - 2);
            while ids != 0 {
                renumber(ids.trailing_zeros() as usize);
                ids &= ids - 1;
            }
            if inst.word_count() > u32::BITS as usize {
                self.for_each_late_use(inst, &mut |word, _| renumber(word));
            }
        }
        words[..Header::WORDS].copy_from_slice(&Header { bound, ..*self.header() }.words());
        words
    }
}
