//! The cooperative vector instructions, all of which read or write memory.

use super::cooperative_matrices::{POINTER, optional_operands, shared_pointer};
use super::operands::Direction;
use crate::prelude::*;

rules! {
    /// Cooperative vector instructions take vectors declared by `OpTypeVectorIdEXT`, and offsets of 32 or 64 bits.
    /// Sizes, layouts and interpretations are 32-bit integers, and in a multiplication they are constants.
    OPERAND = "cooperative.vector-operand", fix "Match the operands to `SPV_NV_cooperative_vector`.";
    /// Multiplying by a matrix of `M` rows and `K` columns takes `K` components, unless they are packed, and gives `M`.
    SIZE = "cooperative.vector-size", fix "Make `M` the length of the result, and `K` the length of the input.";
}

const VECTOR: Need = Declared(Op::TypeVectorIdEXT);
const OFFSET: TypePattern = INT32.or(INT.bits(64));

/// Checks the pointer to an array at `word` and the offset after it, and returns the pointer's type.
fn array_and_offset<'c>(cx: &'c Context, inst: Inst, word: usize) -> Check<&'c Type> {
    let pointer = shared_pointer(cx, inst, word, None)?;
    let array = cx.ty(pointer.element);
    if !array.is_array() || !cx.ty(array.element).is(NUMBER.or_vector()) {
        return Err(cx.wrong_type(&POINTER, inst, word, "a pointer to an array of numeric scalars or vectors"));
    }
    cx.expect(&OPERAND, inst, word + 1, OFFSET)?;
    Ok(pointer)
}

pub(super) fn load(cx: &Context, inst: Inst) -> Check {
    cx.need(&OPERAND, inst, RESULT_TYPE, VECTOR)?;
    optional_operands(
        cx,
        inst,
        word::CooperativeVectorLoadNV::MEMORY_ACCESS,
        Direction::Read,
        array_and_offset(cx, inst, word::CooperativeVectorLoadNV::POINTER)?,
    )
}

pub(super) fn store(cx: &Context, inst: Inst) -> Check {
    cx.need(&OPERAND, inst, word::CooperativeVectorStoreNV::OBJECT, VECTOR)?;
    optional_operands(
        cx,
        inst,
        word::CooperativeVectorStoreNV::MEMORY_ACCESS,
        Direction::Write,
        array_and_offset(cx, inst, word::CooperativeVectorStoreNV::POINTER)?,
    )
}

/// An outer product of two vectors, or the sum of one, added to memory.
pub(super) fn accumulate(cx: &Context, inst: Inst) -> Check {
    array_and_offset(cx, inst, word::CooperativeVectorOuterProductAccumulateNV::POINTER)?;
    cx.signature(
        &OPERAND,
        inst,
        Any,
        word::CooperativeVectorOuterProductAccumulateNV::A,
        &[VECTOR, VECTOR, Is(INT32), Is(INT32), Is(INT32)],
    )?;
    let component = cx.type_of(inst.id(FIRST_OPERAND)).element;
    if inst.word_count() > word::CooperativeVectorOuterProductAccumulateNV::B
        && cx.type_of(inst.id(word::CooperativeVectorOuterProductAccumulateNV::B)).element != component
    {
        return Err(cx.wrong_type(
            &OPERAND,
            inst,
            word::CooperativeVectorOuterProductAccumulateNV::B,
            format_args!("a vector of {component}, as `A` is"),
        ));
    }
    Ok(())
}

pub(super) fn multiply(cx: &Context, inst: Inst) -> Check {
    // The matrix, and then any bias, is a pointer, an offset and an interpretation. `M` follows them.
    let m = if inst.op() == Op::CooperativeVectorMatrixMulAddNV {
        word::CooperativeVectorMatrixMulAddNV::M
    } else {
        word::CooperativeVectorMatrixMulNV::M
    };
    for word in (word::CooperativeVectorMatrixMulNV::MATRIX..m).step_by(3) {
        array_and_offset(cx, inst, word)?;
    }
    let result = cx.need(&OPERAND, inst, RESULT_TYPE, VECTOR)?;
    if !result.is(INT32.vector()) && !result.is(FLOAT32.or(FLOAT.bits(16)).vector()) {
        return Err(cx.wrong_type(
            &OPERAND,
            inst,
            RESULT_TYPE,
            "a vector of 32-bit integers, or of 16- or 32-bit floats",
        ));
    }
    // Each interpretation, and then `M`, `K`, `MemoryLayout` and `Transpose`.
    for word in (word::CooperativeVectorMatrixMulNV::INPUT_INTERPRETATION..m).step_by(3).chain(m..m + 4) {
        cx.expect(&OPERAND, inst, word, if word == m + 3 { BOOL } else { INT32 })?;
        cx.constant(&OPERAND, inst, word)?;
    }
    matches_size(cx, inst, m, "the result", result)?;
    match cx.constant_u32(inst.id(word::CooperativeVectorMatrixMulNV::INPUT_INTERPRETATION)).map(ComponentType) {
        None | Some(ComponentType::SignedInt8PackedNV | ComponentType::UnsignedInt8PackedNV) => Ok(()),
        Some(_) => {
            matches_size(cx, inst, m + 1, "the input", cx.type_of(inst.id(word::CooperativeVectorMatrixMulNV::INPUT)))
        }
    }
}

fn matches_size(cx: &Context, inst: Inst, word: usize, what: &str, vector: &Type) -> Check {
    let is_known = vector.op == Op::TypeVectorIdEXT && vector.count != 0;
    let size = cx.constant_u32(inst.id(word)).filter(|_| is_known).unwrap_or(vector.count);
    ensure!(
        size == vector.count,
        SIZE,
        inst.at(word),
        "`{}` is {size}, but {what} is {vector}",
        cx.operand_name(inst, word)
    );
    Ok(())
}
