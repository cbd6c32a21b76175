//! Any shaders, geometry and textures for a draw.

use super::choices::Choices;
use spirvkit::device::state::{DrawState, Rect};
use spirvkit::device::{
    Aspect, Buffer, Descriptor, DescriptorSet, Device, Draw, DrawCall, IndexBuffer, IndexType, InputRate, Outcome,
    Pipeline, Result, ShaderModule, Targets, Texture, TextureView, VertexBuffer, ViewOptions,
};
use spirvkit::exec::{AddressMode, Filter, Image, Options, Sampler, TexelFormat};
use spirvkit::specialization::SpecValues;
use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::{Mutex, PoisonError};

/// The most bytes of a texture and vertices of a draw, which keep each draw short.
const MOST_BYTES: u64 = 1 << 17;
const MOST_VERTICES: u64 = 600;

macro_rules! shader {
    ($name:literal) => {
        include_bytes!(concat!("../../../device/tests/shaders/", $name, ".spv"))
    };
}

const VERTEX_SHADERS: [&[u8]; 3] = [shader!("plain.vert"), shader!("distances.vert"), shader!("numbers.vert")];

/// A fragment shader of the device's tests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fragment {
    /// The one whose specialisation constant picks what it gives.
    Pick(u32),
    Discarding,
    WritingDepth,
    Interlocked,
    None,
}

impl Fragment {
    const PICKS: u32 = 15;

    /// Whether its pixels depend on nothing but their own primitives, and so on no order of the work.
    pub(super) fn is_pure(self) -> bool {
        const ATOMIC_COUNTER: u32 = 12;
        self != Self::Pick(ATOMIC_COUNTER)
    }
}

/// How the shaders run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    CheckedOnOneThread,
    FastOnTwoThreads,
}

/// All that a draw takes.
pub(super) struct Scene {
    vertex_shader: usize,
    pub fragment: Fragment,
    pub state: DrawState,
    pub targets: Targets,
    set: DescriptorSet,
    vertices: VertexBuffer,
    indices: Option<IndexBuffer>,
    calls: Vec<DrawCall>,
}

impl Scene {
    /// Fails if the device refuses one of its resources.
    pub(super) fn new(choices: &mut Choices<'_>) -> Result<Self> {
        let others = [Fragment::Discarding, Fragment::WritingDepth, Fragment::Interlocked, Fragment::None];
        let fragment = choices.sometimes(3, |it| it.any(&others));
        let fragment = fragment.unwrap_or_else(|| Fragment::Pick(choices.below(Fragment::PICKS)));
        let vertex_shader = choices.any(&[0, 0, 0, 1, 2]);
        let size = choices.several(|it| 1 + it.below(40));
        let (state, targets) = (choices.state(size), choices.targets(size)?);
        let set = choices.descriptors(size, &targets)?;

        let count = 3 + choices.below(12);
        let call = |it: &mut Choices<'_>| DrawCall {
            count: it.near(count),
            instances: it.near(1),
            first: it.near(0),
            vertex_offset: it.near(0) as i32,
            first_instance: it.near(0),
        };
        let calls = (0..=choices.below(2)).map(|_| call(choices)).collect();
        let indices = choices.sometimes(3, |it| it.indices(count)).transpose()?;
        let stride = choices.near(32);
        let rate = choices.sometimes(16, |it| InputRate::Instance(it.near(1))).unwrap_or(InputRate::Vertex);
        let vertex = |it: &mut Choices<'_>| {
            let position = [it.float(), it.float(), it.float().abs() / 2.0, it.float_near(1.0)];
            [position, it.several(Choices::float)]
        };
        let vertices = Buffer::with_data(&Vec::from_iter((0..count).map(|_| vertex(choices))))?;
        let vertices = VertexBuffer { range: vertices.range(choices.near(0).into(), u64::MAX), stride, rate };
        Ok(Self { vertex_shader, fragment, state, targets, set, vertices, indices, calls })
    }

    pub(super) fn draw(&self, mode: Mode) -> Result<Outcome> {
        let (pipeline, vertex_buffers) = (self.pipeline(mode), [Some(self.vertices.clone())]);
        let mut draw = Draw::new(&pipeline, &self.state, &self.targets);
        draw.vertex_buffers = &vertex_buffers;
        draw.indices = self.indices.as_ref();
        draw.resources.sets = vec![(0, &self.set)];
        Device::new().draw(&draw, &self.calls)
    }

    pub(super) fn views(&self) -> impl Iterator<Item = &TextureView> {
        self.targets.colours.iter().chain([&self.targets.depth, &self.targets.stencil]).flatten()
    }

    /// Each pipeline is made once, since that takes longer than a draw.
    fn pipeline(&self, mode: Mode) -> Pipeline {
        static MADE: Mutex<BTreeMap<(usize, Fragment, Mode), Pipeline>> = Mutex::new(BTreeMap::new());
        let make = || {
            let mut options = Options::default();
            options.checked = mode == Mode::CheckedOnOneThread;
            options.threads = NonZero::new(if options.checked { 1 } else { 2 });
            options.limits.invocations = MOST_VERTICES;
            let mut fragment_options = options.clone();
            let fragment: Option<&[u8]> = match self.fragment {
                Fragment::Pick(what) => {
                    fragment_options.constants = SpecValues::new().with(0, what as i32);
                    Some(shader!("pick.frag"))
                }
                Fragment::Discarding => Some(shader!("discard.frag")),
                Fragment::WritingDepth => Some(shader!("late.frag")),
                Fragment::Interlocked => Some(shader!("interlock.frag")),
                Fragment::None => None,
            };
            let module = |bytes| ShaderModule::parse(bytes).expect("the shaders can be read");
            let (vertex, fragment) = (module(VERTEX_SHADERS[self.vertex_shader]), fragment.map(module));
            let fragment = fragment.as_ref().map(|module| (module, &fragment_options));
            Pipeline::graphics((&vertex, &options), fragment).expect("the shaders are valid")
        };
        let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
        made.entry((self.vertex_shader, self.fragment, mode)).or_insert_with(make).clone()
    }
}

