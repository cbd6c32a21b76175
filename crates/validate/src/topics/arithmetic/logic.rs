//! Boolean operations, comparisons and selection.

use crate::prelude::*;
use crate::signature::first_operand;

rules! {
    /// Logical operations take and give one Boolean scalar or vector type. `OpAny` and `OpAll` reduce a Boolean vector
    /// to a scalar.
    BOOLEAN = "logic.type", fix "Compare a number with zero to get a Boolean, or use the bitwise instruction.";
    /// A comparison or a test of floats gives one Boolean for each component of its operands. Floats that are compared
    /// have one type, and integers one width.
    COMPARISON = "logic.comparison",
        fix "Convert the operands to one type. To compare whole vectors, reduce the result with `OpAll` or `OpAny`.";
    /// `OpSelect` chooses between two values of its result type, by a Boolean for each component or, from SPIR-V 1.4,
    /// one for the whole value.
    SELECT_OPERANDS = "logic.select-operands",
        fix "Convert the objects to the result type, and before SPIR-V 1.4 widen the condition to a vector.";
    /// `OpSelect` gives a scalar or a vector, or from SPIR-V 1.4 any composite. Logical pointers need variable
    /// pointers, and images and samplers need `BindlessTextureNV`.
    SELECT_RESULT = "logic.select-result", fix "Branch instead, or select between the values that are read.";
}

const BOOLS: TypePattern = BOOL.or_vector();

pub(super) fn any_or_all(cx: &Context, inst: Inst) -> Check {
    cx.signature(&BOOLEAN, inst, Is(BOOL), FIRST_OPERAND, &[Is(BOOL.vector())])
}

pub(super) fn boolean(cx: &Context, inst: Inst) -> Check {
    cx.signature(&BOOLEAN, inst, Is(BOOLS), first_operand(inst), &[AS_RESULT; 2])
}

pub(super) fn test_floats(cx: &Context, inst: Inst) -> Check {
    cx.signature(
        &COMPARISON,
        inst,
        Is(BOOLS),
        FIRST_OPERAND,
        &[SameCount(FLOAT.or_vector(), RESULT_TYPE), Same(FIRST_OPERAND)],
    )
}

pub(super) fn compare_integers(cx: &Context, inst: Inst) -> Check {
    let ints = INT.or_vector();
    let left = first_operand(inst);
    cx.signature(&COMPARISON, inst, Is(BOOLS), left, &[SameCount(ints, RESULT_TYPE), SameSize(ints, left)])
}

pub(super) fn select(cx: &Context, inst: Inst) -> Check {
    let result = cx.ty(inst.id(RESULT_TYPE));
    let takes_composites = cx.version >= Version::V1_4;
    let is_vector = result.is_vector();
    let lack = match result.op {
        _ if is_vector || result.is(SCALAR) => None,
        _ if result.is_pointer() => {
            let is_allowed = cx.addressing != AddressingModel::Logical || cx.has_variable_pointers();
            (!is_allowed).then_some(" without the capability `VariablePointers` or `VariablePointersStorageBuffer`")
        }
        Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => {
            (!cx.has(Capability::BindlessTextureNV)).then_some(" without the capability `BindlessTextureNV`")
        }
        Op::TypeArray | Op::TypeMatrix | Op::TypeStruct => (!takes_composites).then_some(" before SPIR-V 1.4"),
        _ => Some(""),
    };
    if let Some(lack) = lack {
        return Err(fault!(SELECT_RESULT, inst.at(RESULT_TYPE), "`OpSelect` cannot give {result}{lack}"));
    }
    let first = first_operand(inst);
    let condition = cx.expect(&SELECT_OPERANDS, inst, first, BOOLS)?;
    let components = if is_vector { result.count } else { 1 };
    if condition.count != components && !(takes_composites && condition.is(BOOL)) {
        let needed = if is_vector { "a Boolean for each component of the result" } else { "a Boolean scalar" };
        return Err(cx.wrong_type(&SELECT_OPERANDS, inst, first, needed));
    }
    cx.signature(&SELECT_OPERANDS, inst, Any, first + 1, &[AS_RESULT; 2])
}
