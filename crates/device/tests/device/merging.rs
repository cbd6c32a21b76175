//! Depth and stencil tests, and how colours reach their targets.

use crate::{Pick, Scene, assert_near, cover, target};
use spirvkit_device::state::{
    Blend, BlendEquation, BlendFactor, BlendOp, ColourTarget, DepthBias, LogicOp, StencilFace, StencilOp,
};
use spirvkit_device::{Aspect, Device, TexelBox, Texture, TextureView};
use spirvkit_exec::{CompareOp, Image, TexelFormat};

fn clear(view: &TextureView, value: [f32; 4]) {
    Device::new().clear(view, TexelBox::all_of(view), value.into()).unwrap();
}

/// A scene of one pixel that tests depth against `stored`, and writes it.
fn with_depth(format: TexelFormat, samples: u32, compare: CompareOp, stored: f32) -> Scene {
    let mut scene = Scene::new([1, 1], samples, Pick::Smooth);
    (scene.state.depth_test, scene.state.depth_write) = (Some(compare), true);
    clear(scene.targets.depth.insert(target(format, [1, 1], samples)), [stored; 4]);
    scene
}

fn depths(scene: &Scene) -> Vec<f32> {
    let view = scene.targets.depth.as_ref().unwrap();
    bytemuck::cast_slice::<u8, [u8; 4]>(&view.image().format.convert(&view.to_vec(), TexelFormat::R32Float))
        .iter()
        .map(|bytes| f32::from_le_bytes(*bytes))
        .collect()
}

#[test]
fn each_comparison_works_in_each_depth_format() {
    use CompareOp::*;
    for format in [TexelFormat::D16Unorm, TexelFormat::X8D24Unorm, TexelFormat::D32Float] {
        for (bits, compare) in
            [Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always].into_iter().enumerate()
        {
            for (bit, depth) in [0.1, 0.3, 0.7].into_iter().enumerate() {
                let (scene, passes) = (with_depth(format, 1, compare, 0.3), bits >> bit & 1 == 1);
                assert_eq!(scene.draw(&cover(depth, [1.0; 4])), u64::from(passes), "{format:?} {compare:?} {depth}");
                assert_near(&depths(&scene), &[if passes { depth } else { 0.3 }], 1e-5);
            }
        }
    }
}

#[test]
fn depth_is_scaled_biased_clamped_and_bounded() {
    let sloped = cover(0.0, [0.0; 4]).map(|[[x, y, _, w], value]| [[x, y, 0.375 + x / 8.0, w], value]);
    let drawn = |format, change: fn(&mut Scene)| {
        let mut scene = with_depth(format, 1, CompareOp::Always, 0.9);
        change(&mut scene);
        scene.draw(&sloped);
        depths(&scene)[0]
    };
    let float = |change| drawn(TexelFormat::D32Float, change);
    assert_eq!(float(|it| it.state.viewport.depth = [1.0, 0.5]), 0.8125);
    assert_eq!(float(|it| it.state.depth_bias = Some(DepthBias { constant: 0.0, clamp: 0.0, slope: 2.0 })), 0.875);
    assert_eq!(float(|it| it.state.depth_bias = Some(DepthBias { constant: 0.0, clamp: -0.125, slope: -2.0 })), 0.25);
    // The greatest depth is 0.75, whose last place is 2⁻²⁴.
    assert_eq!(
        float(|it| it.state.depth_bias = Some(DepthBias { constant: 1048576.0, clamp: 0.0, slope: 0.0 })),
        0.4375
    );
    let constant = |it: &mut Scene| it.state.depth_bias = Some(DepthBias { constant: 16384.0, clamp: 0.0, slope: 0.0 });
    assert_near(&[drawn(TexelFormat::D16Unorm, constant)], &[0.625], 2e-5);
    assert_eq!(float(|it| it.state.depth_bounds = Some([0.0, 0.8])), 0.9);
    assert_eq!(float(|it| it.state.depth_bounds = Some([0.8, 1.0])), 0.375);

    let mut scene = with_depth(TexelFormat::D32Float, 1, CompareOp::Always, 0.0);
    (scene.state.depth_clip, scene.state.depth_clamp, scene.state.viewport.depth) = (false, true, [0.25, 0.5]);
    scene.draw(&cover(2.0, [0.0; 4]));
    assert_eq!(depths(&scene), [0.5]);
}

