//! Splits assembly into tokens.
//!
//! It works ahead of the assembler, and fills a queue of *edges*: the positions at which tokens start and end, in turn.
//!
//! The text is read in blocks of 64 bytes, as in the first stage of simdjson. Where a block has only words, blanks and
//! simple strings, one bit mask says which bytes are inside tokens, and each change from one bit to the next is an
//! edge. Comments, punctuation and escapes are read a token at a time.

use std::ops::Range;

const BLOCK: usize = 64;
/// How many edges are found ahead.
const QUEUE: usize = 512;

/// How many edges a token has.
const TOKEN: usize = 2;
/// How many edges [`list_bits`] writes at a time, and how many it needs room for.
const ROUND: usize = 22;
const ROOM: usize = BLOCK.next_multiple_of(ROUND);

/// A comma, a parenthesis, or a run of bytes up to one of those, a blank or a comment. Inside quotes or after a
/// backslash, no byte ends a run. A token is empty only at the end of the text.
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
    /// Where the next token starts in `edges`. The tokens before and after it are always in the queue too.
    head: usize,
    tail: usize,
    /// Where in the text the search for edges goes on.
    scanned: usize,
}

impl<'t> Lexer<'t> {
    /// Starts after the byte order mark, if there is one.
    pub(super) fn new(text: &'t [u8]) -> Self {
        let mut lexer =
            Self { text, edges: [0; QUEUE], head: TOKEN, tail: TOKEN, scanned: spirvkit_core::bom_length(text) };
        lexer.refill();
        lexer
    }

    #[inline]
    fn edge(&self, index: usize) -> usize {
        // The remainder changes nothing, and saves a bounds check.
        debug_assert!(index < QUEUE);
        self.edges[index % QUEUE] as usize
    }

    #[inline]
    pub(super) fn peek(&self) -> Token<'t> {
        let start = self.edge(self.head);
        Token { bytes: &self.text[start..self.edge(self.head + 1)], start }
    }

    #[inline]
    pub(super) fn step(&mut self) {
        self.head += TOKEN;
        if self.head + 2 * TOKEN > self.tail {
            self.refill();
        }
    }

    #[inline]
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

    /// Whether the token after the next starts with `=`, which makes an id a result.
    #[inline]
    pub(super) fn precedes_equals(&self) -> bool {
        self.text.get(self.edge(self.head + TOKEN)) == Some(&b'=')
    }

    /// Whether the next token cannot be an operand: it is an opcode or a result, or the text ends.
    #[inline]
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

    /// Moves the edges that are still needed to the front of the queue, and fills the rest.
    #[inline(never)]
    fn refill(&mut self) {
        let text = self.text;
        let kept = self.head - TOKEN..self.tail;
        let mut tail = kept.len();
        let mut position = self.scanned;
        let mut in_string = false;
        self.edges.copy_within(kept, 0);
        while let Some(room) = self.edges[tail..].first_chunk_mut::<ROOM>() {
            if let Some(block) = text[position..].first_chunk() {
                let Classified { in_token, plain_bytes, ends_in_string } = classify(block, in_string);
                // An odd number of edges means that the last block ended inside a token.
                let previous_in_token = in_token << 1 | (tail % TOKEN) as u64;
                let changes = (in_token ^ previous_in_token) & low_bits(plain_bytes);
                tail += list_bits(changes, position as u32, room);
                if plain_bytes as usize == BLOCK {
                    position += BLOCK;
                    in_string = ends_in_string;
                    continue;
                }
                position += plain_bytes as usize;
            }
            // The masks do not cover the next byte, so read one token bytewise. One that is half read starts again.
            in_string = false;
            if !tail.is_multiple_of(TOKEN) {
                tail -= 1;
                position = self.edges[tail] as usize;
            }
            let start = skip_blanks(text, position);
            position = token_end(text, start);
            self.edges[tail..tail + TOKEN].copy_from_slice(&[start as u32, position as u32]);
            tail += TOKEN;
            // Empty tokens at the end make up the three that must be in the queue.
            if start == text.len() && tail >= 3 * TOKEN {
                break;
            }
        }
        // The next refill starts outside any string.
        if in_string {
            tail -= 1;
            position = self.edges[tail] as usize;
        }
        self.head = TOKEN;
        self.tail = tail;
        self.scanned = position;
    }
}

impl<'t> Iterator for Lexer<'t> {
    type Item = Token<'t>;

    fn next(&mut self) -> Option<Token<'t>> {
        (!self.at_end()).then(|| self.advance())
    }
}

#[inline]
fn is_blank(byte: u8) -> bool {
    (byte == b' ') | (byte == b'\n') | (byte == b'\r') | (byte == b'\t')
}

#[inline]
fn is_punctuation(byte: u8) -> bool {
    (byte == b',') | (byte == b'(') | (byte == b')')
}

/// A bit for each byte of `block` that passes `test`, which must have no branch.
///
/// The loops compile to vector compares, and fold the block into a matrix of eight by eight bits. Three delta swaps
/// then transpose that, which puts the bits in the order of the bytes.
#[inline(always)]
fn mask_of(block: &[u8; BLOCK], test: impl Fn(u8) -> bool) -> u64 {
    let mut weighted = [0u8; BLOCK];
    for (index, (bit, &byte)) in weighted.iter_mut().zip(block).enumerate() {
        *bit = u8::from(test(byte)).wrapping_neg() & (1 << (index / 8));
    }
    let rows: [u64; 8] = bytemuck::cast(weighted);
    let matrix = u64::from_le(rows.iter().fold(0, |all, row| all | row));
    let swaps = [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0x0000_0000_f0f0_f0f0)];
    swaps.into_iter().fold(matrix, |bits, (distance, mask): (u32, u64)| {
        let differences = (bits ^ bits >> distance) & mask;
        bits ^ differences ^ differences << distance
    })
}

/// A mask of the lowest `count` bits.
#[inline]
fn low_bits(count: u32) -> u64 {
    u64::MAX.unbounded_shr(u64::BITS - count)
}

/// What the masks say about a block.
struct Classified {
    /// A bit for each byte that is part of a token.
    in_token: u64,
    /// How many bytes that holds for. The next is punctuation, a `;` or a backslash.
    plain_bytes: u32,
    ends_in_string: bool,
}

#[inline]
fn classify(block: &[u8; BLOCK], starts_in_string: bool) -> Classified {
    let solid = !mask_of(block, is_blank);
    let carried = if starts_in_string { u64::MAX } else { 0 };
    let marks = mask_of(block, |byte| is_punctuation(byte) | (byte == b';') | (byte == b'\\') | (byte == b'"'));
    if marks == 0 {
        return Classified { in_token: solid | carried, plain_bytes: BLOCK as u32, ends_in_string: starts_in_string };
    }
    let quotes = mask_of(block, |byte| byte == b'"');
    // A prefix sum modulo two sets the bits from each opening quote up to its closing one.
    let in_string = carried ^ [1, 2, 4, 8, 16, 32].into_iter().fold(quotes, |sums, shift| sums ^ sums << shift);
    let plain_bytes = (marks & !quotes).trailing_zeros();
    Classified { in_token: solid | in_string, plain_bytes, ends_in_string: in_string >> 63 != 0 }
}

/// Writes `base` plus the index of each set bit, and returns how many there are.
#[inline]
fn list_bits(mut bits: u64, base: u32, into: &mut [u32; ROOM]) -> usize {
    let count = bits.count_ones() as usize;
    // Most blocks need one round, and writing too many costs less than a mispredicted end.
    for round in into.as_chunks_mut::<ROUND>().0 {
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
