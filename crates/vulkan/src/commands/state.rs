//! The fixed-function state of draws. A pipeline and a `vkCmdSet*` change it in the same way, with a [`Setting`].

use super::{Command, Recorder};
use crate::buffer::Buffer;
use crate::convert::{self, compare_op, numbered};
use crate::failure::{Failure, Result, require};
use crate::objects::Resolve;
use crate::physical::offer::VERTEX_BINDINGS;
use ash::vk;
use spirvkit_device::state::*;
use spirvkit_device::{BufferRange, IndexBuffer, IndexType, InputRate, VertexBuffer};
use spirvkit_exec::CompareOp;
use std::sync::Arc;

pub(crate) use vk::StencilFaceFlags as Faces;

/// How a pipeline steps through one vertex buffer. Its stride may be dynamic.
pub(crate) struct VertexBinding {
    pub number: usize,
    pub stride: Option<u32>,
    pub rate: InputRate,
}

/// A part of the state that can be set alone.
pub(crate) enum Setting {
    Attributes(Vec<Attribute>),
    VertexBinding(VertexBinding),
    VertexBuffer {
        number: usize,
        range: Option<BufferRange>,
        stride: Option<u32>,
    },
    Indices(IndexBuffer),
    Topology(Topology),
    PrimitiveRestart(bool),
    RasterizerDiscard(bool),
    Viewport(vk::Viewport),
    Scissor(vk::Rect2D),
    DepthRange {
        clamps: bool,
        clips: bool,
    },
    PolygonMode(PolygonMode),
    CullMode(CullMode),
    FrontFace(FrontFace),
    HasDepthBias(bool),
    DepthBias(DepthBias),
    LineWidth(f32),
    Multisampling {
        samples: u32,
        mask: u32,
        shades_samples: bool,
        alpha_to_coverage: bool,
        alpha_to_one: bool,
    },
    HasDepthTest(bool),
    DepthCompare(CompareOp),
    DepthWrite(bool),
    HasDepthBounds(bool),
    DepthBounds([f32; 2]),
    HasStencilTest(bool),
    /// The three operations and the comparison of the face.
    StencilOps(Faces, StencilFace),
    StencilCompareMask(Faces, u32),
    StencilWriteMask(Faces, u32),
    StencilReference(Faces, u32),
    Colours(Vec<ColourTarget>),
    BlendConstants([f32; 4]),
    HasLogicOp(bool),
    LogicOp(LogicOp),
}

/// A value that is kept while it is switched off.
struct Switched<T> {
    is_on: bool,
    value: T,
}

impl<T: Copy> Switched<T> {
    fn off(value: T) -> Self {
        Self { is_on: false, value }
    }

    fn get(&self) -> Option<T> {
        self.is_on.then_some(self.value)
    }
}

#[derive(Clone)]
struct VertexSlot {
    range: Option<BufferRange>,
    stride: u32,
    rate: InputRate,
}

pub(super) struct GraphicsState {
    pub draw: DrawState,
    pub indices: Option<IndexBuffer>,
    vertex_slots: Vec<VertexSlot>,
    depth_bias: Switched<DepthBias>,
    depth_test: Switched<CompareOp>,
    depth_bounds: Switched<[f32; 2]>,
    stencil_test: Switched<[StencilFace; 2]>,
    logic_op: Switched<LogicOp>,
}

impl Default for GraphicsState {
    fn default() -> Self {
        Self {
            draw: DrawState::covering([0; 2]),
            indices: None,
            vertex_slots: Vec::new(),
            depth_bias: Switched::off(DepthBias::default()),
            depth_test: Switched::off(CompareOp::Never),
            depth_bounds: Switched::off([0.0, 1.0]),
            stencil_test: Switched::off(Default::default()),
            logic_op: Switched::off(LogicOp::Copy),
        }
    }
}

impl GraphicsState {
    pub(super) fn vertex_buffers(&self) -> Vec<Option<VertexBuffer>> {
        let buffer =
            |slot: &VertexSlot| Some(VertexBuffer { range: slot.range.clone()?, stride: slot.stride, rate: slot.rate });
        self.vertex_slots.iter().map(buffer).collect()
    }

    /// The slot of a vertex buffer, which takes `stride` if that is given.
    fn vertex_slot(&mut self, number: usize, stride: Option<u32>) -> &mut VertexSlot {
        let length = self.vertex_slots.len().max(number + 1);
        self.vertex_slots.resize(length, VertexSlot { range: None, stride: 0, rate: InputRate::Vertex });
        let slot = &mut self.vertex_slots[number];
        slot.stride = stride.unwrap_or(slot.stride);
        slot
    }

    fn change_faces(&mut self, faces: Faces, change: impl Fn(&mut StencilFace)) {
        let both = self.stencil_test.value.iter_mut().zip([Faces::FRONT, Faces::BACK]);
        both.filter(|(_, own)| faces.contains(*own)).for_each(|(face, _)| change(face));
    }

