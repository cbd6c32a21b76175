//! Copies, blits and clears of images.

use crate::gpu::GENERAL;
use crate::images::{DEPTH_STENCIL, RGBA, plain};
use crate::without_reports;
use ash::vk::{self, ImageAspectFlags as Aspect};

fn corners(width: i32, height: i32) -> [vk::Offset3D; 2] {
    [vk::Offset3D::default(), vk::Offset3D { x: width, y: height, z: 1 }]
}

#[test]
fn blits_make_the_next_level_of_each_layer() {
    without_reports(|gpu| {
        let image = gpu.image(plain(vk::Format::R8_UNORM, 2, 2).mip_levels(2).array_layers(2));
        gpu.upload(image, 0, &[0u8, 20, 40, 60, 100, 100, 200, 200]);
        let region =
            vk::ImageBlit2::default().src_subresource(image.level(Aspect::COLOR, 0)).src_offsets(corners(2, 2));
        let regions = [region.dst_subresource(image.level(Aspect::COLOR, 1)).dst_offsets(corners(1, 1))];
        let info =
            vk::BlitImageInfo2::default().src_image(image.handle).dst_image(image.handle).filter(vk::Filter::LINEAR);
        let info = info.src_image_layout(GENERAL).dst_image_layout(GENERAL).regions(&regions);
        gpu.run(|commands| unsafe { gpu.cmd_blit_image2(commands, &info) });
        assert_eq!(gpu.download::<u8>(image, Aspect::COLOR, 1), [30, 150]);
    });
}

#[test]
fn layers_and_slices_are_copied_to_each_other() {
    without_reports(|gpu| unsafe {
        let layers = gpu.image(plain(vk::Format::R8_UINT, 2, 1).array_layers(3));
        let volume = plain(vk::Format::R8_UINT, 2, 1).image_type(vk::ImageType::TYPE_3D);
        let volume = gpu.image(volume.extent(vk::Extent3D { width: 2, height: 1, depth: 3 }));
        gpu.upload(layers, 0, &[1u8, 2, 3, 4, 5, 6]);
        let (last_two, slices) =
            (layers.level(Aspect::COLOR, 0).base_array_layer(1).layer_count(2), volume.level(Aspect::COLOR, 0));
        let region = vk::ImageCopy::default().extent(vk::Extent3D { width: 1, height: 1, depth: 2 });
        gpu.run(|commands| {
            gpu.cmd_clear_color_image(
                commands,
                volume.handle,
                GENERAL,
                &vk::ClearColorValue { uint32: [9; 4] },
                &[volume.all()],
            );
            gpu.barrier(commands);
            let there =
                region.src_subresource(last_two).dst_subresource(slices).dst_offset(vk::Offset3D::default().x(1));
            gpu.cmd_copy_image(commands, layers.handle, GENERAL, volume.handle, GENERAL, &[there]);
            gpu.barrier(commands);
            let back =
                region.src_subresource(slices).src_offset(vk::Offset3D { x: 1, y: 0, z: 1 }).dst_subresource(last_two);
            gpu.cmd_copy_image(commands, volume.handle, GENERAL, layers.handle, GENERAL, &[back]);
        });
        assert_eq!(gpu.download::<u8>(volume, Aspect::COLOR, 0), [9, 3, 9, 5, 9, 9]);
        assert_eq!(gpu.download::<u8>(layers, Aspect::COLOR, 0), [1, 2, 5, 4, 9, 6]);
    });
}

#[test]
fn depth_and_stencil_are_cleared_apart_and_copied_together() {
    without_reports(|gpu| unsafe {
        let [from, to] = [(); 2].map(|()| gpu.image(plain(DEPTH_STENCIL, 2, 1)));
        gpu.run(|commands| {
            for (depth, stencil, aspect) in [(0.25, 1, Aspect::DEPTH | Aspect::STENCIL), (0.5, 7, Aspect::STENCIL)] {
                let value = vk::ClearDepthStencilValue { depth, stencil };
                gpu.cmd_clear_depth_stencil_image(
                    commands,
                    from.handle,
                    GENERAL,
                    &value,
                    &[from.all().aspect_mask(aspect)],
                );
                gpu.barrier(commands);
            }
            let both = from.level(Aspect::DEPTH | Aspect::STENCIL, 0);
            let region = vk::ImageCopy::default().src_subresource(both).dst_subresource(both).extent(from.info.extent);
            gpu.cmd_copy_image(commands, from.handle, GENERAL, to.handle, GENERAL, &[region]);
        });
        assert_eq!(
            (gpu.download::<f32>(to, Aspect::DEPTH, 0), gpu.download::<u8>(to, Aspect::STENCIL, 0)),
            (vec![0.25; 2], vec![7; 2])
        );
    });
}

#[test]
fn a_compressed_image_is_decoded_by_a_blit() {
    without_reports(|gpu| {
        let (compressed, decoded) =
            (gpu.image(plain(vk::Format::BC1_RGB_UNORM_BLOCK, 4, 4)), gpu.image(plain(RGBA, 2, 1)));
        // Red and blue, and then for each row two bits a texel.
        gpu.upload(compressed, 0, &[0x00u8, 0xf8, 0x1f, 0x00, 0b0100, 0, 0, 0]);
        let level = decoded.level(Aspect::COLOR, 0);
        let region = vk::ImageBlit {
            src_subresource: level,
            src_offsets: corners(2, 1),
            dst_subresource: level,
            dst_offsets: corners(2, 1),
        };
        gpu.run(|it| unsafe {
            gpu.cmd_blit_image(it, compressed.handle, GENERAL, decoded.handle, GENERAL, &[region], vk::Filter::NEAREST)
        });
        assert_eq!(gpu.pixels(decoded), [[255, 0, 0, 255], [0, 0, 255, 255]]);
    });
}
