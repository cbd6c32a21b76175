//! Turns primitives into triangles on the screen: clips, culls, and makes rectangles of points and lines.
//!
//! A rectangle is two triangles, and the top-left rule gives each sample on their diagonal to just one of them.

use super::assembly::Primitive;
use super::clip::{CLIPS, ClipVertex, NOWHERE, Shaded};
use super::packet::{Corner, Face, Packet, Triangle, doubled_area};
use super::plan::{Bounds, Plan, SUBPIXELS};
use crate::limits::{MAX_POINT_SIZE, SUBPIXEL_BITS};
use crate::state::{CullMode, DepthBias, FrontFace, PolygonMode};
use spirvkit_exec::TexelFormat;

/// Adds the primitives of a job to its packet.
pub(super) struct Setup<'a> {
    pub plan: &'a Plan<'a>,
    pub shaded: &'a Shaded,
    pub packet: &'a mut Packet,
}

impl Setup<'_> {
    pub(super) fn add_all(&mut self, primitives: &[Primitive], corner_count: usize) {
        let plan = self.plan;
        let is_filled = corner_count == 3 && plan.state.polygon_mode == PolygonMode::Fill;
        for &Primitive { corners: vertices, id } in primitives {
            let outcode = |corner: usize| self.shaded.outcodes[vertices[corner] as usize];
            let (a, b, c) = (outcode(0), outcode(1), outcode(2));
            let layer = if plan.view_mask != 0 { self.packet.view } else { self.shaded.layer(vertices[0]) };
            if a & b & c != 0 || (a | b | c) & NOWHERE != 0 || layer >= plan.layers {
                continue;
            }
            let face =
                Face { provoking: vertices[0], primitive: id, depth_bias: 0.0, layer: layer as u16, is_front: true };
            if !is_filled || (a | b | c) & CLIPS != 0 {
                self.add_any(&vertices[..corner_count], (a | b | c) & CLIPS, face);
                continue;
            }
            let corners = self.packet.corners_of(vertices);
            let area = doubled_area(&corners);
            if let Some(face) = self.oriented(face, area, &corners) {
                self.add_triangle(vertices, &corners, area, face);
            }
        }
    }

    /// The `face` of a polygon with this doubled `area` in the plane of `corners`, unless it is culled.
    #[inline(always)]
    fn oriented(&self, face: Face, area: i64, corners: &[Corner; 3]) -> Option<Face> {
        let state = self.plan.state;
        let is_front = if state.front_face == FrontFace::Clockwise { area > 0 } else { area < 0 };
        let side = if is_front { CullMode::Front } else { CullMode::Back };
        if state.cull_mode as u32 & side as u32 != 0 {
            return None;
        }
        let depth_bias = state.depth_bias.map_or(0.0, |bias| depth_bias(bias, self.plan.tests.format, corners));
        Some(Face { is_front, depth_bias, ..face })
    }

    #[inline(always)]
    fn add_triangle(&mut self, [a, b, c]: [u32; 3], corners: &[Corner; 3], area: i64, face: Face) {
        // How far the outermost samples are from the edge of their pixel.
        let margin = if self.plan.samples == 1 { SUBPIXELS / 2 } else { SUBPIXELS / 8 };
        let first = |[a, b, c]: [i32; 3]| (a.min(b).min(c) + margin - 1) >> SUBPIXEL_BITS;
        let end = |[a, b, c]: [i32; 3]| ((a.max(b).max(c) - margin) >> SUBPIXEL_BITS) + 1;
        let x = [corners[0].x, corners[1].x, corners[2].x];
        let y = [corners[0].y, corners[1].y, corners[2].y];
        let bounds = Bounds { start: [first(x), first(y)], end: [end(x), end(y)] }.within(self.plan.bounds);
        if area != 0 && !bounds.is_empty() {
            self.packet.area += bounds.area();
            self.packet.triangles.push(Triangle::new(if area > 0 { [a, b, c] } else { [a, c, b] }, face, bounds));
        }
    }

    /// Adds any primitive, which crosses the `planes` that have a bit.
    #[inline(never)]
    fn add_any(&mut self, vertices: &[u32], planes: u32, face: Face) {
        let clipped;
        let kept = if planes == 0 {
            vertices
        } else {
            clipped = self.clip(vertices, planes);
            &clipped[..]
        };
        match (vertices.len(), kept) {
            (1, &[point]) => self.add_point(point, self.shaded.point_size(point), face),
            (2, &[from, to]) => self.add_line(from, to, face),
            (3, [_, _, _, ..]) => self.add_polygon(kept, face),
            _ => {}
        }
    }

    /// The vertices of what is left of a line or a triangle inside the `planes` that have a bit.
    fn clip(&mut self, vertices: &[u32], planes: u32) -> Vec<u32> {
        let clipper = &self.plan.clipper;
        let whole: Vec<_> =
            vertices.iter().enumerate().map(|(at, &it)| self.shaded.clip_vertex(clipper, at, it)).collect();
        let kept = clipper.clip(whole.clone(), planes);
        if !kept.iter().all(|vertex| vertex.position[3] as f32 >= f32::MIN_POSITIVE) {
            return Vec::new();
        }
        kept.iter().map(|vertex| vertex.original.unwrap_or_else(|| self.add_cut(vertex, vertices, &whole))).collect()
    }

    /// Adds a vertex that clipping has made from those of a primitive, which are the `whole` ones in clip space.
    fn add_cut(&mut self, cut: &ClipVertex, vertices: &[u32], whole: &[ClipVertex]) -> u32 {
        let added = self.packet.add_like(vertices[0], self.plan.clipper.project(cut.position.map(|it| it as f32)));
        for (word, carried) in self.plan.linkage.carried.iter().enumerate() {
            let value = |vertex: u32| f64::from(f32::from_bits(self.packet.words_of(vertex)[word]));
            let shares = (1..vertices.len()).map(|corner| {
                let on_screen = if carried.is_linear { whole[corner].position[3] / cut.position[3] } else { 1.0 };
                cut.weights[corner] * on_screen * (value(vertices[corner]) - value(vertices[0]))
            });
            let mixed = value(vertices[0]) + shares.sum::<f64>();
            self.packet.words[added as usize * self.packet.stride + word] = (mixed as f32).to_bits();
        }
        vertices.iter().for_each(|&source| self.packet.inherit_undefined(added, source));
        added
    }

    fn add_polygon(&mut self, vertices: &[u32], face: Face) {
        let fan = || vertices[1..].windows(2).map(|pair| [vertices[0], pair[0], pair[1]]);
        let area_of = |&triangle: &[u32; 3]| doubled_area(&self.packet.corners_of(triangle));
        let area: i64 = fan().map(|triangle| area_of(&triangle)).sum();
        let Some(largest) = fan().max_by_key(|triangle| area_of(triangle).abs()) else { return };
        let Some(face) = self.oriented(face, area, &self.packet.corners_of(largest)) else { return };
        match self.plan.state.polygon_mode {
            PolygonMode::Fill => {
                for triangle in fan() {
                    let corners = self.packet.corners_of(triangle);
                    // Snapping can turn a sliver over, and it would then cover what its neighbour does.
                    if doubled_area(&corners).signum() == area.signum() {
                        self.add_triangle(triangle, &corners, doubled_area(&corners), face);
                    }
                }
            }
            PolygonMode::Line => {
                let edges = vertices.iter().zip(vertices.iter().cycle().skip(1));
                edges.for_each(|(&from, &to)| self.add_line(from, to, face));
            }
            PolygonMode::Point => {
                for &point in vertices.iter().filter(|&&vertex| (vertex as usize) < self.shaded.outcodes.len()) {
                    self.add_point(point, self.shaded.point_size(point), face);
                }
            }
        }
    }

    /// Adds a copy of `vertex` that is moved by so many subpixels.
    fn add_moved(&mut self, vertex: u32, [dx, dy]: [i32; 2]) -> u32 {
        let corner = self.packet.corners[vertex as usize];
        self.packet.add_like(vertex, Corner { x: corner.x + dx, y: corner.y + dy, ..corner })
    }

    fn add_rectangle(&mut self, [a, b, c, d]: [u32; 4], face: Face) {
        for triangle in [[a, b, c], [a, c, d]] {
            let corners = self.packet.corners_of(triangle);
            self.add_triangle(triangle, &corners, doubled_area(&corners), face);
        }
    }

    fn add_point(&mut self, point: u32, size: f32, face: Face) {
        let half = half_width(size).round() as i32;
        let rectangle = [[0, 0], [1, 0], [1, 1], [0, 1]].map(|side: [i32; 2]| {
            let vertex = self.add_moved(point, side.map(|it| (2 * it - 1) * half));
            for (word, carried) in self.plan.linkage.carried.iter().enumerate() {
                if let Some(axis) = carried.point_axis {
                    self.packet.words[vertex as usize * self.packet.stride + word] = (side[axis] as f32).to_bits();
                }
            }
            vertex
        });
        self.add_rectangle(rectangle, face);
    }

    fn add_line(&mut self, from: u32, to: u32, face: Face) {
        let [start, end] = [from, to].map(|vertex| self.packet.corners[vertex as usize]);
        let (dx, dy) = (f64::from(end.x - start.x), f64::from(end.y - start.y));
        let scale = f64::from(half_width(self.plan.state.line_width)) / (dx * dx + dy * dy).sqrt().max(1.0);
        let left = [dy * scale, -dx * scale].map(|it| it.round() as i32);
        let right = left.map(|it| -it);
        let rectangle = [(from, left), (to, left), (to, right), (from, right)];
        let rectangle = rectangle.map(|(vertex, shift)| self.add_moved(vertex, shift));
        self.add_rectangle(rectangle, face);
    }
}

