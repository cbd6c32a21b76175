//! Products of vectors and matrices. A matrix's numbers are its columns, one after another.

use super::{Lowered, Lowering};
use spirvkit_core::arithmetic::{Calculator, matrix_product, transposed};
use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{Id, Inst};

impl<'m> Lowering<'m> {
    pub(super) fn matrix(&mut self, inst: Inst<'m>) -> Lowered<bool> {
        let (module, op) = (self.module, inst.op());
        let rows_of = |id: Id| module.ty(module.type_of(id).element).count.max(1) as usize;
        let results = match op {
            Op::Transpose => {
                let matrix = inst.id(word::Transpose::MATRIX);
                transposed(&self.numbers(matrix)?, rows_of(matrix))
            }
            Op::VectorTimesScalar | Op::MatrixTimesScalar => {
                let operands = self.operands(word::FIRST_OPERAND)?;
                self.componentwise(&operands, |this, pair| this.apply(Op::FMul, pair))
            }
            Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::OuterProduct => {
                let left_id = inst.id(word::FIRST_OPERAND);
                let left = self.numbers(left_id)?;
                let right = self.numbers(inst.id(word::SECOND_OPERAND))?;
                let rows = if op == Op::OuterProduct { left.len() } else { rows_of(left_id).min(left.len()) };
                let product = matrix_product(self, &left, rows, &right);
                product.map_or_else(|| self.unsupported(format_args!("`{op}` on these types")), Ok)?
            }
            _ => return Ok(false),
        };
        self.define_numbers(results)?;
        self.watch_for_nan(word::FIRST_OPERAND).map(|()| true)
    }
}
