//! Reads a module that is written in hexadecimal, bare or as an array in C.

use crate::error::Shown;
use crate::{TextError, TextErrors, rules};
use spirvkit_core::bom_length;
use spirvkit_core::grammar::MAGIC;
use std::ops::Range;

/// Reads a module that is written in hexadecimal: as words (`0x07230203`), as bytes (`0x03`) or as bare pairs of
/// digits (`0302 2307`), with blanks, commas or C's comments between them. Bytes may come in either order.
///
/// Words and bytes may also be the initialiser of an array in C, as glslang, glslc and `xxd -i` write it.
///
/// ```
/// use spirvkit_text::parse_hex;
///
/// assert_eq!(parse_hex("0x03, 0x02, 0x23, 0x07")?, [0x0723_0203]);
/// assert_eq!(parse_hex("const uint32_t shader[] = {0x07230203};")?, [0x0723_0203]);
/// # Ok::<(), spirvkit_text::TextErrors>(())
/// ```
///
/// # Errors
///
/// At the first token that does not have the form of the magic number before it. Also if an array does not end, or if
/// the text has a second module.
pub fn parse_hex(text: impl AsRef<[u8]>) -> Result<Vec<u32>, TextErrors> {
    read(text.as_ref())
}

/// Whether `text` starts as a hex stream with nothing around it, which is the only form that SPIRV-Tools reads.
pub fn is_bare_hex(text: &[u8]) -> bool {
    let start = text[bom_length(text)..].iter().find(|&&byte| !is_separator(byte));
    start.copied().is_some_and(starts_number)
}

/// Whether `text` is meant for [`parse_hex`].
pub(crate) fn is_hex(text: &[u8]) -> bool {
    let tokens = Tokens::new(text);
    match tokens.clone().next().map(|first| &text[first]) {
        // Assembly may quote an array in a string or a comment.
        None | Some([b';' | b'%' | b'!', ..] | [b'O', b'p', b'A'..=b'Z', ..]) => false,
        Some(first) => starts_number(first[0]) || tokens.next_array().is_some(),
    }
}

fn read(text: &[u8]) -> Result<Vec<u32>, TextErrors> {
    let all = Tokens::new(text);
    let is_bare = all.clone().next().is_some_and(|first| starts_number(text[first.start]));
    let array = if is_bare { None } else { all.clone().next_array() };
    let Some(mut rest) = array else { return read_numbers(text, all) };
    let first = rest.clone().next().unwrap_or_default();
    let mut is_closed = false;
    let elements = rest.by_ref().take_while(|token| {
        is_closed = text[token.start] == b'}';
        !is_closed
    });
    let words = read_numbers(text, elements)?;
    let error = |span, message: &str| Err(TextError::new(text, &rules::HEX, span, message.to_owned()).into());
    if !is_closed {
        return error(first, "this array has no closing `}`, so the file is cut short");
    }
    match rest.next_array().and_then(|mut second| second.next()) {
        Some(second) => error(second, "a second module starts here, and a file can have only one"),
        None => Ok(words),
    }
}

