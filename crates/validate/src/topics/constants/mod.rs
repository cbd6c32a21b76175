//! Constants and specialisation constants.

mod composites;

use super::types;
use crate::contents::is_descriptor;
use crate::prelude::*;
use spirvkit_core::Value;

pub(super) const TOPIC: Topic = Topic {
    rules: &[RULES, composites::RULES],
    start: None,
    checks: &[
        (&[Op::ConstantTrue, Op::ConstantFalse, Op::SpecConstantTrue, Op::SpecConstantFalse], |cx, inst| {
            cx.signature(&TYPE, inst, Is(BOOL), FIRST_OPERAND, &[])
        }),
        (&[Op::ConstantSampler], |cx, inst| cx.signature(&TYPE, inst, Declared(Op::TypeSampler), FIRST_OPERAND, &[])),
        (&[Op::ConstantComposite, Op::SpecConstantComposite], composites::listed),
        (&[Op::ConstantCompositeReplicateEXT, Op::SpecConstantCompositeReplicateEXT], composites::replicated),
        (&[Op::ConstantNull], null),
        (&[Op::SpecConstantOp], operation),
        (&[Op::ConstantSizeOfEXT], size_of_descriptor),
        (&[Op::ConstantFunctionPointerINTEL], function_pointer),
        (&[Op::ConstantDataKHR, Op::SpecConstantDataKHR], data),
    ],
    finish: Some(narrow_literals),
};

rules! {
    /// A constant has a type that its opcode can make: a Boolean for `OpConstantTrue`, a composite for
    /// `OpConstantComposite`, and so on.
    TYPE = "constant.type", fix "Use the opcode for that type.";
    /// `OpConstantNull` makes scalars, events, queues, pointers other than `PhysicalStorageBuffer` ones, and sized
    /// composites of those.
    NULL = "constant.null", fix "Use `OpUndef`. For a physical pointer, convert a zero with `OpConvertUToPtr`.";
    /// `OpSpecConstantOp` does float arithmetic, pointer operations and most conversions only in kernels.
    /// `OpUConvert` is open to shaders from SPIR-V 1.4, and `OpQuantizeToF16` is for shaders only.
    OPERATION = "constant.operation", fix "Compute the value in a function; drivers fold it once it is specialised.";
    /// `OpConstantSizeOfEXT` measures a descriptor type, and `OpConstantFunctionPointerINTEL` points to a function of
    /// its pointee type.
    OPERAND = "constant.operand", fix "Check which id the instruction names.";
    /// Constant data has just the words that hold its array, whose type has no `ArrayStride`.
    DATA = "constant.data", fix "Pack the elements tightly, and pad only the last word.";
    /// The unused high bits of a literal are zero, or copies of the sign bit if its type is a signed integer.
    LITERAL = "constant.literal-bits", fix "Sign-extend signed integers to a whole word, and zero-extend all else.";
}

fn null(cx: &Context, inst: Inst) -> Check {
    let ty = cx.ty(inst.id(RESULT_TYPE));
    let is_nullable = ty.scalar != Scalar::None || !cx.holds(ty.id, Part::NotNullable);
    ensure!(is_nullable, NULL, inst.at(RESULT_TYPE), "{ty} has no null value");
    Ok(())
}

fn operation(cx: &Context, inst: Inst) -> Check {
    let op = Op(inst.word(word::SpecConstantOp::OPCODE));
    let needed = match op {
        Op::QuantizeToF16 => Capability::Shader,
        Op::UConvert if cx.version >= Version::V1_4 || cx.has_extension(Extension::SPV_AMD_gpu_shader_int16) => {
            return Ok(());
        }
        _ if is_for_kernels(op) => Capability::Kernel,
        _ => return Ok(()),
    };
    let or_version = if op == Op::UConvert { " or SPIR-V 1.4" } else { "" };
    ensure!(
        cx.has(needed),
        OPERATION,
        inst.at(word::SpecConstantOp::OPCODE),
        "`{op}` in a constant needs the capability `{needed}`{or_version}"
    );
    Ok(())
}

