//! Input assembly: which vertices each primitive has, and how the primitives of a draw are cut into jobs.
//!
//! Within a job, a direct-mapped table finds the vertices that primitives share, as a GPU's post-transform cache does,
//! so most are shaded only once.

use crate::state::Topology;
use crate::{DrawCall, IndexType};
use std::ops::Range;
use std::sync::Arc;

/// The most primitives in one job.
pub(super) const JOB_PRIMITIVES: usize = 1024;
/// The entries of the table that finds the vertices which a job has met already.
const CACHE_SIZE: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Indices<'a> {
    pub ty: IndexType,
    pub bytes: &'a [u8],
}

impl Indices<'_> {
    pub(super) fn count(self) -> u64 {
        (self.bytes.len() / self.ty as usize) as u64
    }

    #[inline(always)]
    fn get(self, position: u64) -> Option<u32> {
        let position = usize::try_from(position).ok()?;
        Some(match self.ty {
            IndexType::U8 => (*self.bytes.get(position)?).into(),
            IndexType::U16 => u16::from_le_bytes(*self.bytes.as_chunks().0.get(position)?).into(),
            IndexType::U32 => u32::from_le_bytes(*self.bytes.as_chunks().0.get(position)?),
        })
    }

    fn restart_index(self) -> u32 {
        u32::MAX >> (32 - 8 * self.ty as u32)
    }
}

/// Where the vertices of the primitives of a topology lie in a strip or a list.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    /// How many corners a primitive has.
    pub corners: usize,
    /// The vertices that the first primitive needs, and how many more each further one does.
    needed: u32,
    step: u32,
    /// The corners of even and of odd primitives, counted from their first vertex. The provoking one is first.
    offsets: [[u32; 3]; 2],
    /// Whether the last corner is always the first vertex of all.
    is_fan: bool,
}

impl Pattern {
    pub(super) fn of(topology: Topology) -> Self {
        let (corners, needed, step, even, odd) = match topology {
            Topology::PointList => (1, 1, 1, [0; 3], None),
            Topology::LineList => (2, 2, 2, [0, 1, 1], None),
            Topology::LineStrip => (2, 2, 1, [0, 1, 1], None),
            Topology::TriangleList => (3, 3, 3, [0, 1, 2], None),
            Topology::TriangleStrip => (3, 3, 1, [0, 1, 2], Some([0, 2, 1])),
            Topology::TriangleFan => (3, 3, 1, [1, 2, 0], None),
            Topology::LineListWithAdjacency => (2, 4, 4, [1, 2, 2], None),
            Topology::LineStripWithAdjacency => (2, 4, 1, [1, 2, 2], None),
            Topology::TriangleListWithAdjacency => (3, 6, 6, [0, 2, 4], None),
            Topology::TriangleStripWithAdjacency => (3, 6, 2, [0, 2, 4], Some([0, 4, 2])),
        };
        Self { corners, needed, step, offsets: [even, odd.unwrap_or(even)], is_fan: topology == Topology::TriangleFan }
    }

    fn primitives_in(self, vertices: u32) -> u32 {
        vertices.checked_sub(self.needed).map_or(0, |more| more / self.step + 1)
    }
}

/// The vertices of a call between two restarts, if they make any primitive.
#[derive(Clone, Copy)]
struct Strip {
    /// The position of its first vertex in the call.
    start: u32,
    /// How many primitives the call has up to its end.
    primitives_end: u32,
}

fn strips(call: &DrawCall, pattern: Pattern, restarting: Option<Indices<'_>>) -> Arc<[Strip]> {
    let restarts = restarting.into_iter().flat_map(|indices| {
        let present = indices.count().saturating_sub(call.first.into()).min(call.count.into()) as u32;
        (0..present)
            .filter(move |&at| indices.get(u64::from(call.first) + u64::from(at)) == Some(indices.restart_index()))
    });
    let (mut next, mut primitives_end) = (0, 0);
    let strips = restarts.chain([call.count]).filter_map(|end| {
        let start = std::mem::replace(&mut next, end.saturating_add(1));
        let count = pattern.primitives_in(end.saturating_sub(start));
        primitives_end += count;
        (count != 0).then_some(Strip { start, primitives_end })
    });
    strips.collect()
}

/// A run of the primitives of one call in one view, counted through all its instances.
pub(super) struct Job {
    pub view: u32,
    pub draw_index: u32,
    pub call: DrawCall,
    pub primitives: Range<u64>,
    strips: Arc<[Strip]>,
}

