//! Render pass instances. Each subpass becomes a [`Rendering`], as `vkCmdBeginRendering` does: clears, targets to draw
//! to, and resolves.

use super::{Player, Recorder};
use crate::convert;
use crate::device::Device;
use crate::failure::{Failure, Result, require};
use crate::ffi::{Given, clear_colour, clear_depth_and_stencil};
use crate::image::{ImageView, Planes};
use crate::objects::Resolve;
use crate::render_pass::{RenderPass, Subpass};
use ash::vk::{self, ResolveModeFlags};
use spirvkit_device::state::Rect;
use spirvkit_device::{Aspect, ClearValue, ResolveMode, Targets, TexelBox, TextureView};
use std::ops::Range;
use std::sync::Arc;

/// The value for one plane.
pub(super) fn clear_value(value: vk::ClearValue, aspect: Aspect) -> ClearValue {
    let vk::ClearDepthStencilValue { depth, stencil } = clear_depth_and_stencil(value);
    match aspect {
        Aspect::First => ClearValue(clear_colour(value)),
        Aspect::Depth => [depth; 4].into(),
        Aspect::Stencil => ClearValue([stencil; 4]),
    }
}

/// The part of `area` that `view` has, in each view of `view_mask` or else in `layers`.
fn boxes(view: &TextureView, area: Rect, layers: Range<u32>, view_mask: u32) -> Vec<TexelBox> {
    let [width, height, _] = view.image().size;
    let [x, y] = area.offset.map(|start| start.max(0) as u32);
    let size = [area.size[0].min(width.saturating_sub(x)), area.size[1].min(height.saturating_sub(y))];
    let of_layers =
        |layers: Range<u32>| TexelBox { offset: [x, y, layers.start], size: [size[0], size[1], layers.len() as u32] };
    match view_mask {
        _ if size.contains(&0) => Vec::new(),
        0 => vec![of_layers(layers)],
        _ => (0..u32::BITS).filter(|bit| view_mask >> bit & 1 != 0).map(|layer| of_layers(layer..layer + 1)).collect(),
    }
}

/// A clear of the render area, in the views of a mask.
struct Clear {
    view: TextureView,
    value: ClearValue,
    view_mask: u32,
}

struct Resolution {
    from: TextureView,
    to: TextureView,
    mode: ResolveMode,
}

pub(super) struct Rendering {
    pub targets: Targets,
    clears: Vec<Clear>,
    resolutions: Vec<Resolution>,
}

impl Rendering {
    fn new(area: vk::Rect2D, layers: u32, view_mask: u32) -> Self {
        let mut targets = Targets::new([0; 2]);
        targets.area = convert::rect(area);
        targets.layers = layers;
        targets.view_mask = view_mask;
        Self { targets, clears: Vec::new(), resolutions: Vec::new() }
    }

    fn add_resolution(&mut self, from: Option<&TextureView>, to: Option<&TextureView>, mode: ResolveModeFlags) {
        let mode = match mode {
            ResolveModeFlags::NONE => return,
            ResolveModeFlags::SAMPLE_ZERO => ResolveMode::SampleZero,
            ResolveModeFlags::MIN => ResolveMode::Min,
            ResolveModeFlags::MAX => ResolveMode::Max,
            _ => ResolveMode::Average,
        };
        self.resolutions.extend(from.cloned().zip(to.cloned()).map(|(from, to)| Resolution { from, to, mode }));
    }

    fn begin(self, recorder: &mut Recorder) -> Result {
        let rendering = Arc::new(self);
        recorder.run(move |device, player| {
            let Targets { area, layers, .. } = rendering.targets;
            for Clear { view, value, view_mask } in &rendering.clears {
                boxes(view, area, 0..layers, *view_mask)
                    .into_iter()
                    .try_for_each(|it| device.engine.clear(view, it, *value))?;
            }
            player.rendering = Some(rendering.clone());
            Ok(())
        })
    }
}

impl Player {
    pub(super) fn targets(&self) -> Result<&Targets> {
        Ok(&self.rendering.as_ref().ok_or_else(|| Failure::invalid("no render pass has begun"))?.targets)
    }
}