#[test]
fn a_discarded_fragment_hides_nothing_behind_it() {
    let mut scene = with_depth(TexelFormat::D32Float, 1, CompareOp::Less, 1.0);
    scene.shaders[1] = "discard.frag";
    assert_eq!(scene.draw(&[cover(0.1, [-1.0; 4]), cover(0.5, [2.0; 4]), cover(0.7, [3.0; 4])].concat()), 1);
    assert_eq!((scene.digits(), depths(&scene)), ("2".to_owned(), vec![0.5]));
}

#[test]
fn the_shader_gives_depth_and_coverage() {
    let mut scene = with_depth(TexelFormat::D32Float, 4, CompareOp::Less, 0.5);
    (scene.shaders[1], scene.state.sample_mask) = ("late.frag", 0b1110);
    assert_eq!(scene.draw(&[cover(0.9, [1.0, 0.25, 3.0, 0.0]), cover(0.1, [2.0, 0.375, 7.0, 0.0])].concat()), 2);
    assert_eq!((scene.digits(), depths(&scene)), ("0 1 2 0".to_owned(), vec![0.5, 0.25, 0.375, 0.5]));

    let mut scene = Scene::new([1, 1], 4, Pick::Smooth);
    (scene.state.alpha_to_coverage, scene.state.alpha_to_one) = (true, true);
    assert_eq!([0.0, 0.5, 1.0].map(|alpha| scene.draw(&cover(0.0, [alpha; 4]))), [0, 2, 4]);
    scene.draw(&cover(0.0, [0.5; 4]));
    assert_eq!(scene.colours::<[f32; 4]>()[0], [0.5, 0.5, 0.5, 1.0]);
}

#[test]
fn stencil_follows_its_operations_its_masks_and_its_face() {
    let texture = Texture::new(Image::new(TexelFormat::D24UnormS8Uint, [3, 1, 1])).unwrap();
    let [depth, stencil] = [Aspect::Depth, Aspect::Stencil].map(|aspect| texture.level(aspect, 0).unwrap());
    let mut scene = Scene::new([3, 1], 1, Pick::One);
    (scene.targets.depth, scene.targets.stencil) = (Some(depth.clone()), Some(stencil.clone()));
    let mut drawn = |front: StencilFace, stored: [u8; 3]| {
        stencil.write(&stored).unwrap();
        (scene.state.depth_test, scene.state.stencil_test) =
            (Some(CompareOp::Less), Some([front, StencilFace::default()]));
        (scene.draw(&cover(0.5, [0.0; 4])), stencil.to_vec::<u8>())
    };
    clear(&depth, [1.0; 4]);
    let results = [[0, 9, 255], [0; 3], [4; 3], [1, 10, 255], [0, 8, 254], [255, 246, 0], [1, 10, 0], [255, 8, 254]];
    for (&pass, result) in StencilOp::ALL.iter().zip(results) {
        assert_eq!(
            drawn(StencilFace { pass, reference: 4, ..StencilFace::default() }, [0, 9, 255]),
            (3, result.into())
        );
    }
    depth.write(&[0xff_ffffu32, 0xff_ffff, 0]).unwrap();
    let (fail, pass, depth_fail) = (StencilOp::Zero, StencilOp::Replace, StencilOp::Invert);
    let face = StencilFace {
        fail,
        pass,
        depth_fail,
        compare: CompareOp::Less,
        compare_mask: 0x0f,
        write_mask: 0x3f,
        reference: 0xf4,
    };
    assert_eq!(drawn(face, [0xc4, 0x05, 0x05]), (1, vec![0xc0, 0x34, 0x3a]));
}

