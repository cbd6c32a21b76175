//! The assembler's error messages, and its recovery after one.
//!
//! It recovers by skipping to the next token that starts an instruction. The result of the instruction that failed is
//! *poisoned*: later instructions that fail only because they depend on it are not reported.

use super::advice::{hint, names, nearest, nearest_opcode};
use super::lexer::Token;
use super::{Assembler, Failed};
use crate::error::Shown;
use crate::number::{BadNumber, NumberType};
use crate::{TextError, rules};
use spirvkit_core::grammar::{Entry, ExtSet, Op, OperandKind, OperandSpec, Table};
use spirvkit_core::{Header, Id, Rule};
use std::ops::Range;

const MOST_ERRORS: usize = 100;

impl<'t> Assembler<'t> {
    #[cold]
    pub(super) fn report(&mut self, rule: &'static Rule, span: Range<usize>, message: String) -> Failed {
        self.advise(rule, span, message, None)
    }

    /// Reports an error with advice of its own.
    #[cold]
    fn advise(&mut self, rule: &'static Rule, span: Range<usize>, message: String, help: Option<String>) -> Failed {
        self.errors.truncated = self.errors.len() == MOST_ERRORS;
        if !self.errors.truncated {
            self.errors.list.push(TextError { help, ..TextError::new(self.text, rule, span, message) });
        }
        Failed
    }

    #[cold]
    pub(super) fn report_unless_poisoned(
        &mut self,
        causes: &[Id],
        rule: &'static Rule,
        span: Range<usize>,
        message: String,
    ) -> Failed {
        if causes.iter().any(|id| self.poisoned.contains(id)) { Failed } else { self.report(rule, span, message) }
    }

    /// Skips the rest of the instruction that starts with `first`.
    #[cold]
    pub(super) fn recover(&mut self, first: Token<'t>) {
        self.poison(first);
        if self.lexer.peek().start == first.start {
            self.lexer.step();
        }
        while !self.at_fresh_start() {
            self.lexer.step();
        }
    }

    /// Whether the next token starts an instruction, or is meant to. An opcode within a line may be a wrong operand.
    fn at_fresh_start(&self) -> bool {
        let token = self.lexer.peek();
        match token.bytes {
            [] => true,
            [b'%', name @ ..] => self.lexer.precedes_equals() || name.contains(&b'='),
            [b'O' | b'o', b'p', b'A'..=b'Z', ..] => self.lexer.at_line_start(),
            _ => false,
        }
    }

    /// Marks `result`, which may have run into its `=`, as one whose instruction failed.
    fn poison(&mut self, result: Token<'t>) {
        let bytes = result.bytes.split(|&byte| byte == b'=').next().unwrap_or_default();
        self.poisoned.extend(self.ids.of(Token { bytes, ..result }, self.text));
    }

    /// Reports that the next token is not `needed`.
    #[cold]
    pub(super) fn expected(&mut self, rule: &'static Rule, needed: &str) -> Failed {
        let (token, end) = (self.lexer.peek(), self.lexer.taken_end());
        if self.lexer.at_end() {
            return self.report(rule, end..end, format!("expected {needed}, but the text ends"));
        }
        self.advise(rule, token.span(), format!("expected {needed}, but found {}", Shown(token.bytes)), hint(token))
    }

    /// Reports a token where an instruction should start.
    #[cold]
    pub(super) fn stray(&mut self) -> Failed {
        let token = self.lexer.peek();
        let follows_instruction = self.words.len() > Header::WORDS && !self.lexer.at_line_start();
        if follows_instruction && !token.bytes.contains(&b'=') {
            let message = format!("`{}` has all of its operands before {}", self.op, Shown(token.bytes));
            return self.advise(&rules::OPERANDS, token.span(), message, hint(token));
        }
        if token.bytes.starts_with(b"%") && !token.bytes.contains(&b'=') {
            return self.report(&rules::SYNTAX, token.span(), format!("expected `=` after {}", Shown(token.bytes)));
        }
        let message = format!("expected an opcode or a result, but found {}", Shown(token.bytes));
        self.advise(&rules::SYNTAX, token.span(), message, hint(token).or_else(|| nearest_opcode(token)))
    }

    #[cold]
    pub(super) fn bad_opcode(&mut self) -> Failed {
        if self.lexer.at_boundary() && !self.lexer.peek().is_opcode() {
            return self.expected(&rules::SYNTAX, "an opcode after `=`");
        }
        let token = self.lexer.advance();
        let help = hint(token).or_else(|| nearest_opcode(token));
        self.advise(&rules::OPCODE, token.span(), format!("{} is not an opcode", Shown(token.bytes)), help)
    }

    #[cold]
    pub(super) fn unavailable(&mut self, opcode: Token<'t>, entry: &Entry) -> Failed {
        let message = format!("SPIR-V {} does not have `{}`", self.version, self.op);
        let first = entry.first_version().filter(|first| *first > self.version);
        let help = first.map(|first| format!("target SPIR-V {first} or later"));
        self.advise(&rules::OPCODE, opcode.span(), message, help)
    }

