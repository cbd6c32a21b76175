//! Shorthands for images, which all stay in the general layout.

use crate::gpu::{GENERAL, Gpu};
use ash::vk::{self, ImageAspectFlags as Aspect, ImageUsageFlags as Usage};
use bytemuck::Pod;

pub(crate) const RGBA: vk::Format = vk::Format::R8G8B8A8_UNORM;
pub(crate) const DEPTH_STENCIL: vk::Format = vk::Format::D32_SFLOAT_S8_UINT;

/// An image of one layer and level, for transfers and sampling.
pub(crate) fn plain(format: vk::Format, width: u32, height: u32) -> vk::ImageCreateInfo<'static> {
    let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format);
    let info = info.extent(vk::Extent3D { width, height, depth: 1 }).mip_levels(1).array_layers(1);
    info.samples(vk::SampleCountFlags::TYPE_1).usage(Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED)
}

#[derive(Clone, Copy)]
pub(crate) struct Image {
    pub handle: vk::Image,
    pub info: vk::ImageCreateInfo<'static>,
}

impl Image {
    pub(crate) fn all(&self) -> vk::ImageSubresourceRange {
        let aspect_mask =
            if self.info.format == DEPTH_STENCIL { Aspect::DEPTH | Aspect::STENCIL } else { Aspect::COLOR };
        let (level_count, layer_count) = (vk::REMAINING_MIP_LEVELS, vk::REMAINING_ARRAY_LAYERS);
        vk::ImageSubresourceRange { aspect_mask, level_count, layer_count, ..Default::default() }
    }

    pub(crate) fn level(&self, aspect_mask: Aspect, mip_level: u32) -> vk::ImageSubresourceLayers {
        vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer: 0, layer_count: self.info.array_layers }
    }

    /// The copy of all of a level.
    fn region(&self, aspect: Aspect, level: u32) -> vk::BufferImageCopy {
        let vk::Extent3D { width, height, depth } = self.info.extent;
        let [width, height, depth] = [width, height, depth].map(|extent| (extent >> level).max(1));
        vk::BufferImageCopy::default().image_subresource(self.level(aspect, level)).image_extent(vk::Extent3D {
            width,
            height,
            depth,
        })
    }
}

impl Gpu {
    pub(crate) fn transition(&self, image: Image, old: vk::ImageLayout, new: vk::ImageLayout) {
        let barrier = vk::ImageMemoryBarrier::default().image(image.handle).subresource_range(image.all());
        let (barrier, stages) = (barrier.old_layout(old).new_layout(new), vk::PipelineStageFlags::ALL_COMMANDS);
        self.run(|commands| unsafe {
            self.cmd_pipeline_barrier(commands, stages, stages, Default::default(), &[], &[], &[barrier])
        });
    }

    pub(crate) fn image(&self, info: vk::ImageCreateInfo<'static>) -> Image {
        let handle = unsafe { self.create_image(&info, None) }.unwrap();
        let memory = self.allocate(unsafe { self.get_image_memory_requirements(handle) }.size).unwrap();
        unsafe { self.bind_image_memory(handle, memory, 0) }.unwrap();
        self.transition(Image { handle, info }, vk::ImageLayout::UNDEFINED, GENERAL);
        Image { handle, info }
    }

    pub(crate) fn view(&self, image: Image, components: vk::ComponentMapping) -> vk::ImageView {
        let ty =
            if image.info.array_layers > 1 { vk::ImageViewType::TYPE_2D_ARRAY } else { vk::ImageViewType::TYPE_2D };
        let info = vk::ImageViewCreateInfo::default().image(image.handle).view_type(ty).format(image.info.format);
        unsafe { self.create_image_view(&info.components(components).subresource_range(image.all()), None) }.unwrap()
    }

    pub(crate) fn upload<T: Pod>(&self, image: Image, level: u32, texels: &[T]) {
        let (buffer, region) = (self.buffer(texels), image.region(Aspect::COLOR, level));
        self.run(|commands| unsafe {
            self.cmd_copy_buffer_to_image(commands, buffer.handle, image.handle, GENERAL, &[region])
        });
    }

    /// A level, where each texel is one `T`.
    pub(crate) fn download<T: Pod>(&self, image: Image, aspect: Aspect, level: u32) -> Vec<T> {
        let region = image.region(aspect, level);
        let vk::Extent3D { width, height, depth } = region.image_extent;
        let buffer = self.buffer(&vec![T::zeroed(); (width * height * depth * image.info.array_layers) as usize]);
        self.run(|commands| unsafe {
            self.cmd_copy_image_to_buffer(commands, image.handle, GENERAL, buffer.handle, &[region])
        });
        buffer.read()
    }

    pub(crate) fn pixels(&self, image: Image) -> Vec<[u8; 4]> {
        self.download(image, Aspect::COLOR, 0)
    }
}
