//! `OpTypeImage` and `OpTypeSampledImage`.

use super::CAPABILITY;
use crate::prelude::*;
use crate::topics::types::part;
use spirvkit_core::ImageType;
use spirvkit_core::grammar::word::TypeImage::{ARRAYED, DEPTH, DIM, IMAGE_FORMAT, MS, SAMPLED};

rules! {
    /// An image's `Sampled Type` is void or a numeric scalar. In Vulkan it is a 32-bit float or a 32- or 64-bit
    /// integer, and in OpenCL it is void.
    SAMPLED_TYPE = "image.sampled-type", fix "Give the type of one component, not of the whole texel.", vuids [4656];
    /// `Depth` and `Sampled` are 0, 1 or 2, and `Arrayed` and `MS` are 0 or 1. Subpass inputs, tile images, Vulkan and
    /// OpenCL each allow only some combinations.
    DECLARATION = "image.declaration",
        fix "The operands are `Dim`, `Depth`, `Arrayed`, `MS`, `Sampled` and `Image Format`, in that order.",
        vuids [4657, 6214, 9638];
    /// In Vulkan, an image's format agrees with its `Sampled Type` in kind and width, and with each access in sign.
    FORMAT = "image.format", fix "Pick the format's `f`, `i` or `ui` variant to match the type.", vuids [4965];
    /// `OpTypeSampledImage` wraps an image type that is not for storage, and from SPIR-V 1.6 not a `Buffer`.
    SAMPLED_IMAGE = "image.sampled-image-type",
        fix "Declare the image with `Sampled` 1. Fetch from a texel buffer without a sampler.", vuids [4657];
}

// The words of `OpTypeImage`.

/// A word, the lowest and highest value that it may have, and the VUID that says so.
type Bounds = (usize, u32, u32, Option<u32>);

const ANY_IMAGE: &[Bounds] = &[(DEPTH, 0, 2, None), (ARRAYED, 0, 1, None), (MS, 0, 1, None), (SAMPLED, 0, 2, None)];
const SUBPASS_INPUT: &[Bounds] = &[(SAMPLED, 2, 2, Some(6214)), (IMAGE_FORMAT, 0, 0, None)];
const TILE_IMAGE: &[Bounds] =
    &[(SAMPLED, 2, 2, None), (IMAGE_FORMAT, 0, 0, None), (DEPTH, 0, 0, None), (ARRAYED, 0, 0, None)];

#[inline]
fn within(cx: &Context, inst: Inst, bounds: &[Bounds], subject: &str) -> Check {
    for &(word, low, high, vuid) in bounds {
        if !(low..=high).contains(&inst.word(word)) {
            let name = cx.operand_name(inst, word);
            let found = inst.word(word);
            let (needed, found) = match word {
                IMAGE_FORMAT => (one_of((low..=high).map(ImageFormat)), ImageFormat(found).to_string()),
                _ => (one_of(low..=high), found.to_string()),
            };
            return Err(fault!(
                DECLARATION, inst.at(word), vuid vuid, "`{name}` of {subject} must be {needed}, not `{found}`"
            ));
        }
    }
    Ok(())
}

