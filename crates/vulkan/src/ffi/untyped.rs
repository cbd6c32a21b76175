//! The commands with a pointer whose meaning depends on another parameter. Each reads it, and calls safe code.

use super::{Given, bytes, slice};
use crate::commands::{Recorder, binding};
use crate::descriptors::layouts::PipelineLayout;
use crate::descriptors::sets::Set;
use crate::descriptors::templates::Template;
use crate::descriptors::writes::{Payload, Write};
use crate::device::Device;
use crate::failure::Result;
use crate::rays;
use ash::vk;
use std::ffi::c_void;
use std::sync::Arc;

/// The descriptors of one entry of a template.
///
/// # Safety
///
/// `data` is laid out as `entry` says, with elements of the type `T`.
unsafe fn gather<T>(entry: &vk::DescriptorUpdateTemplateEntry, data: *const c_void) -> Vec<T> {
    let offsets = (0..entry.descriptor_count as usize).map(|index| entry.offset + index * entry.stride);
    // SAFETY: The caller vouches for it.
    offsets.map(|offset| unsafe { data.byte_add(offset).cast::<T>().read_unaligned() }).collect()
}

/// # Safety
///
/// `data` is laid out as `template` says, and lasts for `'a`.
unsafe fn writes<'a>(template: &Template, data: *const c_void) -> Result<Vec<Write<'a>>> {
    let write = |entry: &vk::DescriptorUpdateTemplateEntry| {
        // SAFETY: The type of the descriptors says what the elements are.
        let payload = unsafe {
            match Payload::of(entry.descriptor_type)? {
                Payload::Images(_) => Payload::Images(gather(entry, data).into()),
                Payload::Buffers(_) => Payload::Buffers(gather(entry, data).into()),
                Payload::TexelBuffers(_) => Payload::TexelBuffers(gather(entry, data).into()),
                Payload::Structures(_) => Payload::Structures(gather(entry, data).into()),
                Payload::Bytes(_) => Payload::Bytes(bytes(data.byte_add(entry.offset), entry.descriptor_count)),
            }
        };
        Ok(Write { binding: entry.dst_binding, element: entry.dst_array_element, payload })
    };
    template.entries.iter().map(write).collect()
}

/// # Safety
///
/// `data` is laid out as `template` says.
pub(crate) unsafe fn update_descriptor_set_with_template(
    _: &Device,
    set: Arc<Set>,
    template: Arc<Template>,
    data: *const c_void,
) -> Result {
    // SAFETY: The caller vouches for it.
    unsafe { writes(&template, data) }?.iter().try_for_each(|write| set.write(write))
}

/// # Safety
///
/// `data` is laid out as `template` says.
pub(crate) unsafe fn cmd_push_descriptor_set_with_template(
    recorder: &mut Recorder,
    template: Arc<Template>,
    layout: Arc<PipelineLayout>,
    set: u32,
    data: *const c_void,
) -> Result {
    // SAFETY: The caller vouches for it.
    binding::push_descriptors(recorder, template.bind_point, &layout, set, &unsafe { writes(&template, data) }?)
}

/// # Safety
///
/// Each of `ranges` is an array with an element for each geometry of its build.
pub(crate) unsafe fn cmd_build_acceleration_structures(
    recorder: &mut Recorder,
    builds: &[Given<vk::AccelerationStructureBuildGeometryInfoKHR>],
    ranges: &[*const vk::AccelerationStructureBuildRangeInfoKHR],
) -> Result {
    builds.iter().zip(ranges).try_for_each(|(build, &ranges)| {
        // SAFETY: The caller vouches for it.
        rays::record_build(recorder, build, unsafe { slice(ranges, build.geometry_count) })
    })
}
