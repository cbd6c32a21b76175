//! Turns what a program writes to a set into the device's descriptors.

use super::layouts::{Binding, SetLayout};
use crate::failure::{Failure, Result};
use crate::objects::Resolve;
use ash::vk::{self, DescriptorType as Type};
use spirvkit_device::{Descriptor, DescriptorSet};
use std::borrow::Cow;

/// The elements of one write.
pub(crate) enum Payload<'a> {
    Images(Cow<'a, [vk::DescriptorImageInfo]>),
    Buffers(Cow<'a, [vk::DescriptorBufferInfo]>),
    TexelBuffers(Cow<'a, [vk::BufferView]>),
    Structures(Cow<'a, [vk::AccelerationStructureKHR]>),
    Bytes(&'a [u8]),
}

impl Payload<'_> {
    /// The empty payload of the kind that descriptors of the type `ty` have.
    pub(crate) fn of(ty: Type) -> Result<Self> {
        Ok(match ty {
            Type::SAMPLER
            | Type::COMBINED_IMAGE_SAMPLER
            | Type::SAMPLED_IMAGE
            | Type::STORAGE_IMAGE
            | Type::INPUT_ATTACHMENT => Self::Images(Cow::default()),
            Type::UNIFORM_BUFFER
            | Type::STORAGE_BUFFER
            | Type::UNIFORM_BUFFER_DYNAMIC
            | Type::STORAGE_BUFFER_DYNAMIC => Self::Buffers(Cow::default()),
            Type::UNIFORM_TEXEL_BUFFER | Type::STORAGE_TEXEL_BUFFER => Self::TexelBuffers(Cow::default()),
            Type::ACCELERATION_STRUCTURE_KHR => Self::Structures(Cow::default()),
            Type::INLINE_UNIFORM_BLOCK => Self::Bytes(&[]),
            other => return Err(Failure::unsupported(format_args!("descriptors of the type {other:?}"))),
        })
    }

    fn len(&self) -> usize {
        match self {
            Self::Images(items) => items.len(),
            Self::Buffers(items) => items.len(),
            Self::TexelBuffers(items) => items.len(),
            Self::Structures(items) => items.len(),
            Self::Bytes(items) => items.len(),
        }
    }
}

/// A `VkWriteDescriptorSet`, or an entry of a template with its data.
pub(crate) struct Write<'a> {
    pub binding: u32,
    pub element: u32,
    pub payload: Payload<'a>,
}

/// A change to one element of a set. It no longer depends on any handle.
#[derive(Clone)]
pub(crate) struct Change {
    pub binding: u32,
    pub element: u32,
    pub value: Value,
}

#[derive(Clone)]
pub(crate) enum Value {
    Descriptor(Descriptor),
    /// A byte of an inline uniform block.
    Byte(u8),
}

impl Change {
    pub(crate) fn apply(self, set: &mut DescriptorSet) -> Result {
        match (self.value, set.get(self.binding, 0)) {
            (Value::Descriptor(descriptor), _) => set.write(self.binding, self.element, descriptor),
            (Value::Byte(byte), Some(Descriptor::Buffer(block))) => {
                block.buffer().write(self.element.into(), &[byte])?
            }
            _ => return Err(Failure::invalid(format_args!("binding {} is no inline uniform block", self.binding))),
        }
        Ok(())
    }
}

/// Only the members that the binding uses are looked up, since the others may be garbage.
fn image_descriptor(binding: &Binding, element: u32, info: &vk::DescriptorImageInfo) -> Result<Descriptor> {
    let sampler =
        || binding.samplers.get(element as usize).map_or_else(|| info.sampler.get().map(|it| *it), |&it| Ok(it));
    if binding.ty == Type::SAMPLER {
        return Ok(Descriptor::Sampler(sampler()?));
    }
    Ok(match info.image_view.get_optional()? {
        None => Descriptor::Null,
        Some(view) if binding.ty == Type::COMBINED_IMAGE_SAMPLER => {
            Descriptor::Combined(view.shown.clone(), sampler()?)
        }
        Some(view) => Descriptor::Texture(view.shown.clone()),
    })
}

/// A range that is too long ends with its buffer, so that a shader which goes there gets the report.
fn buffer_descriptor(info: &vk::DescriptorBufferInfo) -> Result<Descriptor> {
    let Some(buffer) = info.buffer.get_optional()? else { return Ok(Descriptor::Null) };
    Ok(Descriptor::Buffer(buffer.bound()?.range(info.offset, info.range)))
}

impl Write<'_> {
    /// What it does to a set of this `layout`.
    pub(crate) fn changes(&self, layout: &SetLayout) -> Result<Vec<Change>> {
        let change = |(index, (binding, element)): (usize, (&Binding, u32))| {
            let descriptor = match &self.payload {
                Payload::Images(infos) => image_descriptor(binding, element, &infos[index])?,
                Payload::Buffers(infos) => buffer_descriptor(&infos[index])?,
                Payload::TexelBuffers(views) => {
                    views[index].get_optional()?.map_or(Descriptor::Null, |view| view.0.clone())
                }
                Payload::Structures(all) => all[index].get_optional()?.map_or(Descriptor::Null, |it| it.descriptor()),
                Payload::Bytes(bytes) => {
                    return Ok(Change { binding: binding.number, element, value: Value::Byte(bytes[index]) });
                }
            };
            Ok(Change { binding: binding.number, element, value: Value::Descriptor(descriptor) })
        };
        layout.elements(self.binding, self.element, self.payload.len())?.into_iter().enumerate().map(change).collect()
    }
}
