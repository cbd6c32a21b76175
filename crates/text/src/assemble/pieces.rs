//! Assembles a text piece by piece, so that it is never in memory as a whole.
//!
//! A piece ends before a line that starts an instruction. If that line is really inside a string, the piece has a
//! string with no end, which is an error. So pieces without an error give the words of the whole text.

use super::lexer::{Lexer, Token};
use super::{AssembleOptions, Assembler};
use spirvkit_core::MAX_MODULE_BYTES;
use std::io::{self, Read};

/// How much is read at a time. It stays in the processor's cache until it has been assembled.
const PIECE_BYTES: u64 = 32 << 10;

/// As [`assemble`](super::assemble) on the bytes of `reader`, with memory for the words and the names alone. Room is
/// reserved for a text of `length` bytes.
///
/// The result is `None` for a text that has to be seen as a whole. That is one with an error, since messages quote the
/// text, and any under [`preserve_numeric_ids`](AssembleOptions::preserve_numeric_ids).
///
/// ```
/// # use spirvkit_text::{assemble, assemble_from};
/// let text = b"%int = OpTypeInt 32 1\n%one = OpConstant %int 1\n";
/// let words = assemble_from(&text[..], text.len(), &Default::default())?;
/// assert_eq!(words, assemble(text, &Default::default()).ok());
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
///
/// If `reader` fails.
pub fn assemble_from(reader: impl Read, length: usize, options: &AssembleOptions) -> io::Result<Option<Vec<u32>>> {
    if options.preserve_numeric_ids || length > MAX_MODULE_BYTES {
        return Ok(None);
    }
    let mut reader = reader.take(MAX_MODULE_BYTES as u64);
    let mut assembler = Assembler::new(&[], length, options, None);
    let mut buffer = Vec::with_capacity(2 * PIECE_BYTES as usize);
    let mut is_first = true;
    loop {
        // Doubling keeps the search for the piece's end linear where instructions are very long.
        let wanted = PIECE_BYTES.max(buffer.len() as u64);
        let is_last = reader.by_ref().take(wanted).read_to_end(&mut buffer)? < wanted as usize;
        let end = if is_last { buffer.len() } else { last_instruction_line(&buffer) };
        let piece = &buffer[..end];
        // A zero byte, a text with no line feed and one that is too long have messages of their own.
        let is_one_line = is_first && is_last && !piece.contains(&b'\n');
        if memchr::memchr(0, piece).is_some() || is_one_line || reader.limit() == 0 {
            return Ok(None);
        }
        if is_first && !piece.is_empty() {
            assembler.version = options.version_for(piece);
            is_first = false;
        }
        let mut at_work = assembler.moved_to(piece);
        at_work.instructions();
        if !at_work.errors.is_empty() {
            return Ok(None);
        }
        if is_last {
            return Ok(Some(at_work.finish()));
        }
        assembler = at_work.moved_to(&[]);
        buffer.drain(..end);
    }
}

/// Where the last line that seems to start an instruction is, or zero if only the first does.
fn last_instruction_line(text: &[u8]) -> usize {
    let starts_instruction = |line: &[u8]| {
        let mut words = line.split(|&byte| byte == b' ' || byte == b'\t').filter(|word| !word.is_empty());
        match words.next() {
            Some([b'%', name @ ..]) => name.iter().all(|&byte| crate::is_name_byte(byte)) && words.next() == Some(b"="),
            Some(bytes) => Token { bytes, start: 0 }.is_opcode(),
            None => false,
        }
    };
    let mut line_end = text.len();
    for feed in memchr::memrchr_iter(b'\n', text) {
        // A backslash makes the line feed a part of a token.
        if starts_instruction(&text[feed + 1..line_end]) && !text[..feed].ends_with(b"\\") {
            return feed + 1;
        }
        line_end = feed;
    }
    0
}

impl Assembler<'_> {
    /// The assembler with all that it has learnt, at the start of another piece.
    fn moved_to(self, text: &[u8]) -> Assembler<'_> {
        let Self { version, words, op, first_word, ids, types, value_types, imports, poisoned, errors, .. } = self;
        let lexer = Lexer::new(text);
        Assembler {
            text,
            lexer,
            version,
            words,
            op,
            first_word,
            ids,
            types,
            value_types,
            imports,
            poisoned,
            errors,
            map: None,
        }
    }
}
