//! Products, determinants and inverses. A matrix's numbers are its columns, one after another.

use super::Calculator;
use crate::grammar::Op;

/// The numbers of the transpose of a matrix that has this many `rows`.
pub fn transposed<T: Copy>(matrix: &[T], rows: usize) -> Vec<T> {
    (0..rows).flat_map(|row| matrix.iter().skip(row).step_by(rows).copied()).collect()
}

/// The product of `left`, which has this many `rows`, and `right`; or nothing if their sizes do not fit.
///
/// The left operand of `OpDot` and `OpVectorTimesMatrix` has one row, and that of `OpOuterProduct` one column.
pub fn matrix_product<C: Calculator>(
    calculator: &mut C,
    left: &[C::Number],
    rows: usize,
    right: &[C::Number],
) -> Option<Vec<C::Number>> {
    let inner = left.len().checked_div(rows).filter(|&inner| inner > 0 && inner * rows == left.len())?;
    if !right.len().is_multiple_of(inner) {
        return None;
    }
    let by_row = transposed(left, rows);
    let pairs = right.chunks(inner).flat_map(|column| by_row.chunks(inner).map(move |row| (row, column)));
    Some(pairs.map(|(row, column)| calculator.dot(row, column)).collect())
}

/// A square matrix of two to four columns, less the columns and rows that have a bit in the masks.
#[derive(Clone, Copy)]
pub(super) struct Minor<'a, Number> {
    numbers: &'a [Number],
    size: usize,
    dropped_columns: u32,
    dropped_rows: u32,
}

impl<'a, Number: Copy> Minor<'a, Number> {
    /// The whole matrix, if it is square and of such a size.
    pub(super) fn whole(numbers: &'a [Number]) -> Option<Self> {
        let size = (2..=4).find(|size| size * size == numbers.len())?;
        Some(Self { numbers, size, dropped_columns: 0, dropped_rows: 0 })
    }

    fn without(self, column: usize, row: usize) -> Self {
        Self { dropped_columns: self.dropped_columns | 1 << column, dropped_rows: self.dropped_rows | 1 << row, ..self }
    }

    /// The determinant, by Laplace's expansion along the first column.
    pub(super) fn determinant<C: Calculator<Number = Number>>(self, calculator: &mut C) -> Number {
        let column = self.dropped_columns.trailing_ones() as usize;
        let first_row = self.dropped_rows.trailing_ones() as usize;
        let element = |row: usize| self.numbers[column * self.size + row];
        if self.dropped_rows.count_ones() as usize + 1 == self.size {
            return element(first_row);
        }
        let term = |calculator: &mut C, row| {
            let minor = self.without(column, row).determinant(calculator);
            calculator.apply(Op::FMul, &[element(row), minor])
        };
        let other_rows = (first_row + 1..self.size).filter(|row| self.dropped_rows >> row & 1 == 0);
        let mut sum = term(calculator, first_row);
        for (row, op) in other_rows.zip([Op::FSub, Op::FAdd, Op::FSub]) {
            let term = term(calculator, row);
            sum = calculator.apply(op, &[sum, term]);
        }
        sum
    }

    /// The inverse of a whole matrix, by Cramer's rule.
    pub(super) fn inverse<C: Calculator<Number = Number>>(self, calculator: &mut C) -> Vec<Number> {
        let determinant = self.determinant(calculator);
        let is_singular = calculator.compare_constant(Op::FOrdEqual, determinant, 0);
        let reason = "inverts a matrix whose determinant is zero";
        let determinant = calculator.undefined_if(determinant, is_singular, reason, &[determinant]);
        let divisors = [determinant, calculator.apply(Op::FNegate, &[determinant])];
        let element = |index: usize| {
            let (column, row) = (index / self.size, index % self.size);
            let minor = self.without(row, column).determinant(calculator);
            calculator.apply(Op::FDiv, &[minor, divisors[(column + row) % 2]])
        };
        (0..self.numbers.len()).map(element).collect()
    }
}
