use crate::{builder, finish, procedure};
use spirvkit_build::*;

fn requirements(target: Target, calls: impl FnOnce(&mut Builder)) -> String {
    let mut b = builder(target).declare_requirements();
    calls(&mut b);
    let module = finish(&mut b);
    let names = module.instructions().filter_map(|inst| match inst.op() {
        Op::Capability => Some(Capability(inst.word(1)).to_string()),
        Op::Extension => Some(String::from_utf8_lossy(inst.string(1)).into_owned()),
        _ => None,
    });
    let mut names: Vec<String> = names.collect();
    names.sort();
    names.join(" ")
}

#[test]
fn requirements_follow_what_is_used_and_the_version() {
    let buffer = |b: &mut Builder| {
        let long = b.type_of::<u64>();
        b.variable_of(long, StorageClass::StorageBuffer);
        procedure(b, |b| b.demote_to_helper_invocation());
    };
    assert_eq!(requirements(Target::VULKAN_1_3, buffer), "DemoteToHelperInvocation Int64");
    assert_eq!(
        requirements(Target::VULKAN_1_0, buffer),
        "DemoteToHelperInvocation Int64 SPV_EXT_demote_to_helper_invocation SPV_KHR_storage_buffer_storage_class"
    );
    let extended = |b: &mut Builder| {
        let (ty, format) = (b.type_void(), b.string(""));
        procedure(b, |b| _ = (b.debug_printf().debug_printf(ty, format, []), b.amd_gcn_shader().time_amd(ty)));
    };
    assert_eq!(requirements(Target::VULKAN_1_2, extended), "SPV_AMD_gcn_shader SPV_KHR_non_semantic_info Shader");
}

#[test]
fn a_choice_of_capabilities_prefers_what_is_declared_and_then_khronos() {
    let rays = |b: &mut Builder| {
        let int = b.type_of::<i32>();
        b.type_pointer(StorageClass::RayPayloadKHR, int);
    };
    assert_eq!(requirements(Target::VULKAN_1_3, rays), "RayTracingKHR SPV_KHR_ray_tracing Shader");
    let declared = |b: &mut Builder| {
        b.capability(Capability::RayTracingNV);
        rays(b);
    };
    assert_eq!(requirements(Target::VULKAN_1_3, declared), "RayTracingNV SPV_NV_ray_tracing");
}

/// What `calls` need in Vulkan 1.3, apart from `Shader`. They are made in a function.
fn needs(calls: impl FnOnce(&mut Builder)) -> String {
    let all = requirements(Target::VULKAN_1_3, |b| _ = procedure(b, calls));
    all.split(' ').filter(|&name| name != "Shader").collect::<Vec<_>>().join(" ")
}

#[test]
fn an_atomic_needs_the_capability_for_its_width() {
    let add = |b: &mut Builder, ty, is_float| {
        let (target, zero, value) = (b.variable_of(ty, StorageClass::Workgroup), b.constant_of(0u32), b.undef(ty));
        let atomic = if is_float { Builder::atomic_f_add_ext } else { Builder::atomic_i_add };
        atomic(b, ty, target, zero, zero, value);
    };
    let float = |width| {
        needs(|b| {
            let ty = b.type_float(width, None);
            add(b, ty, true);
        })
    };
    assert_eq!(float(32), "AtomicFloat32AddEXT SPV_EXT_shader_atomic_float_add");
    assert_eq!(float(64), "AtomicFloat64AddEXT Float64 SPV_EXT_shader_atomic_float_add");
    let long = needs(|b| {
        let ty = b.type_of::<u64>();
        add(b, ty, false);
    });
    assert_eq!(long, "Int64 Int64Atomics");
}

#[test]
fn a_storage_image_needs_the_capabilities_for_its_shape_and_format() {
    for (dim, arrayed, multisampled, format, expected) in [
        (Dim::Dim2D, 0, 0, ImageFormat::Rgba8, ""),
        (Dim::Dim2D, 0, 0, ImageFormat::Unknown, "StorageImageWriteWithoutFormat"),
        (Dim::Dim2D, 1, 1, ImageFormat::Rgba8, "ImageMSArray StorageImageMultisample"),
        (Dim::Buffer, 0, 0, ImageFormat::Rgba8, "ImageBuffer"),
        (Dim::Cube, 1, 0, ImageFormat::Rgba8, "ImageCubeArray"),
    ] {
        let write = |b: &mut Builder| {
            let (float, zero) = (b.type_of::<f32>(), b.constant_of(0u32));
            let ty = b.type_image(float, dim, 0, arrayed, multisampled, 2, format, None);
            let image = b.undef(ty);
            b.image_write(image, zero, zero, None);
        };
        assert_eq!(needs(write), expected);
    }
}

