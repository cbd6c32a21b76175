//! The questions about a physical device, apart from those about formats.

use super::PhysicalDevice;
use crate::convert::characters;
use crate::failure::Result;
use crate::ffi::{Given, Listing, Output};
use crate::generated::tables::{DEVICE_EXTENSIONS, fill_limits, fill_properties};
use crate::instance::list_extensions;
use crate::memory::{HEAP_BYTES, MEMORY_TYPES};
use ash::vk;
use spirvkit_profile::{ApiVersion, Profile, Property, PropertyValue};
use std::ffi::CStr;
use std::sync::atomic::Ordering;

const NAME: &str = "spirvkit";
const VERSION: &str = env!("CARGO_PKG_VERSION");
/// It identifies the device, the driver, and the format of their caches and serialised structures.
pub(crate) const UUID: [u8; vk::UUID_SIZE] = *b"spirvkit-vulkan1";
/// Khronos has given the driver no ids. These are none of any vendor, for which programs would have workarounds.
pub(crate) const VENDOR_AND_DEVICE: [u32; 2] = [0, 0];

/// A type that the members of structs of properties have.
pub(crate) trait Number {
    fn of(profile: &Profile, property: Property) -> Self;
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Number for $ty {
            fn of(profile: &Profile, property: Property) -> Self {
                match profile.listed(property) {
                    Some(PropertyValue::Integer(value)) => value as Self,
                    Some(PropertyValue::Real(value)) => value as Self,
                    None => 0 as Self,
                }
            }
        }
    )*};
}
numbers!(i32, u32, u64, usize, f32);

impl<T: Number + Default, const N: usize> Number for [T; N] {
    fn of(profile: &Profile, property: Property) -> Self {
        let mut components = property.components();
        std::array::from_fn(|_| components.next().map(|component| T::of(profile, component)).unwrap_or_default())
    }
}

/// The value of a property, for the generated code.
pub(crate) fn value<T: Number>(profile: &Profile, property: Property) -> T {
    T::of(profile, property)
}

pub(crate) fn get_physical_device_features(device: &PhysicalDevice) -> Result<vk::PhysicalDeviceFeatures> {
    Ok(Output::core_features(|feature| device.profile.has_feature(feature)))
}

pub(crate) fn get_physical_device_features2(device: &PhysicalDevice, mut output: Output) -> Result {
    output.fill_features(|feature| device.profile.has_feature(feature));
    Ok(())
}

pub(crate) fn get_physical_device_properties(device: &PhysicalDevice) -> Result<vk::PhysicalDeviceProperties> {
    let ApiVersion { major, minor } = device.profile.api_version;
    let mut parts = VERSION.split('.').map(|part| part.parse().unwrap_or(0));
    let [own_major, own_minor, own_patch] = std::array::from_fn(|_| parts.next().unwrap_or(0));
    let mut properties = vk::PhysicalDeviceProperties {
        api_version: vk::make_api_version(0, major.into(), minor.into(), vk::HEADER_VERSION),
        driver_version: vk::make_api_version(0, own_major, own_minor, own_patch),
        vendor_id: VENDOR_AND_DEVICE[0],
        device_id: VENDOR_AND_DEVICE[1],
        device_type: vk::PhysicalDeviceType::CPU,
        device_name: characters(&device.profile.name),
        pipeline_cache_uuid: UUID,
        ..Default::default()
    };
    fill_limits(&mut properties.limits, &device.profile);
    Ok(properties)
}

pub(crate) fn get_physical_device_properties2(device: &PhysicalDevice, mut output: Output) -> Result {
    let properties = get_physical_device_properties(device)?;
    output.fill(|it: &mut vk::PhysicalDeviceProperties2| it.properties = properties);
    fill_properties(&mut output, &device.profile);

    // Each of these properties is in two structs: its own, and that of a version of Vulkan. A conformance version of
    // zero says that the driver is not conformant.
    macro_rules! identify {
        ($($ty:ident)* => $members:tt) => { $(identify!($ty $members);)* };
        ($ty:ident { $($member:ident: $value:expr),* }) => { output.fill(|it: &mut vk::$ty| { $(it.$member = $value;)* }) };
    }
    identify!(PhysicalDeviceIDProperties PhysicalDeviceVulkan11Properties => {
        device_uuid: UUID, driver_uuid: UUID, device_luid: [0; vk::LUID_SIZE]
    });
    identify!(PhysicalDeviceDriverProperties PhysicalDeviceVulkan12Properties => {
        driver_name: characters(NAME), driver_info: characters(VERSION), conformance_version: Default::default()
    });
    Ok(())
}

