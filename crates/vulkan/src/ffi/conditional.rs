//! The pointers that may be garbage unless some condition holds, the unions, and the results within inputs.
//!
//! Each method tests the condition that the specification gives, so that it is safe whatever its caller does.

use super::output::feature_switches;
use super::{Given, bytes, given, given_slice, required, room, slice};
use crate::descriptors::writes::{Payload, Write};
use crate::failure::{Failure, Result};
use crate::generated::tables::CORE_FEATURES;
use crate::objects::Resolve;
use ash::vk::{self, DescriptorType as Type, DynamicState, Handle};
use spirvkit_profile::Feature;
use std::borrow::Cow;

pub(crate) fn clear_colour(value: vk::ClearValue) -> [u32; 4] {
    // SAFETY: Every member of the union is plain numbers in the program's memory.
    unsafe { value.color.uint32 }
}

pub(crate) fn clear_depth_and_stencil(value: vk::ClearValue) -> vk::ClearDepthStencilValue {
    // SAFETY: As above.
    unsafe { value.depth_stencil }
}

/// The driver has no commands that take addresses of the host.
pub(crate) fn device_address(address: vk::DeviceOrHostAddressConstKHR) -> u64 {
    // SAFETY: Any bits are a number.
    unsafe { address.device_address }
}

impl Given<vk::CopyAccelerationStructureToMemoryInfoKHR<'_>> {
    pub(crate) fn destination(&self) -> u64 {
        // SAFETY: Any bits are a number.
        unsafe { self.dst.device_address }
    }
}

impl Given<vk::DeviceCreateInfo<'_>> {
    /// The features that it turns on, directly or in its chain.
    pub(crate) fn features(&self) -> Vec<Feature> {
        // SAFETY: The struct of core features is a Boolean for each.
        let core = unsafe { slice(self.p_enabled_features.cast::<vk::Bool32>(), CORE_FEATURES.len()) };
        // SAFETY: The chain is well formed, and each switch lies within one of its structs.
        let chained =
            unsafe { feature_switches(self.p_next.cast_mut().cast()).map(|(feature, at)| (feature, at.read())) };
        let all = CORE_FEATURES.iter().copied().zip(core.iter().copied()).chain(chained);
        all.filter(|&(_, switch)| switch != vk::FALSE).map(|(feature, _)| feature).collect()
    }
}

impl Given<vk::ShaderModuleCreateInfo<'_>> {
    pub(crate) fn code(&self) -> &[u8] {
        // SAFETY: The size counts bytes.
        unsafe { bytes(self.p_code.cast(), self.code_size) }
    }
}

impl Given<vk::DescriptorSetLayoutBinding<'_>> {
    pub(crate) fn immutable_samplers(&self) -> &[vk::Sampler] {
        let has_samplers = matches!(self.descriptor_type, Type::SAMPLER | Type::COMBINED_IMAGE_SAMPLER);
        // SAFETY: For those types the pointer is null or an array.
        if has_samplers { unsafe { slice(self.p_immutable_samplers, self.descriptor_count) } } else { &[] }
    }
}

impl Given<vk::WriteDescriptorSet<'_>> {
    pub(crate) fn to_write(&self) -> Result<Write<'_>> {
        let count = self.descriptor_count;
        // SAFETY: The type of the descriptors says which of the three pointers is an array.
        let payload = unsafe {
            match Payload::of(self.descriptor_type)? {
                Payload::Images(_) => Payload::Images(Cow::Borrowed(slice(self.p_image_info, count))),
                Payload::Buffers(_) => Payload::Buffers(Cow::Borrowed(slice(self.p_buffer_info, count))),
                Payload::TexelBuffers(_) => {
                    Payload::TexelBuffers(Cow::Borrowed(slice(self.p_texel_buffer_view, count)))
                }
                Payload::Bytes(_) => {
                    Payload::Bytes(required(self.next::<vk::WriteDescriptorSetInlineUniformBlock>())?.data())
                }
                Payload::Structures(_) => {
                    let structures = required(self.next::<vk::WriteDescriptorSetAccelerationStructureKHR>())?;
                    Payload::Structures(Cow::Borrowed(structures.acceleration_structures()))
                }
            }
        };
        Ok(Write { binding: self.dst_binding, element: self.dst_array_element, payload })
    }
}

