//! Finds the line of a text that holds a span.

use crate::Site;
use spirvkit_core::{Place, bom_length};
use std::ops::Range;

/// How many bytes of a line are kept on each side of a span, and of the span itself.
const CONTEXT: usize = 200;

#[derive(Debug)]
pub(crate) struct Lines<'a> {
    text: &'a [u8],
    /// Where each line starts.
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        let later = text.iter().enumerate().filter(|(_, byte)| **byte == b'\n').map(|(index, _)| index + 1);
        Self { text, starts: [bom_length(text)].into_iter().chain(later).collect() }
    }

    /// The site of `span`, whose excerpt is the line on which it starts.
    pub(crate) fn site(&self, place: Option<Place>, span: Range<usize>) -> Site {
        let line = self.starts.partition_point(|&start| start <= span.start).max(1);
        let line_start = self.starts[line - 1];
        let whole = &self.text[line_start..self.starts.get(line).copied().unwrap_or(self.text.len())];
        let whole = whole.trim_ascii_end();
        let (before, rest) = whole.split_at(span.start.saturating_sub(line_start).min(whole.len()));
        let (inside, after) = rest.split_at(span.len().min(rest.len()).min(CONTEXT));
        let column = String::from_utf8_lossy(before).chars().count() + 1;
        let offset_in_text = Some(line_start + before.len());
        let [before, inside, after] =
            [&before[before.len().saturating_sub(CONTEXT)..], inside, &after[..after.len().min(CONTEXT)]]
                .map(String::from_utf8_lossy);
        let span = before.len()..before.len() + inside.len();
        Site {
            source: None,
            file: None,
            place,
            position: Some((line, column)),
            offset_in_text,
            excerpt: [before, inside, after].concat(),
            span,
        }
    }
}