#[test]
fn every_factor_and_operation_blends_by_its_formula() {
    let (source, stored, constant) = ([0.5, 0.25, 1.0, 0.75], [0.125, 1.0, 0.5, 0.625], [0.25, 0.5, 0.75, 0.125]);
    let second = [0.75, 1.0, 0.25, 0.5];
    let blended = |equation: BlendEquation| {
        let mut scene = Scene::new([1, 1], 1, Pick::Smooth);
        (scene.shaders[1], scene.state.blend_constants) = ("discard.frag", constant);
        let blend = Some(Blend { colour: equation, alpha: equation });
        scene.state.colours = vec![ColourTarget { blend, ..ColourTarget::default() }];
        clear(scene.targets.colours[0].as_ref().unwrap(), stored);
        scene.draw(&cover(0.0, source));
        scene.colours::<f32>()
    };
    let (alpha, less) = (|colour: [f32; 4]| [colour[3]; 4], |colour: [f32; 4]| colour.map(|it| 1.0 - it));
    let both = |colours: &[[f32; 4]]| colours.iter().flat_map(|&colour| [colour, less(colour)]).collect::<Vec<_>>();
    let usual = both(&[[0.0; 4], source, stored, alpha(source), alpha(stored), constant, alpha(constant)]);
    let factors = [usual, vec![[0.375, 0.375, 0.375, 1.0]], both(&[second, alpha(second)])].concat();
    assert_eq!(factors.len(), BlendFactor::ALL.len());
    for (&factor, values) in BlendFactor::ALL.iter().zip(factors) {
        let expected: [f32; 4] = std::array::from_fn(|it| source[it] * values[it] - stored[it]);
        assert_eq!(
            blended(BlendEquation { source: factor, destination: BlendFactor::One, op: BlendOp::Subtract }),
            expected,
            "{factor:?}"
        );
    }
    let of = |op| blended(BlendEquation { source: BlendFactor::Zero, destination: BlendFactor::SrcColor, op });
    assert_eq!(of(BlendOp::ReverseSubtract), [0.0625, 0.25, 0.5, 0.46875]);
    assert_eq!([of(BlendOp::Min), of(BlendOp::Max)], [[0.125, 0.25, 0.5, 0.625], [0.5, 1.0, 1.0, 0.75]]);
}

#[test]
fn blending_keeps_the_order_of_primitives_and_works_on_linear_values() {
    let mut scene = Scene::new([9, 3], 1, Pick::Smooth);
    scene.targets.colours = vec![Some(target(TexelFormat::Bgra8Srgb, scene.size, 1))];
    scene.state.colours = vec![ColourTarget { blend: Some(Blend::ALPHA), write_mask: [true, true, false, true] }];
    scene.draw(&[cover(0.0, [7.0, 0.0, 1.0, 1.0]), cover(0.0, [0.0, 1.0, 1.0, 0.5])].concat());
    assert_eq!(scene.colours::<[u8; 4]>(), [[0, 188, 188, 255]; 27]);
}

#[test]
fn logic_operations_follow_their_truth_tables() {
    let (source, stored) = (0b1100u8, 0b1010u8);
    let results = [
        0,
        source & stored,
        source & !stored,
        source,
        !source & stored,
        stored,
        source ^ stored,
        source | stored,
        !(source | stored),
        !(source ^ stored),
        !stored,
        source | !stored,
        !source,
        !source | stored,
        !(source & stored),
        255,
    ];
    for (&op, result) in LogicOp::ALL.iter().zip(results) {
        let mut scene = Scene::new([1, 1], 1, Pick::Smooth);
        (scene.state.logic_op, scene.targets.colours) = (Some(op), vec![Some(target(TexelFormat::R8Unorm, [1, 1], 1))]);
        scene.targets.colours[0].as_ref().unwrap().write(&[stored]).unwrap();
        scene.draw(&cover(0.0, [f32::from(source) / 255.0; 4]));
        assert_eq!(scene.colours::<u8>(), [result], "{op:?}");
    }
}

#[test]
fn each_output_has_its_own_target_and_mask() {
    let mut scene = Scene::new([11, 5], 4, Pick::Smooth);
    scene.shaders[1] = "discard.frag";
    let formats = [TexelFormat::R5G6B5Unorm, TexelFormat::Rgba8Unorm, TexelFormat::R8Unorm];
    scene.targets.colours = formats.map(|format| Some(target(format, scene.size, 4))).into();
    scene.targets.colours.iter().flatten().for_each(|view| clear(view, [1.0; 4]));
    scene.state.colours = [[true, false, true, true], [false, true, true, false]]
        .map(|write_mask| ColourTarget { blend: None, write_mask })
        .into();
    scene.state.sample_mask = 0b0100;
    scene.draw(&cover(0.0, [0.0, 0.2, 1.0, 0.4]));
    let [first, second, third] = [0, 1, 2].map(|index| scene.targets.colours[index].clone().unwrap());
    assert_eq!(first.to_vec::<[u16; 4]>(), [[0xffff, 0xffff, 0x07ff, 0xffff]; 55]);
    assert_eq!(second.to_vec::<[u32; 4]>(), [[u32::MAX, u32::MAX, 0xff33_ffff, u32::MAX]; 55]);
    assert_eq!(third.to_vec::<u8>(), [255; 220]);
}
