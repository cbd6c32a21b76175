//! Draws a scene with the `device` library.

use crate::Renderer;
use crate::scenes::{ATTRIBUTES, BACKGROUND, SIZE, Scene, Vertex};
use anyhow::Result;
use spirvkit::device::state::{Attribute, Blend, ColourTarget, DrawState};
use spirvkit::device::{
    Aspect, Buffer, Descriptor, DescriptorSet, Device, Draw, DrawCall, IndexBuffer, IndexType, InputRate, Pipeline,
    ResolveMode, ShaderModule, Targets, TexelBox, Texture, TextureView, VertexBuffer,
};
use spirvkit::exec::{CompareOp, Image, Options, Sampler, TexelFormat};

pub struct Library<'a> {
    scene: &'a Scene,
    device: Device,
    pipeline: Pipeline,
    state: DrawState,
    targets: Targets,
    resolved: TextureView,
    set: DescriptorSet,
    vertices: [Option<VertexBuffer>; 1],
    indices: IndexBuffer,
}

fn target(format: TexelFormat, samples: u32) -> Result<TextureView> {
    let mut image = Image::new(format, [SIZE[0], SIZE[1], 1]);
    image.samples = samples;
    Ok(Texture::new(image)?.whole())
}

impl<'a> Library<'a> {
    pub fn new(scene: &'a Scene, options: &Options) -> Result<Self> {
        let (vertex, fragment) =
            (ShaderModule::parse(&scene.vertex_shader)?, ShaderModule::parse(&scene.fragment_shader)?);
        let mut state = DrawState::covering(SIZE);
        let attribute = |(&(offset, format), location)| Attribute { location, binding: 0, format, offset };
        state.attributes = ATTRIBUTES.iter().zip(0..).map(attribute).collect();
        (state.depth_test, state.depth_write) = (scene.tests_depth.then_some(CompareOp::Less), true);
        state.colours = vec![ColourTarget { blend: scene.blends.then_some(Blend::ALPHA), ..ColourTarget::default() }];

        let (mut targets, resolved) = (Targets::new(SIZE), target(TexelFormat::Rgba8Unorm, 1)?);
        let colour =
            if scene.samples == 1 { resolved.clone() } else { target(TexelFormat::Rgba8Unorm, scene.samples)? };
        targets.colours = vec![Some(colour)];
        targets.depth = scene.tests_depth.then(|| target(TexelFormat::D32Float, scene.samples)).transpose()?;

        let (texture, mut texels) = (Texture::new(scene.texture)?, &scene.texels[..]);
        for level in 0..scene.texture.levels {
            let own = texels.split_off(..scene.texture.level_bytes(level) as usize).unwrap_or_default();
            texture.level(Aspect::First, level)?.write(own)?;
        }
        let set = DescriptorSet::new().with(0, Descriptor::Combined(texture.whole(), Sampler::LINEAR));
        let range = Buffer::with_data(&scene.vertices)?.whole();
        Ok(Self {
            scene,
            device: Device::new(),
            pipeline: Pipeline::graphics((&vertex, options), Some((&fragment, options)))?,
            state,
            targets,
            resolved,
            set: set.with(1, &Buffer::with_data(&scene.lights)?),
            vertices: [Some(VertexBuffer { range, stride: size_of::<Vertex>() as u32, rate: InputRate::Vertex })],
            indices: IndexBuffer { range: Buffer::with_data(&scene.indices)?.whole(), ty: IndexType::U32 },
        })
    }
}

impl Renderer for Library<'_> {
    fn frame(&self) -> Result<()> {
        for (view, value) in [(&self.targets.colours[0], BACKGROUND), (&self.targets.depth, [1.0; 4])] {
            view.iter().try_for_each(|view| self.device.clear(view, TexelBox::all_of(view), value.into()))?;
        }
        let mut draw = Draw::new(&self.pipeline, &self.state, &self.targets);
        (draw.vertex_buffers, draw.indices) = (&self.vertices, Some(&self.indices));
        draw.resources.sets = vec![(0, &self.set)];
        draw.resources.push_constants = bytemuck::bytes_of(&self.scene.to_clip);
        let count = self.scene.indices.len() as u32 / self.scene.draws;
        for part in 0..self.scene.draws {
            _ = self.device.draw(&draw, &[DrawCall { first: part * count, ..DrawCall::of(count) }])?.into_result()?;
        }
        if let Some(colour) = self.targets.colours[0].as_ref().filter(|_| self.scene.samples > 1) {
            self.device.resolve((colour, TexelBox::all_of(colour)), (&self.resolved, [0; 3]), ResolveMode::Average)?;
        }
        Ok(())
    }

    fn picture(&self) -> Result<Vec<u8>> {
        Ok(self.resolved.to_vec())
    }
}
