//! A device, and shorthands for what every test needs. Nothing is destroyed, since each test is a process.

use ash::vk::{self, DescriptorType as Type};
use bytemuck::Pod;
use std::ffi::CStr;

/// The module that glslang has made of a file in `tests/shaders`.
macro_rules! shader {
    ($name:literal) => {
        &include_bytes!(concat!("../shaders/", $name, ".spv"))[..]
    };
}
pub(crate) use shader;

pub(crate) const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
pub(crate) const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

pub(crate) fn entry() -> ash::Entry {
    let direct = || unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(crate::library()).unwrap()));
        ash::Entry::from_static_fn(ash::StaticFn {
            get_instance_proc_addr: *library.get(b"vk_icdGetInstanceProcAddr").unwrap(),
        })
    };
    // The loader must stay for as long as the process.
    unsafe { ash::Entry::load() }.inspect(|entry| std::mem::forget(entry.clone())).unwrap_or_else(|_| direct())
}

pub(crate) fn instance(entry: &ash::Entry) -> Result<ash::Instance, vk::Result> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let extensions =
        [ash::ext::debug_utils::NAME, ash::khr::surface::NAME, ash::ext::headless_surface::NAME].map(CStr::as_ptr);
    let info = vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&extensions);
    unsafe { entry.create_instance(&info, None) }
}

pub(crate) struct Gpu {
    pub entry: ash::Entry,
    pub instance: ash::Instance,
    pub physical: vk::PhysicalDevice,
    pub device: ash::Device,
    pub queue: vk::Queue,
}

impl std::ops::Deref for Gpu {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.device
    }
}

/// A buffer whose memory is mapped.
#[derive(Clone, Copy)]
pub(crate) struct Buffer {
    pub handle: vk::Buffer,
    pub address: u64,
    mapped: usize,
    bytes: usize,
}

impl Buffer {
    pub(crate) fn read<T: Pod>(&self) -> Vec<T> {
        unsafe { std::slice::from_raw_parts(self.mapped as *const T, self.bytes / size_of::<T>()) }.to_vec()
    }

    pub(crate) fn write<T: Pod>(&self, data: &[T]) {
        assert!(size_of_val(data) <= self.bytes);
        unsafe { (self.mapped as *mut T).copy_from(data.as_ptr(), data.len()) };
    }

    pub(crate) fn whole(&self) -> vk::DescriptorBufferInfo {
        vk::DescriptorBufferInfo { buffer: self.handle, offset: 0, range: vk::WHOLE_SIZE }
    }
}

/// A pipeline whose one set has these bindings.
#[derive(Clone, Copy)]
pub(crate) struct Kernel {
    pub set_layout: vk::DescriptorSetLayout,
    pub layout: vk::PipelineLayout,
    pub pipeline: vk::Pipeline,
}

pub(crate) fn binding(number: u32, ty: Type, count: u32) -> vk::DescriptorSetLayoutBinding<'static> {
    vk::DescriptorSetLayoutBinding::default()
        .binding(number)
        .descriptor_type(ty)
        .descriptor_count(count)
        .stage_flags(vk::ShaderStageFlags::ALL)
}

pub(crate) fn write<'a>(set: vk::DescriptorSet, binding: u32, ty: Type) -> vk::WriteDescriptorSet<'a> {
    vk::WriteDescriptorSet::default().dst_set(set).dst_binding(binding).descriptor_type(ty)
}

impl Gpu {
    /// A device with all the features of the core, and without robustness of the second kind.
    pub(crate) fn new() -> Self {
        Self::with(|_, _| {})
    }

