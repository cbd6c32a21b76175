//! The textures of `SPV_QCOM_image_processing`, which are reserved for its instructions by decorations.

use crate::prelude::*;

rules! {
    /// The weights and the blocks of image processing are loaded straight from variables decorated
    /// `WeightTextureQCOM` or `BlockMatchTextureQCOM`. A window's sampler is decorated `BlockMatchSamplerQCOM`.
    UNDECORATED = "image.processing-decoration", fix "Decorate the variable, and load from it without copies.",
        vuids [6981, 6984, 9221];
    /// In Vulkan, the weights and the blocks of image processing are single-sampled `2D` images for sampling, and not
    /// depth images. Only the weights have layers. glslang also allows `1D` weights.
    SHAPE = "image.processing-shape", fix "Bind a `2D` view of the image.", vuids [6980, 6983, 9220], level Strict;
    /// A texture that is decorated for image processing is used by no other image instruction.
    RESERVED = "image.processing-texture", fix "Bind the image a second time, without the decoration.";
}

pub(super) const BLOCK_MATCHES: &[Op] = &[
    Op::ImageBlockMatchSSDQCOM,
    Op::ImageBlockMatchSADQCOM,
    Op::ImageBlockMatchWindowSSDQCOM,
    Op::ImageBlockMatchWindowSADQCOM,
    Op::ImageBlockMatchGatherSSDQCOM,
    Op::ImageBlockMatchGatherSADQCOM,
];

const TEXTURE: usize = word::SampledImage::IMAGE;
const SAMPLER: usize = word::SampledImage::SAMPLER;

/// The instruction that gives `id` its texture or its sampler.
fn source<'m>(cx: &Context<'m>, id: Id, part: usize) -> Inst<'m> {
    cx.def(if cx.op_of(id) == Op::SampledImage { cx.def(id).id(part) } else { id })
}

fn is_decorated(cx: &Context, inst: Inst, word: usize, part: usize, decoration: Decoration) -> Check {
    let load = source(cx, inst.id(word), part);
    if load.op() == Op::Load && cx.decorations(load.id(word::Load::POINTER)).has(decoration) {
        return Ok(());
    }
    let name = cx.operand_name(inst, word);
    let op = inst.op();
    let fault = fault!(UNDECORATED, inst.at(word), "`{name}` of `{op}` must be loaded from a `{decoration}` variable");
    Err(fault.related(load, "it comes from here"))
}

fn has_shape(cx: &Context, inst: Inst, word: usize, has_layers: bool, vuid: u32) {
    let Some(image) = cx.image(cx.type_of(inst.id(word)).element).filter(|_| cx.is_vulkan()) else { return };
    if image.dim != Dim::Dim2D || image.arrayed != has_layers || image.multisampled || image.depth == Some(true) {
        let layers = if has_layers { "with" } else { "without" };
        let needed = format_args!("a single-sampled `2D` colour image {layers} layers");
        cx.report(cx.wrong_type(&SHAPE, inst, word, needed).vuid(vuid));
    }
}

pub(super) fn weighted(cx: &Context, inst: Inst) -> Check {
    const WEIGHTS: usize = word::ImageSampleWeightedQCOM::WEIGHTS;
    is_decorated(cx, inst, WEIGHTS, TEXTURE, Decoration::WeightTextureQCOM).map_err(|fault| fault.vuid(6981))?;
    has_shape(cx, inst, WEIGHTS, true, 6980);
    Ok(())
}

pub(super) fn block_match(cx: &Context, inst: Inst) -> Check {
    const TARGET: usize = 3;
    const REFERENCE: usize = 5;
    let is_plain = matches!(inst.op(), Op::ImageBlockMatchSSDQCOM | Op::ImageBlockMatchSADQCOM);
    let (decoration_vuid, shape_vuid) = if is_plain { (6984, 6983) } else { (9221, 9220) };
    for word in [TARGET, REFERENCE] {
        is_decorated(cx, inst, word, TEXTURE, Decoration::BlockMatchTextureQCOM)
            .map_err(|fault| fault.vuid(decoration_vuid))?;
        has_shape(cx, inst, word, false, shape_vuid);
        if matches!(inst.op(), Op::ImageBlockMatchWindowSSDQCOM | Op::ImageBlockMatchWindowSADQCOM) {
            is_decorated(cx, inst, word, SAMPLER, Decoration::BlockMatchSamplerQCOM)?;
        }
    }
    Ok(())
}

/// Checks that an ordinary image instruction does not use a reserved texture at `word`.
#[inline]
pub(super) fn is_unreserved(cx: &Context, inst: Inst, word: usize) -> Check {
    const EXTENSIONS: &[Extension] = &[Extension::SPV_QCOM_image_processing, Extension::SPV_QCOM_image_processing2];
    const RESERVATIONS: [Decoration; 3] =
        [Decoration::WeightTextureQCOM, Decoration::BlockMatchTextureQCOM, Decoration::BlockMatchSamplerQCOM];
    if !cx.extensions().contains_any(EXTENSIONS) || inst.op() == Op::SampledImage {
        return Ok(());
    }
    let load = source(cx, inst.id(word), TEXTURE);
    match cx.decorations(load.id(word::Load::POINTER)).into_iter().find(|found| RESERVATIONS.contains(&found.kind)) {
        Some(found) if load.op() == Op::Load => {
            let fault = fault!(RESERVED, inst.at(word), "`{}` cannot use a `{}` texture", inst.op(), found.kind);
            Err(fault.related(cx.inst(found.inst), "reserved here"))
        }
        _ => Ok(()),
    }
}
