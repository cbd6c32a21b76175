//! Encodes one token as an operand.

use super::lexer::Token;
use super::{Assembler, Step};
use crate::error::Shown;
use crate::number::{NumberType, parse_unsigned};
use crate::rules;
use spirvkit_core::Id;
use spirvkit_core::grammar::{Category, ExtSet, Op, OperandCursor, OperandKind, OperandSpec, Table, word};

impl<'t> Assembler<'t> {
    #[inline]
    pub(super) fn operand(&mut self, token: Token<'t>, spec: OperandSpec, cursor: &mut OperandCursor) -> Step {
        match (spec.kind.category(), spec.kind) {
            (Category::Id, _) => self.id(token, Some(spec)),
            (Category::ValueEnum, kind) => self.enumerant(token, kind, cursor),
            (Category::BitEnum, kind) => self.mask(token, kind, cursor),
            (_, OperandKind::LiteralString) => self.string(token),
            (_, OperandKind::LiteralExtInstInteger) => self.extended_instruction(token, cursor),
            (_, OperandKind::LiteralSpecConstantOpInteger) => self.spec_constant_operation(token, cursor),
            (_, OperandKind::LiteralContextDependentNumber) => self.typed_number(token),
            (_, OperandKind::LiteralFloat) => self.number(token, NumberType::F32),
            _ => self.number(token, NumberType::U32),
        }
    }