pub(crate) fn enumerate_device_extension_properties(
    device: &PhysicalDevice,
    layer: &CStr,
    listing: Listing<vk::ExtensionProperties>,
) -> Result {
    let offered = DEVICE_EXTENSIONS.iter().filter(|&&(extension, _)| device.profile.has_extension(extension));
    list_extensions(layer, offered.map(|&(extension, revision)| (extension.name(), revision)), listing)
}

fn queue_family() -> vk::QueueFamilyProperties {
    vk::QueueFamilyProperties {
        queue_flags: vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER,
        queue_count: 1,
        timestamp_valid_bits: u64::BITS,
        min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
    }
}

pub(crate) fn get_physical_device_queue_family_properties(
    _: &PhysicalDevice,
    listing: Listing<vk::QueueFamilyProperties>,
) -> Result {
    listing.give(&[queue_family()])
}

pub(crate) fn get_physical_device_queue_family_properties2(
    _: &PhysicalDevice,
    listing: Listing<vk::QueueFamilyProperties2>,
) -> Result {
    listing.give_tagged(&[vk::QueueFamilyProperties2::default().queue_family_properties(queue_family())])
}

pub(crate) fn get_physical_device_memory_properties(_: &PhysicalDevice) -> Result<vk::PhysicalDeviceMemoryProperties> {
    let heap = vk::MemoryHeap { size: HEAP_BYTES, flags: vk::MemoryHeapFlags::DEVICE_LOCAL };
    let types = MEMORY_TYPES.map(|property_flags| vk::MemoryType { property_flags, heap_index: 0 });
    Ok(vk::PhysicalDeviceMemoryProperties::default().memory_heaps(&[heap]).memory_types(&types))
}

pub(crate) fn get_physical_device_memory_properties2(device: &PhysicalDevice, mut output: Output) -> Result {
    let properties = get_physical_device_memory_properties(device)?;
    output.fill(|it: &mut vk::PhysicalDeviceMemoryProperties2| it.memory_properties = properties);
    output.fill(|budget: &mut vk::PhysicalDeviceMemoryBudgetPropertiesEXT| {
        *budget = Default::default();
        budget.heap_budget[0] = HEAP_BYTES;
        budget.heap_usage[0] = device.heap_usage.load(Ordering::Relaxed);
    });
    Ok(())
}

pub(crate) fn get_physical_device_tool_properties(
    _: &PhysicalDevice,
    listing: Listing<vk::PhysicalDeviceToolProperties>,
) -> Result {
    listing.give_tagged(&[vk::PhysicalDeviceToolProperties {
        name: characters(NAME),
        version: characters(VERSION),
        purposes: vk::ToolPurposeFlags::VALIDATION,
        description: characters("Runs shaders on the CPU, and reports their undefined behaviour"),
        ..Default::default()
    }])
}

pub(crate) fn get_physical_device_cooperative_matrix_properties(
    device: &PhysicalDevice,
    listing: Listing<vk::CooperativeMatrixPropertiesKHR>,
) -> Result {
    let products = device.profile.matrix_products.iter().flatten().map(|product| {
        let [m_size, n_size, k_size] = product.sizes;
        let [a_type, b_type, c_type, result_type] =
            product.components.map(|it| vk::ComponentTypeKHR::from_raw(it.0 as i32));
        let scope = vk::ScopeKHR::SUBGROUP;
        vk::CooperativeMatrixPropertiesKHR {
            m_size,
            n_size,
            k_size,
            a_type,
            b_type,
            c_type,
            result_type,
            scope,
            ..Default::default()
        }
    });
    listing.give_tagged(&products.collect::<Vec<_>>())
}

/// Nothing can be shared with other APIs or processes, which is what a struct of zeros says.
macro_rules! nothing_external {
    ($($function:ident($info:ident) -> $properties:ident;)*) => {$(
        pub(crate) fn $function(_: &PhysicalDevice, _: &Given<vk::$info>, mut output: Output) -> Result {
            output.fill(|it: &mut vk::$properties| *it = Default::default());
            Ok(())
        }
    )*};
}

nothing_external! {
    get_physical_device_external_buffer_properties(PhysicalDeviceExternalBufferInfo) -> ExternalBufferProperties;
    get_physical_device_external_fence_properties(PhysicalDeviceExternalFenceInfo) -> ExternalFenceProperties;
    get_physical_device_external_semaphore_properties(PhysicalDeviceExternalSemaphoreInfo) -> ExternalSemaphoreProperties;
}