fn end(device: &Device, player: &mut Player) -> Result {
    let &Targets { area, layers, view_mask, .. } = player.targets()?;
    for Resolution { from, to, mode } in player.rendering.take().iter().flat_map(|it| &it.resolutions) {
        for part in boxes(from, area, 0..layers, view_mask) {
            device.engine.resolve((from, part), (to, part.offset), *mode)?;
        }
    }
    Ok(())
}

pub(crate) fn cmd_begin_rendering(recorder: &mut Recorder, info: &Given<vk::RenderingInfo>) -> Result {
    let mut rendering = Rendering::new(info.render_area, info.layer_count, info.view_mask);
    let mut attach = |attachment: Option<&Given<vk::RenderingAttachmentInfo>>, aspect| {
        let plane =
            |view: vk::ImageView| Ok::<_, Failure>(view.get_optional()?.and_then(|it| it.planes.get(aspect).cloned()));
        let Some(attachment) = attachment else { return Ok(None) };
        let Some(view) = plane(attachment.image_view)? else { return Ok(None) };
        if attachment.load_op == vk::AttachmentLoadOp::CLEAR && !info.flags.contains(vk::RenderingFlags::RESUMING) {
            let value = clear_value(attachment.clear_value, aspect);
            rendering.clears.push(Clear { view: view.clone(), value, view_mask: info.view_mask });
        }
        if !attachment.resolve_mode.is_empty() && !info.flags.contains(vk::RenderingFlags::SUSPENDING) {
            rendering.add_resolution(
                Some(&view),
                plane(attachment.resolve_image_view)?.as_ref(),
                attachment.resolve_mode,
            );
        }
        Ok(Some(view))
    };
    let colours = info.color_attachments().iter().map(|it| attach(Some(it), Aspect::First)).collect::<Result<_>>()?;
    let depth = attach(info.depth_attachment(), Aspect::Depth)?;
    rendering.targets.stencil = attach(info.stencil_attachment(), Aspect::Stencil)?;
    rendering.targets.depth = depth;
    rendering.targets.colours = colours;
    rendering.begin(recorder)
}

pub(crate) fn cmd_end_rendering(recorder: &mut Recorder) -> Result {
    recorder.run(end)
}

/// A render pass while it is being recorded.
pub(super) struct PassInstance {
    pass: Arc<RenderPass>,
    views: Vec<Arc<ImageView>>,
    area: vk::Rect2D,
    layers: u32,
    clear_values: Vec<vk::ClearValue>,
    subpass: u32,
    /// For each attachment, the views in which a subpass has used it. Without multiview there is one.
    loaded: Vec<u32>,
}

impl PassInstance {
    fn planes(&self, attachment: Option<usize>) -> Planes {
        attachment.and_then(|index| self.views.get(index)).map(|view| view.planes.clone()).unwrap_or_default()
    }

    /// The clears of the attachments and views that `subpass` is the first to use.
    fn first_uses(&mut self, subpass: &Subpass) -> Result<Vec<Clear>> {
        let lists = subpass.inputs.iter().chain(&subpass.colours).chain(&subpass.resolves);
        let mut clears = Vec::new();
        for &index in lists.chain([&subpass.depth_stencil, &subpass.depth_stencil_resolve]).flatten() {
            require!(index < self.loaded.len(), "the framebuffer has no attachment {index}");
            let new_views = subpass.view_mask.max(1) & !self.loaded[index];
            self.loaded[index] |= new_views;
            let loads = self.pass.attachments[index];
            for aspect in [Aspect::First, Aspect::Depth, Aspect::Stencil] {
                let is_cleared =
                    if aspect == Aspect::Stencil { loads.clears_stencil } else { loads.clears_colour_or_depth };
                let Some(view) = self.views[index].planes.get(aspect).filter(|_| is_cleared && new_views != 0) else {
                    continue;
                };
                require!(index < self.clear_values.len(), "there is no clear value for attachment {index}");
                let value = clear_value(self.clear_values[index], aspect);
                clears.push(Clear { view: view.clone(), value, view_mask: new_views & subpass.view_mask });
            }
        }
        Ok(clears)
    }

