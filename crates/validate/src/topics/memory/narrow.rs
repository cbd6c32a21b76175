//! Scalars of fewer than 32 bits, in shaders that can only store them.

use super::trace::Through;
use super::variables::Variable;
use crate::contents::{NARROW_SCALARS, POINTERS};
use crate::prelude::*;
use crate::topics::types::storage_only;
use {Capability as C, StorageClass as S};

rules! {
    /// Without `Int8`, `Int16` or `Float16`, a shader's variable holds such a scalar only in a storage class whose own
    /// 8- or 16-bit capability is declared. Floats of fewer than 8 bits are only in `Function` and `Private` variables.
    VARIABLE = "variable.narrow-type",
        fix "Declare the capability for the type or the storage class, or widen the type.";
    /// Without `Int8`, `Int16` or `Float16`, a shader loads such data as scalars, vectors and matrices, and never loads
    /// or copies it in a struct or array.
    ACCESS = "memory.narrow-access", fix "Access each member by itself, or declare the capability for the type.";
    /// A shader copies a multiple of four bytes, unless it has 16- or 8-bit access to both storage classes.
    COPY_SIZE = "memory.narrow-copy", fix "Round the size up, or declare the 8- or 16-bit capabilities.", vuids [11165];
}

/// What a type contains if it may hold a narrow scalar.
pub(super) const SUSPECTS: Contains = NARROW_SCALARS.or(POINTERS);

/// The storage class and type that `ty`, in `storage`, leads to through any pointers.
fn behind_pointers<'c>(cx: &'c Context, storage: StorageClass, ty: &'c Type) -> (StorageClass, &'c Type) {
    if ty.op != Op::TypePointer {
        return (storage, ty);
    }
    let pointer = Through::PointerTypes.root(cx, ty.id);
    (StorageClass(pointer.word(word::TypePointer::STORAGE_CLASS)), cx.ty(pointer.id(word::TypePointer::TYPE)))
}

#[inline(never)]
pub(super) fn variable(cx: &Context, &Variable { inst, id, storage, data }: &Variable) -> Check {
    let (storage, held) = behind_pointers(cx, storage, data);
    for (bits, general) in storage_only(cx, data) {
        let specific = needs::to_store_narrow(needs::storage_class_of_buffer(cx, storage, held), bits);
        ensure!(
            cx.has_any(specific),
            VARIABLE,
            inst,
            "{id} holds {bits}-bit data in `{storage}`, which needs the capability {}",
            one_of(specific.iter().chain([&general]))
        );
    }
    let is_shared = cx.has(C::Shader) && !matches!(storage, S::Function | S::Private);
    let is_tiny = data.contains(Contains::ENCODED_FLOAT.or(POINTERS)) && cx.holds(data.id, Part::SubByte);
    ensure!(!(is_shared && is_tiny), VARIABLE, inst, "{id} holds floats of fewer than 8 bits in `{storage}`");
    Ok(())
}

/// Checks that `inst` may move the whole of a `ty`, which it names at `word`.
pub(super) fn whole_access(cx: &Context, inst: Inst, word: usize, ty: &Type) -> Check {
    storage_only(cx, behind_pointers(cx, S::Function, ty).1).next().map_or(Ok(()), |(bits, capability)| {
        let op = inst.op();
        Err(fault!(
            ACCESS,
            inst.at(word),
            "`{op}` of {ty} moves {bits}-bit data, which needs the capability `{capability}`"
        ))
    })
}

/// Checks the size of an `OpCopyMemorySized` against the smallest unit that both sides can be accessed in.
pub(super) fn copy_size(cx: &Context, inst: Inst, target: StorageClass, source: StorageClass) -> Check {
    let Some(size) = cx.constant_u32(inst.id(word::CopyMemorySized::SIZE)).filter(|_| cx.has(C::Shader)) else {
        return Ok(());
    };
    let has = |storage, bits| cx.has_any(needs::to_store_narrow(storage, bits));
    let unit_of = |storage| match storage {
        _ if cx.has(C::Int8) => 1,
        S::PhysicalStorageBuffer if !cx.has(C::Int16) => 4,
        S::PhysicalStorageBuffer => 2,
        _ if has(storage, 8) => 1,
        _ if has(storage, 16) || cx.has(C::Int16) => 2,
        _ => 4,
    };
    let unit = unit_of(target).max(unit_of(source));
    ensure!(
        size.is_multiple_of(unit),
        COPY_SIZE,
        inst.at(word::CopyMemorySized::SIZE),
        vuid 11165,
        "a copy from `{source}` to `{target}` must be a multiple of {unit} bytes, not {size}"
    );
    Ok(())
}
