//! Render passes, dynamic rendering and the swapchain, on pictures of two by two pixels.

use crate::gpu::{Buffer, GENERAL, Gpu, binding, shader, write};
use crate::images::{DEPTH_STENCIL, Image, RGBA, plain};
use crate::{stderr_of, without_reports};
use ash::vk::{
    self, DynamicState as Dynamic, ImageAspectFlags as Aspect, ImageUsageFlags as Usage, SampleCountFlags as Samples,
};

const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;
const AREA: vk::Rect2D =
    vk::Rect2D { offset: vk::Offset2D { x: 0, y: 0 }, extent: vk::Extent2D { width: 2, height: 2 } };
const VIEWPORT: vk::Viewport = vk::Viewport { x: 0.0, y: 0.0, width: 2.0, height: 2.0, min_depth: 0.0, max_depth: 1.0 };
const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];

fn target(gpu: &Gpu, info: vk::ImageCreateInfo<'static>) -> (Image, vk::ImageView) {
    let own = if info.format == DEPTH_STENCIL { Usage::DEPTH_STENCIL_ATTACHMENT } else { Usage::COLOR_ATTACHMENT };
    let image = gpu.image(info.usage(info.usage | own | Usage::INPUT_ATTACHMENT));
    (image, gpu.view(image, Default::default()))
}

/// A strip that covers the picture from its left edge up to `right`, at this `depth`.
fn strip(gpu: &Gpu, right: f32, depth: f32) -> Buffer {
    gpu.buffer(&[[-1.0, -1.0, depth], [right, -1.0, depth], [-1.0, 1.0, depth], [right, 1.0, depth]])
}

fn clear(colour: [u8; 4]) -> vk::ClearValue {
    vk::ClearValue { color: vk::ClearColorValue { float32: colour.map(|channel| f32::from(channel) / 255.0) } }
}

/// A pipeline that draws strips, once `info` has said to what.
fn pipeline(
    gpu: &Gpu,
    info: vk::GraphicsPipelineCreateInfo,
    fragment: &[u8],
    samples: Samples,
    dynamic: &[Dynamic],
) -> vk::Pipeline {
    let stages = [(vk::ShaderStageFlags::VERTEX, shader!("place.vert")), (vk::ShaderStageFlags::FRAGMENT, fragment)]
        .map(|(stage, bytes)| {
            vk::PipelineShaderStageCreateInfo::default().stage(stage).module(gpu.module(bytes).unwrap()).name(c"main")
        });
    let bindings = [vk::VertexInputBindingDescription::default().stride(12)];
    let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32B32_SFLOAT)];
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_STRIP);
    let mut viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&[VIEWPORT]).scissors(&[AREA]);
    if dynamic.contains(&Dynamic::SCISSOR) {
        viewport.p_scissors = std::ptr::dangling();
    }
    let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
    let multisample = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(samples);
    let colours = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&colours);
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(dynamic);
    let info =
        info.stages(&stages).vertex_input_state(&input).input_assembly_state(&assembly).viewport_state(&viewport);
    let info = info
        .rasterization_state(&raster)
        .multisample_state(&multisample)
        .color_blend_state(&blend)
        .dynamic_state(&dynamic);
    unsafe { gpu.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }.unwrap()[0]
}

fn prepare(gpu: &Gpu, commands: vk::CommandBuffer, layout: vk::PipelineLayout, vertices: Buffer, colour: [u8; 4]) {
    unsafe {
        gpu.cmd_bind_vertex_buffers(commands, 0, &[vertices.handle], &[0]);
        gpu.cmd_push_constants(
            commands,
            layout,
            vk::ShaderStageFlags::ALL,
            0,
            bytemuck::bytes_of(&clear(colour).color.float32),
        );
    }
}

