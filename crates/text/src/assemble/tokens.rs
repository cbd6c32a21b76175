//! The assembler's view of a text, for an editor to colour and navigate by.

use super::lexer::{Lexer, Token};
use spirvkit_core::MAX_MODULE_BYTES;
use std::ops::Range;

/// What a piece of assembly looks like, whether or not it is right in its place.
///
/// See the [example of `tokenize`](crate::tokenize()).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// From `;` to the end of the line.
    Comment,
    /// An id before `=`.
    Result,
    /// Any other id.
    Id,
    /// A word such as `OpLoad`.
    Opcode,
    /// A literal in quotes.
    String,
    /// A numeric literal, or a raw word after `!`.
    Number,
    /// `=`, a comma or a parenthesis.
    Punctuation,
    /// Anything else: an enumerant, a mask or an extended instruction.
    Word,
}

/// Splits `text` as the assembler does, and gives the bytes of each token and comment in order. It takes any text, and
/// stops at [`MAX_MODULE_BYTES`].
///
/// ```
/// use spirvkit_text::{TokenKind::*, tokenize};
///
/// let tokens: Vec<_> = tokenize(br#"%file = OpString "a;b" ; unused"#).collect();
/// assert_eq!(tokens, [(Result, 0..5), (Punctuation, 6..7), (Opcode, 8..16), (String, 17..22), (Comment, 23..31)]);
/// ```
pub fn tokenize(text: &[u8]) -> impl Iterator<Item = (TokenKind, Range<usize>)> {
    let text = &text[..text.len().min(MAX_MODULE_BYTES)];
    let (mut lexer, mut position) = (Lexer::new(text), 0);
    std::iter::from_fn(move || {
        let token = lexer.peek();
        let (kind, span) = if let Some(offset) = memchr::memchr(b';', &text[position..token.start]) {
            let start = position + offset;
            let line = text[start..].split(|&byte| byte == b'\n').next()?;
            (TokenKind::Comment, start..start + line.trim_ascii_end().len())
        } else {
            let is_result = !lexer.at_end() && lexer.precedes_equals();
            (kind_of(lexer.next()?, is_result), token.span())
        };
        position = span.end;
        Some((kind, span))
    })
}

fn kind_of(token: Token<'_>, is_result: bool) -> TokenKind {
    match token.bytes {
        [b'%', ..] if is_result => TokenKind::Result,
        [b'%', ..] => TokenKind::Id,
        [b'"', ..] => TokenKind::String,
        [b'=' | b',' | b'(' | b')'] => TokenKind::Punctuation,
        // Enumerants such as `2D` start with a digit.
        [b'1'..=b'3', b'D'] => TokenKind::Word,
        [b'0'..=b'9' | b'-' | b'+' | b'.' | b'!', ..] => TokenKind::Number,
        _ if token.is_opcode() => TokenKind::Opcode,
        _ => TokenKind::Word,
    }
}
