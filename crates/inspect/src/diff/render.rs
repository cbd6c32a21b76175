//! Writes a diff in the unified form, with one name for each pair of ids.

use super::{Diff, Line};
use hashbrown::HashSet;
use spirvkit_core::{Id, Inst, Quoted, Value};
use spirvkit_text::{Names, Snippet};
use std::fmt;

/// The column at which opcodes line up.
const OPCODE_COLUMN: usize = 15;
/// A longer string may be cut short on its line.
const SHORT_STRING: usize = 40;

const RED: &str = "\x1b[31m";
const GREEN: &str = "\x1b[32m";
const CYAN: &str = "\x1b[36m";
const RESET: &str = "\x1b[0m";

/// Prints the instructions of both modules.
pub(super) struct Printer<'a> {
    diff: &'a Diff<'a>,
    names: [Names; 2],
    /// The names of the first module, as far as they are not numbers.
    taken: std::cell::OnceCell<HashSet<String>>,
}

impl<'a> Printer<'a> {
    pub(super) fn new(diff: &'a Diff<'a>) -> Self {
        Self { diff, names: diff.modules.map(Names::new), taken: Default::default() }
    }

    /// An id that only the second module has keeps its own name, with a prime if that means another id in the first.
    fn name(&self, side: usize, id: Id) -> String {
        if let Some(partner) = self.diff.partner(side, id).filter(|_| side == 1) {
            return self.name(0, partner);
        }
        let name = self.names[side].get(id).map_or_else(|| id.0.to_string(), str::to_owned);
        let first = self.diff.modules[0];
        let is_taken = || match name.parse() {
            Ok(number) => first.definition(Id(number)).is_some(),
            Err(_) => {
                let names = first.instructions().filter_map(|inst| self.names[0].get(inst.result()?));
                let names = names.filter(|name| !name.starts_with(|it: char| it.is_ascii_digit()));
                self.taken.get_or_init(|| names.map(str::to_owned).collect()).contains(&name)
            }
        };
        if side == 1 && is_taken() { format!("%{name}'") } else { format!("%{name}") }
    }

    /// One instruction, with no indentation.
    pub(super) fn instruction(&self, side: usize, position: u32) -> String {
        let module = self.diff.modules[side];
        let inst = module.inst(position);
        let mut is_id = vec![false; inst.word_count() + 2];
        module.for_each_use(inst, |word, _| is_id[word] = true);
        inst.result_word().into_iter().for_each(|word| is_id[word] = true);
        let snippet = Snippet::new(module, None, inst);
        let (mut text, mut copied) = (String::new(), 0);
        for (word, bytes) in snippet.spans().filter(|&(word, _)| is_id[word]) {
            text += &snippet.text()[copied..bytes.start];
            text += &self.name(side, inst.id(word));
            copied = bytes.end;
        }
        text + &snippet.text()[copied..]
    }

    fn line(&self, out: &mut fmt::Formatter<'_>, line: Line) -> fmt::Result {
        let (sign, color, text) = match line {
            Line::Same(inst, _) => (' ', "", self.instruction(0, inst)),
            Line::Removed(inst) => ('-', RED, self.instruction(0, inst)),
            Line::Added(inst) => ('+', GREEN, self.instruction(1, inst)),
        };
        let before_opcode = if text.starts_with('%') { text.find(" = ").map_or(0, |at| at + 3) } else { 0 };
        self.colored(
            out,
            color,
            format_args!("{sign}{:1$}{text}", "", OPCODE_COLUMN.saturating_sub(before_opcode).max(1)),
        )
    }

    fn colored(&self, out: &mut fmt::Formatter<'_>, color: &str, text: fmt::Arguments<'_>) -> fmt::Result {
        if self.diff.options.color && !color.is_empty() {
            writeln!(out, "{color}{text}{RESET}")
        } else {
            writeln!(out, "{text}")
        }
    }

    /// Says which function a hunk starts in.
    fn title(&self, out: &mut fmt::Formatter<'_>, line: Line) -> fmt::Result {
        let (side, inst) = match line {
            Line::Same(inst, _) | Line::Removed(inst) => (0, inst),
            Line::Added(inst) => (1, inst),
        };
        let module = self.diff.modules[side];
        let function = module.function_containing(inst).map(|index| self.name(side, module.functions()[index].id));
        self.colored(out, CYAN, format_args!("@@ {} @@", function.as_deref().unwrap_or("declarations")))
    }

    /// Shows where two long strings, such as the source text, first differ, since their lines show only their start.
    fn string_change(&self, out: &mut fmt::Formatter<'_>, removed: u32, added: u32) -> fmt::Result {
        let string = |side: usize, inst: Inst<'a>| {
            let strings = self.diff.modules[side]
                .operands(inst)
                .filter_map(|it| if let Value::String(text) = it.value { Some(text) } else { None });
            strings.last().filter(|text| text.len() > SHORT_STRING)
        };
        let [first, second] = self.diff.modules;
        let (Some(old), Some(new)) = (string(0, first.inst(removed)), string(1, second.inst(added))) else {
            return Ok(());
        };
        let lines = |text: &'a [u8]| text.split(|&byte| byte == b'\n');
        let Some((number, (old, new))) = (1..).zip(lines(old).zip(lines(new))).find(|(_, (old, new))| old != new)
        else {
            return Ok(());
        };
        writeln!(out, " ; line {number} of the string was {}, and is {}", Quoted(old), Quoted(new))
    }
}

impl fmt::Display for Diff<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_same {
            return Ok(());
        }
        let printer = Printer::new(self);
        let changes: Vec<usize> =
            (0..self.lines.len()).filter(|&index| !matches!(self.lines[index], Line::Same(..))).collect();
        let [old, new] = self.modules.map(|module| module.header().version);
        if old != new {
            printer.colored(out, RED, format_args!("-; Version: {old}"))?;
            printer.colored(out, GREEN, format_args!("+; Version: {new}"))?;
        } else if changes.is_empty() {
            writeln!(out, " ; only the order of declarations or functions differs")?;
        }
        let context = self.options.context.min(self.lines.len());
        for hunk in changes.chunk_by(|&change, &next| next - change <= 2 * context + 1) {
            let (first, last) = (hunk[0], hunk[hunk.len() - 1]);
            printer.title(out, self.lines[first])?;
            for index in first.saturating_sub(context)..self.lines.len().min(last + context + 1) {
                printer.line(out, self.lines[index])?;
                if let [Line::Removed(removed), Line::Added(added)] = self.lines[index.saturating_sub(1)..=index] {
                    printer.string_change(out, removed, added)?;
                }
            }
        }
        Ok(())
    }
}
