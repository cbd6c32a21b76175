//! The memory of a script's buffers, and the descriptors that pipelines have of them.

use super::Runner;
use crate::layout::{Kind, Number};
use crate::problem::{Problem, Result, Span, quoted};
use crate::script::{self, Binding, Bound, Bytes, Contents};
use crate::{Picture, rules};
use spirvkit_device::limits::TEXTURE_ALIGNMENT;
use spirvkit_device::{
    Aspect, Buffer, BufferRange, Descriptor, DescriptorSet, DeviceError, Memory, Texture, TextureView, ViewOptions,
};
use spirvkit_exec::{Image, Swizzle, TexelFormat};
use std::collections::BTreeMap;

/// The elements that a series is written in at a time.
const RUN_BYTES: u64 = 1 << 16;

/// One buffer of a script. If it can be an image, its bytes are the first level of a texture in the same memory.
pub(super) struct Storage {
    pub bytes: Buffer,
    texture: Result<Texture, DeviceError>,
}

impl script::Buffer {
    /// Whether it is a target that the script gives no data.
    pub(super) fn starts_blank(&self) -> bool {
        self.is_target && matches!(&self.contents, Contents::Bytes(bytes) if bytes.is_empty())
    }

    fn image(&self) -> Result<Image, DeviceError> {
        let name = quoted(&self.name);
        let format =
            self.layout.format.ok_or_else(|| DeviceError::Invalid(format!("no image has the type of {name}")))?;
        let Some(size) = self.size.or((self.elements == 1).then_some([1; 3])) else {
            return Err(DeviceError::Invalid(format!("{name} has no width and height, so it is no image")));
        };
        if u64::from(format.depth().unwrap_or(format).bytes()) != self.layout.stride {
            return Err(DeviceError::Unsupported(format!("the device has no images of the format {}", format.name())));
        }
        let mut image = Image::new(format, size);
        (image.levels, image.samples) = (self.levels, self.samples);
        Ok(image)
    }
}

impl Storage {
    /// Its bytes are zeros until it is [filled](Self::fill).
    pub(super) fn new(declared: &script::Buffer) -> Result<Self> {
        let allocate = || {
            let (image, size) = (declared.image(), declared.elements * declared.layout.stride);
            let texture_size = image.as_ref().map_or(0, |image| Texture::size_of(image).unwrap_or(0));
            let memory = Memory::new(size.next_multiple_of(TEXTURE_ALIGNMENT).max(texture_size))?;
            let texture = image.and_then(|image| Texture::in_memory(image, &memory, 0));
            let storage = Self { bytes: Buffer::in_memory(&memory, 0, size)?, texture };
            storage.bytes.name().set(&declared.name);
            storage.texture.iter().for_each(|texture| texture.name().set(&declared.name));
            Ok(storage)
        };
        allocate().map_err(|error| Problem::of_device(declared.span.clone(), &error))
    }

    /// Gives it its first contents. As in Amber, each further level starts with the first bytes of the first.
    pub(super) fn fill(&self, declared: &script::Buffer) -> Result<(), DeviceError> {
        match declared.contents {
            _ if declared.samples > 1 || declared.elements == 0 => return Ok(()),
            Contents::Bytes(ref bytes) => self.bytes.write(0, &bytes[..bytes.len().min(self.bytes.size() as usize)])?,
            Contents::Series { first, step } => self.fill_series(declared, first, step)?,
        }
        let Ok(texture) = &self.texture else { return Ok(()) };
        (1..declared.levels).try_for_each(|level| {
            let view = texture.level(Aspect::First, level)?;
            view.write(&self.bytes.range(0, view.image().bytes()).to_vec::<u8>())
        })
    }

    fn fill_series(&self, declared: &script::Buffer, first: Number, step: Number) -> Result<(), DeviceError> {
        let (layout, is_constant) = (&declared.layout, step.as_float() == 0.0);
        if is_constant && layout.fields.iter().all(|field| field.scalar.bits_of(first) == 0) {
            return Ok(());
        }
        let in_run = (RUN_BYTES / layout.stride).clamp(1, declared.elements);
        let (mut run, mut integer, mut float) =
            (vec![0; (in_run * layout.stride) as usize], first.as_integer(), first.as_float());
        for offset in (0..self.bytes.size()).step_by(run.len()) {
            let fields = if is_constant && offset != 0 { 0 } else { in_run as usize * layout.fields.len() };
            for field in layout.all_fields().take(fields) {
                let value =
                    if field.scalar.kind == Kind::Float { Number::Float(float) } else { Number::Integer(integer) };
                field.scalar.write(value, &mut run[field.offset as usize..]);
                (integer, float) = (
                    integer.wrapping_add(step.as_integer()),
                    if is_constant { float } else { float + step.as_float() },
                );
            }
            self.bytes.write(offset, &run[..run.len().min((self.bytes.size() - offset) as usize)])?;
        }
        Ok(())
    }

