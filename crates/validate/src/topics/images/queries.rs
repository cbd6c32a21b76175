//! The instructions that ask about an image.

use super::{ARGUMENT, MIPMAPPED, Subject};
use crate::prelude::*;
use crate::topics::derivatives;

/// Checks that the image has levels of detail to ask about.
fn has_levels(image: &Subject) -> Check {
    image.has_dim(MIPMAPPED)?;
    if image.cx.is_vulkan() { image.is_for_sampling().map_err(|fault| fault.vuid(4659)) } else { Ok(()) }
}

pub(super) fn size(cx: &Context, inst: Inst) -> Check {
    cx.signature(&ARGUMENT, inst, Is(INT.or_vector()), word::ImageQuerySizeLod::LEVEL_OF_DETAIL, &[Is(INT32)])?;
    let image = Subject::at(cx, inst, word::ImageQuerySizeLod::IMAGE, Op::TypeImage)?;
    if inst.op() == Op::ImageQuerySizeLod {
        image.is_single_sampled()?;
        has_levels(&image)?;
    } else {
        image.lacks_dim(&[Dim::SubpassData, Dim::TileImageDataEXT])?;
        let has_levels = MIPMAPPED.contains(&image.dim) && !image.multisampled && image.sampled == Some(true);
        let single_level = image.must_be(!has_levels, "an image without levels of detail");
        single_level.map_err(|fault| fault.help("use `OpImageQuerySizeLod`"))?;
    }
    match image.size_components() {
        count if count == cx.ty(inst.id(RESULT_TYPE)).count => Ok(()),
        1 => Err(image.explain(cx.wrong_type(&ARGUMENT, inst, RESULT_TYPE, INT))),
        count => Err(image.explain(cx.wrong_type(&ARGUMENT, inst, RESULT_TYPE, INT.vector_of(count)))),
    }
}

pub(super) fn property(cx: &Context, inst: Inst) -> Check {
    cx.expect(&ARGUMENT, inst, RESULT_TYPE, INT)?;
    let image = Subject::at(cx, inst, word::ImageQueryFormat::IMAGE, Op::TypeImage)?;
    match inst.op() {
        Op::ImageQueryLevels => has_levels(&image),
        Op::ImageQuerySamples => {
            image.must_be(image.dim == Dim::Dim2D && image.multisampled, "a multisampled `2D` image")
        }
        _ => image.lacks_dim(&[Dim::TileImageDataEXT]),
    }
}

pub(super) fn level_of_detail(cx: &Context, inst: Inst) -> Check {
    derivatives::are_available(cx, inst);
    cx.expect(&ARGUMENT, inst, RESULT_TYPE, FLOAT.vector_of(2))?;
    let image = Subject::at(cx, inst, word::ImageQueryLod::SAMPLED_IMAGE, Op::TypeSampledImage)?;
    image.has_dim(MIPMAPPED)?;
    image.coordinate(FLOAT, image.plane_size()).map(drop)
}
