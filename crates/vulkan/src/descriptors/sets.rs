//! Descriptor sets and their pools.

use super::layouts::{Element, SetLayout};
use super::writes::{Change, Value, Write};
use crate::device::Device;
use crate::failure::Result;
use crate::ffi::{Given, Room};
use crate::objects::{self, Object, Pool, Resolve};
use ash::vk::{self, DescriptorType as Type};
use parking_lot::RwLock;
use spirvkit_device::{Descriptor, DescriptorSet};
use std::sync::Arc;

pub(crate) struct Set {
    pub layout: Arc<SetLayout>,
    pub descriptors: RwLock<DescriptorSet>,
}

impl Object for Set {}

impl Set {
    pub(crate) fn new(layout: Arc<SetLayout>) -> Result<Self> {
        Ok(Self { descriptors: layout.blank_set()?.into(), layout })
    }

    pub(crate) fn apply(&self, changes: impl IntoIterator<Item = Change>) -> Result {
        let mut descriptors = self.descriptors.write();
        changes.into_iter().try_for_each(|change| change.apply(&mut descriptors))
    }

    pub(crate) fn write(&self, write: &Write<'_>) -> Result {
        self.apply(write.changes(&self.layout)?)
    }

    /// What a copy of one of its elements gives to the element `to` of another set, which keeps its immutable sampler.
    fn copied(&self, (binding, element): Element<'_>, to: Element<'_>) -> Result<Change> {
        let descriptors = self.descriptors.read();
        let kept = to.0.samplers.get(to.1 as usize);
        let is_inline = binding.ty == Type::INLINE_UNIFORM_BLOCK;
        let value = match (descriptors.get(binding.number, if is_inline { 0 } else { element }), kept) {
            (Some(Descriptor::Buffer(block)), _) if is_inline => {
                let mut byte = [0];
                block.buffer().read(element.into(), &mut byte)?;
                Value::Byte(byte[0])
            }
            (Some(Descriptor::Combined(view, _)), Some(&sampler)) => {
                Value::Descriptor(Descriptor::Combined(view.clone(), sampler))
            }
            (descriptor, _) => Value::Descriptor(descriptor.cloned().unwrap_or(Descriptor::Null)),
        };
        Ok(Change { binding: to.0.number, element: to.1, value })
    }
}

pub(crate) fn create_descriptor_pool(
    _: &Device,
    _: &Given<vk::DescriptorPoolCreateInfo>,
) -> Result<vk::DescriptorPool> {
    Ok(objects::create(Pool::new()))
}

pub(crate) fn reset_descriptor_pool(
    _: &Device,
    pool: Arc<Pool<vk::DescriptorSet>>,
    _: vk::DescriptorPoolResetFlags,
) -> Result {
    pool.free_all();
    Ok(())
}

pub(crate) fn allocate_descriptor_sets(
    _: &Device,
    info: &Given<vk::DescriptorSetAllocateInfo>,
    handles: &mut Room<vk::DescriptorSet>,
) -> Result {
    handles.iter_mut().for_each(|handle| _ = handle.write(vk::DescriptorSet::null()));
    let sets = info.set_layouts().iter().map(|layout| Set::new(layout.get()?)).collect::<Result<Vec<_>>>()?;
    let pool = info.descriptor_pool.get()?;
    handles.iter_mut().zip(sets).for_each(|(handle, set)| _ = handle.write(pool.allocate(set)));
    Ok(())
}

pub(crate) fn free_descriptor_sets(
    _: &Device,
    pool: Arc<Pool<vk::DescriptorSet>>,
    sets: &[vk::DescriptorSet],
) -> Result {
    pool.free(sets)
}

pub(crate) fn update_descriptor_sets(
    _: &Device,
    writes: &[Given<vk::WriteDescriptorSet>],
    copies: &[Given<vk::CopyDescriptorSet>],
) -> Result {
    for write in writes {
        write.dst_set.get()?.write(&write.to_write()?)?;
    }
    for copy in copies {
        let from = copy.src_set.get()?;
        let to = copy.dst_set.get()?;
        let count = copy.descriptor_count as usize;
        let sources = from.layout.elements(copy.src_binding, copy.src_array_element, count)?;
        let destinations = to.layout.elements(copy.dst_binding, copy.dst_array_element, count)?;
        let changes =
            sources.into_iter().zip(destinations).map(|(source, destination)| from.copied(source, destination));
        to.apply(changes.collect::<Result<Vec<_>>>()?)?;
    }
    Ok(())
}
