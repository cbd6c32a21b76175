//! Render passes and framebuffers. They only describe: `commands::rendering` makes each subpass a dynamic rendering.

use crate::device::Device;
use crate::failure::{Failure, Result};
use crate::ffi::Given;
use crate::image::ImageView;
use crate::objects::{self, Object, Resolve};
use ash::vk;
use std::sync::Arc;

/// Which planes of an attachment are cleared when it is first used. Any other load or store leaves it as it is.
#[derive(Clone, Copy)]
pub(crate) struct Loads {
    pub clears_colour_or_depth: bool,
    pub clears_stencil: bool,
}

/// The attachments of a subpass, by their positions in the framebuffer.
#[derive(Default)]
pub(crate) struct Subpass {
    pub view_mask: u32,
    pub inputs: Vec<Option<usize>>,
    pub colours: Vec<Option<usize>>,
    pub resolves: Vec<Option<usize>>,
    pub depth_stencil: Option<usize>,
    pub depth_stencil_resolve: Option<usize>,
    /// How depth and how stencil are resolved.
    pub resolve_modes: [vk::ResolveModeFlags; 2],
}

pub(crate) struct RenderPass {
    pub attachments: Vec<Loads>,
    subpasses: Vec<Subpass>,
}

impl Object for RenderPass {}

impl RenderPass {
    pub(crate) fn subpass(&self, index: u32) -> Result<&Subpass> {
        self.subpasses.get(index as usize).ok_or_else(|| Failure::invalid(format_args!("there is no subpass {index}")))
    }
}

fn used(attachment: u32) -> Option<usize> {
    (attachment != vk::ATTACHMENT_UNUSED).then_some(attachment as usize)
}

/// Reads the members that both versions of `VkRenderPassCreateInfo` have.
macro_rules! render_pass {
    ($info:expr) => {{
        let clears = |op| op == vk::AttachmentLoadOp::CLEAR;
        let attachments = $info.attachments().iter();
        let subpasses = $info.subpasses().iter().map(|it| Subpass {
            inputs: it.input_attachments().iter().map(|it| used(it.attachment)).collect(),
            colours: it.color_attachments().iter().map(|it| used(it.attachment)).collect(),
            resolves: it.resolve_attachments().iter().map(|it| used(it.attachment)).collect(),
            depth_stencil: it.depth_stencil_attachment().and_then(|it| used(it.attachment)),
            ..Subpass::default()
        });
        RenderPass {
            attachments: attachments
                .map(|it| Loads {
                    clears_colour_or_depth: clears(it.load_op),
                    clears_stencil: clears(it.stencil_load_op),
                })
                .collect(),
            subpasses: subpasses.collect(),
        }
    }};
}

pub(crate) fn create_render_pass(_: &Device, info: &Given<vk::RenderPassCreateInfo>) -> Result<vk::RenderPass> {
    let mut pass = render_pass!(info);
    let masks = info.next::<vk::RenderPassMultiviewCreateInfo>().map_or(&[][..], |multiview| multiview.view_masks());
    pass.subpasses.iter_mut().zip(masks).for_each(|(subpass, &mask)| subpass.view_mask = mask);
    Ok(objects::create(pass))
}

pub(crate) fn create_render_pass2(_: &Device, info: &Given<vk::RenderPassCreateInfo2>) -> Result<vk::RenderPass> {
    let mut pass = render_pass!(info);
    for (subpass, given) in pass.subpasses.iter_mut().zip(info.subpasses()) {
        subpass.view_mask = given.view_mask;
        if let Some(resolve) = given.next::<vk::SubpassDescriptionDepthStencilResolve>() {
            subpass.depth_stencil_resolve =
                resolve.depth_stencil_resolve_attachment().and_then(|it| used(it.attachment));
            subpass.resolve_modes = [resolve.depth_resolve_mode, resolve.stencil_resolve_mode];
        }
    }
    Ok(objects::create(pass))
}

pub(crate) fn get_render_area_granularity(_: &Device, _: Arc<RenderPass>) -> Result<vk::Extent2D> {
    Ok(vk::Extent2D { width: 1, height: 1 })
}

pub(crate) struct Framebuffer {
    /// There are none if it is imageless.
    pub views: Vec<Arc<ImageView>>,
    pub layers: u32,
}

impl Object for Framebuffer {}

pub(crate) fn create_framebuffer(_: &Device, info: &Given<vk::FramebufferCreateInfo>) -> Result<vk::Framebuffer> {
    let views = info.attachments().iter().map(|view| view.get()).collect::<Result<_>>()?;
    Ok(objects::create(Framebuffer { views, layers: info.layers }))
}
