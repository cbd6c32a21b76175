//! Draws a scene with the first device that the Vulkan loader finds.
//!
//! Every `unsafe` block calls Vulkan with handles that are alive. They stay so until the process ends.

use crate::Renderer;
use crate::scenes::{ATTRIBUTES, BACKGROUND, SIZE, Scene, Vertex};
use anyhow::{Context, Result};
use ash::vk;
use spirvkit::exec::{Image, TexelFormat};

const EXTENT: vk::Extent2D = vk::Extent2D { width: SIZE[0], height: SIZE[1] };
const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

pub struct Gpu {
    _loader: ash::Entry,
    device: ash::Device,
    queue: vk::Queue,
    pool: vk::CommandPool,
    /// A type of memory that the host can map and need not flush.
    memory_type: u32,
    pub name: String,
}

fn format_of(format: TexelFormat) -> vk::Format {
    vk::Format::from_raw(format.number() as i32)
}

fn aspect_of(image: &Image) -> vk::ImageAspectFlags {
    if image.format.depth().is_some() { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR }
}

/// The copy of one whole `level` of `image` from or to `offset` in a buffer.
fn region(image: &Image, level: u32, offset: u64) -> vk::BufferImageCopy {
    let [width, height, depth] = image.level_size(level);
    let layers = vk::ImageSubresourceLayers::default().aspect_mask(aspect_of(image)).mip_level(level).layer_count(1);
    vk::BufferImageCopy::default().buffer_offset(offset).image_subresource(layers).image_extent(vk::Extent3D {
        width,
        height,
        depth,
    })
}

impl Gpu {
    pub fn new() -> Result<Self> {
        unsafe {
            let loader = ash::Entry::load().context("the Vulkan loader must be on the library path")?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance =
                loader.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let physical = *instance.enumerate_physical_devices()?.first().context("there is no Vulkan device")?;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let mut features = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
            let device = instance.create_device(physical, &info, None)?;
            let wanted = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let types = instance.get_physical_device_memory_properties(physical).memory_types;
            let memory_type =
                types.iter().position(|it| it.property_flags.contains(wanted)).context("no host memory")?;
            Ok(Self {
                queue: device.get_device_queue(0, 0),
                pool: device.create_command_pool(&vk::CommandPoolCreateInfo::default(), None)?,
                memory_type: memory_type as u32,
                name: instance
                    .get_physical_device_properties(physical)
                    .device_name_as_c_str()?
                    .to_string_lossy()
                    .into(),
                device,
                _loader: loader,
            })
        }
    }

    fn allocate(&self, needs: vk::MemoryRequirements) -> Result<vk::DeviceMemory> {
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(self.memory_type);
        Ok(unsafe { self.device.allocate_memory(&info, None)? })
    }

    /// A buffer with a copy of `bytes`, and where it is mapped.
    fn buffer(&self, bytes: &[u8], usage: vk::BufferUsageFlags) -> Result<(vk::Buffer, *const u8)> {
        unsafe {
            let buffer = self
                .device
                .create_buffer(&vk::BufferCreateInfo::default().size(bytes.len() as u64).usage(usage), None)?;
            let memory = self.allocate(self.device.get_buffer_memory_requirements(buffer))?;
            self.device.bind_buffer_memory(buffer, memory, 0)?;
            let mapped = self.device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast::<u8>();
            mapped.copy_from(bytes.as_ptr(), bytes.len());
            Ok((buffer, mapped))
        }
    }

