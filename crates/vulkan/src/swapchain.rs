//! Surfaces and swapchains. Every surface is headless and has whatever size its swapchain has. Presenting an image
//! saves it as a PNG if the settings ask for that, and frees it at once.

use crate::commands::Command;
use crate::convert;
use crate::device::Device;
use crate::failure::{Failure, Result, require};
use crate::ffi::{Given, Listing, Output};
use crate::files;
use crate::image::Image;
use crate::objects::{self, Object, Resolve};
use crate::physical::PhysicalDevice;
use crate::reports;
use crate::sync::{Flag, Semaphore};
use ash::vk::{self, Format, ImageUsageFlags as Usage};
use parking_lot::Mutex;
use spirvkit_amber::Picture;
use spirvkit_device::Texture;
use spirvkit_profile::Property;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

const FORMATS: [Format; 6] = [
    Format::B8G8R8A8_SRGB,
    Format::B8G8R8A8_UNORM,
    Format::R8G8B8A8_SRGB,
    Format::R8G8B8A8_UNORM,
    Format::A2B10G10R10_UNORM_PACK32,
    Format::R16G16B16A16_SFLOAT,
];
const MAX_IMAGES: u32 = 16;
const LOCAL: vk::DeviceGroupPresentModeFlagsKHR = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;

/// The frames that the process has presented, on all its swapchains.
static FRAMES: AtomicU64 = AtomicU64::new(0);

pub(crate) fn get_physical_device_surface_support(_: &PhysicalDevice, _queue_family: u32) -> Result<vk::Bool32> {
    Ok(vk::TRUE)
}

pub(crate) fn get_physical_device_surface_capabilities(device: &PhysicalDevice) -> Result<vk::SurfaceCapabilitiesKHR> {
    let square = |side| vk::Extent2D { width: side, height: side };
    Ok(vk::SurfaceCapabilitiesKHR {
        min_image_count: 2,
        max_image_count: MAX_IMAGES,
        current_extent: square(u32::MAX),
        min_image_extent: square(1),
        max_image_extent: square(device.profile.limit(Property::maxImageDimension2D) as u32),
        max_image_array_layers: 1,
        supported_transforms: vk::SurfaceTransformFlagsKHR::IDENTITY,
        current_transform: vk::SurfaceTransformFlagsKHR::IDENTITY,
        supported_composite_alpha: vk::CompositeAlphaFlagsKHR::OPAQUE,
        supported_usage_flags: Usage::COLOR_ATTACHMENT
            | Usage::INPUT_ATTACHMENT
            | Usage::SAMPLED
            | Usage::STORAGE
            | Usage::TRANSFER_SRC
            | Usage::TRANSFER_DST,
    })
}

pub(crate) fn get_physical_device_surface_capabilities2(device: &PhysicalDevice, mut output: Output) -> Result {
    let capabilities = get_physical_device_surface_capabilities(device)?;
    output.fill(|it: &mut vk::SurfaceCapabilities2KHR| it.surface_capabilities = capabilities);
    Ok(())
}

fn surface_formats() -> [vk::SurfaceFormatKHR; FORMATS.len()] {
    FORMATS.map(|format| vk::SurfaceFormatKHR { format, color_space: vk::ColorSpaceKHR::SRGB_NONLINEAR })
}

pub(crate) fn get_physical_device_surface_formats(
    _: &PhysicalDevice,
    listing: Listing<vk::SurfaceFormatKHR>,
) -> Result {
    listing.give(&surface_formats())
}

pub(crate) fn get_physical_device_surface_formats2(
    _: &PhysicalDevice,
    listing: Listing<vk::SurfaceFormat2KHR>,
) -> Result {
    listing.give_tagged(&surface_formats().map(|format| vk::SurfaceFormat2KHR::default().surface_format(format)))
}

pub(crate) fn get_physical_device_surface_present_modes(
    _: &PhysicalDevice,
    listing: Listing<vk::PresentModeKHR>,
) -> Result {
    listing.give(&[vk::PresentModeKHR::FIFO, vk::PresentModeKHR::MAILBOX, vk::PresentModeKHR::IMMEDIATE])
}

pub(crate) fn get_physical_device_present_rectangles(_: &PhysicalDevice, listing: Listing<vk::Rect2D>) -> Result {
    listing.give(&[vk::Extent2D { width: u32::MAX, height: u32::MAX }.into()])
}