#[test]
fn narrow_numbers_need_one_capability_to_be_stored_and_another_to_be_computed_with() {
    for (class, computes, expected) in [
        (StorageClass::StorageBuffer, false, "StorageBuffer16BitAccess"),
        (StorageClass::StorageBuffer, true, "Int16 StorageBuffer16BitAccess"),
        (StorageClass::PushConstant, false, "StoragePushConstant16"),
        (StorageClass::Private, false, "Int16"),
    ] {
        let load = |b: &mut Builder| {
            let (short, int, boolean) = (b.type_of::<u16>(), b.type_of::<u32>(), b.type_bool());
            let variable = b.variable_of(short, class);
            let value = b.load(short, variable, None);
            _ = if computes { b.i_equal(boolean, value, value) } else { b.u_convert(int, value) };
        };
        assert_eq!(needs(load), expected);
    }
}

#[test]
fn chosen_pointers_and_unsized_descriptor_arrays_need_their_capabilities() {
    for (class, expected) in
        [(StorageClass::StorageBuffer, "VariablePointersStorageBuffer"), (StorageClass::Workgroup, "VariablePointers")]
    {
        let step = |b: &mut Builder| {
            let (int, one) = (b.type_of::<u32>(), b.constant_of(1u32));
            let (pointer, variable) = (b.type_pointer(class, int), b.variable_of(int, class));
            b.ptr_access_chain(pointer, variable, one, []);
        };
        assert_eq!(needs(step), expected);
    }
    let samplers = needs(|b| {
        let sampler = b.type_sampler();
        let array = b.type_runtime_array(sampler);
        b.variable_of(array, StorageClass::UniformConstant);
    });
    assert_eq!(samplers, "RuntimeDescriptorArray");
}

#[test]
fn a_non_uniform_index_needs_the_capability_for_its_kind_of_descriptor() {
    let index_samplers = |b: &mut Builder, is_uniform: bool| {
        let (int, sampler) = (b.type_of::<u32>(), b.type_sampler());
        let array = b.type_runtime_array(sampler);
        let samplers = b.variable_of(array, StorageClass::UniformConstant);
        let (pointer, index) = (b.type_pointer(StorageClass::UniformConstant, sampler), b.undef(int));
        let index = b.copy_object(int, index);
        if !is_uniform {
            b.decorate(index, Decoration::NonUniform);
        }
        b.access_chain(pointer, samplers, [index]);
    };
    let uniform = "RuntimeDescriptorArray SampledImageArrayDynamicIndexing";
    assert_eq!(needs(|b| index_samplers(b, true)), uniform);
    let divergent = format!("{uniform} SampledImageArrayNonUniformIndexing");
    assert_eq!(needs(|b| index_samplers(b, false)), divergent);
}

#[test]
fn writing_the_layer_needs_a_capability_that_depends_on_the_stage() {
    for (target, stage, expected) in [
        (Target::VULKAN_1_3, ExecutionModel::Geometry, "Geometry"),
        (Target::VULKAN_1_3, ExecutionModel::Vertex, "Shader ShaderLayer"),
        (
            Target::VULKAN_1_1,
            ExecutionModel::Vertex,
            "SPV_EXT_shader_viewport_index_layer Shader ShaderViewportIndexLayerEXT",
        ),
    ] {
        let found = requirements(target, |b| {
            let (int, main) = (b.type_of::<i32>(), procedure(b, |_| {}));
            let layer = b.variable_of(int, StorageClass::Output);
            b.decorate(layer, Decoration::BuiltIn(BuiltIn::Layer));
            b.entry_point(stage, main, "main", [layer]);
        });
        assert_eq!(found, expected);
    }
}

#[test]
fn the_device_scope_needs_a_capability_under_the_vulkan_memory_model() {
    for (scope, is_needed) in [(Scope::Device, true), (Scope::Workgroup, false)] {
        let mut b = Builder::new(Target::VULKAN_1_3).declare_requirements();
        b.memory_model(AddressingModel::Logical, MemoryModel::Vulkan);
        let scope = b.constant_of(scope.0);
        procedure(&mut b, |b| b.memory_barrier(scope, scope));
        assert_eq!(finish(&mut b).capabilities().contains(Capability::VulkanMemoryModelDeviceScope), is_needed);
    }
}
