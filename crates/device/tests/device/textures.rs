//! Views, compressed formats, and the commands that move texels.

use crate::{Pick, Scene, assert_near, cover};
use fastrand::Rng;
use spirvkit_device::{
    Aspect, Buffer, BufferPitch, Descriptor, Device, DeviceError, ResolveMode, TexelBox, Texture, TextureView,
    ViewOptions,
};
use spirvkit_exec::TexelFormat::{self, *};
use spirvkit_exec::{AddressMode, Filter, Image, Sampler, Swizzle};

fn texture<T: bytemuck::Pod>(format: TexelFormat, [width, height]: [u32; 2], texels: &[T]) -> TextureView {
    let view = Texture::new(Image::new(format, [width, height, 1])).unwrap().whole();
    view.write(texels).unwrap();
    view
}

fn view_of(texture: &Texture, change: impl FnOnce(&mut ViewOptions)) -> Result<TextureView, DeviceError> {
    let mut options = ViewOptions::default();
    change(&mut options);
    texture.view(&options)
}

/// What a shader finds in `view` at each pixel of a picture of `size`, whose corners have the coordinates 0 and `reach`.
fn sampled(view: &TextureView, sampler: Sampler, size: [u32; 2], reach: f32) -> Vec<f32> {
    let mut scene = Scene::new(size, 1, Pick::Texture);
    scene.set.write(0, 0, Descriptor::Combined(view.clone(), sampler));
    let point = |[x, y, ..]: [f32; 4]| [(x + 1.0) / 2.0 * reach, (y + 1.0) / 2.0 * reach, 0.0, 0.0];
    scene.draw(&cover(0.0, [0.0; 4]).map(|[position, _]| [position, point(position)]));
    scene.colours()
}

fn texels(view: &TextureView) -> Vec<f32> {
    sampled(view, Sampler::NEAREST, [view.image().size[0], view.image().size[1]], 1.0)
}

#[test]
fn a_view_picks_levels_layers_a_format_and_channels() {
    let texture = Texture::new(Image::new(R8Uint, [3, 1, 1]).with_layers(3).with_all_levels()).unwrap();
    texture.level(Aspect::First, 0).unwrap().write(&[0u8, 0, 0, 51, 102, 153, 0, 0, 0]).unwrap();
    texture.level(Aspect::First, 1).unwrap().write(&[0u8, 255, 0]).unwrap();
    let swizzle = [Swizzle::Zero, Swizzle::Red, Swizzle::One, Swizzle::Green];
    let view = view_of(&texture, |it| (it.layers, it.format, it.swizzle) = (1..2, Some(R8Unorm), swizzle)).unwrap();
    assert_eq!(texels(&view), [[0.0, 0.2, 1.0, 0.0], [0.0, 0.4, 1.0, 0.0], [0.0, 0.6, 1.0, 0.0]].concat());
    assert_eq!(sampled(&view, Sampler::NEAREST, [1, 1], 1.0), [0.0, 1.0, 1.0, 0.0]);

    assert!(
        view_of(&texture, |it| it.format = Some(R16Uint))
            .unwrap_err()
            .to_string()
            .contains("cannot be seen as R16_UINT")
    );
    assert!(view_of(&texture, |it| it.layers = 3..4).unwrap_err().to_string().contains("no layer 3"));
    assert!(texture.level(Aspect::Depth, 0).unwrap_err().to_string().contains("no depth"));
    assert!(matches!(Texture::new(Image::new(Rgba8Unorm, [16384, 16384, 64])), Err(DeviceError::OutOfMemory(_))));
}

#[test]
fn one_level_or_slice_is_drawn_while_another_is_sampled() {
    let texture = Texture::new(Image::new(R8Unorm, [2, 2, 1]).with_all_levels()).unwrap();
    let [first, second] = [0, 1].map(|level| texture.level(Aspect::First, level).unwrap());
    first.write(&[0u8, 40, 80, 120]).unwrap();
    let mut scene = Scene::new([1, 1], 1, Pick::Texture);
    scene.set.write(0, 0, Descriptor::Combined(first, Sampler::LINEAR));
    scene.targets.colours = vec![Some(second.clone())];
    scene.draw(&cover(0.0, [0.5; 4]));
    assert_eq!(second.to_vec::<u8>(), [60]);

    let volume = Texture::new(Image::new(R8Unorm, [1, 1, 3])).unwrap();
    scene.targets.colours = vec![view_of(&volume, |it| (it.slices_as_layers, it.layers) = (true, 1..2)).ok()];
    scene.draw(&cover(0.0, [0.5; 4]));
    assert_eq!(volume.whole().to_vec::<u8>(), [0, 60, 0]);
}

