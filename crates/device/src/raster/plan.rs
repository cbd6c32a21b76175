//! How the shaders, the state and the targets of a draw fit together.

use super::blend::Merge;
use super::clip::Clipper;
use super::depth::Tests;
use super::fetch::Fetch;
use super::interpolate::Linkage;
use super::{BAND_ROWS, MAX_SAMPLES};
use crate::error::require;
use crate::lending::Usage;
use crate::limits::{MAX_COLOUR_TARGETS, MAX_EXTENT, MAX_LAYERS, SAMPLE_COUNTS, SUBPIXEL_BITS};
use crate::pipeline::Stage;
use crate::state::{DrawState, Rect};
use crate::{DeviceError, Draw, DrawCall, Result, TextureView};
use spirvkit_core::grammar::{BuiltIn, ExecutionModel};
use spirvkit_exec::shading::SAMPLE_POSITIONS;
use spirvkit_exec::{CompareOp, Program, Slot};

/// The subpixels along the side of a pixel.
pub(super) const SUBPIXELS: i32 = 1 << SUBPIXEL_BITS;

/// Pixels from the first corner up to, but without, the second.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Bounds {
    pub start: [i32; 2],
    pub end: [i32; 2],
}

impl Bounds {
    fn of(Rect { offset, size }: Rect) -> Self {
        Self { start: offset, end: [0, 1].map(|axis| offset[axis].saturating_add_unsigned(size[axis])) }
    }

    #[inline(always)]
    pub(super) fn within(self, other: Self) -> Self {
        Self {
            start: [self.start[0].max(other.start[0]), self.start[1].max(other.start[1])],
            end: [self.end[0].min(other.end[0]), self.end[1].min(other.end[1])],
        }
    }

    #[inline(always)]
    pub(super) fn is_empty(self) -> bool {
        (self.start[0] >= self.end[0]) | (self.start[1] >= self.end[1])
    }

    /// Its pixels, unless it is empty.
    #[inline(always)]
    pub(super) fn area(self) -> u64 {
        u64::from(self.end[0].abs_diff(self.start[0])) * u64::from(self.end[1].abs_diff(self.start[1]))
    }
}

/// A view that the draw uses.
pub(super) struct Target<'a> {
    pub view: &'a TextureView,
    pub usage: Usage,
}

/// When depth and stencil are tested.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Timing {
    /// Before the shader, since that makes no difference or the shader has asked for it.
    Early,
    /// After the shader, but what is certain to fail is dropped before.
    Both,
    Late,
}

pub(super) struct Plan<'a> {
    pub state: &'a DrawState,
    pub vertex: &'a Stage,
    /// The fragment shader, unless there is none or nothing is rasterised.
    pub fragment: Option<&'a Program>,
    pub fetches: Vec<Fetch<'a>>,
    pub clipper: Clipper,
    pub linkage: Linkage,
    /// The pixels that may be drawn to.
    pub bounds: Bounds,
    /// The width and the height of the area that is drawn to, from the origin.
    pub size: [u32; 2],
    pub layers: u32,
    pub view_mask: u32,
    pub samples: usize,
    /// Where each sample lies in its pixel, in subpixels.
    pub sample_offsets: [[i32; 2]; MAX_SAMPLES],
    /// Whether the fragment shader runs for each of several samples.
    pub is_per_sample: bool,
    pub has_interlock: bool,
    /// The views that are used. The tests and the merges refer to them by position.
    pub targets: Vec<Target<'a>>,
    pub tests: Tests,
    pub timing: Timing,
    pub merges: Vec<Merge>,
    /// The fragment shader's outputs that have a say in coverage or depth.
    pub depth_output: Option<usize>,
    pub stencil_output: Option<usize>,
    pub mask_output: Option<usize>,
    pub alpha_output: Option<usize>,
    /// The vertices of all calls, instances and views.
    pub total_vertices: u64,
}

