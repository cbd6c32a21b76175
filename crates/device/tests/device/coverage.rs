//! Which samples primitives cover.

use crate::{Pick, Scene, Vertex, cover, target};
use fastrand::Rng;
use spirvkit_device::state::{CullMode, FrontFace, PolygonMode, Rect, StencilFace, StencilOp, Topology};
use spirvkit_device::{Buffer, DrawCall, IndexBuffer, IndexType, Texture};
use spirvkit_exec::shading::SAMPLE_POSITIONS;
use spirvkit_exec::{CompareOp, Image, TexelFormat};

const ONE: [f32; 4] = [1.0; 4];

/// Whether a triangle covers a point, by Vulkan's rule. A point on an edge counts if it is inside once it is moved
/// right by a little and down by far less, which is what the top-left rule comes to.
fn covers(corners: [[i128; 2]; 3], [x, y]: [i128; 2]) -> bool {
    let (scale, nudge) = (1 << 60, [1 << 30, 1]);
    let sides = [0, 1, 2].map(|index| {
        let ([ax, ay], [bx, by]) = (corners[index], corners[(index + 1) % 3]);
        ((bx - ax) * ((y - ay) * scale + nudge[1]) - (by - ay) * ((x - ax) * scale + nudge[0])).signum()
    });
    sides == [1; 3] || sides == [-1; 3]
}

#[test]
fn triangles_cover_exactly_what_the_top_left_rule_says() {
    let (mut random, mut hits) = (Rng::with_seed(1), 0);
    for round in 0..12 {
        let (size, samples) = ([[64, 32], [4, 2], [16, 64]][round % 3], [1, 4][round % 2]);
        // Coarse grids put many samples on edges and corners.
        let (scene, step) = (Scene::counting(size, samples), [128, 32, 1, 128][round / 3]);
        let mut point =
            || size.map(|extent| random.i128(-1024 / step..(i128::from(extent) * 256 + 1024) / step) * step);
        let triangles: Vec<_> = (0..40).map(|_| [point(), point(), point()]).collect();
        let vertices = triangles.as_flattened().iter().map(|&[x, y]| scene.at(x as f32 / 256.0, y as f32 / 256.0, ONE));
        let passed = scene.draw(&vertices.collect::<Vec<_>>());
        let offsets = if samples == 1 { &[[0.5; 2]][..] } else { &SAMPLE_POSITIONS };
        let pixels = (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| [x as f32, y as f32]));
        let points = pixels
            .flat_map(|[x, y]| offsets.iter().map(move |[dx, dy]| [x + dx, y + dy].map(|it| (it * 256.0) as i128)));
        let expected: Vec<_> =
            points.map(|point| triangles.iter().filter(|it| covers(**it, point)).count() as f32).collect();
        assert_eq!(scene.colours::<f32>(), expected, "in round {round}");
        assert_eq!(passed as f32, expected.iter().sum::<f32>());
        hits += passed;
    }
    assert!(hits > 100_000, "{hits}");
}

#[test]
fn a_mesh_has_no_cracks_and_no_double_hits_however_it_is_clipped() {
    let mut random = Rng::with_seed(2);
    for (reach, samples, has_whole_viewport) in [(1.5, 1, true), (1.5, 4, false), (40.0, 4, true), (1e5, 1, true)] {
        let mut scene = Scene::counting([61, 47], samples);
        if !has_whole_viewport {
            (scene.state.viewport.offset, scene.state.viewport.size) = ([-0.25; 2], [61.5, 47.5]);
        }
        let corners: Vec<Vertex> = (0..81)
            .map(|index| {
                let w = 0.2 + 5.0 * random.f32();
                let [x, y] =
                    [index % 9, index / 9].map(|line| reach * ((line as f32 + 0.4 * random.f32() - 0.2) / 4.0 - 1.0));
                [[x * w, y * w, 0.5 * w, w], ONE]
            })
            .collect();
        let cells = (0..64).map(|cell| cell / 8 * 9 + cell % 8);
        let vertices: Vec<_> =
            cells.flat_map(|at| [at, at + 1, at + 9, at + 1, at + 9, at + 10]).map(|at| corners[at]).collect();
        scene.draw(&vertices);
        assert!(scene.colours::<f32>().iter().all(|&count| count == 1.0), "with a reach of {reach}");
    }
}

#[test]
fn the_near_and_far_planes_clip_unless_depth_is_clamped() {
    let ramp = [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)].map(|(x, y)| [[x, y, 0.5 + x, 1.0], ONE]);
    for (clips, digits) in [(true, "00111100"), (false, "11111111")] {
        let mut scene = Scene::counting([8, 1], 1);
        (scene.state.topology, scene.state.depth_clip) = (Topology::TriangleStrip, clips);
        scene.draw(&ramp);
        assert_eq!(scene.digits(), digits);
    }
    // A floor that runs from behind the eye to the horizon fills the lower half.
    let scene = Scene::counting([4, 4], 1);
    scene.draw(&[[-1e3, -1.0], [1e3, -1.0], [0.0, 1e3]].map(|[x, w]| [[x, 1.0, w - 0.1, w], ONE]));
    assert_eq!(scene.digits(), "0000 0000 1111 1111");
}

