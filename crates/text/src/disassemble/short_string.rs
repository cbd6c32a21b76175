//! Strings short enough to be handled as one fixed block, which nearly all names are.

use spirvkit_core::{Inst, Module};

const BLOCK: usize = 32;

/// A string, and whatever follows it in the module to fill a block.
pub(super) struct ShortString<'m> {
    pub bytes: &'m [u8; BLOCK],
    pub length: usize,
}

impl<'m> ShortString<'m> {
    /// The string at `word` of `inst`, if it is short and the module does not end within a block.
    #[inline(always)]
    pub(super) fn at(module: &'m Module<'_>, inst: Inst<'_>, word: usize) -> Option<Self> {
        let rest = module.words().get(inst.offset() as usize / 4 + word..)?;
        let (bytes, length) = (bytemuck::cast_slice(rest).first_chunk()?, inst.string(word).len());
        (length <= BLOCK).then_some(Self { bytes, length })
    }
}
