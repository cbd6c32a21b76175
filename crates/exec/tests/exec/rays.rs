use crate::{Random, assert_breaks, compiled};
use spirvkit_core::grammar::RayFlags;
use spirvkit_exec::rays::{AccelerationStructure, BottomLevel, Geometry, Instance, Primitives};
use spirvkit_exec::{Bindings, Error, Options};

/// A `Hit` of `rays.comp`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Hit {
    kind: u32,
    t: f32,
    /// The instance's id and custom index, the geometry and the primitive.
    ids: [u32; 4],
    is_front: bool,
    candidates: u32,
    barycentrics: [f32; 2],
    local_origin: [f32; 2],
}

/// A ray from a point of the plane z = 0 along the z axis.
fn ray([x, y]: [f32; 2], flags: RayFlags, mask: u32) -> [u32; 8] {
    [x.to_bits(), y.to_bits(), 0, flags.0, 0, 0, 1f32.to_bits(), mask]
}

fn trace_words(options: &Options, scene: &[u32], rays: &[[u32; 8]]) -> Result<Vec<Hit>, Error> {
    let mut hits = vec![[0u32; 12]; rays.len()];
    let mut bindings = Bindings::new().read((0, 0), scene).read((0, 1), rays).write((0, 2), &mut hits);
    compiled("rays.comp", options)?.dispatch([rays.len().div_ceil(64) as u32, 1, 1], &mut bindings)?;
    let hit = |[kind, t, instance, custom, geometry, primitive, front, candidates, u, v, x, y]: [u32; 12]| Hit {
        kind,
        t: f32::from_bits(t),
        ids: [instance, custom, geometry, primitive],
        is_front: front != 0,
        candidates,
        barycentrics: [u, v].map(f32::from_bits),
        local_origin: [x, y].map(f32::from_bits),
    };
    Ok(hits.into_iter().map(hit).collect())
}

fn trace(instances: &[Instance], rays: &[[u32; 8]]) -> Vec<Hit> {
    let scene = AccelerationStructure::new(instances);
    let hits = trace_words(&Options::default(), scene.words(), rays).unwrap();
    assert_eq!(trace_words(&Options::fast(), scene.words(), rays).unwrap(), hits);
    hits
}

/// A triangle at the depth `z` whose front faces the rays.
fn facing(z: f32) -> [[f32; 3]; 3] {
    [[0.0, 0.0, z], [0.0, 4.0, z], [4.0, 0.0, z]]
}

fn instance_of(primitives: Primitives<'_>, is_opaque: bool) -> Instance {
    let mut geometry = Geometry::new(primitives);
    geometry.is_opaque = is_opaque;
    Instance::new(&BottomLevel::new(&[geometry]))
}

#[test]
fn a_hit_has_its_ids_its_barycentrics_and_its_instances_space() {
    let (far, near) = ([facing(9.0)], [[[f32::NAN; 3]; 3], facing(8.0), facing(3.0)]);
    let mut instance =
        Instance::new(&BottomLevel::new(&[&far[..], &near].map(|it| Geometry::new(Primitives::Triangles(it)))));
    instance.transform = [[2.0, 0.0, 0.0, 10.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 1.0]];
    instance.custom_index = 77;
    let hits = trace(&[Instance::default(), instance], &[[12.0, 2.0], [9.0, 2.0]].map(|it| ray(it, RayFlags(0), 255)));
    let expected = Hit {
        kind: 1,
        t: 4.0,
        ids: [1, 77, 1, 2],
        is_front: true,
        candidates: 0,
        barycentrics: [0.5, 0.25],
        local_origin: [1.0, 2.0],
    };
    assert_eq!(hits, [expected, Hit::default()]);
}