#[test]
fn a_subpass_reads_what_the_one_before_has_resolved() {
    without_reports(|gpu| unsafe {
        let samples = [Samples::TYPE_4, Samples::TYPE_1, Samples::TYPE_1];
        let targets = samples.map(|samples| target(gpu, plain(RGBA, 2, 2).samples(samples)));
        let mut attachments = samples.map(|samples| {
            let attachment = vk::AttachmentDescription::default().format(RGBA).samples(samples);
            attachment.load_op(vk::AttachmentLoadOp::CLEAR).initial_layout(GENERAL).final_layout(GENERAL)
        });
        // The second attachment is resolved to, so nothing needs to clear it.
        attachments[1].load_op = vk::AttachmentLoadOp::DONT_CARE;
        let [many, resolved, last] =
            [0, 1, 2].map(|attachment| [vk::AttachmentReference { attachment, layout: GENERAL }]);
        let subpasses = [
            vk::SubpassDescription::default().color_attachments(&many).resolve_attachments(&resolved),
            vk::SubpassDescription::default().input_attachments(&resolved).color_attachments(&last),
        ];
        let (stages, access) =
            (vk::PipelineStageFlags::ALL_GRAPHICS, vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let dependency = vk::SubpassDependency::default().dst_subpass(1).src_stage_mask(stages).dst_stage_mask(stages);
        let dependencies = [dependency.src_access_mask(access).dst_access_mask(access)];
        let info = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses)
            .dependencies(&dependencies);
        let (pass, views) = (gpu.create_render_pass(&info, None).unwrap(), targets.map(|(_, view)| view));
        let info =
            vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views).width(2).height(2).layers(1);
        let framebuffer = gpu.create_framebuffer(&info, None).unwrap();

        let bindings =
            [binding(0, vk::DescriptorType::INPUT_ATTACHMENT, 1).stage_flags(vk::ShaderStageFlags::FRAGMENT)];
        let (set_layout, layout) = gpu.layout(&vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings));
        let (set, inputs) =
            (gpu.set(set_layout), [vk::DescriptorImageInfo::default().image_view(views[1]).image_layout(GENERAL)]);
        gpu.update_descriptor_sets(&[write(set, 0, vk::DescriptorType::INPUT_ATTACHMENT).image_info(&inputs)], &[]);
        // Neither subpass has depth, so that state must be ignored.
        let info = vk::GraphicsPipelineCreateInfo { p_depth_stencil_state: std::ptr::dangling(), ..Default::default() };
        let info = info.layout(layout).render_pass(pass);
        let first = pipeline(gpu, info, shader!("tint.frag"), Samples::TYPE_4, &[]);
        let second = pipeline(gpu, info.subpass(1), shader!("swap.frag"), Samples::TYPE_1, &[]);

        let (three_quarters, whole, clears) = (strip(gpu, 0.5, 0.0), strip(gpu, 1.0, 0.0), [clear([0, 0, 0, 255]); 3]);
        gpu.run(|commands| {
            let begin = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer).render_area(AREA);
            gpu.cmd_begin_render_pass(commands, &begin.clear_values(&clears), vk::SubpassContents::INLINE);
            gpu.cmd_bind_pipeline(commands, GRAPHICS, first);
            prepare(gpu, commands, layout, three_quarters, [200, 0, 0, 255]);
            gpu.cmd_draw(commands, 4, 1, 0, 0);
            gpu.cmd_next_subpass(commands, vk::SubpassContents::INLINE);
            gpu.cmd_bind_pipeline(commands, GRAPHICS, second);
            gpu.cmd_bind_descriptor_sets(commands, GRAPHICS, layout, 0, &[set], &[]);
            prepare(gpu, commands, layout, whole, RED);
            gpu.cmd_draw(commands, 4, 1, 0, 0);
            gpu.cmd_end_render_pass(commands);
        });
        assert_eq!(gpu.pixels(targets[2].0), [[0, 200, 0, 255], [0, 100, 0, 255]].repeat(2));
    });
}

fn attachment(view: vk::ImageView, value: vk::ClearValue) -> vk::RenderingAttachmentInfo<'static> {
    vk::RenderingAttachmentInfo::default()
        .image_view(view)
        .image_layout(GENERAL)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .clear_value(value)
}

