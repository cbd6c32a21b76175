//! Clipping, and the way from clip space to the subpixel grid.
//!
//! Each vertex gets an *outcode*, with a bit for each plane that it is outside. Filled triangles are clipped at the
//! sides only if they leave a *guard band* far around the viewport, which keeps their coordinates small enough; within
//! it the viewport is one more scissor. The few that must be clipped go through Sutherland and Hodgman's algorithm.

use super::packet::Corner;
use super::plan::{Bounds, SUBPIXELS};
use crate::error::require;
use crate::pipeline::Stage;
use crate::state::{DrawState, PolygonMode, Topology, Viewport};
use crate::{DeviceError, Result};
use spirvkit_core::grammar::{BuiltIn, Capability};
use spirvkit_exec::Slot;
use spirvkit_exec::shading::CHUNK_LANES;

/// How far the edges of a viewport may be from the origin, in pixels.
const VIEWPORT_RANGE: f32 = 32768.0;
/// How far the guard band reaches.
const GUARD_RANGE: f32 = 49152.0;
/// The most clip distances, and the most cull distances.
const MAX_DISTANCES: usize = 8;

/// The planes of an outcode: four of the guard band, near, far, and then the clip distances.
const NEAR: usize = 4;
const FIRST_DISTANCE: usize = 6;
const PLANES: usize = FIRST_DISTANCE + MAX_DISTANCES;
/// The bits of the planes that primitives are clipped at.
pub(super) const CLIPS: u32 = (1 << PLANES) - 1;
/// The further bits only cull: the sides of the viewport, and then the cull distances.
const FIRST_SIDE: usize = PLANES;
const FIRST_CULL: usize = FIRST_SIDE + 4;
/// The vertex has no place at all, so its primitives are dropped.
pub(super) const NOWHERE: u32 = 1 << 31;

/// The rows of [`Shaded`]: the position, these two, the clip distances and the cull distances.
const POINT_SIZE_ROW: usize = 4;
const LAYER_ROW: usize = 5;
const FIRST_DISTANCE_ROW: usize = 6;

/// A built-in output of the vertex shader that the device reads itself.
pub(super) struct Wanted {
    pub output: Option<usize>,
    /// Whether leaving it undefined is a fault.
    pub is_required: bool,
}

pub(super) struct Clipper {
    /// The source of each row of [`Shaded`].
    pub wanted: Vec<Wanted>,
    /// The pixels that what it lets through may cover.
    pub bounds: Bounds,
    clip_distances: usize,
    /// The bits of outcodes that count.
    planes: u32,
    /// The guard band along x and y, as a multiple of the viewport.
    guard: [f32; 2],
    /// From normalised device coordinates to subpixels and depth.
    scale: [f32; 3],
    shift: [f32; 3],
}

