//! Draws one band: gathers the blocks of its triangles into batches, shades those, and merges them in order.
//!
//! A batch takes the covered quads of as many triangles as fit, so that small triangles share the cost of running the
//! shader. Depth and stencil are tested before a block joins the batch where that cannot change the result, and
//! otherwise after the shader; the plan's `Timing` says which.

use super::batch::Batch;
use super::coverage::Edges;
use super::depth::Tested;
use super::interpolate::{DepthPlane, Interpolator};
use super::packet::{Packet, Triangle};
use super::plan::{Bounds, Plan, Timing};
use super::surface::{Spot, Surface};
use super::{BAND_ROWS, BLOCK_LANES, BLOCK_WIDTH, BlockWords, Coverage, LANE_X, LANE_Y, MAX_SAMPLES, any_sample};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use spirvkit_exec::Error;
use spirvkit_exec::shading::{CHUNK_LANES, Invocation, LaneSet, MAX_LANES, Shader};

/// A word for each lane of a batch, with room for a whole block at its end.
pub(super) type Row = [u32; MAX_LANES + BLOCK_LANES];

const BLANK_ROW: Row = [0; MAX_LANES + BLOCK_LANES];
/// The lanes of a quad.
const QUAD: u32 = 4;

/// Up to four quads of one triangle that lie side by side, and are consecutive lanes of a batch.
#[derive(Clone, Copy)]
pub(super) struct Block {
    /// Its first pixel.
    pub x: u32,
    pub y: u32,
    /// Its first lane in the batch.
    pub lane: u16,
    pub coverage: Coverage,
    /// The sample that it shades, if each is shaded apart.
    pub sample: u8,
    pub is_front: bool,
    primitive: u32,
    pub plane: DepthPlane,
}

impl Block {
    #[inline(always)]
    pub(super) fn words_in<'r>(&self, row: &'r Row) -> &'r BlockWords {
        row[usize::from(self.lane) % MAX_LANES..].first_chunk().expect("a row has room for a block at its end")
    }

    #[inline(always)]
    pub(super) fn spot(&self, sample: usize) -> Spot {
        Spot { x: self.x, y: self.y, sample }
    }
}

/// The rows of the targets that one thread draws at a time.
pub(super) struct Band<'a> {
    /// Its number, counted through all layers.
    pub number: u32,
    pub layer: u32,
    pub top: u32,
    pub surfaces: Vec<Surface<'a>>,
}

/// One thread's state for the fragment stage.
pub(super) struct Fragments<'s, 'a> {
    plan: &'s Plan<'s>,
    shader: Option<&'s mut Shader<'a>>,
    /// The lanes that a batch can have.
    capacity: usize,
    blocks: Vec<Block>,
    /// The lanes of all blocks, and those of them that cover a sample.
    lanes: usize,
    covered: LaneSet,
    /// The lanes of the quads in which any does.
    quads: LaneSet,
    inputs: Vec<Row>,
    /// In checked mode, the lanes in which each input is undefined.
    undefined: Vec<LaneSet>,
    /// The sources of one merge, or the outputs that change coverage and depth.
    outputs: Vec<Row>,
    pub samples_passed: u64,
}

impl<'s, 'a> Fragments<'s, 'a> {
    pub(super) fn new(plan: &'s Plan<'s>, mut shader: Option<&'s mut Shader<'a>>) -> Self {
        let input_count = plan.fragment.map_or(0, |program| program.interface().inputs.len());
        if let Some(shader) = &mut shader {
            plan.linkage.constants.iter().for_each(|&(input, word)| shader.fill_input(input, word));
        }
        let is_checked = shader.as_ref().is_some_and(|shader| shader.is_checked());
        let output_count = plan.merges.iter().map(|merge| merge.sources.len()).fold(4, usize::max);
        Self {
            plan,
            capacity: shader.as_ref().map_or(0, |shader| shader.lanes()),
            shader,
            blocks: Vec::new(),
            lanes: 0,
            covered: LaneSet::default(),
            quads: LaneSet::default(),
            inputs: vec![BLANK_ROW; input_count],
            undefined: vec![LaneSet::default(); if is_checked { input_count } else { 0 }],
            outputs: vec![BLANK_ROW; output_count],
            samples_passed: 0,
        }
    }