#[test]
fn bytes_are_filtered_as_floats_of_the_same_values_are() {
    use AddressMode::*;
    let mut random = Rng::with_seed(5);
    for (mode, reach) in [(Repeat, 2.7), (MirroredRepeat, -1.3), (ClampToEdge, 1.2), (MirrorClampToEdge, -9.0)] {
        let [bytes, floats] = [Bgra8Unorm, Rgba32Float]
            .map(|format| Texture::new(Image::new(format, [13, 6, 1]).with_all_levels()).unwrap());
        for level in 0..bytes.image().levels {
            let texels: Vec<u8> = (0..bytes.image().level_bytes(level)).map(|_| random.u8(..)).collect();
            bytes.level(Aspect::First, level).unwrap().write(&texels).unwrap();
            floats.level(Aspect::First, level).unwrap().write(&Bgra8Unorm.convert(&texels, Rgba32Float)).unwrap();
        }
        for mut sampler in [Sampler::LINEAR, Sampler::NEAREST] {
            sampler.address = [mode; 3];
            let [own, expected] = [&bytes, &floats].map(|texture| sampled(&texture.whole(), sampler, [23, 17], reach));
            assert_near(&own, &expected, 1e-6);
        }
    }
}

#[test]
fn each_compressed_format_decodes_its_blocks() {
    // Red and blue, with each of the four indices along the first row.
    let colours = [0x00, 0xf8, 0x1f, 0x00, 0b11_10_01_00, 0, 0, 0];
    let ramp = |alphas: [f32; 4]| {
        [1.0, 0.0, 2.0 / 3.0, 1.0 / 3.0]
            .into_iter()
            .zip(alphas)
            .flat_map(|(red, alpha)| [red, 0.0, 1.0 - red, alpha])
            .collect::<Vec<_>>()
    };
    let (transparent, levels) = ([0, 0, 0xff, 0xff, 0xff, 0, 0, 0], [0x7f, 0x81, 0b01_001_000, 0b0010, 0, 0, 0, 0]);
    let reds = |[a, b]: [f32; 2], green: bool| {
        [a, b, b, b].into_iter().flat_map(|it| [it, if green { it } else { 0.0 }, 0.0, 1.0]).collect::<Vec<_>>()
    };
    // Mode 11 of BC6H has plain ends of ten bits, and mode 6 of BC7 has ends of seven bits and one more.
    let half_one = (0b00011u128 | 495 << 5).to_le_bytes();
    let white_to_black =
        (1u128 << 6 | 127 << 7 | 127 << 21 | 127 << 35 | 127 << 49 | 1 << 63 | 0xfff << 68).to_le_bytes();
    for (format, block, first_row) in [
        (Bc1RgbUnorm, colours.to_vec(), ramp([1.0; 4])),
        (Bc1RgbUnorm, transparent.to_vec(), [0.0, 0.0, 0.0, 1.0].repeat(4)),
        (Bc1RgbaSrgb, transparent.to_vec(), vec![0.0; 16]),
        (Bc2Unorm, [[0x50, 0xfa, 0, 0, 0, 0, 0, 0], colours].concat(), ramp([0.0, 1.0 / 3.0, 2.0 / 3.0, 1.0])),
        (Bc3Unorm, [levels, colours].concat(), ramp([127.0, 129.0, 129.0, 129.0].map(|it| it / 255.0))),
        (Bc4Unorm, levels.to_vec(), reds([127.0 / 255.0, 129.0 / 255.0], false)),
        (Bc4Snorm, levels.to_vec(), reds([1.0, -1.0], false)),
        (Bc5Snorm, levels.repeat(2), reds([1.0, -1.0], true)),
        (Bc6hUfloat, half_one.to_vec(), [1.0, 0.0, 0.0, 1.0].repeat(4)),
        (Bc7Unorm, white_to_black.to_vec(), [[1.0; 4], [0.0; 4], [0.0; 4], [0.0; 4]].concat()),
    ] {
        assert_near(&texels(&texture(format, [4, 3], &block))[..16], &first_row, 0.004);
    }
}

