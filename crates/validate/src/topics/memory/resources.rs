//! What Vulkan demands of arrays and images among the global variables, and `spirv-val` does not.

use crate::prelude::*;
use StorageClass as S;

rules! {
    /// In Vulkan, choosing from an array of descriptors by anything but a constant needs the `...ArrayDynamicIndexing`
    /// capability for that kind of descriptor. glslang and DXC leave it out.
    DYNAMIC_INDEX = "resource.dynamic-index", fix "Declare the capability, and enable its feature on the device.",
        vuids [10127, 10128, 10129, 10130, 10131, 10132, 10133], level Warning;
    /// In Vulkan, an array whose length is a specialisation constant is the whole type of its variable, apart from a
    /// level for each vertex. Only `Function`, `Private` and plain `Workgroup` variables can nest one. glslang allows
    /// it in blocks, whose offsets then do not follow the length.
    SPECIALISED_ARRAY = "variable.nested-specialised-array",
        fix "Give the array a fixed length, or make it the run-time array at the end of a buffer.",
        vuids [4681], level Warning;
    /// In Vulkan, a run-time array is not nested in another array or in an inner struct. It is an array of descriptors,
    /// or the last member of a buffer's own block.
    NESTED_RUNTIME_ARRAY = "variable.nested-runtime-array", fix "Move the array to the end of the block itself.",
        vuids [4680], level Strict;
    /// In Vulkan, an array of subpass inputs has an `InputAttachmentIndex`.
    ATTACHMENT_ARRAY = "resource.attachment-array", fix "Decorate the variable with the index of its first attachment.",
        vuids [9644], level Strict;
    /// In Vulkan, inputs and outputs hold no 8-bit scalars.
    BYTE_INTERFACE = "interface.8-bit", fix "Pass the value in a 16- or 32-bit integer.", vuids [10980], level Strict;
}

pub(super) fn check(cx: &Context) {
    let mut has_arrays = false;
    let mut may_nest_arrays = false;
    for variable in cx.global_variables() {
        let data = cx.data_type(variable);
        if data.contains(Contains::ARRAY.or(Contains::INT8)) {
            cx.passes(attachment_array(cx, variable, data).and_then(|()| no_bytes(variable, data)));
            cx.passes(runtime_arrays(cx, variable, data));
            has_arrays |= data.is_array();
            may_nest_arrays = true;
        }
    }
    if has_arrays {
        dynamic_indexes(cx);
    }
    if may_nest_arrays && cx.types().iter().any(|ty| is_specialised_array(cx, ty)) {
        specialised_arrays(cx);
    }
}

fn dynamic_indexes(cx: &Context) {
    let mut reported = Vec::new();
    for needs::DynamicIndex { chain, any_of } in needs::dynamic_indexes(cx.module) {
        if cx.has_any(any_of) || reported.contains(&any_of) {
            continue;
        }
        reported.push(any_of);
        let vuid = match any_of[0] {
            Capability::UniformBufferArrayDynamicIndexing => 10127,
            Capability::SampledImageArrayDynamicIndexing => 10128,
            Capability::StorageBufferArrayDynamicIndexing => 10129,
            Capability::StorageImageArrayDynamicIndexing => 10130,
            Capability::InputAttachmentArrayDynamicIndexing => 10131,
            Capability::UniformTexelBufferArrayDynamicIndexing => 10132,
            _ => 10133,
        };
        let fault = fault!(DYNAMIC_INDEX, chain.at(word::AccessChain::INDEXES), vuid vuid,
            "choosing from {} by {}, which is not a constant, needs the capability {}",
            chain.id(word::AccessChain::BASE), chain.id(word::AccessChain::INDEXES),
            one_of(any_of));
        cx.report(fault.help(format_args!("add `OpCapability {}`", any_of[0])));
    }
}

fn attachment_array(cx: &Context, variable: Inst, data: &Type) -> Check {
    let is_subpass_array =
        data.op == Op::TypeArray && cx.image(data.element).is_some_and(|it| it.dim == Dim::SubpassData);
    let id = variable.id(word::RESULT);
    ensure!(!is_subpass_array || cx.decorations(id).has(Decoration::InputAttachmentIndex), ATTACHMENT_ARRAY, variable,
        vuid 9644, "{id} is an array of subpass inputs, but has no `InputAttachmentIndex`");
    Ok(())
}

fn runtime_arrays(cx: &Context, variable: Inst, data: &Type) -> Check {
    let storage = StorageClass(variable.word(word::Variable::STORAGE_CLASS));
    if !data.contains(Contains::RUNTIME_ARRAY) || variable.op() != Op::Variable || storage == S::NodePayloadAMDX {
        return Ok(());
    }
    let is_descriptor = matches!(storage, S::Uniform | S::StorageBuffer | S::UniformConstant);
    let each = if is_descriptor { cx.descriptor_type(data) } else { data };
    // Other rules see to it that a run-time array in a struct comes last, and that last member alone can hide one.
    let inner = match cx.members(each.id).next_back().map(|last| cx.ty(last)) {
        Some(last) if is_descriptor && last.op == Op::TypeRuntimeArray => cx.ty(last.element),
        Some(last) => last,
        None => each,
    };
    ensure!(!inner.contains(Contains::RUNTIME_ARRAY), NESTED_RUNTIME_ARRAY, variable, vuid 4680,
        "{} holds a run-time array that is not the last member of a buffer's block", variable.id(word::RESULT));
    Ok(())
}

fn no_bytes(variable: Inst, data: &Type) -> Check {
    let storage = StorageClass(variable.word(word::Variable::STORAGE_CLASS));
    ensure!(!(matches!(storage, S::Input | S::Output) && data.contains(Contains::INT8)), BYTE_INTERFACE, variable,
        vuid 10980, "the `{storage}` variable {} holds 8-bit integers", variable.id(word::RESULT));
    Ok(())
}

fn is_specialised_array(cx: &Context, ty: &Type) -> bool {
    ty.op == Op::TypeArray && ty.count == 0 && cx.op_of(cx.def(ty.id).id(word::TypeArray::LENGTH)).is_spec_constant()
}

fn specialised_arrays(cx: &Context) {
    // By type index, a specialised array strictly inside the type. Parts are declared before what holds them.
    let mut nested: Vec<Option<Id>> = Vec::with_capacity(cx.types().len());
    let inside = |nested: &[Option<Id>], id: Id| cx.type_index(id).and_then(|index| *nested.get(index)?);
    for ty in cx.types() {
        let mut parts = cx.members(ty.id).chain(ty.is_array().then_some(ty.element));
        let found =
            parts.find_map(|part| is_specialised_array(cx, cx.ty(part)).then_some(part).or(inside(&nested, part)));
        nested.push(found);
    }
    for variable in cx.global_variables() {
        let id = variable.id(word::RESULT);
        let storage = StorageClass(variable.word(word::Variable::STORAGE_CLASS));
        let data = cx.data_type(variable);
        let is_per_vertex = data.is_array() && cx.module_stages().models().any(|model| cx.is_per_vertex(model, id));
        let may_nest = storage == S::Private || (storage == S::Workgroup && !cx.is_block(data.id));
        if let Some(array) = inside(&nested, if is_per_vertex { data.element } else { data.id }).filter(|_| !may_nest) {
            let fault = fault!(SPECIALISED_ARRAY, variable, vuid 4681,
                "the `{storage}` variable {id} nests {array}, an array whose length is a specialisation constant");
            cx.report(fault.related(cx.def(array), "the array is declared here"));
        }
    }
}
