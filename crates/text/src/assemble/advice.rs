//! Guesses what a wrong token was meant to be.

use super::lexer::Token;
use spirvkit_core::grammar::{Op, Table};

/// Advice for the habits that other languages bring.
pub(super) fn hint(token: Token<'_>) -> Option<String> {
    let advice = match token.bytes {
        [b'/', b'/' | b'*', ..] | [b'#', ..] => "comments start with `;`",
        [b','] => "operands are separated by blanks alone",
        [b'%', .., b'='] | [b'=', _, ..] => "put blanks around `=`",
        [b'%', rest @ ..] if rest.contains(&b'=') => "put blanks around `=`",
        [b'|', ..] | [.., b'|'] => "join the bits of a mask with `|` and no blanks",
        bytes if bytes.contains(&0x1b) => "the text has colour codes: disassemble without `--color`",
        [b'%', name @ ..] if !name.is_ascii() => "an id's name is ASCII, and `OpName` can give it any other",
        bytes if !bytes.is_ascii() && !bytes.starts_with(b"\"") => {
            "outside strings, blanks and quotes too must be ASCII"
        }
        _ => return None,
    };
    Some(advice.to_owned())
}

pub(super) fn names(table: Table) -> impl Iterator<Item = &'static str> {
    table.entries().iter().flat_map(|entry| std::iter::once(entry.name()).chain(entry.aliases()))
}

pub(super) fn nearest_opcode(token: Token<'_>) -> Option<String> {
    let has_prefix = token.bytes.get(..2).is_some_and(|prefix| prefix.eq_ignore_ascii_case(b"Op"));
    nearest(&[if has_prefix { b"".as_slice() } else { b"Op" }, token.bytes].concat(), names(Op::table()))
}

/// Suggests the candidate that is fewest edits from `found`, whatever the case, if any is close.
pub(super) fn nearest(found: &[u8], candidates: impl Iterator<Item = &'static str>) -> Option<String> {
    let found = String::from_utf8_lossy(found).to_ascii_lowercase();
    let most_edits = (found.len() / 3).max(1);
    let distances = candidates
        .filter(|name| name.len().abs_diff(found.len()) <= most_edits)
        .map(|name| (strsim::osa_distance(&found, &name.to_ascii_lowercase()), name));
    let (_, name) = distances.filter(|(edits, _)| *edits <= most_edits).min_by_key(|(edits, _)| *edits)?;
    Some(format!("did you mean `{name}`?"))
}
