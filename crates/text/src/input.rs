//! Tells the forms of a module apart, and reads hex streams.

use crate::error::Shown;
use crate::{TextError, TextErrors, rules};
use spirvkit_core::Content;
use spirvkit_core::bom_length;
use spirvkit_core::grammar::MAGIC;
use std::ops::Range;

/// The form in which a file holds a module.
///
/// ```
/// # use spirvkit_text::Format;
/// assert!(matches!(Format::of(b"0x07230203, 0x00010000"), Format::Hex));
/// assert!(matches!(Format::of(b"OpCapability Shader"), Format::Assembly));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A binary, or something that is not text, for which `Module::parse` names the cause.
    Binary,
    /// A hex stream, for [`parse_hex`].
    Hex,
    /// Any other text, for [`assemble`](crate::assemble()).
    Assembly,
}

impl Format {
    /// Looks at the start of `bytes`.
    pub fn of(bytes: &[u8]) -> Self {
        if Content::of(bytes) != Content::Text {
            return Self::Binary;
        }
        match tokens(bytes).next().map(|token| bytes[token.start]) {
            Some(b'0' | b'x' | b'X') => Self::Hex,
            _ => Self::Assembly,
        }
    }
}

/// Reads a module that is written in hexadecimal: as words (`0x07230203`), as bytes (`0x03`) or as bare pairs of
/// digits (`0302 2307`), with blanks or commas between them. Bytes may come in either order.
///
/// ```
/// assert_eq!(spirvkit_text::parse_hex("0x03, 0x02, 0x23, 0x07")?, [0x0723_0203]);
/// # Ok::<(), spirvkit_text::TextErrors>(())
/// ```
///
/// # Errors
///
/// At the first token that does not have the form of the magic number before it.
pub fn parse_hex(text: impl AsRef<[u8]>) -> Result<Vec<u32>, TextErrors> {
    read_hex(text.as_ref())
}

fn read_hex(text: &[u8]) -> Result<Vec<u32>, TextErrors> {
    let error = |span: Range<usize>, needed: &str| {
        let message = format!("expected {needed}, but found {}", Shown(&text[span.clone()]));
        TextErrors::from(TextError::new(text, &rules::HEX, span, message))
    };
    let first = tokens(text).next().unwrap_or(0..0);
    let is_bare = prefixed(&text[first.clone()]).is_none();
    if prefixed(&text[first.clone()]).and_then(|digits| value(digits, 8)) == Some(MAGIC) {
        let word = |token: Range<usize>| {
            let word = prefixed(&text[token.clone()]).and_then(|digits| value(digits, 8));
            word.ok_or_else(|| error(token, "a word such as 0x0002000e"))
        };
        return tokens(text).map(word).collect();
    }
    let (mut bytes, mut last) = (Vec::with_capacity(text.len() / 2), first.clone());
    for token in tokens(text) {
        last = token.clone();
        if is_bare {
            for (start, pair) in token.clone().step_by(2).zip(text[token].chunks(2)) {
                let byte = value(pair, 2).filter(|_| pair.len() == 2);
                bytes.push(byte.ok_or_else(|| error(start..start + pair.len(), "two hex digits"))? as u8);
            }
        } else {
            let byte = prefixed(&text[token.clone()]).and_then(|digits| value(digits, 2));
            bytes.push(byte.ok_or_else(|| error(token, "the magic number or a byte such as 0x03"))? as u8);
        }
    }
    let word = match bytes.first_chunk() {
        Some(magic) if *magic == MAGIC.to_le_bytes() => u32::from_le_bytes,
        Some(magic) if *magic == MAGIC.to_be_bytes() => u32::from_be_bytes,
        _ => return Err(error(first, "the magic number 0x07230203 at the start of a hex stream")),
    };
    let (words, []) = bytes.as_chunks() else {
        let message = format!("the hex stream has {} bytes, which is not a whole number of words", bytes.len());
        return Err(TextError::new(text, &rules::HEX, last, message).into());
    };
    Ok(words.iter().copied().map(word).collect())
}

fn tokens(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = bom_length(text);
    let pieces = text[start..].split(|byte| matches!(byte, b'\t'..=b'\r' | b' ' | b',' | 0)).map(move |piece| {
        let span = start..start + piece.len();
        start = span.end + 1;
        span
    });
    pieces.filter(|span| !span.is_empty())
}

/// The digits after `0x` or `x`.
fn prefixed(token: &[u8]) -> Option<&[u8]> {
    match token {
        [b'0', b'x' | b'X', digits @ ..] | [b'x' | b'X', digits @ ..] => Some(digits),
        _ => None,
    }
}

fn value(digits: &[u8], most: usize) -> Option<u32> {
    let digits = Some(digits).filter(|digits| (1..=most).contains(&digits.len()))?;
    digits.iter().try_fold(0, |value, &digit| Some(value << 4 | char::from(digit).to_digit(16)?))
}
