//! Pipelines. Preparing a shader takes about as long as reading it from a cache would, so caches stay empty.

pub(crate) mod graphics;
pub(crate) mod shaders;

use crate::commands::state::Setting;
use crate::device::Device;
use crate::failure::Result;
use crate::ffi::{Given, Listing, Room};
use crate::objects::{self, Object};
use crate::physical::properties::{UUID, VENDOR_AND_DEVICE};
use crate::reports;
use ash::vk::{self, TaggedStructure};
use shaders::{Stage, refusal};
use std::time::Instant;

pub(crate) struct Pipeline {
    pub prepared: spirvkit_device::Pipeline,
    pub stages: Vec<Stage>,
    /// The fixed-function state that is not dynamic.
    pub settings: Vec<Setting>,
}

impl Object for Pipeline {
    fn rename(&self, name: &str) {
        self.prepared.name().set(name);
    }
}

/// Makes a pipeline of each of `infos` that `build` can, as the call `command`.
fn create_all<T: TaggedStructure>(
    device: &Device,
    command: &str,
    (infos, handles): (&[Given<T>], &mut Room<vk::Pipeline>),
    flags: impl Fn(&T) -> vk::PipelineCreateFlags,
    build: impl Fn(&Given<T>) -> Result<Pipeline>,
) -> Result {
    handles.iter_mut().for_each(|handle| _ = handle.write(vk::Pipeline::null()));
    let mut result = Ok(());
    for (info, handle) in infos.iter().zip(handles) {
        let start = Instant::now();
        match build(info) {
            Ok(pipeline) => {
                pipeline.stages.iter().for_each(|stage| stage.check(device, command));
                handle.write(objects::create(pipeline));
            }
            Err(failure) => result = Err(reports::failure(command, failure).into()),
        }
        if let Some(feedback) = info.next::<vk::PipelineCreationFeedbackCreateInfo>() {
            let duration = start.elapsed().as_nanos() as u64;
            feedback
                .give(vk::PipelineCreationFeedback { flags: vk::PipelineCreationFeedbackFlags::VALID, duration })?;
        }
        if result.is_err() && flags(info).contains(vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE) {
            break;
        }
    }
    result
}

pub(crate) fn create_compute_pipelines(
    device: &Device,
    infos: &[Given<vk::ComputePipelineCreateInfo>],
    handles: &mut Room<vk::Pipeline>,
) -> Result {
    const COMMAND: &str = "vkCreateComputePipelines";
    create_all(
        device,
        COMMAND,
        (infos, handles),
        |info| info.flags,
        |info| {
            let stage = Stage::new(device, info.stage())?;
            let prepared = spirvkit_device::Pipeline::compute(&stage.shader.module, &stage.options)
                .map_err(|it| refusal(COMMAND, it))?;
            Ok(Pipeline { prepared, stages: vec![stage], settings: Vec::new() })
        },
    )
}

/// The data of a cache is only the header that Vulkan demands.
pub(crate) fn get_pipeline_cache_data(_: &Device, listing: Listing<u8, usize>) -> Result {
    let length = size_of::<vk::PipelineCacheHeaderVersionOne>();
    let [vendor, device] = VENDOR_AND_DEVICE;
    let words = [length as u32, vk::PipelineCacheHeaderVersion::ONE.as_raw() as u32, vendor, device];
    if listing.capacity().is_some_and(|capacity| capacity < length) {
        return listing.give(&[]).and(Err(vk::Result::INCOMPLETE.into()));
    }
    listing.give(&[words.map(u32::to_le_bytes).as_flattened(), &UUID].concat())
}