#[test]
fn dynamic_state_in_a_secondary_decides_what_passes_and_is_counted() {
    without_reports(|gpu| unsafe {
        let [(colour, colour_view), (planes, planes_view)] =
            [RGBA, DEPTH_STENCIL].map(|format| target(gpu, plain(format, 2, 2)));
        let (_, layout) = gpu.layout(&Default::default());
        let formats = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[RGBA]);
        let mut formats = formats.depth_attachment_format(DEPTH_STENCIL).stencil_attachment_format(DEPTH_STENCIL);
        let face = vk::StencilOpState::default()
            .compare_op(vk::CompareOp::ALWAYS)
            .pass_op(vk::StencilOp::REPLACE)
            .write_mask(0xff);
        let tests = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_write_enable(true)
            .stencil_test_enable(true)
            .front(face)
            .back(face);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .layout(layout)
            .depth_stencil_state(&tests)
            .push_next(&mut formats);
        let dynamic =
            [Dynamic::SCISSOR, Dynamic::DEPTH_TEST_ENABLE, Dynamic::DEPTH_COMPARE_OP, Dynamic::STENCIL_REFERENCE];
        let pipeline = pipeline(gpu, info, shader!("tint.frag"), Samples::TYPE_1, &dynamic);

        let (near_half, far_whole) = (strip(gpu, 0.0, 0.25), strip(gpu, 1.0, 0.5));
        let (indices, calls) = (gpu.buffer(&[9u16, 9, 0, 1, 2, 3]), gpu.buffer(&[1u32, 4, 1, 2, 0, 0]));
        let formats = vk::CommandBufferInheritanceRenderingInfo::default()
            .color_attachment_formats(&[RGBA])
            .rasterization_samples(Samples::TYPE_1);
        let mut formats = formats.depth_attachment_format(DEPTH_STENCIL).stencil_attachment_format(DEPTH_STENCIL);
        let precise = vk::QueryControlFlags::PRECISE;
        let inherited = vk::CommandBufferInheritanceInfo::default()
            .occlusion_query_enable(true)
            .query_flags(precise)
            .push_next(&mut formats);
        let begin = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE);
        let secondary = gpu.record_with(&begin.inheritance_info(&inherited), |commands| {
            // What is set before the pipeline is bound stays.
            gpu.cmd_set_depth_test_enable(commands, true);
            gpu.cmd_set_depth_compare_op(commands, vk::CompareOp::LESS);
            gpu.cmd_bind_pipeline(commands, GRAPHICS, pipeline);
            gpu.cmd_set_scissor(commands, 0, &[AREA]);
            gpu.cmd_set_stencil_reference(commands, vk::StencilFaceFlags::FRONT_AND_BACK, 3);
            prepare(gpu, commands, layout, near_half, RED);
            gpu.cmd_draw(commands, 4, 1, 0, 0);
            gpu.cmd_set_scissor(commands, 0, &[AREA.extent(vk::Extent2D { width: 2, height: 1 })]);
            gpu.cmd_set_stencil_reference(commands, vk::StencilFaceFlags::FRONT_AND_BACK, 5);
            prepare(gpu, commands, layout, far_whole, GREEN);
            gpu.cmd_bind_index_buffer(commands, indices.handle, 0, vk::IndexType::UINT16);
            gpu.cmd_draw_indexed_indirect_count(commands, calls.handle, 4, calls.handle, 0, 1, 20);
        });

        let pool = gpu.create_query_pool(&vk::QueryPoolCreateInfo::default().query_count(1), None).unwrap();
        let colours = [attachment(colour_view, clear([0; 4]))];
        let both = attachment(
            planes_view,
            vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 1 } },
        );
        let info = vk::RenderingInfo::default().render_area(AREA).layer_count(1).color_attachments(&colours);
        let info = info
            .depth_attachment(&both)
            .stencil_attachment(&both)
            .flags(vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS);
        gpu.run(|commands| {
            gpu.cmd_reset_query_pool(commands, pool, 0, 1);
            gpu.cmd_begin_query(commands, pool, 0, precise);
            gpu.cmd_begin_rendering(commands, &info);
            gpu.cmd_execute_commands(commands, &[secondary.unwrap()]);
            gpu.cmd_end_rendering(commands);
            gpu.cmd_end_query(commands, pool, 0);
        });
        let mut passed = [0u32];
        gpu.get_query_pool_results(pool, 0, &mut passed, vk::QueryResultFlags::WAIT).unwrap();
        assert_eq!((gpu.pixels(colour), passed), (vec![RED, GREEN, RED, [0; 4]], [3]));
        assert_eq!(gpu.download::<f32>(planes, Aspect::DEPTH, 0), [0.25, 0.5, 0.25, 1.0]);
        assert_eq!(gpu.download::<u8>(planes, Aspect::STENCIL, 0), [3, 5, 3, 1]);
    });
}

