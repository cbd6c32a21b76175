//! Buffers, their views and their device addresses.

use crate::convert;
use crate::device::Device;
use crate::failure::{Failure, Result, require};
use crate::ffi::{Given, Output};
use crate::memory::{Allocation, give_requirements, requirements};
use crate::objects::{self, Object, Resolve};
use ash::vk;
use spirvkit_device::limits::MAX_MEMORY_BYTES;
use spirvkit_device::{BufferRange, DebugName, Descriptor};
use std::sync::{Arc, OnceLock};

pub(crate) struct Buffer {
    size: u64,
    /// It may be named before it is bound.
    name: DebugName,
    bound: OnceLock<spirvkit_device::Buffer>,
}

impl Object for Buffer {
    fn rename(&self, name: &str) {
        self.name.set(name);
        self.bound.get().inspect(|bound| bound.name().set(name));
    }
}

impl Buffer {
    pub(crate) fn bound(&self) -> Result<&spirvkit_device::Buffer> {
        self.bound.get().ok_or_else(|| Failure::invalid("the buffer is not bound to memory"))
    }

    /// Exactly `size` bytes from `offset` on, or all the rest for `VK_WHOLE_SIZE`.
    pub(crate) fn range(&self, offset: u64, size: u64) -> Result<BufferRange> {
        let range = self.bound()?.range(offset, size);
        let fits = range.offset() == offset && (size == vk::WHOLE_SIZE || range.size() == size);
        require!(fits, "{size} bytes at {offset} are outside a buffer of {}", self.size);
        Ok(range)
    }
}

/// A shader may access the word that holds the last byte.
fn memory_bytes(size: u64) -> u64 {
    size.checked_next_multiple_of(4).unwrap_or(size)
}

pub(crate) fn create_buffer(_: &Device, info: &Given<vk::BufferCreateInfo>) -> Result<vk::Buffer> {
    if info.flags.contains(vk::BufferCreateFlags::SPARSE_BINDING) {
        return Err(Failure::lacking("sparseBinding"));
    } else if info.size > MAX_MEMORY_BYTES {
        return Err(Failure::out_of_memory(format_args!("a buffer of {} bytes is larger than the heap", info.size)));
    }
    Ok(objects::create(Buffer { size: info.size, name: DebugName::default(), bound: OnceLock::new() }))
}

pub(crate) fn get_buffer_memory_requirements(_: &Device, buffer: Arc<Buffer>) -> Result<vk::MemoryRequirements> {
    Ok(requirements(memory_bytes(buffer.size)))
}

pub(crate) fn get_buffer_memory_requirements2(
    _: &Device,
    info: &Given<vk::BufferMemoryRequirementsInfo2>,
    output: Output,
) -> Result {
    give_requirements(memory_bytes(info.buffer.get()?.size), output)
}

pub(crate) fn get_device_buffer_memory_requirements(
    _: &Device,
    info: &Given<vk::DeviceBufferMemoryRequirements>,
    output: Output,
) -> Result {
    give_requirements(memory_bytes(info.create_info()?.size), output)
}

pub(crate) fn bind_buffer_memory(_: &Device, buffer: Arc<Buffer>, allocation: Arc<Allocation>, offset: u64) -> Result {
    let bound = spirvkit_device::Buffer::in_memory(&allocation.memory, offset, buffer.size)?;
    bound.name().set(&buffer.name.get().unwrap_or_default());
    buffer.bound.set(bound).map_err(|_| Failure::invalid("the buffer is bound to memory already"))
}

pub(crate) fn bind_buffer_memory2(device: &Device, infos: &[Given<vk::BindBufferMemoryInfo>]) -> Result {
    infos
        .iter()
        .try_for_each(|info| bind_buffer_memory(device, info.buffer.get()?, info.memory.get()?, info.memory_offset))
}

pub(crate) fn get_buffer_device_address(device: &Device, info: &Given<vk::BufferDeviceAddressInfo>) -> Result<u64> {
    Ok(device.engine.address(info.buffer.get()?.bound()?)?)
}

pub(crate) struct BufferView(pub Descriptor);

impl Object for BufferView {}

pub(crate) fn create_buffer_view(_: &Device, info: &Given<vk::BufferViewCreateInfo>) -> Result<vk::BufferView> {
    let range = info.buffer.get()?.range(info.offset, info.range)?;
    Ok(objects::create(BufferView(Descriptor::TexelBuffer(range, convert::format(info.format)?))))
}
