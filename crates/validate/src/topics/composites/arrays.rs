//! `SPV_QCOM_cooperative_matrix_conversion`: arrays as slices of cooperative matrices and of other arrays.

use super::MatrixParameter;
use crate::contents::{HALF_OR_SINGLE, is_sliceable};
use crate::prelude::*;

rules! {
    /// A cooperative matrix that is built from or taken into arrays has `Subgroup` scope and a constant use. An A or B
    /// matrix has 256 bits along K, of 8-bit integers or 16- or 32-bit floats; an accumulator holds 32-bit integers or
    /// those floats. The array holds one row (for B, one column), as components or packed in 32-bit unsigned integers.
    MATRIX = "composite.matrix-array", fix "Give the array the matrix's component type, and the length of one row.";
    /// `OpExtractSubArrayQCOM` takes and gives arrays of the same 32-bit integers or 16- or 32-bit floats, and starts
    /// at a 32-bit integer index.
    SUB_ARRAY = "composite.sub-array", fix "Change the element type separately, with `OpBitCastArrayQCOM`.";
    /// The elements of the arrays that `OpExtractSubArrayQCOM` and `OpBitCastArrayQCOM` work on, and the first one's
    /// index, are scalars, and not composites or pointers that hold a suitable scalar.
    SCALARS = "composite.array-of-scalars", fix "Flatten the array, or extract the index first.", level Strict;
}

/// The bits along the shared dimension of an A or B matrix.
const FACTOR_BITS: u32 = 256;

/// Checks that the result and the first operand are arrays that the extension's instructions can slice and cast.
pub(crate) fn plain_arrays(cx: &Context, rule: &'static Rule, inst: Inst) -> Check {
    const NEEDED: &str = "an array of 32-bit integers or 16- or 32-bit floats";
    let element = |word| cx.ty(cx.type_at(inst, word).element);
    for word in [RESULT_TYPE, FIRST_OPERAND] {
        let is_suitable = is_sliceable(element(word)) || cx.holds(element(word).id, Part::Sliceable);
        if cx.type_at(inst, word).op != Op::TypeArray || !is_suitable {
            return Err(cx.wrong_type(rule, inst, word, NEEDED));
        }
    }
    if let Some(word) = [RESULT_TYPE, FIRST_OPERAND].into_iter().find(|&word| !is_sliceable(element(word))) {
        cx.report(cx.wrong_type(&SCALARS, inst, word, NEEDED));
    }
    Ok(())
}

pub(super) fn sub_array(cx: &Context, inst: Inst) -> Check {
    plain_arrays(cx, &SUB_ARRAY, inst)?;
    let index = cx.type_at(inst, word::ExtractSubArrayQCOM::INDEX);
    if !index.is(INT32) {
        if !cx.holds(index.id, Part::Int32) {
            return Err(cx.wrong_type(&SUB_ARRAY, inst, word::ExtractSubArrayQCOM::INDEX, INT32));
        }
        cx.report(cx.wrong_type(&SCALARS, inst, word::ExtractSubArrayQCOM::INDEX, INT32));
    }
    let element = cx.type_at(inst, word::ExtractSubArrayQCOM::SOURCE_ARRAY).element;
    if cx.type_at(inst, RESULT_TYPE).element == element {
        return Ok(());
    }
    Err(cx.wrong_type(&SUB_ARRAY, inst, RESULT_TYPE, format_args!("an array of {element}")))
}

pub(super) fn matrix_conversion(cx: &Context, inst: Inst) -> Check {
    let builds = inst.op() == Op::CompositeConstructCoopMatQCOM;
    let (matrix_word, array_word) = if builds { (RESULT_TYPE, FIRST_OPERAND) } else { (FIRST_OPERAND, RESULT_TYPE) };
    let matrix = cx.need(&MATRIX, inst, matrix_word, Declared(Op::TypeCooperativeMatrixKHR))?;
    let array = cx.need(&MATRIX, inst, array_word, Declared(Op::TypeArray))?;
    let require = |holds: bool, word, needed: &str| match holds {
        true => Ok(()),
        false => Err(cx.wrong_type(&MATRIX, inst, word, needed)),
    };
    let parameter = |which: MatrixParameter| cx.constant_u64(cx.def(matrix.id).id(which as usize)).map(|it| it as u32);
    let scope = parameter(MatrixParameter::Scope);
    require(scope.is_none_or(|scope| Scope(scope) == Scope::Subgroup), matrix_word, "of `Subgroup` scope")?;
    let (is_factor, along) = match parameter(MatrixParameter::Use).map(CooperativeMatrixUse) {
        Some(CooperativeMatrixUse::MatrixAKHR) => (true, MatrixParameter::Columns),
        Some(CooperativeMatrixUse::MatrixBKHR) => (true, MatrixParameter::Rows),
        Some(CooperativeMatrixUse::MatrixAccumulatorKHR) => (false, MatrixParameter::Columns),
        _ => return require(false, matrix_word, "of a use that needs no specialisation"),
    };
    let component = cx.ty(matrix.component);
    let integer_bits = if is_factor { 8 } else { 32 };
    if !component.is(HALF_OR_SINGLE) && !component.is(INT.bits(integer_bits)) {
        return require(false, matrix_word, &format!("made of {integer_bits}-bit integers or 16- or 32-bit floats"));
    }
    let length = parameter(along);
    let is_full = length.is_none_or(|length| length == FACTOR_BITS / matrix.width);
    require(!is_factor || is_full, matrix_word, "256 bits long in the dimension that a product shares")?;

    let is_packed = cx.ty(array.element).is(UINT32);
    let is_plain = array.element == matrix.component;
    let packed_length =
        if is_factor { Some(FACTOR_BITS / 32) } else { length.map(|length| length / (32 / matrix.width)) };
    let fits = array.count == 0
        || packed_length.is_none()
        || (is_packed && Some(array.count) == packed_length)
        || ((is_plain || builds) && Some(array.count) == length);
    let needed = "one row of the matrix (for B, one column), as components or packed in 32-bit unsigned integers";
    require(fits && (is_plain || is_packed || !builds), array_word, needed)
}
