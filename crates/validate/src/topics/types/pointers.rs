//! Pointer and buffer types, and the storage classes that they may name.

use super::part;
use crate::prelude::*;

rules! {
    /// A pointer type names a storage class that the target has, and `OpTypeBufferEXT` names `Uniform` or
    /// `StorageBuffer`.
    STORAGE_CLASS = "type.storage-class",
        fix "In Vulkan, use `StorageBuffer` or `PhysicalStorageBuffer` for global memory.", vuids [4643];
    /// In Vulkan, an untyped pointer points into a storage class with an explicit layout, or into a descriptor heap.
    UNTYPED = "type.untyped-pointer", fix "Use a typed pointer, or declare the capability.", vuids [11417];
    /// `OpTypeForwardPointer` names a pointer to a struct, and repeats its storage class. In Vulkan that is
    /// `PhysicalStorageBuffer`.
    FORWARD = "type.forward-pointer", fix "Declare forward only the pointers that close a cycle.", vuids [4711];
}

#[rustfmt::skip]
#[inline]
pub(crate) fn is_in_vulkan(storage: StorageClass) -> bool {
    use StorageClass as S;
    matches!(
        storage,
        S::UniformConstant | S::Input | S::Uniform | S::Output | S::Workgroup | S::Private | S::Function
            | S::PushConstant | S::Image | S::StorageBuffer | S::PhysicalStorageBuffer | S::RayPayloadKHR
            | S::IncomingRayPayloadKHR | S::HitAttributeKHR | S::CallableDataKHR | S::IncomingCallableDataKHR
            | S::ShaderRecordBufferKHR | S::TaskPayloadWorkgroupEXT | S::HitObjectAttributeNV
            | S::HitObjectAttributeEXT | S::TileImageEXT | S::NodePayloadAMDX | S::TileAttachmentQCOM
    )
}

pub(super) fn pointer(cx: &Context, inst: Inst) -> Check {
    part(cx, inst, word::TypePointer::TYPE, |_| true, "a type")?;
    let storage = StorageClass(inst.word(word::TypePointer::STORAGE_CLASS));
    ensure!(
        !cx.is_vulkan() || is_in_vulkan(storage),
        STORAGE_CLASS, inst.at(word::TypePointer::STORAGE_CLASS), vuid 4643, "Vulkan has no `{storage}` storage class"
    );
    Ok(())
}

pub(super) fn untyped_pointer(cx: &Context, inst: Inst) -> Check {
    use StorageClass as S;
    let storage = S(inst.word(word::TypeUntypedPointerKHR::STORAGE_CLASS));
    let needed = match storage {
        _ if !cx.is_vulkan() => return Ok(()),
        S::StorageBuffer | S::PhysicalStorageBuffer | S::Uniform | S::PushConstant => return Ok(()),
        S::Workgroup => Capability::WorkgroupMemoryExplicitLayoutKHR,
        S::UniformConstant | S::Image => Capability::DescriptorHeapEXT,
        _ => {
            return Err(fault!(UNTYPED, inst.at(word::TypeUntypedPointerKHR::STORAGE_CLASS), vuid 11417,
            "in Vulkan, `{storage}` has no untyped pointers"));
        }
    };
    ensure!(
        cx.has(needed),
        UNTYPED,
        inst.at(word::TypeUntypedPointerKHR::STORAGE_CLASS),
        "an untyped pointer into `{storage}` needs the capability `{needed}`"
    );
    Ok(())
}

pub(super) fn forward_pointer(cx: &Context, inst: Inst) -> Check {
    let pointer = cx.ty(inst.id(word::TypeForwardPointer::POINTER_TYPE));
    let storage = StorageClass(inst.word(word::TypeForwardPointer::STORAGE_CLASS));
    if pointer.op != Op::TypePointer || pointer.storage != Some(storage) || cx.op_of(pointer.element) != Op::TypeStruct
    {
        return Err(cx.wrong_type(
            &FORWARD,
            inst,
            word::TypeForwardPointer::POINTER_TYPE,
            format_args!("a pointer to a struct in `{storage}`"),
        ));
    }
    ensure!(
        !cx.is_vulkan() || storage == StorageClass::PhysicalStorageBuffer,
        FORWARD, inst.at(word::TypeForwardPointer::STORAGE_CLASS), vuid 4711,
            "in Vulkan, a forward pointer is into `PhysicalStorageBuffer`, not `{storage}`"
    );
    Ok(())
}

pub(super) fn buffer(_: &Context, inst: Inst) -> Check {
    let storage = StorageClass(inst.word(word::TypeBufferEXT::STORAGE_CLASS));
    let is_buffer = matches!(storage, StorageClass::Uniform | StorageClass::StorageBuffer);
    ensure!(
        is_buffer,
        STORAGE_CLASS,
        inst.at(word::TypeBufferEXT::STORAGE_CLASS),
        "a buffer is in `Uniform` or `StorageBuffer`, not `{storage}`"
    );
    Ok(())
}
