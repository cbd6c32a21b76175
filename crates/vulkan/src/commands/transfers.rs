//! The commands that fill, copy, clear, blit and resolve.

use super::Recorder;
use super::rendering::clear_value;
use crate::buffer::Buffer;
use crate::convert::{self, aspects, span};
use crate::failure::Result;
use crate::ffi::Given;
use crate::image::Image;
use crate::objects::Resolve;
use crate::sampler;
use ash::vk;
use spirvkit_device::{BufferPitch, ResolveMode, TexelBox, TextureView};
use std::sync::Arc;

pub(crate) fn cmd_fill_buffer(
    recorder: &mut Recorder,
    buffer: Arc<Buffer>,
    offset: u64,
    size: u64,
    word: u32,
) -> Result {
    let range = buffer.range(offset, size)?;
    recorder.run(move |device, _| {
        device.engine.fill_buffer(&range, word);
        Ok(())
    })
}

pub(crate) fn cmd_update_buffer(recorder: &mut Recorder, buffer: Arc<Buffer>, offset: u64, data: &[u8]) -> Result {
    let (range, data) = (buffer.range(offset, data.len() as u64)?, data.to_vec());
    recorder.run(move |_, _| Ok(range.buffer().write(offset, &data)?))
}

pub(crate) fn cmd_copy_buffer(
    recorder: &mut Recorder,
    from: Arc<Buffer>,
    to: Arc<Buffer>,
    regions: &[vk::BufferCopy],
) -> Result {
    regions.iter().try_for_each(|region| {
        let from = from.range(region.src_offset, region.size)?;
        let to = to.range(region.dst_offset, region.size)?;
        recorder.run(move |device, _| Ok(device.engine.copy_buffer(&from, &to)?))
    })
}

/// A view of each plane in `part`.
fn planes(image: &Image, part: vk::ImageSubresourceLayers) -> Result<Vec<TextureView>> {
    let layers = span(part.base_array_layer, part.layer_count);
    aspects(part.aspect_mask).map(|aspect| image.part(aspect, part.mip_level, layers.clone())).collect()
}

fn corner(offset: vk::Offset3D) -> [u32; 3] {
    convert::offset(offset).map(i32::cast_unsigned)
}

/// The box of a region. Unless the image is a volume, its third axis runs through all the layers of `view`.
fn texel_box(image: &Image, view: &TextureView, offset: vk::Offset3D, extent: vk::Extent3D) -> TexelBox {
    let depth = if image.is_volume { extent.depth } else { view.image().layers };
    TexelBox { offset: corner(offset), size: [extent.width, extent.height, depth] }
}

#[derive(Clone, Copy)]
enum Direction {
    ToImage,
    ToBuffer,
}

fn copy_texels(
    recorder: &mut Recorder,
    buffer: &Buffer,
    image: &Image,
    regions: &[vk::BufferImageCopy],
    direction: Direction,
) -> Result {
    for region in regions {
        for view in planes(image, region.image_subresource)? {
            let bytes = buffer.range(region.buffer_offset, vk::WHOLE_SIZE)?;
            let pitch = BufferPitch { row_length: region.buffer_row_length, image_height: region.buffer_image_height };
            let area = texel_box(image, &view, region.image_offset, region.image_extent);
            recorder.run(move |device, _| {
                Ok(match direction {
                    Direction::ToImage => device.engine.copy_buffer_to_texture((&bytes, pitch), (&view, area)),
                    Direction::ToBuffer => device.engine.copy_texture_to_buffer((&view, area), (&bytes, pitch)),
                }?)
            })?;
        }
    }
    Ok(())
}

pub(crate) fn cmd_copy_buffer_to_image(
    recorder: &mut Recorder,
    from: Arc<Buffer>,
    to: Arc<Image>,
    regions: &[vk::BufferImageCopy],
) -> Result {
    copy_texels(recorder, &from, &to, regions, Direction::ToImage)
}

pub(crate) fn cmd_copy_image_to_buffer(
    recorder: &mut Recorder,
    from: Arc<Image>,
    to: Arc<Buffer>,
    regions: &[vk::BufferImageCopy],
) -> Result {
    copy_texels(recorder, &to, &from, regions, Direction::ToBuffer)
}

/// Each plane of the source of a region, with that of its destination.
macro_rules! plane_pairs {
    ($from:expr, $to:expr, $region:expr) => {
        planes(&$from, $region.src_subresource)?.into_iter().zip(planes(&$to, $region.dst_subresource)?)
    };
}

pub(crate) fn cmd_copy_image(
    recorder: &mut Recorder,
    from: Arc<Image>,
    to: Arc<Image>,
    regions: &[vk::ImageCopy],
) -> Result {
    for region in regions {
        for (source, destination) in plane_pairs!(from, to, region) {
            let area = texel_box(&from, &source, region.src_offset, region.extent);
            let offset = corner(region.dst_offset);
            recorder
                .run(move |device, _| Ok(device.engine.copy_texture((&source, area), (&destination, offset))?))?;
        }
    }
    Ok(())
}