impl Given<vk::FramebufferCreateInfo<'_>> {
    pub(crate) fn attachments(&self) -> &[vk::ImageView] {
        let is_imageless = self.flags.contains(vk::FramebufferCreateFlags::IMAGELESS);
        // SAFETY: Only an imageless framebuffer ignores the array.
        if is_imageless { &[] } else { unsafe { slice(self.p_attachments, self.attachment_count) } }
    }
}

impl Given<vk::RenderPassBeginInfo<'_>> {
    pub(crate) fn clear_values(&self) -> &[vk::ClearValue] {
        // SAFETY: It is an array of that length. Only the values of some elements are ignored.
        unsafe { slice(self.p_clear_values, self.clear_value_count) }
    }
}

impl Given<vk::PipelineMultisampleStateCreateInfo<'_>> {
    /// The mask of the first 32 samples.
    pub(crate) fn sample_mask(&self) -> u32 {
        // SAFETY: It is null, or has at least one word.
        unsafe { self.p_sample_mask.as_ref() }.copied().unwrap_or(u32::MAX)
    }
}

impl Given<vk::GraphicsPipelineCreateInfo<'_>> {
    pub(crate) fn is_dynamic(&self, state: DynamicState) -> bool {
        self.dynamic_state().is_some_and(|dynamic| dynamic.dynamic_states().contains(&state))
    }

    /// Without pipeline libraries and mesh shaders, which the driver lacks, these are never ignored.
    pub(crate) fn stages(&self) -> &[Given<vk::PipelineShaderStageCreateInfo<'_>>] {
        // SAFETY: See above.
        unsafe { given_slice(self.p_stages, self.stage_count) }
    }

    pub(crate) fn vertex_input_state(&self) -> Result<&Given<vk::PipelineVertexInputStateCreateInfo<'_>>> {
        // SAFETY: As for the stages.
        required(unsafe { given(self.p_vertex_input_state) })
    }

    pub(crate) fn input_assembly_state(&self) -> Result<&Given<vk::PipelineInputAssemblyStateCreateInfo<'_>>> {
        // SAFETY: As for the stages.
        required(unsafe { given(self.p_input_assembly_state) })
    }

    pub(crate) fn rasterization_state(&self) -> Result<&Given<vk::PipelineRasterizationStateCreateInfo<'_>>> {
        // SAFETY: As for the stages.
        required(unsafe { given(self.p_rasterization_state) })
    }

    /// Whether anything may get past the rasteriser. If not, all the state that follows is ignored.
    pub(crate) fn rasterises(&self) -> bool {
        self.is_dynamic(DynamicState::RASTERIZER_DISCARD_ENABLE)
            || self.rasterization_state().is_ok_and(|state| state.rasterizer_discard_enable == vk::FALSE)
    }

    /// The first viewport and the first scissor, unless they are dynamic.
    pub(crate) fn viewport_and_scissor(&self) -> (Option<vk::Viewport>, Option<vk::Rect2D>) {
        // SAFETY: It is null or valid if the pipeline rasterises.
        let Some(state) = self.rasterises().then(|| unsafe { given(self.p_viewport_state) }).flatten() else {
            return (None, None);
        };
        let is_fixed = |states: [DynamicState; 2]| !states.into_iter().any(|state| self.is_dynamic(state));
        let has_viewport = is_fixed([DynamicState::VIEWPORT, DynamicState::VIEWPORT_WITH_COUNT]);
        let has_scissor = is_fixed([DynamicState::SCISSOR, DynamicState::SCISSOR_WITH_COUNT]);
        // SAFETY: Each array is ignored only if it is dynamic.
        unsafe {
            let viewports = if has_viewport { slice(state.p_viewports, state.viewport_count) } else { &[] };
            let scissors = if has_scissor { slice(state.p_scissors, state.scissor_count) } else { &[] };
            (viewports.first().copied(), scissors.first().copied())
        }
    }

    pub(crate) fn multisample_state(&self) -> Option<&Given<vk::PipelineMultisampleStateCreateInfo<'_>>> {
        // SAFETY: It is null or valid if the pipeline rasterises.
        self.rasterises().then(|| unsafe { given(self.p_multisample_state) }).flatten()
    }

    /// Whether it draws to any colours, and whether to depth or stencil.
    fn targets(&self) -> Result<(bool, bool)> {
        if !self.rasterises() {
            return Ok((false, false));
        } else if !self.render_pass.is_null() {
            let pass = self.render_pass.get()?;
            let subpass = pass.subpass(self.subpass)?;
            return Ok((subpass.colours.iter().any(Option::is_some), subpass.depth_stencil.is_some()));
        }
        Ok(self.next::<vk::PipelineRenderingCreateInfo>().map_or((false, false), |formats| {
            let planes = [formats.depth_attachment_format, formats.stencil_attachment_format];
            (formats.color_attachment_count != 0, planes != [vk::Format::UNDEFINED; 2])
        }))
    }

    pub(crate) fn color_blend_state(&self) -> Result<Option<&Given<vk::PipelineColorBlendStateCreateInfo<'_>>>> {
        // SAFETY: It is null or valid if the pipeline draws to colours.
        Ok(self.targets()?.0.then(|| unsafe { given(self.p_color_blend_state) }).flatten())
    }

    pub(crate) fn depth_stencil_state(&self) -> Result<Option<&Given<vk::PipelineDepthStencilStateCreateInfo<'_>>>> {
        // SAFETY: It is null or valid if the pipeline draws to depth or stencil.
        Ok(self.targets()?.1.then(|| unsafe { given(self.p_depth_stencil_state) }).flatten())
    }
}