#[rustfmt::skip]
fn is_for_kernels(op: Op) -> bool {
    op.is_typed_access_chain() || op.is_untyped_access_chain() || matches!(
        op,
        Op::UConvert | Op::ConvertFToS | Op::ConvertSToF | Op::ConvertFToU | Op::ConvertUToF | Op::ConvertPtrToU
            | Op::ConvertUToPtr | Op::GenericCastToPtr | Op::PtrCastToGeneric | Op::Bitcast | Op::FNegate | Op::FAdd
            | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FMod
    )
}

fn size_of_descriptor(cx: &Context, inst: Inst) -> Check {
    cx.expect(&TYPE, inst, RESULT_TYPE, INT32.or(INT.bits(64)))?;
    if !is_descriptor(cx.op_of(inst.id(word::ConstantSizeOfEXT::TYPE))) {
        return Err(cx.wrong_type(
            &OPERAND,
            inst,
            word::ConstantSizeOfEXT::TYPE,
            "a buffer, image, sampler, tensor or acceleration structure type",
        ));
    }
    Ok(())
}

fn function_pointer(cx: &Context, inst: Inst) -> Check {
    let pointer = cx.ty(inst.id(RESULT_TYPE));
    let id = inst.id(word::ConstantFunctionPointerINTEL::FUNCTION);
    let is_untyped = pointer.op == Op::TypeUntypedPointerKHR;
    if !(is_untyped || (pointer.is_pointer() && cx.op_of(pointer.element) == Op::TypeFunction)) {
        return Err(cx.wrong_type(&TYPE, inst, RESULT_TYPE, "a pointer to a function"));
    }
    ensure!(
        cx.op_of(id) == Op::Function,
        OPERAND,
        inst.at(word::ConstantFunctionPointerINTEL::FUNCTION),
        "{id} is not a function"
    );
    let found = cx.def(id).id(word::Function::FUNCTION_TYPE);
    let needed = pointer.element;
    ensure!(
        is_untyped || found == needed,
        OPERAND,
        inst.at(word::ConstantFunctionPointerINTEL::FUNCTION),
        "{id} has type {found}, but the pointer is to {needed}"
    );
    Ok(())
}

fn data(cx: &Context, inst: Inst) -> Check {
    let array = cx.ty(inst.id(RESULT_TYPE));
    let element = cx.ty(array.element);
    if array.op != Op::TypeArray || !element.is(INT) {
        return Err(cx.wrong_type(&TYPE, inst, RESULT_TYPE, "an array of integers"));
    }
    if let Some(stride) = cx.decorations(array.id).find(Decoration::ArrayStride) {
        let fault =
            fault!(DATA, inst.at(RESULT_TYPE), "constant data is packed, so {} cannot have an `ArrayStride`", array.id);
        return Err(fault.related(cx.inst(stride.inst), "the stride is given here"));
    }
    let found = inst.words_from(word::ConstantDataKHR::DATA).len() as u64;
    let needed = (u64::from(element.width / 8) * u64::from(array.count)).div_ceil(4);
    ensure!(found > 0, DATA, inst, "the constant has no data");
    ensure!(
        array.count == 0 || found == needed,
        DATA,
        inst,
        "the data's word count is {found}, but the array takes {needed}"
    );
    Ok(())
}

fn narrow_literals(cx: &Context) {
    if !types::has_narrow_scalar(cx) {
        return;
    }
    for inst in cx.instructions().filter(|inst| matches!(inst.op(), Op::Constant | Op::SpecConstant | Op::Switch)) {
        if !cx.type_at(inst, RESULT_TYPE).width.is_multiple_of(32) {
            cx.passes(high_bits(cx, inst));
        }
    }
}

fn high_bits(cx: &Context, inst: Inst) -> Check {
    for operand in cx.operands(inst) {
        let (Value::Number(ty), Some(&found)) = (operand.value, operand.words.last()) else { continue };
        let unused = ty.width.wrapping_neg() % 32;
        let kept = found << unused;
        let needed = if ty.scalar == Scalar::Signed { (kept as i32 >> unused) as u32 } else { kept >> unused };
        ensure!(
            found == needed || cx.is_poisoned(ty.id),
            LITERAL,
            inst.at(operand.word),
            "as {ty}, this literal must be written {needed:#010x}, not {found:#010x}"
        );
    }
    Ok(())
}