/// The jobs of all `calls`, in order, for each view of `view_mask`. Indices are given if they can restart.
pub(super) fn jobs<'a>(
    calls: &'a [DrawCall],
    view_mask: u32,
    pattern: Pattern,
    restarting: Option<Indices<'a>>,
) -> impl Iterator<Item = Job> + 'a {
    let views = (0..u32::BITS).filter(move |view| view_mask.max(1) >> view & 1 != 0);
    let all = views.flat_map(move |view| calls.iter().zip(0..).map(move |(&call, index)| (view, call, index)));
    all.filter(|(_, call, _)| call.instances != 0).flat_map(move |(view, call, draw_index)| {
        let strips = strips(&call, pattern, restarting);
        let total = u64::from(strips.last().map_or(0, |last| last.primitives_end)) * u64::from(call.instances);
        (0..total).step_by(JOB_PRIMITIVES).map(move |first| {
            let primitives = first..total.min(first + JOB_PRIMITIVES as u64);
            Job { view, draw_index, call, primitives, strips: strips.clone() }
        })
    })
}

/// One primitive of a job.
#[derive(Clone, Copy)]
pub(super) struct Primitive {
    /// Its corners as positions in [`Assembly::vertices`].
    pub corners: [u32; 3],
    /// Its `PrimitiveId`.
    pub id: u32,
}

/// The primitives of one job, and the distinct vertices that they have.
pub(super) struct Assembly {
    pub primitives: Vec<Primitive>,
    /// The `VertexIndex` and the `InstanceIndex` of each vertex.
    pub vertices: Vec<[u32; 2]>,
    /// The first vertex whose index is out of bounds, and the position of that index.
    pub stray: Option<(usize, u64)>,
    /// Where a vertex with each hash may be in `vertices`. It is never cleared, since an entry is checked when used.
    cache: Box<[u16; CACHE_SIZE]>,
}

impl Assembly {
    pub(super) fn new() -> Self {
        Self { primitives: Vec::new(), vertices: Vec::new(), stray: None, cache: Box::new([0; CACHE_SIZE]) }
    }

    /// The position of `vertex`, which is added unless it is found.
    #[inline(always)]
    fn intern(&mut self, vertex @ [index, instance]: [u32; 2]) -> u32 {
        let hash = index.wrapping_add((index / CACHE_SIZE as u32).wrapping_add(instance).wrapping_mul(1237));
        let entry = &mut self.cache[hash as usize % CACHE_SIZE];
        if self.vertices.get(usize::from(*entry)) != Some(&vertex) {
            *entry = self.vertices.len() as u16;
            self.vertices.push(vertex);
        }
        (*entry).into()
    }

    /// The position of the vertex that is `at` this position in the call.
    #[inline(always)]
    fn vertex(&mut self, call: &DrawCall, indices: Option<Indices<'_>>, at: u32, instance: u32) -> u32 {
        let position = u64::from(call.first) + u64::from(at);
        let Some(indices) = indices else { return self.intern([position as u32, instance]) };
        let index = indices.get(position);
        let vertex = self.intern([index.unwrap_or(0).wrapping_add_signed(call.vertex_offset), instance]);
        if index.is_none() {
            self.stray.get_or_insert((vertex as usize, position));
        }
        vertex
    }

    pub(super) fn assemble(&mut self, job: &Job, pattern: Pattern, indices: Option<Indices<'_>>) {
        self.primitives.clear();
        self.vertices.clear();
        self.stray = None;
        let (Job { call, strips, .. }, mut next) = (job, job.primitives.start);
        let in_instance = u64::from(strips.last().map_or(1, |last| last.primitives_end));
        while next < job.primitives.end {
            let instance = call.first_instance.wrapping_add((next / in_instance) as u32);
            let first = (next % in_instance) as u32;
            let index = strips.partition_point(|strip| strip.primitives_end <= first);
            let strip = strips[index];
            let before = index.checked_sub(1).map_or(0, |it| strips[it].primitives_end);
            let count = u64::from(strip.primitives_end - first).min(job.primitives.end - next) as u32;
            for id in first..first + count {
                let number = id - before;
                let base = strip.start + number * pattern.step;
                let [a, b, c] = pattern.offsets[number as usize % 2];
                let last = if pattern.is_fan { strip.start } else { base + c };
                let corners = [
                    self.vertex(call, indices, base + a, instance),
                    self.vertex(call, indices, base + b, instance),
                    self.vertex(call, indices, last, instance),
                ];
                self.primitives.push(Primitive { corners, id });
            }
            next += u64::from(count);
        }
    }
}