    /// As `new`, after `adjust` has changed the features.
    pub(crate) fn with(
        adjust: impl FnOnce(&mut vk::PhysicalDeviceFeatures, &mut vk::PhysicalDeviceRobustness2FeaturesEXT),
    ) -> Self {
        use ash::khr;
        let entry = entry();
        let instance = instance(&entry).unwrap();
        let physical = unsafe { instance.enumerate_physical_devices() }.unwrap()[0];
        let mut chain = (
            vk::PhysicalDeviceVulkan11Features::default(),
            vk::PhysicalDeviceVulkan12Features::default(),
            vk::PhysicalDeviceVulkan13Features::default(),
            vk::PhysicalDeviceAccelerationStructureFeaturesKHR::default(),
            vk::PhysicalDeviceRayQueryFeaturesKHR::default(),
            vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default(),
        );
        let features = vk::PhysicalDeviceFeatures2::default()
            .push_next(&mut chain.0)
            .push_next(&mut chain.1)
            .push_next(&mut chain.2);
        let mut features = features.push_next(&mut chain.3).push_next(&mut chain.4).push_next(&mut chain.5);
        unsafe { instance.get_physical_device_features2(physical, &mut features) };
        let mut robustness = vk::PhysicalDeviceRobustness2FeaturesEXT::default();
        adjust(&mut features.features, &mut robustness);
        let extensions = [
            khr::acceleration_structure::NAME,
            khr::cooperative_matrix::NAME,
            khr::deferred_host_operations::NAME,
            khr::push_descriptor::NAME,
            khr::ray_query::NAME,
            khr::swapchain::NAME,
            ash::ext::robustness2::NAME,
        ];
        let (extensions, queues) =
            (extensions.map(CStr::as_ptr), [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])]);
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        let device = unsafe {
            instance.create_device(physical, &info.push_next(&mut features).push_next(&mut robustness), None)
        }
        .unwrap();
        Self { queue: unsafe { device.get_device_queue(0, 0) }, entry, instance, physical, device }
    }

    pub(crate) fn allocate(&self, size: u64) -> Result<vk::DeviceMemory, vk::Result> {
        let types = unsafe { self.instance.get_physical_device_memory_properties(self.physical) }.memory_types;
        let index =
            types.iter().position(|it| it.property_flags.contains(vk::MemoryPropertyFlags::HOST_COHERENT)).unwrap();
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(index as u32);
        unsafe { self.allocate_memory(&info.push_next(&mut flags), None) }
    }

    /// A buffer for every use, which does not start its memory.
    pub(crate) fn buffer<T: Pod>(&self, data: &[T]) -> Buffer {
        use vk::BufferUsageFlags as Usage;
        const OFFSET: u64 = 256;
        let usage = Usage::from_raw(0x1ff)
            | Usage::SHADER_DEVICE_ADDRESS
            | Usage::ACCELERATION_STRUCTURE_STORAGE_KHR
            | Usage::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
        let bytes = size_of_val(data);
        unsafe {
            let handle =
                self.create_buffer(&vk::BufferCreateInfo::default().size(bytes as u64).usage(usage), None).unwrap();
            let memory = self.allocate(OFFSET + self.get_buffer_memory_requirements(handle).size).unwrap();
            self.bind_buffer_memory(handle, memory, OFFSET).unwrap();
            let mapped = self.map_memory(memory, OFFSET, vk::WHOLE_SIZE, Default::default()).unwrap() as usize;
            let address = self.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(handle));
            let buffer = Buffer { handle, address, mapped, bytes };
            buffer.write(data);
            buffer
        }
    }

    pub(crate) fn name(&self, object: impl vk::Handle, name: &CStr) {
        let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(name);
        unsafe { ash::ext::debug_utils::Device::new(&self.instance, self).set_debug_utils_object_name(&info) }.unwrap();
    }

    pub(crate) fn module(&self, bytes: &[u8]) -> Result<vk::ShaderModule, vk::Result> {
        let words: Vec<_> = bytes.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect();
        unsafe { self.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None) }
    }

    /// A layout with one set, and with push constants for all stages.
    pub(crate) fn layout(
        &self,
        set: &vk::DescriptorSetLayoutCreateInfo,
    ) -> (vk::DescriptorSetLayout, vk::PipelineLayout) {
        let sets = [unsafe { self.create_descriptor_set_layout(set, None) }.unwrap()];
        let ranges = [vk::PushConstantRange { stage_flags: vk::ShaderStageFlags::ALL, offset: 0, size: 16 }];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&ranges);
        (sets[0], unsafe { self.create_pipeline_layout(&info, None) }.unwrap())
    }

    /// A compute pipeline, whose stage `adjust` may change.
    pub(crate) fn kernel_with<'a>(
        &self,
        bytes: &[u8],
        set: &vk::DescriptorSetLayoutCreateInfo,
        adjust: impl FnOnce(vk::PipelineShaderStageCreateInfo<'a>) -> vk::PipelineShaderStageCreateInfo<'a>,
    ) -> Result<Kernel, vk::Result> {
        let (set_layout, layout) = self.layout(set);
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
        let info =
            vk::ComputePipelineCreateInfo::default().stage(adjust(stage.module(self.module(bytes)?))).layout(layout);
        let pipelines = unsafe { self.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        Ok(Kernel { set_layout, layout, pipeline: pipelines.map_err(|(_, error)| error)?[0] })
    }

    pub(crate) fn kernel(&self, bytes: &[u8], bindings: &[vk::DescriptorSetLayoutBinding]) -> Kernel {
        self.kernel_with(bytes, &vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings), |stage| stage)
            .unwrap()
    }

    /// A kernel whose two bindings are storage buffers.
    pub(crate) fn plain_kernel(&self, bytes: &[u8]) -> Kernel {
        self.kernel(bytes, &[0, 1].map(|number| binding(number, Type::STORAGE_BUFFER, 1)))
    }

    pub(crate) fn set(&self, layout: vk::DescriptorSetLayout) -> vk::DescriptorSet {
        let types = (0..=10).map(Type::from_raw).chain([Type::INLINE_UNIFORM_BLOCK, Type::ACCELERATION_STRUCTURE_KHR]);
        let sizes: Vec<_> = types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: 16 }).collect();
        let mut inline = vk::DescriptorPoolInlineUniformBlockCreateInfo::default().max_inline_uniform_block_bindings(1);
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes).push_next(&mut inline);
        let pool = unsafe { self.create_descriptor_pool(&info, None) }.unwrap();
        let layouts = [layout];
        unsafe {
            self.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
            )
        }
        .unwrap()[0]
    }

    /// Binds a kernel, a set and push constants.
    pub(crate) fn bind_set(&self, commands: vk::CommandBuffer, kernel: Kernel, set: vk::DescriptorSet, pushed: u64) {
        unsafe {
            self.cmd_bind_pipeline(commands, COMPUTE, kernel.pipeline);
            self.cmd_bind_descriptor_sets(commands, COMPUTE, kernel.layout, 0, &[set], &[]);
            self.cmd_push_constants(commands, kernel.layout, vk::ShaderStageFlags::ALL, 0, &pushed.to_ne_bytes());
        }
    }

    /// Binds a plain kernel and its two buffers, with zero as its push constant.
    pub(crate) fn bind(&self, commands: vk::CommandBuffer, kernel: Kernel, buffers: [Buffer; 2]) {
        // One write runs on into the second binding.
        let (set, infos) = (self.set(kernel.set_layout), buffers.map(|buffer| buffer.whole()));
        unsafe { self.update_descriptor_sets(&[write(set, 0, Type::STORAGE_BUFFER).buffer_info(&infos)], &[]) };
        self.bind_set(commands, kernel, set, 0);
    }

    pub(crate) fn record_with(
        &self,
        begin: &vk::CommandBufferBeginInfo,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> Result<vk::CommandBuffer, vk::Result> {
        let level = if begin.p_inheritance_info.is_null() {
            vk::CommandBufferLevel::PRIMARY
        } else {
            vk::CommandBufferLevel::SECONDARY
        };
        unsafe {
            let pool = self.create_command_pool(&Default::default(), None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).level(level).command_buffer_count(1);
            let commands = self.allocate_command_buffers(&info)?[0];
            self.begin_command_buffer(commands, begin)?;
            record(commands);
            self.end_command_buffer(commands).map(|()| commands)
        }
    }

    pub(crate) fn record(&self, record: impl FnOnce(vk::CommandBuffer)) -> vk::CommandBuffer {
        self.record_with(&Default::default(), record).unwrap()
    }

    pub(crate) fn try_run(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<(), vk::Result> {
        let commands = [self.record_with(&Default::default(), record)?];
        unsafe {
            self.queue_submit(self.queue, &[vk::SubmitInfo::default().command_buffers(&commands)], vk::Fence::null())?;
            self.queue_wait_idle(self.queue)
        }
    }

    pub(crate) fn run(&self, record: impl FnOnce(vk::CommandBuffer)) {
        self.try_run(record).unwrap();
    }

    pub(crate) fn barrier(&self, commands: vk::CommandBuffer) {
        let (stages, access) =
            (vk::PipelineStageFlags2::ALL_COMMANDS, vk::AccessFlags2::MEMORY_READ | vk::AccessFlags2::MEMORY_WRITE);
        let barrier = [vk::MemoryBarrier2::default()
            .src_stage_mask(stages)
            .dst_stage_mask(stages)
            .src_access_mask(access)
            .dst_access_mask(access)];
        unsafe { self.cmd_pipeline_barrier2(commands, &vk::DependencyInfo::default().memory_barriers(&barrier)) };
    }
}
