//! The textures of `SPV_QCOM_image_processing`, which are reserved for its instructions by decorations.

use crate::prelude::*;

rules! {
    /// The weights and the blocks of image processing are loaded straight from variables decorated
    /// `WeightTextureQCOM` or `BlockMatchTextureQCOM`. A window's sampler is decorated `BlockMatchSamplerQCOM`.
    UNDECORATED = "image.processing-decoration", fix "Decorate the variable, and load from it without copies.";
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

// The words of `OpSampledImage`.
const TEXTURE: usize = 3;
const SAMPLER: usize = 4;

/// The instruction that gives `id` its texture or its sampler.
fn source<'m>(cx: &Context<'m>, id: Id, part: usize) -> Inst<'m> {
    cx.def(if cx.op_of(id) == Op::SampledImage { cx.def(id).id(part) } else { id })
}

fn is_decorated(cx: &Context, inst: Inst, word: usize, part: usize, decoration: Decoration) -> Check {
    let load = source(cx, inst.id(word), part);
    if load.op() == Op::Load && cx.decorations(load.id(3)).has(decoration) {
        return Ok(());
    }
    let (name, op) = (cx.operand_name(inst, word), inst.op());
    let fault = fault!(UNDECORATED, inst.at(word), "`{name}` of `{op}` must be loaded from a `{decoration}` variable");
    Err(fault.related(load, "it comes from here"))
}

pub(super) fn weighted(cx: &Context, inst: Inst) -> Check {
    is_decorated(cx, inst, 5, TEXTURE, Decoration::WeightTextureQCOM)
}

pub(super) fn block_match(cx: &Context, inst: Inst) -> Check {
    for word in [3, 5] {
        is_decorated(cx, inst, word, TEXTURE, Decoration::BlockMatchTextureQCOM)?;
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
    match cx.decorations(load.id(3)).into_iter().find(|found| RESERVATIONS.contains(&found.kind)) {
        Some(found) if load.op() == Op::Load => {
            let fault = fault!(RESERVED, inst.at(word), "`{}` cannot use a `{}` texture", inst.op(), found.kind);
            Err(fault.related(cx.inst(found.inst), "reserved here"))
        }
        _ => Ok(()),
    }
}
