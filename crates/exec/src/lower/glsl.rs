//! `GLSL.std.450`. Its formulas are in [`spirvkit_core::arithmetic`], which folds constants with them too.

use super::{Lowered, Lowering, Number};
use spirvkit_core::Inst;
use spirvkit_core::arithmetic::{Format, glsl};
use spirvkit_core::grammar::ext::glsl::Op as Glsl;
use spirvkit_core::grammar::word;
use spirvkit_core::grammar::word::ExtInst::{INSTRUCTION, OPERANDS};

impl<'m> Lowering<'m> {
    pub(super) fn glsl(&mut self, inst: Inst<'m>) -> Lowered {
        let op = Glsl(inst.word(INSTRUCTION));
        let results = match op {
            Glsl::ModfStruct | Glsl::FrexpStruct => {
                let second_type = self.module.members(inst.id(word::RESULT_TYPE)).nth(1).unwrap_or_default();
                let operands = self.operands(OPERANDS)?;
                self.glsl_formula(op, &operands, self.format(second_type)?)?
            }
            Glsl::Modf | Glsl::Frexp => {
                let operand = self.numbers(inst.id(OPERANDS))?;
                let pointer = self.pointer(inst.id(OPERANDS + 1))?;
                let mut results = self.glsl_formula(op, &[operand], self.format(pointer.ty)?)?;
                let seconds = results.split_off(results.len() / 2);
                self.store(&pointer, pointer.ty, &Number::flatten(seconds))?;
                results
            }
            Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset => {
                self.interpolate(inst, op)?
            }
            _ => self.glsl_numbers(op, OPERANDS)?,
        };
        self.define_numbers(results)?;
        self.watch_for_nan(OPERANDS)
    }

    /// The result of `op` on the current instruction's operands from word `first` on.
    pub(super) fn glsl_numbers(&mut self, op: Glsl, first: usize) -> Lowered<Vec<Number>> {
        let operands = self.operands(first)?;
        self.glsl_formula(op, &operands, self.format(self.inst.id(word::RESULT_TYPE))?)
    }

    fn glsl_formula(&mut self, op: Glsl, operands: &[Vec<Number>], result: Format) -> Lowered<Vec<Number>> {
        glsl(self, op, operands, result).map_or_else(|| self.unsupported(format_args!("`{op}` on these types")), Ok)
    }
}
