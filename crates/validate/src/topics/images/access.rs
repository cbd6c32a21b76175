//! Sampling, gathering, fetching, reading and writing texels.

use super::operands::{self, Accesses};
use super::{ARGUMENT, Subject, TEXEL};
use crate::prelude::*;
use crate::topics::derivatives;

rules! {
    /// In Vulkan, a texel that is written has at least as many components as the format of its image.
    SHORT_TEXEL = "image.short-texel",
        fix "Widen the texel; further components are ignored.", vuids [7112], level Strict;
    /// In Vulkan, the component that a gather picks is a constant. `OpImageGatherQCOM` takes a mode from 0 to 3, and
    /// the capability for it.
    GATHER = "image.gather", fix "Branch on the value, and gather with a constant in each branch.", vuids [4664];
    /// Subpass inputs and tile attachments are read only by fragment shaders.
    STAGE = "image.stage", fix "In other stages, bind the attachment as an ordinary image.";
}

#[rustfmt::skip]
pub(super) const SAMPLES: &[Op] = &[
    Op::ImageSampleImplicitLod, Op::ImageSampleExplicitLod, Op::ImageSampleDrefImplicitLod,
    Op::ImageSampleDrefExplicitLod, Op::ImageSampleProjImplicitLod, Op::ImageSampleProjExplicitLod,
    Op::ImageSampleProjDrefImplicitLod, Op::ImageSampleProjDrefExplicitLod, Op::ImageSparseSampleImplicitLod,
    Op::ImageSparseSampleExplicitLod, Op::ImageSparseSampleDrefImplicitLod, Op::ImageSparseSampleDrefExplicitLod,
];
pub(super) const GATHERS: &[Op] =
    &[Op::ImageGather, Op::ImageDrefGather, Op::ImageSparseGather, Op::ImageSparseDrefGather, Op::ImageGatherQCOM];

const FOUR_NUMBERS: TypePattern = NUMBER.vector_of(4);

fn is_sparse(op: Op) -> bool {
    (Op::ImageSparseSampleImplicitLod..=Op::ImageSparseRead).contains(&op)
}

/// The type of the texel that `inst` returns, which must match `pattern`.
#[inline]
fn texel<'c>(cx: &'c Context, inst: Inst, pattern: TypePattern) -> Check<&'c Type> {
    if !is_sparse(inst.op()) {
        return cx.expect(&TEXEL, inst, RESULT_TYPE, pattern);
    }
    let mut members = cx.members(inst.id(RESULT_TYPE)).map(|member| cx.ty(member));
    match (members.next(), members.next(), members.next()) {
        (Some(code), Some(texel), None) if code.is(INT) && texel.is(pattern) => Ok(texel),
        _ => Err(cx.wrong_type(&TEXEL, inst, RESULT_TYPE, format_args!("a struct of an integer and {pattern}"))),
    }
}

pub(super) fn sample(cx: &Context, inst: Inst) -> Check {
    // The ordinary and the sparse opcodes are both numbered so that an opcode's distance from the first has a bit each
    // for `ExplicitLod`, `Dref` and `Proj`.
    let first = if is_sparse(inst.op()) { Op::ImageSparseSampleImplicitLod } else { Op::ImageSampleImplicitLod };
    let [is_explicit, compares, projects] = [1, 2, 4].map(|bit| (inst.op().0 - first.0) & bit != 0);
    if !is_explicit {
        derivatives::are_available(cx, inst);
    }
    let texel = texel(cx, inst, if compares { NUMBER } else { FOUR_NUMBERS })?;
    let image = Subject::at(cx, inst, word::ImageSampleImplicitLod::SAMPLED_IMAGE, Op::TypeSampledImage)?;
    if projects {
        image.has_dim(&[Dim::Dim1D, Dim::Dim2D, Dim::Dim3D, Dim::Rect])?;
        image.must_be(!image.arrayed, "an image without layers")?;
    }
    image.is_single_sampled()?;
    if compares { image.has_exact_texel(RESULT_TYPE, texel) } else { image.has_texel(RESULT_TYPE, texel) }?;
    let scalars = if is_explicit && !compares && !projects { NUMBER } else { FLOAT };
    image.coordinate(scalars, image.coordinate_size() + u32::from(projects))?;
    if compares {
        depth_reference(&image)?;
    }
    let access = if is_explicit { Accesses::EXPLICIT_LOD } else { Accesses::IMPLICIT_LOD };
    operands::check(&image, access, word::ImageSampleImplicitLod::IMAGE_OPERANDS + usize::from(compares))
}