    pub(super) fn draw(&mut self, band: &mut Band<'_>, packets: &[Packet]) -> Result<(), Error> {
        let number = band.number;
        for packet in packets.iter().filter(|packet| packet.bands.contains(&number)) {
            match self.plan.samples {
                1 => self.draw_packet::<1>(band, packet)?,
                _ => self.draw_packet::<MAX_SAMPLES>(band, packet)?,
            }
        }
        self.flush(band)
    }

    #[inline(never)]
    fn draw_packet<const SAMPLES: usize>(&mut self, band: &mut Band<'_>, packet: &Packet) -> Result<(), Error> {
        let rows = Bounds { start: [0, band.top as i32], end: [i32::MAX, (band.top + BAND_ROWS) as i32] };
        dispatch!(Level::new(), simd => {
            for &index in packet.in_band(band.number) {
                let triangle = &packet.triangles[index as usize];
                self.draw_triangle::<_, SAMPLES>(simd, band, packet, triangle, triangle.bounds().within(rows))?;
            }
            Ok(())
        })
    }

    #[inline(always)]
    fn draw_triangle<S: Simd, const SAMPLES: usize>(
        &mut self,
        simd: S,
        band: &mut Band<'_>,
        packet: &Packet,
        triangle: &Triangle,
        bounds: Bounds,
    ) -> Result<(), Error> {
        let (plan, corners) = (self.plan, packet.corners_of(triangle.vertices));
        let edges = Edges::<S, SAMPLES>::new(simd, plan, &corners, bounds);
        let interpolator = Interpolator::new(packet, triangle, &corners);
        let mut y = bounds.start[1] & !1;
        while y < bounds.end[1] {
            let columns = edges.columns(y);
            let mut x = columns.start;
            while x < columns.end {
                let mut block = Block {
                    x: x as u32,
                    y: y as u32,
                    lane: 0,
                    coverage: edges.coverage(x, y),
                    sample: 0,
                    is_front: triangle.face.is_front,
                    primitive: triangle.face.primitive,
                    plane: interpolator.plane,
                };
                self.test_early::<S, SAMPLES>(simd, band, &mut block);
                for sample in 0..if SAMPLES > 1 && plan.is_per_sample { SAMPLES } else { 1 } {
                    let mut own = block;
                    if SAMPLES > 1 && plan.is_per_sample {
                        (own.sample, own.coverage) = (sample as u8, [0; MAX_SAMPLES]);
                        own.coverage[sample] = block.coverage[sample];
                    }
                    self.add_block(simd, band, &interpolator, own)?;
                }
                x += BLOCK_WIDTH as i32;
            }
            y += 2;
        }
        Ok(())
    }

    /// Applies the sample mask, and the tests that come before the shader.
    #[inline(always)]
    fn test_early<S: Simd, const SAMPLES: usize>(&mut self, simd: S, band: &mut Band<'_>, block: &mut Block) {
        let plan = self.plan;
        for sample in 0..SAMPLES {
            let mut lanes = if plan.state.sample_mask >> sample & 1 != 0 { block.coverage[sample] } else { 0 };
            if lanes != 0 && !plan.tests.is_empty() && plan.timing != Timing::Late {
                let depth = block.plane.at(simd, block.x, block.y, plan.sample_position(sample));
                let tested =
                    Tested { spot: block.spot(sample), lanes, depth, is_front: block.is_front, references: None };
                lanes = plan.tests.apply(simd, &mut band.surfaces, &tested, plan.timing == Timing::Early);
            }
            block.coverage[sample] = lanes;
        }
    }

    /// Adds the quads of `block` from the first that is covered to the last to the batch.
    #[inline(always)]
    fn add_block<S: Simd>(
        &mut self,
        simd: S,
        band: &mut Band<'_>,
        interpolator: &Interpolator<'_>,
        mut block: Block,
    ) -> Result<(), Error> {
        let covered = any_sample(&block.coverage);
        if covered == 0 || self.shader.is_none() {
            self.samples_passed += count_samples(&block.coverage);
            return Ok(());
        }
        let skipped = covered.trailing_zeros() / QUAD * QUAD;
        let covered = u32::from(covered >> skipped);
        let count = (covered.ilog2() + 1).next_multiple_of(QUAD) as usize;
        if self.lanes + count > self.capacity || self.plan.has_interlock && self.overlaps(&block) {
            self.flush(band)?;
        }
        block.coverage.iter_mut().for_each(|lanes| *lanes >>= skipped);
        (block.x, block.lane) = (block.x + skipped / 2, self.lanes as u16);
        interpolator.fill(simd, self.plan, &block, &mut self.inputs);
        let quads = ((covered | covered >> 1 | covered >> 2 | covered >> 3) & 0x1111) * 0xf;
        self.covered.add(self.lanes, covered);
        self.quads.add(self.lanes, quads);
        if interpolator.packet.has_undefined() {
            self.note_undefined(interpolator.packet, interpolator.triangle, quads);
        }
        self.blocks.push(block);
        self.lanes += count;
        Ok(())
    }

