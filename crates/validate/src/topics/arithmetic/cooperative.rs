//! Products and reductions of cooperative matrices.

use crate::prelude::*;
use crate::topics::composites::MatrixParameter::{self, Columns, Rows, Use};

rules! {
    /// A cooperative multiply-add takes an M×K matrix `A`, a K×N matrix `B` and an M×N accumulator `C`, and gives an
    /// M×N matrix. All have one scope.
    MULTIPLY_ADD = "cooperative.multiply-add",
        fix "Check the order of the operands, and the sizes and uses of their types.";
    /// A reduction takes and gives accumulators of one component type and scope. It works along rows, columns or both,
    /// keeping the size of what it does not combine, or on 2×2 tiles, halving both sizes. Its function takes two
    /// components and gives one.
    REDUCE = "cooperative.reduce", fix "Declare the result type with the size that the reduction leaves.";
}

pub(super) fn multiply_add(cx: &Context, inst: Inst) -> Check {
    const A: usize = word::CooperativeMatrixMulAddKHR::A;
    const B: usize = word::CooperativeMatrixMulAddKHR::B;
    const C: usize = word::CooperativeMatrixMulAddKHR::C;
    const RESULT: usize = RESULT_TYPE;
    /// The groups of parameters that must be equal.
    const ALIKE: [&[(usize, MatrixParameter)]; 4] = {
        use MatrixParameter::Scope;
        [
            &[(A, Scope), (B, Scope), (C, Scope), (RESULT, Scope)],
            &[(A, Rows), (C, Rows), (RESULT, Rows)],
            &[(B, Columns), (C, Columns), (RESULT, Columns)],
            &[(A, Columns), (B, Rows)],
        ]
    };
    let is_khr = inst.op() == Op::CooperativeMatrixMulAddKHR;
    let kind = if is_khr { Op::TypeCooperativeMatrixKHR } else { Op::TypeCooperativeMatrixNV };
    cx.row(&MULTIPLY_ADD, inst, &[Declared(kind); 4])?;
    if is_khr {
        use CooperativeMatrixUse as U;
        for (word, role) in [(A, U::MatrixAKHR), (B, U::MatrixBKHR), (C, U::MatrixAccumulatorKHR)] {
            if cx.matrix_parameter(cx.type_at(inst, word), Use) != Some(role.0) {
                return Err(wrong_use(cx, &MULTIPLY_ADD, inst, word, role));
            }
        }
    }
    for group in ALIKE {
        let parameters = group.iter().map(|&(word, parameter)| (cx.type_at(inst, word), parameter));
        let mut known = parameters.filter(|&(ty, parameter)| cx.matrix_parameter(ty, parameter).is_some());
        if let Some(first) = known.next() {
            known.try_for_each(|other| cx.same_parameter(&MULTIPLY_ADD, inst, first, other))?;
        }
    }
    Ok(())
}

pub(super) fn reduce(cx: &Context, inst: Inst) -> Check {
    use CooperativeMatrixReduce as Along;
    let accumulator = |word| {
        let ty = cx.type_at(inst, word);
        let role = CooperativeMatrixUse::MatrixAccumulatorKHR;
        cx.need(&REDUCE, inst, word, Declared(Op::TypeCooperativeMatrixKHR))?;
        let fits = cx.matrix_parameter(ty, Use).is_none_or(|found| found == role.0);
        if fits { Ok(ty) } else { Err(wrong_use(cx, &REDUCE, inst, word, role)) }
    };
    let (result, matrix) = (accumulator(RESULT_TYPE)?, accumulator(FIRST_OPERAND)?);
    cx.need(&REDUCE, inst, word::CooperativeMatrixReduceEXT::MATRIX, SameComponent(NUMBER.cooperative(), RESULT_TYPE))?;
    let keeps = |parameter| cx.same_parameter(&REDUCE, inst, (result, parameter), (matrix, parameter));
    keeps(MatrixParameter::Scope)?;
    match Along(inst.word(word::CooperativeMatrixReduceEXT::REDUCE)) {
        Along::Row => keeps(Rows)?,
        Along::Column => keeps(Columns)?,
        Along::CooperativeMatrixReduce2x2 => {
            let size = |ty| cx.matrix_parameter(ty, Rows).zip(cx.matrix_parameter(ty, Columns));
            if let (Some((m, n)), Some((rows, columns))) = (size(result), size(matrix)) {
                let is_half = (m.checked_mul(2), n.checked_mul(2)) == (Some(rows), Some(columns));
                ensure!(
                    is_half,
                    REDUCE,
                    inst.at(RESULT_TYPE),
                    "a 2×2 reduction halves {rows}×{columns}, but gives {m}×{n}"
                );
            }
        }
        along => ensure!(
            along == Along::Row | Along::Column,
            REDUCE,
            inst.at(word::CooperativeMatrixReduceEXT::REDUCE),
            "`Reduce` must be `Row`, `Column`, both, or `2x2` alone, but is `{along}`"
        ),
    }
    let function = cx.def(inst.id(word::CooperativeMatrixReduceEXT::COMBINE_FUNC));
    let component = matrix.component;
    ensure!(
        function.op() == Op::Function
            && cx
                .def(function.id(word::Function::FUNCTION_TYPE))
                .ids_from(word::TypeFunction::RETURN_TYPE)
                .eq([component; 3]),
        REDUCE,
        inst.at(word::CooperativeMatrixReduceEXT::COMBINE_FUNC),
        "`CombineFunc` must be a function that takes two values of type {component} and returns one"
    );
    Ok(())
}

#[cold]
fn wrong_use(cx: &Context, rule: &'static Rule, inst: Inst, word: usize, role: CooperativeMatrixUse) -> Fault {
    let operand = cx.operand_name(inst, word);
    let ty = cx.type_at(inst, word).id;
    fault!(rule, inst.at(word), "`{operand}` of `{}` must have the use `{role}`, but {ty} does not", inst.op())
        .related(cx.def(ty).at(Use as usize), "its use")
}
