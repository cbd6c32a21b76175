//! `NonSemantic.DebugPrintf`.

use super::metadata::{gives_void, wrong_operand};
use crate::prelude::*;

rules! {
    /// The format of `DebugPrintf` is an `OpString`.
    FORMAT = "printf.format", fix "Declare the format with `OpString`, and pass it before the values.";
}

pub(super) fn check(cx: &Context, inst: Inst) -> Check {
    gives_void(cx, inst)?;
    if inst.word(word::ExtInst::INSTRUCTION) == ext::debug_printf::Op::DebugPrintf.0
        && cx.op_of(inst.id(word::ExtInst::OPERANDS)) != Op::String
    {
        return Err(wrong_operand(cx, &FORMAT, inst, word::ExtInst::OPERANDS, &"an `OpString`"));
    }
    Ok(())
}
