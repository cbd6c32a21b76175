//! What the sets that describe a module share: no result, and operands that are judged by their definitions.

use crate::prelude::*;
use std::fmt::Display;

rules! {
    /// Debug information, reflection and `DebugPrintf` instructions compute nothing, so their result type is void.
    RESULT = "metadata.result-type", fix "Use the id of `OpTypeVoid` as the result type.";
    /// An instruction or an operand is used only with a version of its set that has it.
    TOO_NEW = "metadata.set-version", fix "Raise the version at the end of the name in `OpExtInstImport`.";
}

pub(super) const NUMBER_CONSTANT: &str = "a 32-bit unsigned `OpConstant`";

#[inline]
pub(super) fn gives_void(cx: &Context, inst: Inst) -> Check {
    if cx.op_of(inst.id(RESULT_TYPE)) == Op::TypeVoid {
        Ok(())
    } else {
        Err(cx.wrong_type(&RESULT, inst, RESULT_TYPE, "void"))
    }
}

/// Checks that the set of `inst` has at least the version `needed`, which brought what is at `word`.
pub(super) fn since(cx: &Context, inst: Inst, word: usize, needed: u32) -> Check {
    let version = super::set_version(cx, inst);
    if version >= needed {
        return Ok(());
    }
    let what = if word == word::ExtInst::INSTRUCTION { cx.name_of(inst) } else { cx.operand_name(inst, word) };
    let fault = fault!(TOO_NEW, inst.at(word), "`{what}` needs version {needed} of its set, but {version} is imported");
    Err(fault.related(cx.def(inst.id(word::ExtInst::SET)), "the set is imported here"))
}

/// Whether `id` is [`NUMBER_CONSTANT`], which is how non-semantic sets hold a literal.
#[inline]
pub(super) fn is_number(cx: &Context, id: Id) -> bool {
    cx.op_of(id) == Op::Constant && cx.type_of(id).is(UINT32)
}

/// The fault "`Name` of `DebugFunction` must be `needed`, but %5 is `OpConstant`".
#[cold]
#[inline(never)]
pub(super) fn wrong_operand(cx: &Context, rule: &'static Rule, inst: Inst, word: usize, needed: &dyn Display) -> Fault {
    let operand = cx.operand_name(inst, word);
    let name = cx.name_of(inst);
    let id = inst.id(word);
    let ty = cx.type_of(id);
    let source = cx.name_of(cx.def(id));
    let found = match cx.constant_i128(id) {
        _ if cx.used_at(inst, word).is_none() => format!("is {}", inst.word(word)),
        Some(value) => format!("{id} is {ty} `{source}` with the value {value}"),
        None if matches!(ty.op, Op::Nop | Op::TypeVoid) => format!("{id} comes from `{source}`"),
        None => format!("{id} is {ty} from `{source}`"),
    };
    fault!(rule, inst.at(word), "`{operand}` of `{name}` must be {needed}, but {found}")
}
