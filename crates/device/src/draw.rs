//! What a draw is asked to do.

use crate::error::require;
use crate::state::{DrawState, Rect};
use crate::{BufferRange, Device, Outcome, Pipeline, Resources, Result, TextureView};

/// What is drawn to. Only the first level of each view counts, and all have the same number of samples.
///
/// A shader that reads a target, as an input attachment or otherwise, sees it as it was before the draw.
///
/// See the [example of `Draw`](crate::Draw).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Targets {
    /// The target for each location of the fragment shader's outputs.
    pub colours: Vec<Option<TextureView>>,
    /// A view of a depth plane.
    pub depth: Option<TextureView>,
    /// A view of a stencil plane.
    pub stencil: Option<TextureView>,
    /// The pixels that may be drawn to, as far as every target has them.
    pub area: Rect,
    /// How many layers the vertex shader's `Layer` can choose from.
    pub layers: u32,
    /// A bit for each view, which is drawn to the layer of that number; or zero to draw once.
    pub view_mask: u32,
}

impl Targets {
    /// An area of this `size` with one layer and no targets.
    pub fn new(size: [u32; 2]) -> Self {
        Self { colours: Vec::new(), depth: None, stencil: None, area: Rect::of_size(size), layers: 1, view_mask: 0 }
    }
}

/// Which element of a vertex buffer an invocation reads.
///
/// See the [example of `VertexBuffer`](crate::VertexBuffer).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputRate {
    /// The element with the index of its vertex.
    Vertex,
    /// The next element after each so many instances. With zero, all instances get that of the first.
    Instance(u32),
}

/// The elements that attributes are fetched from. One that is out of bounds is zeros, and a fault in checked mode.
///
/// ```
/// use spirvkit_device::{Buffer, InputRate, VertexBuffer};
///
/// let corners = Buffer::with_data(&[[0.0f32, 0.0], [1.0, 0.0], [0.0, 1.0]])?;
/// let vertices = VertexBuffer { range: corners.whole(), stride: 8, rate: InputRate::Vertex };
/// # Ok::<(), spirvkit_device::DeviceError>(())
/// ```
#[derive(Clone, Debug)]
pub struct VertexBuffer {
    /// Its bytes.
    pub range: BufferRange,
    /// The bytes from one element to the next.
    pub stride: u32,
    /// Which element an invocation reads.
    pub rate: InputRate,
}

/// How wide indices are.
///
/// See the [example of `IndexBuffer`](crate::IndexBuffer).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexType {
    /// One byte.
    U8 = 1,
    /// Two bytes.
    U16 = 2,
    /// Four bytes.
    U32 = 4,
}

/// The numbers of the vertices of an indexed draw. One that is out of bounds is zero, and a fault in checked mode.
///
/// ```
/// use spirvkit_device::{Buffer, IndexBuffer, IndexType};
///
/// let indices = IndexBuffer { range: Buffer::with_data(&[0u16, 1, 2, 2, 1, 3])?.whole(), ty: IndexType::U16 };
/// # Ok::<(), spirvkit_device::DeviceError>(())
/// ```
#[derive(Clone, Debug)]
pub struct IndexBuffer {
    /// Its bytes.
    pub range: BufferRange,
    /// How wide each is.
    pub ty: IndexType,
}

/// Which vertices and instances are drawn.
///
/// See the [example of `Draw`](crate::Draw).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrawCall {
    /// How many vertices or indices there are.
    pub count: u32,
    /// How many instances there are.
    pub instances: u32,
    /// The first vertex, or the position of the first index.
    pub first: u32,
    /// What is added to each index.
    pub vertex_offset: i32,
    /// The first instance.
    pub first_instance: u32,
}

impl DrawCall {
    /// One instance of the first `count` vertices or indices.
    pub const fn of(count: u32) -> Self {
        Self { count, instances: 1, first: 0, vertex_offset: 0, first_instance: 0 }
    }
}

/// All that draw calls need besides their counts.
///
/// ```
/// use spirvkit_device::state::DrawState;
/// use spirvkit_device::{Buffer, DescriptorSet, Device, Draw, DrawCall, Pipeline, ShaderModule, Targets};
///
/// // A triangle that covers the screen.
/// let module = ShaderModule::parse(include_bytes!("../shaders/fullscreen.vert.spv"))?;
/// let pipeline = Pipeline::graphics((&module, &Default::default()), None)?;
/// let set = DescriptorSet::new().with(1, &Buffer::with_data(&[1.0f32, 1.0, 0.0, 0.0])?);
/// let (state, targets) = (DrawState::covering([64, 32]), Targets::new([64, 32]));
///
/// let mut draw = Draw::new(&pipeline, &state, &targets);
/// draw.resources.sets = vec![(0, &set)];
/// assert_eq!(Device::new().draw(&draw, &[DrawCall::of(3)])?.samples_passed, 64 * 32);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Draw<'a> {
    /// Its shaders.
    pub pipeline: &'a Pipeline,
    /// Its fixed-function state.
    pub state: &'a DrawState,
    /// What it draws to.
    pub targets: &'a Targets,
    /// What the shaders can reach.
    pub resources: Resources<'a>,
    /// The buffer of each binding that an attribute names. A missing one is empty.
    pub vertex_buffers: &'a [Option<VertexBuffer>],
    /// The indices, if it is indexed.
    pub indices: Option<&'a IndexBuffer>,
    /// What reports call it.
    pub label: &'a str,
}

impl<'a> Draw<'a> {
    /// A draw with no resources, buffers or label.
    pub fn new(pipeline: &'a Pipeline, state: &'a DrawState, targets: &'a Targets) -> Self {
        Self {
            pipeline,
            state,
            targets,
            resources: Resources::default(),
            vertex_buffers: &[],
            indices: None,
            label: "",
        }
    }
}

impl Device {
    /// Draws each of `calls` in turn. The position of a call is its `DrawIndex`.
    ///
    /// # Errors
    ///
    /// If the resources do not suit the shaders, the targets do not suit each other, or the draw is past a limit.
    /// A fault is in the outcome instead.
    pub fn draw(&self, draw: &Draw<'_>, calls: &[DrawCall]) -> Result<Outcome> {
        crate::raster::draw(self, draw, calls)
    }

    /// As [`draw`](Self::draw), for `count` of Vulkan's indirect commands that are `stride` bytes apart.
    pub fn draw_indirect(&self, draw: &Draw<'_>, commands: &BufferRange, count: u32, stride: u32) -> Result<Outcome> {
        let words = if draw.indices.is_some() { 5 } else { 4 };
        let needed = count.checked_sub(1).map_or(0, |last| u64::from(last) * u64::from(stride) + 4 * words as u64);
        require!(count <= 1 || stride >= 4 * words as u32, "indirect commands that are {stride} bytes apart overlap");
        require!(needed <= commands.size(), "{count} indirect commands take {needed} bytes, not {}", commands.size());
        let read = |index: u32| {
            let mut fields = [0u32; 5];
            commands.buffer().read(commands.offset() + u64::from(index) * u64::from(stride), &mut fields[..words])?;
            let [count, instances, first, fourth, fifth] = fields;
            let (vertex_offset, first_instance) =
                if draw.indices.is_some() { (fourth as i32, fifth) } else { (0, fourth) };
            Ok(DrawCall { count, instances, first, vertex_offset, first_instance })
        };
        self.draw(draw, &(0..count).map(read).collect::<Result<Vec<_>>>()?)
    }
}