pub(crate) fn cmd_resolve_image(
    recorder: &mut Recorder,
    from: Arc<Image>,
    to: Arc<Image>,
    regions: &[vk::ImageResolve],
) -> Result {
    for region in regions {
        for (source, destination) in plane_pairs!(from, to, region) {
            let area = texel_box(&from, &source, region.src_offset, region.extent);
            let offset = corner(region.dst_offset);
            recorder.run(move |device, _| {
                Ok(device.engine.resolve((&source, area), (&destination, offset), ResolveMode::Average)?)
            })?;
        }
    }
    Ok(())
}

pub(crate) fn cmd_blit_image(
    recorder: &mut Recorder,
    from: Arc<Image>,
    to: Arc<Image>,
    regions: &[vk::ImageBlit],
    filter: vk::Filter,
) -> Result {
    let filter = sampler::filter(filter)?;
    let corners = |view: &TextureView, offsets: [vk::Offset3D; 2]| {
        let mut corners = offsets.map(convert::offset);
        corners.iter_mut().for_each(|corner| corner[2] *= view.image().layers as i32);
        corners
    };
    for region in regions {
        for (source, destination) in plane_pairs!(from, to, region) {
            let (from, to) = (corners(&source, region.src_offsets), corners(&destination, region.dst_offsets));
            recorder.run(move |device, _| Ok(device.engine.blit((&source, from), (&destination, to), filter)?))?;
        }
    }
    Ok(())
}

/// Declares the second version of a command, which takes the first's parameters and regions in structs with chains.
macro_rules! second_versions {
    ($($function:ident($info:ident) => $first:ident($from:ident, $to:ident $(, $more:ident)?), $region:ident { $($member:ident)* };)*) => {$(
        pub(crate) fn $function(recorder: &mut Recorder, info: &Given<vk::$info>) -> Result {
            let regions: Vec<_> = info.regions().iter().map(|it| vk::$region { $($member: it.$member),* }).collect();
            $first(recorder, info.$from.get()?, info.$to.get()?, &regions $(, info.$more)?)
        }
    )*};
}

second_versions! {
    cmd_copy_buffer2(CopyBufferInfo2) => cmd_copy_buffer(src_buffer, dst_buffer),
        BufferCopy { src_offset dst_offset size };
    cmd_copy_buffer_to_image2(CopyBufferToImageInfo2) => cmd_copy_buffer_to_image(src_buffer, dst_image),
        BufferImageCopy { buffer_offset buffer_row_length buffer_image_height image_subresource image_offset image_extent };
    cmd_copy_image_to_buffer2(CopyImageToBufferInfo2) => cmd_copy_image_to_buffer(src_image, dst_buffer),
        BufferImageCopy { buffer_offset buffer_row_length buffer_image_height image_subresource image_offset image_extent };
    cmd_copy_image2(CopyImageInfo2) => cmd_copy_image(src_image, dst_image),
        ImageCopy { src_subresource src_offset dst_subresource dst_offset extent };
    cmd_resolve_image2(ResolveImageInfo2) => cmd_resolve_image(src_image, dst_image),
        ImageResolve { src_subresource src_offset dst_subresource dst_offset extent };
    cmd_blit_image2(BlitImageInfo2) => cmd_blit_image(src_image, dst_image, filter),
        ImageBlit { src_subresource src_offsets dst_subresource dst_offsets };
}

fn clear_image(
    recorder: &mut Recorder,
    image: &Image,
    value: vk::ClearValue,
    ranges: &[vk::ImageSubresourceRange],
) -> Result {
    for range in ranges {
        let levels = span(range.base_mip_level, range.level_count).take_while(|&level| level < image.shape.levels);
        for (level, aspect) in levels.flat_map(|level| aspects(range.aspect_mask).map(move |aspect| (level, aspect))) {
            let view = image.part(aspect, level, span(range.base_array_layer, range.layer_count))?;
            let value = clear_value(value, aspect);
            recorder.run(move |device, _| Ok(device.engine.clear(&view, TexelBox::all_of(&view), value)?))?;
        }
    }
    Ok(())
}

pub(crate) fn cmd_clear_color_image(
    recorder: &mut Recorder,
    image: Arc<Image>,
    &color: &vk::ClearColorValue,
    ranges: &[vk::ImageSubresourceRange],
) -> Result {
    clear_image(recorder, &image, vk::ClearValue { color }, ranges)
}

pub(crate) fn cmd_clear_depth_stencil_image(
    recorder: &mut Recorder,
    image: Arc<Image>,
    &depth_stencil: &vk::ClearDepthStencilValue,
    ranges: &[vk::ImageSubresourceRange],
) -> Result {
    clear_image(recorder, &image, vk::ClearValue { depth_stencil }, ranges)
}
