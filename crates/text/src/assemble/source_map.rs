//! Where in the text each word of a module came from.

use spirvkit_core::{Header, Id, Place};
use std::ops::Range;

/// Leads from the places in an assembled module back to its text. [`assemble_with_map`](crate::assemble_with_map)
/// makes one.
///
/// ```
/// use spirvkit_core::{Id, Module};
///
/// let text = "%byte = OpTypeInt 8 0";
/// let (words, map) = spirvkit_text::assemble_with_map(text, &Default::default())?;
/// let module = Module::from_words(words)?;
/// assert_eq!(&text[map.span(module.inst(0).at(2)).unwrap()], "8");
/// assert_eq!(map.name(Id(1)), Some("byte"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    /// The token behind each word after the header.
    tokens: Vec<Range<u32>>,
    /// Each instruction's end as an index into `tokens`, and its text.
    instructions: Vec<(u32, Range<u32>)>,
    /// Sorted.
    names: Vec<(Id, Box<str>)>,
}

impl SourceMap {
    /// The bytes of the text that hold the operand at `place`, or its instruction if it names no operand.
    pub fn span(&self, place: Place) -> Option<Range<usize>> {
        match place.word {
            Some(word) => self.tokens.get(first_word(place)? + usize::from(word)).map(widen),
            None => self.instruction_span(place),
        }
    }

    /// The bytes of the text that hold the instruction at `place`, from its result to its last operand.
    pub fn instruction_span(&self, place: Place) -> Option<Range<usize>> {
        let word = first_word(place)?;
        let index = self.instructions.partition_point(|(end, _)| *end as usize <= word);
        self.instructions.get(index).map(|(_, span)| widen(span))
    }

    /// The name that the text gives `id`, without the `%`.
    pub fn name(&self, id: Id) -> Option<&str> {
        let (found, name) = self.names.get(self.names.partition_point(|(named, _)| *named < id))?;
        (*found == id).then_some(name)
    }

    /// Attributes to the token at `span` each word that the module has gained, now that it has `length`.
    pub(super) fn add_token(&mut self, length: usize, span: Range<usize>) {
        self.tokens.resize(length - Header::WORDS, narrow(span));
    }

    pub(super) fn add_instruction(&mut self, span: Range<usize>) {
        self.instructions.push((self.tokens.len() as u32, narrow(span)));
    }

    pub(super) fn set_names(&mut self, names: impl Iterator<Item = (Id, Box<str>)>) {
        self.names = names.collect();
        self.names.sort_unstable();
    }
}

/// The index in `SourceMap::tokens` of the first word of the instruction at `place`.
///
/// Places are found by offset, since `!` can split a text's instruction into several, or join them.
fn first_word(place: Place) -> Option<usize> {
    (place.offset as usize / 4).checked_sub(Header::WORDS)
}

fn narrow(span: Range<usize>) -> Range<u32> {
    span.start as u32..span.end as u32
}

fn widen(span: &Range<u32>) -> Range<usize> {
    span.start as usize..span.end as usize
}
