//! What shaders find at their slots.

use crate::{Buffer, BufferRange, TextureView};
use spirvkit_exec::{Sampler, Slot, TexelFormat};
use std::collections::BTreeMap;

/// What one element of a binding holds. Whether it may be written is up to the shader.
///
/// See the [example of `DescriptorSet`](crate::DescriptorSet).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Descriptor {
    /// Nothing: it reads as zeros, and using it is out of bounds.
    Null,
    /// A uniform or storage buffer.
    Buffer(BufferRange),
    /// A uniform or storage texel buffer.
    TexelBuffer(BufferRange, TexelFormat),
    /// A sampled or storage image, or an input attachment.
    Texture(TextureView),
    /// A sampler.
    Sampler(Sampler),
    /// A combined image and sampler.
    Combined(TextureView, Sampler),
    /// The buffer that has this device address when the command runs, as the words of an acceleration structure do.
    Address(u64),
}

impl Descriptor {
    /// The name of its buffer or texture.
    pub(crate) fn name(&self) -> Option<String> {
        match self {
            Self::Null | Self::Sampler(_) | Self::Address(_) => None,
            Self::Buffer(range) | Self::TexelBuffer(range, _) => range.buffer().name().get(),
            Self::Texture(view) | Self::Combined(view, _) => view.texture().name().get(),
        }
    }
}

impl From<&Buffer> for Descriptor {
    fn from(buffer: &Buffer) -> Self {
        Self::Buffer(buffer.whole())
    }
}

/// The descriptors of one set, by binding and element. It has no layout: a shader takes what it uses.
///
/// ```
/// use spirvkit_device::{Buffer, Descriptor, DescriptorSet};
/// use spirvkit_exec::Sampler;
///
/// let mut set = DescriptorSet::new().with(0, &Buffer::new(64)?);
/// set.write(1, 3, Descriptor::Sampler(Sampler::NEAREST));
/// assert!(set.get(1, 3).is_some() && set.get(1, 0).is_none());
/// # Ok::<(), spirvkit_device::DeviceError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct DescriptorSet(BTreeMap<(u32, u32), Descriptor>);

impl DescriptorSet {
    /// A set with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same with `descriptor` as the first element of `binding`.
    #[must_use]
    pub fn with(mut self, binding: u32, descriptor: impl Into<Descriptor>) -> Self {
        self.write(binding, 0, descriptor);
        self
    }

    /// Puts `descriptor` in the place of what was there.
    pub fn write(&mut self, binding: u32, element: u32, descriptor: impl Into<Descriptor>) {
        self.0.insert((binding, element), descriptor.into());
    }

    /// What has been written to an element.
    pub fn get(&self, binding: u32, element: u32) -> Option<&Descriptor> {
        self.0.get(&(binding, element))
    }

    /// The elements of `binding` up to `last` that have been written.
    pub(crate) fn elements(&self, binding: u32, last: u32) -> impl Iterator<Item = (u32, &Descriptor)> {
        self.0.range((binding, 0)..=(binding, last)).map(|(&(_, element), descriptor)| (element, descriptor))
    }
}

/// All that the shaders of a command can reach, besides buffers that have a device address.
///
/// See the [example of the crate](crate).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Resources<'a> {
    /// Each set with its number.
    pub sets: Vec<(u32, &'a DescriptorSet)>,
    /// What is added to the offsets of some buffer descriptors.
    pub dynamic_offsets: Vec<(Slot, u64)>,
    /// The bytes of the push constants, from offset 0.
    pub push_constants: &'a [u8],
}

impl<'a> Resources<'a> {
    pub(crate) fn set(&self, number: u32) -> Option<&'a DescriptorSet> {
        self.sets.iter().rfind(|(own, _)| *own == number).map(|&(_, set)| set)
    }

    pub(crate) fn dynamic_offset(&self, slot: Slot) -> u64 {
        self.dynamic_offsets.iter().find(|(own, _)| *own == slot).map_or(0, |&(_, offset)| offset)
    }
}
