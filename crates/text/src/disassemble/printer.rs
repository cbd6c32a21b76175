//! Prints results, opcodes and operands.
//!
//! Most instructions print straight from their words by their [`Form`]. The others, and all of them in colour, go
//! through the operand decoder.

use super::form::{Form, Rest};
use super::names::{Names, decimal_length};
use super::short_string::ShortString;
use crate::append::Append;
use crate::number::NumberType;
use spirvkit_core::grammar::{Category, Entry, ExtSet, OperandKind, OperandSpec, Table, word};
use spirvkit_core::{Id, Inst, Module, Operand, Type, Value, is_unprintable};

/// The column at which opcodes line up.
pub(super) const OPCODE_COLUMN: usize = 15;

/// spirv-as has no grammar for this set, and takes only the numbers of its instructions.
const SET_BY_NUMBER: ExtSet = ExtSet::DebugBreak;

pub(super) const RESET: &str = "\x1b[0m";
pub(super) const GREY: &str = "\x1b[1;30m";
const RED: &str = "\x1b[31m";
const GREEN: &str = "\x1b[32m";
const YELLOW: &str = "\x1b[33m";
const BLUE: &str = "\x1b[34m";

#[derive(Clone, Copy)]
pub(super) struct Printer<'a> {
    pub(super) module: &'a Module<'a>,
    pub(super) names: Option<&'a Names>,
    pub(super) indent: bool,
    pub(super) color: bool,
    pub(super) escape_controls: bool,
    pub(super) like_spirv_dis: bool,
}