impl Given<vk::PipelineCreationFeedbackCreateInfo<'_>> {
    /// Gives the feedback for the whole pipeline, and says that there is none for its stages.
    pub(crate) fn give(&self, feedback: vk::PipelineCreationFeedback) -> Result {
        // SAFETY: Both point to room for results.
        let (whole, stages) = unsafe {
            let stages = room(self.p_pipeline_stage_creation_feedbacks, self.pipeline_stage_creation_feedback_count)?;
            (room(self.p_pipeline_creation_feedback, 1)?, stages)
        };
        whole[0].write(feedback);
        stages.iter_mut().for_each(|stage| _ = stage.write(Default::default()));
        Ok(())
    }
}

impl Given<vk::PresentInfoKHR<'_>> {
    /// Gives the result for every swapchain, if the program has asked for those.
    pub(crate) fn give(&self, result: vk::Result) {
        // SAFETY: It is null, or has room for that many.
        if let Ok(results) = unsafe { room(self.p_results, self.swapchain_count) } {
            results.iter_mut().for_each(|place| _ = place.write(result));
        }
    }
}

/// The member of its union that a geometry has.
#[derive(Clone, Copy)]
pub(crate) enum GeometryData<'a> {
    Triangles(&'a vk::AccelerationStructureGeometryTrianglesDataKHR<'a>),
    Boxes(&'a vk::AccelerationStructureGeometryAabbsDataKHR<'a>),
    Instances(&'a vk::AccelerationStructureGeometryInstancesDataKHR<'a>),
}

impl Given<vk::AccelerationStructureGeometryKHR<'_>> {
    pub(crate) fn data(&self) -> Result<GeometryData<'_>> {
        // SAFETY: The type says which member it is.
        Ok(unsafe {
            match self.geometry_type {
                vk::GeometryTypeKHR::TRIANGLES => GeometryData::Triangles(&self.geometry.triangles),
                vk::GeometryTypeKHR::AABBS => GeometryData::Boxes(&self.geometry.aabbs),
                vk::GeometryTypeKHR::INSTANCES => GeometryData::Instances(&self.geometry.instances),
                other => return Err(Failure::unsupported(format_args!("the type of geometry {other:?}"))),
            }
        })
    }
}

impl<'i> Given<vk::AccelerationStructureBuildGeometryInfoKHR<'i>> {
    /// Its geometries, from whichever of the two arrays it has.
    pub(crate) fn all_geometries(&self) -> Vec<&Given<vk::AccelerationStructureGeometryKHR<'i>>> {
        // SAFETY: The second is null, or an array of pointers to geometries.
        let indirect = unsafe { slice(self.pp_geometries, self.geometry_count).iter().filter_map(|&it| given(it)) };
        // SAFETY: The first is null, or an array of geometries.
        unsafe { given_slice(self.p_geometries, self.geometry_count) }.iter().chain(indirect).collect()
    }
}

impl Given<vk::AccelerationStructureVersionInfoKHR<'_>> {
    pub(crate) fn version_data(&self) -> &[u8] {
        // SAFETY: It is two identifiers.
        unsafe { slice(self.p_version_data.cast(), 2 * vk::UUID_SIZE) }
    }
}
