//! Graphics pipelines: their stages, and their fixed-function state as the settings that binding them makes.

use super::shaders::{Stage, refusal};
use super::{Pipeline, create_all};
use crate::commands::state::{Faces, Setting, VertexBinding, stencil_ops};
use crate::convert::{self, compare_op, numbered};
use crate::device::Device;
use crate::failure::{Failure, Result, require};
use crate::ffi::{Given, Room};
use crate::physical::offer::VERTEX_BINDINGS;
use ash::vk::{self, DynamicState as Dynamic};
use spirvkit_device::InputRate;
use spirvkit_device::state::*;

type Info<'a> = Given<vk::GraphicsPipelineCreateInfo<'a>>;

const COMMAND: &str = "vkCreateGraphicsPipelines";

pub(crate) fn create_graphics_pipelines(
    device: &Device,
    infos: &[Info<'_>],
    handles: &mut Room<vk::Pipeline>,
) -> Result {
    create_all(
        device,
        COMMAND,
        (infos, handles),
        |info| info.flags,
        |info| {
            let stages = stages(device, info)?;
            let [vertex, fragment] =
                [0, 1].map(|index| stages.get(index).map(|it: &Stage| (&it.shader.module, &it.options)));
            let prepared = spirvkit_device::Pipeline::graphics(vertex.expect("there is a vertex stage"), fragment);
            let prepared = prepared.map_err(|error| refusal(COMMAND, error))?;
            let mut settings = Settings { info, list: Vec::new() };
            settings.vertex_input()?;
            settings.rasterisation()?;
            settings.depth_and_stencil()?;
            settings.colours()?;
            Ok(Pipeline { prepared, stages, settings: settings.list })
        },
    )
}

/// The vertex shader, and then the fragment shader if there is one.
fn stages(device: &Device, info: &Info<'_>) -> Result<Vec<Stage>> {
    const KNOWN: [vk::ShaderStageFlags; 2] = [vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::FRAGMENT];
    if let Some(other) = info.stages().iter().find(|given| !KNOWN.contains(&given.stage)) {
        return Err(
            Failure::unsupported(format_args!("the stage {:?}", other.stage)).with_code(vk::Result::ERROR_UNKNOWN)
        );
    }
    let [vertex, fragment] = KNOWN.map(|wanted| info.stages().iter().find(|given| given.stage == wanted));
    require!(vertex.is_some(), "the pipeline has no vertex shader");
    vertex.into_iter().chain(fragment.filter(|_| info.rasterises())).map(|given| Stage::new(device, given)).collect()
}

struct Settings<'a, 'i> {
    info: &'a Info<'i>,
    list: Vec<Setting>,
}

fn is_on(switch: vk::Bool32) -> bool {
    switch != vk::FALSE
}

impl Settings<'_, '_> {
    /// Adds a setting, unless it is dynamic. Then its value may be garbage, so it is not even converted.
    fn unless(&mut self, state: Dynamic, setting: impl FnOnce() -> Result<Setting>) -> Result {
        if !self.info.is_dynamic(state) {
            self.list.push(setting()?);
        }
        Ok(())
    }

    fn vertex_input(&mut self) -> Result {
        let input = self.info.vertex_input_state()?;
        let attribute = |it: &vk::VertexInputAttributeDescription| {
            Ok(Attribute {
                location: it.location,
                binding: it.binding,
                format: convert::format(it.format)?,
                offset: it.offset,
            })
        };
        self.list.push(Setting::Attributes(
            input.vertex_attribute_descriptions().iter().map(attribute).collect::<Result<_>>()?,
        ));
        let divisors = input.next::<vk::PipelineVertexInputDivisorStateCreateInfoKHR>();
        for &vk::VertexInputBindingDescription { binding, stride, input_rate } in input.vertex_binding_descriptions() {
            require!((binding as usize) < VERTEX_BINDINGS, "there is no vertex binding {binding}");
            let divisor =
                divisors.and_then(|all| all.vertex_binding_divisors().iter().find(|it| it.binding == binding));
            let rate = match input_rate {
                vk::VertexInputRate::VERTEX => InputRate::Vertex,
                _ => InputRate::Instance(divisor.map_or(1, |it| it.divisor)),
            };
            let stride = Some(stride).filter(|_| !self.info.is_dynamic(Dynamic::VERTEX_INPUT_BINDING_STRIDE));
            self.list.push(Setting::VertexBinding(VertexBinding { number: binding as usize, stride, rate }));
        }
        let assembly = self.info.input_assembly_state()?;
        self.unless(Dynamic::PRIMITIVE_TOPOLOGY, || numbered!(Topology, assembly.topology).map(Setting::Topology))?;
        self.unless(Dynamic::PRIMITIVE_RESTART_ENABLE, || {
            Ok(Setting::PrimitiveRestart(is_on(assembly.primitive_restart_enable)))
        })
    }

    fn rasterisation(&mut self) -> Result {
        let state = self.info.rasterization_state()?;
        let bias = DepthBias {
            constant: state.depth_bias_constant_factor,
            clamp: state.depth_bias_clamp,
            slope: state.depth_bias_slope_factor,
        };
        self.unless(Dynamic::RASTERIZER_DISCARD_ENABLE, || {
            Ok(Setting::RasterizerDiscard(is_on(state.rasterizer_discard_enable)))
        })?;
        self.unless(Dynamic::CULL_MODE, || numbered!(CullMode, state.cull_mode).map(Setting::CullMode))?;
        self.unless(Dynamic::FRONT_FACE, || numbered!(FrontFace, state.front_face).map(Setting::FrontFace))?;
        self.unless(Dynamic::DEPTH_BIAS_ENABLE, || Ok(Setting::HasDepthBias(is_on(state.depth_bias_enable))))?;
        self.unless(Dynamic::DEPTH_BIAS, || Ok(Setting::DepthBias(bias)))?;
        self.unless(Dynamic::LINE_WIDTH, || Ok(Setting::LineWidth(state.line_width)))?;

        let clamps = is_on(state.depth_clamp_enable);
        let clip = state.next::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT>();
        self.list.push(Setting::DepthRange { clamps, clips: clip.map_or(!clamps, |it| is_on(it.depth_clip_enable)) });
        self.list.push(Setting::PolygonMode(numbered!(PolygonMode, state.polygon_mode)?));
        let (viewport, scissor) = self.info.viewport_and_scissor();
        self.list.extend(viewport.map(Setting::Viewport).into_iter().chain(scissor.map(Setting::Scissor)));
        self.list.extend(self.info.multisample_state().map(|it| Setting::Multisampling {
            samples: it.rasterization_samples.as_raw(),
            mask: it.sample_mask(),
            shades_samples: is_on(it.sample_shading_enable)
                && it.min_sample_shading * it.rasterization_samples.as_raw() as f32 > 1.0,
            alpha_to_coverage: is_on(it.alpha_to_coverage_enable),
            alpha_to_one: is_on(it.alpha_to_one_enable),
        }));
        Ok(())
    }

    fn depth_and_stencil(&mut self) -> Result {
        let state = self.info.depth_stencil_state()?.map(|given| **given).unwrap_or_default();
        self.unless(Dynamic::DEPTH_TEST_ENABLE, || Ok(Setting::HasDepthTest(is_on(state.depth_test_enable))))?;
        self.unless(Dynamic::DEPTH_WRITE_ENABLE, || Ok(Setting::DepthWrite(is_on(state.depth_write_enable))))?;
        self.unless(Dynamic::DEPTH_COMPARE_OP, || compare_op(state.depth_compare_op).map(Setting::DepthCompare))?;
        self.unless(Dynamic::DEPTH_BOUNDS_TEST_ENABLE, || {
            Ok(Setting::HasDepthBounds(is_on(state.depth_bounds_test_enable)))
        })?;
        self.unless(Dynamic::DEPTH_BOUNDS, || {
            Ok(Setting::DepthBounds([state.min_depth_bounds, state.max_depth_bounds]))
        })?;
        self.unless(Dynamic::STENCIL_TEST_ENABLE, || Ok(Setting::HasStencilTest(is_on(state.stencil_test_enable))))?;
        for (faces, face) in [(Faces::FRONT, state.front), (Faces::BACK, state.back)] {
            self.unless(Dynamic::STENCIL_OP, || stencil_ops(faces, face))?;
            self.unless(Dynamic::STENCIL_COMPARE_MASK, || Ok(Setting::StencilCompareMask(faces, face.compare_mask)))?;
            self.unless(Dynamic::STENCIL_WRITE_MASK, || Ok(Setting::StencilWriteMask(faces, face.write_mask)))?;
            self.unless(Dynamic::STENCIL_REFERENCE, || Ok(Setting::StencilReference(faces, face.reference)))?;
        }
        Ok(())
    }

    fn colours(&mut self) -> Result {
        let Some(state) = self.info.color_blend_state()? else {
            self.list.extend([Setting::Colours(Vec::new()), Setting::HasLogicOp(false)]);
            return Ok(());
        };
        self.list.push(Setting::Colours(state.attachments().iter().map(colour_target).collect::<Result<_>>()?));
        self.list.push(Setting::HasLogicOp(is_on(state.logic_op_enable)));
        if is_on(state.logic_op_enable) {
            self.unless(Dynamic::LOGIC_OP_EXT, || numbered!(LogicOp, state.logic_op).map(Setting::LogicOp))?;
        }
        self.unless(Dynamic::BLEND_CONSTANTS, || Ok(Setting::BlendConstants(state.blend_constants)))
    }
}

fn colour_target(state: &vk::PipelineColorBlendAttachmentState) -> Result<ColourTarget> {
    let equation = |source: vk::BlendFactor, destination: vk::BlendFactor, op: vk::BlendOp| {
        Ok::<_, Failure>(BlendEquation {
            source: numbered!(BlendFactor, source)?,
            destination: numbered!(BlendFactor, destination)?,
            op: numbered!(BlendOp, op)?,
        })
    };
    let mut target =
        ColourTarget { blend: None, write_mask: [1, 2, 4, 8].map(|bit| state.color_write_mask.as_raw() & bit != 0) };
    if is_on(state.blend_enable) {
        target.blend = Some(Blend {
            colour: equation(state.src_color_blend_factor, state.dst_color_blend_factor, state.color_blend_op)?,
            alpha: equation(state.src_alpha_blend_factor, state.dst_alpha_blend_factor, state.alpha_blend_op)?,
        });
    }
    Ok(target)
}