    /// Whether `block` may have a pixel in common with one of the batch.
    #[cold]
    fn overlaps(&self, block: &Block) -> bool {
        self.blocks.iter().any(|other| other.y == block.y && other.x.abs_diff(block.x) < BLOCK_WIDTH as u32)
    }

    #[cold]
    fn note_undefined(&mut self, packet: &Packet, triangle: &Triangle, lanes: u32) {
        for input in self.plan.linkage.undefined_inputs(packet, triangle) {
            self.undefined.get_mut(input).into_iter().for_each(|set| set.add(self.lanes, lanes));
        }
    }

    /// Shades the batch and merges it into `band`.
    #[inline(never)]
    fn flush(&mut self, band: &mut Band<'_>) -> Result<(), Error> {
        let (plan, padded) = (self.plan, self.lanes.next_multiple_of(CHUNK_LANES));
        let Some(shader) = self.shader.as_deref_mut().filter(|_| padded != 0) else { return Ok(()) };
        plan.linkage.varying_inputs().for_each(|input| shader.set_input(input, &self.inputs[input][..padded]));
        for (input, lanes) in self.undefined.iter_mut().enumerate() {
            let lanes = if plan.linkage.missing.contains(&input) { self.quads } else { std::mem::take(lanes) };
            if !lanes.is_empty() {
                shader.leave_undefined(input, lanes);
            }
        }
        let needs_helpers = plan.fragment.is_some_and(|program| program.interface().needs_helpers);
        let active = if needs_helpers { self.quads } else { self.covered };
        shader.set_helpers(&active.without(&self.covered));
        let finished = shader.run(&active, &Self::invocations(plan, &self.blocks, &self.covered, band.layer))?;

        let mut batch = Batch { plan, shader, blocks: &mut self.blocks, rows: &mut self.outputs, padded };
        if plan.counts_early() {
            self.samples_passed += batch.count_samples();
        }
        batch.test_late(band, &finished)?;
        if !plan.counts_early() {
            self.samples_passed += batch.count_samples();
        }
        plan.merges.iter().try_for_each(|merge| batch.merge(merge, &mut band.surfaces[merge.target]))?;
        self.blocks.clear();
        (self.lanes, self.covered, self.quads) = Default::default();
        Ok(())
    }

    /// Which invocation each lane of a batch is. Lanes are asked for in order, so the search goes on where it stopped.
    fn invocations(plan: &Plan<'_>, blocks: &[Block], covered: &LaneSet, layer: u32) -> impl Fn(usize) -> Invocation {
        let (current, has_several) = (std::cell::Cell::new(0), plan.total_vertices > 3);
        move |lane| {
            if usize::from(blocks[current.get()].lane) > lane {
                current.set(0);
            }
            while blocks.get(current.get() + 1).is_some_and(|next| usize::from(next.lane) <= lane) {
                current.set(current.get() + 1);
            }
            let block = &blocks[current.get()];
            let own = (lane - usize::from(block.lane)) % BLOCK_LANES;
            let mut invocation = Invocation::at([block.x + LANE_X[own] as u32, block.y + LANE_Y[own] as u32]);
            invocation.layer = layer;
            invocation.primitive = has_several.then_some(block.primitive);
            invocation.is_helper = covered.bits(lane) & 1 == 0;
            invocation
        }
    }
}

impl Plan<'_> {
    /// Whether samples are counted before the shader can discard them, as `EarlyFragmentTests` asks.
    fn counts_early(&self) -> bool {
        self.fragment.is_some_and(|program| program.interface().tests_early)
    }
}

#[inline(always)]
pub(super) fn count_samples(coverage: &Coverage) -> u64 {
    bytemuck::cast::<_, u64>(*coverage).count_ones().into()
}
