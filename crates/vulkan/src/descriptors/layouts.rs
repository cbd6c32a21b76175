//! The layouts of sets and of pipelines.

use crate::device::Device;
use crate::failure::{Failure, Result, require};
use crate::ffi::{Given, Output};
use crate::objects::{self, Object, Resolve};
use crate::physical::offer::BOUND_SETS;
use ash::vk::{self, DescriptorType as Type};
use spirvkit_device::{Buffer, Descriptor, DescriptorSet};
use spirvkit_exec::Sampler;
use spirvkit_profile::Property;
use std::sync::Arc;

#[derive(PartialEq)]
pub(crate) struct Binding {
    pub number: u32,
    pub ty: Type,
    /// Its elements, or the bytes of an inline uniform block.
    pub count: u32,
    /// The sampler of each element, if those are immutable.
    pub samplers: Vec<Sampler>,
}

/// One element of a binding.
pub(crate) type Element<'a> = (&'a Binding, u32);

#[derive(PartialEq)]
pub(crate) struct SetLayout {
    /// Those that have any elements, in ascending order.
    bindings: Vec<Binding>,
}

impl Object for SetLayout {}

impl SetLayout {
    /// `count` elements from one on. As Vulkan has it, those past the end of a binding are in the next.
    pub(crate) fn elements(&self, binding: u32, first: u32, count: usize) -> Result<Vec<Element<'_>>> {
        let (mut elements, mut skipped) = (Vec::with_capacity(count.min(1024)), first);
        for own in &self.bindings[self.bindings.partition_point(|own| own.number < binding)..] {
            elements.extend((skipped..own.count).map(|element| (own, element)).take(count - elements.len()));
            skipped = skipped.saturating_sub(own.count);
            if elements.len() == count {
                break;
            }
        }
        require!(
            elements.len() == count,
            "the set has no {count} descriptors from element {first} of binding {binding} on"
        );
        Ok(elements)
    }

    /// The elements that take a dynamic offset, in the order of those.
    pub(crate) fn dynamic_elements(&self) -> impl Iterator<Item = Element<'_>> {
        let is_dynamic = |it: &&Binding| matches!(it.ty, Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC);
        self.bindings
            .iter()
            .filter(is_dynamic)
            .flat_map(|binding| (0..binding.count).map(move |element| (binding, element)))
    }

    /// A set that nothing has been written to. A shader may name a binding that it never gets to use, so each starts
    /// as a null descriptor.
    pub(crate) fn blank_set(&self) -> Result<DescriptorSet> {
        let mut set = DescriptorSet::new();
        for Binding { number, ty, count, samplers } in &self.bindings {
            match *ty {
                Type::INLINE_UNIFORM_BLOCK => set.write(*number, 0, &Buffer::new((*count).into())?),
                Type::SAMPLER if !samplers.is_empty() => {
                    samplers
                        .iter()
                        .zip(0..)
                        .for_each(|(&it, element)| set.write(*number, element, Descriptor::Sampler(it)));
                }
                _ => set.write(*number, 0, Descriptor::Null),
            }
        }
        Ok(set)
    }
}

pub(crate) fn create_descriptor_set_layout(
    _: &Device,
    info: &Given<vk::DescriptorSetLayoutCreateInfo>,
) -> Result<vk::DescriptorSetLayout> {
    let mut bindings = Vec::new();
    for given in info.bindings().iter().filter(|given| given.descriptor_count != 0) {
        let samplers = given.immutable_samplers().iter().map(|sampler| Ok(*sampler.get()?)).collect::<Result<_>>()?;
        bindings.push(Binding {
            number: given.binding,
            ty: given.descriptor_type,
            count: given.descriptor_count,
            samplers,
        });
    }
    bindings.sort_by_key(|binding| binding.number);
    Ok(objects::create(SetLayout { bindings }))
}

pub(crate) fn get_descriptor_set_layout_support(
    device: &Device,
    info: &Given<vk::DescriptorSetLayoutCreateInfo>,
    mut output: Output,
) -> Result {
    let limit = |property| device.enabled.limit(property) as u32;
    let total = info.bindings().iter().fold(0, |total: u32, binding| total.saturating_add(binding.descriptor_count));
    output.fill(|it: &mut vk::DescriptorSetLayoutSupport| {
        it.supported = (total <= limit(Property::maxPerSetDescriptors)).into()
    });

    let flags = info.next::<vk::DescriptorSetLayoutBindingFlagsCreateInfo>().map_or(&[][..], |it| it.binding_flags());
    let variable = flags
        .iter()
        .zip(info.bindings())
        .find(|(flags, _)| flags.contains(vk::DescriptorBindingFlags::VARIABLE_DESCRIPTOR_COUNT));
    let most = variable.map_or(0, |(_, binding)| match binding.descriptor_type {
        Type::INLINE_UNIFORM_BLOCK => limit(Property::maxInlineUniformBlockSize),
        _ => limit(Property::maxPerSetDescriptors).saturating_sub(total.saturating_sub(binding.descriptor_count)),
    });
    output
        .fill(|it: &mut vk::DescriptorSetVariableDescriptorCountLayoutSupport| it.max_variable_descriptor_count = most);
    Ok(())
}

pub(crate) struct PipelineLayout {
    sets: Vec<Option<Arc<SetLayout>>>,
}

impl Object for PipelineLayout {}

impl PipelineLayout {
    pub(crate) fn set(&self, number: u32) -> Result<&Arc<SetLayout>> {
        let set = self.sets.get(number as usize).and_then(Option::as_ref);
        set.ok_or_else(|| Failure::invalid(format_args!("the pipeline layout has no set {number}")))
    }
}

pub(crate) fn create_pipeline_layout(
    _: &Device,
    info: &Given<vk::PipelineLayoutCreateInfo>,
) -> Result<vk::PipelineLayout> {
    require!(info.set_layouts().len() <= BOUND_SETS, "a pipeline layout has at most {BOUND_SETS} sets");
    let sets = info.set_layouts().iter().map(|layout| layout.get_optional()).collect::<Result<_>>()?;
    Ok(objects::create(PipelineLayout { sets }))
}