pub(super) fn image(cx: &Context, inst: Inst) -> Check {
    let Some(image) = cx.image(inst.id(word::RESULT_WITHOUT_TYPE)) else { return Ok(()) };
    sampled_type(cx, inst, &image)?;
    within(cx, inst, ANY_IMAGE, "an image")?;
    match image.dim {
        Dim::SubpassData => within(cx, inst, SUBPASS_INPUT, "a subpass input")?,
        Dim::TileImageDataEXT => within(cx, inst, TILE_IMAGE, "a tile image")?,
        _ => ensure!(
            !(image.multisampled && image.sampled == Some(false)) || cx.has(Capability::StorageImageMultisample),
            CAPABILITY,
            inst.at(MS),
            "a multisampled storage image needs the capability `StorageImageMultisample`"
        ),
    }
    if cx.is_opencl() {
        if !matches!(image.dim, Dim::Dim1D | Dim::Dim2D) {
            within(cx, inst, &[(ARRAYED, 0, 0, None)], "an OpenCL image that is not `1D` or `2D`")?;
        }
        within(cx, inst, &[(MS, 0, 0, None), (SAMPLED, 0, 0, None)], "an OpenCL image")?;
        ensure!(image.access.is_some(), DECLARATION, inst, "an OpenCL image must have an access qualifier");
    } else if cx.is_vulkan() {
        within(cx, inst, &[(SAMPLED, 1, 2, Some(4657))], "a Vulkan image")?;
        if image.dim == Dim::SubpassData {
            within(cx, inst, &[(ARRAYED, 0, 0, Some(6214))], "a Vulkan subpass input")?;
        }
        ensure!(image.dim != Dim::Rect, DECLARATION, inst.at(DIM), vuid 9638, "Vulkan has no `Rect` images");
        let ty = cx.ty(image.sampled_type);
        let format = image.format;
        let agrees = |(scalar, width)| (scalar == Scalar::Float, width) == (ty.is(FLOAT), ty.width);
        ensure!(
            format_scalar(format).is_none_or(agrees),
            FORMAT, inst.at(IMAGE_FORMAT), vuid 4965, "the components of the format `{format}` are not read as {ty}"
        );
    }
    Ok(())
}

fn sampled_type(cx: &Context, inst: Inst, image: &ImageType) -> Check {
    let ty = cx.ty(image.sampled_type);
    let is_void = ty.op == Op::TypeVoid;
    let (fits, needed, vuid) = if cx.is_vulkan() {
        (ty.is(NUMBER.bits(32)) || ty.is(INT.bits(64)), "a 32-bit float or a 32- or 64-bit integer", Some(4656))
    } else if cx.is_opencl() {
        (is_void && image.dim != Dim::TileImageDataEXT, "void in OpenCL", None)
    } else if image.dim == Dim::TileImageDataEXT {
        (ty.is(NUMBER), "an integer or a float in a tile image", None)
    } else {
        (is_void || ty.is(NUMBER), "void, an integer or a float", None)
    };
    if fits {
        Ok(())
    } else {
        Err(cx.wrong_type(&SAMPLED_TYPE, inst, word::TypeImage::SAMPLED_TYPE, needed).vuid(vuid))
    }
}

/// The kind and width of scalar that a shader sees in an image of a known `format`.
pub(super) fn format_scalar(format: ImageFormat) -> Option<(Scalar, u32)> {
    // The specification numbers the float formats first, then the signed, then the unsigned.
    Some(match format {
        ImageFormat::Unknown => return None,
        ImageFormat::R64i => (Scalar::Signed, 64),
        ImageFormat::R64ui => (Scalar::Unsigned, 64),
        _ if format < ImageFormat::Rgba32i => (Scalar::Float, 32),
        _ if format < ImageFormat::Rgba32ui => (Scalar::Signed, 32),
        _ => (Scalar::Unsigned, 32),
    })
}

pub(super) fn sampled_image(cx: &Context, inst: Inst) -> Check {
    let ty = part(cx, inst, word::TypeSampledImage::IMAGE_TYPE, |ty| ty.op == Op::TypeImage, "an image")?;
    let Some(image) = cx.image(ty.id) else { return Ok(()) };
    ensure!(
        image.sampled != Some(false),
        SAMPLED_IMAGE, inst.at(word::TypeSampledImage::IMAGE_TYPE), vuid 4657,
            "{} is a storage image, so it cannot have a sampler", ty.id
    );
    let is_allowed = image.dim != Dim::Buffer || cx.version < Version::V1_6;
    ensure!(
        is_allowed,
        SAMPLED_IMAGE,
        inst.at(word::TypeSampledImage::IMAGE_TYPE),
        "from SPIR-V 1.6, a `Buffer` image cannot have a sampler"
    );
    Ok(())
}
