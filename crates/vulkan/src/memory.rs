//! Device memory. All of it is the host's own, and all of it is coherent.

use crate::device::Device;
use crate::failure::{Failure, Result, require};
use crate::ffi::{Given, Output};
use crate::objects::{self, Object};
use ash::vk::{self, MemoryPropertyFlags as Flags};
use spirvkit_device::Memory;
use spirvkit_device::limits::{MAX_MEMORY_BYTES, MEMORY_ALIGNMENT};
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// The size of the one heap. Pages take no room until they are written.
pub(crate) const HEAP_BYTES: u64 = MAX_MEMORY_BYTES;

/// Allocators map all memory that can be mapped, after which the device cannot tell when a compressed texture in it
/// changes. So the first type, which they prefer for textures, cannot be mapped.
pub(crate) const MEMORY_TYPES: [Flags; 2] = [
    Flags::DEVICE_LOCAL,
    Flags::from_raw(
        Flags::DEVICE_LOCAL.as_raw()
            | Flags::HOST_VISIBLE.as_raw()
            | Flags::HOST_COHERENT.as_raw()
            | Flags::HOST_CACHED.as_raw(),
    ),
];

pub(crate) struct Allocation {
    pub memory: Memory,
    heap_usage: Arc<AtomicU64>,
}

impl Object for Allocation {}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.heap_usage.fetch_sub(self.memory.size(), Ordering::Relaxed);
    }
}

pub(crate) fn allocate_memory(device: &Device, info: &Given<vk::MemoryAllocateInfo>) -> Result<vk::DeviceMemory> {
    let size = info.allocation_size;
    let heap_usage = device.physical.heap_usage.clone();
    require!(
        (info.memory_type_index as usize) < MEMORY_TYPES.len(),
        "there is no memory type {}",
        info.memory_type_index
    );
    let memory = Memory::new(size)?;
    let used = heap_usage.fetch_add(size, Ordering::Relaxed);
    let allocation = Allocation { memory, heap_usage };
    if used + size > HEAP_BYTES {
        return Err(Failure::out_of_memory(format_args!(
            "{size} bytes do not fit in a heap of {HEAP_BYTES} that holds {used}"
        )));
    }
    Ok(objects::create(allocation))
}

pub(crate) fn map_memory(
    _: &Device,
    allocation: Arc<Allocation>,
    offset: u64,
    size: u64,
    _: vk::MemoryMapFlags,
) -> Result<*mut c_void> {
    let whole = allocation.memory.size();
    let fits = offset < whole && (size == vk::WHOLE_SIZE || size <= whole - offset);
    require!(fits, "{size} bytes at {offset} are outside a memory of {whole}");
    Ok(allocation.memory.map().wrapping_add(offset as usize).cast())
}

pub(crate) fn get_device_memory_commitment(_: &Device, allocation: Arc<Allocation>) -> Result<u64> {
    Ok(allocation.memory.size())
}

/// What a buffer or an image of `size` bytes needs.
pub(crate) fn requirements(size: u64) -> vk::MemoryRequirements {
    vk::MemoryRequirements { size, alignment: MEMORY_ALIGNMENT, memory_type_bits: (1 << MEMORY_TYPES.len()) - 1 }
}

/// Answers with [`requirements`].
pub(crate) fn give_requirements(size: u64, mut output: Output) -> Result {
    output.fill(|it: &mut vk::MemoryRequirements2| it.memory_requirements = requirements(size));
    output.fill(|it: &mut vk::MemoryDedicatedRequirements| *it = Default::default());
    Ok(())
}
