//! Arithmetic on scalars, vectors and matrices.

use crate::prelude::*;
use crate::signature::{first_operand, operation};

rules! {
    /// Float arithmetic gives a float scalar or vector, and each operand has the result's type. All but the remainders
    /// also work on cooperative matrices of one shape.
    FLOAT_TYPE = "arithmetic.float",
        fix "Convert the operand, or widen a scalar with `OpCompositeConstruct`: SPIR-V has no implicit conversions.";
    /// Integer arithmetic gives an integer scalar or vector, and each operand has the result's width and component
    /// count. Signedness may differ, except that `OpUDiv` and `OpUMod` use one unsigned type throughout.
    INTEGER_TYPE = "arithmetic.integer",
        fix "Convert the operand with `OpSConvert`, `OpUConvert` or `OpBitcast`, or use the float instruction.";
    /// Arithmetic on cooperative matrices and on `OpTypeVectorIdEXT` vectors does not mix component types, other than
    /// in the signedness of integers.
    MIXED_COMPONENTS = "arithmetic.mixed-components", fix "Convert the operand to the result's type.", level Strict;
    /// Addition with carry, subtraction with borrow and extended multiplication give a struct of two members of the
    /// operands' type, which is an integer scalar or vector. Only `OpSMulExtended` takes signed ones.
    DOUBLE_WIDTH = "arithmetic.double-width", fix "Declare the result type as `OpTypeStruct %T %T`.";
    /// The factors and the result of a vector or matrix product have one float component type, and sizes that fit:
    /// the left factor has as many columns as the right one has rows.
    PRODUCT = "arithmetic.product", fix "Check the order of the factors. A matrix type is a list of column vectors.";
}

const FLOAT_VECTOR: TypePattern = FLOAT.vector();
const FLOAT_MATRIX: TypePattern = FLOAT.matrix();

pub(super) fn float(cx: &Context, inst: Inst) -> Check {
    componentwise(cx, &FLOAT_TYPE, inst, FLOAT, AS_RESULT)
}

pub(super) fn unsigned(cx: &Context, inst: Inst) -> Check {
    componentwise(cx, &INTEGER_TYPE, inst, UINT, AS_RESULT)
}

pub(super) fn integer(cx: &Context, inst: Inst) -> Check {
    componentwise(cx, &INTEGER_TYPE, inst, INT, SameSize(INT.or_vector(), RESULT_TYPE))
}

#[inline(always)]
fn componentwise(cx: &Context, rule: &'static Rule, inst: Inst, scalar: TypePattern, operand: Need) -> Check {
    let result = cx.ty(inst.id(RESULT_TYPE));
    if !result.is(scalar.or_vector()) || result.op == Op::TypeVectorIdEXT {
        return cooperative(cx, rule, inst, scalar, operand);
    }
    // Nearly always there are two operands, and they have the result's own type.
    match *inst.words() {
        [_, _, _, a, b] if cx.type_of(Id(a)) == result && cx.type_of(Id(b)) == result => Ok(()),
        _ => cx.row(rule, inst, &[Any, operand, operand, operand]),
    }
}

/// Arithmetic on cooperative matrices and vectors. The sizes of these types are ids, so two declarations may be the
/// same type after specialisation.
#[cold]
fn cooperative(cx: &Context, rule: &'static Rule, inst: Inst, scalar: TypePattern, operand: Need) -> Check {
    let op = operation(inst);
    let is_remainder = matches!(op, Op::FRem | Op::FMod | Op::UMod | Op::SRem | Op::SMod);
    let is_product = matches!(op, Op::FMul | Op::IMul);
    let shapes = match (is_remainder, is_product) {
        (true, _) => scalar.or_vector(),
        (_, true) => scalar.or_vector().or_cooperative_khr(),
        _ => scalar.or_vector().or_cooperative(),
    };
    let result = cx.expect(rule, inst, RESULT_TYPE, shapes)?;
    for word in first_operand(inst)..inst.word_count() {
        let ty = cx.type_at(inst, word);
        match result.op {
            _ if is_remainder => _ = cx.need(rule, inst, word, operand)?,
            Op::TypeVectorIdEXT => cx.same_vector_length(rule, inst, result, ty)?,
            Op::TypeCooperativeMatrixKHR if !is_product => {
                cx.same_matrix_shape(rule, inst, result, cx.expect(rule, inst, word, scalar.cooperative())?)?;
            }
            _ if scalar != INT => _ = cx.need(rule, inst, word, operand)?,
            _ => {}
        }
        let components = if scalar == INT {
            cx.need(rule, inst, word, SameSize(NUMBER.or_vector().or_cooperative(), RESULT_TYPE))?;
            Is(shapes)
        } else {
            SameComponent(shapes, RESULT_TYPE)
        };
        cx.passes(cx.need(&MIXED_COMPONENTS, inst, word, components).map(drop));
    }
    Ok(())
}