#[test]
fn distances_clip_and_cull_and_the_shader_chooses_the_layer() {
    let mut scene = Scene::counting([4, 1], 1);
    (scene.shaders[0], scene.targets.layers) = ("distances.vert", 2);
    scene.targets.colours =
        vec![Some(Texture::new(Image::new(TexelFormat::R32Float, [4, 1, 1]).with_layers(2)).unwrap().whole())];
    let with = |value: fn(f32) -> [f32; 4]| cover(0.0, ONE).map(|[position, _]| [position, value(position[0])]);
    scene.draw(
        &[with(|x| [x, x, 0.0, 0.0]), with(|_| [1.0, -1.0, 0.0, 0.0]), with(|x| [0.5 - x, 0.0, 1.0, 0.0])].concat(),
    );
    assert_eq!(scene.digits(), "0011 1110");
}

#[test]
fn the_viewport_the_scissor_and_the_area_each_bound_a_draw() {
    let mut scene = Scene::counting([6, 3], 1);
    (scene.state.viewport.offset, scene.state.viewport.size) = ([1.0, 3.0], [9.0, -3.0]);
    scene.state.scissor = Rect { offset: [-5, 1], size: [u32::MAX, 9] };
    scene.targets.area = Rect { offset: [0, 0], size: [5, 100] };
    assert_eq!(scene.draw(&cover(0.0, ONE)), 8);
    assert_eq!(scene.digits(), "000000 011110 011110");
}

#[test]
fn faces_are_culled_by_their_winding() {
    for (front_face, cull_mode, passed) in [
        (FrontFace::CounterClockwise, CullMode::Back, 4),
        (FrontFace::CounterClockwise, CullMode::Front, 0),
        (FrontFace::Clockwise, CullMode::Back, 0),
        (FrontFace::Clockwise, CullMode::Front, 4),
        (FrontFace::Clockwise, CullMode::FrontAndBack, 0),
    ] {
        let mut scene = Scene::counting([2, 2], 1);
        (scene.state.front_face, scene.state.cull_mode) = (front_face, cull_mode);
        assert_eq!(scene.draw(&cover(0.0, ONE)), passed, "{front_face:?} {cull_mode:?}");
    }
}

#[test]
fn each_topology_has_its_own_corners_and_provoking_vertex() {
    let corners = [[0.0, 0.0], [0.0, 2.0], [4.0, 0.0], [4.0, 2.0], [8.0, 0.0], [8.0, 2.0]];
    for (topology, indices, digits) in [
        (Topology::TriangleList, &[0u8, 1, 2, 5, 4, 3, 0][..], "11100006 10000666"),
        (Topology::TriangleStrip, &[0, 1, 2, 3, 4, 5], "11123334 12223444"),
        (Topology::TriangleStrip, &[0, 1, 2, 255, 255, 2, 3, 4, 5], "11103334 10003444"),
        (Topology::TriangleFan, &[2, 0, 1, 3, 5], "11124000 12224440"),
        (Topology::TriangleListWithAdjacency, &[0, 5, 1, 5, 2, 5], "11100000 10000000"),
        (Topology::TriangleStripWithAdjacency, &[0, 5, 1, 5, 2, 5, 3, 5], "11120000 12220000"),
    ] {
        let mut scene = Scene::new([8, 2], 1, Pick::Flat);
        (scene.state.topology, scene.state.primitive_restart) = (topology, true);
        // The triangles of a strip all have the same winding.
        scene.state.cull_mode = CullMode::Back;
        scene.indices = Some(IndexBuffer { range: Buffer::with_data(indices).unwrap().whole(), ty: IndexType::U8 });
        scene.draw(
            &corners.iter().zip(1..).map(|(&[x, y], number)| scene.at(x, y, [number as f32; 4])).collect::<Vec<_>>(),
        );
        assert_eq!(scene.digits(), digits, "{topology:?}");
    }
}

#[test]
fn points_are_squares_and_lines_are_rectangles() {
    let mut scene = Scene::counting([8, 4], 1);
    scene.state.topology = Topology::PointList;
    scene.draw(&[
        scene.at(1.5, 1.5, [3.0; 4]),
        scene.at(5.0, 2.0, [2.0; 4]),
        scene.at(7.9, 0.1, ONE),
        scene.at(8.1, 3.0, [9.0; 4]),
    ]);
    assert_eq!(scene.digits(), "11100001 11101100 11101100 00000000");

    for (topology, width, digits) in [
        (Topology::LineList, 1.0, "01111100 00000000 00000000 00000000"),
        (Topology::LineStrip, 1.0, "01111110 00000010 00000010 00000010"),
        (Topology::LineList, 3.0, "01111100 01111100 00000000 00000000"),
    ] {
        let mut scene = Scene::counting([8, 4], 1);
        (scene.state.topology, scene.state.line_width) = (topology, width);
        scene.draw(&[scene.at(1.5, 0.5, ONE), scene.at(6.5, 0.5, ONE), scene.at(6.5, 40.0, ONE)]);
        assert_eq!(scene.digits(), digits);
    }
}

