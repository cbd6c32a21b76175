//! The targets of a graphics pipeline, and the commands that clear them and draw to them.

use super::Runner;
use crate::problem::{Problem, Result};
use crate::script::{self, Attachment, Clearing, Shape};
use spirvkit_device::state::{Attribute, Topology};
use spirvkit_device::{
    Aspect, Buffer, ClearValue, Device, DeviceError, Draw, DrawCall, IndexBuffer, IndexType, InputRate, Outcome,
    ResolveMode, Targets, TexelBox, TextureView, VertexBuffer,
};
use spirvkit_exec::TexelFormat;

/// The corners of a rectangle as a strip, and of a cell as two triangles, in Amber's order.
const STRIP: [[u32; 2]; 4] = [[0, 1], [0, 0], [1, 1], [1, 0]];
const CELL: [[u32; 2]; 6] = [[1, 1], [0, 1], [0, 0], [1, 1], [0, 0], [1, 0]];

/// What a pipeline draws to, and what clears that.
pub(super) struct Canvas {
    targets: Targets,
    /// Each colour target that is resolved, with the view that it is resolved to.
    resolves: Vec<(TextureView, TextureView)>,
    colour: ClearValue,
    depth: ClearValue,
    stencil: ClearValue,
}

impl Canvas {
    pub(super) fn set_clear(&mut self, value: Clearing) {
        match value {
            Clearing::Colour(channels) => self.colour = channels.map(|channel| f32::from(channel) / 255.0).into(),
            Clearing::Depth(depth) => self.depth = [depth; 4].into(),
            Clearing::Stencil(stencil) => self.stencil = ClearValue([stencil.into(); 4]),
        }
    }

    pub(super) fn clear(&self, device: &Device) -> Result<(), DeviceError> {
        let colours = self.targets.colours.iter().map(|view| (view, self.colour));
        for (view, value) in colours.chain([(&self.targets.depth, self.depth), (&self.targets.stencil, self.stencil)]) {
            view.iter().try_for_each(|view| device.clear(view, TexelBox::all_of(view), value))?;
        }
        self.resolve(device)
    }

    fn resolve(&self, device: &Device) -> Result<(), DeviceError> {
        let resolve =
            |(from, to): &(_, _)| device.resolve((from, TexelBox::all_of(from)), (to, [0; 3]), ResolveMode::Average);
        self.resolves.iter().try_for_each(resolve)
    }
}

/// The vertices of a rectangle of pixels in a framebuffer of `frame`, as one strip or as so many `cells`.
fn corners(position: [f32; 2], size: [f32; 2], cells: Option<[u32; 2]>, frame: [u32; 2]) -> Vec<[f32; 2]> {
    let (counts @ [columns, rows], pattern) =
        (cells.unwrap_or([1; 2]), if cells.is_some() { &CELL[..] } else { &STRIP });
    let along = |axis: usize, line: u32| {
        let (start, extent) = (position[axis] / frame[axis] as f32 * 2.0 - 1.0, size[axis] / frame[axis] as f32 * 2.0);
        start + extent / counts[axis] as f32 * line as f32
    };
    let cells = (0..rows).flat_map(|row| (0..columns).map(move |column| (column, row)));
    cells
        .flat_map(|(column, row)| pattern.iter().map(move |[x, y]| [along(0, column + x), along(1, row + y)]))
        .collect()
}

