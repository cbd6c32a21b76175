//! Splits assembly into tokens.
//!
//! It works ahead of the assembler in blocks of 64 bytes. Where a block has only words, blanks and simple strings, a
//! bit mask gives the edges of all of its tokens at once, as in simdjson. Comments, punctuation, escapes and long strings
//! are read a token at a time.

use std::ops::Range;

const BLOCK: usize = 64;
/// How many edges are found ahead.
const QUEUE: usize = 512;

/// A run of bytes up to a blank, a comment, a comma or a parenthesis; or one of the last two. Quotes and backslashes
/// hide those. It is empty only at the end of the text.
#[derive(Clone, Copy, Debug)]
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

pub(super) struct Lexer<'t> {
    text: &'t [u8],
    /// The start and the end of each token, up to `tail`. The last end may be still to come.
    edges: [u32; QUEUE],
    /// Where the next token is in `edges`. The one before it and the one after it are always there too.
    head: usize,
    tail: usize,
    /// Where in the text the search for edges goes on.
    scanned: usize,
}

impl<'t> Lexer<'t> {
    /// Starts after the byte order mark, if there is one.
    pub(super) fn new(text: &'t [u8]) -> Self {
        let mut lexer = Self { text, edges: [0; QUEUE], head: 2, tail: 2, scanned: spirvkit_core::bom_length(text) };
        lexer.refill();
        lexer
    }

    #[inline(always)]
    fn edge(&self, index: usize) -> usize {
        self.edges[index % QUEUE] as usize
    }

    #[inline(always)]
    pub(super) fn peek(&self) -> Token<'t> {
        let start = self.edge(self.head);
        Token { bytes: &self.text[start..self.edge(self.head + 1)], start }
    }

    #[inline(always)]
    pub(super) fn step(&mut self) {
        self.head += 2;
        if self.head + 4 > self.tail {
            self.refill();
        }
    }

    #[inline(always)]
    pub(super) fn advance(&mut self) -> Token<'t> {
        let token = self.peek();
        self.step();
        token
    }

    /// Where the token before the next one ends.
    #[inline]
    pub(super) fn taken_end(&self) -> usize {
        self.edge(self.head - 1)
    }

    #[inline]
    pub(super) fn at_end(&self) -> bool {
        self.edge(self.head) == self.text.len()
    }

    /// Whether the next token is a result, if it starts with `%`.
    #[inline(always)]
    pub(super) fn precedes_equals(&self) -> bool {
        self.text.get(self.edge(self.head + 2)) == Some(&b'=')
    }

    /// Whether the next token cannot be an operand: it is an opcode or a result, or the text ends.
    #[inline(always)]
    pub(super) fn at_boundary(&self) -> bool {
        let token = self.peek();
        match token.bytes {
            [b'%', ..] => self.precedes_equals(),
            [] => true,
            _ => token.is_opcode(),
        }
    }

    /// Whether a line ends between the last token and the next.
    pub(super) fn at_line_start(&self) -> bool {
        self.text[self.taken_end()..self.edge(self.head)].contains(&b'\n')
    }

    #[inline(never)]
    fn refill(&mut self) {
        let kept = self.head - 2..self.tail;
        let (text, mut tail, mut position) = (self.text, kept.len(), self.scanned);
        self.edges.copy_within(kept, 0);
        while let Some(room) = self.edges[tail..].first_chunk_mut::<{ BLOCK + 2 }>() {
            if let Some(block) = text[position..].first_chunk() {
                let (solid, plain) = classify(block);
                let changes = (solid ^ ((solid << 1) | (tail as u64 % 2))) & u64::MAX.unbounded_shr(64 - plain);
                tail += list_bits(changes, position as u32, room);
                position += plain as usize;
                if plain as usize >= BLOCK / 4 {
                    continue;
                }
            }
            if tail % 2 == 1 {
                tail -= 1;
                position = self.edges[tail] as usize;
            }
            let start = skip_blanks(text, position);
            position = token_end(text, start);
            self.edges[tail..tail + 2].copy_from_slice(&[start as u32, position as u32]);
            tail += 2;
            if start == text.len() && tail >= 6 {
                break;
            }
        }
        (self.head, self.tail, self.scanned) = (2, tail, position);
    }
}

impl<'t> Iterator for Lexer<'t> {
    type Item = Token<'t>;

    fn next(&mut self) -> Option<Token<'t>> {
        (!self.at_end()).then(|| self.advance())
    }
}

#[inline(always)]
fn is_blank(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\n') | (byte == b'\r') | (byte == b'\t')
}

#[inline(always)]
fn is_punctuation(byte: u8) -> bool {
    (byte == b',') | (byte == b'(') | (byte == b')')
}

/// A bit for each byte that is part of a token, and how many bytes come before the first that needs more thought.
///
/// That byte is outside any string, or is the opening quote of one that does not end before it.
#[inline(always)]
fn classify(block: &[u8; BLOCK]) -> (u64, u32) {
    const SOLID: u8 = 0;
    const QUOTE: u8 = 1;
    const SPECIAL: u8 = 2;
    // With no branch in it, this loop compiles to vector compares.
    let mut classes = [0; BLOCK];
    for (class, &byte) in classes.iter_mut().zip(block) {
        let special = is_punctuation(byte) | (byte == b';') | (byte == b'\\');
        *class = u8::from(!is_blank(byte)) << SOLID | u8::from(byte == b'"') << QUOTE | u8::from(special) << SPECIAL;
    }
    let lanes: [u64; BLOCK / 8] = bytemuck::cast(classes);
    let ones = u64::from_le_bytes([1; 8]);
    // The product gathers the lowest bit of each byte in the highest byte.
    let gather = |bit: u8| {
        lanes.iter().rfold(0, |mask, lane| mask << 8 | (lane >> bit & ones).wrapping_mul(0x0102_0408_1020_4080) >> 56)
    };
    let present = lanes.iter().fold(0, |all, lane| all | lane);
    let plain = if present & ones << SPECIAL != 0 { gather(SPECIAL).trailing_zeros() } else { BLOCK as u32 };
    if present & ones << QUOTE == 0 {
        return (gather(SOLID), plain);
    }
    let quotes = gather(QUOTE) & u64::MAX.unbounded_shr(64 - plain);
    // A prefix sum modulo two sets the bits from each opening quote up to its closing one.
    let in_string = [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |sums, shift| sums ^ sums << shift);
    let is_open = in_string >> 63 != 0;
    (gather(SOLID) | in_string, if is_open { quotes.ilog2() } else { plain })
}

/// Writes `base` plus the index of each set bit, and returns how many there are.
#[inline(always)]
fn list_bits(mut bits: u64, base: u32, into: &mut [u32; BLOCK + 2]) -> usize {
    let count = bits.count_ones() as usize;
    // Most blocks need one round, and writing too many costs less than a mispredicted end.
    for round in into.as_chunks_mut::<22>().0 {
        for slot in round {
            *slot = base + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    count
}

fn skip_blanks(text: &[u8], mut position: usize) -> usize {
    loop {
        match text.get(position) {
            Some(&byte) if is_blank(byte) => position += 1,
            Some(b';') => position += memchr::memchr(b'\n', &text[position..]).unwrap_or(text.len() - position),
            _ => return position,
        }
    }
}

fn token_end(text: &[u8], start: usize) -> usize {
    let mut position = start;
    while let Some(&byte) = text.get(position) {
        match byte {
            b'\\' => position += 2,
            b'"' => position = string_end(text, position + 1),
            _ if is_punctuation(byte) => return position.max(start + 1),
            _ if is_blank(byte) || byte == b';' => break,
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