#[test]
fn polygon_modes_draw_edges_or_corners() {
    for (mode, digits) in
        [(PolygonMode::Line, "11111 10010 10100 11000 10000"), (PolygonMode::Point, "10001 00000 00000 00000 10000")]
    {
        let mut scene = Scene::new([5, 5], 1, Pick::One);
        scene.state.polygon_mode = mode;
        scene.draw(&[scene.at(0.5, 0.5, ONE), scene.at(0.5, 4.51, ONE), scene.at(4.51, 0.5, ONE)]);
        assert_eq!(scene.digits(), digits);
    }
}

#[test]
fn any_number_of_threads_draws_the_same_picture() {
    let mut random = Rng::with_seed(3);
    let vertices: Vec<Vertex> = (0..40_000)
        .flat_map(|_| {
            let [x, y, z] = [(); 3].map(|()| 2.0 * random.f32() - 1.0);
            [(); 3].map(|()| [[x + random.f32() / 20.0, y + random.f32() / 20.0, z.abs(), 1.0], [random.f32(); 4]])
        })
        .collect();
    let pictures = [(1, true), (3, true), (2, false)].map(|(threads, checked)| {
        let mut scene = Scene::counting([150, 100], 1);
        scene.options = Scene::new([1, 1], 1, Pick::Smooth).options;
        (scene.options.threads, scene.options.checked) = (threads.try_into().ok(), checked);
        (scene.state.depth_test, scene.state.depth_write) = (Some(CompareOp::Greater), true);
        scene.targets.depth = Some(target(TexelFormat::D32Float, scene.size, 1));
        (scene.draw(&vertices), scene.colours::<u32>())
    });
    assert!(pictures[0].0 > 10_000 && pictures.iter().all(|picture| *picture == pictures[0]));
}

#[test]
fn absurd_vertices_and_state_are_drawn_on_a_small_stack() {
    let numbers = [0.0, -0.0, 0.3, -0.7, 1.0, -1.0, 2.0, 1e-30, -1e-38, 3e4, -1e9, f32::MAX, f32::INFINITY, f32::NAN];
    let job = move || {
        let (mut random, mut passed) = (Rng::with_seed(4), 0);
        for _ in 0..150 {
            let (size, samples) = ([random.u32(1..24), random.u32(1..40)], [1, 4][random.usize(..2)]);
            let mut scene = Scene::new(
                size,
                samples,
                [Pick::Smooth, Pick::Centroid, Pick::Sample, Pick::AtOffset][random.usize(..4)],
            );
            let formats =
                TexelFormat::ALL.iter().filter(|it| it.is_bindable() && !it.is_wide() && it.depth().is_none());
            let format =
                random.choice(formats.filter(|it| **it != TexelFormat::Rgb9E5Float).collect::<Vec<_>>()).unwrap();
            scene.targets.colours = vec![Some(target(*format, size, samples))];
            scene.targets.depth = Some(target(TexelFormat::D16Unorm, size, samples));
            scene.targets.stencil = Some(target(TexelFormat::S8Uint, size, samples));
            scene.state.stencil_test = Some([StencilFace { pass: StencilOp::Invert, ..StencilFace::default() }; 2]);
            scene.state.colours =
                Scene::counting([1, 1], 1).state.colours.into_iter().filter(|_| random.bool()).collect();
            (scene.state.depth_test, scene.state.depth_write) = (Some(CompareOp::GreaterOrEqual), random.bool());
            scene.state.topology = *random.choice(Topology::ALL).unwrap();
            scene.state.polygon_mode = *random.choice(PolygonMode::ALL).unwrap();
            (scene.state.depth_clip, scene.state.depth_clamp) = (random.bool(), random.bool());
            scene.state.line_width = random.choice(numbers).unwrap();
            if random.u8(..4) == 0 {
                scene.state.viewport.size = [(); 2].map(|()| random.choice(&numbers[..10]).copied().unwrap());
            }
            let vertices: Vec<Vertex> =
                (0..60).map(|_| [(); 2].map(|()| [(); 4].map(|()| random.choice(numbers).unwrap()))).collect();
            passed += scene.try_calls(&vertices, &[DrawCall::of(63)]).unwrap().samples_passed;
        }
        assert!(passed > 10_000, "{passed}");
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(job).unwrap().join().unwrap();
}
