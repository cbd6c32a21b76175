//! Splits assembly into tokens, eight bytes at a time.

use std::ops::Range;

const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES << 7;

/// A run of bytes up to a blank, a comment, a comma or a parenthesis; or one of the last two. Quotes and backslashes
/// hide those. It is empty only at the end of the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Token<'t> {
    pub(super) bytes: &'t [u8],
    pub(super) start: usize,
}

impl Token<'_> {
    #[inline]
    pub(super) fn end(self) -> usize {
        self.start + self.bytes.len()
    }

    #[inline]
    pub(super) fn span(self) -> Range<usize> {
        self.start..self.end()
    }

    #[inline]
    pub(super) fn is_opcode(self) -> bool {
        matches!(self.bytes, [b'O', b'p', b'A'..=b'Z', ..])
    }
}

#[derive(Clone)]
pub(super) struct Lexer<'t> {
    text: &'t [u8],
    /// The token that [`Self::advance`] returns next.
    pub(super) token: Token<'t>,
    /// Where the token after that one starts.
    following: usize,
    /// Where the last token that was taken ends.
    pub(super) taken_end: usize,
}

impl<'t> Lexer<'t> {
    pub(super) fn new(text: &'t [u8], start: usize) -> Self {
        let mut lexer =
            Self { text, token: Token { bytes: &[], start }, following: skip_blanks(text, start), taken_end: 0 };
        lexer.advance();
        lexer
    }

    #[inline(always)]
    pub(super) fn advance(&mut self) -> Token<'t> {
        let (taken, start) = (self.token, self.following);
        let end = token_end(self.text, start);
        self.token = Token { bytes: &self.text[start..end], start };
        self.following = skip_blanks(self.text, end);
        self.taken_end = taken.end();
        taken
    }

    #[inline]
    pub(super) fn at_end(&self) -> bool {
        self.token.bytes.is_empty()
    }

    /// Whether the next token cannot be an operand: it is an opcode or a result, or the text ends.
    #[inline]
    pub(super) fn at_boundary(&self) -> bool {
        match self.token.bytes {
            [b'%', ..] => self.text.get(self.following) == Some(&b'='),
            [] => true,
            _ => self.token.is_opcode(),
        }
    }

    /// Whether a line ends between the last token and the next.
    pub(super) fn at_line_start(&self) -> bool {
        self.text[self.taken_end..self.token.start].contains(&b'\n')
    }
}

impl<'t> Iterator for Lexer<'t> {
    type Item = Token<'t>;

    fn next(&mut self) -> Option<Token<'t>> {
        (!self.at_end()).then(|| self.advance())
    }
}

/// The eight bytes at `position`, with the first one lowest.
#[inline(always)]
pub(super) fn load(text: &[u8], position: usize) -> Option<u64> {
    Some(u64::from_le_bytes(*text.get(position..position + 8)?.first_chunk()?))
}

/// Sets the high bit of the first byte below `limit`. Later bytes may be marked wrongly.
#[inline(always)]
const fn first_below(bytes: u64, limit: u8) -> u64 {
    bytes.wrapping_sub(ONES * limit as u64) & !bytes & HIGH_BITS
}

#[inline(always)]
fn token_end(text: &[u8], start: usize) -> usize {
    let mut position = start + usize::from(text.get(start) == Some(&b'%'));
    while let Some(bytes) = load(text, position) {
        let equal = |byte: u8| first_below(bytes ^ (ONES * u64::from(byte)), 1);
        let special = first_below(bytes, b'-') | equal(b';') | equal(b'\\');
        position += special.trailing_zeros() as usize / 8;
        if special != 0 {
            if matches!(text[position], b' ' | b'\n') {
                return position;
            }
            break;
        }
    }
    unusual_token_end(text, start, position)
}

/// Goes on from `position`, where the token has had no quote or backslash yet.
fn unusual_token_end(text: &[u8], start: usize, mut position: usize) -> usize {
    while let Some(byte) = text.get(position) {
        match byte {
            b'\\' => position += 2,
            b'"' => position = string_end(text, position + 1),
            b',' | b'(' | b')' if position == start => return position + 1,
            b' ' | b'\t' | b'\r' | b'\n' | b';' | b',' | b'(' | b')' => break,
            _ => position += 1,
        }
    }
    position.min(text.len())
}

/// The position after the closing quote, or the end of the text.
fn string_end(text: &[u8], mut position: usize) -> usize {
    while let Some(offset) = text.get(position..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        position += offset + 1;
        if text[position - 1] == b'"' {
            return position;
        }
        position += 1;
    }
    text.len()
}

#[inline(always)]
fn skip_blanks(text: &[u8], mut position: usize) -> usize {
    // Nearly every gap is one blank, or a line's end and the next one's indent.
    if let Some([b' ' | b'\n', indent @ ..]) = text.get(position..).and_then(<[u8]>::first_chunk::<17>) {
        let others = u128::from_le_bytes(*indent) ^ u128::from_le_bytes([b' '; 16]);
        position += 1 + others.trailing_zeros() as usize / 8;
    }
    loop {
        match text.get(position) {
            Some(b' ' | b'\t' | b'\r' | b'\n') => position += 1,
            Some(b';') => position = line_end(text, position),
            _ => return position,
        }
    }
}

#[inline(never)]
fn line_end(text: &[u8], position: usize) -> usize {
    memchr::memchr(b'\n', &text[position..]).map_or(text.len(), |offset| position + offset)
}

/// The value of a decimal number of `length` digits, from one to eight, in the lowest bytes of `bytes`. It must not
/// start with a zero, so that each value has one spelling.
#[inline(always)]
pub(super) fn short_decimal(bytes: u64, length: usize) -> Option<u32> {
    if !(1..=8).contains(&length) {
        return None;
    }
    let digits = (bytes ^ (ONES * u64::from(b'0'))) << (64 - 8 * length);
    if (digits.wrapping_add(ONES * (0x80 - 10)) | digits) & HIGH_BITS != 0 || bytes as u8 == b'0' {
        return None;
    }
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32)
}