    /// An image in the general layout, and a view of all of it.
    fn image(&self, image: &Image, usage: vk::ImageUsageFlags) -> Result<(vk::Image, vk::ImageView)> {
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format_of(image.format))
            .extent(region(image, 0, 0).image_extent)
            .mip_levels(image.levels)
            .array_layers(1)
            .samples(vk::SampleCountFlags::from_raw(image.samples))
            .usage(usage);
        let all =
            vk::ImageSubresourceRange::default().aspect_mask(aspect_of(image)).level_count(image.levels).layer_count(1);
        unsafe {
            let handle = self.device.create_image(&info, None)?;
            self.device.bind_image_memory(
                handle,
                self.allocate(self.device.get_image_memory_requirements(handle))?,
                0,
            )?;
            let barrier = vk::ImageMemoryBarrier::default().image(handle).new_layout(LAYOUT).subresource_range(all);
            self.submit(self.record(|commands| self.barrier(commands, &[barrier]))?)?;
            let view = vk::ImageViewCreateInfo::default().image(handle).view_type(vk::ImageViewType::TYPE_2D);
            Ok((handle, self.device.create_image_view(&view.format(info.format).subresource_range(all), None)?))
        }
    }

    /// Puts all earlier commands before all later ones.
    fn barrier(&self, commands: vk::CommandBuffer, images: &[vk::ImageMemoryBarrier<'_>]) {
        let (stages, accesses) =
            (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let memory = [vk::MemoryBarrier::default().src_access_mask(accesses).dst_access_mask(accesses)];
        unsafe {
            self.device.cmd_pipeline_barrier(
                commands,
                stages,
                stages,
                vk::DependencyFlags::empty(),
                &memory,
                &[],
                images,
            )
        }
    }

    fn record(&self, job: impl FnOnce(vk::CommandBuffer)) -> Result<vk::CommandBuffer> {
        let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(1);
        unsafe {
            let commands = self.device.allocate_command_buffers(&info)?[0];
            self.device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
            self.barrier(commands, &[]);
            job(commands);
            self.device.end_command_buffer(commands)?;
            Ok(commands)
        }
    }

    fn submit(&self, commands: vk::CommandBuffer) -> Result<()> {
        unsafe {
            self.device.queue_submit(
                self.queue,
                &[vk::SubmitInfo::default().command_buffers(&[commands])],
                vk::Fence::null(),
            )?;
            Ok(self.device.queue_wait_idle(self.queue)?)
        }
    }

    /// The scene's descriptor set, and a pipeline layout for it.
    fn descriptors(&self, scene: &Scene) -> Result<(vk::DescriptorSet, vk::PipelineLayout)> {
        let (texture, view) =
            self.image(&scene.texture, vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST)?;
        let (staging, _) = self.buffer(&scene.texels, vk::BufferUsageFlags::TRANSFER_SRC)?;
        let offset = |level| (0..level).map(|earlier| scene.texture.level_bytes(earlier)).sum();
        let regions: Vec<_> =
            (0..scene.texture.levels).map(|level| region(&scene.texture, level, offset(level))).collect();
        let (lights, _) = self.buffer(bytemuck::cast_slice(&scene.lights), vk::BufferUsageFlags::UNIFORM_BUFFER)?;
        let sampler = vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR).min_filter(vk::Filter::LINEAR);
        let sampler = sampler.mipmap_mode(vk::SamplerMipmapMode::LINEAR).max_lod(scene.texture.levels as f32 - 1.0);
        let types = [vk::DescriptorType::COMBINED_IMAGE_SAMPLER, vk::DescriptorType::UNIFORM_BUFFER];
        let binding =
            vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(vk::ShaderStageFlags::FRAGMENT);
        let bindings = [0, 1].map(|number| binding.binding(number).descriptor_type(types[number as usize]));
        let sizes = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 1 });
        let pushed = [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::VERTEX, offset: 0, size: 64 }];
        unsafe {
            let device = &self.device;
            self.submit(self.record(|it| device.cmd_copy_buffer_to_image(it, staging, texture, LAYOUT, &regions))?)?;
            let layouts = [device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?];
            let pool = device.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes),
                None,
            )?;
            let set = device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
            )?[0];
            let images = [vk::DescriptorImageInfo {
                sampler: device.create_sampler(&sampler, None)?,
                image_view: view,
                image_layout: LAYOUT,
            }];
            let buffers = [vk::DescriptorBufferInfo { buffer: lights, offset: 0, range: vk::WHOLE_SIZE }];
            let write = |number: u32| {
                vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(number)
                    .descriptor_type(types[number as usize])
            };
            device.update_descriptor_sets(&[write(0).image_info(&images), write(1).buffer_info(&buffers)], &[]);
            let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&pushed);
            Ok((set, device.create_pipeline_layout(&layout, None)?))
        }
    }

    fn pipeline(&self, scene: &Scene, layout: vk::PipelineLayout) -> Result<vk::Pipeline> {
        let stage = |stage, bytes: &[u8]| -> Result<_> {
            let words = bytemuck::pod_collect_to_vec(bytes);
            let module =
                unsafe { self.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None)? };
            Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"))
        };
        let stages = [
            stage(vk::ShaderStageFlags::VERTEX, &scene.vertex_shader)?,
            stage(vk::ShaderStageFlags::FRAGMENT, &scene.fragment_shader)?,
        ];
        let bindings = [vk::VertexInputBindingDescription::default().stride(size_of::<Vertex>() as u32)];
        let attribute = |(&(offset, format), location)| vk::VertexInputAttributeDescription {
            location,
            binding: 0,
            format: format_of(format),
            offset,
        };
        let attributes: Vec<_> = ATTRIBUTES.iter().zip(0..).map(attribute).collect();
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let (viewports, scissors) =
            ([vk::Viewport::default().width(SIZE[0] as f32).height(SIZE[1] as f32).max_depth(1.0)], [EXTENT.into()]);
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
        let rasterisation = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(scene.samples));
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(scene.tests_depth)
            .depth_write_enable(true);
        let depth = depth.depth_compare_op(vk::CompareOp::LESS);
        let attachments = [vk::PipelineColorBlendAttachmentState::default()
            .blend_enable(scene.blends)
            .src_color_blend_factor(vk::BlendFactor::SRC_ALPHA)
            .dst_color_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
            .src_alpha_blend_factor(vk::BlendFactor::ONE)
            .dst_alpha_blend_factor(vk::BlendFactor::ONE_MINUS_SRC_ALPHA)
            .color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&attachments);
        let mut formats = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&[vk::Format::R8G8B8A8_UNORM])
            .depth_attachment_format(if scene.tests_depth { vk::Format::D32_SFLOAT } else { vk::Format::UNDEFINED });
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterisation)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .layout(layout)
            .push_next(&mut formats);
        Ok(unsafe { self.device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
            .map_err(|it| it.1)?[0])
    }
}