impl Choices<'_> {
    /// A texture of noise that is mostly `usual`.
    pub(super) fn texture(&mut self, usual: Image) -> Result<Texture> {
        let mut image = usual;
        if self.one_in(8) {
            image.size = image.size.map(|extent| self.near(extent));
            image.layers = self.near(image.layers);
            image.levels = self.any(&[image.levels, 2, 3, 33]);
            image.samples = self.near(image.samples);
        }
        let texture = Texture::new(if Texture::size_of(&image)? <= MOST_BYTES { image } else { usual })?;
        let mut noise = vec![0; texture.memory().size() as usize];
        fastrand::Rng::with_seed(self.byte().into()).fill(&mut noise);
        Buffer::in_memory(texture.memory(), 0, noise.len() as u64)?.write(0, &noise)?;
        Ok(texture)
    }

    /// Mostly all of one plane.
    pub(super) fn view(&mut self, texture: &Texture, aspect: Aspect) -> Result<TextureView> {
        let mut options = ViewOptions::default();
        options.aspect = aspect;
        if self.one_in(8) {
            options.format = self.sometimes(4, |it| it.any(TexelFormat::ALL));
            options.levels = self.below(2)..self.near(u32::MAX);
            options.layers = self.below(2)..self.near(u32::MAX);
            options.slices_as_layers = self.one_in(2);
        }
        texture.view(&options)
    }

    fn targets(&mut self, size @ [width, height]: [u32; 2]) -> Result<Targets> {
        let (samples, layers) = (self.any(&[1, 1, 4]), self.any(&[1, 1, 1, 3]));
        let image = |format| {
            let mut image = Image::new(format, [width, height, 1]).with_layers(layers);
            image.samples = samples;
            image
        };
        let mut targets = Targets::new(size);
        for _ in 0..self.any(&[1, 1, 2, 0]) {
            let format = self.sometimes(2, |it| it.any(TexelFormat::ALL)).unwrap_or(TexelFormat::Rgba8Unorm);
            let texture = self.texture(image(format))?;
            targets.colours.push(Some(self.view(&texture, Aspect::First)?));
        }
        if self.one_in(2) {
            let has_depth_or_stencil = |format: &TexelFormat| format.depth().or(format.stencil()).is_some();
            let format = self.any(&Vec::from_iter(TexelFormat::ALL.iter().copied().filter(has_depth_or_stencil)));
            let texture = self.texture(image(format))?;
            targets.depth = self.view(&texture, Aspect::Depth).ok();
            targets.stencil = self.view(&texture, Aspect::Stencil).ok();
        }
        // Without a target, nothing else would keep the area small.
        let has_target = !targets.colours.is_empty() || targets.depth.is_some();
        targets.area = if has_target { self.rect(size) } else { Rect::of_size(size) };
        targets.layers = self.near(layers);
        targets.view_mask = self.sometimes(8, |it| it.near((1 << layers) - 1)).unwrap_or(0);
        Ok(targets)
    }

    /// What `Fragment::Pick` reads: a picture, a buffer, and an input attachment that may be a target too.
    fn descriptors(&mut self, [width, height]: [u32; 2], targets: &Targets) -> Result<DescriptorSet> {
        use AddressMode::{ClampToBorder, ClampToEdge, MirrorClampToEdge, MirroredRepeat, Repeat};
        let format = self.format_near(TexelFormat::Rgba8Unorm);
        let picture = self.texture(Image::new(format, [width, height, 1]).with_all_levels())?;
        let picture = self.view(&picture, Aspect::First)?;
        let mut sampler = Sampler::LINEAR;
        if self.one_in(2) {
            [sampler.mag_filter, sampler.min_filter, sampler.mip_filter] =
                self.several(|it| it.any(&[Filter::Nearest, Filter::Linear]));
            sampler.address =
                self.several(|it| it.any(&[Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge]));
            [sampler.lod_bias, sampler.min_lod, sampler.max_lod] = self.several(Self::float);
            sampler.max_anisotropy = 8.0 * self.float();
            sampler.unnormalized = self.one_in(4);
        }
        let target = targets.colours.first().cloned().flatten().filter(|_| self.one_in(4));
        Ok(DescriptorSet::new()
            .with(0, Descriptor::Combined(picture.clone(), sampler))
            .with(1, &Buffer::new(2048)?)
            .with(2, Descriptor::Texture(target.unwrap_or(picture))))
    }

    fn indices(&mut self, count: u32) -> Result<IndexBuffer> {
        let ty = self.any(&[IndexType::U8, IndexType::U16, IndexType::U32]);
        let index = |it: &mut Self| if it.one_in(8) { it.near(u32::MAX) } else { it.below(count) };
        let bytes = Vec::from_iter((0..count).flat_map(|_| index(self).to_le_bytes().into_iter().take(ty as usize)));
        Ok(IndexBuffer { range: Buffer::with_data(&bytes)?.range(self.near(0).into(), u64::MAX), ty })
    }
}
