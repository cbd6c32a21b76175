//! `NonSemantic.DebugPrintf`.

use super::metadata::{gives_void, wrong_operand};
use crate::prelude::*;

rules! {
    /// The format of `DebugPrintf` is an `OpString`.
    FORMAT = "printf.format", fix "Declare the format with `OpString`, and pass it before the values.";
}

pub(super) fn check(cx: &Context, inst: Inst) -> Check {
    gives_void(cx, inst)?;
    if inst.word(word!(ExtInst.instruction)) == ext::debug_printf::Op::DebugPrintf.0
        && cx.op_of(inst.id(EXT_OPERAND)) != Op::String
    {
        return Err(wrong_operand(cx, &FORMAT, inst, EXT_OPERAND, &"an `OpString`"));
    }
    Ok(())
}
