//! Instances, each of which has one physical device.

use crate::convert::characters;
use crate::failure::{Failure, Result};
use crate::ffi::{Given, Listing};
use crate::generated::tables::INSTANCE_EXTENSIONS;
use crate::objects::{self, Object};
use crate::physical::PhysicalDevice;
use ash::vk;
use spirvkit_profile::ApiVersion;
use std::ffi::CStr;

pub(crate) struct Instance {
    physical_device: vk::PhysicalDevice,
}

impl Object for Instance {}

impl Drop for Instance {
    fn drop(&mut self) {
        objects::forget(self.physical_device);
    }
}

pub(crate) fn enumerate_instance_version() -> Result<u32> {
    Ok(vk::HEADER_VERSION_COMPLETE)
}

/// Answers a question for the extensions of a `layer`, or of the driver if that is empty.
pub(crate) fn list_extensions<'a>(
    layer: &CStr,
    extensions: impl Iterator<Item = (&'a str, u32)>,
    listing: Listing<vk::ExtensionProperties>,
) -> Result {
    if !layer.is_empty() {
        return Err(vk::Result::ERROR_LAYER_NOT_PRESENT.into());
    }
    let describe = |(name, spec_version)| vk::ExtensionProperties { extension_name: characters(name), spec_version };
    listing.give(&extensions.map(describe).collect::<Vec<_>>())
}

pub(crate) fn enumerate_instance_extension_properties(
    layer: &CStr,
    listing: Listing<vk::ExtensionProperties>,
) -> Result {
    list_extensions(layer, INSTANCE_EXTENSIONS.iter().copied(), listing)
}

/// The failure for enabling an extension that is not advertised.
pub(crate) fn missing_extension(name: &CStr) -> Failure {
    Failure::unsupported(format_args!("the extension {name:?}")).with_code(vk::Result::ERROR_EXTENSION_NOT_PRESENT)
}

pub(crate) fn create_instance(info: &Given<vk::InstanceCreateInfo>) -> Result<vk::Instance> {
    let is_missing = |name: &&CStr| INSTANCE_EXTENSIONS.iter().all(|(own, _)| own.as_bytes() != name.to_bytes());
    if let Some(name) = info.enabled_extension_names().into_iter().find(is_missing) {
        return Err(missing_extension(name));
    }
    let asked = info.application_info().map_or(0, |application| application.api_version);
    let physical_device = PhysicalDevice::new(ApiVersion::from_packed(asked).max(ApiVersion::V1_0))?;
    Ok(objects::create(Instance { physical_device: objects::create(physical_device) }))
}

pub(crate) fn enumerate_physical_devices(instance: &Instance, listing: Listing<vk::PhysicalDevice>) -> Result {
    listing.give(&[instance.physical_device])
}

pub(crate) fn enumerate_physical_device_groups(
    instance: &Instance,
    listing: Listing<vk::PhysicalDeviceGroupProperties>,
) -> Result {
    listing.give_tagged(&[vk::PhysicalDeviceGroupProperties::default().physical_devices(&[instance.physical_device])])
}
