//! One invocation's ray query, which stops at each candidate that the shader must judge.
//!
//! Boxes are tested by the slab method, which intersects the ray's interval along each axis. Triangles are tested as
//! Woop, Benthin and Wald describe in "Watertight Ray/Triangle Intersection", in doubles, with a rule that gives a
//! shared edge to exactly one of its triangles. The words of a structure may be anything: each read is checked, and
//! traversal only ever moves forward.

use super::{instance, node, primitive};
use crate::batch::Region;
use spirvkit_core::grammar::RayFlags;

/// The bits of `VkGeometryInstanceFlagsKHR`.
const NO_FACE_CULLING: u32 = 1;
const FLIP_FACING: u32 = 2;
const FORCE_OPAQUE: u32 = 4;
const FORCE_NOT_OPAQUE: u32 = 8;

/// What a hit is on. The numbers are those of a committed intersection's type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HitKind {
    None,
    Triangle,
    Box,
}

/// A candidate or the committed intersection. `T` is what stands for a word: its bits, or its value in the code.
#[derive(Clone, Copy)]
pub(crate) struct Hit<T> {
    /// A [`HitKind`].
    pub kind: T,
    pub t: T,
    /// Where the leaves of its instance and of its primitive start, in words from the start of the structure.
    pub instance: T,
    pub primitive: T,
    pub barycentrics: [T; 2],
    pub is_front: T,
    pub is_opaque: T,
}

impl<T: Copy> Hit<T> {
    pub(crate) const WORDS: usize = 8;

    pub(crate) fn from_words(next: &mut impl FnMut() -> T) -> Self {
        let [kind, t, instance, primitive, u, v, is_front, is_opaque] = std::array::from_fn(|_| next());
        Self { kind, t, instance, primitive, barycentrics: [u, v], is_front, is_opaque }
    }

    pub(crate) fn words(&self) -> [T; 8] {
        let Self { kind, t, instance, primitive, barycentrics: [u, v], is_front, is_opaque } = *self;
        [kind, t, instance, primitive, u, v, is_front, is_opaque]
    }
}

/// The state of a ray query, with `T` as in a [`Hit`].
#[derive(Clone, Copy)]
pub(crate) struct Query<T> {
    /// The pointer to its structure: an offset in bytes, and a region.
    pub structure: [T; 2],
    pub flags: T,
    pub cull_mask: T,
    pub origin: [T; 3],
    pub t_min: T,
    pub direction: [T; 3],
    /// The next node of the top level, or [`FINISHED`](Query::FINISHED).
    pub next_instance: T,
    /// The next node in the bottom level of the candidate's instance, counted from that level's start; or zero.
    pub next_primitive: T,
    pub candidate: Hit<T>,
    /// Until there is one, its `t` is the end of the ray.
    pub committed: Hit<T>,
}

impl<T: Copy> Query<T> {
    pub(crate) const WORDS: usize = 13 + 2 * Hit::<T>::WORDS;
    pub(crate) const FINISHED: u32 = u32::MAX;
    /// The first node of a level.
    pub(crate) const FIRST_NODE: u32 = 1;

    pub(crate) fn from_words(mut next: impl FnMut() -> T) -> Self {
        Self {
            structure: [next(), next()],
            flags: next(),
            cull_mask: next(),
            origin: [next(), next(), next()],
            t_min: next(),
            direction: [next(), next(), next()],
            next_instance: next(),
            next_primitive: next(),
            candidate: Hit::from_words(&mut next),
            committed: Hit::from_words(&mut next),
        }
    }

    pub(crate) fn words(&self) -> impl Iterator<Item = T> + use<T> {
        let ray = self.structure.into_iter().chain([self.flags, self.cull_mask]).chain(self.origin).chain([self.t_min]);
        let progress = [self.next_instance, self.next_primitive];
        ray.chain(self.direction).chain(progress).chain(self.candidate.words()).chain(self.committed.words())
    }
}

/// The words of a structure.
#[derive(Clone, Copy)]
struct Structure<'a> {
    region: &'a Region<'a>,
    offset: u32,
}