impl Clipper {
    pub(super) fn new(state: &DrawState, vertex: &Stage) -> Result<Self> {
        let Viewport { offset, size, depth: [near, far] } = state.viewport;
        let edges = [offset[0], offset[1], offset[0] + size[0], offset[1] + size[1]];
        let is_near = edges.iter().all(|edge| edge.abs() <= VIEWPORT_RANGE) && (near + far).is_finite();
        require!(
            is_near || state.rasterizer_discard,
            "the viewport is not within {VIEWPORT_RANGE} pixels of the origin"
        );
        let is_filled =
            state.polygon_mode == PolygonMode::Fill && super::assembly::Pattern::of(state.topology).corners == 3;
        let has_guard = is_filled && edges.iter().all(|edge| edge.fract() == 0.0);
        let half = [0, 1].map(|axis| size[axis] / 2.0);
        let centre = [0, 1].map(|axis| offset[axis] + size[axis] / 2.0);
        let guard = |axis: usize| ((GUARD_RANGE - centre[axis].abs()) / half[axis].abs().max(1.0)).max(1.0);
        let viewport = Bounds {
            start: [0, 1].map(|axis| edges[axis].min(edges[axis + 2]) as i32),
            end: [0, 1].map(|axis| edges[axis].max(edges[axis + 2]) as i32),
        };

        let interface = vertex.program.interface();
        let capabilities = vertex.module.module().capabilities();
        let wanted = |built_in, word, is_required| Wanted {
            output: interface.output(Slot::BuiltInOutput(built_in), word),
            is_required,
        };
        // Compilers declare both kinds of distance in every shader, but the capability only in one that writes them.
        let distances = |built_in, capability| -> Vec<_> {
            let all = (0..).map(|word| wanted(built_in, word, true));
            all.take_while(|it| it.output.is_some() && capabilities.contains(capability))
                .take(MAX_DISTANCES + 1)
                .collect()
        };
        let clips = distances(BuiltIn::ClipDistance, Capability::ClipDistance);
        let culls = distances(BuiltIn::CullDistance, Capability::CullDistance);
        if clips.len().max(culls.len()) > MAX_DISTANCES {
            return Err(DeviceError::Unsupported(format!(
                "a vertex has at most {MAX_DISTANCES} distances of each kind"
            )));
        }
        let clip_distances = clips.len();
        let mut all: Vec<_> = (0..4).map(|word| wanted(BuiltIn::Position, word, true)).collect();
        all.push(wanted(BuiltIn::PointSize, 0, state.topology == Topology::PointList));
        all.push(wanted(BuiltIn::Layer, 0, false));
        all.extend(clips.into_iter().chain(culls));
        let subpixels = SUBPIXELS as f32;
        Ok(Self {
            wanted: all,
            bounds: if has_guard { viewport } else { Bounds { start: [0; 2], end: [i32::MAX; 2] } },
            clip_distances,
            planes: if state.depth_clip { u32::MAX } else { !(0b11 << NEAR) },
            guard: if has_guard { [guard(0), guard(1)] } else { [1.0; 2] },
            scale: [half[0] * subpixels, half[1] * subpixels, far - near],
            shift: [centre[0] * subpixels, centre[1] * subpixels, near],
        })
    }

    /// Where a position in clip space lies on the screen. It is arbitrary outside the guard band.
    #[inline(always)]
    pub(super) fn project(&self, [x, y, z, w]: [f32; 4]) -> Corner {
        let limit = (GUARD_RANGE + 1.0) * SUBPIXELS as f32;
        let snap = |value: f32| {
            // Floats as large as this sum are one apart, so the addition rounds to an integer, which lands in the low
            // bits. Unlike a cast, it has vector instructions.
            (f64::from(value.max(-limit).min(limit)) + (3u64 << 51) as f64).to_bits() as i32
        };
        Corner {
            x: snap(x / w * self.scale[0] + self.shift[0]),
            y: snap(y / w * self.scale[1] + self.shift[1]),
            z: z / w * self.scale[2] + self.shift[2],
            inverse_w: 1.0 / w,
        }
    }

    #[inline(always)]
    fn outcode(&self, [x, y, z, w]: [f32; 4]) -> u32 {
        let sides = |reach_x: f32, reach_y: f32| {
            u32::from(x < -reach_x)
                | u32::from(x > reach_x) << 1
                | u32::from(y < -reach_y) << 2
                | u32::from(y > reach_y) << 3
        };
        let is_finite = (x * 0.0 + y * 0.0 + z * 0.0 + w * 0.0) == 0.0;
        let is_nowhere = !is_finite | (x == 0.0) & (y == 0.0) & (w == 0.0);
        let depth = u32::from(z < 0.0) | u32::from(z > w) << 1;
        let code = sides(w * self.guard[0], w * self.guard[1]) | depth << NEAR | sides(w, w) << FIRST_SIDE;
        code & self.planes | if is_nowhere { NOWHERE } else { 0 }
    }

    /// How far `vertex` is inside a plane, or outside if that is negative.
    fn distance(&self, plane: usize, vertex: &ClipVertex) -> f64 {
        let [_, _, z, w] = vertex.position;
        let side = || (w * f64::from(self.guard[plane / 2 % 2]), vertex.position[plane / 2 % 2]);
        match plane {
            0 | 2 => side().0 + side().1,
            1 | 3 => side().0 - side().1,
            NEAR => z,
            5 => w - z,
            _ => vertex.distances[plane - FIRST_DISTANCE],
        }
    }

