//! Strings short enough to be handled as one fixed block, which nearly all names are.

use spirvkit_core::{Inst, Module};

const BLOCK: usize = 32;

/// A string, and whatever follows it in the module to fill a block.
pub(super) struct ShortString<'m> {
    pub bytes: &'m [u8; BLOCK],
    pub length: usize,
}

impl<'m> ShortString<'m> {
    /// The string at `word` of `inst`, if it is short and the module does not end within a block. The instruction must
    /// be decoded, and the string its last operand.
    #[inline(always)]
    pub(super) fn at(module: &'m Module<'_>, inst: Inst<'_>, word: usize) -> Option<Self> {
        let rest = module.words().get(inst.offset() as usize / 4 + word..)?;
        let (&last, whole_words) = inst.words().get(word..)?.split_last()?;
        // The terminator is in the last word. The lowest bit that Mycroft's test sets is in the first zero byte.
        let zero_bytes = last.wrapping_sub(0x0101_0101) & !last & 0x8080_8080;
        let length = 4 * whole_words.len() + zero_bytes.trailing_zeros() as usize / 8;
        (length <= BLOCK).then_some(Self { bytes: bytemuck::cast_slice(rest).first_chunk()?, length })
    }
}