/// Reads words, bytes or bare pairs of digits. The first of `tokens` sets the form for the rest.
fn read_numbers(text: &[u8], tokens: impl Iterator<Item = Range<usize>>) -> Result<Vec<u32>, TextErrors> {
    let error = |span: Range<usize>, needed: &str| {
        let message = format!("expected {needed}, but found {}", Shown(&text[span.clone()]));
        TextErrors::from(TextError::new(text, &rules::HEX, span, message))
    };
    let mut tokens = tokens.peekable();
    let first = tokens.peek().cloned().unwrap_or_default();
    if prefixed(&text[first.clone()], WORD_DIGITS) == Some(MAGIC) {
        let word = |token: Range<usize>| {
            prefixed(&text[token.clone()], WORD_DIGITS).ok_or_else(|| error(token, "a word such as 0x0002000e"))
        };
        return tokens.map(word).collect();
    }
    let is_in_pairs = after_prefix(&text[first.clone()]).is_none();
    let mut bytes = Vec::new();
    let mut last = first.clone();
    for token in tokens {
        last = token.clone();
        if is_in_pairs {
            for (start, pair) in token.clone().step_by(BYTE_DIGITS).zip(text[token].chunks(BYTE_DIGITS)) {
                let byte = value(pair, BYTE_DIGITS).filter(|_| pair.len() == BYTE_DIGITS);
                bytes.push(byte.ok_or_else(|| error(start..start + pair.len(), "two hex digits"))? as u8);
            }
        } else {
            let byte = prefixed(&text[token.clone()], BYTE_DIGITS);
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

/// The spans of the braces and of the runs of other bytes, without the separators and comments between them.
#[derive(Clone)]
struct Tokens<'t> {
    text: &'t [u8],
    position: usize,
}

impl<'t> Tokens<'t> {
    /// Zero bytes at the end are the terminator of a C string, or padding.
    fn new(text: &'t [u8]) -> Self {
        let end = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        Self { text: &text[..end], position: bom_length(text) }
    }

    /// The tokens after the next `{` that is followed by the magic number.
    fn next_array(mut self) -> Option<Self> {
        let text = self.text;
        loop {
            self.find(|token| text[token.start] == b'{')?;
            let numbers = || self.clone().map_while(|token| prefixed(&text[token], WORD_DIGITS));
            let starts_with = |bytes: [u8; 4]| numbers().take(4).eq(bytes.map(u32::from));
            if numbers().next() == Some(MAGIC) || starts_with(MAGIC.to_le_bytes()) || starts_with(MAGIC.to_be_bytes()) {
                return Some(self);
            }
        }
    }
}

impl Iterator for Tokens<'_> {
    type Item = Range<usize>;

    fn next(&mut self) -> Option<Range<usize>> {
        loop {
            let rest = &self.text[self.position..];
            self.position += match rest {
                [] => return None,
                [byte, ..] if is_separator(*byte) => 1,
                [b'/', b'/', ..] => memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'/', b'*', comment @ ..] => match memchr::memmem::find(comment, b"*/") {
                    Some(length) => length + "/**/".len(),
                    // A comment that never ends is one wrong token, so that it hides no words.
                    None => return Some(self.take_bytes(rest.len())),
                },
                [b'{' | b'}', ..] => return Some(self.take_bytes(1)),
                [_, later @ ..] => {
                    let ends_token = |&byte: &u8| is_separator(byte) || matches!(byte, b'{' | b'}' | b'/');
                    return Some(self.take_bytes(1 + later.iter().position(ends_token).unwrap_or(later.len())));
                }
            };
        }
    }
}

impl Tokens<'_> {
    fn take_bytes(&mut self, count: usize) -> Range<usize> {
        self.position += count;
        self.position - count..self.position
    }
}

const WORD_DIGITS: usize = 8;
const BYTE_DIGITS: usize = 2;

fn is_separator(byte: u8) -> bool {
    matches!(byte, b'\t'..=b'\r' | b' ' | b',')
}

fn starts_number(byte: u8) -> bool {
    matches!(byte, b'0' | b'x' | b'X')
}

/// What follows `0x` or `x`.
fn after_prefix(token: &[u8]) -> Option<&[u8]> {
    match token {
        [b'0', b'x' | b'X', digits @ ..] | [b'x' | b'X', digits @ ..] => Some(digits),
        _ => None,
    }
}

/// The value of a token with a prefix, at most `most_digits` digits, and perhaps C's suffix for an unsigned number.
fn prefixed(token: &[u8], most_digits: usize) -> Option<u32> {
    match after_prefix(token)? {
        [digits @ .., b'u' | b'U'] | digits => value(digits, most_digits),
    }
}

fn value(digits: &[u8], most_digits: usize) -> Option<u32> {
    let digits = Some(digits).filter(|digits| (1..=most_digits).contains(&digits.len()))?;
    digits.iter().try_fold(0, |value, &digit| Some(value << 4 | char::from(digit).to_digit(16)?))
}
