use crate::{bound, function, module, variable};
use spirvkit_core::grammar::BuiltIn;
use spirvkit_core::specialization::{SpecValues, Specialization};
use spirvkit_reflect::*;

#[test]
fn aliases_untyped_buffers_and_tensors_are_reported() {
    let text = [
        "%sizes = OpTypeArray %uint %two
         %shape = OpConstantComposite %sizes %three %one
         %tensor = OpTypeTensorARM %float %two %shape
         %untyped = OpTypeUntypedPointerKHR StorageBuffer
         OpDecorate %raw DescriptorSet 0
         OpDecorate %raw Binding 1
         %raw = OpUntypedVariableKHR %untyped StorageBuffer\n",
        &bound("typed", 1, "ssbo", "StorageBuffer"),
        &variable("weights", "UniformConstant", "tensor", "DescriptorSet 0,Binding 0"),
    ];
    let module = module(&text.concat());
    let reflection = module.reflect().unwrap();
    let summary =
        |binding: &Binding| (binding.name.to_string(), binding.kind, binding.aliased, binding.block.is_some());
    assert_eq!(
        reflection.bindings().iter().map(summary).collect::<Vec<_>>(),
        [
            ("weights".to_owned(), DescriptorKind::Tensor, false, false),
            ("raw".to_owned(), DescriptorKind::StorageBuffer, true, false),
            ("typed".to_owned(), DescriptorKind::StorageBuffer, true, true),
        ]
    );
    let TypeKind::Tensor { rank, shape, .. } = &reflection.ty(reflection.bindings()[0].ty.unwrap()).kind else {
        panic!()
    };
    assert_eq!((*rank, shape.as_deref()), (Some(2), Some(&[3, 1][..])));
}

#[test]
fn a_descriptor_heap_is_a_variable_with_its_accesses() {
    let declarations = "OpEntryPoint GLCompute %main \"main\"
        OpDecorate %heap BuiltIn ResourceHeapEXT
        OpDecorateId %buffers ArrayStrideIdEXT %size
        %untyped = OpTypeUntypedPointerKHR UniformConstant
        %buffer = OpTypeBufferEXT StorageBuffer
        %size = OpConstantSizeOfEXT %uint %buffer
        %buffers = OpTypeRuntimeArray %buffer
        %heap = OpUntypedVariableKHR %untyped UniformConstant";
    let body = "%slot = OpUntypedAccessChainKHR %untyped %buffers %heap %two
        %data = OpBufferPointerEXT %ssbo %slot
        %word = OpAccessChain %stored %data %zero
        OpStore %word %one";
    let module = module(&(declarations.to_owned() + &function("main", body)));
    let reflection = module.reflect().unwrap();
    assert_eq!((reflection.bindings().len(), reflection.variables()[0].builtin), (0, Some(BuiltIn::ResourceHeapEXT)));
    assert_eq!(reflection.entry_points()[0].variables[0].access, Access { write: true, ..Access::default() });
    let buffers = reflection.types().iter().find(|ty| ty.elements == Length::Runtime).unwrap();
    assert_eq!(buffers.size, None);
}

#[test]
fn workgroup_memory_counts_what_is_used_after_specialisation() {
    let text = [
        "OpEntryPoint GLCompute %main \"main\"\nOpDecorate %n SpecId 0\n%n = OpSpecConstant %uint 4\n",
        "%points = OpTypeArray %vec3 %n\n",
        &variable("flag", "Workgroup", "bool", ""),
        &variable("idle", "Workgroup", "vec4", ""),
        &variable("tile", "Workgroup", "points", ""),
        &function("main", "OpStore %flag %true\n%all = OpLoad %points %tile"),
    ];
    let module = module(&text.concat());
    let constants = Specialization::new(&module, &SpecValues::new().with(0, 10)).unwrap();
    assert_eq!(module.reflect().unwrap().entry_points()[0].workgroup_memory, Some(16 + 4 * 16));
    assert_eq!(Reflection::new(&constants).unwrap().entry_points()[0].workgroup_memory, Some(16 + 10 * 16));
}

#[test]
fn a_negative_length_is_an_error_where_a_pipeline_needs_it() {
    let types = "OpDecorate %n SpecId 0\n%n = OpSpecConstant %int 4\n%images = OpTypeArray %image %n
        %floats = OpTypeArray %float %n\n%table = OpTypeStruct %floats\n";
    for (storage, ty, fails) in
        [("UniformConstant", "images", true), ("Uniform", "table", true), ("Private", "table", false)]
    {
        let module = module(&(types.to_owned() + &variable("v", storage, ty, "")));
        let result = Reflection::new(&Specialization::new(&module, &SpecValues::new().with(0, -1)).unwrap());
        assert_eq!(result.err().map(|errors| errors[0].rule.name), fails.then_some("reflect.size"), "{storage}");
    }
}

#[test]
fn offsets_and_strides_follow_specialisation() {
    let types = "OpDecorate %n SpecId 0\n%n = OpSpecConstant %uint 4
        OpDecorateId %floats ArrayStrideIdEXT %n\nOpMemberDecorateIdEXT %table 0 OffsetIdEXT %n
        %floats = OpTypeArray %float %three\n%table = OpTypeStruct %floats\n";
    let module = module(&(types.to_owned() + &variable("v", "Uniform", "table", "")));
    let reflection = Reflection::new(&Specialization::new(&module, &SpecValues::new().with(0, 32)).unwrap()).unwrap();
    let block = reflection.bindings()[0].block.unwrap();
    let member = &reflection.ty(block.ty).members()[0];
    assert_eq!((block.size, member.offset, member.array_stride), (128, Some(32), Some(32)));
    assert_eq!(reflection.ty(block.ty).scalars, 3);
}

#[test]
fn a_workgroup_size_without_a_value_is_an_error() {
    let constants = "%uvec3 = OpTypeVector %uint 3\n%n = OpSpecConstantOp %uint UDiv %one %zero\n";
    let built_in = "OpDecorate %size BuiltIn WorkgroupSize\n%size = OpSpecConstantComposite %uvec3 %n %one %one";
    for size in [built_in, "OpExecutionModeId %main LocalSizeId %n %one %one"] {
        let module =
            module(&format!("OpEntryPoint GLCompute %main \"main\"\n{constants}{size}{}", function("main", "")));
        assert_eq!(module.reflect().unwrap_err()[0].rule.name, "reflect.size");
    }
}