impl<'a> Plan<'a> {
    pub(super) fn new(draw: &Draw<'a>, fragment: Option<&'a Program>, calls: &[DrawCall]) -> Result<Self> {
        let Draw { pipeline, state, targets: given, .. } = *draw;
        let vertex = pipeline.first(ExecutionModel::Vertex)?;
        let fragment = fragment.filter(|_| !state.rasterizer_discard);
        let interface = fragment.map(Program::interface);
        let output = |slot, word| interface.and_then(|interface| interface.output(slot, word));
        require!(given.colours.len() <= MAX_COLOUR_TARGETS, "a draw has at most {MAX_COLOUR_TARGETS} colour targets");

        let views = || given.colours.iter().chain([&given.depth, &given.stencil]).flatten();
        let samples = views().next().map_or(state.samples, |view| view.image().samples);
        if !SAMPLE_COUNTS.contains(&samples) {
            return Err(DeviceError::Unsupported(format!("a draw has 1 or 4 samples, not {samples}")));
        }
        let layers = if given.view_mask == 0 { given.layers } else { given.view_mask.ilog2() + 1 };
        require!((1..=MAX_LAYERS).contains(&layers), "a draw has from 1 to {MAX_LAYERS} layers, not {layers}");
        let mut area = Bounds::of(given.area).within(Bounds::of(Rect::of_size([MAX_EXTENT; 2])));
        for image in views().map(TextureView::image) {
            require!(image.samples == samples, "a {image} cannot be drawn to beside a target with {samples} samples");
            require!(
                image.layers * image.size[2] >= layers,
                "the draw has {layers} layers, and its target is a {image}"
            );
            area = area.within(Bounds::of(Rect::of_size([image.size[0], image.size[1]])));
        }
        let clipper = Clipper::new(state, vertex)?;
        let bounds = area.within(Bounds::of(state.scissor)).within(clipper.bounds);

        let mut targets = Vec::new();
        let tests = Tests::new(state, given, &mut targets)?;
        let merges = interface.map(|interface| Merge::all(state, given, interface, &mut targets)).transpose()?;
        let is_per_sample = samples > 1 && interface.is_some_and(|it| it.is_per_sample || state.sample_shading);
        let honours_early = interface.is_some_and(|it| it.tests_early);
        let late_output = |built_in| output(Slot::BuiltInOutput(built_in), 0).filter(|_| !honours_early);
        let mut plan = Self {
            state,
            vertex,
            fragment,
            fetches: Fetch::all(draw, vertex.program.interface())?,
            linkage: Linkage::new(
                vertex.program.interface(),
                interface,
                samples,
                state.sample_shading && is_per_sample,
            ),
            clipper,
            bounds: if state.rasterizer_discard { Bounds::default() } else { bounds },
            size: area.end.map(|end| end.max(0) as u32),
            layers,
            view_mask: given.view_mask,
            samples: samples as usize,
            sample_offsets: match samples {
                1 => [[SUBPIXELS / 2; 2]; MAX_SAMPLES],
                _ => SAMPLE_POSITIONS.map(|position| position.map(|it| (it * SUBPIXELS as f32) as i32)),
            },
            is_per_sample,
            has_interlock: interface.is_some_and(|it| it.has_interlock),
            targets,
            tests,
            timing: Timing::Early,
            merges: merges.unwrap_or_default(),
            depth_output: late_output(BuiltIn::FragDepth),
            stencil_output: late_output(BuiltIn::FragStencilRefEXT),
            mask_output: output(Slot::BuiltInOutput(BuiltIn::SampleMask), 0),
            alpha_output: output(Slot::Output(0), 3).filter(|_| state.alpha_to_coverage),
            total_vertices: count_vertices(calls, given.view_mask, vertex.program.options().limits.invocations)?,
        };
        plan.timing = plan.choose_timing();
        Ok(plan)
    }

    fn choose_timing(&self) -> Timing {
        let Some(interface) = self.fragment.map(Program::interface) else { return Timing::Early };
        let changes_depth = self.depth_output.is_some() || self.stencil_output.is_some();
        let changes_coverage = interface.can_discard || self.mask_output.is_some() || self.alpha_output.is_some();
        if interface.tests_early || self.tests.is_empty() {
            return Timing::Early;
        } else if changes_depth || interface.has_side_effects {
            return Timing::Late;
        } else if !changes_coverage || !self.tests.writes() {
            return Timing::Early;
        }
        // Testing both before and after the shader is safe if the fragments that wait in a batch can only make the test
        // harder to pass. That holds for a depth test alone, with any comparison but `NotEqual`.
        let is_monotonic = !matches!(self.state.depth_test, Some(CompareOp::NotEqual));
        let is_depth_alone = self.state.stencil_test.is_none() && self.state.depth_bounds.is_none();
        if is_monotonic && is_depth_alone { Timing::Both } else { Timing::Late }
    }

    /// The bands of each layer.
    pub(super) fn bands_in_layer(&self) -> u32 {
        self.size[1].div_ceil(BAND_ROWS)
    }

    /// Where a sample lies in its pixel, in pixels.
    #[inline(always)]
    pub(super) fn sample_position(&self, sample: usize) -> [f32; 2] {
        let [x, y] = self.sample_offsets[sample % MAX_SAMPLES];
        [x as f32 / SUBPIXELS as f32, y as f32 / SUBPIXELS as f32]
    }
}

fn count_vertices(calls: &[DrawCall], view_mask: u32, limit: u64) -> Result<u64> {
    let in_view: u128 = calls.iter().map(|call| u128::from(call.count) * u128::from(call.instances)).sum();
    let total = in_view * u128::from(view_mask.count_ones().max(1));
    require!(total <= limit.into(), "the draw has {total} vertices, and the limit is {limit}");
    Ok(total as u64)
}