fn depth_reference(image: &Subject) -> Check {
    image.cx.expect(&ARGUMENT, image.inst, word::ImageSampleDrefImplicitLod::DREF, FLOAT32)?;
    if image.cx.is_vulkan() { image.lacks_dim(&[Dim::Dim3D]).map_err(|fault| fault.vuid(4777)) } else { Ok(()) }
}

pub(super) fn gather(cx: &Context, inst: Inst) -> Check {
    let compares = matches!(inst.op(), Op::ImageDrefGather | Op::ImageSparseDrefGather);
    let texel = texel(cx, inst, FOUR_NUMBERS)?;
    let image = Subject::at(cx, inst, word::ImageGather::SAMPLED_IMAGE, Op::TypeSampledImage)?;
    image.is_single_sampled()?;
    if compares { image.has_exact_texel(RESULT_TYPE, texel) } else { image.has_texel(RESULT_TYPE, texel) }?;
    image.has_dim(&[Dim::Dim2D, Dim::Cube, Dim::Rect]).map_err(|fault| fault.vuid(4777))?;
    image.coordinate(FLOAT, image.coordinate_size())?;
    if compares {
        depth_reference(&image)?;
        return operands::check(&image, Accesses::OTHER_GATHER, word::ImageGather::IMAGE_OPERANDS);
    }
    cx.expect(&ARGUMENT, inst, word::ImageGather::COMPONENT, INT32)?;
    if cx.is_vulkan() {
        cx.constant(&GATHER, inst, word::ImageGather::COMPONENT).map_err(|fault| fault.vuid(4664))?;
    }
    if inst.op() != Op::ImageGatherQCOM {
        return operands::check(&image, Accesses::PLAIN_GATHER, word::ImageGather::IMAGE_OPERANDS);
    }
    cx.expect(&ARGUMENT, inst, word::ImageGatherQCOM::MODE, INT32)?;
    match cx.constant_u32(inst.id(word::ImageGatherQCOM::MODE)) {
        None => {}
        Some(0) => image.needs(Capability::ImageGatherLinearQCOM, "a gather in mode 0")?,
        Some(1..=3) => image.needs(Capability::ImageGatherExtendedModesQCOM, "a gather in mode 1, 2 or 3")?,
        Some(mode) => {
            return Err(fault!(
                GATHER,
                inst.at(word::ImageGatherQCOM::MODE),
                "the modes of a gather are 0 to 3, not {mode}"
            ));
        }
    }
    operands::check(&image, Accesses::OTHER_GATHER, word::ImageGatherQCOM::IMAGE_OPERANDS)
}

pub(super) fn fetch(cx: &Context, inst: Inst) -> Check {
    let texel = texel(cx, inst, FOUR_NUMBERS)?;
    let image = Subject::at(cx, inst, word::ImageFetch::IMAGE, Op::TypeImage)?;
    image.has_texel(RESULT_TYPE, texel)?;
    image.lacks_dim(&[Dim::Cube])?;
    image.is_for_sampling()?;
    image.coordinate(INT, image.coordinate_size())?;
    operands::check(&image, Accesses::FETCH, word::ImageFetch::IMAGE_OPERANDS)
}