impl Structure<'_> {
    fn word(self, position: u32) -> u32 {
        self.region.load(self.offset.saturating_add(position.saturating_mul(4)), 4)
    }

    fn field(self, node: u32, field: u32) -> u32 {
        self.word(node.saturating_add(field))
    }

    fn point(self, node: u32, field: u32) -> [f64; 3] {
        [0, 1, 2].map(|axis| f32::from_bits(self.field(node, field + axis)).into())
    }
}

#[derive(Clone, Copy)]
struct Ray {
    origin: [f64; 3],
    direction: [f64; 3],
    t_min: f64,
    t_max: f64,
}

impl Ray {
    fn meets_box(&self, least: [f64; 3], greatest: [f64; 3]) -> bool {
        let (mut near, mut far) = (self.t_min, self.t_max);
        for axis in 0..3 {
            let (origin, direction) = (self.origin[axis], self.direction[axis]);
            if direction != 0.0 {
                let [a, b] = [least, greatest].map(|corner| (corner[axis] - origin) / direction);
                (near, far) = (near.max(a.min(b)), far.min(a.max(b)));
            } else if !(least[axis]..=greatest[axis]).contains(&origin) {
                return false;
            }
        }
        // Rounding must not lose a hit on the box's surface.
        near <= far * (1.0 + 8.0 * f64::EPSILON)
    }

    /// The distance and the barycentrics of its hit on a triangle, and whether that is on the front.
    fn meet_triangle(&self, vertices: [[f64; 3]; 3]) -> Option<([f32; 3], bool)> {
        let z = (0..3).max_by(|&a, &b| self.direction[a].abs().total_cmp(&self.direction[b].abs()))?;
        let (x, y) = ((z + 1) % 3, (z + 2) % 3);
        // In this sheared space the ray goes from the origin along the third axis.
        let [a, b, c] = vertices.map(|vertex| {
            let depth = (vertex[z] - self.origin[z]) / self.direction[z];
            let across = |axis: usize| vertex[axis] - self.origin[axis] - self.direction[axis] * depth;
            [across(x), across(y), depth]
        });
        let edges = [(b, c), (c, a), (a, b)];
        let weights = edges.map(|(from, to)| from[0] * to[1] - from[1] * to[0]);
        // A ray exactly on an edge counts as moved aside by an infinitesimal amount, so it hits one triangle of the
        // two.
        let is_left = |index: usize| {
            let (from, to) = edges[index];
            [weights[index], from[1] - to[1], to[0] - from[0]]
                .into_iter()
                .find(|&it| it != 0.0)
                .is_some_and(|it| it > 0.0)
        };
        let area: f64 = weights.iter().sum();
        let t = ((weights[0] * a[2] + weights[1] * b[2] + weights[2] * c[2]) / area) as f32;
        let is_inside = is_left(0) == is_left(1) && is_left(1) == is_left(2);
        let is_within = self.t_min < t.into() && f64::from(t) < self.t_max;
        let hit = [t, (weights[1] / area) as f32, (weights[2] / area) as f32];
        (is_inside && is_within).then_some((hit, (area < 0.0) == (self.direction[z] > 0.0)))
    }

    /// The next leaf of the level at `start` whose box it meets. It moves `next` on, and counts the nodes in `visited`.
    fn next_leaf(&self, structure: Structure<'_>, start: u32, next: &mut u32, visited: &mut u64) -> Option<u32> {
        let end = structure.word(start).min(structure.region.bytes / 4);
        while *next < end {
            *visited += 1;
            let at = start.saturating_add(*next);
            let is_met = self.meets_box(structure.point(at, node::BOX), structure.point(at, node::BOX + 3));
            let is_leaf = structure.field(at, node::KIND) != node::INTERIOR;
            let inside = *next + node::WORDS;
            *next = if is_met && !is_leaf { inside } else { structure.field(at, node::NEXT).max(inside) };
            if is_met && is_leaf {
                return Some(at);
            }
        }
        None
    }
}

impl Query<u32> {
    fn has(&self, flag: RayFlags) -> bool {
        RayFlags(self.flags).intersects(flag)
    }

    fn world_ray(&self) -> Ray {
        let float = |bits| f64::from(f32::from_bits(bits));
        let (t_min, t_max) = (float(self.t_min), float(self.committed.t));
        Ray { origin: self.origin.map(float), direction: self.direction.map(float), t_min, t_max }
    }

