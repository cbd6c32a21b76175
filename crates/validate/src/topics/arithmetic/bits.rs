//! Shifts, bitwise logic and bit fields.

use crate::prelude::*;
use crate::signature::first_operand;

rules! {
    /// Shifts and bitwise operations give an integer scalar or vector. Each operand is one too, with the result's
    /// component count and, unless it is the distance of a shift, its width.
    OPERANDS = "bitwise.type",
        fix "Convert the operand, or use `OpLogicalAnd`, `OpLogicalOr` or `OpLogicalNot` on Booleans.";
    /// Bit-field operations work on an integer scalar or vector of the result's type, with scalar integers as offset
    /// and count. The result of `OpBitCount` needs only the same number of components.
    FIELD = "bitwise.field-type", fix "Convert the operand with `OpBitcast`, `OpUConvert` or `OpSConvert`.";
    /// In Vulkan, bit-field operations, `OpBitReverse` and `OpBitCount` work on 32-bit integers.
    FIELD_WIDTH = "bitwise.field-width",
        fix "Convert to 32 bits, or pass `--allow-vulkan-32-bit-bitwise` if the device enables `maintenance9`.",
        vuids [10824];
}

const INTS: TypePattern = INT.or_vector();

pub(super) fn shift(cx: &Context, inst: Inst) -> Check {
    cx.signature(
        &OPERANDS,
        inst,
        Is(INTS),
        first_operand(inst),
        &[SameSize(INTS, RESULT_TYPE), SameCount(INTS, RESULT_TYPE)],
    )
}

pub(super) fn bitwise(cx: &Context, inst: Inst) -> Check {
    cx.signature(&OPERANDS, inst, Is(INTS), first_operand(inst), &[SameSize(INTS, RESULT_TYPE); 2])
}

pub(super) fn field(cx: &Context, inst: Inst) -> Check {
    let base = cx.expect(&FIELD, inst, word::BitFieldInsert::BASE, INTS)?;
    if cx.is_vulkan() && base.width != 32 && !cx.options.allow_vulkan_32_bit_bitwise {
        return Err(cx
            .wrong_type(&FIELD_WIDTH, inst, word::BitFieldInsert::BASE, "made of 32-bit integers in Vulkan")
            .vuid(10824));
    }
    let row: &[Need] = match inst.op() {
        Op::BitCount => &[SameCount(INTS, FIRST_OPERAND)],
        Op::BitFieldInsert => &[Same(FIRST_OPERAND), Any, AS_RESULT, Is(INT), Is(INT)],
        _ => &[Same(FIRST_OPERAND), Any, Is(INT), Is(INT)],
    };
    cx.row(&FIELD, inst, row)
}