    pub(super) fn apply(&mut self, setting: &Setting) {
        let draw = &mut self.draw;
        match *setting {
            Setting::Attributes(ref attributes) => draw.attributes.clone_from(attributes),
            Setting::VertexBinding(VertexBinding { number, stride, rate }) => {
                self.vertex_slot(number, stride).rate = rate
            }
            Setting::VertexBuffer { number, ref range, stride } => {
                self.vertex_slot(number, stride).range = range.clone()
            }
            Setting::Indices(ref indices) => self.indices = Some(indices.clone()),
            Setting::Topology(topology) => draw.topology = topology,
            Setting::PrimitiveRestart(restarts) => draw.primitive_restart = restarts,
            Setting::RasterizerDiscard(discards) => draw.rasterizer_discard = discards,
            Setting::Viewport(vk::Viewport { x, y, width, height, min_depth, max_depth }) => {
                draw.viewport = Viewport { offset: [x, y], size: [width, height], depth: [min_depth, max_depth] };
            }
            Setting::Scissor(scissor) => draw.scissor = convert::rect(scissor),
            Setting::DepthRange { clamps, clips } => (draw.depth_clamp, draw.depth_clip) = (clamps, clips),
            Setting::PolygonMode(mode) => draw.polygon_mode = mode,
            Setting::CullMode(mode) => draw.cull_mode = mode,
            Setting::FrontFace(face) => draw.front_face = face,
            Setting::HasDepthBias(is_on) => self.depth_bias.is_on = is_on,
            Setting::DepthBias(bias) => self.depth_bias.value = bias,
            Setting::LineWidth(width) => draw.line_width = width,
            Setting::Multisampling { samples, mask, shades_samples, alpha_to_coverage, alpha_to_one } => {
                draw.samples = samples;
                draw.sample_mask = mask;
                draw.sample_shading = shades_samples;
                draw.alpha_to_coverage = alpha_to_coverage;
                draw.alpha_to_one = alpha_to_one;
            }
            Setting::HasDepthTest(is_on) => self.depth_test.is_on = is_on,
            Setting::DepthCompare(op) => self.depth_test.value = op,
            Setting::DepthWrite(writes) => draw.depth_write = writes,
            Setting::HasDepthBounds(is_on) => self.depth_bounds.is_on = is_on,
            Setting::DepthBounds(bounds) => self.depth_bounds.value = bounds,
            Setting::HasStencilTest(is_on) => self.stencil_test.is_on = is_on,
            Setting::StencilOps(faces, StencilFace { fail, pass, depth_fail, compare, .. }) => {
                self.change_faces(faces, |face| *face = StencilFace { fail, pass, depth_fail, compare, ..*face });
            }
            Setting::StencilCompareMask(faces, mask) => self.change_faces(faces, |face| face.compare_mask = mask as u8),
            Setting::StencilWriteMask(faces, mask) => self.change_faces(faces, |face| face.write_mask = mask as u8),
            Setting::StencilReference(faces, value) => self.change_faces(faces, |face| face.reference = value as u8),
            Setting::Colours(ref colours) => draw.colours.clone_from(colours),
            Setting::BlendConstants(constants) => draw.blend_constants = constants,
            Setting::HasLogicOp(is_on) => self.logic_op.is_on = is_on,
            Setting::LogicOp(op) => self.logic_op.value = op,
        }
        self.draw.depth_bias = self.depth_bias.get();
        self.draw.depth_test = self.depth_test.get();
        self.draw.depth_bounds = self.depth_bounds.get();
        self.draw.stencil_test = self.stencil_test.get();
        self.draw.logic_op = self.logic_op.get();
    }
}

fn set(recorder: &mut Recorder, setting: Setting) -> Result {
    recorder.extend([Command::setting(move |player| player.state.apply(&setting))])
}

pub(crate) fn stencil_ops(faces: Faces, state: vk::StencilOpState) -> Result<Setting> {
    let face = StencilFace {
        fail: numbered!(StencilOp, state.fail_op)?,
        pass: numbered!(StencilOp, state.pass_op)?,
        depth_fail: numbered!(StencilOp, state.depth_fail_op)?,
        compare: compare_op(state.compare_op)?,
        ..StencilFace::default()
    };
    Ok(Setting::StencilOps(faces, face))
}

/// The one viewport or scissor.
fn only<T: Copy>(first: u32, all: &[T]) -> Result<T> {
    if let (0, &[only]) = (first, all) { Ok(only) } else { Err(Failure::lacking("multiViewport")) }
}

/// Declares commands that each make one setting of their parameters.
macro_rules! setters {
    ($($function:ident($($name:ident: $ty:ty),*) => $setting:expr;)*) => {$(
        pub(crate) fn $function(recorder: &mut Recorder, $($name: $ty),*) -> Result {
            set(recorder, $setting)
        }
    )*};
}