/// A scene whose commands have been recorded.
pub struct Recorded<'a> {
    gpu: &'a Gpu,
    frame: vk::CommandBuffer,
    /// The commands that copy the picture to `mapped`.
    read_back: vk::CommandBuffer,
    mapped: *const u8,
}

const PICTURE: Image = Image::new(TexelFormat::Rgba8Unorm, [SIZE[0], SIZE[1], 1]);

impl<'a> Recorded<'a> {
    pub fn new(gpu: &'a Gpu, scene: &Scene) -> Result<Self> {
        let (set, layout) = gpu.descriptors(scene)?;
        let pipeline = gpu.pipeline(scene, layout)?;
        let (vertices, _) = gpu.buffer(bytemuck::cast_slice(&scene.vertices), vk::BufferUsageFlags::VERTEX_BUFFER)?;
        let (indices, _) = gpu.buffer(bytemuck::cast_slice(&scene.indices), vk::BufferUsageFlags::INDEX_BUFFER)?;
        let (copy, mapped) = gpu.buffer(&vec![0; PICTURE.bytes() as usize], vk::BufferUsageFlags::TRANSFER_DST)?;

        let (picture, resolved) =
            gpu.image(&PICTURE, vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC)?;
        let cleared = vk::RenderingAttachmentInfo::default().image_layout(LAYOUT).load_op(vk::AttachmentLoadOp::CLEAR);
        let mut colour = cleared
            .image_view(resolved)
            .clear_value(vk::ClearValue { color: vk::ClearColorValue { float32: BACKGROUND } });
        let mut image = PICTURE;
        image.samples = scene.samples;
        if scene.samples > 1 {
            colour = colour.image_view(gpu.image(&image, vk::ImageUsageFlags::COLOR_ATTACHMENT)?.1);
            colour = colour
                .resolve_mode(vk::ResolveModeFlags::AVERAGE)
                .resolve_image_view(resolved)
                .resolve_image_layout(LAYOUT);
        }
        image.format = TexelFormat::D32Float;
        let far = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } };
        let depth =
            cleared.image_view(gpu.image(&image, vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT)?.1).clear_value(far);
        let colours = [colour];
        let rendering =
            vk::RenderingInfo::default().render_area(EXTENT.into()).layer_count(1).color_attachments(&colours);
        let rendering = if scene.tests_depth { rendering.depth_attachment(&depth) } else { rendering };

        let (device, count) = (&gpu.device, scene.indices.len() as u32 / scene.draws);
        let frame = gpu.record(|commands| unsafe {
            device.cmd_begin_rendering(commands, &rendering);
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            device.cmd_bind_descriptor_sets(commands, vk::PipelineBindPoint::GRAPHICS, layout, 0, &[set], &[]);
            device.cmd_push_constants(
                commands,
                layout,
                vk::ShaderStageFlags::VERTEX,
                0,
                bytemuck::bytes_of(&scene.to_clip),
            );
            device.cmd_bind_vertex_buffers(commands, 0, &[vertices], &[0]);
            device.cmd_bind_index_buffer(commands, indices, 0, vk::IndexType::UINT32);
            (0..scene.draws).for_each(|part| device.cmd_draw_indexed(commands, count, 1, part * count, 0, 0));
            device.cmd_end_rendering(commands);
        })?;
        let read_back = gpu.record(|commands| unsafe {
            device.cmd_copy_image_to_buffer(commands, picture, LAYOUT, copy, &[region(&PICTURE, 0, 0)]);
        })?;
        Ok(Self { gpu, frame, read_back, mapped })
    }
}

impl Renderer for Recorded<'_> {
    fn frame(&self) -> Result<()> {
        self.gpu.submit(self.frame)
    }

    fn picture(&self) -> Result<Vec<u8>> {
        self.gpu.submit(self.read_back)?;
        Ok(unsafe { std::slice::from_raw_parts(self.mapped, PICTURE.bytes() as usize) }.to_vec())
    }
}
