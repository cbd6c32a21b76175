//! One instruction on one line, for diagnostics and graphs.

use super::printer::Printer;
use super::{Names, unknown_opcode};
use crate::append::Append;
use spirvkit_core::grammar::OperandKind;
use spirvkit_core::{Header, Inst, Module, Operand, Place, Quoted, Value};
use std::fmt;
use std::ops::Range;

/// How many words are shown of an instruction whose end is not known.
const BROKEN_WORDS: usize = 8;
/// How many words [`Snippet::near`] shows on each side of its place.
const NEAR_WORDS: usize = 64;

/// One instruction as a line of text, with the position of each operand in it.
///
/// Strings are shortened and escaped as by [`Quoted`]. Words that cannot be decoded are shown after `!`.
///
/// ```
/// use spirvkit_core::Module;
/// use spirvkit_text::{Names, Snippet, assemble};
///
/// let module = Module::from_words(assemble("%1 = OpTypeInt 32 1", &Default::default())?)?;
/// let snippet = Snippet::new(&module, Some(&Names::new(&module)), module.inst(0));
/// assert_eq!(snippet.text(), "%int = OpTypeInt 32 1");
/// assert_eq!(&snippet.text()[snippet.span(Some(2))], "32");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Snippet {
    text: String,
    /// The words and the bytes of each piece, in the order of the text.
    pieces: Vec<(Range<usize>, Range<usize>)>,
}

impl Snippet {
    /// Prints the instruction at `place`, with ids by number if there are no `names`. Past the last whole
    /// instruction, that is the words at the place's offset, if there are any.
    pub fn new(module: &Module<'_>, names: Option<&Names>, place: impl Into<Place>) -> Self {
        Self::of_words(module, names, place.into(), 0..usize::MAX)
    }

    /// As [`new`](Self::new), with `...` for the operands of a long instruction that are far from the place's.
    pub fn near(module: &Module<'_>, names: Option<&Names>, place: Place) -> Self {
        let word = usize::from(place.word.unwrap_or(0)).max(NEAR_WORDS);
        Self::of_words(module, names, place, word - NEAR_WORDS..word + NEAR_WORDS)
    }

    /// Prints the instruction at `place`, with the operands that are within the words `shown`.
    fn of_words(module: &Module<'_>, names: Option<&Names>, place: Place, shown: Range<usize>) -> Self {
        let mut snippet = Self::default();
        let start = place.offset as usize / 4;
        if place.instruction < module.instruction_count() {
            let printer =
                Printer { module, names, indent: false, color: false, escape_controls: false, like_spirv_dis: false };
            snippet.add_instruction(&printer, module.inst(place.instruction), shown);
        } else if let Some(words @ [first, ..]) = module.words().get(start..).filter(|_| start >= Header::WORDS) {
            snippet.add(0..1, &unknown_opcode(*first));
            snippet.add_raw(&words[..words.len().min(BROKEN_WORDS)], 1);
            snippet.text += if words.len() > BROKEN_WORDS { " ..." } else { "" };
        }
        snippet
    }

    /// The line, without an end.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The bytes of the line that show the operand at `word`, as in [`Place::word`]. Word 0 is the opcode, and with no
    /// such word it is the whole line.
    pub fn span(&self, word: Option<u16>) -> Range<usize> {
        let piece = word.and_then(|word| self.pieces.iter().find(|(words, _)| words.contains(&word.into())));
        piece.map_or(0..self.text.len(), |(_, bytes)| bytes.clone())
    }

    /// The first word and the bytes of the result, the opcode and each operand, in the order of the line.
    pub fn spans(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        self.pieces.iter().map(|(words, bytes)| (words.start, bytes.clone()))
    }

    fn add_instruction(&mut self, printer: &Printer<'_>, inst: Inst<'_>, shown: Range<usize>) {
        let operands = printer.module.operands(inst);
        let is_result = |operand: &Operand<'_>| operand.spec.kind == OperandKind::IdResult;
        if let Some(result) = operands.clone().take(2).find(is_result) {
            self.add_operand(printer, &result);
            self.text += " =";
        }
        let opcode = inst.op().entry().map_or_else(|| unknown_opcode(inst.words()[0]), |entry| entry.name().to_owned());
        self.add(0..1, &opcode);
        self.text += if shown.start > 1 { " ..." } else { "" };
        let mut decoded = 1;
        for operand in operands.take_while(|operand| operand.word < shown.end) {
            decoded = operand.word + operand.words.len();
            if decoded > shown.start && !is_result(&operand) {
                self.add_operand(printer, &operand);
            }
        }
        let end = inst.word_count().min(shown.end.max(decoded));
        self.add_raw(&inst.words()[..end], decoded.max(shown.start));
        self.text += if end < inst.word_count() { " ..." } else { "" };
    }

    fn add_operand(&mut self, printer: &Printer<'_>, operand: &Operand<'_>) {
        let (mut text, end) = (Vec::new(), operand.word + operand.words.len());
        match operand.value {
            Value::String(bytes) => text.put(&Quoted(bytes).to_string()),
            _ => printer.operand(operand, &mut text),
        }
        if text.is_empty() {
            (operand.word..end).zip(operand.words).for_each(|(index, word)| self.add_word(index, *word));
        } else {
            self.add(operand.word..end, &String::from_utf8_lossy(&text));
        }
    }

    fn add_raw(&mut self, words: &[u32], from: usize) {
        words.iter().enumerate().skip(from).for_each(|(index, word)| self.add_word(index, *word));
    }

    fn add_word(&mut self, index: usize, word: u32) {
        self.add(index..index + 1, &if word > 0xffff { format!("!{word:#010x}") } else { format!("!{word}") });
    }

    fn add(&mut self, words: Range<usize>, text: &str) {
        self.text += if self.text.is_empty() { "" } else { " " };
        self.pieces.push((words, self.text.len()..self.text.len() + text.len()));
        self.text += text;
    }
}

impl fmt::Display for Snippet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
