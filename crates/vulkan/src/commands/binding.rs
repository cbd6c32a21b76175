//! The commands that bind pipelines, descriptors and push constants.

use super::{Player, Recorder};
use crate::descriptors::layouts::PipelineLayout;
use crate::descriptors::sets::Set;
use crate::descriptors::writes::Write;
use crate::failure::{Failure, Result, require};
use crate::ffi::Given;
use crate::objects::Resolve;
use crate::physical::offer::PUSH_CONSTANT_BYTES;
use crate::pipeline::Pipeline;
use ash::vk;
use spirvkit_device::Resources;
use spirvkit_exec::Slot;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone)]
struct BoundSet {
    set: Arc<Set>,
    dynamic_offsets: Vec<(Slot, u64)>,
    /// Whether it is the player's own, for push descriptors.
    is_pushed: bool,
}

struct PushConstants([u8; PUSH_CONSTANT_BYTES]);

impl Default for PushConstants {
    fn default() -> Self {
        Self([0; PUSH_CONSTANT_BYTES])
    }
}

/// What is bound for dispatches, or for draws. A set stays until it is replaced, whatever layouts come between.
#[derive(Default)]
pub(super) struct BindPoint {
    pipeline: Option<Arc<Pipeline>>,
    sets: BTreeMap<u32, BoundSet>,
    push_constants: PushConstants,
}

impl BindPoint {
    /// Runs `job` on the pipeline, and on all that its shaders can reach.
    pub(super) fn with_resources<R>(&self, job: impl FnOnce(&Pipeline, Resources<'_>) -> Result<R>) -> Result<R> {
        let pipeline = self.pipeline.as_ref().ok_or_else(|| Failure::invalid("no pipeline is bound"))?;
        // One set may be bound at several numbers.
        let sets: Vec<_> =
            self.sets.iter().map(|(&number, it)| (number, it.set.descriptors.read_recursive())).collect();
        let mut resources = Resources::default();
        resources.sets = sets.iter().map(|(number, set)| (*number, &**set)).collect();
        resources.dynamic_offsets = self.sets.values().flat_map(|bound| &bound.dynamic_offsets).copied().collect();
        resources.push_constants = &self.push_constants.0;
        job(pipeline, resources)
    }
}

impl Player {
    fn bind_point(&mut self, point: vk::PipelineBindPoint) -> Result<&mut BindPoint> {
        match point {
            vk::PipelineBindPoint::COMPUTE => Ok(&mut self.compute),
            vk::PipelineBindPoint::GRAPHICS => Ok(&mut self.graphics),
            other => Err(Failure::unsupported(format_args!("the bind point {other:?}"))),
        }
    }
}

pub(crate) fn cmd_bind_pipeline(
    recorder: &mut Recorder,
    point: vk::PipelineBindPoint,
    pipeline: Arc<Pipeline>,
) -> Result {
    recorder.run(move |_, player| {
        player.bind_point(point)?.pipeline = Some(pipeline.clone());
        pipeline.settings.iter().for_each(|setting| player.state.apply(setting));
        Ok(())
    })
}

pub(crate) fn cmd_bind_descriptor_sets(
    recorder: &mut Recorder,
    point: vk::PipelineBindPoint,
    _: Arc<PipelineLayout>,
    first: u32,
    sets: &[vk::DescriptorSet],
    offsets: &[u32],
) -> Result {
    let (mut bound, mut rest) = (Vec::new(), offsets.iter());
    for (handle, number) in sets.iter().zip(first..) {
        let Some(set) = handle.get_optional()? else { continue };
        let with_offset = |slot| {
            Ok((slot, u64::from(*rest.next().ok_or_else(|| Failure::invalid("there are too few dynamic offsets"))?)))
        };
        let slots =
            set.layout.dynamic_elements().map(|(binding, element)| Slot::from((number, binding.number, element)));
        let dynamic_offsets = slots.map(with_offset).collect::<Result<_>>()?;
        bound.push((number, BoundSet { set, dynamic_offsets, is_pushed: false }));
    }
    recorder.run(move |_, player| {
        player.bind_point(point)?.sets.extend(bound.iter().cloned());
        Ok(())
    })
}

/// Records `writes` to the pushed set at `number`, which keeps the descriptors that they leave alone.
pub(crate) fn push_descriptors(
    recorder: &mut Recorder,
    point: vk::PipelineBindPoint,
    layout: &PipelineLayout,
    number: u32,
    writes: &[Write<'_>],
) -> Result {
    let layout = layout.set(number)?.clone();
    let changes = writes.iter().map(|write| write.changes(&layout)).collect::<Result<Vec<_>>>()?.concat();
    recorder.run(move |_, player| {
        let sets = &mut player.bind_point(point)?.sets;
        if !sets.get(&number).is_some_and(|bound| bound.is_pushed && bound.set.layout == layout) {
            let set = Arc::new(Set::new(layout.clone())?);
            sets.insert(number, BoundSet { set, dynamic_offsets: Vec::new(), is_pushed: true });
        }
        sets[&number].set.apply(changes.iter().cloned())
    })
}

pub(crate) fn cmd_push_descriptor_set(
    recorder: &mut Recorder,
    point: vk::PipelineBindPoint,
    layout: Arc<PipelineLayout>,
    number: u32,
    writes: &[Given<vk::WriteDescriptorSet>],
) -> Result {
    let writes = writes.iter().map(|write| write.to_write()).collect::<Result<Vec<_>>>()?;
    push_descriptors(recorder, point, &layout, number, &writes)
}

pub(crate) fn cmd_push_constants(
    recorder: &mut Recorder,
    _: Arc<PipelineLayout>,
    stages: vk::ShaderStageFlags,
    offset: u32,
    values: &[u8],
) -> Result {
    let range = offset as usize..offset as usize + values.len();
    let values = values.to_vec();
    require!(
        range.end <= PUSH_CONSTANT_BYTES,
        "the bytes {range:?} are past the {PUSH_CONSTANT_BYTES} of the push constants"
    );
    recorder.run(move |_, player| {
        // Compute and graphics stages may have different values at the same offset.
        let points = [
            (vk::ShaderStageFlags::COMPUTE, &mut player.compute),
            (vk::ShaderStageFlags::ALL_GRAPHICS, &mut player.graphics),
        ];
        for (_, point) in points.into_iter().filter(|(own, _)| stages.intersects(*own)) {
            point.push_constants.0[range.clone()].copy_from_slice(&values);
        }
        Ok(())
    })
}
