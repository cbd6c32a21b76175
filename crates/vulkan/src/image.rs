//! Images and their views. Both tilings are linear, and every layout is the same.

use crate::convert::{self, aspects, span};
use crate::device::Device;
use crate::failure::{Failure, Result};
use crate::ffi::{Given, Output};
use crate::memory::{Allocation, give_requirements, requirements};
use crate::objects::{self, Object, Resolve};
use ash::vk;
use spirvkit_device::{Aspect, DebugName, SubresourceLayout, Texture, TextureView, ViewOptions};
use spirvkit_exec::Swizzle;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) struct Image {
    pub shape: spirvkit_exec::Image,
    pub is_volume: bool,
    /// It may be named before it is bound.
    name: DebugName,
    bound: OnceLock<Texture>,
}

impl Object for Image {
    fn rename(&self, name: &str) {
        self.name.set(name);
        self.bound.get().inspect(|bound| bound.name().set(name));
    }
}

impl Image {
    /// An image of a swapchain, which has its memory from the start.
    pub(crate) fn of(texture: Texture) -> Self {
        Self { shape: *texture.image(), is_volume: false, name: DebugName::default(), bound: texture.into() }
    }

    pub(crate) fn bound(&self) -> Result<&Texture> {
        self.bound.get().ok_or_else(|| Failure::invalid("the image is not bound to memory"))
    }

    fn bind(&self, texture: Texture) -> Result {
        self.name.get().inspect(|name| texture.name().set(name));
        self.bound.set(texture).map_err(|_| Failure::invalid("the image is bound to memory already"))
    }

    /// Some layers of one level of one plane.
    pub(crate) fn part(&self, aspect: Aspect, level: u32, layers: Range<u32>) -> Result<TextureView> {
        let mut options = ViewOptions::default();
        options.aspect = aspect;
        options.levels = span(level, 1);
        options.layers = layers;
        Ok(self.bound()?.view(&options)?)
    }
}

fn shape(info: &vk::ImageCreateInfo) -> Result<spirvkit_exec::Image> {
    let mut shape = spirvkit_exec::Image::new(convert::format(info.format)?, convert::extent(info.extent));
    shape.layers = info.array_layers;
    shape.levels = info.mip_levels;
    shape.samples = info.samples.as_raw();
    Ok(shape)
}

pub(crate) fn create_image(_: &Device, info: &Given<vk::ImageCreateInfo>) -> Result<vk::Image> {
    if info.flags.contains(vk::ImageCreateFlags::SPARSE_BINDING) {
        return Err(Failure::lacking("sparseBinding"));
    }
    let shape = shape(info)?;
    let is_volume = info.image_type == vk::ImageType::TYPE_3D;
    Texture::size_of(&shape)?;
    Ok(objects::create(Image { shape, is_volume, name: DebugName::default(), bound: OnceLock::new() }))
}

pub(crate) fn get_image_memory_requirements(_: &Device, image: Arc<Image>) -> Result<vk::MemoryRequirements> {
    Ok(requirements(Texture::size_of(&image.shape)?))
}

pub(crate) fn get_image_memory_requirements2(
    _: &Device,
    info: &Given<vk::ImageMemoryRequirementsInfo2>,
    output: Output,
) -> Result {
    give_requirements(Texture::size_of(&info.image.get()?.shape)?, output)
}

pub(crate) fn get_device_image_memory_requirements(
    _: &Device,
    info: &Given<vk::DeviceImageMemoryRequirements>,
    output: Output,
) -> Result {
    give_requirements(Texture::size_of(&shape(info.create_info()?)?)?, output)
}

pub(crate) fn bind_image_memory(_: &Device, image: Arc<Image>, allocation: Arc<Allocation>, offset: u64) -> Result {
    image.bind(Texture::in_memory(image.shape, &allocation.memory, offset)?)
}

pub(crate) fn bind_image_memory2(device: &Device, infos: &[Given<vk::BindImageMemoryInfo>]) -> Result {
    infos.iter().try_for_each(|info| match info.next::<vk::BindImageMemorySwapchainInfoKHR>() {
        Some(alias) => info.image.get()?.bind(alias.swapchain.get()?.texture(alias.image_index)?.clone()),
        None => bind_image_memory(device, info.image.get()?, info.memory.get()?, info.memory_offset),
    })
}

pub(crate) fn get_image_subresource_layout(
    _: &Device,
    image: Arc<Image>,
    part: &vk::ImageSubresource,
) -> Result<vk::SubresourceLayout> {
    let aspect = aspects(part.aspect_mask).next().unwrap_or_default();
    let SubresourceLayout { offset, size, row_pitch, depth_pitch, .. } =
        SubresourceLayout::of(&image.shape, aspect, part.mip_level, part.array_layer)?;
    Ok(vk::SubresourceLayout { offset, size, row_pitch, array_pitch: size, depth_pitch })
}

pub(crate) struct ImageView {
    /// What a descriptor of it holds.
    pub shown: TextureView,
    /// What it is as an attachment, which has all its planes whatever aspects the view names.
    pub planes: Planes,
}

/// The planes of an attachment.
#[derive(Clone, Default)]
pub(crate) struct Planes {
    pub colour: Option<TextureView>,
    pub depth: Option<TextureView>,
    pub stencil: Option<TextureView>,
}

impl Planes {
    pub(crate) fn get(&self, aspect: Aspect) -> Option<&TextureView> {
        match aspect {
            Aspect::First => self.colour.as_ref(),
            Aspect::Depth => self.depth.as_ref(),
            Aspect::Stencil => self.stencil.as_ref(),
        }
    }
}

/// A program that names only its views has its resources named by those.
impl Object for ImageView {
    fn rename(&self, name: &str) {
        let own = self.shown.texture().name();
        own.set(&own.get().unwrap_or_else(|| name.to_owned()));
    }
}

fn swizzle(vk::ComponentMapping { r, g, b, a }: vk::ComponentMapping) -> Result<[Swizzle; 4]> {
    use Swizzle::*;
    let one = |given: vk::ComponentSwizzle, own| {
        convert::nth(&[own, Zero, One, Red, Green, Blue, Alpha], given.as_raw(), given)
    };
    Ok([one(r, Red)?, one(g, Green)?, one(b, Blue)?, one(a, Alpha)?])
}

pub(crate) fn create_image_view(_: &Device, info: &Given<vk::ImageViewCreateInfo>) -> Result<vk::ImageView> {
    let image = info.image.get()?;
    let range = info.subresource_range;
    let format = convert::format(info.format)?;
    let mut options = ViewOptions::default();
    options.format = Some(format);
    options.levels = span(range.base_mip_level, range.level_count);
    options.layers = span(range.base_array_layer, range.layer_count);
    options.slices_as_layers = image.is_volume && info.view_type != vk::ImageViewType::TYPE_3D;
    options.swizzle = swizzle(info.components)?;
    let mut plane = |aspect| {
        options.aspect = aspect;
        Ok::<_, Failure>(image.bound()?.view(&options)?)
    };
    let shown = plane(aspects(range.aspect_mask).next().unwrap_or_default())?;
    let depth = format.depth().map(|_| plane(Aspect::Depth)).transpose()?;
    let stencil = format.stencil().map(|_| plane(Aspect::Stencil)).transpose()?;
    let colour = (depth.is_none() && stencil.is_none()).then(|| shown.clone());
    Ok(objects::create(ImageView { shown, planes: Planes { colour, depth, stencil } }))
}
