//! What the device can do with each format.

use super::PhysicalDevice;
use crate::failure::Result;
use crate::ffi::{Given, Output};
use crate::generated::tables::FORMATS;
use ash::vk::{self, FormatFeatureFlags2 as F, ImageUsageFlags as Usage};
use spirvkit_device::limits::MAX_RESOURCE_BYTES;
use spirvkit_exec::{Encoding, TexelFormat};
use spirvkit_profile::{Feature, Profile, Property};

/// What the registry says of a format.
pub(crate) struct FormatRow {
    pub format: vk::Format,
    pub channels: u8,
    /// Whether its channels are fields of one integer.
    pub is_packed: bool,
    /// Whether a shader can declare it for a storage image.
    pub has_spirv_name: bool,
}

/// What can be done with a format in images, of either tiling, and in buffers.
#[derive(Clone, Copy, Default)]
struct Support {
    image: F,
    buffer: F,
}

fn flags_if(condition: bool, flags: F) -> F {
    if condition { flags } else { F::empty() }
}

fn support(profile: &Profile, format: vk::Format) -> Support {
    let row = FORMATS.iter().find(|row| row.format == format);
    let Some((row, format)) = row.zip(TexelFormat::from_number(format.as_raw() as u32)) else {
        return Support::default();
    };
    let transfer = F::TRANSFER_SRC | F::TRANSFER_DST;
    let sampled =
        F::SAMPLED_IMAGE | F::BLIT_SRC | transfer | flags_if(!format.is_integer(), F::SAMPLED_IMAGE_FILTER_LINEAR);
    if format.is_compressed() {
        return Support {
            image: flags_if(profile.has_feature(Feature::textureCompressionBC), sampled),
            buffer: F::empty(),
        };
    } else if format.depth().is_some() || format.stencil().is_some() {
        let comparison = flags_if(format.depth().is_some(), F::SAMPLED_IMAGE_DEPTH_COMPARISON);
        return Support { image: sampled | comparison | F::DEPTH_STENCIL_ATTACHMENT | F::BLIT_DST, buffer: F::empty() };
    }

    let is_scaled = matches!(format.encoding(), Encoding::Uscaled | Encoding::Sscaled);
    let is_plain_number = !is_scaled && format.encoding() != Encoding::Srgb;
    let unformatted = F::STORAGE_READ_WITHOUT_FORMAT | F::STORAGE_WRITE_WITHOUT_FORMAT;
    let has_atomics = match format {
        TexelFormat::R32Uint | TexelFormat::R32Sint | TexelFormat::R32Float => true,
        TexelFormat::R64Uint | TexelFormat::R64Sint => profile.has_feature(Feature::shaderImageInt64Atomics),
        _ => false,
    };
    // A shader can also store to four bytes in any order, if it does not declare the format.
    let is_four_bytes = format.name().matches('8').count() == 4 && is_plain_number;
    let is_storable = if format.is_wide() { has_atomics } else { row.has_spirv_name || is_four_bytes };
    let mut image = flags_if(is_storable, F::STORAGE_IMAGE | unformatted | transfer);
    image |= flags_if(has_atomics, F::STORAGE_IMAGE_ATOMIC);
    let mut buffer = flags_if(is_storable, F::STORAGE_TEXEL_BUFFER | unformatted);
    buffer |= flags_if(has_atomics, F::STORAGE_TEXEL_BUFFER_ATOMIC);
    buffer |= flags_if(format.encoding() != Encoding::Srgb, F::VERTEX_BUFFER);
    buffer |= flags_if(crate::rays::is_vertex_format(format), F::ACCELERATION_STRUCTURE_VERTEX_BUFFER_KHR);

    // As on GPUs, scaled numbers are only for vertices, and three separate channels are not drawn to.
    if format.is_bindable() && !format.is_wide() && !is_scaled {
        let is_target = (row.channels != 3 || row.is_packed) && row.format != vk::Format::E5B9G9R9_UFLOAT_PACK32;
        let blend = flags_if(!format.is_integer(), F::COLOR_ATTACHMENT_BLEND);
        image |= sampled | flags_if(is_target, F::COLOR_ATTACHMENT | F::BLIT_DST | blend);
        buffer |= flags_if(is_plain_number, F::UNIFORM_TEXEL_BUFFER);
    }
    Support { image, buffer }
}

pub(crate) fn get_physical_device_format_properties(
    device: &PhysicalDevice,
    format: vk::Format,
) -> Result<vk::FormatProperties> {
    let Support { image, buffer } = support(&device.profile, format);
    // The older flags are the lowest 31 of the newer.
    let older = |flags: F| vk::FormatFeatureFlags::from_raw(flags.as_raw() as u32 & (u32::MAX >> 1));
    Ok(vk::FormatProperties {
        linear_tiling_features: older(image),
        optimal_tiling_features: older(image),
        buffer_features: older(buffer),
    })
}

