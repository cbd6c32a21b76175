//! The pointer and the memory operands of an instruction that reads or writes memory.

use crate::prelude::*;
use crate::topics::barriers::memory_scope;
use {MemoryAccess as Mask, StorageClass as S};

rules! {
    /// Memory is accessed through a value of a pointer type.
    POINTER = "memory.pointer", fix "Pass the variable or an access chain, not a value loaded from it.";
    /// Under the `Logical` addressing model a pointer comes from a variable, a parameter, an access chain or a copy.
    /// Variable pointers add `OpSelect`, `OpPhi`, `OpLoad`, `OpFunctionCall`, `OpPtrAccessChain` and `OpConstantNull`.
    LOGICAL = "memory.logical-pointer", fix "Choose between values or indexes instead, or declare `VariablePointers`.";
    /// `Aligned` gives a power of two. Every access to `PhysicalStorageBuffer` has it, and it is at least the size of
    /// the widest scalar accessed.
    ALIGNMENT = "memory.alignment", fix "Add `Aligned` with the alignment of the data, such as `Aligned 4`.",
        vuids [4708, 6314];
    /// `MakePointerAvailable` is for writing and `MakePointerVisible` for reading. Both need `NonPrivatePointer`, which
    /// is only for memory that invocations share.
    AVAILABILITY = "memory.availability", fix "Add `NonPrivatePointer`, or remove the operand that does not apply.";
}

/// What an instruction, or one of a copy's two masks, does to memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
    Both,
}

/// Checks that the pointer at `word` can be accessed, and returns its type.
#[inline(always)]
pub(super) fn pointer<'c>(cx: &'c Context, inst: Inst, word: usize) -> Check<&'c Type> {
    if !matches!(cx.op_of(inst.id(word)), Op::Variable | Op::AccessChain) {
        origin(cx, inst, word)?;
    }
    any_pointer(cx, inst, word)
}

/// Checks only that the value at `word` is a pointer, and returns its type.
#[inline]
pub(super) fn any_pointer<'c>(cx: &'c Context, inst: Inst, word: usize) -> Check<&'c Type> {
    let ty = cx.type_of(inst.id(word));
    if ty.is_pointer() { Ok(ty) } else { Err(cx.wrong_type(&POINTER, inst, word, "a pointer")) }
}

#[inline(never)]
#[rustfmt::skip]
fn origin(cx: &Context, inst: Inst, word: usize) -> Check {
    let id = inst.id(word);
    let op = cx.op_of(id);
    let is_allowed = match op {
        _ if cx.addressing != AddressingModel::Logical || !cx.type_of(id).is_pointer() => true,
        Op::UntypedVariableKHR | Op::InBoundsAccessChain | Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR
            | Op::BufferPointerEXT | Op::FunctionParameter | Op::ImageTexelPointer | Op::UntypedImageTexelPointerEXT
            | Op::CopyObject | Op::RawAccessChainNV | Op::AllocateNodePayloadsAMDX => true,
        Op::Select | Op::Phi | Op::FunctionCall | Op::PtrAccessChain | Op::UntypedPtrAccessChainKHR | Op::Load
            | Op::ConstantNull => cx.has_variable_pointers(),
        _ => false,
    };
    ensure!(is_allowed, LOGICAL, inst.at(word), "{id} comes from `{op}`, so logical addressing cannot access it");
    Ok(())
}

/// The word after the mask at `word` and its parameters.
pub(super) fn after_mask(inst: Inst, word: usize) -> usize {
    let with_parameter = Mask::Aligned
        | Mask::MakePointerAvailable
        | Mask::MakePointerVisible
        | Mask::AliasScopeINTELMask
        | Mask::NoAliasINTELMask;
    word + 1 + (inst.word(word) & with_parameter.0).count_ones() as usize
}

/// Checks the mask at `word`, which may be absent, for an access through `pointer`.
#[inline]
pub(super) fn memory_operands(cx: &Context, inst: Inst, word: usize, direction: Direction, pointer: &Type) -> Check {
    let is_plain =
        inst.word(word) == 0 || (inst.word(word) == Mask::Aligned.0 && inst.word(word + 1).is_power_of_two());
    if is_plain && pointer.storage != Some(S::PhysicalStorageBuffer) {
        return Ok(());
    }
    mask(cx, inst, word, direction, &[pointer])
}

/// Checks the mask at `word`, which may be absent, against each of `pointers`.
#[inline(never)]
pub(super) fn mask(cx: &Context, inst: Inst, word: usize, direction: Direction, pointers: &[&Type]) -> Check {
    let mask = MemoryAccess(inst.word(word));
    let at = inst.at(word);
    let mut parameter = word + 1 + usize::from(mask.contains(Mask::Aligned));
    for (bit, wrong, access) in
        [(Mask::MakePointerAvailable, Direction::Read, "read"), (Mask::MakePointerVisible, Direction::Write, "write")]
    {
        if mask.contains(bit) {
            ensure!(direction != wrong, AVAILABILITY, at, "`{bit}` cannot be used on a {access}");
            ensure!(mask.contains(Mask::NonPrivatePointer), AVAILABILITY, at, "`{bit}` needs `NonPrivatePointer` too");
            memory_scope(cx, inst, parameter)?;
            parameter += 1;
        }
    }
    if mask.contains(Mask::NonPrivatePointer) {
        for storage in pointers.iter().filter_map(|pointer| pointer.storage) {
            let is_shared = matches!(storage, S::Uniform | S::StorageBuffer | S::PhysicalStorageBuffer | S::Image)
                || matches!(storage, S::Workgroup | S::CrossWorkgroup | S::Generic);
            ensure!(is_shared, AVAILABILITY, at, "`NonPrivatePointer` cannot be used on `{storage}` memory");
        }
    }
    let alignment = mask.contains(Mask::Aligned).then(|| inst.word(word + 1));
    if let Some(alignment) = alignment {
        let at = inst.at(word + 1);
        ensure!(alignment.is_power_of_two(), ALIGNMENT, at, "the alignment {alignment} is not a power of two");
    }
    let mut physical = pointers.iter().filter(|pointer| pointer.storage == Some(S::PhysicalStorageBuffer));
    physical.try_for_each(|pointer| physical_alignment(cx, inst, word, alignment, pointer))
}

fn physical_alignment(cx: &Context, inst: Inst, word: usize, alignment: Option<u32>, pointer: &Type) -> Check {
    let data =
        cx.ty(if pointer.op == Op::TypePointer { pointer.element } else { inst.result_type().unwrap_or_default() });
    let widest = if data.scalar == Scalar::None { cx.contents(data.id).widest } else { data.width / 8 };
    let Some(alignment) = alignment else {
        let fault = fault!(ALIGNMENT, inst, vuid 4708, "an access to `PhysicalStorageBuffer` needs `Aligned`");
        return Err(fault.help(format_args!("add `Aligned {}`, or more if the address allows", widest.max(1))));
    };
    ensure!(
        alignment >= widest,
        ALIGNMENT,
        inst.at(word + 1),
        vuid 6314,
        "the alignment is {alignment}, but the data has a scalar of {widest} bytes"
    );
    Ok(())
}