    fn begin_subpass(mut self, recorder: &mut Recorder) -> Result {
        let pass = self.pass.clone();
        let subpass = pass.subpass(self.subpass)?;
        let mut rendering = Rendering::new(self.area, self.layers, subpass.view_mask);
        rendering.clears = self.first_uses(subpass)?;
        for (&from, &to) in subpass.colours.iter().zip(&subpass.resolves) {
            rendering.add_resolution(
                self.planes(from).colour.as_ref(),
                self.planes(to).colour.as_ref(),
                ResolveModeFlags::AVERAGE,
            );
        }
        let (from, to) = (self.planes(subpass.depth_stencil), self.planes(subpass.depth_stencil_resolve));
        for (aspect, mode) in [Aspect::Depth, Aspect::Stencil].into_iter().zip(subpass.resolve_modes) {
            rendering.add_resolution(from.get(aspect), to.get(aspect), mode);
        }
        rendering.targets.colours = subpass.colours.iter().map(|&index| self.planes(index).colour).collect();
        rendering.targets.depth = from.depth;
        rendering.targets.stencil = from.stencil;
        recorder.pass = Some(self);
        rendering.begin(recorder)
    }
}

pub(crate) fn cmd_begin_render_pass(recorder: &mut Recorder, info: &Given<vk::RenderPassBeginInfo>) -> Result {
    let (pass, framebuffer) = (info.render_pass.get()?, info.framebuffer.get()?);
    let views = match info.next::<vk::RenderPassAttachmentBeginInfo>() {
        Some(given) if framebuffer.views.is_empty() => {
            given.attachments().iter().map(|it| it.get()).collect::<Result<_>>()?
        }
        _ => framebuffer.views.clone(),
    };
    let clears = pass.attachments.iter().any(|loads| loads.clears_colour_or_depth || loads.clears_stencil);
    let instance = PassInstance {
        loaded: vec![0; views.len().min(pass.attachments.len())],
        pass,
        views,
        area: info.render_area,
        layers: framebuffer.layers,
        clear_values: if clears { info.clear_values().to_vec() } else { Vec::new() },
        subpass: 0,
    };
    instance.begin_subpass(recorder)
}

pub(crate) fn cmd_next_subpass(recorder: &mut Recorder) -> Result {
    let instance = recorder.pass.take().ok_or_else(|| Failure::invalid("no render pass has begun"))?;
    recorder.run(end)?;
    PassInstance { subpass: instance.subpass + 1, ..instance }.begin_subpass(recorder)
}

pub(crate) fn cmd_end_render_pass(recorder: &mut Recorder) -> Result {
    recorder.pass = None;
    recorder.run(end)
}

pub(crate) use {
    cmd_begin_render_pass as cmd_begin_render_pass2, cmd_end_render_pass as cmd_end_render_pass2,
    cmd_next_subpass as cmd_next_subpass2,
};

pub(crate) fn cmd_clear_attachments(
    recorder: &mut Recorder,
    attachments: &[vk::ClearAttachment],
    rects: &[vk::ClearRect],
) -> Result {
    let (attachments, rects) = (attachments.to_vec(), rects.to_vec());
    recorder.run(move |device, player| {
        let targets = player.targets()?;
        for (attachment, aspect) in
            attachments.iter().flat_map(|it| convert::aspects(it.aspect_mask).map(move |aspect| (it, aspect)))
        {
            let view = match aspect {
                Aspect::First => targets.colours.get(attachment.color_attachment as usize).and_then(Option::as_ref),
                Aspect::Depth => targets.depth.as_ref(),
                Aspect::Stencil => targets.stencil.as_ref(),
            };
            let Some(view) = view else { continue };
            for rect in &rects {
                let layers = convert::span(rect.base_array_layer, rect.layer_count);
                for part in boxes(view, convert::rect(rect.rect), layers, targets.view_mask) {
                    device.engine.clear(view, part, clear_value(attachment.clear_value, aspect))?;
                }
            }
        }
        Ok(())
    })
}
