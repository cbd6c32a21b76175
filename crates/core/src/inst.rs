//! One instruction, read in place.

use crate::grammar::{Op, word};
use crate::reader::Plan;
use crate::{Id, Place};
use std::borrow::Cow;
use std::fmt;

/// One instruction of a module.
///
/// Operands are addressed by word, as in the specification's tables: word 0 holds the opcode, so the result type is
/// word 1 and the result word 2. [`grammar::word`](word) has a name for each index. A word past the end reads as zero,
/// which is no id.
///
/// ```
/// # use spirvkit_core::grammar::{Op, word};
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let import = module.instructions().find(|inst| inst.op() == Op::ExtInstImport).unwrap();
/// assert_eq!(import.result(), Some(import.id(word::RESULT_WITHOUT_TYPE)));
/// assert_eq!(import.string(word::ExtInstImport::NAME), b"GLSL.std.450");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Inst<'a> {
    // Exactly two scalars, so that it is passed in registers. Copying a larger one through memory stalls every call.
    module_words: &'a Cow<'a, [u32]>,
    /// The upper half is its position among the instructions, and the lower half the index of its first word.
    position: u64,
}

impl<'a> Inst<'a> {
    /// An `OpNop` that is in no module, to stand in for a missing definition.
    pub const MISSING: Self = Self::new(&Cow::Borrowed(&[word::first(Op::Nop, 1)]), u32::MAX, 0);

    #[inline]
    pub(crate) const fn new(module_words: &'a Cow<'a, [u32]>, index: u32, start: u32) -> Self {
        Self { module_words, position: (index as u64) << 32 | start as u64 }
    }

    /// Its opcode.
    #[inline]
    pub fn op(self) -> Op {
        word::opcode(*self.rest().first().unwrap_or(&0))
    }

    /// All of its words.
    #[inline]
    pub fn words(self) -> &'a [u32] {
        let rest = self.rest();
        rest.first().and_then(|&first| rest.get(..word::count(first))).unwrap_or_default()
    }

    /// The module's words from this instruction on.
    #[inline]
    pub(crate) fn rest(self) -> &'a [u32] {
        self.module_words.get(self.position as u32 as usize..).unwrap_or_default()
    }

    /// How many words it has, counting the first.
    #[inline]
    pub fn word_count(self) -> usize {
        self.words().len()
    }

    /// Its position among the module's instructions.
    #[inline]
    pub fn index(self) -> u32 {
        (self.position >> 32) as u32
    }

    /// Where it starts, in bytes from the start of the module.
    #[inline]
    pub fn offset(self) -> u32 {
        self.position as u32 * 4
    }

    /// The word at `index`, if the instruction is that long.
    #[inline]
    pub fn get(self, index: usize) -> Option<u32> {
        self.words().get(index).copied()
    }

    /// The word at `index`, or zero.
    #[inline]
    pub fn word(self, index: usize) -> u32 {
        self.get(index).unwrap_or(0)
    }

    /// The id at word `index`, or [`Id::NONE`].
    #[inline]
    pub fn id(self, index: usize) -> Id {
        Id(self.word(index))
    }

    /// The words from `index` on.
    #[inline]
    pub fn words_from(self, index: usize) -> &'a [u32] {
        self.words().get(index..).unwrap_or_default()
    }

    /// The words from `index` on, as ids.
    #[inline]
    pub fn ids_from(self, index: usize) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + Clone + use<'a> {
        self.words_from(index).iter().map(|&word| Id(word))
    }

    /// The string that starts at word `index`, without its terminator. It takes `len() / 4 + 1` words, and need not
    /// be UTF-8.
    #[inline]
    pub fn string(self, index: usize) -> &'a [u8] {
        let bytes: &[u8] = bytemuck::cast_slice(self.words_from(index));
        let length = string_length(self.rest().get(index..).unwrap_or_default());
        length.and_then(|length| bytes.get(..length)).unwrap_or(bytes)
    }

    /// Its result type, if its opcode has one.
    #[inline]
    pub fn result_type(self) -> Option<Id> {
        (self.result_word() == Some(word::RESULT)).then(|| self.id(word::RESULT_TYPE))
    }

    /// The id that it defines, if its opcode has one.
    #[inline]
    pub fn result(self) -> Option<Id> {
        self.result_word().map(|word| self.id(word))
    }

    /// The word that holds its result, if its opcode has one.
    #[inline]
    pub fn result_word(self) -> Option<usize> {
        let word = Plan::of(self.op()).result;
        (word != 0).then_some(word.into())
    }

    /// The place of the operand that starts at word `index`.
    #[inline]
    pub fn at(self, index: usize) -> Place {
        Place { word: (index < self.word_count()).then_some(index as u16), ..self.into() }
    }
}

impl fmt::Debug for Inst<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} {:?}", self.index(), self.op(), self.words_from(word::AFTER_OPCODE))
    }
}

impl From<Inst<'_>> for Place {
    #[inline]
    fn from(inst: Inst<'_>) -> Self {
        Self { instruction: inst.index(), offset: inst.offset(), word: None }
    }
}

/// The length in bytes of the string at the start of `words`, if it has a terminator.
#[inline]
pub(crate) fn string_length(words: &[u32]) -> Option<usize> {
    const LOW_BITS: u128 = u128::from_le_bytes([0x01; 16]);
    const HIGH_BITS: u128 = u128::from_le_bytes([0x80; 16]);
    let (chunks, tail) = bytemuck::cast_slice(words).as_chunks();
    // Most strings are short names, which one wide test finds with no loop to mispredict.
    for (index, chunk) in chunks.iter().map(|chunk| u128::from_le_bytes(*chunk)).enumerate() {
        // Mycroft's test: the lowest bit that this sets is in the first zero byte.
        let zero_bytes = chunk.wrapping_sub(LOW_BITS) & !chunk & HIGH_BITS;
        if zero_bytes != 0 {
            return Some(index * 16 + zero_bytes.trailing_zeros() as usize / 8);
        }
    }
    Some(chunks.len() * 16 + tail.iter().position(|&byte| byte == 0)?)
}
