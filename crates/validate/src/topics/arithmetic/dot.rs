//! Dot products of floats, of integers and of mixed precision.

use crate::prelude::*;

rules! {
    /// `OpDot` takes two float vectors of one size, and gives their component type.
    FLOAT_TYPE = "dot.float", fix "Use `OpFMul` for scalars, and `OpSDot` or `OpUDot` for integers.";
    /// An integer dot product takes two vectors of one size and width, or two packed 32-bit scalars and their format.
    /// The result is an integer at least as wide as a component, and an accumulator has its type. What the name of the
    /// instruction marks as unsigned has an unsigned type.
    INTEGER_TYPE = "dot.integer", fix "Convert the operands, and end a packed product with `PackedVectorFormat4x8Bit`.";
    /// A mixed-precision dot product takes two vectors of two 16-bit floats in one encoding, or of four 8-bit floats.
    /// Its accumulator and result are a 32-bit float, or for `OpFDot2MixAcc16VALVE` the component type.
    MIXED_TYPE = "dot.mixed-precision", fix "Convert the operands with `OpFConvert`.";
    /// Each kind of input to a dot product, other than the floats of `OpDot`, has a capability of its own.
    CAPABILITY = "dot.capability", fix "Declare the capability that the message names.";
}

pub(super) fn float(cx: &Context, inst: Inst) -> Check {
    cx.signature(&FLOAT_TYPE, inst, Is(FLOAT), FIRST_OPERAND, &[SameComponent(FLOAT.vector(), RESULT_TYPE); 2])?;
    cx.need(&FLOAT_TYPE, inst, word::Dot::VECTOR_2, SameCount(FLOAT.vector(), FIRST_OPERAND))?;
    enabled(cx, inst)
}

pub(super) fn integer(cx: &Context, inst: Inst) -> Check {
    let (first, second) = match inst.op() {
        Op::UDot | Op::UDotAccSat => (UINT, UINT),
        Op::SUDot | Op::SUDotAccSat => (INT, UINT),
        _ => (INT, INT),
    };
    let result = cx.expect(&INTEGER_TYPE, inst, RESULT_TYPE, first)?;
    let accumulates = matches!(inst.op(), Op::SDotAccSat | Op::UDotAccSat | Op::SUDotAccSat);
    if accumulates {
        cx.need(&INTEGER_TYPE, inst, word::SDotAccSat::ACCUMULATOR, AS_RESULT)?;
    }
    let width = if cx.type_at(inst, word::SDot::VECTOR_1).is(INT32) {
        cx.expect(&INTEGER_TYPE, inst, word::SDot::VECTOR_2, INT32)?;
        let has_format = inst.get(word::SDot::PACKED_VECTOR_FORMAT + usize::from(accumulates)).is_some();
        ensure!(has_format, INTEGER_TYPE, inst, "`{}` of scalars needs a packed vector format", inst.op());
        8
    } else {
        let a = cx.expect(&INTEGER_TYPE, inst, word::SDot::VECTOR_1, first.vector())?;
        let b = cx.expect(&INTEGER_TYPE, inst, word::SDot::VECTOR_2, second.vector())?;
        let awaits_specialisation = a.count == 0 || b.count == 0;
        if a.width != b.width || !awaits_specialisation {
            cx.need(&INTEGER_TYPE, inst, word::SDot::VECTOR_2, SameSize(second.vector(), FIRST_OPERAND))?;
        }
        a.width
    };
    if result.width < width {
        return Err(cx.wrong_type(&INTEGER_TYPE, inst, RESULT_TYPE, format_args!("at least {width} bits wide")));
    }
    enabled(cx, inst)
}

pub(super) fn mixed_precision(cx: &Context, inst: Inst) -> Check {
    let (count, width) = if inst.op() == Op::FDot4MixAcc32VALVE { (4, 8) } else { (2, 16) };
    let vector = FLOAT.bits(width).vector();
    let a = cx.expect(&MIXED_TYPE, inst, word::FDot2MixAcc32VALVE::VECTOR_1, vector)?;
    let b = cx.expect(&MIXED_TYPE, inst, word::FDot2MixAcc32VALVE::VECTOR_2, vector)?;
    if [a, b].iter().all(|ty| ty.count != 0 && ty.count != count) {
        cx.expect(&MIXED_TYPE, inst, word::FDot2MixAcc32VALVE::VECTOR_1, vector.vector_of(count))?;
    }
    let result = if inst.op() == Op::FDot2MixAcc16VALVE { ComponentOf(FIRST_OPERAND) } else { Is(FLOAT32) };
    cx.row(&MIXED_TYPE, inst, &[result, Any, Any, AS_RESULT])?;
    if width == 8 {
        return Ok(());
    }
    cx.need(&MIXED_TYPE, inst, word::FDot2MixAcc32VALVE::VECTOR_2, SameComponent(vector, FIRST_OPERAND))?;
    enabled(cx, inst)
}

fn enabled(cx: &Context, inst: Inst) -> Check {
    let op = inst.op();
    let input = cx.type_at(inst, word::Dot::VECTOR_1);
    let needed = needs::for_dot_product(op, input);
    let is_met = needed.is_empty() || cx.has_any(needed);
    ensure!(
        is_met,
        CAPABILITY,
        inst.at(word::Dot::VECTOR_1),
        "`{op}` of {input} needs the capability {}",
        one_of(needed)
    );
    Ok(())
}