pub(super) fn read(cx: &Context, inst: Inst) -> Check {
    let any_size = texel(cx, inst, NUMBER.or_vector())?;
    if cx.is_vulkan() {
        texel(cx, inst, FOUR_NUMBERS).map_err(|fault| fault.vuid(4780))?;
    }
    let image = Subject::at(cx, inst, word::ImageRead::IMAGE, Op::TypeImage)?;
    if cx.is_opencl() {
        texel(cx, inst, if image.depth == Some(false) { FOUR_NUMBERS } else { FLOAT })?;
    }
    if image.dim == Dim::SubpassData && !is_sparse(inst.op()) {
        cx.limit_stages(&STAGE, None, inst, Stages::FRAGMENT, "a subpass input");
    } else {
        image.lacks_dim(&[Dim::SubpassData, Dim::TileImageDataEXT])?;
    }
    image.has_texel(RESULT_TYPE, any_size)?;
    storage_access(&image)?;
    operands::check(&image, Accesses::READ, word::ImageRead::IMAGE_OPERANDS)
}

pub(super) fn write(cx: &Context, inst: Inst) -> Check {
    let image = Subject::at(cx, inst, word::ImageWrite::IMAGE, Op::TypeImage)?;
    image.lacks_dim(&[Dim::SubpassData, Dim::TileImageDataEXT])?;
    storage_access(&image)?;
    let texel = cx.expect(&TEXEL, inst, word::ImageWrite::TEXEL, NUMBER.or_vector())?;
    image.has_texel(word::ImageWrite::TEXEL, texel)?;
    let format = image.format;
    let channels = channels(image.format);
    if cx.is_vulkan() && (1..channels).contains(&texel.count) {
        cx.report(fault!(SHORT_TEXEL, inst.at(word::ImageWrite::TEXEL), vuid 7112,
            "the format `{format}` has {channels} components, but the texel is {texel}"));
    }
    operands::check(&image, Accesses::WRITE, word::ImageWrite::IMAGE_OPERANDS)
}

/// How many components a texel of `format` has, which its name spells out. It is zero for `Unknown`.
fn channels(format: ImageFormat) -> u32 {
    match format.entry().map_or("", Entry::name).as_bytes() {
        _ if format == ImageFormat::R11fG11fB10f => 3,
        [b'R', b'g', b'b', ..] => 4,
        [b'R', b'g', ..] => 2,
        [b'R', ..] => 1,
        _ => 0,
    }
}

/// Checks what reading and writing have in common.
fn storage_access(image: &Subject) -> Check {
    image.must_be(image.sampled != Some(true), "a storage image")?;
    image.coordinate(NUMBER, image.texel_coordinate_size())?;
    let all = needs::to_access_storage_image(image.inst.op(), image);
    all.filter(|need| image.cx.is_vulkan() || !need.is_only_in_vulkan)
        .try_for_each(|need| image.needs(need.any_of[0], need.subject))
}

pub(super) fn attachment(cx: &Context, inst: Inst) -> Check {
    match inst.op() {
        Op::DepthAttachmentReadEXT => cx.signature(&ARGUMENT, inst, Is(FLOAT32), FIRST_OPERAND, &[Is(INT32)])?,
        Op::StencilAttachmentReadEXT => cx.signature(&ARGUMENT, inst, Is(INT32), FIRST_OPERAND, &[Is(INT32)])?,
        _ => {
            let texel = texel(cx, inst, NUMBER.or_vector())?;
            let image = Subject::at(cx, inst, word::ColorAttachmentReadEXT::ATTACHMENT, Op::TypeImage)?;
            image.has_texel(RESULT_TYPE, texel)?;
            image.has_dim(&[Dim::TileImageDataEXT])?;
            cx.signature(&ARGUMENT, inst, Any, word::ColorAttachmentReadEXT::SAMPLE, &[Is(INT32)])?;
        }
    }
    cx.only_in(&STAGE, inst, Stages::FRAGMENT);
    Ok(())
}