impl Runner<'_> {
    pub(super) fn canvas(&self, pipeline: &script::Pipeline) -> Result<Canvas> {
        let view = |buffer: usize, aspect, level| {
            let view = self.storage[buffer].texture().and_then(|texture| texture.level(aspect, level));
            view.map_err(|error| Problem::of_device(self.script.buffers[buffer].span.clone(), &error))
        };
        let mut targets = Targets::new(pipeline.fixed.size);
        let default = pipeline
            .default_target
            .filter(|_| pipeline.colours.is_empty())
            .map(|buffer| Attachment { buffer, level: 0 });
        for (location, Attachment { buffer, level }) in
            pipeline.colours.clone().into_iter().chain(default.map(|it| (0, it)))
        {
            targets.colours.resize(location as usize, None);
            targets.colours.push(Some(view(buffer, Aspect::First, level)?));
        }
        if let Some(buffer) = pipeline.depth_stencil {
            let has_stencil = self.script.buffers[buffer].layout.format.is_some_and(|it| it.stencil().is_some());
            let has_depth = self.script.buffers[buffer].layout.format != Some(TexelFormat::S8Uint);
            targets.depth = has_depth.then(|| view(buffer, Aspect::Depth, 0)).transpose()?;
            targets.stencil = has_stencil.then(|| view(buffer, Aspect::Stencil, 0)).transpose()?;
        }
        let sources = targets.colours.iter().flatten().filter(|view| view.image().samples > 1);
        let resolves =
            sources.zip(&pipeline.resolves).map(|(from, &to)| Ok((from.clone(), view(to, Aspect::First, 0)?)));
        let (resolves, zero) = (resolves.collect::<Result<_>>()?, ClearValue::default());
        Ok(Canvas { targets, resolves, colour: zero, depth: [1.0; 4].into(), stencil: zero })
    }

    fn index_buffer(&self, buffer: usize) -> Result<IndexBuffer, DeviceError> {
        let ty = match self.script.buffers[buffer].layout.format {
            Some(TexelFormat::R8Uint) => IndexType::U8,
            Some(TexelFormat::R16Uint) => IndexType::U16,
            Some(TexelFormat::R32Uint | TexelFormat::R32Sint) => IndexType::U32,
            _ => return Err(DeviceError::Invalid("indices have the type `uint8`, `uint16` or `uint32`".to_owned())),
        };
        Ok(IndexBuffer { range: self.storage[buffer].bytes.whole(), ty })
    }

    pub(super) fn draw(&self, pipeline: usize, shape: &Shape) -> Result<Outcome, DeviceError> {
        let (declared, canvas) = (&self.script.pipelines[pipeline], &self.pipelines[pipeline].canvas);
        let (mut state, mut buffers, mut indices) =
            (declared.fixed.draw_state(canvas.targets.colours.len()), Vec::new(), None);
        let call = match *shape {
            Shape::Rectangle { position, size, cells } => {
                let corners = corners(position, size, cells, declared.fixed.size);
                state.topology = if cells.is_some() { Topology::TriangleList } else { Topology::TriangleStrip };
                state.attributes =
                    vec![Attribute { location: 0, binding: 0, format: TexelFormat::Rg32Float, offset: 0 }];
                buffers.push(Some(VertexBuffer {
                    range: Buffer::with_data(&corners)?.whole(),
                    stride: 8,
                    rate: InputRate::Vertex,
                }));
                DrawCall::of(corners.len() as u32)
            }
            Shape::Array { topology, is_indexed, call } => {
                state.topology = topology;
                for (data, binding) in declared.vertex_data.iter().zip(0..) {
                    state.attributes.push(Attribute {
                        location: data.location,
                        binding,
                        format: data.format,
                        offset: data.offset,
                    });
                    let rate = if data.is_per_instance { InputRate::Instance(1) } else { InputRate::Vertex };
                    buffers.push(Some(VertexBuffer {
                        range: self.storage[data.buffer].bytes.whole(),
                        stride: data.stride,
                        rate,
                    }));
                }
                indices =
                    declared.indices.filter(|_| is_indexed).map(|buffer| self.index_buffer(buffer)).transpose()?;
                call
            }
        };
        let outcome = self.with_resources(pipeline, |prepared, resources| {
            let mut draw = Draw::new(&prepared.pipeline, &state, &canvas.targets);
            (draw.resources, draw.vertex_buffers, draw.indices) = (resources, &buffers, indices.as_ref());
            self.device.draw(&draw, &[call])
        })?;
        canvas.resolve(&self.device).map(|()| outcome)
    }
}