pub(crate) fn get_physical_device_format_properties2(
    device: &PhysicalDevice,
    format: vk::Format,
    mut output: Output,
) -> Result {
    let older = get_physical_device_format_properties(device, format)?;
    let Support { image, buffer } = support(&device.profile, format);
    output.fill(|it: &mut vk::FormatProperties2| it.format_properties = older);
    output.fill(|it: &mut vk::FormatProperties3| {
        *it = it.linear_tiling_features(image).optimal_tiling_features(image).buffer_features(buffer);
    });
    Ok(())
}

/// Each use of an image, with the features of which its format needs one.
const NEEDS: [(Usage, F); 7] = [
    (Usage::TRANSFER_SRC, F::TRANSFER_SRC),
    (Usage::TRANSFER_DST, F::TRANSFER_DST),
    (Usage::SAMPLED, F::SAMPLED_IMAGE),
    (Usage::STORAGE, F::STORAGE_IMAGE),
    (Usage::COLOR_ATTACHMENT, F::COLOR_ATTACHMENT),
    (Usage::DEPTH_STENCIL_ATTACHMENT, F::DEPTH_STENCIL_ATTACHMENT),
    (Usage::INPUT_ATTACHMENT, ATTACHMENT),
];
const ATTACHMENT: F = F::from_raw(F::COLOR_ATTACHMENT.as_raw() | F::DEPTH_STENCIL_ATTACHMENT.as_raw());

pub(crate) fn get_physical_device_image_format_properties(
    device: &PhysicalDevice,
    format: vk::Format,
    ty: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: Usage,
    flags: vk::ImageCreateFlags,
) -> Result<vk::ImageFormatProperties> {
    use vk::ImageCreateFlags as Create;
    let features = support(&device.profile, format).image;
    // With extended usage, the views that serve each use may have other formats.
    let serves_usage = flags.contains(Create::EXTENDED_USAGE)
        || NEEDS.iter().all(|&(own, needed)| !usage.contains(own) || features.intersects(needed));
    let is_special = flags
        .intersects(Create::SPARSE_BINDING | Create::SPARSE_RESIDENCY | Create::SPARSE_ALIASED | Create::PROTECTED);
    let is_deep_depth = ty == vk::ImageType::TYPE_3D && features.contains(F::DEPTH_STENCIL_ATTACHMENT);
    if features.is_empty() || !serves_usage || is_special || is_deep_depth {
        return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED.into());
    }

    let limit = |property| device.profile.limit(property) as u32;
    let is_cube = flags.contains(Create::CUBE_COMPATIBLE);
    let (width, axes) = match ty {
        vk::ImageType::TYPE_1D => (limit(Property::maxImageDimension1D), 1),
        vk::ImageType::TYPE_2D if is_cube => (limit(Property::maxImageDimensionCube), 2),
        vk::ImageType::TYPE_2D => (limit(Property::maxImageDimension2D), 2),
        _ => (limit(Property::maxImageDimension3D), 3),
    };
    let [height, depth] = [2, 3].map(|axis| if axes >= axis { width } else { 1 });
    let has_samples = axes == 2 && !is_cube && tiling == vk::ImageTiling::OPTIMAL && features.intersects(ATTACHMENT);
    let has_samples = has_samples && (!usage.contains(Usage::STORAGE) || limit(Property::storageImageSampleCounts) > 1);
    Ok(vk::ImageFormatProperties {
        max_extent: vk::Extent3D { width, height, depth },
        max_mip_levels: width.max(1).ilog2() + 1,
        max_array_layers: if axes == 3 { 1 } else { limit(Property::maxImageArrayLayers) },
        sample_counts: vk::SampleCountFlags::from_raw(if has_samples {
            limit(Property::framebufferColorSampleCounts)
        } else {
            1
        }),
        max_resource_size: MAX_RESOURCE_BYTES,
    })
}

pub(crate) fn get_physical_device_image_format_properties2(
    device: &PhysicalDevice,
    info: &Given<vk::PhysicalDeviceImageFormatInfo2>,
    mut output: Output,
) -> Result {
    output.fill(|it: &mut vk::ImageFormatProperties2| *it = Default::default());
    output.fill(|it: &mut vk::ExternalImageFormatProperties| *it = Default::default());
    if info.next::<vk::PhysicalDeviceExternalImageFormatInfo>().is_some_and(|external| !external.handle_type.is_empty())
    {
        return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED.into());
    }
    let properties =
        get_physical_device_image_format_properties(device, info.format, info.ty, info.tiling, info.usage, info.flags)?;
    output.fill(|it: &mut vk::ImageFormatProperties2| it.image_format_properties = properties);
    Ok(())
}
