//! Conversions to and from addresses and generic pointers.

use crate::prelude::*;
use crate::signature::{UNSIGNED_64_BITS, first_operand, operation};

rules! {
    /// `OpConvertPtrToU` takes a pointer to an unsigned integer, and `OpConvertUToPtr` an integer to a pointer; with
    /// `MaskedGatherScatterINTEL`, both also work on vectors of one size. An acceleration structure is made from 64
    /// unsigned bits.
    ADDRESS_TYPE = "conversion.address-type",
        fix "Use an integer scalar, or `OpBitcast` for a pair of 32-bit integers.";
    /// Only physical pointers have addresses: none under `Logical` addressing, and only those into
    /// `PhysicalStorageBuffer` under `PhysicalStorageBuffer64`. In Vulkan the integer has 64 bits.
    PHYSICAL = "conversion.address",
        fix "Use `PhysicalStorageBuffer64` addressing, with pointers in that storage class and 64-bit integers.",
        vuids [4710];
    /// A generic cast keeps the pointee type, and goes between `Generic` and one of `Workgroup`, `CrossWorkgroup`,
    /// `Function` and `CodeSectionINTEL`.
    GENERIC = "conversion.generic-pointer", fix "Change the pointee type separately, with `OpBitcast`.";
}

pub(super) fn address(cx: &Context, inst: Inst) -> Check {
    let input = first_operand(inst);
    let (pointer_word, integer_word, integer) =
        if operation(inst) == Op::ConvertPtrToU { (input, RESULT_TYPE, UINT) } else { (RESULT_TYPE, input, INT) };
    let takes_vectors = cx.has(Capability::MaskedGatherScatterINTEL);
    let is_vector = |ty: &Type| takes_vectors && ty.is_vector();
    let integer =
        cx.expect(&ADDRESS_TYPE, inst, integer_word, if takes_vectors { integer.or_vector() } else { integer })?;
    let pointers = cx.type_at(inst, pointer_word);
    let Some(storage) = if is_vector(pointers) { cx.ty(pointers.element) } else { pointers }.storage else {
        return Err(cx.wrong_type(&ADDRESS_TYPE, inst, pointer_word, "a pointer"));
    };
    let (result, source) = (cx.type_at(inst, RESULT_TYPE), cx.type_at(inst, input));
    if is_vector(result) && !(is_vector(source) && source.count == result.count) {
        return Err(cx.wrong_type(&ADDRESS_TYPE, inst, input, "a vector with as many components as the result"));
    }
    match cx.addressing {
        AddressingModel::Logical => {
            Err(fault!(PHYSICAL, inst, "`{}` cannot be used with `Logical` addressing", cx.name_of(inst)))
        }
        AddressingModel::PhysicalStorageBuffer64 if storage != StorageClass::PhysicalStorageBuffer => {
            Err(cx.wrong_type(&PHYSICAL, inst, pointer_word, "a pointer into `PhysicalStorageBuffer`"))
        }
        AddressingModel::PhysicalStorageBuffer64 if cx.is_vulkan() && integer.width != 64 => {
            Err(cx.wrong_type(&PHYSICAL, inst, integer_word, "64 bits wide in Vulkan").vuid(4710))
        }
        _ => Ok(()),
    }
}

pub(super) fn generic(cx: &Context, inst: Inst) -> Check {
    use StorageClass as S;
    let input = first_operand(inst);
    let (generic, specific) =
        if operation(inst) == Op::PtrCastToGeneric { (RESULT_TYPE, input) } else { (input, RESULT_TYPE) };
    cx.pointer_into(&GENERIC, inst, generic, &[S::Generic])?;
    cx.pointer_into(&GENERIC, inst, specific, &[S::Workgroup, S::CrossWorkgroup, S::Function, S::CodeSectionINTEL])?;
    if inst.op() == Op::GenericCastToPtrExplicit {
        cx.pointer_into(&GENERIC, inst, RESULT_TYPE, &[S(inst.word(word::GenericCastToPtrExplicit::STORAGE))])?;
    }
    if cx.type_at(inst, RESULT_TYPE).element == cx.type_at(inst, input).element {
        return Ok(());
    }
    Err(cx.wrong_type(&GENERIC, inst, RESULT_TYPE, format_args!("a pointer to what {} points to", inst.id(input))))
}

pub(super) fn acceleration_structure(cx: &Context, inst: Inst) -> Check {
    cx.row(&ADDRESS_TYPE, inst, &[Declared(Op::TypeAccelerationStructureKHR), UNSIGNED_64_BITS])
}
