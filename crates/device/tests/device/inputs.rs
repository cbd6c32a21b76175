//! What the two shaders are given.

use crate::{Pick, Scene, Vertex, assert_near, cover, target};
use spirvkit_device::state::{Attribute, Topology};
use spirvkit_device::{Buffer, Descriptor, Device, DrawCall, IndexBuffer, IndexType, InputRate, Texture, VertexBuffer};
use spirvkit_exec::shading::SAMPLE_POSITIONS;
use spirvkit_exec::{Image, TexelFormat};

const SIZE: u32 = 8;
/// Its third corner is behind the near plane, so it is clipped.
const SLANTED: [Vertex; 3] = [
    [[-2.0, -2.0, 1.0, 2.0], [1.0, 0.0, 0.0, 7.0]],
    [[-4.0, 20.0, 3.0, 4.0], [0.0, 1.0, 0.0, 7.0]],
    [[5.0, -1.0, -0.1, 1.0], [0.0, 0.0, 1.0, 7.0]],
];

/// The weights on the screen of the corners of [`SLANTED`] at a point in pixels.
fn screen_weights([x, y]: [f32; 2]) -> [f32; 3] {
    let [second, third] = [y, x].map(|it| it / SIZE as f32 / 3.0);
    [1.0 - second - third, second, third]
}

fn in_perspective(point: [f32; 2]) -> [f32; 4] {
    let over_w: [f32; 3] = std::array::from_fn(|corner| screen_weights(point)[corner] / SLANTED[corner][0][3]);
    let [a, b, c] = over_w.map(|weight| weight / over_w.iter().sum::<f32>());
    [a, b, c, 7.0]
}

/// Asserts that each sample of [`SLANTED`] gets `expected` of the corner of its pixel and of its own position.
#[track_caller]
fn assert_interpolates(pick: Pick, samples: u32, expected: impl Fn([f32; 2], [f32; 2]) -> [f32; 4]) {
    let scene = Scene::new([SIZE; 2], samples, pick);
    assert_eq!(scene.draw(&SLANTED), u64::from(SIZE * SIZE * samples));
    for (index, colour) in (0..).zip(scene.colours::<[f32; 4]>()) {
        let pixel @ [x, y] = [index / samples % SIZE, index / samples / SIZE].map(|it| it as f32);
        let [dx, dy] = if samples == 1 { [0.5; 2] } else { SAMPLE_POSITIONS[index as usize % 4] };
        assert_near(&colour, &expected(pixel, [x + dx, y + dy]), 3e-4);
    }
}

#[test]
fn each_kind_of_interpolation_follows_its_formula() {
    assert_interpolates(Pick::Smooth, 4, |[x, y], _| in_perspective([x + 0.5, y + 0.5]));
    assert_interpolates(Pick::Flat, 1, |_, _| SLANTED[0][1]);
    assert_interpolates(Pick::Sample, 4, |_, sample| in_perspective(sample));
    assert_interpolates(Pick::AtOffset, 1, |[x, y], _| in_perspective([x + 0.75, y + 0.125]));
    assert_interpolates(Pick::AtSecondSample, 4, |[x, y], _| in_perspective([x + 0.875, y + 0.375]));
    assert_interpolates(Pick::Linear, 1, |_, centre| {
        let [a, b, c] = screen_weights(centre);
        [a, b, c, 7.0]
    });
    assert_interpolates(Pick::FragCoord, 1, |_, centre @ [x, y]| {
        let [a, b, c] = screen_weights(centre);
        [x, y, a * 0.5 + b * 0.75 - c * 0.1, a / 2.0 + b / 4.0 + c]
    });
}

#[test]
fn a_centroid_is_inside_the_primitive() {
    let reds = |pick| {
        let scene = Scene::new([1, 1], 4, pick);
        scene.draw(&[(0.0, 0.0), (0.0, 9.0), (0.25, 0.0)].map(|(x, y)| scene.at(x, y, [x; 4])));
        scene.colours::<[f32; 4]>().iter().map(|colour| colour[0]).collect::<Vec<_>>()
    };
    assert_near(&reds(Pick::Smooth), &[0.0, 0.0, 0.5, 0.0], 1e-6);
    assert_near(&reds(Pick::Centroid), &[0.0, 0.0, 0.125, 0.0], 1e-6);
}

#[test]
fn fragments_know_their_point_their_face_and_their_primitive() {
    let mut scene = Scene::new([2, 2], 1, Pick::PointFacingAndPrimitive);
    scene.state.topology = Topology::PointList;
    scene.draw(&[scene.at(1.0, 1.0, [2.0; 4]); 3]);
    let expected = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]].map(|[s, t]| [s, t, 1.0, 2.0]);
    assert_eq!(scene.colours::<[f32; 4]>(), expected);

    scene.state.topology = Topology::TriangleList;
    let [a, b, c] = cover(0.0, [0.0; 4]);
    scene.draw(&[a, b, c, a, c, b]);
    assert_eq!(scene.colours::<[f32; 4]>()[0][2..], [0.0, 1.0]);
}

/// A scene of `numbers.vert`, whose value comes from a buffer of `format`.
fn numbers(format: TexelFormat) -> Scene {
    let mut scene = Scene::new([8, 8], 1, Pick::Flat);
    (scene.shaders[0], scene.state.topology) = ("numbers.vert", Topology::PointList);
    scene.state.attributes = vec![Attribute { location: 1, binding: 0, format, offset: 0 }];
    scene
}

