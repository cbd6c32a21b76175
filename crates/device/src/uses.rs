//! What a dispatch can reach, for tools that record it.

use crate::{BufferRange, Descriptor, Device, Dispatch, Result, TextureView};
use spirvkit_core::grammar::ExecutionModel;
use spirvkit_exec::{Image, Slot, Swizzle};
use std::ops::Range;

/// One thing that a shader can reach.
///
/// ```
/// # use spirvkit_device::{Buffer, DescriptorSet, Device, Dispatch, Pipeline, ShaderModule};
/// # let module = ShaderModule::parse(&std::fs::read("shaders/saxpy.comp.spv")?)?;
/// # let pipeline = Pipeline::compute(&module, &Default::default())?;
/// let buffer = Buffer::new(4)?;
/// let set = DescriptorSet::new().with(0, &buffer).with(1, &buffer).with(7, &buffer);
/// let mut dispatch = Dispatch::new(&pipeline, [1, 1, 1]);
/// dispatch.resources.sets = vec![(0, &set)];
///
/// let reached = Device::new().reached_by(&dispatch)?;
/// let written: Vec<_> = reached.iter().filter(|it| it.is_written).map(|it| it.slot).collect();
/// assert_eq!((reached.len(), written), (2, vec![(0, 1).into()]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reached {
    /// A descriptor, or a buffer with a device address.
    pub slot: Slot,
    /// What is there, with any dynamic offset added and any address looked up.
    pub descriptor: Descriptor,
    /// Whether the shader may write to it.
    pub is_written: bool,
}

impl Device {
    /// All that the shader of `dispatch` can reach, besides its push constants.
    ///
    /// # Errors
    ///
    /// If the pipeline has no compute shader.
    pub fn reached_by(&self, Dispatch { pipeline, resources, .. }: &Dispatch<'_>) -> Result<Vec<Reached>> {
        let program = &pipeline.first(ExecutionModel::GLCompute)?.program;
        let mut all = Vec::new();
        for used in program.resources() {
            let last = if used.is_array { u32::MAX } else { 0 };
            for (element, descriptor) in
                resources.set(used.set).into_iter().flat_map(|set| set.elements(used.binding, last))
            {
                let slot = (used.set, used.binding, element).into();
                let descriptor = match *descriptor {
                    Descriptor::Buffer(ref range) => {
                        let offset = range.offset().saturating_add(resources.dynamic_offset(slot));
                        Descriptor::Buffer(range.buffer().range(offset, range.size()))
                    }
                    Descriptor::Address(address) => (self.buffer_at(address))
                        .map_or(Descriptor::Null, |(buffer, offset)| {
                            Descriptor::Buffer(buffer.range(offset, u64::MAX))
                        }),
                    ref other => other.clone(),
                };
                all.push(Reached { slot, descriptor, is_written: used.is_written });
            }
        }
        if program.uses_addresses() {
            all.extend(self.addressed_buffers().into_iter().map(|(number, buffer)| Reached {
                slot: Slot::Memory(number),
                descriptor: Descriptor::from(&buffer),
                is_written: program.writes_through_addresses(),
            }));
        }
        Ok(all)
    }
}

impl BufferRange {
    /// Where its bytes are in the host's memory, which tells whether two ranges overlap.
    pub fn host_addresses(&self) -> Range<usize> {
        let (start, bytes) = (self.buffer().memory().identity(), self.bytes());
        start + bytes.start..start + bytes.end
    }
}

impl TextureView {
    /// Where its first texel is in the host's memory.
    pub fn host_address(&self) -> usize {
        self.texture().memory().identity() + self.levels().1.start
    }

    /// Where the channels that shaders read come from.
    pub fn swizzle(&self) -> [Swizzle; 4] {
        self.options().swizzle
    }

    /// A copy of all its levels as shaders see them, which is decompressed, and the image that those bytes are.
    ///
    /// # Errors
    ///
    /// If there is no room to decompress it.
    pub fn all_texels(&self) -> Result<(Image, Vec<u8>)> {
        let plain = self.decompressed()?.unwrap_or_else(|| self.clone());
        let (view, bytes) = plain.levels();
        let mut texels = Vec::new();
        for (level, offset) in (0..view.image.levels).zip(view.level_offsets) {
            let start = bytes.start + offset as usize;
            texels.extend(plain.texture().memory().to_vec::<u8>(start..start + view.image.level_bytes(level) as usize));
        }
        Ok((view.image, texels))
    }
}
