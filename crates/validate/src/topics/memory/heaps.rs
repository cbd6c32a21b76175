//! Descriptors that are read from a descriptor heap.

use super::trace::Through;
use crate::prelude::*;

rules! {
    /// In Vulkan, a sampler without a binding is loaded from the `SamplerHeapEXT` built-in, and an image or
    /// acceleration structure without one from `ResourceHeapEXT`.
    SOURCE = "heap.source", fix "Index the heap for that kind of descriptor.", vuids [11336, 11337, 11339];
    /// `OpBufferPointerEXT` turns a pointer into the `ResourceHeapEXT` built-in into a pointer to `Uniform` or
    /// `StorageBuffer` memory.
    BUFFER = "heap.buffer-pointer", fix "Pass an untyped access chain into the resource heap.";
}

fn built_in(cx: &Context, variable: Inst) -> Option<BuiltIn> {
    cx.decorations(variable.result()?).value(Decoration::BuiltIn).map(BuiltIn)
}

#[cold]
pub(super) fn load(cx: &Context, inst: Inst, result: &Type) -> Check {
    let (heap, vuid) = match result.op {
        _ if !cx.is_vulkan() => return Ok(()),
        Op::TypeSampler => (BuiltIn::SamplerHeapEXT, 11336),
        Op::TypeImage => (BuiltIn::ResourceHeapEXT, 11337),
        Op::TypeAccelerationStructureKHR => (BuiltIn::ResourceHeapEXT, 11339),
        _ => return Ok(()),
    };
    let root = Through::UntypedChains.root(cx, inst.id(word::Load::POINTER));
    let decorations = cx.decorations(root.id(word::RESULT));
    let is_bound = decorations.has(Decoration::DescriptorSet) || decorations.has(Decoration::Binding);
    if (cx.heap_of(root).is_some() || root.op() == Op::BufferPointerEXT)
        && !is_bound
        && built_in(cx, root) != Some(heap)
    {
        let fault = fault!(SOURCE, inst.at(word::Load::POINTER), vuid vuid,
            "{result} without a binding must be loaded from `{heap}`");
        return Err(fault.related(root, "the pointer comes from here"));
    }
    Ok(())
}

pub(super) fn buffer_pointer(cx: &Context, inst: Inst) -> Check {
    cx.pointer_into(&BUFFER, inst, RESULT_TYPE, &[StorageClass::Uniform, StorageClass::StorageBuffer])?;
    let root = Through::UntypedChains.root(cx, inst.id(word::BufferPointerEXT::BUFFER));
    if built_in(cx, root) != Some(BuiltIn::ResourceHeapEXT) {
        let fault = fault!(
            BUFFER,
            inst.at(word::BufferPointerEXT::BUFFER),
            "{} does not point into the `ResourceHeapEXT` built-in",
            inst.id(word::BufferPointerEXT::BUFFER)
        );
        return Err(fault.related(root, "it comes from here"));
    }
    Ok(())
}
