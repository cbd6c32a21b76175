//! Joining an image to a sampler, and parting them.

use super::{ARGUMENT, Subject, access, processing};
use crate::prelude::*;
use crate::topics::SAMPLED_IMAGE_USE;
use spirvkit_core::ImageType;

rules! {
    /// `OpSampledImage` and `OpImage` keep the image's type, except that the first may change its `Depth`.
    MISMATCH = "image.sampled-image-mismatch", fix "Declare the sampled image type around the image's own type.";
    /// The result of `OpSampledImage` is used only in its own block, by instructions that take a sampled image.
    CONSUMER = "image.sampled-image-use",
        fix "Pass the image and the sampler separately, and repeat `OpSampledImage` just before each use.";
}

pub(super) fn combine(cx: &Context, inst: Inst) -> Check {
    let result = cx.need(&ARGUMENT, inst, RESULT_TYPE, Declared(Op::TypeSampledImage))?;
    let image = Subject::at(cx, inst, word::SampledImage::IMAGE, Op::TypeImage)?;
    let is_alike = |mut wrapped: ImageType| {
        wrapped.depth = image.depth;
        wrapped == *image
    };
    if result.element != image.ty.id && !cx.image(result.id).is_some_and(is_alike) {
        return Err(mismatch(&image, result.element, image.ty.id));
    }
    if cx.is_vulkan() {
        image.is_for_sampling().map_err(|fault| fault.vuid(6671))?;
    }
    cx.need(&ARGUMENT, inst, word::SampledImage::SAMPLER, Declared(Op::TypeSampler))?;
    cx.watch_result(SAMPLED_IMAGE_USE);
    Ok(())
}

pub(super) fn separate(cx: &Context, inst: Inst) -> Check {
    let result = cx.need(&ARGUMENT, inst, RESULT_TYPE, Declared(Op::TypeImage))?;
    let image = Subject::at(cx, inst, word::Image::SAMPLED_IMAGE, Op::TypeSampledImage)?;
    if image.ty.element == result.id { Ok(()) } else { Err(mismatch(&image, result.id, image.ty.element)) }
}

#[cold]
fn mismatch(image: &Subject, result: Id, operand: Id) -> Fault {
    let fault = fault!(
        MISMATCH,
        image.inst.at(FIRST_OPERAND),
        "the result's image type is {result}, but the operand's is {operand}"
    );
    image.explain(fault).related(image.cx.def(result), "the result has this one")
}

pub(crate) fn consumer(cx: &Context, inst: Inst, word: usize) -> Check {
    let (id, op) = (inst.id(word), inst.op());
    // A use above the definition is an `OpPhi` on a back edge, which the rules for that instruction judge.
    if inst.index() < cx.def(id).index() {
        return Ok(());
    }
    ensure!(cx.block == cx.block_index(id), CONSUMER, inst.at(word), "the sampled image {id} is made in another block");
    let takes_one = match op {
        Op::SampledImage | Op::Image | Op::ImageQueryLod | Op::CopyObject | Op::ImageSampleFootprintNV => true,
        Op::ImageSampleWeightedQCOM | Op::ImageBoxFilterQCOM => true,
        Op::Store => cx.has(Capability::BindlessTextureNV),
        _ => [access::SAMPLES, access::GATHERS, processing::BLOCK_MATCHES].iter().any(|ops| ops.contains(&op)),
    };
    ensure!(takes_one, CONSUMER, inst.at(word), "`{op}` cannot use {id}, which is the result of `OpSampledImage`");
    Ok(())
}
