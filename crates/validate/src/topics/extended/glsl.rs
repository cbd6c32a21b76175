//! `GLSL.std.450`.

use crate::prelude::*;
use ext::glsl::Op as G;

rules! {
    /// Each instruction of `GLSL.std.450` takes and gives the types that the set lists. Most work on one scalar or
    /// vector type throughout; the trigonometric and exponential ones take only 16- and 32-bit floats.
    TYPE = "glsl.type",
        fix "Convert the operand. Where GLSL mixes vectors and scalars, widen the scalar with `OpCompositeConstruct`.";
    /// `IMix` is not part of `GLSL.std.450`, although its number is reserved.
    RESERVED = "glsl.reserved", fix "Use `OpSelect`.";
    /// The `InterpolateAt` instructions need the capability `InterpolationFunction`, run in the fragment stage, and
    /// take a pointer into `Input` to their result type, which is made of 32-bit floats.
    INTERPOLATE = "glsl.interpolate", fix "Pass the input variable, or an access chain into it, without loading it.";
}

// The words of operands in extended sets that the grammar crate does not name.
const DISTANCE_P1: usize = word::ExtInst::OPERANDS + 1;

const FLOATS: TypePattern = FLOAT.or_vector();
const INTS: TypePattern = INT.or_vector();
const NARROW_FLOAT: TypePattern = FLOAT.bits(16).or(FLOAT32);

const SQUARE: Need = Where("a square matrix", |cx, inst, word| {
    let matrix = cx.type_at(inst, word);
    matrix.op == Op::TypeMatrix && matrix.count == cx.ty(matrix.element).count
});
const POINTER_TO_RESULT: Need = Where("a pointer to the result type", |cx, inst, word| {
    let pointer = cx.type_at(inst, word);
    pointer.is_pointer() && pointer.element == inst.id(RESULT_TYPE)
});
const POINTER_TO_EXPONENT: Need = Where("a pointer to a 32-bit integer for each component", |cx, inst, word| {
    let pointer = cx.type_at(inst, word);
    pointer.is_pointer() && is_exponent(cx, inst, pointer.element)
});
const FRACTION_AND_WHOLE: Need = Where("a struct of two members of the type of `x`", |cx, inst, _| {
    cx.members(inst.id(RESULT_TYPE)).eq([cx.type_at(inst, word::ExtInst::OPERANDS).id; 2])
});
const FRACTION_AND_EXPONENT: Need =
    Where("a struct of the type of `x` and a 32-bit integer for each component", |cx, inst, _| {
        let exponent = cx.members(inst.id(RESULT_TYPE)).next_back().unwrap_or(Id::NONE);
        cx.members(inst.id(RESULT_TYPE)).eq([cx.type_at(inst, word::ExtInst::OPERANDS).id, exponent])
            && is_exponent(cx, inst, exponent)
    });