/// The points of a scene of [`numbers`], each as its vertex, its instance and then its colour.
fn points(scene: &Scene) -> Vec<[f32; 6]> {
    let drawn = (0..).zip(scene.colours::<[f32; 4]>()).filter(|(_, colour)| colour[3] != 0.0);
    drawn.map(|(index, [a, b, c, d])| [(index % 8) as f32, (index / 8) as f32, a, b, c, d]).collect()
}

#[test]
fn indexed_instanced_and_indirect_calls_number_their_vertices() {
    let buffer =
        |rate| [Some(VertexBuffer { range: Buffer::with_data(&[5u8, 6, 7, 8, 9]).unwrap().whole(), stride: 1, rate })];
    let scene = numbers(TexelFormat::R8Uscaled);
    let calls = [DrawCall::of(1), DrawCall { first: 2, first_instance: 1, instances: 3, ..DrawCall::of(1) }];
    let outcome = scene.with_draw(&buffer(InputRate::Instance(2)), |draw| Device::new().draw(draw, &calls));
    assert_eq!(outcome.unwrap().into_result().unwrap().samples_passed, 4);
    let later = |instance, value| [2.0, instance, value, 12.0, 1.0, 1.0];
    assert_eq!(points(&scene), [[0.0, 0.0, 5.0, 0.0, 0.0, 1.0], later(1.0, 6.0), later(2.0, 6.0), later(3.0, 7.0)]);

    let mut scene = numbers(TexelFormat::R8Uscaled);
    scene.indices = Some(IndexBuffer { range: Buffer::with_data(&[9u16, 3, 1]).unwrap().whole(), ty: IndexType::U16 });
    let commands = Buffer::with_data(&[0u32, 0, 0, 0, 0, 99, 2, 1, 1, 1, 4]).unwrap().whole();
    let indirect = |count| {
        scene.with_draw(&buffer(InputRate::Vertex), |draw| Device::new().draw_indirect(draw, &commands, count, 24))
    };
    assert!(indirect(3).unwrap_err().to_string().contains("take 68 bytes, not 44"));
    assert_eq!(indirect(2).unwrap().into_result().unwrap().samples_passed, 2);
    assert_eq!(points(&scene), [[2.0, 4.0, 7.0, 41.0, 1.0, 1.0], [4.0, 4.0, 9.0, 41.0, 1.0, 1.0]]);
}

#[test]
fn each_view_is_drawn_to_its_own_layer() {
    let mut scene = numbers(TexelFormat::R32Float);
    scene.targets.colours =
        vec![Some(Texture::new(Image::new(TexelFormat::Rgba32Float, [8, 8, 1]).with_layers(3)).unwrap().whole())];
    scene.targets.view_mask = 0b101;
    scene.draw(&[[[0.0; 4]; 2]]);
    assert_eq!(points(&scene).iter().map(|point| [point[1], point[5]]).collect::<Vec<_>>(), [[0.0, 1.0], [16.0, 3.0]]);
}

#[test]
fn attributes_are_read_as_their_format_says_at_any_offset() {
    use TexelFormat::*;
    for (format, bytes, expected) in [
        (Rgb8Unorm, &[51u8, 0, 255][..], [0.2, 0.0, 1.0, 1.0]),
        (Bgra8Snorm, &[127, 0, 128, 129], [-1.0, 0.0, 1.0, -1.0]),
        (Rg8Sscaled, &[254, 3], [-2.0, 3.0, 0.0, 1.0]),
        (Rgb16Float, &[0, 0x3c, 0, 0xc0, 0, 0x38], [1.0, -2.0, 0.5, 1.0]),
        (Bgr10A2Uscaled, &(5u32 | 6 << 10 | 7 << 20 | 2 << 30).to_le_bytes(), [7.0, 6.0, 5.0, 2.0]),
        (Rgb10A2Snorm, &(511u32 | 513 << 10 | 1 << 30).to_le_bytes(), [1.0, -1.0, 0.0, 1.0]),
        (R5G6B5Unorm, &0xf81fu16.to_le_bytes(), [1.0, 0.0, 1.0, 1.0]),
        (Rgb9E5Float, &(3u32 | 1 << 9 | 23 << 27).to_le_bytes(), [1.5, 0.5, 0.0, 1.0]),
    ] {
        let mut scene = Scene::new([1, 1], 1, Pick::Flat);
        scene.state.attributes[1] = Attribute { location: 1, binding: 1, format, offset: 1 };
        let buffer = |bytes: &[u8], stride| {
            Some(VertexBuffer { range: Buffer::with_data(bytes).unwrap().whole(), stride, rate: InputRate::Vertex })
        };
        let buffers = [buffer(bytemuck::cast_slice(&cover(0.0, [0.0; 4])), 32), buffer(&[&[99], bytes].concat(), 0)];
        _ = scene
            .with_draw(&buffers, |draw| Device::new().draw(draw, &[DrawCall::of(3)]))
            .unwrap()
            .into_result()
            .unwrap();
        assert_eq!(scene.colours::<[f32; 4]>(), [expected], "{format:?}");
    }
}

#[test]
fn an_input_attachment_may_be_the_target_itself() {
    let mut scene = Scene::new([3, 1], 1, Pick::InputAttachment);
    let view = target(TexelFormat::R32Float, scene.size, 1);
    view.write(&[1f32, 2.0, 3.0]).unwrap();
    scene.set.write(2, 0, Descriptor::Texture(view.clone()));
    scene.targets.colours = vec![Some(view)];
    (0..2).for_each(|_| _ = scene.draw(&cover(0.0, [2.0; 4])));
    assert_eq!(scene.digits(), "567");
}
