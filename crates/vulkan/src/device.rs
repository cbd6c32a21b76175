//! Logical devices: what the program has enabled, and the state that all their objects share.

use crate::failure::{Failure, Result};
use crate::ffi::Given;
use crate::instance::missing_extension;
use crate::objects::{self, Object, Resolve};
use crate::physical::PhysicalDevice;
use crate::queue::Queue;
use crate::rays::Structures;
use crate::reports;
use crate::sync::Progress;
use ash::vk;
use spirvkit_exec::Options;
use spirvkit_profile::{DeviceExtension, Feature, Profile, Property};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// The object of a `VkDevice`, and also of its one `VkQueue`.
pub(crate) struct Device {
    pub physical: PhysicalDevice,
    /// The version, the extensions and the features that the program has enabled, with the device's limits.
    pub enabled: Profile,
    /// How its shaders run.
    pub options: Options,
    /// What carries out its commands.
    pub engine: spirvkit_device::Device,
    pub queue: Queue,
    pub progress: Progress,
    pub structures: Structures,
    /// When its timestamps were zero.
    pub epoch: Instant,
    queue_handle: OnceLock<vk::Queue>,
}

impl Object for Device {}

fn enable(physical: &PhysicalDevice, info: &Given<vk::DeviceCreateInfo>) -> Result<Profile> {
    let offered = &physical.profile;
    let mut enabled = Profile::new("the device as the program has created it", offered.api_version.min(physical.asked));
    for name in info.enabled_extension_names() {
        let extension = name.to_str().ok().and_then(DeviceExtension::from_name).filter(|&it| offered.has_extension(it));
        enabled.add_extension(extension.ok_or_else(|| missing_extension(name))?);
    }
    for feature in info.features() {
        if !offered.has_feature(feature) {
            return Err(Failure::lacking(feature.name()));
        }
        enabled.add_feature(feature);
    }
    offered.properties().for_each(|(property, value)| enabled.set(property, value));
    enabled.matrix_products = offered.matrix_products.clone();
    Ok(enabled)
}

pub(crate) fn create_device(physical: &PhysicalDevice, info: &Given<vk::DeviceCreateInfo>) -> Result<vk::Device> {
    if info.queue_create_infos().iter().any(|queues| queues.queue_family_index != 0 || queues.queue_count > 1) {
        return Err(Failure::unsupported("a second queue").with_code(vk::Result::ERROR_INITIALIZATION_FAILED));
    }
    let enabled = enable(physical, info)?;
    let mut options = reports::settings()?.shader_options();
    options.subgroup_size = enabled.limit(Property::subgroupSize) as u32;
    // The older `robustBufferAccess` lets an overrun read or change anything in the buffer, so that stays an error.
    options.robust |= enabled.has_feature(Feature::robustBufferAccess2);
    options.robust_images =
        [Feature::robustImageAccess, Feature::robustImageAccess2].map(|it| enabled.has_feature(it)).contains(&true);
    let device = Arc::new(Device {
        physical: physical.clone(),
        enabled,
        options,
        engine: spirvkit_device::Device::new(),
        queue: Queue::default(),
        progress: Progress::default(),
        structures: Structures::default(),
        epoch: Instant::now(),
        queue_handle: OnceLock::new(),
    });
    device.queue_handle.get_or_init(|| objects::create(device.clone()));
    reports::count(|totals| totals.devices += 1);
    reports::flush();
    Ok(objects::create(device))
}

pub(crate) fn destroy_device(handle: vk::Device) -> Result {
    if let Some(device) = handle.get_optional()? {
        device.queue_handle.get().copied().into_iter().for_each(objects::forget);
        objects::forget(handle);
        reports::flush();
    }
    Ok(())
}

pub(crate) fn get_device_queue(device: &Device, family: u32, index: u32) -> Result<vk::Queue> {
    let handle = device.queue_handle.get().filter(|_| family == 0 && index == 0);
    handle.copied().ok_or_else(|| Failure::unsupported("a second queue"))
}

pub(crate) fn get_device_queue2(device: &Device, info: &Given<vk::DeviceQueueInfo2>) -> Result<vk::Queue> {
    get_device_queue(device, info.queue_family_index, info.queue_index)
}

pub(crate) fn get_device_group_peer_memory_features(
    _: &Device,
    _heap: u32,
    _local: u32,
    _remote: u32,
) -> Result<vk::PeerMemoryFeatureFlags> {
    use vk::PeerMemoryFeatureFlags as F;
    Ok(F::COPY_SRC | F::COPY_DST | F::GENERIC_SRC | F::GENERIC_DST)
}