    /// Takes the next token as whatever it looks like.
    pub(super) fn raw_operand(&mut self) -> Step {
        let token = self.lexer.advance();
        match token.bytes {
            [b'!', digits @ ..] => {
                let Some(word) = parse_unsigned(digits, 32) else {
                    let message = format!("`!` needs an unsigned 32-bit integer, but found {}", Shown(token.bytes));
                    return Err(self.report(&rules::NUMBER, token.span(), message));
                };
                self.words.push(word);
            }
            [b'%', ..] => self.id(token, None)?,
            [b'"', ..] => self.string(token)?,
            [b'0'..=b'9' | b'+' | b'-' | b'.', ..] if token.bytes.contains(&b'.') => {
                self.number(token, NumberType::F32)?
            }
            [b'-', ..] => self.number(token, NumberType::I32)?,
            [b'0'..=b'9' | b'+', ..] => self.number(token, NumberType::U32)?,
            _ => {
                let message =
                    format!("only numbers, strings and ids can follow a raw word, but found {}", Shown(token.bytes));
                return Err(self.report(&rules::SYNTAX, token.span(), message));
            }
        }
        self.attribute(token);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn id(&mut self, token: Token<'t>, spec: Option<OperandSpec>) -> Step {
        let id = self.ids.of(token, self.text).ok_or_else(|| self.bad_id(token, spec))?;
        self.words.push(id.0);
        let is_set = self.op.is_extended() && self.word_count() == word::ExtInst::SET + 1;
        if is_set { self.check_set(token, id) } else { Ok(()) }
    }

    #[inline(never)]
    fn check_set(&mut self, token: Token<'t>, id: Id) -> Step {
        if self.imports.contains_key(&id) {
            return Ok(());
        }
        let message = format!("`Set` must be an earlier `OpExtInstImport`, but {} is not", Shown(token.bytes));
        Err(self.report_unless_poisoned(&[id], &rules::IMPORT, token.span(), message))
    }

    fn enumerant(&mut self, token: Token<'t>, kind: OperandKind, cursor: &mut OperandCursor) -> Step {
        let table = Table::of_kind(kind);
        let entry = table.by_name(token.bytes).ok_or_else(|| self.unknown_name(token, table, kind.name()))?;
        self.words.push(entry.value());
        cursor.enter_enumerant(entry);
        Ok(())
    }

    fn mask(&mut self, token: Token<'t>, kind: OperandKind, cursor: &mut OperandCursor) -> Step {
        let table = Table::of_kind(kind);
        let mut mask = 0;
        let mut start = token.start;
        for bytes in token.bytes.split(|&byte| byte == b'|') {
            let part = if bytes.is_empty() { token } else { Token { bytes, start } };
            mask |= table.by_name(bytes).ok_or_else(|| self.unknown_name(part, table, kind.name()))?.value();
            start += bytes.len() + 1;
        }
        self.words.push(mask);
        cursor.enter_mask(kind, mask);
        Ok(())
    }

    fn extended_instruction(&mut self, token: Token<'t>, cursor: &mut OperandCursor) -> Step {
        let set = self.imports[&Id(self.word(word::ExtInst::SET))];
        let entry = Table::of_set(set).by_name(token.bytes);
        let decimal = || {
            let digits = str::from_utf8(token.bytes).ok().filter(|digits| !digits.starts_with('+'))?;
            digits.parse().ok().filter(|_| set.is_non_semantic())
        };
        let number =
            entry.map(|entry| entry.value()).or_else(decimal).ok_or_else(|| self.unknown_extended(token, set))?;
        self.words.push(number);
        cursor.enter_extended(set, entry);
        Ok(())
    }

    fn spec_constant_operation(&mut self, token: Token<'t>, cursor: &mut OperandCursor) -> Step {
        let entry = Op::table().by_name(&[b"Op", token.bytes].concat());
        let entry = entry.filter(|entry| Op(entry.value()).is_spec_constant_operation());
        let entry = entry.ok_or_else(|| self.unknown_operation(token))?;
        self.words.push(entry.value());
        cursor.enter_spec_constant_op(entry);
        Ok(())
    }

    /// Encodes the literal of a constant or of a switch's case, whose width comes from a type.
    fn typed_number(&mut self, token: Token<'t>) -> Step {
        let is_switch = self.op == Op::Switch;
        let source = Id(self.word(if is_switch { word::Switch::SELECTOR } else { word::RESULT_TYPE }));
        let type_id = if is_switch { Id(self.value_types[source]) } else { source };
        match self.types.get(&type_id).copied().flatten() {
            Some(ty) if !is_switch || matches!(ty, NumberType::Integer { .. }) => self.number(token, ty),
            _ => {
                let needed = if is_switch {
                    "its selector must be an earlier scalar integer value"
                } else {
                    "its result type must be an earlier integer or float type"
                };
                let message = format!("`{}` cannot encode {}: {needed}", self.op, Shown(token.bytes));
                Err(self.report_unless_poisoned(&[source, type_id], &rules::LITERAL_TYPE, token.span(), message))
            }
        }
    }

    #[inline]
    fn number(&mut self, token: Token<'t>, ty: NumberType) -> Step {
        let bits = ty.parse(token.bytes).map_err(|problem| self.bad_number(token, ty, problem))?;
        self.words.push(bits as u32);
        if ty.width() > 32 {
            self.words.push((bits >> 32) as u32);
        }
        Ok(())
    }

    fn string(&mut self, token: Token<'t>) -> Step {
        let [b'"', quoted @ .., b'"'] = token.bytes else { return Err(self.bad_string(token)) };
        let start = self.words.len();
        self.words.resize(start + quoted.len() / 4 + 1, 0);
        let length = unescape(quoted, bytemuck::cast_slice_mut(&mut self.words[start..]));
        self.words.truncate(start + length / 4 + 1);
        if self.op == Op::ExtInstImport {
            let set = ExtSet::from_import_name(&bytemuck::cast_slice(&self.words[start..])[..length]);
            let set = set.ok_or_else(|| self.unknown_import(token))?;
            if self.imports.try_insert(Id(self.word(word::RESULT_WITHOUT_TYPE)), set).is_err() {
                let message = "this import's result already names another import".to_owned();
                return Err(self.report(&rules::IMPORT, token.span(), message));
            }
        }
        Ok(())
    }
}

/// Copies `quoted` without its escaping backslashes, and returns the length.
fn unescape(mut quoted: &[u8], into: &mut [u8]) -> usize {
    let mut length = 0;
    // After a backslash this is 1, so that the byte which it escapes is not taken for another.
    let mut escaped = 0;
    while !quoted.is_empty() {
        let run = memchr::memchr(b'\\', &quoted[escaped..]).map_or(quoted.len(), |offset| escaped + offset);
        into[length..length + run].copy_from_slice(&quoted[..run]);
        length += run;
        (quoted, escaped) = (quoted.get(run + 1..).unwrap_or_default(), 1);
    }
    length
}
