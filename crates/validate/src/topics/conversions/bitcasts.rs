//! Conversions that keep the bits.

use super::numbers::is_sub_byte_float;
use crate::prelude::*;
use crate::signature::first_operand;
use crate::topics::{composites::plain_arrays, types::is_computable};

rules! {
    /// A bit cast works on numbers, vectors, cooperative matrices and pointers. A pointer is cast to or from another,
    /// an integer scalar or, from SPIR-V 1.5 or with `SPV_KHR_physical_storage_buffer`, a vector of 32-bit integers.
    TYPE = "bitcast.type", fix "Cast each member of a composite, and turn a Boolean into a number with `OpSelect`.";
    /// The input and the result of a bit cast have the same number of bits in total.
    SIZE = "bitcast.size", fix "Change the width with `OpUConvert`, `OpSConvert` or `OpFConvert`.";
    /// `OpBitcastExtractEXT` takes a narrower number out of each component, at a scalar integer offset. In Vulkan it
    /// takes 4- or 6-bit floats out of integers.
    EXTRACT = "bitcast.extract", fix "Use `OpBitFieldUExtract` and `OpBitcast` for other types.", vuids [12468, 12469];
}

const NUMBERS: TypePattern = NUMBER.or_vector();

pub(super) fn bitcast(cx: &Context, inst: Inst) -> Check {
    let word = first_operand(inst);
    let (result, input) = (cx.type_at(inst, RESULT_TYPE), cx.type_at(inst, word));
    match (result.is_pointer(), input.is_pointer()) {
        (true, true) => {}
        (true, false) => address(cx, inst, word)?,
        (false, true) => address(cx, inst, RESULT_TYPE)?,
        (false, false) => {
            cx.signature(&TYPE, inst, Is(NUMBERS.or_cooperative()), word, &[Is(NUMBERS.or_cooperative())])?;
            if result.is(NUMBER.cooperative()) || input.is(NUMBER.cooperative()) {
                cx.same_matrix_shape(&TYPE, inst, result, input)?;
            }
            let bits = |ty: &Type| u64::from(ty.width) * u64::from(ty.count);
            same_size(cx, inst, bits(input), bits(result))?;
        }
    }
    if (result.op == Op::TypeVectorIdEXT || input.op == Op::TypeVectorIdEXT) && !cx.has(Capability::LongVectorEXT) {
        cx.same_vector_length(&TYPE, inst, result, input)?;
    }
    is_computable(cx, inst, RESULT_TYPE)?;
    is_computable(cx, inst, word)
}

/// Checks the type at `word`, which a pointer is cast to or from.
fn address(cx: &Context, inst: Inst, word: usize) -> Check {
    let ty = cx.type_at(inst, word);
    let takes_vectors = cx.version >= Version::V1_5 || cx.has_extension(Extension::SPV_KHR_physical_storage_buffer);
    if ty.is(INT) || (takes_vectors && ty.is(INT32.vector())) {
        return Ok(());
    }
    let needed = match takes_vectors {
        true => "a pointer, an integer scalar or a vector of 32-bit integers",
        false => "a pointer or an integer scalar",
    };
    Err(cx.wrong_type(&TYPE, inst, word, needed))
}

#[inline]
fn same_size(cx: &Context, inst: Inst, from: u64, to: u64) -> Check {
    ensure!(from == to, SIZE, inst.at(RESULT_TYPE), "`{}` takes {from} bits and gives {to}", cx.name_of(inst));
    Ok(())
}

pub(super) fn extract(cx: &Context, inst: Inst) -> Check {
    let result = cx.expect(&EXTRACT, inst, RESULT_TYPE, NUMBERS).map_err(|fault| fault.vuid(12468))?;
    if cx.is_vulkan() && !is_sub_byte_float(result) {
        return Err(cx.wrong_type(&EXTRACT, inst, RESULT_TYPE, "made of 4- or 6-bit floats in Vulkan").vuid(12468));
    }
    let bases = if cx.is_vulkan() { INT.or_vector() } else { NUMBERS };
    let base = cx.expect(&EXTRACT, inst, word::BitcastExtractEXT::BASE, bases).map_err(|fault| fault.vuid(12469))?;
    if base.width <= result.width {
        return Err(cx.wrong_type(
            &EXTRACT,
            inst,
            word::BitcastExtractEXT::BASE,
            format_args!("wider than the result's {} bits", result.width),
        ));
    }
    cx.row(&EXTRACT, inst, &[Any, SameCount(bases, RESULT_TYPE), Is(INT)])
}

pub(super) fn array(cx: &Context, inst: Inst) -> Check {
    plain_arrays(cx, &TYPE, inst)?;
    let bits = |word| {
        let array = cx.type_at(inst, word);
        // `spirv-val` looks through one more array for the width, and counts only the outer length.
        let element = cx.descriptor_type(cx.ty(array.element));
        (array.count != 0).then(|| u64::from(array.count) * u64::from(element.width))
    };
    bits(FIRST_OPERAND).zip(bits(RESULT_TYPE)).map_or(Ok(()), |(from, to)| same_size(cx, inst, from, to))
}