#[test]
fn a_compressed_texture_follows_its_blocks_when_they_change() {
    let solid = |colour: u32| [colour, 0];
    let view = texture(Bc1RgbUnorm, [5, 1], &[solid(0xf800), solid(0x001f)]);
    assert_eq!(texels(&view)[12..], [1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 1.0]);
    let (green, area) = (texture(Rg32Uint, [1, 1], &solid(0x07e0)), TexelBox { offset: [0; 3], size: [1; 3] });
    Device::new().copy_texture((&green, area), (&view, [4, 0, 0])).unwrap();
    assert_eq!(texels(&view)[16..], [0.0, 1.0, 0.0, 1.0]);
    assert_eq!(view_of(view.texture(), |it| it.format = Some(Rg32Uint)).unwrap().image().size, [2, 1, 1]);
}

#[test]
fn copies_follow_their_boxes_and_pitches() {
    let (device, view) = (Device::new(), Texture::new(Image::new(R8Uint, [3, 2, 1]).with_layers(2)).unwrap().whole());
    let (buffer, pitch) =
        (Buffer::with_data(&(1..=14u8).collect::<Vec<_>>()).unwrap(), BufferPitch { row_length: 3, image_height: 3 });
    let area = TexelBox { offset: [1, 0, 0], size: [2, 2, 2] };
    device.copy_buffer_to_texture((&buffer.whole(), pitch), (&view, area)).unwrap();
    device.copy_texture((&view, TexelBox { offset: [2, 0, 1], size: [1, 2, 1] }), (&view, [0; 3])).unwrap();
    assert_eq!(view.to_vec::<u8>(), [11, 1, 2, 14, 4, 5, 0, 10, 11, 0, 13, 14]);
    device.copy_texture_to_buffer((&view, area), (&buffer.range(6, 8), BufferPitch::default())).unwrap();
    assert_eq!(buffer.to_vec::<u8>()[6..], [1, 2, 4, 5, 10, 11, 13, 14]);

    let short = device.copy_buffer_to_texture((&buffer.range(1, 99), pitch), (&view, area));
    assert!(short.unwrap_err().to_string().contains("needs 14 bytes of a buffer, not 13"));
    let outside = device.clear(&view, TexelBox { offset: [u32::MAX, 0, 0], ..area }, Default::default());
    assert!(outside.unwrap_err().to_string().contains("outside"));
}

#[test]
fn blits_scale_mirror_and_convert() {
    let from = texture(R8Unorm, [4, 2], &[0u8, 51, 102, 153, 102, 153, 204, 255]);
    let blitted = |corners, [width, height]: [u32; 2], filter| {
        let to = texture(R32Float, [width, height], &vec![9f32; (width * height) as usize]);
        Device::new().blit((&from, corners), (&to, [[0; 3], [width as i32, height as i32, 1]]), filter).unwrap();
        to.to_vec::<f32>()
    };
    assert_near(&blitted([[0; 3], [4, 2, 1]], [2, 1], Filter::Linear), &[0.3, 0.7], 1e-6);
    assert_eq!(blitted([[4, 2, 0], [2, 0, 1]], [2, 2], Filter::Nearest), [1.0, 0.8, 0.6, 0.4]);
    assert_near(&blitted([[0; 3], [2, 1, 1]], [4, 1], Filter::Linear), &[0.0, 0.05, 0.15, 0.25], 1e-6);
    assert_eq!(blitted([[0; 3], [4, 1, 1]], [80, 1], Filter::Nearest)[59..61], [0.4, 0.6]);
}

#[test]
fn samples_resolve_in_each_mode() {
    let resolved = |format, samples: [u8; 4], mode| {
        let (from, to) = (crate::target(format, [19, 1], 4), crate::target(format, [19, 1], 1));
        from.write(&[samples; 19]).unwrap();
        Device::new().resolve((&from, TexelBox::all_of(&from)), (&to, [0; 3]), mode).unwrap();
        to.to_vec::<u8>()
    };
    assert_eq!(resolved(R8Srgb, [0, 255, 0, 255], ResolveMode::Average), [188; 19]);
    assert_eq!(resolved(R8Uint, [3, 200, 1, 9], ResolveMode::Average), [3; 19]);
    assert_eq!(resolved(R8Sint, [3, 200, 1, 9], ResolveMode::Min), [200; 19]);
    assert_eq!(resolved(R8Unorm, [3, 200, 1, 9], ResolveMode::Max), [200; 19]);
}
