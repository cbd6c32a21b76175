//! The driver's side of the loader's interface: three exported functions, and the look-up of all the others.

use super::text;
use crate::device::Device;
use crate::failure::Result;
use crate::generated::commands::ENTRY_POINTS;
use crate::instance::Instance;
use ash::vk;
use spirvkit_profile::{ApiVersion, DeviceExtension};
use std::ffi::{CStr, c_char};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// From version 5 on, the loader checks the version of Vulkan that the program asks for.
const INTERFACE_VERSIONS: RangeInclusive<u32> = 5..=6;

/// What the first parameter of a command belongs to.
#[derive(PartialEq, Eq)]
pub(crate) enum Level {
    Instance,
    PhysicalDevice,
    Device,
}

/// What gives a program a command under one of its names.
pub(crate) enum Provider {
    Core(ApiVersion),
    Extension(DeviceExtension),
    /// An extension of the instance, which the loader keeps track of.
    Instance,
}

pub(crate) struct EntryPoint {
    name: &'static str,
    level: Level,
    providers: &'static [Provider],
    function: unsafe extern "system" fn(),
}

impl EntryPoint {
    /// # Safety
    ///
    /// `function` is a function with the signature of the command `name`.
    pub(crate) const unsafe fn new(
        name: &'static str,
        level: Level,
        providers: &'static [Provider],
        function: *const (),
    ) -> Self {
        // SAFETY: It is a function, which the program casts back before it calls it.
        let function = unsafe { std::mem::transmute::<*const (), unsafe extern "system" fn()>(function) };
        Self { name, level, providers, function }
    }

    fn named(name: &CStr) -> Option<&'static Self> {
        ENTRY_POINTS
            .binary_search_by_key(&name.to_bytes(), |it| it.name.as_bytes())
            .ok()
            .map(|index| &ENTRY_POINTS[index])
    }
}

pub(crate) fn get_instance_proc_addr(_: Option<Arc<Instance>>, name: &CStr) -> Result<vk::PFN_vkVoidFunction> {
    Ok(EntryPoint::named(name).map(|entry| entry.function))
}

pub(crate) fn get_device_proc_addr(device: &Device, name: &CStr) -> Result<vk::PFN_vkVoidFunction> {
    let is_enabled = |provider: &Provider| match *provider {
        Provider::Core(version) => version <= device.physical.profile.api_version,
        Provider::Extension(extension) => device.enabled.has_extension(extension),
        Provider::Instance => true,
    };
    let entry = EntryPoint::named(name).filter(|it| it.level == Level::Device && it.providers.iter().any(is_enabled));
    Ok(entry.map(|entry| entry.function))
}

/// # Safety
///
/// `version` points to the newest version of the interface that the loader has.
#[unsafe(export_name = "vk_icdNegotiateLoaderICDInterfaceVersion")]
unsafe extern "system" fn negotiate_version(version: *mut u32) -> vk::Result {
    // SAFETY: The loader vouches for it.
    match unsafe { version.as_mut() } {
        Some(version) if *version >= *INTERFACE_VERSIONS.start() => {
            *version = (*version).min(*INTERFACE_VERSIONS.end());
            vk::Result::SUCCESS
        }
        _ => vk::Result::ERROR_INCOMPATIBLE_DRIVER,
    }
}

/// # Safety
///
/// `name` is a C string.
#[unsafe(export_name = "vk_icdGetInstanceProcAddr")]
unsafe extern "system" fn find_function(_: vk::Instance, name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: The loader vouches for it.
    EntryPoint::named(unsafe { text(name) }).map(|entry| entry.function)
}

/// # Safety
///
/// `name` is a C string.
#[unsafe(export_name = "vk_icdGetPhysicalDeviceProcAddr")]
unsafe extern "system" fn find_physical_device_function(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: The loader vouches for it.
    EntryPoint::named(unsafe { text(name) }).filter(|it| it.level == Level::PhysicalDevice).map(|entry| entry.function)
}