    #[cold]
    pub(super) fn wrong_result(&mut self, opcode: Token<'t>, result: Option<Token<'t>>) -> Failed {
        let (span, message) = match result {
            Some(result) => (result.span(), format!("`{}` has no result to call {}", self.op, Shown(result.bytes))),
            None => (opcode.span(), format!("`{}` has a result, so it needs `%name =` before it", self.op)),
        };
        self.report(&rules::RESULT, span, message)
    }

    #[cold]
    pub(super) fn missing(&mut self, opcode: Token<'t>, spec: OperandSpec) -> Failed {
        if self.lexer.peek().is_opcode()
            && spec.kind == OperandKind::LiteralSpecConstantOpInteger
            && !self.lexer.at_line_start()
        {
            let token = self.lexer.advance();
            return self.unknown_operation(token);
        }
        let message = format!("`{}` ends before its `{}` operand", self.op, spec.name());
        self.report(&rules::OPERANDS, opcode.start..self.lexer.taken_end(), message)
    }

    #[cold]
    pub(super) fn bad_id(&mut self, token: Token<'t>, spec: Option<OperandSpec>) -> Failed {
        self.poison(token);
        let found = Shown(token.bytes);
        let message = match spec.filter(|_| !token.bytes.starts_with(b"%")) {
            Some(spec) => {
                format!("`{}` of `{}` must be an id such as `%name`, but found {found}", spec.name(), self.op)
            }
            None => format!("{found} is not an id: a name has one or more letters, digits and underscores"),
        };
        self.advise(&rules::ID, token.span(), message, hint(token).or_else(|| self.line_start_hint(token)))
    }

    /// Suggests an opcode for a wrong operand that starts its line. After an instruction that can take more operands,
    /// a misspelt opcode is read as one of those.
    fn line_start_hint(&self, token: Token<'t>) -> Option<String> {
        let before = self.text[..token.start].iter().rfind(|byte| !matches!(byte, b' ' | b'\t'));
        if before == Some(&b'\n') { nearest_opcode(token) } else { None }
    }

    #[cold]
    pub(super) fn unknown_name(&mut self, token: Token<'t>, table: Table, kind: &str) -> Failed {
        let by_value = || {
            let entry = table.by_value(crate::number::parse_unsigned(token.bytes, 32)?)?;
            Some(format!("write its name, `{}`", entry.name()))
        };
        let help = hint(token).or_else(by_value).or_else(|| nearest(token.bytes, names(table)));
        let help = help.or_else(|| self.line_start_hint(token));
        self.advise(&rules::NAME, token.span(), format!("`{kind}` has no {}", Shown(token.bytes)), help)
    }

    #[cold]
    pub(super) fn unknown_extended(&mut self, token: Token<'t>, set: ExtSet) -> Failed {
        if set == ExtSet::OtherNonSemantic {
            let message = format!("this set has no grammar, so {} must be an instruction's number", Shown(token.bytes));
            return self.report(&rules::NAME, token.span(), message);
        }
        self.unknown_name(token, Table::of_set(set), set.name())
    }

    #[cold]
    pub(super) fn unknown_operation(&mut self, token: Token<'t>) -> Failed {
        let operations = Op::table().entries().iter().filter(|entry| Op(entry.value()).is_spec_constant_operation());
        let help = nearest(
            token.bytes.strip_prefix(b"Op").unwrap_or(token.bytes),
            operations.map(|entry| &entry.name()["Op".len()..]),
        );
        let message = format!("`OpSpecConstantOp` has no operation {}", Shown(token.bytes));
        self.advise(&rules::NAME, token.span(), message, help)
    }

    #[cold]
    pub(super) fn unknown_import(&mut self, token: Token<'t>) -> Failed {
        let name = &token.bytes[1..token.bytes.len() - 1];
        let help = nearest(name, ExtSet::ALL.iter().map(|set| set.import_name()));
        self.advise(
            &rules::IMPORT,
            token.span(),
            format!("{} is not a known extended instruction set", Shown(name)),
            help,
        )
    }

    #[cold]
    pub(super) fn bad_number(&mut self, token: Token<'t>, ty: NumberType, problem: BadNumber) -> Failed {
        let found = Shown(token.bytes);
        let message = match problem {
            BadNumber::Malformed => format!("`{}` needs {ty} here, but found {found}", self.op),
            BadNumber::OutOfRange => format!("{found} does not fit in {ty}"),
            BadNumber::Inexact => format!("{ty} cannot hold {found} exactly"),
            BadNumber::Unsupported => format!("there are no literals for {ty}: write its words with `!`"),
        };
        self.advise(&rules::NUMBER, token.span(), message, hint(token).or_else(|| self.line_start_hint(token)))
    }

    #[cold]
    pub(super) fn bad_string(&mut self, token: Token<'t>) -> Failed {
        let line = token.bytes.split(|byte| matches!(byte, b'\r' | b'\n')).next().unwrap_or_default();
        let runs_on = line.len() < token.bytes.len() || token.end() == self.text.len();
        let message = if token.bytes.starts_with(b"\"") && runs_on {
            // A lost quote turns every later string inside out, so nothing after it can be trusted.
            self.lexer.by_ref().for_each(drop);
            "this string has no closing quote".to_owned()
        } else {
            format!("`{}` needs a string in double quotes here, but found {}", self.op, Shown(line))
        };
        self.advise(&rules::STRING, token.start..token.start + line.len(), message, hint(token))
    }
}
