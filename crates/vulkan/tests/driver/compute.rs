//! Dispatches, and each way of binding their resources.

use crate::gpu::{Buffer, COMPUTE, GENERAL, Gpu, Kernel, binding, shader, write};
use crate::{images, without_reports};
use ash::vk::{self, DescriptorType as Type};

#[test]
fn constants_offsets_and_bases_reach_the_shader() {
    without_reports(|gpu| unsafe {
        let bindings = [binding(1, Type::STORAGE_BUFFER_DYNAMIC, 1), binding(0, Type::STORAGE_BUFFER_DYNAMIC, 1)];
        let entries = [3, 77].map(|constant_id| vk::SpecializationMapEntry { constant_id, offset: 4, size: 4 });
        let constants = vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::bytes_of(&[0u32, 10]));
        let set_info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let kernel =
            gpu.kernel_with(shader!("scale.comp"), &set_info, |stage| stage.specialization_info(&constants)).unwrap();
        let (source, result) = (gpu.buffer(&Vec::from_iter(0..80u32)), gpu.buffer(&[0u32; 8]));
        let (set, infos) = (gpu.set(kernel.set_layout), [source.whole().range(32), result.whole().range(32)]);
        gpu.update_descriptor_sets(&[write(set, 0, Type::STORAGE_BUFFER_DYNAMIC).buffer_info(&infos)], &[]);
        let counts = gpu.buffer(&[9u32, 0, 0, 0]);
        gpu.run(|commands| {
            gpu.cmd_bind_pipeline(commands, COMPUTE, kernel.pipeline);
            // The offsets are in the order of the bindings' numbers.
            gpu.cmd_bind_descriptor_sets(commands, COMPUTE, kernel.layout, 0, &[set], &[256, 0]);
            gpu.cmd_push_constants(commands, kernel.layout, vk::ShaderStageFlags::ALL, 0, &1u32.to_ne_bytes());
            gpu.cmd_dispatch_base(commands, 1, 0, 0, 1, 1, 1);
            gpu.cmd_push_constants(commands, kernel.layout, vk::ShaderStageFlags::ALL, 0, &2u32.to_ne_bytes());
            gpu.cmd_fill_buffer(commands, counts.handle, 4, vk::WHOLE_SIZE, 1);
            gpu.barrier(commands);
            gpu.cmd_dispatch_indirect(commands, counts.handle, 4);
        });
        assert_eq!(result.read::<u32>(), [642, 652, 662, 672, 681, 691, 701, 711]);
    });
}

#[test]
fn pushed_descriptors_stay_until_they_are_replaced() {
    without_reports(|gpu| unsafe {
        let bindings = [0, 1].map(|number| binding(number, Type::STORAGE_BUFFER, 1));
        let set_info =
            vk::DescriptorSetLayoutCreateInfo::default().flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
        let kernel = gpu.kernel_with(shader!("scale.comp"), &set_info.bindings(&bindings), |stage| stage).unwrap();
        let entries = [vk::DescriptorUpdateTemplateEntry::default()
            .descriptor_type(Type::STORAGE_BUFFER)
            .descriptor_count(2)
            .stride(48)];
        let info = vk::DescriptorUpdateTemplateCreateInfo::default()
            .template_type(vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR);
        let info = info.descriptor_update_entries(&entries).pipeline_bind_point(COMPUTE).pipeline_layout(kernel.layout);
        let template = gpu.create_descriptor_update_template(&info, None).unwrap();
        let [source, first, second] = [[1u32, 2, 3, 4], [0; 4], [0; 4]].map(|data| gpu.buffer(&data));
        let pusher = ash::khr::push_descriptor::Device::new(&gpu.instance, gpu);
        gpu.run(|commands| {
            gpu.cmd_bind_pipeline(commands, COMPUTE, kernel.pipeline);
            gpu.cmd_push_constants(commands, kernel.layout, vk::ShaderStageFlags::ALL, 0, &10u32.to_ne_bytes());
            let data = [source.whole(), Default::default(), first.whole()];
            pusher.cmd_push_descriptor_set_with_template(commands, template, kernel.layout, 0, data.as_ptr().cast());
            gpu.cmd_dispatch(commands, 1, 1, 1);
            let infos = [second.whole()];
            pusher.cmd_push_descriptor_set(
                commands,
                COMPUTE,
                kernel.layout,
                0,
                &[write(Default::default(), 1, Type::STORAGE_BUFFER).buffer_info(&infos)],
            );
            gpu.cmd_dispatch(commands, 1, 1, 1);
        });
        assert_eq!([first.read::<u32>(), second.read()], [[11, 12, 13, 14]; 2]);
    });
}