/// Half of the size of a point or the width of a line, in subpixels. The least is that of one pixel.
fn half_width(pixels: f32) -> f32 {
    (if pixels >= 1.0 { pixels.min(MAX_POINT_SIZE) } else { 1.0 }) * (SUBPIXELS / 2) as f32
}

/// What is added to the depth of a polygon in the plane of `corners`, in a target of `format`.
#[inline(never)]
fn depth_bias(DepthBias { constant, clamp, slope }: DepthBias, format: TexelFormat, corners: &[Corner; 3]) -> f32 {
    let [a, b, c] = corners;
    let area = doubled_area(corners) as f32 / SUBPIXELS as f32;
    let along_x = (b.z - a.z) * (c.y - a.y) as f32 - (c.z - a.z) * (b.y - a.y) as f32;
    let along_y = (c.z - a.z) * (b.x - a.x) as f32 - (b.z - a.z) * (c.x - a.x) as f32;
    let steepest = if area == 0.0 { 0.0 } else { along_x.abs().max(along_y.abs()) / area.abs() };
    let least_difference = match format {
        TexelFormat::D16Unorm => 1.0 / 65_535.0,
        TexelFormat::X8D24Unorm => 1.0 / 16_777_215.0,
        _ => f32::from_bits(a.z.abs().max(b.z.abs()).max(c.z.abs()).to_bits() & f32::INFINITY.to_bits()) * f32::EPSILON,
    };
    let bias = steepest * slope + least_difference * constant;
    if clamp > 0.0 {
        bias.min(clamp)
    } else if clamp < 0.0 {
        bias.max(clamp)
    } else {
        bias
    }
}
