//! The comments that head a module's sections and follow its instructions.

use super::printer::{GREY, OPCODE_COLUMN, Printer, RESET};
use crate::append::Append;
use hashbrown::HashMap;
use spirvkit_core::grammar::{Op, generator_name, word};
use spirvkit_core::{Header, Id, Inst};

/// Comments start no further left than this, at a multiple of four.
const FIRST_COLUMN: usize = 50;
/// A line pushes the comments of the following ones no further right than this.
const LAST_SHARED_COLUMN: usize = 256;

/// A part of the module that gets a title before its first instruction.
struct TitledSection {
    title: &'static str,
    holds: fn(Op) -> bool,
}

const SECTIONS: [TitledSection; 3] = [
    TitledSection { title: "Annotations", holds: Op::is_decoration },
    TitledSection { title: "Debug Information", holds: Op::is_debug },
    TitledSection { title: "Types, variables and constants", holds: Op::is_type },
];

pub(super) fn header(header: &Header, out: &mut Vec<u8>) {
    let tool = (header.generator >> 16) as u16;
    let mut field = |before: &str, value: u32| {
        out.put(before);
        out.put_decimal(value.into());
    };
    field("; SPIR-V\n; Version: ", header.version.major.into());
    field(".", header.version.minor.into());
    let name = generator_name(tool).map_or_else(|| format!("Unknown({tool})").into(), std::borrow::Cow::from);
    field(&["\n; Generator: ", &name, "; "].concat(), header.generator & 0xffff);
    field("\n; Bound: ", header.bound);
    field("\n; Schema: ", header.schema);
    out.push(b'\n');
}

#[derive(Default)]
pub(super) struct Comments {
    /// Whether to give each instruction's offset.
    pub(super) offsets: bool,
    /// Whether to repeat decorations and the numbers of named ids.
    pub(super) notes: bool,
    /// Where the last line's comment starts, or zero if it has none.
    pub(super) column: usize,
    has_title: [bool; SECTIONS.len()],
    /// The text of the decorations of each id that has not been defined yet.
    decorations: HashMap<Id, Vec<u8>>,
    /// The comment of the line in hand.
    comment: Vec<u8>,
}

impl Comments {
    pub(super) fn new(offsets: bool, notes: bool) -> Self {
        Self { offsets, notes, ..Self::default() }
    }

    /// Prints the title of the function or section that `inst` starts, if it starts one.
    pub(super) fn title(&mut self, printer: &Printer<'_>, inst: Inst<'_>, spacious: bool, out: &mut Vec<u8>) {
        let open = |blank_lines: &str, title: &str, out: &mut Vec<u8>| {
            out.put(blank_lines);
            out.put_spaces(if printer.indent { OPCODE_COLUMN } else { 0 });
            out.put("; ");
            out.put(title);
        };
        if inst.op() == Op::Function {
            open(if spacious { "\n\n" } else { "\n" }, "Function ", out);
            printer.name(inst.id(word::RESULT), out);
            out.push(b'\n');
        }
        for (TitledSection { title, holds }, has_title) in SECTIONS.iter().zip(&mut self.has_title) {
            if !*has_title && holds(inst.op()) {
                *has_title = true;
                open("\n", title, out);
                out.push(b'\n');
            }
        }
    }

    /// Adds the comment, if any, to the line of `inst`, which starts at `line_start`.
    pub(super) fn trail(&mut self, printer: &Printer<'_>, inst: Inst<'_>, line_start: usize, out: &mut Vec<u8>) {
        self.comment.clear();
        if self.offsets {
            printer.paint(GREY, &mut self.comment);
            self.comment.put("0x");
            let hex_digit = |place: u32| b"0123456789abcdef"[(inst.offset() >> (4 * place)) as usize % 16];
            self.comment.extend((0..8).rev().map(hex_digit));
            printer.paint(RESET, &mut self.comment);
        }
        if self.notes {
            self.note(printer, inst);
        }
        if self.comment.is_empty() {
            self.column = 0;
            return;
        }
        let length = visible_length(&out[line_start..]);
        let column = (length + 2).max(self.column).max(FIRST_COLUMN).next_multiple_of(4);
        self.column = column.min(LAST_SHARED_COLUMN);
        out.put_spaces(column - length);
        out.put("; ");
        out.extend_from_slice(&self.comment);
    }

    /// Notes a decoration for its target's line, or adds to the comment what has been noted for `inst`.
    fn note(&mut self, printer: &Printer<'_>, inst: Inst<'_>) {
        if inst.op() == Op::Decorate {
            let list = self.decorations.entry(inst.id(word::Decorate::TARGET)).or_default();
            separate(list);
            for operand in printer.module.operands(inst).skip(1) {
                printer.operand(&operand, list);
                list.push(b' ');
            }
            list.pop();
        } else if inst.op() == Op::Name {
            separate(&mut self.comment);
            self.comment.put("id %");
            self.comment.put_decimal(inst.word(word::Name::TARGET).into());
        } else if let Some(list) = inst.result().and_then(|id| self.decorations.remove(&id)) {
            separate(&mut self.comment);
            self.comment.extend_from_slice(&list);
        }
    }
}

fn separate(list: &mut Vec<u8>) {
    if !list.is_empty() {
        list.put(", ");
    }
}

/// The length of `line` without its colours.
fn visible_length(mut line: &[u8]) -> usize {
    let mut length = 0;
    while let Some(escape) = memchr::memchr(0x1b, line) {
        length += escape;
        line = memchr::memchr(b'm', &line[escape..]).map_or(&[], |end| &line[escape + end + 1..]);
    }
    length + line.len()
}