setters! {
    cmd_set_primitive_topology(topology: vk::PrimitiveTopology) => Setting::Topology(numbered!(Topology, topology)?);
    cmd_set_primitive_restart_enable(is_on: bool) => Setting::PrimitiveRestart(is_on);
    cmd_set_rasterizer_discard_enable(is_on: bool) => Setting::RasterizerDiscard(is_on);
    cmd_set_viewport(first: u32, all: &[vk::Viewport]) => Setting::Viewport(only(first, all)?);
    cmd_set_viewport_with_count(all: &[vk::Viewport]) => Setting::Viewport(only(0, all)?);
    cmd_set_scissor(first: u32, all: &[vk::Rect2D]) => Setting::Scissor(only(first, all)?);
    cmd_set_scissor_with_count(all: &[vk::Rect2D]) => Setting::Scissor(only(0, all)?);
    cmd_set_cull_mode(mode: vk::CullModeFlags) => Setting::CullMode(numbered!(CullMode, mode)?);
    cmd_set_front_face(face: vk::FrontFace) => Setting::FrontFace(numbered!(FrontFace, face)?);
    cmd_set_depth_bias_enable(is_on: bool) => Setting::HasDepthBias(is_on);
    cmd_set_depth_bias(constant: f32, clamp: f32, slope: f32) => Setting::DepthBias(DepthBias { constant, clamp, slope });
    cmd_set_line_width(width: f32) => Setting::LineWidth(width);
    cmd_set_depth_test_enable(is_on: bool) => Setting::HasDepthTest(is_on);
    cmd_set_depth_compare_op(op: vk::CompareOp) => Setting::DepthCompare(compare_op(op)?);
    cmd_set_depth_write_enable(is_on: bool) => Setting::DepthWrite(is_on);
    cmd_set_depth_bounds_test_enable(is_on: bool) => Setting::HasDepthBounds(is_on);
    cmd_set_depth_bounds(least: f32, greatest: f32) => Setting::DepthBounds([least, greatest]);
    cmd_set_stencil_test_enable(is_on: bool) => Setting::HasStencilTest(is_on);
    cmd_set_stencil_op(faces: Faces, fail_op: vk::StencilOp, pass_op: vk::StencilOp, depth_fail_op: vk::StencilOp,
        compare_op: vk::CompareOp)
        => stencil_ops(faces, vk::StencilOpState { fail_op, pass_op, depth_fail_op, compare_op, ..Default::default() })?;
    cmd_set_stencil_compare_mask(faces: Faces, mask: u32) => Setting::StencilCompareMask(faces, mask);
    cmd_set_stencil_write_mask(faces: Faces, mask: u32) => Setting::StencilWriteMask(faces, mask);
    cmd_set_stencil_reference(faces: Faces, value: u32) => Setting::StencilReference(faces, value);
    cmd_set_blend_constants(constants: [f32; 4]) => Setting::BlendConstants(constants);
    cmd_set_logic_op(op: vk::LogicOp) => Setting::LogicOp(numbered!(LogicOp, op)?);
}

pub(crate) fn index_type(ty: vk::IndexType) -> Result<IndexType> {
    match ty {
        vk::IndexType::UINT8_KHR => Ok(IndexType::U8),
        _ => convert::nth(&[IndexType::U16, IndexType::U32], ty.as_raw(), ty),
    }
}

pub(crate) fn cmd_bind_index_buffer(
    recorder: &mut Recorder,
    buffer: Option<Arc<Buffer>>,
    offset: u64,
    ty: vk::IndexType,
) -> Result {
    let range = buffer.ok_or_else(|| Failure::lacking("maintenance6"))?.range(offset, vk::WHOLE_SIZE)?;
    set(recorder, Setting::Indices(IndexBuffer { range, ty: index_type(ty)? }))
}

pub(crate) fn cmd_bind_vertex_buffers(
    recorder: &mut Recorder,
    first: u32,
    buffers: &[vk::Buffer],
    offsets: &[u64],
) -> Result {
    cmd_bind_vertex_buffers2(recorder, first, buffers, offsets, &[], &[])
}

pub(crate) fn cmd_bind_vertex_buffers2(
    recorder: &mut Recorder,
    first: u32,
    buffers: &[vk::Buffer],
    offsets: &[u64],
    sizes: &[u64],
    strides: &[u64],
) -> Result {
    for (index, (buffer, &offset)) in buffers.iter().zip(offsets).enumerate() {
        let number = first as usize + index;
        let size = sizes.get(index).copied().unwrap_or(vk::WHOLE_SIZE);
        require!(number < VERTEX_BINDINGS, "there is no vertex binding {number}");
        let range = buffer.get_optional()?.map(|buffer| buffer.range(offset, size)).transpose()?;
        set(
            recorder,
            Setting::VertexBuffer { number, range, stride: strides.get(index).map(|&stride| stride as u32) },
        )?;
    }
    Ok(())
}