pub(crate) fn get_device_group_present_capabilities(_: &Device, mut output: Output) -> Result {
    output.fill(|it: &mut vk::DeviceGroupPresentCapabilitiesKHR| {
        *it = vk::DeviceGroupPresentCapabilitiesKHR::default().modes(LOCAL);
        it.present_mask[0] = 1;
    });
    Ok(())
}

pub(crate) fn get_device_group_surface_present_modes(_: &Device) -> Result<vk::DeviceGroupPresentModeFlagsKHR> {
    Ok(LOCAL)
}

pub(crate) struct Swapchain {
    images: Vec<vk::Image>,
    textures: Vec<Texture>,
    /// The images that can be acquired, in turn.
    free: Mutex<VecDeque<u32>>,
}

impl Object for Swapchain {}

impl Drop for Swapchain {
    fn drop(&mut self) {
        self.images.iter().copied().for_each(objects::forget);
    }
}

impl Swapchain {
    pub(crate) fn texture(&self, index: u32) -> Result<&Texture> {
        self.textures
            .get(index as usize)
            .ok_or_else(|| Failure::invalid(format_args!("the swapchain has no image {index}")))
    }
}

pub(crate) fn create_swapchain(_: &Device, info: &Given<vk::SwapchainCreateInfoKHR>) -> Result<vk::SwapchainKHR> {
    require!(info.min_image_count <= MAX_IMAGES, "a swapchain has at most {MAX_IMAGES} images");
    let vk::Extent2D { width, height } = info.image_extent;
    let shape = spirvkit_exec::Image::new(convert::format(info.image_format)?, [width, height, 1]);
    let indices = 0..info.min_image_count.max(1);
    let textures = indices.clone().map(|_| Texture::new(shape)).collect::<std::result::Result<Vec<_>, _>>()?;
    let images = textures.iter().map(|texture| objects::create(Image::of(texture.clone()))).collect();
    Ok(objects::create(Swapchain { images, textures, free: Mutex::new(indices.collect()) }))
}

pub(crate) fn get_swapchain_images(_: &Device, swapchain: Arc<Swapchain>, listing: Listing<vk::Image>) -> Result {
    listing.give(&swapchain.images)
}

pub(crate) fn acquire_next_image(
    device: &Device,
    swapchain: Arc<Swapchain>,
    timeout: u64,
    _: Option<Arc<Semaphore>>,
    fence: Option<Arc<Flag>>,
) -> Result<u32> {
    let mut index = None;
    let waited = device.progress.wait(timeout, || {
        index = swapchain.free.lock().pop_front();
        index.is_some()
    });
    match (waited, index) {
        (Ok(()), Some(index)) => {
            fence.inspect(|fence| fence.set(device, true));
            Ok(index)
        }
        (Err(failure), _) if timeout != 0 || failure.code != vk::Result::TIMEOUT => Err(failure),
        _ => Err(vk::Result::NOT_READY.into()),
    }
}

pub(crate) fn acquire_next_image2(device: &Device, info: &Given<vk::AcquireNextImageInfoKHR>) -> Result<u32> {
    acquire_next_image(device, info.swapchain.get()?, info.timeout, None, info.fence.get_optional()?)
}

/// Saves `texture` as the next frame, if the settings ask for that. The surface is opaque, so the picture is too.
fn save_frame(texture: &Texture) -> Result {
    let Some(folder) = &reports::settings()?.frames else { return Ok(()) };
    let mut picture = Picture::of_view(&texture.whole());
    picture.pixels.iter_mut().for_each(|pixel| pixel[3] = u8::MAX);
    let path = folder.join(format!("frame-{:05}.png", FRAMES.fetch_add(1, Ordering::Relaxed)));
    files::save(&path, |out| picture.write_png(out))
}

pub(crate) fn queue_present(device: &Device, info: &Given<vk::PresentInfoKHR>) -> Result {
    const COMMAND: &str = "vkQueuePresentKHR";
    let present = |(swapchain, &index): (&vk::SwapchainKHR, &u32)| {
        let swapchain = swapchain.get()?;
        Ok(Command::new(COMMAND, move |device, _| {
            // If a frame cannot be saved, the user gets a report, but the call still succeeds.
            save_frame(swapchain.texture(index)?).unwrap_or_else(|failure| _ = reports::failure(COMMAND, failure));
            swapchain.free.lock().push_back(index);
            device.progress.announce();
            Ok(())
        }))
    };
    let commands = info.swapchains().iter().zip(info.image_indices()).map(present).collect::<Result<_>>();
    let result = commands.and_then(|commands| device.submit([commands]));
    info.give(result.as_ref().err().map_or(vk::Result::SUCCESS, |failure| failure.code));
    result
}
