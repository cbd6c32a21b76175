//! The three forms of an instruction: by name, as `OpUnknown`, and as raw words after `!`.

use super::lexer::Token;
use super::{Assembler, Failed, Step};
use crate::error::Shown;
use crate::number::{NumberType, parse_unsigned};
use crate::rules;
use spirvkit_core::Id;
use spirvkit_core::grammar::{
    Category, Entry, FPEncoding, Op, OperandCursor, OperandKind, OperandSpec, Quantifier, word,
};

impl<'t> Assembler<'t> {
    /// Encodes the next instruction, or reports and skips it.
    #[inline]
    pub(super) fn instruction(&mut self) {
        let first = self.lexer.peek();
        if self.encode(first).is_err() {
            self.recover(first);
        } else if let Some(map) = &mut self.map {
            map.add_instruction(first.start..self.lexer.taken_end());
        }
    }

    #[inline]
    fn encode(&mut self, first: Token<'t>) -> Step {
        self.first_word = self.words.len();
        let result = match first.bytes {
            [b'%', ..] if self.lexer.precedes_equals() => {
                self.lexer.step();
                self.punctuation(b"=", "after the result")?;
                Some(first)
            }
            [b'!', ..] => return self.raw_instruction(),
            _ if first.is_opcode() => None,
            _ => return Err(self.stray()),
        };
        let opcode = self.lexer.peek();
        let Some(entry) = Op::table().by_name(opcode.bytes) else {
            return if opcode.bytes == b"OpUnknown" {
                self.unknown_instruction(result)
            } else {
                Err(self.bad_opcode())
            };
        };
        self.lexer.step();
        self.op = Op(entry.value());
        if !entry.is_possible_in(self.version) {
            return Err(self.unavailable(opcode, entry));
        }
        // The result is the first operand, or follows the result type.
        let result_position = entry.operands().iter().take(2).position(|spec| spec.kind == OperandKind::IdResult);
        let result_word = result_position.map(|position| position + 1);
        if result_word.is_some() != result.is_some() {
            return Err(self.wrong_result(opcode, result));
        }
        // The first word is filled in once the count is known.
        self.words.push(0);
        self.attribute(opcode);
        self.operands(entry, opcode, result)?;
        let count = self.word_count();
        if count > word::MAX_COUNT {
            let message = format!("`{}` has {count} words, and the limit is {}", self.op, word::MAX_COUNT);
            return Err(self.report(&rules::SIZE, opcode.span(), message));
        }
        self.words[self.first_word] = word::first(self.op, count);
        match (result, result_word) {
            (Some(_), Some(word::RESULT)) => self.define_value(),
            (Some(result), _) if self.op.is_type() => self.define_type(result)?,
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn operands(&mut self, entry: &Entry, opcode: Token<'t>, mut result: Option<Token<'t>>) -> Step {
        let rest = self.leading_ids(entry.operands(), &mut result)?;
        if rest.is_empty() {
            return Ok(());
        }
        let mut cursor = OperandCursor::new(rest);
        while let Some(spec) = cursor.next() {
            if spec.kind == OperandKind::IdResult {
                self.result(result.take())?;
            } else if self.lexer.at_boundary() {
                return if spec.quantifier == Quantifier::One { Err(self.missing(opcode, spec)) } else { Ok(()) };
            } else if self.lexer.peek().bytes.starts_with(b"!") {
                // The grammar has no say after a raw word.
                self.raw_operand()?;
                self.result(result)?;
                return self.raw_operands();
            } else {
                let token = self.lexer.advance();
                self.operand(token, spec, &mut cursor)?;
                self.attribute(token);
            }
        }
        Ok(())
    }

    /// Encodes the ids that `specs` start with, which are all the operands of most instructions. Returns the rest.
    #[inline]
    fn leading_ids(
        &mut self,
        mut specs: &'static [OperandSpec],
        result: &mut Option<Token<'t>>,
    ) -> Step<&'static [OperandSpec]> {
        while let [spec, rest @ ..] = specs {
            let token = if spec.kind == OperandKind::IdResult {
                let Some(token) = result.take() else { break };
                token
            } else {
                let token = self.lexer.peek();
                if spec.kind.category() != Category::Id
                    || !token.bytes.starts_with(b"%")
                    || self.lexer.precedes_equals()
                {
                    break;
                }
                self.lexer.step();
                token
            };
            self.id(token, None)?;
            self.attribute(token);
            specs = if spec.quantifier == Quantifier::Repeated { specs } else { rest };
        }
        Ok(specs)
    }

    #[inline(never)]
    fn result(&mut self, result: Option<Token<'t>>) -> Step {
        if let Some(token) = result {
            self.id(token, None)?;
            self.attribute(token);
        }
        Ok(())
    }

    fn raw_instruction(&mut self) -> Step {
        self.op = Op::Nop;
        self.raw_operands()
    }

    fn raw_operands(&mut self) -> Step {
        while !self.lexer.at_boundary() {
            self.raw_operand()?;
        }
        Ok(())
    }

    /// `OpUnknown(opcode, word count)`, and a token for each further word.
    #[cold]
    fn unknown_instruction(&mut self, result: Option<Token<'t>>) -> Step {
        let name = self.lexer.advance();
        if let Some(result) = result {
            let message = "`OpUnknown` has no result of its own: write the id among its operands".to_owned();
            return Err(self.report(&rules::RESULT, result.span(), message));
        }
        self.punctuation(b"(", "after `OpUnknown`")?;
        self.op = Op(self.half_word("an opcode", 0)?);
        self.punctuation(b",", "after the opcode")?;
        let count = self.half_word("a word count", 1)?;
        self.punctuation(b")", "after the word count")?;
        self.words.push(word::first(self.op, count as usize));
        self.attribute(name);
        for given in 0..count - 1 {
            if self.lexer.at_boundary() {
                let message = format!("a word count of {count} needs {} operands, but there are {given}", count - 1);
                return Err(self.report(&rules::OPERANDS, name.start..self.lexer.taken_end(), message));
            }
            self.raw_operand()?;
        }
        Ok(())
    }

    /// Takes a number that fills half of a first word, and is at least `least`.
    fn half_word(&mut self, what: &str, least: u32) -> Step<u32> {
        let Some(value) = parse_unsigned(self.lexer.peek().bytes, 16).filter(|value| *value >= least) else {
            return Err(self.expected(&rules::NUMBER, &format!("{what} from {least} to {}", u16::MAX)));
        };
        self.lexer.advance();
        Ok(value)
    }

    #[inline(always)]
    fn punctuation(&mut self, mark: &[u8; 1], place: &str) -> Step {
        if self.lexer.peek().bytes != mark {
            return Err(self.expected(&rules::SYNTAX, &format!("{} {place}", Shown(mark))));
        }
        self.lexer.advance();
        Ok(())
    }

    /// Remembers the type of a result for `OpSwitch`. Defining it twice is for the validator to report.
    #[inline]
    fn define_value(&mut self) {
        let ty = self.word(word::RESULT_TYPE);
        let id = Id(self.word(word::RESULT));
        let known = &mut self.value_types[id];
        *known = if *known == 0 { ty } else { *known };
    }

    /// Remembers a type, and how to read its literals if it has any.
    fn define_type(&mut self, result: Token<'t>) -> Step {
        let id = Id(self.word(word::RESULT_WITHOUT_TYPE));
        let number = match (self.op, &self.words[self.first_word..]) {
            (Op::TypeInt, &[_, _, width, signedness]) => Some(NumberType::Integer { width, signed: signedness != 0 }),
            (Op::TypeFloat, &[_, _, width]) => Some(NumberType::float(width, None)),
            (Op::TypeFloat, &[_, _, width, encoding]) => {
                Some(self.encoded_float(result, width, FPEncoding(encoding))?)
            }
            (Op::TypeInt | Op::TypeFloat, words) => {
                return Err(self.bad_type(result, format!("`{}` cannot have {} words", self.op, words.len())));
            }
            _ => None,
        };
        if self.types.try_insert(id, number).is_err() {
            let message = format!("{} is declared as a type a second time", Shown(result.bytes));
            return Err(self.report(&rules::TYPE, result.span(), message));
        }
        Ok(())
    }

    fn encoded_float(&mut self, result: Token<'t>, width: u32, encoding: FPEncoding) -> Step<NumberType> {
        let ty = NumberType::float(width, Some(encoding));
        let message = match encoding.entry() {
            None => format!("{encoding} is not a known `FPEncoding`"),
            Some(_) if ty.width() != width => format!("`{encoding}` has {} bits, not {width}", ty.width()),
            Some(_) => return Ok(ty),
        };
        Err(self.bad_type(result, message))
    }

    fn bad_type(&mut self, result: Token<'t>, message: String) -> Failed {
        self.report(&rules::TYPE, result.start..self.lexer.taken_end(), message)
    }
}