    pub(super) fn texture(&self) -> Result<&Texture, DeviceError> {
        self.texture.as_ref().map_err(DeviceError::clone)
    }

    /// Its first level, if it is a picture.
    pub(super) fn picture(&self, declared: &script::Buffer) -> Option<Picture> {
        let (format, size) = declared.layout.format.zip(declared.size).filter(|_| declared.samples == 1)?;
        Some(Picture::of(format, size, &self.bytes.to_vec(), declared.layout.stride as usize))
    }
}

impl Runner<'_> {
    pub(super) fn sets(&self, pipeline: &script::Pipeline) -> Result<BTreeMap<u32, DescriptorSet>> {
        let mut sets = BTreeMap::<u32, DescriptorSet>::new();
        for (&(set, binding, first), Binding { span, elements }) in &pipeline.bindings {
            for (&bound, element) in elements.iter().zip(first..=u32::MAX) {
                sets.entry(set).or_default().write(binding, element, self.descriptor(span, bound)?);
            }
        }
        Ok(sets)
    }

    fn levels_from(&self, buffer: usize, level: u32) -> Result<TextureView, DeviceError> {
        let mut options = ViewOptions::default();
        options.levels.start = level;
        self.storage[buffer].texture()?.view(&options)
    }

    fn texels(&self, buffer: usize, image: Image, swizzle: [Swizzle; 4]) -> Result<TextureView, DeviceError> {
        let texture = Texture::in_memory(image, self.storage[buffer].bytes.memory(), 0)?;
        texture.name().set(&self.script.buffers[buffer].name);
        let mut options = ViewOptions::default();
        options.swizzle = swizzle;
        texture.view(&options)
    }

    fn range(&self, span: &Span, Bytes { buffer, offset, size }: Bytes) -> Result<BufferRange> {
        let (bytes, name) = (&self.storage[buffer].bytes, quoted(&self.script.buffers[buffer].name));
        if offset > bytes.size() {
            let message = format!("the offset {offset} is past the {} bytes of {name}", bytes.size());
            return Err(Problem::new(&rules::COMMAND, span.clone(), message));
        }
        Ok(bytes.range(offset, size))
    }

    /// Makes a buffer with its device address for each `ADDRESS`.
    pub(super) fn give_addresses(&self) -> Result<Vec<Buffer>> {
        let give = |&(ref span, address, bytes): &(Span, u64, Bytes)| {
            let range = self.range(span, bytes)?;
            let buffer = Buffer::in_memory(range.buffer().memory(), range.offset(), range.size());
            let buffer = buffer.inspect(|buffer| buffer.name().set(&self.script.buffers[bytes.buffer].name));
            let given = buffer.and_then(|buffer| self.device.set_address(&buffer, address).map(|()| buffer));
            given.map_err(|error| Problem::of_device(span.clone(), &error))
        };
        self.script.addresses.iter().map(give).collect()
    }

    fn descriptor(&self, span: &Span, bound: Bound) -> Result<Descriptor> {
        let misfit = |message| Problem::new(&rules::COMMAND, span.clone(), message);
        let with_sampler = |view: Result<TextureView, DeviceError>, sampler| match (view, sampler) {
            (Ok(view), Some(sampler)) => Ok(Descriptor::Combined(view, sampler)),
            (Ok(view), None) => Ok(Descriptor::Texture(view)),
            (Err(error), _) => Err(Problem::of_device(span.clone(), &error)),
        };
        Ok(match bound {
            Bound::Null => Descriptor::Null,
            Bound::Buffer(bytes) => Descriptor::Buffer(self.range(span, bytes)?),
            Bound::TexelBuffer(bytes, format) => {
                let format: Option<TexelFormat> = format.or(self.script.buffers[bytes.buffer].layout.format);
                let format = format.ok_or_else(|| misfit("no texel buffer has this type".to_owned()))?;
                Descriptor::TexelBuffer(self.range(span, bytes)?, format)
            }
            Bound::Image { buffer, level, sampler } => with_sampler(self.levels_from(buffer, level), sampler)?,
            Bound::Texels { buffer, image, swizzle, sampler } => {
                with_sampler(self.texels(buffer, image, swizzle), sampler)?
            }
            Bound::Sampler(sampler) => Descriptor::Sampler(sampler),
        })
    }
}