    /// What is left of a polygon, or of the two ends of a line, inside each plane that has a bit in `planes`.
    pub(super) fn clip(&self, mut polygon: Vec<ClipVertex>, planes: u32) -> Vec<ClipVertex> {
        let is_line = polygon.len() == 2;
        for plane in (0..PLANES).filter(|plane| planes >> plane & 1 != 0) {
            let mut kept = Vec::with_capacity(polygon.len() + 1);
            for (index, this) in polygon.iter().enumerate() {
                let next = &polygon[(index + 1) % polygon.len()];
                let (own, other) = (self.distance(plane, this), self.distance(plane, next));
                kept.extend((own >= 0.0).then_some(*this));
                // A cut is always measured from the inside, so that both triangles of an edge get the same one.
                match (own >= 0.0, other >= 0.0) {
                    _ if is_line && index == 1 => {}
                    (true, false) => kept.push(this.towards(next, own / (own - other))),
                    (false, true) => kept.push(next.towards(this, other / (other - own))),
                    _ => {}
                }
            }
            polygon = kept;
        }
        polygon
    }
}

/// A vertex of a primitive that is being clipped.
#[derive(Clone, Copy)]
pub(super) struct ClipVertex {
    pub position: [f64; 4],
    distances: [f64; MAX_DISTANCES],
    /// How much it has of each corner of the primitive.
    pub weights: [f64; 3],
    /// The vertex that it is, unless clipping has made it.
    pub original: Option<u32>,
}

impl ClipVertex {
    fn towards(&self, other: &Self, share: f64) -> Self {
        fn mix<const N: usize>(from: [f64; N], to: [f64; N], share: f64) -> [f64; N] {
            std::array::from_fn(|index| from[index] + (to[index] - from[index]) * share)
        }
        Self {
            position: mix(self.position, other.position, share),
            distances: mix(self.distances, other.distances, share),
            weights: mix(self.weights, other.weights, share),
            original: None,
        }
    }
}

/// The built-in outputs of the vertices of a job, a row for each [`Wanted`], and their outcodes.
#[derive(Default)]
pub(super) struct Shaded {
    pub rows: Vec<Vec<u32>>,
    pub outcodes: Vec<u32>,
}

impl Shaded {
    /// Makes room for `count` vertices. The rows that have no output stay zero.
    pub(super) fn resize(&mut self, clipper: &Clipper, count: usize) {
        self.rows.resize(clipper.wanted.len(), Vec::new());
        self.rows.iter_mut().for_each(|row| row.resize(row.len().max(count.next_multiple_of(CHUNK_LANES)), 0));
        self.outcodes.resize(count, 0);
    }

    /// Finds the outcode of each vertex, and its place among `corners`.
    #[inline(always)]
    pub(super) fn project(&mut self, clipper: &Clipper, corners: &mut [Corner]) {
        let count = self.outcodes.len();
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| bytemuck::cast_slice::<u32, f32>(&self.rows[row][..count]));
        for (vertex, (code, corner)) in self.outcodes.iter_mut().zip(&mut corners[..count]).enumerate() {
            let position = [x[vertex], y[vertex], z[vertex], w[vertex]];
            (*code, *corner) = (clipper.outcode(position), clipper.project(position));
        }
        let bits = (FIRST_DISTANCE..FIRST_DISTANCE + clipper.clip_distances).chain(FIRST_CULL..);
        for (row, bit) in self.rows[FIRST_DISTANCE_ROW..].iter().zip(bits) {
            for (code, &word) in self.outcodes.iter_mut().zip(row) {
                let distance = f32::from_bits(word);
                *code |= u32::from(distance < 0.0 || distance.is_nan()) << bit;
            }
        }
    }

    fn float(&self, row: usize, vertex: u32) -> f32 {
        f32::from_bits(self.rows[row][vertex as usize])
    }

    pub(super) fn point_size(&self, vertex: u32) -> f32 {
        self.float(POINT_SIZE_ROW, vertex)
    }

    #[inline(always)]
    pub(super) fn layer(&self, vertex: u32) -> u32 {
        self.rows[LAYER_ROW][vertex as usize]
    }

    /// The `vertex` that is this `corner` of its primitive.
    pub(super) fn clip_vertex(&self, clipper: &Clipper, corner: usize, vertex: u32) -> ClipVertex {
        let distance = |index: usize| match index < clipper.clip_distances {
            true => self.float(FIRST_DISTANCE_ROW + index, vertex).clamp(f32::MIN, f32::MAX).into(),
            false => 0.0,
        };
        ClipVertex {
            position: std::array::from_fn(|row| self.float(row, vertex).into()),
            distances: std::array::from_fn(distance),
            weights: std::array::from_fn(|index| (index == corner).into()),
            original: Some(vertex),
        }
    }
}
