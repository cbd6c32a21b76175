//! Errors about a text as a whole: it is in another format, or was saved in a way that hides a part of it.

use super::lexer::{Lexer, Token};
use crate::error::Shown;
use crate::{Format, TextError, rules};
use spirvkit_core::Content;

/// If `text`, which did not assemble, is not assembly at all, the one error that replaces those of its lines.
pub(super) fn not_assembly(text: &[u8], mut tokens: Lexer<'_>) -> Option<TextError> {
    let is_plausible =
        |token: Token<'_>| matches!(token.bytes, [b'%' | b'!', ..] | [b'O', b'p', ..] | [b'o', b'p', b'A'..=b'Z', ..]);
    let first = tokens.advance();
    if is_plausible(first) {
        return None;
    }
    // The lines that start as an instruction does, less those that do not.
    let mut balance = -1i64;
    while !tokens.at_end() {
        let starts_line = tokens.at_line_start();
        let token = tokens.advance();
        if starts_line {
            balance += if is_plausible(token) { 1 } else { -1 };
        }
    }
    let message = match Content::of(text) {
        Content::Binary => "this is a SPIR-V binary, not assembly".to_owned(),
        Content::Foreign(what) => format!("this is not SPIR-V assembly but {what}"),
        Content::Unknown if text.is_empty() => "the input is empty".to_owned(),
        Content::Unknown => "this is binary data or UTF-16, not SPIR-V assembly".to_owned(),
        Content::Text if first.bytes.is_empty() => "a zero byte comes before the first instruction".to_owned(),
        Content::Text if balance >= 0 => return None,
        Content::Text if Format::of(text) == Format::Hex => "this is a hex stream, not SPIR-V assembly".to_owned(),
        Content::Text => {
            format!("this is not SPIR-V assembly: it starts with {}, not with an instruction", Shown(first.bytes))
        }
    };
    let line = first.bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
    Some(TextError::new(text, &rules::NOT_ASSEMBLY, first.start..first.start + line.len(), message))
}

/// The error for a text whose lines end in a carriage return alone. Its first comment, which follows the last token at
/// `end`, then hides all the later lines.
pub(super) fn hidden_lines(text: &[u8], end: usize) -> Option<TextError> {
    let comment = end + memchr::memchr(b';', &text[end..])?;
    let line_end = comment + memchr::memchr(b'\r', text[comment..].trim_ascii_end())?;
    let message = || "this comment runs on past a carriage return: save the text with LF or CRLF line ends".to_owned();
    (!text.contains(&b'\n')).then(|| TextError::new(text, &rules::SYNTAX, comment..line_end, message()))
}

/// The error for a `whole` text that goes on after a zero byte, where `before` is the part before that byte.
pub(super) fn text_after_zero(whole: &[u8], before: &[u8]) -> Option<TextError> {
    let zero = before.len();
    whole[zero..].iter().find(|&&byte| byte != 0 && !byte.is_ascii_whitespace())?;
    let is_text = matches!(Content::of(whole), Content::Text) || Lexer::new(before).any(Token::is_opcode);
    let in_text = || TextError::new(whole, &rules::SYNTAX, zero..zero + 1, "the text has a zero byte here".to_owned());
    let other_format = (!is_text).then(|| not_assembly(whole, Lexer::new(before))).flatten();
    Some(other_format.unwrap_or_else(in_text))
}
