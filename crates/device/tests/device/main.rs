//! Tests of `spirvkit-device` through its public interface.
//!
//! Each module in `shaders` is made of the source beside it with `glslang --target-env vulkan1.1`.

mod checks;
mod coverage;
mod inputs;
mod memory;
mod merging;
mod textures;

use spirvkit_core::specialization::SpecValues;
use spirvkit_device::state::{Attribute, Blend, BlendEquation, BlendFactor, BlendOp, ColourTarget, DrawState};
use spirvkit_device::{
    Buffer, DescriptorSet, Device, DeviceError, Draw, DrawCall, IndexBuffer, InputRate, Outcome, Pipeline,
    ShaderModule, Targets, Texture, TextureView, VertexBuffer,
};
use spirvkit_exec::{Image, Options, TexelFormat};

fn module(name: &str) -> ShaderModule {
    ShaderModule::parse(&std::fs::read(format!("tests/shaders/{name}.spv")).unwrap()).unwrap()
}

/// What `pick.frag` gives.
#[derive(Clone, Copy)]
enum Pick {
    Smooth,
    Flat,
    Linear,
    Centroid,
    Sample,
    WrittenOnTheLeft,
    FragCoord,
    PointFacingAndPrimitive,
    AtOffset,
    AtSecondSample,
    Texture,
    StorePrimitive,
    Count,
    InputAttachment,
    One,
}

/// A position in clip space, and a value.
type Vertex = [[f32; 4]; 2];

fn target(format: TexelFormat, [width, height]: [u32; 2], samples: u32) -> TextureView {
    let mut image = Image::new(format, [width, height, 1]);
    image.samples = samples;
    Texture::new(image).unwrap().whole()
}

/// A triangle that covers the whole viewport.
fn cover(depth: f32, value: [f32; 4]) -> [Vertex; 3] {
    [[-1.0, -1.0], [-1.0, 3.0], [3.0, -1.0]].map(|[x, y]| [[x, y, depth, 1.0], value])
}

/// The parts of a draw, which start as those of `plain.vert` and `pick.frag` on one target of four floats.
struct Scene {
    size: [u32; 2],
    shaders: [&'static str; 2],
    options: Options,
    state: DrawState,
    targets: Targets,
    set: DescriptorSet,
    indices: Option<IndexBuffer>,
}

impl Scene {
    fn new(size: [u32; 2], samples: u32, pick: Pick) -> Self {
        let (mut options, mut state, mut targets) = (Options::default(), DrawState::covering(size), Targets::new(size));
        options.constants = SpecValues::new().with(0, pick as i32);
        let attribute =
            |location| Attribute { location, binding: 0, format: TexelFormat::Rgba32Float, offset: 16 * location };
        state.attributes = vec![attribute(0), attribute(1)];
        targets.colours = vec![Some(target(TexelFormat::Rgba32Float, size, samples))];
        Self {
            size,
            shaders: ["plain.vert", "pick.frag"],
            options,
            state,
            targets,
            set: DescriptorSet::new(),
            indices: None,
        }
    }

    /// A scene that counts how often each sample is drawn.
    fn counting(size: [u32; 2], samples: u32) -> Self {
        let (mut scene, (source, destination)) =
            (Self::new(size, samples, Pick::One), (BlendFactor::One, BlendFactor::One));
        let sum = BlendEquation { source, destination, op: BlendOp::Add };
        scene.state.colours =
            vec![ColourTarget { blend: Some(Blend { colour: sum, alpha: sum }), ..ColourTarget::default() }];
        scene.targets.colours = vec![Some(target(TexelFormat::R32Float, size, samples))];
        scene
    }

    /// The vertex at a point in pixels.
    fn at(&self, x: f32, y: f32, value: [f32; 4]) -> Vertex {
        [[2.0 * x / self.size[0] as f32 - 1.0, 2.0 * y / self.size[1] as f32 - 1.0, 0.5, 1.0], value]
    }

    fn with_draw<R>(&self, buffers: &[Option<VertexBuffer>], job: impl FnOnce(&Draw<'_>) -> R) -> R {
        let stages = self.shaders.map(module).map(|module| {
            let mut options = self.options.clone();
            options.constants = options.constants.known_to(module.module());
            (module, options)
        });
        let [vertex, fragment] = stages.each_ref().map(|(module, options)| (module, options));
        let pipeline = Pipeline::graphics(vertex, Some(fragment)).unwrap();
        pipeline.name().set("scene");
        let mut draw = Draw::new(&pipeline, &self.state, &self.targets);
        (draw.vertex_buffers, draw.indices, draw.resources.sets) =
            (buffers, self.indices.as_ref(), vec![(0, &self.set)]);
        job(&draw)
    }

    fn try_calls(&self, vertices: &[Vertex], calls: &[DrawCall]) -> Result<Outcome, DeviceError> {
        let buffer = VertexBuffer { range: Buffer::with_data(vertices)?.whole(), stride: 32, rate: InputRate::Vertex };
        self.with_draw(&[Some(buffer)], |draw| Device::new().draw(draw, calls))
    }

    /// Draws all the vertices or indices, and returns the samples that have passed.
    #[track_caller]
    fn draw(&self, vertices: &[Vertex]) -> u64 {
        let count = self.indices.as_ref().map_or(vertices.len() as u64, |it| it.range.size() / it.ty as u64);
        self.try_calls(vertices, &[DrawCall::of(count as u32)]).unwrap().into_result().unwrap().samples_passed
    }

    fn colours<T: bytemuck::Pod>(&self) -> Vec<T> {
        self.targets.colours[0].as_ref().unwrap().to_vec()
    }

    /// The first channel of each pixel as a digit, with a space after each row.
    fn digits(&self) -> String {
        let view = self.targets.colours[0].as_ref().unwrap();
        let reds: Vec<f32> = self.colours().into_iter().step_by(view.image().format.channel_count()).collect();
        let rows = reds.chunks(self.size[0] as usize).map(|row| row.iter().map(|red| format!("{red:.0}")).collect());
        rows.collect::<Vec<String>>().join(" ")
    }
}

#[track_caller]
fn assert_near(actual: &[f32], expected: &[f32], tolerance: f32) {
    let is_near = actual.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_near && actual.len() == expected.len(), "{actual:?} is not {expected:?}");
}