pub(super) fn double_width(cx: &Context, inst: Inst) -> Check {
    let part = if inst.op() == Op::SMulExtended { INT } else { UINT };
    cx.signature(&DOUBLE_WIDTH, inst, Any, FIRST_OPERAND, &[Is(part.or_vector()), Same(FIRST_OPERAND)])?;
    let operand = cx.type_at(inst, word::IAddCarry::OPERAND_1);
    if cx.members(inst.id(RESULT_TYPE)).eq([operand.id; 2]) {
        return Ok(());
    }
    Err(cx.wrong_type(&DOUBLE_WIDTH, inst, RESULT_TYPE, format_args!("a struct of two members, each {operand}")))
}

pub(super) fn vector_times_scalar(cx: &Context, inst: Inst) -> Check {
    cx.signature(&PRODUCT, inst, Is(FLOAT_VECTOR), FIRST_OPERAND, &[AS_RESULT, ComponentOf(RESULT_TYPE)])
}

pub(super) fn matrix_times_scalar(cx: &Context, inst: Inst) -> Check {
    let matrix =
        if cx.ty(inst.id(RESULT_TYPE)).is(INT.cooperative()) { Any } else { Is(FLOAT_MATRIX.or_cooperative()) };
    cx.signature(&PRODUCT, inst, matrix, FIRST_OPERAND, &[AS_RESULT, ComponentOf(RESULT_TYPE)])
}

pub(super) fn vector_times_matrix(cx: &Context, inst: Inst) -> Check {
    let operands = [SameComponent(FLOAT_VECTOR, RESULT_TYPE), SameComponent(FLOAT_MATRIX, RESULT_TYPE)];
    cx.signature(&PRODUCT, inst, Is(FLOAT_VECTOR), FIRST_OPERAND, &operands)?;
    fit(cx, inst, Size::Columns(SECOND_OPERAND), Size::Components(RESULT_TYPE))?;
    fit(cx, inst, Size::Components(FIRST_OPERAND), Size::Rows(SECOND_OPERAND))
}

pub(super) fn matrix_times_vector(cx: &Context, inst: Inst) -> Check {
    cx.expect(&PRODUCT, inst, word::MatrixTimesVector::MATRIX, FLOAT_MATRIX)?;
    cx.signature(
        &PRODUCT,
        inst,
        ElementOf(FIRST_OPERAND),
        word::MatrixTimesVector::VECTOR,
        &[SameComponent(FLOAT_VECTOR, FIRST_OPERAND)],
    )?;
    fit(cx, inst, Size::Components(SECOND_OPERAND), Size::Columns(FIRST_OPERAND))
}

pub(super) fn matrix_times_matrix(cx: &Context, inst: Inst) -> Check {
    cx.signature(&PRODUCT, inst, Is(FLOAT_MATRIX), FIRST_OPERAND, &[SameComponent(FLOAT_MATRIX, RESULT_TYPE); 2])?;
    fit(cx, inst, Size::Rows(FIRST_OPERAND), Size::Rows(RESULT_TYPE))?;
    fit(cx, inst, Size::Columns(SECOND_OPERAND), Size::Columns(RESULT_TYPE))?;
    fit(cx, inst, Size::Rows(SECOND_OPERAND), Size::Columns(FIRST_OPERAND))
}

pub(super) fn outer_product(cx: &Context, inst: Inst) -> Check {
    cx.signature(
        &PRODUCT,
        inst,
        Is(FLOAT_MATRIX),
        FIRST_OPERAND,
        &[ElementOf(RESULT_TYPE), SameComponent(FLOAT_VECTOR, RESULT_TYPE)],
    )?;
    fit(cx, inst, Size::Components(SECOND_OPERAND), Size::Columns(RESULT_TYPE))
}

/// A size of the type at a word.
#[derive(Clone, Copy)]
enum Size {
    Components(usize),
    Columns(usize),
    Rows(usize),
}

#[inline]
fn fit(cx: &Context, inst: Inst, size: Size, other: Size) -> Check {
    let measure = |size| match size {
        Size::Components(word) => (word, cx.type_at(inst, word).count, "components"),
        Size::Columns(word) => (word, cx.type_at(inst, word).count, "columns"),
        Size::Rows(word) => (word, cx.ty(cx.type_at(inst, word).element).count, "rows"),
    };
    let ((word, found, unit), (other, needed, other_unit)) = (measure(size), measure(other));
    ensure!(
        found == needed,
        PRODUCT,
        inst.at(word),
        "`{}` of `{}` has {found} {unit}, but `{}` has {needed} {other_unit}",
        cx.operand_name(inst, word),
        inst.op(),
        cx.operand_name(inst, other)
    );
    Ok(())
}
