//! What Vulkan lets the variables of each storage class hold.

use super::variables::Variable;
use crate::contents::POINTERS;
use crate::prelude::*;
use StorageClass as S;

rules! {
    /// In Vulkan, a `Uniform` or `StorageBuffer` variable holds a struct or an array of structs, a `PushConstant`
    /// variable one struct, and a `UniformConstant` variable an opaque handle or an array of them.
    RESOURCE = "variable.resource-type", fix "Wrap plain data in a `Block` struct; Vulkan has no loose uniforms.",
        vuids [4655, 6807, 6808];
    /// In Vulkan, a run-time array is the last member of a buffer's block, or with `RuntimeDescriptorArray` an array of
    /// descriptors.
    RUNTIME_ARRAY = "variable.runtime-array", fix "Give the array a length, or make it the last member of a buffer.",
        vuids [4680];
    /// In Vulkan, only `Input` and `Output` variables, and their members, are `Invariant`.
    INVARIANT = "variable.invariant", fix "Remove the decoration.", vuids [4677];
    /// In Vulkan, cooperative vectors are only in `Function` and `Private` variables. With `LongVectorEXT`, vectors of
    /// more than four components may also be in buffers and `Workgroup` memory, where an explicit layout needs their
    /// length to be fixed.
    LONG_VECTOR = "variable.long-vector", fix "Hold an array instead.", vuids [12294, 12297];
}

const INVARIANT_ENTRY: EntryId = Decoration::table().id_by_value(Decoration::Invariant.0).unwrap();

#[inline]
pub(super) fn variable(cx: &Context, variable: &Variable) -> Check {
    let data = variable.data;
    if !variable.is_private() {
        resource(cx, variable)?;
        if data.contains(Contains::LONG_VECTOR.or(POINTERS)) || cx.has(Capability::LongVectorEXT) {
            long_vectors(cx, variable)?;
        }
    }
    if cx.entries_used().contains(INVARIANT_ENTRY) && !variable.is_interface() {
        invariance(cx, variable)?;
    }
    if data.contains(Contains::RUNTIME_ARRAY) { runtime_array(cx, variable) } else { Ok(()) }
}

#[inline]
fn resource(cx: &Context, &Variable { inst, id, storage, data }: &Variable) -> Check {
    let (is_met, vuid, needed) = match storage {
        S::PushConstant => (data.op == Op::TypeStruct, 6808, "a struct"),
        S::Uniform | S::StorageBuffer => {
            (cx.descriptor_type(data).op == Op::TypeStruct, 6807, "a struct, or an array of structs")
        }
        S::UniformConstant => {
            let op = cx.descriptor_type(data).op;
            let is_handle = matches!(op, Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
                || matches!(op, Op::TypeTensorARM | Op::TypeAccelerationStructureKHR);
            (is_handle, 4655, "an image, sampler, tensor or acceleration structure, or an array of them")
        }
        _ => return Ok(()),
    };
    let is_met = is_met || data.op == Op::Nop;
    ensure!(is_met, RESOURCE, inst.at(RESULT_TYPE), vuid vuid,
        "the `{storage}` variable {id} must hold {needed}, not {data}");
    Ok(())
}

#[inline(never)]
fn long_vectors(cx: &Context, &Variable { inst, id, storage, data }: &Variable) -> Check {
    let contents = cx.contents(data.id);
    let (part, vuid, what) = match storage {
        _ if !cx.has(Capability::LongVectorEXT) => (Part::IdVector, None, "a cooperative vector"),
        S::Workgroup if !cx.decorations(data.id).has(Decoration::Block) => return Ok(()),
        S::StorageBuffer | S::Uniform | S::PushConstant | S::ShaderRecordBufferKHR | S::Workgroup => {
            (Part::SpecVector, Some(12294), "a vector whose length is a specialisation constant")
        }
        _ => (Part::LongVector, Some(12297), "a vector of more than four components"),
    };
    ensure!(!contents.has(part), LONG_VECTOR, inst, vuid vuid, "{id} holds {what}, which cannot be in `{storage}`");
    Ok(())
}

#[inline(never)]
fn invariance(cx: &Context, &Variable { inst, id, storage, data }: &Variable) -> Check {
    let in_members = || cx.on_whole_or_member(data.id, Decoration::Invariant).filter(|_| data.op == Op::TypeStruct);
    cx.decorations(id).find(Decoration::Invariant).or_else(in_members).map_or(Ok(()), |decorated| {
        let fault = fault!(INVARIANT, inst, vuid 4677, "{id} is in `{storage}`, where nothing can be `Invariant`");
        Err(fault.related(cx.inst(decorated.inst), "the decoration is here"))
    })
}

#[inline(never)]
fn runtime_array(cx: &Context, &Variable { inst, id, storage, data }: &Variable) -> Check {
    let is_array = data.op == Op::TypeRuntimeArray;
    if !is_array && cx.members(data.id).next_back().is_none_or(|last| cx.op_of(last) != Op::TypeRuntimeArray) {
        return Ok(());
    }
    let problem = match storage {
        _ if is_array && !cx.has(Capability::RuntimeDescriptorArray) => "the capability `RuntimeDescriptorArray`",
        S::StorageBuffer if !is_array && !cx.decorations(data.id).has(Decoration::Block) => {
            "its struct to be a `Block`"
        }
        S::StorageBuffer | S::Uniform => return Ok(()),
        S::UniformConstant if is_array => return Ok(()),
        _ => "it to be a descriptor, such as a `StorageBuffer`",
    };
    Err(fault!(RUNTIME_ARRAY, inst, vuid 4680, "{id} holds a run-time array in `{storage}`, which needs {problem}"))
}