#[rustfmt::skip]
pub(super) fn check(cx: &Context, inst: Inst) -> Check {
    let alike = |result| cx.signature(&TYPE, inst, Is(result), word::ExtInst::OPERANDS, &[AS_RESULT; 3]);
    let row: &[Need] = match G(inst.word(word::ExtInst::INSTRUCTION)) {
        G::Round | G::RoundEven | G::Trunc | G::FAbs | G::FSign | G::Floor | G::Ceil | G::Fract | G::Sqrt
            | G::InverseSqrt | G::FMin | G::FMax | G::FClamp | G::NMin | G::NMax | G::NClamp | G::FMix | G::Step
            | G::SmoothStep | G::Fma | G::Normalize | G::FaceForward | G::Reflect => return alike(FLOATS),
        G::Radians | G::Degrees | G::Sin | G::Cos | G::Tan | G::Asin | G::Acos | G::Atan | G::Sinh | G::Cosh | G::Tanh
            | G::Asinh | G::Acosh | G::Atanh | G::Atan2 | G::Pow | G::Exp | G::Log | G::Exp2 | G::Log2
            => return alike(NARROW_FLOAT.or_vector()),
        G::Cross => return alike(FLOAT.vector_of(3)),
        G::SAbs | G::SSign | G::UMin | G::SMin | G::UMax | G::SMax | G::UClamp | G::SClamp | G::FindILsb
            => &[Is(INTS), SameSize(INTS, RESULT_TYPE), SameSize(INTS, RESULT_TYPE), SameSize(INTS, RESULT_TYPE)],
        G::FindUMsb | G::FindSMsb => const { &[Is(INT32.or_vector()), SameSize(INTS, RESULT_TYPE)] },
        G::Length | G::Distance => {
            cx.signature(&TYPE, inst, Is(FLOAT), word::ExtInst::OPERANDS, &[SameComponent(FLOATS, RESULT_TYPE); 2])?;
            return cx.signature(&TYPE, inst, Any, DISTANCE_P1, &[SameCount(FLOATS, word::ExtInst::OPERANDS)]);
        }
        G::Refract => &[Is(FLOATS), AS_RESULT, AS_RESULT, Is(FLOAT)],
        G::Determinant => &[ComponentOf(word::ExtInst::OPERANDS), SQUARE],
        G::MatrixInverse => &[SQUARE, AS_RESULT],
        G::Modf => &[Is(FLOATS), AS_RESULT, POINTER_TO_RESULT],
        G::ModfStruct => &[FRACTION_AND_WHOLE, Is(FLOATS)],
        G::Frexp => &[Is(FLOATS), AS_RESULT, POINTER_TO_EXPONENT],
        G::FrexpStruct => &[FRACTION_AND_EXPONENT, Is(FLOATS)],
        G::Ldexp => &[Is(FLOATS), AS_RESULT, SameCount(INTS, RESULT_TYPE)],
        G::PackSnorm4x8 | G::PackUnorm4x8 => const { &[Is(INT32), Is(FLOAT32.vector_of(4))] },
        G::PackSnorm2x16 | G::PackUnorm2x16 | G::PackHalf2x16 => const { &[Is(INT32), Is(FLOAT32.vector_of(2))] },
        G::PackDouble2x32 => const { &[Is(FLOAT.bits(64)), Is(INT32.vector_of(2))] },
        G::UnpackSnorm4x8 | G::UnpackUnorm4x8 => const { &[Is(FLOAT32.vector_of(4)), Is(INT32)] },
        G::UnpackSnorm2x16 | G::UnpackUnorm2x16 | G::UnpackHalf2x16 => const { &[Is(FLOAT32.vector_of(2)), Is(INT32)] },
        G::UnpackDouble2x32 => const { &[Is(INT32.vector_of(2)), Is(FLOAT.bits(64))] },
        G::InterpolateAtCentroid | G::InterpolateAtSample | G::InterpolateAtOffset => return interpolate(cx, inst),
        reserved => return Err(fault!(RESERVED, inst.at(word::ExtInst::INSTRUCTION),
            "`{reserved}` is reserved, and cannot be used")),
    };
    cx.row(&TYPE, inst, row)
}

/// Whether `ty` can hold the exponents of the first operand.
fn is_exponent(cx: &Context, inst: Inst, ty: Id) -> bool {
    let integer = if cx.has_extension(Extension::SPV_AMD_gpu_shader_int16) { INT32.or(INT.bits(16)) } else { INT32 };
    cx.ty(ty).is(integer.or_vector()) && cx.ty(ty).count == cx.type_at(inst, word::ExtInst::OPERANDS).count
}

#[inline(never)]
fn interpolate(cx: &Context, inst: Inst) -> Check {
    let op = G(inst.word(word::ExtInst::INSTRUCTION));
    let capability = Capability::InterpolationFunction;
    ensure!(cx.has(capability), INTERPOLATE, inst, "`{op}` needs the capability `{capability}`");
    let float = if cx.has_extension(Extension::SPV_AMD_gpu_shader_half_float) { NARROW_FLOAT } else { FLOAT32 };
    let position = if op == G::InterpolateAtSample { INT32 } else { float.vector_of(2) };
    cx.row(&INTERPOLATE, inst, &[Is(float.or_vector()), Any, Is(position)])?;
    // HLSL front ends pass the loaded value, and legalisation replaces it with the pointer.
    let load = Some(cx.def(inst.id(word::ExtInst::OPERANDS)))
        .filter(|def| def.op() == Op::Load && cx.options.before_hlsl_legalization);
    let pointer = cx.type_of(load.map_or(inst.id(word::ExtInst::OPERANDS), |load| load.id(word::Load::POINTER)));
    if pointer.storage != Some(StorageClass::Input) || pointer.element != inst.id(RESULT_TYPE) {
        return Err(cx.wrong_type(
            &INTERPOLATE,
            inst,
            word::ExtInst::OPERANDS,
            format_args!("a pointer to {} in `Input`", inst.id(RESULT_TYPE)),
        ));
    }
    cx.only_in(&INTERPOLATE, inst, Stages::FRAGMENT);
    Ok(())
}
