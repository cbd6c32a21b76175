//! Small changes to a text that keep its words whole, so that they reach past a tokeniser.

use fastrand::Rng;
use std::ops::Range;

/// Numbers at the edges of the types that a parser may read them as.
const EDGES: &str = "0 1 2 3 4 7 16 255 256 4096 16384 65536 2147483647 2147483648 4294967295 4294967296 \
    9223372036854775807 18446744073709551615 170141183460469231731687303715884105727 -1 -2147483648 \
    -9223372036854775808 -170141183460469231731687303715884105728 0.5 -0.0 1e30 1e400 1e-45 nan inf 0xffffffff";

/// Changes a word or a line of `text`, unless it has none.
pub fn mutate_text(text: &[u8], random: &mut Rng) -> Option<Vec<u8>> {
    let is_in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
    let words = spans(text, text.chunk_by(|&left, &right| is_in_word(left) == is_in_word(right)));
    let words = Vec::from_iter(words.filter(|word| is_in_word(text[word.start])));
    let lines = Vec::from_iter(spans(text, text.split_inclusive(|&byte| byte == b'\n')));
    let any = |random: &mut Rng, spans: &[Range<usize>]| random.choice(spans).cloned();
    let (replaced, replacement) = match random.u8(..8) {
        0..=3 => {
            let numbers = Vec::from_iter(words.iter().filter(|word| text[word.start].is_ascii_digit()).cloned());
            (any(random, &numbers)?, random.choice(Vec::from_iter(EDGES.split_whitespace()))?.as_bytes())
        }
        4 | 5 => (any(random, &words)?, &text[any(random, &words)?]),
        6 => (any(random, &lines)?, &[][..]),
        _ => (any(random, &lines).map(|line| line.start..line.start)?, &text[any(random, &lines)?]),
    };
    Some([&text[..replaced.start], replacement, &text[replaced.end..]].concat())
}

/// Where each of `parts` is in `text`.
fn spans<'t>(text: &'t [u8], parts: impl Iterator<Item = &'t [u8]>) -> impl Iterator<Item = Range<usize>> {
    parts.map(|part| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        start..start + part.len()
    })
}
