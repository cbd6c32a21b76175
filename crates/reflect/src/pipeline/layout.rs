//! Merges the descriptors, push constants and attributes of the stages.

use super::{Merger, Side, StageFlags, called};
use crate::{Access, DescriptorKind, Name, Range, VertexFormat, rules};
use spirvkit_core::grammar::ExecutionModel;
use spirvkit_core::layout::align_up;
use std::collections::BTreeMap;

/// A `VkDescriptorSetLayout`.
///
/// See the [example of `Pipeline`](crate::Pipeline).
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct SetLayout<'m> {
    /// Its number.
    pub set: u32,
    /// Its bindings, in ascending order.
    pub bindings: Vec<LayoutBinding<'m>>,
}

/// A `VkDescriptorSetLayoutBinding`.
///
/// See the [example of `Pipeline`](crate::Pipeline).
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct LayoutBinding<'m> {
    /// Its number.
    pub binding: u32,
    /// The [label](crate::Binding::label) of its first variable.
    pub name: Name<'m>,
    /// The kind of descriptor that serves every stage.
    pub kind: DescriptorKind,
    /// The most descriptors that a stage needs, unless one has a run-time array.
    pub count: Option<u32>,
    /// The stages that use it.
    pub stages: StageFlags,
    /// What they do to its contents.
    pub access: Access,
    /// The size of the largest of their blocks, if it is a typed buffer.
    pub block_size: Option<u64>,
}

/// A `VkPushConstantRange`.
///
/// ```
/// # use spirvkit_reflect::{Pipeline, Reflect, StageFlags};
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let range = Pipeline::new(module.reflect()?.stages())?.push_constants[0];
/// assert_eq!((range.stages, range.offset, range.size), (StageFlags::FRAGMENT, 0, 12));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct PushConstantRange {
    /// The stages that use exactly this range.
    pub stages: StageFlags,
    /// Where it starts, rounded down to a multiple of 4.
    pub offset: u32,
    /// How many bytes it has, rounded up to a multiple of 4.
    pub size: u64,
}

/// The part of a `VkVertexInputAttributeDescription` that a shader decides.
///
/// ```
/// # use spirvkit_reflect::{Pipeline, Reflect};
/// # let bytes = std::fs::read("shaders/fullscreen.vert.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// // One interleaved vertex buffer.
/// let mut offset = 0;
/// for attribute in Pipeline::new(module.reflect()?.stages())?.vertex_attributes {
///     println!("location {}: VkFormat {} at {offset}", attribute.location, attribute.format.as_raw());
///     offset += attribute.format.size();
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct VertexAttribute<'m> {
    /// Its location.
    pub location: u32,
    /// The name of the first input there.
    pub name: Name<'m>,
    /// The format that fills every input there.
    pub format: VertexFormat,
}

/// The kind of descriptor that serves for both, if there is one.
fn common_kind(a: DescriptorKind, b: DescriptorKind) -> Option<DescriptorKind> {
    use DescriptorKind::{CombinedImageSampler, SampledImage, Sampler};
    let is_part_of_combined = |kind| matches!(kind, CombinedImageSampler | SampledImage | Sampler);
    if a == b { Some(a) } else { (is_part_of_combined(a) && is_part_of_combined(b)).then_some(CombinedImageSampler) }
}

impl<'m> Merger<'_, 'm> {
    pub(super) fn sets(&mut self) -> Vec<SetLayout<'m>> {
        // Beside each binding are the first stage and variable that use it.
        let mut merged = BTreeMap::new();
        for (index, stage) in self.stages.iter().enumerate() {
            for (&position, &access) in &self.needs[index].bindings {
                let variable = &stage.reflection.bindings()[position];
                let side = Side::variable(index, variable.variable);
                let name = variable.label();
                let kind = variable.kind;
                let Some((set, binding)) = variable.set.zip(variable.binding) else {
                    let message = format!("{stage} uses {}, which lacks a set or a binding", called(name));
                    self.report(&rules::UNBOUND, side, message, None);
                    continue;
                };
                let count = variable.count;
                let block_size = variable.block.map(|block| block.size);
                let stages = stage.flags();
                let own = LayoutBinding { binding, name, kind, count, stages, access, block_size };
                let (all, first_stage, first) = merged.entry((set, binding)).or_insert((own, index, variable));
                let Some(common) = common_kind(all.kind, kind) else {
                    let ours = format!("`{kind}` for {} in {stage}", called(name));
                    let theirs = format!("`{}` for {} in {}", first.kind, called(all.name), self.stages[*first_stage]);
                    let message = format!("set {set}, binding {binding} is {ours}, but {theirs}");
                    let related = (Side::variable(*first_stage, first.variable), format!("`{}` here", first.kind));
                    self.report(&rules::BINDING, side, message, Some(related));
                    continue;
                };
                all.kind = common;
                all.count = all.count.zip(count).map(|(a, b)| a.max(b));
                all.stages = all.stages | stages;
                all.access |= access;
                all.block_size = all.block_size.max(block_size);
            }
        }
        let mut sets: Vec<SetLayout<'m>> = Vec::new();
        for ((set, _), (binding, ..)) in merged {
            match sets.last_mut().filter(|last| last.set == set) {
                Some(last) => last.bindings.push(binding),
                None => sets.push(SetLayout { set, bindings: vec![binding] }),
            }
        }
        sets
    }

    /// One range for each stage, as Vulkan demands. Stages with equal ranges share theirs.
    pub(super) fn push_constants(&self) -> Vec<PushConstantRange> {
        let mut by_stage: BTreeMap<StageFlags, Range> = BTreeMap::new();
        for (stage, needs) in self.stages.iter().zip(self.needs) {
            if let Some(range) = needs.push_constants.filter(|range| range.size > 0) {
                by_stage.entry(stage.flags()).and_modify(|all| *all = all.union(range)).or_insert(range);
            }
        }
        let mut by_range: BTreeMap<(u32, u64), StageFlags> = BTreeMap::new();
        for (flag, range) in by_stage {
            let offset = range.offset & !3;
            let stages = by_range.entry((offset, align_up(range.end(), 4) - u64::from(offset))).or_default();
            *stages = *stages | flag;
        }
        by_range.into_iter().map(|((offset, size), stages)| PushConstantRange { stages, offset, size }).collect()
    }

    pub(super) fn vertex_attributes(&self) -> Vec<VertexAttribute<'m>> {
        let vertex = self.stages.iter().find(|stage| stage.entry.stage == ExecutionModel::Vertex);
        let mut attributes = BTreeMap::new();
        for (input, slot) in vertex.iter().flat_map(|stage| stage.entry.input_slots()) {
            if let Some(format) = slot.format {
                let own = VertexAttribute { location: slot.location, name: input.name, format };
                let widest = attributes.entry(slot.location).or_insert(own);
                widest.format = std::cmp::max_by_key(widest.format, format, |format| format.size());
            }
        }
        attributes.into_values().collect()
    }
}
