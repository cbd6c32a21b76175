//! The numbering of ids that depends only on the order of instructions.

use spirvkit_core::{Header, Id, Inst, Module};

/// The word of `inst` that holds its result, if it has one.
pub(crate) fn result_word(inst: Inst<'_>) -> Option<usize> {
    inst.result().map(|_| 1 + usize::from(inst.result_type().is_some()))
}

/// The module of `instructions`, with ids numbered from 1 as they first appear.
pub(crate) fn renumbered<'m>(module: &'m Module<'_>, instructions: impl Iterator<Item = Inst<'m>>) -> Vec<u32> {
    let mut numbers = module.id_map::<u32>();
    let mut bound = 1;
    let mut words = Vec::with_capacity(module.words().len());
    words.extend(module.header().words());
    for inst in instructions {
        let start = words.len();
        words.extend_from_slice(inst.words());
        let mut renumber = |word: usize, id: Id| {
            if numbers[id] == 0 {
                numbers[id] = bound;
                bound += 1;
            }
            words[start + word] = numbers[id];
        };
        module.for_each_use(inst, &mut renumber);
        if let Some(word) = result_word(inst).filter(|&word| word < inst.word_count()) {
            renumber(word, inst.id(word));
        }
    }
    words[..Header::WORDS].copy_from_slice(&Header { bound, ..*module.header() }.words());
    words
}