#[test]
fn a_resumed_rendering_of_two_views_is_cleared_only_once() {
    without_reports(|gpu| unsafe {
        let (image, view) = target(gpu, plain(RGBA, 2, 2).array_layers(3));
        gpu.upload(image, 0, &[[7u8; 4]; 12]);
        let (_, layout) = gpu.layout(&Default::default());
        let mut formats = vk::PipelineRenderingCreateInfo::default().color_attachment_formats(&[RGBA]).view_mask(0b101);
        let info = vk::GraphicsPipelineCreateInfo::default().layout(layout).push_next(&mut formats);
        let (pipeline, half) = (pipeline(gpu, info, shader!("tint.frag"), Samples::TYPE_1, &[]), strip(gpu, 0.0, 0.0));
        let colours = [attachment(view, clear([0; 4]))];
        let info =
            vk::RenderingInfo::default().render_area(AREA).layer_count(1).view_mask(0b101).color_attachments(&colours);
        gpu.run(|commands| {
            gpu.cmd_bind_pipeline(commands, GRAPHICS, pipeline);
            prepare(gpu, commands, layout, half, RED);
            gpu.cmd_begin_rendering(commands, &info.flags(vk::RenderingFlags::SUSPENDING));
            gpu.cmd_draw(commands, 4, 1, 0, 0);
            gpu.cmd_end_rendering(commands);
            gpu.cmd_begin_rendering(commands, &info.flags(vk::RenderingFlags::RESUMING));
            let rect = vk::Rect2D { offset: vk::Offset2D { x: 1, y: 1 }, extent: vk::Extent2D { width: 1, height: 1 } };
            let attachment =
                vk::ClearAttachment { aspect_mask: Aspect::COLOR, color_attachment: 0, clear_value: clear(GREEN) };
            gpu.cmd_clear_attachments(
                commands,
                &[attachment],
                &[vk::ClearRect { rect, base_array_layer: 0, layer_count: 1 }],
            );
            gpu.cmd_end_rendering(commands);
        });
        let drawn = |view| [[255, 0, view, 255], [0; 4], [255, 0, view, 255], GREEN];
        assert_eq!(gpu.pixels(image), [drawn(0), [[7; 4]; 4], drawn(2)].concat());
    });
}

#[test]
fn presented_frames_are_saved_in_order() {
    let folder = tempfile::tempdir().unwrap();
    stderr_of(&[("FRAMES", folder.path().to_str().unwrap())], || unsafe {
        let gpu = Gpu::new();
        let surface = ash::ext::headless_surface::Instance::new(&gpu.entry, &gpu.instance)
            .create_headless_surface(&Default::default(), None)
            .unwrap();
        let chains = ash::khr::swapchain::Device::new(&gpu.instance, &gpu);
        let info = vk::SwapchainCreateInfoKHR::default()
            .surface(surface)
            .min_image_count(2)
            .image_format(vk::Format::B8G8R8A8_UNORM);
        let info = info
            .image_extent(AREA.extent)
            .image_array_layers(1)
            .image_usage(Usage::TRANSFER_DST)
            .present_mode(vk::PresentModeKHR::FIFO);
        let info = info
            .pre_transform(vk::SurfaceTransformFlagsKHR::IDENTITY)
            .composite_alpha(vk::CompositeAlphaFlagsKHR::OPAQUE);
        let swapchain = [chains.create_swapchain(&info, None).unwrap()];
        let images = chains.get_swapchain_images(swapchain[0]).unwrap();
        for red in [10, 20, 30] {
            let fence = gpu.create_fence(&Default::default(), None).unwrap();
            let index = [chains.acquire_next_image(swapchain[0], u64::MAX, vk::Semaphore::null(), fence).unwrap().0];
            gpu.wait_for_fences(&[fence], true, u64::MAX).unwrap();
            let image = Image { handle: images[index[0] as usize], info: plain(RGBA, 2, 2) };
            gpu.transition(image, vk::ImageLayout::UNDEFINED, GENERAL);
            gpu.run(|commands| {
                gpu.cmd_clear_color_image(commands, image.handle, GENERAL, &clear([red, 1, 2, 0]).color, &[image.all()])
            });
            gpu.transition(image, GENERAL, vk::ImageLayout::PRESENT_SRC_KHR);
            chains
                .queue_present(gpu.queue, &vk::PresentInfoKHR::default().swapchains(&swapchain).image_indices(&index))
                .unwrap();
        }
    });
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
    for (frame, red) in [10, 20, 30].into_iter().enumerate() {
        let file = std::fs::read(folder.path().join(format!("frame-{frame:05}.png"))).unwrap();
        let mut pixels = [0; 16];
        png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap().next_frame(&mut pixels).unwrap();
        assert_eq!(pixels[..], [red, 1, 2, 255].repeat(4));
    }
}
