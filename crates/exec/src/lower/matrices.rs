//! Products of vectors and matrices, determinants and inverses. A matrix's numbers are its columns, one after another.

use super::{Lowered, Lowering, Number};
use spirvkit_core::grammar::Op;
use spirvkit_core::{Id, Inst};

fn transposed(numbers: &[Number], rows: usize) -> Vec<Number> {
    (0..rows).flat_map(|row| numbers.iter().skip(row).step_by(rows).copied()).collect()
}

impl<'m> Lowering<'m> {
    pub(super) fn matrix(&mut self, inst: Inst<'m>) -> Lowered<bool> {
        let (module, op) = (self.module, inst.op());
        let rows_of = |id: Id| module.ty(module.type_of(id).element).count.max(1) as usize;
        let results = match op {
            Op::Transpose => transposed(&self.numbers(inst.id(3))?, rows_of(inst.id(3))),
            Op::VectorTimesScalar | Op::MatrixTimesScalar => {
                let operands = self.operands(3)?;
                self.componentwise(&operands, |this, pair| this.apply(Op::FMul, pair))
            }
            Op::Dot | Op::VectorTimesMatrix | Op::MatrixTimesVector | Op::MatrixTimesMatrix | Op::OuterProduct => {
                let (left, right) = (self.numbers(inst.id(3))?, self.numbers(inst.id(4))?);
                let rows = if op == Op::OuterProduct { left.len() } else { rows_of(inst.id(3)).min(left.len()) };
                let (by_row, inner) = (transposed(&left, rows), left.len() / rows);
                let pairs = right.chunks(inner).flat_map(|column| by_row.chunks(inner).map(move |row| (row, column)));
                pairs.map(|(row, column)| self.dot(row, column)).collect()
            }
            _ => return Ok(false),
        };
        self.define_numbers(results).map(|()| true)
    }

    /// The determinant of a square matrix without the columns and rows that have a bit in `skipped`.
    ///
    /// It expands along the first column; the optimiser then shares the minors that repeat.
    fn minor(&mut self, matrix: &[Number], skipped: (u32, u32)) -> Number {
        let size = matrix.len().isqrt();
        let kept = |bits: u32| (0..size).filter(move |index| bits >> index & 1 == 0);
        let Some(column) = kept(skipped.0).next() else { return self.float(matrix[0].format, 1.0) };
        let (is_last, mut sum) = (kept(skipped.0).count() == 1, None);
        for (position, row) in kept(skipped.1).enumerate() {
            let mut term = matrix[column * size + row];
            if !is_last {
                let rest = self.minor(matrix, (skipped.0 | 1 << column, skipped.1 | 1 << row));
                term = self.apply(Op::FMul, &[term, rest]);
            }
            sum = Some(sum.map_or(term, |sum| self.apply([Op::FAdd, Op::FSub][position % 2], &[sum, term])));
        }
        sum.unwrap_or(matrix[0])
    }

    pub(super) fn determinant(&mut self, matrix: &[Number]) -> Lowered<Number> {
        if matrix.len() > 16 { self.unsupported("a matrix this large") } else { Ok(self.minor(matrix, (0, 0))) }
    }

    pub(super) fn inverse(&mut self, matrix: &[Number]) -> Lowered<Vec<Number>> {
        let (size, determinant) = (matrix.len().isqrt(), self.determinant(matrix)?);
        let divisors = [determinant, self.apply(Op::FNegate, &[determinant])];
        let element = |index: usize| {
            let (column, row) = (index / size, index % size);
            let minor = self.minor(matrix, (1 << row, 1 << column));
            self.apply(Op::FDiv, &[minor, divisors[(column + row) % 2]])
        };
        Ok((0..size * size).map(element).collect())
    }
}
