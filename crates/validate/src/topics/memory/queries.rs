//! The instructions that ask about pointers: the length of an array, and comparisons.

use super::operands::any_pointer;
use crate::prelude::*;
use StorageClass as S;

rules! {
    /// `OpArrayLength` measures the run-time array that ends a struct, given a pointer to the struct, and returns an
    /// unsigned integer of 32 or 64 bits. In Vulkan the struct is not a uniform buffer.
    ARRAY_LENGTH = "memory.array-length", fix "Pass the pointer to the block and the index of its last member.",
        vuids [11805];
    /// Pointers that are compared or subtracted are of one type, and are not into `PhysicalStorageBuffer`. Logical ones
    /// need variable pointers for their storage class.
    COMPARISON = "memory.pointer-comparison", fix "Compare indexes, or addresses from `OpConvertPtrToU`.";
}

pub(super) fn array_length(cx: &Context, inst: Inst) -> Check {
    cx.expect(&ARRAY_LENGTH, inst, RESULT_TYPE, UINT32.or(UINT.bits(64)))?;
    let is_typed = inst.op() == Op::ArrayLength;
    let (word, kind) = if is_typed {
        (word::ArrayLength::STRUCTURE, Op::TypePointer)
    } else {
        (word::UntypedArrayLengthKHR::POINTER, Op::TypeUntypedPointerKHR)
    };
    let pointer = cx.need(&ARRAY_LENGTH, inst, word, Declared(kind))?;
    let block = cx.ty(if is_typed { pointer.element } else { inst.id(word::UntypedArrayLengthKHR::STRUCTURE) });
    let is_open = cx.members(block.id).next_back().is_some_and(|last| cx.op_of(last) == Op::TypeRuntimeArray);
    ensure!(
        is_open,
        ARRAY_LENGTH,
        inst.at(word::ArrayLength::STRUCTURE),
        "`{}` needs a struct that ends in a run-time array, not {block}",
        inst.op()
    );
    let member = inst.word(word + 1);
    let last = block.count - 1;
    ensure!(member == last, ARRAY_LENGTH, inst.at(word + 1), "the run-time array is member {last}, not {member}");
    let is_uniform = pointer.storage == Some(S::Uniform) && cx.decorations(block.id).has(Decoration::Block);
    let is_allowed = !(is_uniform && cx.is_vulkan());
    ensure!(is_allowed, ARRAY_LENGTH, inst.at(word), vuid 11805, "Vulkan cannot measure an array in a uniform buffer");
    Ok(())
}

pub(super) fn comparison(cx: &Context, inst: Inst) -> Check {
    let op = inst.op();
    cx.expect(&COMPARISON, inst, RESULT_TYPE, if op == Op::PtrDiff { INT } else { BOOL })?;
    let left = any_pointer(cx, inst, word::PtrEqual::OPERAND_1)?;
    let right = any_pointer(cx, inst, word::PtrEqual::OPERAND_2)?;
    let storage = left.storage.unwrap_or_default();
    if op == Op::PtrDiff || (left.op, right.op) == (Op::TypePointer, Op::TypePointer) {
        cx.need(&COMPARISON, inst, word::PtrEqual::OPERAND_2, Same(FIRST_OPERAND))?;
    } else if right.storage != left.storage {
        return Err(cx.wrong_type(
            &COMPARISON,
            inst,
            word::PtrEqual::OPERAND_2,
            format_args!("a pointer into `{storage}` too"),
        ));
    }
    let is_logical = cx.addressing == AddressingModel::Logical;
    let problem = match storage {
        S::PhysicalStorageBuffer => "",
        _ if cx.has_logical_pointers() && !cx.has_variable_pointers() => " without variable pointers",
        S::Workgroup if is_logical && !cx.has(Capability::VariablePointers) => " without `VariablePointers`",
        S::Workgroup | S::StorageBuffer => return Ok(()),
        _ if is_logical => " under logical addressing",
        _ => return Ok(()),
    };
    Err(fault!(COMPARISON, inst.at(word::PtrEqual::OPERAND_1), "`{op}` cannot take pointers into `{storage}`{problem}"))
}
