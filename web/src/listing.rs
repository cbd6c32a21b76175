//! Finds a report's places in the text that an editor shows.

use serde_json::{Value, json};
use spirvkit::report::{Report, Site};
use spirvkit::text::{TokenKind, tokenize};
use std::ops::Range;

/// Turns byte offsets into those of a JavaScript string.
pub(crate) struct Utf16 {
    /// The end of each character beyond ASCII, and how many more bytes than units there are up to it.
    excess: Vec<(usize, usize)>,
}

impl Utf16 {
    pub(crate) fn new(text: &[u8]) -> Self {
        let text = if text.is_ascii() { "".into() } else { String::from_utf8_lossy(text) };
        let wide = text.char_indices().filter(|(_, character)| !character.is_ascii());
        let excess = wide.scan(0, |excess, (start, character)| {
            *excess += character.len_utf8() - character.len_utf16();
            Some((start + character.len_utf8(), *excess))
        });
        Self { excess: excess.collect() }
    }

    pub(crate) fn at(&self, byte: usize) -> u32 {
        let before = &self.excess[..self.excess.partition_point(|&(end, _)| end <= byte)];
        (byte - before.last().map_or(0, |&(_, excess)| excess)) as u32
    }
}

pub(crate) struct Listing<'t> {
    text: &'t str,
    units: Utf16,
    /// The bytes of each instruction, if the text is the input's disassembly and not the input itself.
    instructions: Option<Vec<Range<usize>>>,
}

impl<'t> Listing<'t> {
    pub(crate) fn new(text: &'t str, is_disassembly: bool) -> Self {
        Self { text, units: Utf16::new(text.as_bytes()), instructions: is_disassembly.then(|| instructions(text)) }
    }

    /// Gives each diagnostic and related place in `json`, which is that of `report`, its `span`.
    pub(crate) fn add_spans(&self, report: &Report, json: &mut Value) {
        let span = |site: Option<&Site>| {
            let bytes = site.and_then(|site| self.bytes(site));
            json!(bytes.map(|bytes| json!({"from": self.units.at(bytes.start), "to": self.units.at(bytes.end)})))
        };
        for (position, finding) in report.findings.iter().enumerate() {
            let diagnostic = &mut json["diagnostics"][position];
            diagnostic["span"] = span(finding.site.as_ref());
            for (position, (site, _)) in finding.related.iter().enumerate() {
                diagnostic["related"][position]["span"] = span(Some(site));
            }
        }
    }

    fn bytes(&self, site: &Site) -> Option<Range<usize>> {
        let Some(instructions) = &self.instructions else {
            let start = site.offset_in_text?;
            return Some(start..start + self.text.get(start..)?.floor_char_boundary(site.span.len()));
        };
        let whole = instructions.get(site.place?.instruction as usize)?.clone();
        // An excerpt shortens strings, and spells undecoded words in its own way.
        let is_alike = self.text[whole.clone()].starts_with(site.excerpt.get(..site.span.end)?);
        Some(if is_alike { whole.start + site.span.start..whole.start + site.span.end } else { whole })
    }
}

fn instructions(text: &str) -> Vec<Range<usize>> {
    let (mut spans, mut awaits_opcode) = (Vec::<Range<usize>>::new(), false);
    for (kind, span) in tokenize(text.as_bytes()).filter(|(kind, _)| *kind != TokenKind::Comment) {
        let is_first = kind == TokenKind::Result || (kind == TokenKind::Opcode && !awaits_opcode);
        awaits_opcode = kind == TokenKind::Result || (awaits_opcode && kind != TokenKind::Opcode);
        match spans.last_mut() {
            Some(instruction) if !is_first => instruction.end = span.end,
            _ => spans.push(span),
        }
    }
    spans
}