impl Printer<'_> {
    /// Prints a decoded instruction without the line's end, and with `nesting` more spaces before its opcode.
    #[inline(always)]
    pub(super) fn instruction(&self, inst: Inst<'_>, nesting: usize, out: &mut Vec<u8>) {
        let start = out.len();
        if self.color || self.by_form(inst, nesting, out).is_none() {
            out.truncate(start);
            self.instruction_by_grammar(inst, nesting, out);
        }
    }

    /// Prints `inst` without decoding it, or gives up part way if its form does not cover it.
    #[inline(always)]
    fn by_form(&self, inst: Inst<'_>, nesting: usize, out: &mut Vec<u8>) -> Option<()> {
        let (form, words) = (Form::of(inst.op())?, inst.words());
        let (result, plain_end) = (usize::from(form.result), usize::from(form.plain_end));
        let (plain, rest) = words.split_at(words.len().min(plain_end));
        if form.rest == Rest::Other && !rest.is_empty() {
            return None;
        }
        self.margin(if result == 0 { None } else { Some(Id(*words.get(result)?)) }, nesting, out);
        out.put_prefix(&form.name, form.name_length.into());
        if result == word::RESULT {
            self.id_operand(Id(words[word::RESULT_TYPE]), out);
        }
        let (ids, integers) = plain.split_at(plain.len().min(form.ids_end.into()));
        for &id in ids.get(result + 1..).unwrap_or_default() {
            self.id_operand(Id(id), out);
        }
        print_integers(integers, out);
        if !rest.is_empty() {
            out.push(b' ');
            match form.rest {
                Rest::String => self.last_string(inst, plain_end, out),
                Rest::Named(table) => self.named_rest(table, inst, plain_end, out)?,
                Rest::Extended => {
                    let set = self.module.ext_set_of(inst).filter(|&set| set != SET_BY_NUMBER)?;
                    self.named_rest(Table::of_set(set), inst, plain_end, out)?;
                }
                _ => self.number(self.module.ty(Id(words[word::RESULT_TYPE])), rest, out),
            }
        }
        Some(())
    }

    #[inline(always)]
    fn last_string(&self, inst: Inst<'_>, word: usize, out: &mut Vec<u8>) {
        // The bytes after the string are tested too. At worst that sends a plain string the slow way.
        let needs_escapes =
            |bytes: &[u8]| bytes.iter().fold(self.escape_controls, |any, &byte| any | (byte == b'"') | (byte == b'\\'));
        if let Some(short) = ShortString::at(self.module, inst, word)
            && !needs_escapes(short.bytes)
        {
            out.push(b'"');
            out.put_prefix(short.bytes, short.length);
            out.push(b'"');
        } else {
            self.string(inst.string(word), out);
        }
    }

    /// Prints the entry of `table` that `word` names, if only ids or only its integer parameter follow.
    #[inline]
    fn named_rest(&self, table: Table, inst: Inst<'_>, word: usize, out: &mut Vec<u8>) -> Option<()> {
        let (entry, after) = (table.by_value(inst.word(word))?, inst.words_from(word + 1));
        out.put(entry.name());
        let ids_after = || self.module.use_mask(inst).unbounded_shr(word as u32).count_ones() as usize;
        match (entry.operands(), after) {
            ([OperandSpec { kind: OperandKind::LiteralInteger, .. }], [_]) => print_integers(after, out),
            _ if ids_after() == after.len() => {
                after.iter().for_each(|&id| self.id_operand(Id(id), out));
            }
            _ => return None,
        }
        Some(())
    }

    #[inline(never)]
    fn instruction_by_grammar(&self, inst: Inst<'_>, nesting: usize, out: &mut Vec<u8>) {
        self.margin(inst.result(), nesting, out);
        out.put(inst.op().entry().map_or("", Entry::name));
        self.operands(inst, out);
    }

    /// Prints what comes before the opcode.
    #[inline(always)]
    fn margin(&self, result: Option<Id>, nesting: usize, out: &mut Vec<u8>) {
        let column = if self.indent { OPCODE_COLUMN } else { 0 };
        let Some(id) = result else { return out.put_spaces(column + nesting) };
        let length = self.names.map_or_else(|| decimal_length(id), |names| names.length(id));
        self.paint(BLUE, out);
        out.put_spaces(column.saturating_sub("% = ".len() + length));
        out.push(b'%');
        self.name(id, out);
        self.paint(RESET, out);
        out.put(" = ");
        if nesting != 0 {
            out.put_spaces(nesting);
        }
    }

    #[inline(always)]
    fn id_operand(&self, id: Id, out: &mut Vec<u8>) {
        out.put(" %");
        self.name(id, out);
    }

    #[inline]
    pub(super) fn name(&self, id: Id, out: &mut Vec<u8>) {
        match self.names {
            Some(names) => names.print(id, out),
            None => out.put_decimal(id.0.into()),
        }
    }

    #[inline(always)]
    pub(super) fn paint(&self, color: &str, out: &mut Vec<u8>) {
        if self.color {
            out.put(color);
        }
    }

    #[inline(never)]
    fn operands(&self, inst: Inst<'_>, out: &mut Vec<u8>) {
        for operand in self.module.operands(inst) {
            if operand.spec.kind != OperandKind::IdResult {
                out.push(b' ');
                self.operand(&operand, out);
            }
        }
    }

    #[inline]
    pub(super) fn operand(&self, operand: &Operand<'_>, out: &mut Vec<u8>) {
        match operand.value {
            Value::Id(id) => {
                self.paint(YELLOW, out);
                out.push(b'%');
                self.name(id, out);
            }
            Value::Integer(value) => self.literal(out, |out| out.put_decimal(value.into())),
            Value::Float(_) => self.literal(out, |out| NumberType::F32.print(operand.words, out)),
            Value::Number(ty) => self.literal(out, |out| self.number(ty, operand.words, out)),
            Value::String(bytes) => self.string(bytes, out),
            Value::Named(id) if operand.spec.kind.category() == Category::ValueEnum => out.put(id.entry().name()),
            Value::Named(id) => self.named_instruction(id.entry(), out),
            Value::Mask(mask) => print_mask(operand, mask, out),
            Value::UnknownExtended(number) => {
                self.paint(RED, out);
                out.put_decimal(number.into());
            }
        }
        self.paint(RESET, out);
    }

    #[inline]
    fn literal(&self, out: &mut Vec<u8>, print: impl FnOnce(&mut Vec<u8>)) {
        self.paint(RED, out);
        print(out);
        self.paint(RESET, out);
    }

    #[inline]
    fn number(&self, ty: &Type, words: &[u32], out: &mut Vec<u8>) {
        let ty = NumberType::of(ty);
        if self.like_spirv_dis { ty.print(words, out) } else { ty.print_exactly(words, out) }
    }

    /// Prints the instruction that `OpExtInst` or `OpSpecConstantOp` names.
    fn named_instruction(&self, entry: &Entry, out: &mut Vec<u8>) {
        self.paint(RED, out);
        match entry.table() {
            Table::OPCODES => out.put(&entry.name()["Op".len()..]),
            table if table == Table::of_set(SET_BY_NUMBER) => out.put_decimal(entry.value().into()),
            _ => out.put(entry.name()),
        }
    }

    fn string(&self, bytes: &[u8], out: &mut Vec<u8>) {
        out.push(b'"');
        self.paint(GREEN, out);
        let (start, mut copied) = (out.len(), 0);
        // This is the portable search. Detecting the processor's vector instructions would take longer than they save.
        for special in memchr::arch::all::memchr::Two::new(b'"', b'\\').iter(bytes) {
            out.extend_from_slice(&bytes[copied..special]);
            out.push(b'\\');
            copied = special;
        }
        out.extend_from_slice(&bytes[copied..]);
        if self.escape_controls {
            let raw = out.split_off(start);
            escape_controls(&raw, out);
        }
        self.paint(RESET, out);
        out.push(b'"');
    }
}

#[inline(always)]
fn print_integers(integers: &[u32], out: &mut Vec<u8>) {
    for &integer in integers {
        out.push(b' ');
        out.put_decimal(integer.into());
    }
}

fn print_mask(operand: &Operand<'_>, mask: u32, out: &mut Vec<u8>) {
    if mask == 0 {
        return out.put(Table::of_kind(operand.spec.kind).by_value(0).map_or("", Entry::name));
    }
    operand.for_each_entry(|bit| {
        out.put(bit.entry().name());
        out.push(b'|');
    });
    out.pop();
}

/// Spells out the control characters in `raw`, except for tabs and line ends, which lay out embedded source.
fn escape_controls(raw: &[u8], out: &mut Vec<u8>) {
    for character in String::from_utf8_lossy(raw).replace("\r\n", "\n").chars() {
        if is_unprintable(character) && !matches!(character, '\n' | '\t') {
            out.extend(character.escape_unicode().map(|ascii| ascii as u8));
        } else {
            out.put(character.encode_utf8(&mut [0; 4]));
        }
    }
}