    /// The ray in the space of the candidate's instance.
    fn object_ray(&self, structure: Structure<'_>) -> Ray {
        let world = self.world_ray();
        let columns = [0, 3, 6, 9].map(|first| structure.point(self.candidate.instance, instance::TO_OBJECT + first));
        let transform = |vector: [f64; 3], weight: f64| {
            [0, 1, 2].map(|row| (0..3).map(|it| columns[it][row] * vector[it]).sum::<f64>() + columns[3][row] * weight)
        };
        Ray { origin: transform(world.origin, 1.0), direction: transform(world.direction, 0.0), ..world }
    }

    /// Goes on to the next candidate in `region`, and says whether there is one. It counts the nodes in `visited`.
    pub(crate) fn proceed(&mut self, region: &Region<'_>, visited: &mut u64) -> bool {
        let structure = Structure { region, offset: self.structure[0] };
        self.candidate.kind = HitKind::None as u32;
        while self.next_instance != Self::FINISHED {
            if self.next_primitive != 0 && self.search_instance(structure, visited) {
                return true;
            }
            let found = self.world_ray().next_leaf(structure, 0, &mut self.next_instance, visited);
            let Some(leaf) = found else { break };
            let is_seen = structure.field(leaf, instance::MASK) & self.cull_mask != 0;
            self.candidate.instance = leaf;
            self.next_primitive = if is_seen { Self::FIRST_NODE } else { 0 };
        }
        self.next_instance = Self::FINISHED;
        false
    }

    /// Goes on through the current instance, commits its opaque triangles, and says whether it has met a candidate.
    fn search_instance(&mut self, structure: Structure<'_>, visited: &mut u64) -> bool {
        let start = structure.field(self.candidate.instance, instance::BOTTOM);
        let mut ray = self.object_ray(structure);
        while let Some(leaf) = ray.next_leaf(structure, start, &mut self.next_primitive, visited) {
            let Some(hit) = self.hit(structure, &ray, leaf) else { continue };
            if hit.kind == HitKind::Box as u32 || hit.is_opaque == 0 {
                self.candidate = hit;
                return true;
            }
            self.committed = hit;
            ray.t_max = f32::from_bits(hit.t).into();
            if self.has(RayFlags::TerminateOnFirstHitKHR) {
                self.next_instance = Self::FINISHED;
                break;
            }
        }
        false
    }

    /// The hit on a leaf whose box the ray meets, unless it misses or is culled.
    fn hit(&self, structure: Structure<'_>, ray: &Ray, leaf: u32) -> Option<Hit<u32>> {
        let flags = structure.field(self.candidate.instance, instance::FLAGS);
        let choices = [
            (self.has(RayFlags::OpaqueKHR), true),
            (self.has(RayFlags::NoOpaqueKHR), false),
            (flags & FORCE_OPAQUE != 0, true),
            (flags & FORCE_NOT_OPAQUE != 0, false),
        ];
        let forced = choices.into_iter().find_map(|(applies, is_opaque)| applies.then_some(is_opaque));
        let is_opaque = forced.unwrap_or_else(|| structure.field(leaf, primitive::IS_OPAQUE) != 0);
        let is_triangle = structure.field(leaf, node::KIND) == node::TRIANGLE;
        let by_opacity = if is_opaque { RayFlags::CullOpaqueKHR } else { RayFlags::CullNoOpaqueKHR };
        if self.has(by_opacity | if is_triangle { RayFlags::SkipTrianglesKHR } else { RayFlags::SkipAABBsKHR }) {
            return None;
        }
        let hit = Hit { kind: HitKind::Box as u32, primitive: leaf, is_opaque: is_opaque.into(), ..self.candidate };
        if !is_triangle {
            return Some(hit);
        }
        let (floats, is_front) =
            ray.meet_triangle([0, 3, 6].map(|it| structure.point(leaf, primitive::VERTICES + it)))?;
        let [t, u, v] = floats.map(f32::to_bits);
        let is_front = is_front != (flags & FLIP_FACING != 0);
        let by_face =
            if is_front { RayFlags::CullFrontFacingTrianglesKHR } else { RayFlags::CullBackFacingTrianglesKHR };
        let hit = Hit { kind: HitKind::Triangle as u32, t, barycentrics: [u, v], is_front: is_front.into(), ..hit };
        (!self.has(by_face) || flags & NO_FACE_CULLING != 0).then_some(hit)
    }
}
