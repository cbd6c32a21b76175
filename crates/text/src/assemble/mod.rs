//! The assembler: one pass from tokens to words.

mod advice;
mod faults;
mod ids;
mod instructions;
mod lexer;
mod operands;
mod pieces;
mod source_map;
mod tokens;
mod whole_text;

pub use pieces::assemble_from;
pub use source_map::SourceMap;
pub use tokens::{TokenKind, tokenize};

use crate::number::NumberType;
use crate::{TextError, TextErrors, rules};
use hashbrown::{HashMap, HashSet};
use ids::Ids;
use lexer::{Lexer, Token};
use spirvkit_core::bom_length;
use spirvkit_core::grammar::{ExtSet, Op, Version};
use spirvkit_core::{Header, Id, IdMap, MAX_MODULE_BYTES, Target};

/// How to assemble. Later versions may add fields, so end a struct literal with `..Default::default()`.
///
/// ```
/// # use spirvkit_text::{AssembleOptions, assemble};
/// let options = AssembleOptions { preserve_numeric_ids: true, ..Default::default() };
/// assert_eq!(assemble("%7 = OpTypeBool", &options)?[5..], [0x0002_0014, 7]);
/// # Ok::<(), spirvkit_text::TextErrors>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct AssembleOptions {
    /// The environment whose version of SPIR-V the module gets. Without one, that is the version in a leading
    /// `; Version: 1.3` comment, or else the newest.
    pub target: Option<Target>,
    /// Whether `%7` is id 7. Other names then fill the gaps, from 1 up.
    pub preserve_numeric_ids: bool,
}

impl AssembleOptions {
    /// The version of a module whose text starts with `text`.
    fn version_for(&self, text: &[u8]) -> Version {
        let version = self.target.map(|target| target.spirv_version()).or_else(|| commented_version(text));
        version.unwrap_or(Version::LATEST)
    }
}

/// Assembles `text` into a module's words, without validating them. The text need not be UTF-8.
///
/// ```
/// use spirvkit_text::{AssembleOptions, assemble};
///
/// let words = assemble("%int = OpTypeInt 32 1", &AssembleOptions::default())?;
/// assert_eq!(words[5..], [0x0004_0015, 1, 32, 1]);
///
/// let errors = assemble("OpCapability Shadr", &AssembleOptions::default()).unwrap_err();
/// assert_eq!(errors[0].help.as_deref(), Some("did you mean `Shader`?"));
/// # Ok::<(), spirvkit_text::TextErrors>(())
/// ```
///
/// # Errors
///
/// One for each instruction that cannot be encoded, unless that only follows from an earlier one.
pub fn assemble(text: impl AsRef<[u8]>, options: &AssembleOptions) -> Result<Vec<u32>, TextErrors> {
    run(text.as_ref(), options, None)
}

/// As [`assemble`], and records where each word and id came from.
pub fn assemble_with_map(
    text: impl AsRef<[u8]>,
    options: &AssembleOptions,
) -> Result<(Vec<u32>, SourceMap), TextErrors> {
    let mut map = SourceMap::default();
    Ok((run(text.as_ref(), options, Some(&mut map))?, map))
}

/// `text` up to and including its first zero byte. SPIRV-Tools ignores whatever follows that, and [`assemble`] does
/// not.
///
/// ```
/// assert_eq!(spirvkit_text::as_c_string(b"OpNop\0left over"), b"OpNop\0");
/// ```
pub fn as_c_string(text: &[u8]) -> &[u8] {
    memchr::memchr(0, text).map_or(text, |zero| &text[..=zero])
}

/// The instruction cannot be encoded. The reason has been reported, unless it follows from an earlier error.
struct Failed;

type Step<T = ()> = Result<T, Failed>;

struct Assembler<'t> {
    text: &'t [u8],
    lexer: Lexer<'t>,
    version: Version,
    words: Vec<u32>,
    /// The opcode of the instruction in hand, and where in `words` it starts.
    op: Op,
    first_word: usize,
    ids: Ids,
    /// Each declared type, and how to read its literals if it has any.
    types: HashMap<Id, Option<NumberType>>,
    /// The type of each value, which gives the width of a switch's literals.
    value_types: IdMap<u32>,
    imports: HashMap<Id, ExtSet>,
    /// The results of instructions that failed. What depends on them fails without a further error.
    poisoned: HashSet<Id>,
    errors: TextErrors,
    map: Option<&'t mut SourceMap>,
}

