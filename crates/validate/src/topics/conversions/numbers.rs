//! Conversions that keep a number's value.

use super::cooperative;
use crate::contents::is_microscaling;
use crate::prelude::*;
use crate::signature::first_operand;
use crate::topics::types::is_computable;

rules! {
    /// A numeric conversion takes and gives the kinds of number that its name says, with the same number of components.
    TYPE = "conversion.type", fix "Use the conversion for these types, or `OpBitcast` to keep the bits.";
    /// `OpUConvert` and `OpSConvert` change the width, and `OpFConvert` the width or the encoding.
    UNCHANGED = "conversion.unchanged", fix "Use the value as it is, or `OpBitcast` to change only the signedness.";
    /// In Vulkan, a microscaling float is only converted from, by `OpFConvert`, to an IEEE 754, bfloat16 or FP8 float.
    MICROSCALING = "conversion.microscaling",
        fix "Convert to an ordinary float first, and make microscaling values with a bit cast.",
        vuids [12465, 12466, 12467];
}

/// Whether `ty` is made of 4- or 6-bit floats.
pub(super) fn is_sub_byte_float(ty: &Type) -> bool {
    matches!(ty.encoding, Some(FPEncoding::Float6E2M3EXT | FPEncoding::Float6E3M2EXT | FPEncoding::Float4E2M1EXT))
}

/// Checks the kinds and shapes of the input and the result, and returns their types.
#[inline]
fn convert<'c>(cx: &'c Context, inst: Inst, from: TypePattern, to: TypePattern) -> Check<(&'c Type, &'c Type)> {
    let word = first_operand(inst);
    let result = cx.expect(&TYPE, inst, RESULT_TYPE, to.or_vector().or_cooperative())?;
    let input = cx.expect(&TYPE, inst, word, from.or_vector().or_cooperative())?;
    if result.op == Op::TypeVectorIdEXT || input.op == Op::TypeVectorIdEXT {
        cx.same_vector_length(&TYPE, inst, result, input)?;
    } else if result.is(NUMBER.cooperative()) || input.is(NUMBER.cooperative()) {
        cooperative::shapes(cx, inst, result, input)?;
    } else {
        cx.need(&TYPE, inst, word, SameCount(from.or_vector(), RESULT_TYPE))?;
    }
    Ok((input, result))
}

pub(super) fn between_kinds(cx: &Context, inst: Inst, from: TypePattern, to: TypePattern) -> Check {
    let (input, result) = convert(cx, inst, from, to)?;
    let (float, word) = if from == FLOAT { (input, first_operand(inst)) } else { (result, RESULT_TYPE) };
    if is_microscaling(float) && cx.is_vulkan() {
        return Err(
            fault!(MICROSCALING, inst.at(word), vuid 12465, "Vulkan cannot convert between integers and {float}"),
        );
    }
    is_computable(cx, inst, RESULT_TYPE)
}

pub(super) fn between_integers(cx: &Context, inst: Inst, to: TypePattern) -> Check {
    let (input, result) = convert(cx, inst, INT, to)?;
    let width = input.width;
    ensure!(
        result.width != width,
        UNCHANGED,
        inst.at(RESULT_TYPE),
        "`{}` must change the width from {width}",
        cx.name_of(inst)
    );
    Ok(())
}

pub(super) fn between_floats(cx: &Context, inst: Inst) -> Check {
    let (input, result) = convert(cx, inst, FLOAT, FLOAT)?;
    let component = cx.ty(input.component);
    ensure!(
        result.component != component.id,
        UNCHANGED,
        inst.at(RESULT_TYPE),
        "`OpFConvert` must change the type from {component}"
    );
    // This also settles VUID 12467, since a microscaling input may become a float in any other encoding.
    let is_allowed = !is_microscaling(result) || !cx.is_vulkan();
    ensure!(is_allowed, MICROSCALING, inst.at(RESULT_TYPE), vuid 12466, "Vulkan cannot convert to {result}");
    Ok(())
}

pub(super) fn quantize(cx: &Context, inst: Inst) -> Check {
    cx.row(&TYPE, inst, &[Is(FLOAT32.or_vector()), AS_RESULT])
}

pub(super) fn saturate(cx: &Context, inst: Inst) -> Check {
    cx.row(&TYPE, inst, &[Is(INT.or_vector()), SameCount(INT.or_vector(), RESULT_TYPE)])
}