#[test]
fn flags_and_masks_cull_and_the_shader_judges_what_is_not_opaque() {
    let [a, b, c] = facing(2.0);
    let mut back = instance_of(Primitives::Triangles(&[[a, c, b]]), true);
    back.mask = 2;
    let glass = instance_of(Primitives::Triangles(&[facing(5.0), facing(4.0)]), false);
    let scene = [back, glass, instance_of(Primitives::Boxes(&[[[0.0, 0.0, 6.0], [4.0, 4.0, 8.0]]]), true)];
    let cases = [
        (RayFlags(0), 255, (1, 2.0)),
        (RayFlags(0), 1, (1, 5.0)),
        (RayFlags::CullBackFacingTrianglesKHR, 255, (1, 5.0)),
        (RayFlags::CullOpaqueKHR, 255, (1, 5.0)),
        (RayFlags::OpaqueKHR, 1, (1, 4.0)),
        (RayFlags::CullNoOpaqueKHR, 1, (2, 7.0)),
        (RayFlags::SkipTrianglesKHR, 255, (2, 7.0)),
        (RayFlags::SkipAABBsKHR | RayFlags::CullFrontFacingTrianglesKHR, 1, (0, 0.0)),
        (RayFlags(0), 0, (0, 0.0)),
    ];
    let hits = trace(&scene, &cases.map(|(flags, mask, _)| ray([1.0, 1.0], flags, mask)));
    assert_eq!(Vec::from_iter(hits.iter().map(|hit| (hit.kind, hit.t))), cases.map(|case| case.2));
    let stack = instance_of(Primitives::Triangles(&[facing(5.0), [[f32::NAN; 3]; 3], facing(5.0)]), false);
    assert_eq!(trace(&[stack], &[ray([1.0, 1.0], RayFlags::TerminateOnFirstHitKHR, 1)])[0].candidates, 1);
}

#[test]
fn a_mesh_has_no_cracks_and_no_double_hits() {
    // Only odd triangles are active, which the shader never confirms, so it counts every one that a ray meets.
    let cell = |index: u32| {
        let corner = |x: u32, y: u32| [(index % 8 + x) as f32, (index / 8 + y) as f32, 3.0];
        let gap = [[f32::NAN; 3]; 3];
        [gap, [corner(0, 0), corner(1, 0), corner(1, 1)], gap, [corner(0, 0), corner(0, 1), corner(1, 1)]]
    };
    let mesh = Vec::from_iter((0..64).flat_map(cell));
    let rays =
        Vec::from_iter((0..225).map(|it| ray([it % 15, it / 15].map(|it| 0.5 + 0.5 * it as f32), RayFlags(0), 1)));
    assert!(trace(&[instance_of(Primitives::Triangles(&mesh), false)], &rays).iter().all(|hit| hit.candidates == 1));
}

#[test]
fn the_hierarchy_finds_the_nearest_of_many_triangles() {
    let mut random = Random(3);
    let mut number = |most: u32| random.below(most * 64) as f32 / 64.0 + 0.001;
    let corners = Vec::from_iter((0..300).map(|index| [number(30), number(30), 1.0 + index as f32 * 0.25]));
    let triangles = Vec::from_iter(corners.iter().map(|&[x, y, z]| facing(z).map(|[dx, dy, _]| [x + dx, y + dy, z])));
    let points = Vec::from_iter((0..200).map(|_| [number(34) + 0.002, number(34) + 0.002]));
    let hits = trace(
        &[instance_of(Primitives::Triangles(&triangles), true)],
        &Vec::from_iter(points.iter().map(|&it| ray(it, RayFlags(0), 1))),
    );
    for (&[x, y], hit) in points.iter().zip(&hits) {
        let nearest = corners.iter().position(|it| x > it[0] && y > it[1] && x - it[0] + y - it[1] < 4.0);
        assert_eq!((hit.kind == 1).then_some(hit.ids[3] as usize), nearest);
    }
    assert!(hits.iter().filter(|hit| hit.kind == 1).count() > 100);
}

#[test]
fn misuse_is_reported_and_any_words_are_safe_to_traverse() {
    let scene = AccelerationStructure::new(&[instance_of(Primitives::Boxes(&[[[0.0; 3], [4.0; 3]]]), true)]);
    let mut careless = Options::default();
    careless.constants = careless.constants.with(0, true);
    let run = |options: &Options, point| trace_words(options, scene.words(), &[ray(point, RayFlags(0), 1)]);
    assert_breaks(run(&careless, [1.0; 2]), "run.ray-query", &["confirms a triangle"]);
    assert_breaks(run(&careless, [9.0; 2]), "run.undefined-value", &["an intersection that is not there"]);
    assert_breaks(run(&Options::default(), [f32::NAN; 2]), "run.ray-query", &["not finite"]);
    let mut random = Random(4);
    for position in 0..scene.words().len() {
        let mut words = scene.words().to_vec();
        words[position] = [0, 1, u32::MAX, random.word()][position % 4];
        trace_words(&Options::fast(), &words, &[ray([1.0; 2], RayFlags(0), 1)]).unwrap();
    }
}
