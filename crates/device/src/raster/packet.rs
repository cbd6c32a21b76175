//! The triangles of one job on the screen, with their vertices, sorted by the bands that they touch.

use super::BAND_ROWS;
use super::plan::{Bounds, Plan};
use std::ops::Range;

/// A vertex on the screen.
#[derive(Clone, Copy, Default)]
pub(super) struct Corner {
    /// In subpixels.
    pub x: i32,
    pub y: i32,
    pub z: f32,
    pub inverse_w: f32,
}

/// Twice the area of a triangle in subpixels. It is positive if its corners run clockwise, with y pointing down.
#[inline(always)]
pub(super) fn doubled_area([a, b, c]: &[Corner; 3]) -> i64 {
    i64::from(b.x - a.x) * i64::from(c.y - a.y) - i64::from(c.x - a.x) * i64::from(b.y - a.y)
}

/// What the triangles that stand for one primitive have in common.
#[derive(Clone, Copy)]
pub(super) struct Face {
    /// The vertex that flat inputs come from.
    pub provoking: u32,
    pub primitive: u32,
    pub depth_bias: f32,
    pub layer: u16,
    pub is_front: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Triangle {
    /// Its vertices, clockwise.
    pub vertices: [u32; 3],
    pub face: Face,
    /// The pixels in which it may cover a sample and may be drawn. There is at least one.
    start: [u16; 2],
    end: [u16; 2],
}

impl Triangle {
    #[inline(always)]
    pub(super) fn new(vertices: [u32; 3], face: Face, Bounds { start, end }: Bounds) -> Self {
        Self { vertices, face, start: [start[0] as u16, start[1] as u16], end: [end[0] as u16, end[1] as u16] }
    }

    #[inline(always)]
    pub(super) fn bounds(&self) -> Bounds {
        Bounds { start: [self.start[0].into(), self.start[1].into()], end: [self.end[0].into(), self.end[1].into()] }
    }

    /// The bands that it touches, counted through all layers.
    #[inline(always)]
    fn bands(&self, bands_in_layer: u32) -> Range<u32> {
        let first = u32::from(self.face.layer) * bands_in_layer;
        first + u32::from(self.start[1]) / BAND_ROWS..first + u32::from(self.end[1]).div_ceil(BAND_ROWS)
    }
}

#[derive(Default)]
pub(super) struct Packet {
    pub view: u32,
    pub corners: Vec<Corner>,
    /// For each vertex, the `stride` words that [`Linkage::carried`](super::interpolate::Linkage::carried) lists.
    pub words: Vec<u32>,
    pub stride: usize,
    /// Which of `words` are undefined, up to the last that is.
    undefined: Vec<bool>,
    pub triangles: Vec<Triangle>,
    /// The pixels in the bounds of its triangles.
    pub area: u64,
    /// The bands that any triangle touches.
    pub bands: Range<u32>,
    /// Where the triangles of each of those bands end in `sorted`, after a zero.
    ends: Vec<u32>,
    sorted: Vec<u32>,
}

impl Packet {
    /// Empties it, and makes room for `count` vertices.
    pub(super) fn begin(&mut self, plan: &Plan<'_>, view: u32, count: usize) {
        (self.view, self.stride, self.area) = (view, plan.linkage.carried.len(), 0);
        self.corners.resize(count, Corner::default());
        self.words.clear();
        self.words.resize(count * self.stride, 0);
        self.undefined.clear();
        self.triangles.clear();
    }

    #[inline(always)]
    pub(super) fn corners_of(&self, [a, b, c]: [u32; 3]) -> [Corner; 3] {
        [self.corners[a as usize], self.corners[b as usize], self.corners[c as usize]]
    }

    #[inline(always)]
    pub(super) fn words_of(&self, vertex: u32) -> &[u32] {
        &self.words[vertex as usize * self.stride..][..self.stride]
    }

    /// Adds a vertex at `corner` whose words are those of `model`, and returns it.
    pub(super) fn add_like(&mut self, model: u32, corner: Corner) -> u32 {
        let (vertex, start) = (self.corners.len(), model as usize * self.stride);
        self.corners.push(corner);
        self.words.extend_from_within(start..start + self.stride);
        self.inherit_undefined(vertex as u32, model);
        vertex as u32
    }

    /// Makes each word of `vertex` undefined that is so in `source`.
    pub(super) fn inherit_undefined(&mut self, vertex: u32, source: u32) {
        for word in 0..if self.has_undefined() { self.stride } else { 0 } {
            if self.is_undefined(source, word) {
                self.leave_undefined(vertex as usize, word);
            }
        }
    }

    pub(super) fn leave_undefined(&mut self, vertex: usize, word: usize) {
        let index = vertex * self.stride + word;
        self.undefined.resize(self.undefined.len().max(index + 1), false);
        self.undefined[index] = true;
    }

    #[inline(always)]
    pub(super) fn has_undefined(&self) -> bool {
        !self.undefined.is_empty()
    }

    pub(super) fn is_undefined(&self, vertex: u32, word: usize) -> bool {
        self.undefined.get(vertex as usize * self.stride + word) == Some(&true)
    }

    /// Sorts the triangles into bands by counting, which keeps their order within each.
    pub(super) fn sort(&mut self, plan: &Plan<'_>) {
        let in_layer = plan.bands_in_layer();
        let all = || self.triangles.iter().map(|triangle| triangle.bands(in_layer));
        self.bands = all().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..0);
        let entry = |band: u32| (band - self.bands.start) as usize + 1;
        self.ends.clear();
        self.ends.resize(self.bands.len() + 1, 0);
        all().flatten().for_each(|band| self.ends[entry(band)] += 1);
        let mut total = 0;
        for end in &mut self.ends {
            total += std::mem::replace(end, total);
        }
        self.sorted.resize(total as usize, 0);
        for (bands, index) in all().zip(0..) {
            for band in bands {
                let end = &mut self.ends[entry(band)];
                self.sorted[*end as usize] = index;
                *end += 1;
            }
        }
    }

    /// The positions of the triangles that touch `band`, in order.
    #[inline(always)]
    pub(super) fn in_band(&self, band: u32) -> &[u32] {
        if !self.bands.contains(&band) {
            return &[];
        }
        let entry = (band - self.bands.start) as usize;
        &self.sorted[self.ends[entry] as usize..self.ends[entry + 1] as usize]
    }
}