fn run<'t>(whole: &'t [u8], options: &AssembleOptions, map: Option<&'t mut SourceMap>) -> Result<Vec<u32>, TextErrors> {
    if whole.len() > MAX_MODULE_BYTES {
        let message = format!("the text has {} bytes, and the limit is {MAX_MODULE_BYTES}", whole.len());
        return Err(TextError::new(whole, &rules::SIZE, 0..0, message).into());
    }
    // Zero bytes at the end are the terminator of a C string, or padding. Anywhere else they are a mistake.
    let text = &whole[..memchr::memchr(0, whole).unwrap_or(whole.len())];
    if let Some(error) = whole_text::text_after_zero(whole, text) {
        return Err(error.into());
    }
    let mut assembler = Assembler::new(text, text.len(), options, map);
    // A text of only comments is an empty module, but an empty file or one that starts with zero bytes is not.
    let is_cut_short = whole.is_empty() || (assembler.lexer.at_end() && text.len() < whole.len());
    assembler.instructions();
    if !assembler.errors.is_empty() || is_cut_short {
        return Err(whole_text::not_assembly(whole, Lexer::new(text)).map_or(assembler.errors, TextErrors::from));
    }
    if let Some(error) = whole_text::hidden_lines(text, assembler.lexer.taken_end()) {
        return Err(error.into());
    }
    Ok(assembler.finish())
}

impl<'t> Assembler<'t> {
    /// An assembler at the start of `text`, with room for what a text of `length` bytes defines.
    fn new(text: &'t [u8], length: usize, options: &AssembleOptions, map: Option<&'t mut SourceMap>) -> Self {
        let mut words = Vec::with_capacity(length / 8 + Header::WORDS);
        words.resize(Header::WORDS, 0);
        Self {
            text,
            lexer: Lexer::new(text),
            version: options.version_for(text),
            words,
            op: Op::Nop,
            first_word: 0,
            ids: Ids::new(text, length, options.preserve_numeric_ids),
            types: HashMap::with_capacity((length / 128).min(100)),
            // No instruction that defines a value is shorter than this.
            value_types: IdMap::with_dense_ids(length / "%1 = OpUndef %2\n".len()),
            imports: HashMap::new(),
            poisoned: HashSet::new(),
            errors: TextErrors::default(),
            map,
        }
    }

    /// Encodes the rest of the text.
    fn instructions(&mut self) {
        while !self.lexer.at_end() && !self.errors.truncated {
            self.instruction();
        }
    }

    /// Notes that `token` gave the words that were added last.
    #[inline]
    fn attribute(&mut self, token: Token<'t>) {
        if let Some(map) = &mut self.map {
            map.add_token(self.words.len(), token.span());
        }
    }

    /// The word at `index` of the instruction in hand, or zero.
    #[inline]
    fn word(&self, index: usize) -> u32 {
        self.words.get(self.first_word + index).copied().unwrap_or(0)
    }

    #[inline]
    fn word_count(&self) -> usize {
        self.words.len() - self.first_word
    }

    fn finish(mut self) -> Vec<u32> {
        let header = Header { version: self.version, generator: 0, bound: self.ids.bound(), schema: 0 };
        self.words[..Header::WORDS].copy_from_slice(&header.words());
        if let Some(map) = self.map {
            map.set_names(self.ids.names());
        }
        self.words
    }
}

/// The version in a `; Version: 1.3` comment, as the disassembler writes it, before the first instruction of `text`.
pub fn commented_version(text: &[u8]) -> Option<Version> {
    let lines = text[bom_length(text)..].split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start);
    lines.take_while(|line| matches!(line, [] | [b';', ..])).find_map(|line| {
        match line.strip_prefix(b"; Version: 1.")? {
            [_, b'0'..=b'9', ..] => None,
            [minor @ b'0'..=b'9', ..] => Some(Version::new(1, minor - b'0')).filter(|found| *found <= Version::LATEST),
            _ => None,
        }
    })
}