/// `gather.comp` with a set that is a copy of another. Its descriptors hold 1, 2, 3 and 4.
pub(crate) fn gathering(gpu: &Gpu, result: Buffer) -> (Kernel, vk::DescriptorSet) {
    unsafe {
        let samplers =
            [gpu.create_sampler(&vk::SamplerCreateInfo::default().max_lod(vk::LOD_CLAMP_NONE), None).unwrap()];
        let bindings = [
            binding(0, Type::STORAGE_BUFFER, 1),
            binding(1, Type::INLINE_UNIFORM_BLOCK, 8),
            binding(2, Type::UNIFORM_TEXEL_BUFFER, 1),
            binding(3, Type::COMBINED_IMAGE_SAMPLER, 1).immutable_samplers(&samplers),
            binding(4, Type::STORAGE_BUFFER, 5),
        ];
        let flags = [0, 0, 0, 0, 1]
            .map(|it| if it == 1 { vk::DescriptorBindingFlags::PARTIALLY_BOUND } else { Default::default() });
        let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
        let set_info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings).push_next(&mut flags);
        let kernel = gpu.kernel_with(shader!("gather.comp"), &set_info, |stage| stage).unwrap();

        let view =
            vk::BufferViewCreateInfo::default().buffer(gpu.buffer(&[9u16, 2]).handle).format(vk::Format::R16_UINT);
        let texels = [gpu.create_buffer_view(&view.range(vk::WHOLE_SIZE), None).unwrap()];
        let image = gpu.image(images::plain(vk::Format::R8_UINT, 2, 2).mip_levels(2).array_layers(2));
        gpu.upload(image, 1, &[9u8, 3]);
        let image_view = gpu.view(image, vk::ComponentMapping::default().g(vk::ComponentSwizzle::R));
        // The sampler is immutable, so whatever is given here must be ignored.
        let sampled =
            [vk::DescriptorImageInfo { sampler: vk::Handle::from_raw(0xdead), image_view, image_layout: GENERAL }];
        let mut inline = vk::WriteDescriptorSetInlineUniformBlock::default().data(bytemuck::bytes_of(&1u32));
        let (results, elements) = ([result.whole()], [gpu.buffer(&[4u32]).whole()]);
        let [first, set] = [(); 2].map(|()| gpu.set(kernel.set_layout));
        let writes = [
            write(first, 0, Type::STORAGE_BUFFER).buffer_info(&results),
            write(first, 1, Type::INLINE_UNIFORM_BLOCK).dst_array_element(4).descriptor_count(4).push_next(&mut inline),
            write(first, 2, Type::UNIFORM_TEXEL_BUFFER).texel_buffer_view(&texels),
            write(first, 3, Type::COMBINED_IMAGE_SAMPLER).image_info(&sampled),
            write(first, 4, Type::STORAGE_BUFFER).dst_array_element(2).buffer_info(&elements),
        ];
        let copies = writes.map(|it| {
            let copy =
                vk::CopyDescriptorSet::default().src_set(first).dst_set(set).descriptor_count(it.descriptor_count);
            copy.src_binding(it.dst_binding)
                .dst_binding(it.dst_binding)
                .src_array_element(it.dst_array_element)
                .dst_array_element(it.dst_array_element)
        });
        gpu.update_descriptor_sets(&writes, &copies);
        (kernel, set)
    }
}

#[test]
fn every_kind_of_descriptor_can_be_copied_and_read() {
    without_reports(|gpu| {
        let (result, far) = (gpu.buffer(&[0u32; 12]), gpu.buffer(&[0u32, 0, 0, 0, 1]));
        let (kernel, set) = gathering(gpu, result);
        gpu.run(|commands| {
            gpu.bind_set(commands, kernel, set, far.address + 16);
            unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
        });
        assert_eq!(result.read::<u32>(), [1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 0, 99]);
    });
}

#[test]
fn cooperative_matrices_multiply_in_the_required_subgroup() {
    without_reports(|gpu| {
        let bindings = [0, 1].map(|number| binding(number, Type::STORAGE_BUFFER, 1));
        let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default().required_subgroup_size(8);
        let set_info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let whole = vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS;
        let kernel =
            gpu.kernel_with(shader!("matrices.comp"), &set_info, |it| it.flags(whole).push_next(&mut size)).unwrap();
        let matrix: [f32; 64] = std::array::from_fn(|index| (index % 7) as f32);
        let buffers = [gpu.buffer(&matrix), gpu.buffer(&[0f32; 64])];
        gpu.run(|commands| {
            gpu.bind(commands, kernel, buffers);
            unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
        });
        let square = |index: usize| (0..8).map(|k| matrix[index / 8 * 8 + k] * matrix[k * 8 + index % 8]).sum::<f32>();
        assert_eq!(buffers[1].read::<f32>(), Vec::from_iter((0..64).map(square)));
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_thread_that_flushes_denormals_changes_no_result_and_keeps_its_mode() {
    use std::arch::asm;
    const FLUSHING: u32 = 0x9fc0;
    without_reports(|gpu| {
        let (kernel, result) = (gpu.plain_kernel(shader!("halve.comp")), gpu.buffer(&[2u64, 2]));
        let mut after = 0u32;
        unsafe { asm!("ldmxcsr [{}]", in(reg) &FLUSHING) };
        gpu.run(|commands| {
            gpu.bind(commands, kernel, [result; 2]);
            unsafe { gpu.cmd_dispatch(commands, 1, 1, 1) };
        });
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut after) };
        assert_eq!((result.read::<u64>(), after & !0x3f), (vec![1, 1], FLUSHING));
    });
}
