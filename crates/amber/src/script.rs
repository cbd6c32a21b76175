//! A script whose names are resolved: each thing refers to others by their position in its lists.

use crate::layout::{Layout, Number};
use crate::problem::Span;
use spirvkit_core::Target;
use spirvkit_core::specialization::SpecValues;
use spirvkit_device::DrawCall;
use spirvkit_device::state::{Blend, DrawState, Topology, Viewport};
use spirvkit_exec::{CompareOp, Image, Sampler, Swizzle, TexelFormat};
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct Script {
    pub shaders: Vec<Shader>,
    pub buffers: Vec<Buffer>,
    pub pipelines: Vec<Pipeline>,
    /// The ranges that have a device address, each with its declaration.
    pub addresses: Vec<(Span, u64, Bytes)>,
    /// Runs of commands, each with how often it is carried out.
    pub commands: Vec<(u32, Vec<Command>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Vertex,
    Fragment,
    Compute,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Glsl,
    Assembly,
    Hex,
    Binary,
}

#[derive(Clone)]
pub(crate) struct Shader {
    pub name: String,
    /// Its declaration.
    pub span: Span,
    /// Its stage, unless it has several.
    pub stage: Option<Stage>,
    pub language: Language,
    pub target: Target,
    pub source: Rc<[u8]>,
    pub origin: Origin,
    /// What the optimiser does to it. A pipeline that asks for any step has its own copy of the shader.
    pub steps: Vec<spirvkit_opt::Step>,
}

/// Where the source of a shader stands.
#[derive(Clone)]
pub(crate) enum Origin {
    /// In the script, from this byte on.
    Script(usize),
    /// In the file of this name.
    File(String),
}

/// What a buffer starts with. What that does not reach is zero.
pub(crate) enum Contents {
    Bytes(Vec<u8>),
    /// Each scalar is the one before plus a step.
    Series {
        first: Number,
        step: Number,
    },
}

/// A buffer or an image. It can be bound as either.
pub(crate) struct Buffer {
    pub name: String,
    pub span: Span,
    pub layout: Rc<Layout>,
    pub elements: u64,
    /// Its width, height and depth, if it has been given any or has been made a target.
    pub size: Option<[u32; 3]>,
    pub levels: u32,
    pub samples: u32,
    pub contents: Contents,
    /// Whether a pipeline draws to it, which has fixed its size.
    pub is_target: bool,
}

/// A shader in a pipeline.
#[derive(Clone)]
pub(crate) struct Attached {
    pub shader: usize,
    pub span: Span,
    pub entry: String,
    pub constants: SpecValues,
    pub subgroup_size: Option<u32>,
}

/// A range of a buffer.
#[derive(Clone, Copy)]
pub(crate) struct Bytes {
    pub buffer: usize,
    pub offset: u64,
    pub size: u64,
}

/// One element of a binding.
#[derive(Clone, Copy)]
pub(crate) enum Bound {
    Null,
    Buffer(Bytes),
    /// Without a format it has that of its buffer.
    TexelBuffer(Bytes, Option<TexelFormat>),
    /// The bytes of a buffer as all the texels of an image.
    Texels {
        buffer: usize,
        image: Image,
        swizzle: [Swizzle; 4],
        sampler: Option<Sampler>,
    },
    /// A buffer as an image, from a level on.
    Image {
        buffer: usize,
        level: u32,
        sampler: Option<Sampler>,
    },
    Sampler(Sampler),
}

#[derive(Clone)]
pub(crate) struct Binding {
    pub span: Span,
    pub elements: Rc<[Bound]>,
}

/// One level of a buffer that is drawn to.
#[derive(Clone, Copy)]
pub(crate) struct Attachment {
    pub buffer: usize,
    pub level: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct VertexData {
    pub buffer: usize,
    pub location: u32,
    pub format: TexelFormat,
    pub offset: u32,
    pub stride: u32,
    pub is_per_instance: bool,
}

#[derive(Clone)]
pub(crate) struct Pipeline {
    pub name: String,
    pub span: Span,
    pub is_compute: bool,
    pub shaders: BTreeMap<Stage, Attached>,
    /// By their set, their number and their first element.
    pub bindings: BTreeMap<(u32, u32, u32), Binding>,
    pub push_constants: Option<usize>,
    /// The colour targets by location.
    pub colours: BTreeMap<u32, Attachment>,
    /// What stands for them if there are none.
    pub default_target: Option<usize>,
    pub depth_stencil: Option<usize>,
    /// Where the colour targets that have several samples are resolved to, in their order.
    pub resolves: Vec<usize>,
    pub vertex_data: Vec<VertexData>,
    pub indices: Option<usize>,
    pub fixed: FixedState,
}

/// The fixed-function state of a pipeline, as far as its lines have set it.
impl Pipeline {
    /// Its targets, and the buffers that its shaders can reach.
    pub(crate) fn reachable_buffers(&self) -> impl Iterator<Item = usize> {
        let bound = self.bindings.values().flat_map(|binding| binding.elements.iter()).filter_map(|it| match *it {
            Bound::Buffer(bytes) | Bound::TexelBuffer(bytes, _) => Some(bytes.buffer),
            Bound::Image { buffer, .. } | Bound::Texels { buffer, .. } => Some(buffer),
            Bound::Null | Bound::Sampler(_) => None,
        });
        let colours = self.colours.values().map(|attachment| attachment.buffer);
        bound.chain(colours).chain(self.default_target).chain(self.depth_stencil).chain(self.resolves.iter().copied())
    }
}

#[derive(Clone)]
pub(crate) struct FixedState {
    pub size: [u32; 2],
    pub viewport: Option<Viewport>,
    pub tests_depth: bool,
    pub depth_compare: CompareOp,
    pub tests_stencil: bool,
    pub blend: Option<Blend>,
    /// All the rest. Its stencil test is always there.
    pub rest: DrawState,
}

pub(crate) struct Command {
    pub span: Span,
    pub action: Action,
}

pub(crate) enum Action {
    Dispatch {
        pipeline: usize,
        groups: [u32; 3],
        first_group: [u32; 3],
    },
    Draw {
        pipeline: usize,
        shape: Shape,
    },
    /// Sets a part of what a pipeline's clears write.
    SetClear {
        pipeline: usize,
        value: Clearing,
    },
    Clear {
        pipeline: usize,
    },
    Copy {
        from: usize,
        to: usize,
    },
    Expect {
        buffer: usize,
        expectation: Expectation,
    },
}

#[derive(Clone, Copy)]
pub(crate) enum Clearing {
    Colour([u8; 4]),
    Depth(f32),
    Stencil(u8),
}

pub(crate) enum Shape {
    /// A rectangle in pixels: one strip, or so many columns and rows of cells.
    Rectangle { position: [f32; 2], size: [f32; 2], cells: Option<[u32; 2]> },
    /// The pipeline's vertex data.
    Array { topology: Topology, is_indexed: bool, call: DrawCall },
}

#[derive(Clone, Copy)]
pub(crate) struct Tolerance {
    pub amount: f64,
    pub is_percent: bool,
}

pub(crate) enum Expectation {
    /// The scalars from a byte on stand in a relation to these.
    Values { offset: u64, relation: CompareOp, tolerances: Vec<Tolerance>, values: Vec<Number> },
    /// Each pixel of a rectangle has these three or four channels, in 255ths.
    Colour { position: [u32; 2], size: [u32; 2], channels: Vec<u8>, tolerances: Vec<Tolerance> },
    /// It is like another buffer.
    Like { other: usize, measure: Measure },
}

#[derive(Clone, Copy)]
pub(crate) enum Measure {
    Bytes,
    /// The root of the mean square of the differences is at most this.
    RootMeanSquare(f64),
    /// The earth mover's distance between the histograms of each channel is at most this.
    Histograms(f64),
}
