//! The variables of `SPV_EXT_shader_tile_image` and `SPV_QCOM_tile_shading`.

use super::variables::Variable;
use crate::prelude::*;

rules! {
    /// A `TileImageEXT` variable holds `TileImageDataEXT` images. A `TileAttachmentQCOM` variable has a set and a
    /// binding and no `Component`, and its image is 2D, is either sampled or storage, and is never queried.
    TILE = "variable.tile", fix "Declare the variable as the tile extension describes.",
        vuids [8724, 10693, 10694, 10695, 10696, 10697];
}

#[cold]
pub(super) fn attachment(cx: &Context, &Variable { inst, id, data, .. }: &Variable) -> Check {
    let wrong = |vuid: u32, problem| fault!(TILE, inst, vuid vuid, "the tile attachment {id} {problem}");
    if data.op == Op::TypeImage {
        let image = cx.def(data.id);
        if Dim(image.word(word::TypeImage::DIM)) != Dim::Dim2D {
            return Err(wrong(10693, "is not a 2D image")
                .related(image.at(word::TypeImage::DIM), "its dimension is given here"));
        }
        if !matches!(image.word(word::TypeImage::SAMPLED), 1 | 2) {
            return Err(wrong(10694, "must have `Sampled` 1 or 2")
                .related(image.at(word::TypeImage::SAMPLED), "`Sampled` is given here"));
        }
        let loads = cx.users(id).filter(|(user, _)| user.op() == Op::Load);
        let is_query = |op| (Op::ImageQueryFormat..=Op::ImageQuerySamples).contains(&op);
        if let Some((query, _)) =
            loads.flat_map(|(load, _)| cx.users(load.id(word::RESULT))).find(|used| is_query(used.0.op()))
        {
            return Err(wrong(10697, "cannot be queried").related(query, "it is queried here"));
        }
    }
    let decorations = cx.decorations(id);
    if !decorations.has(Decoration::DescriptorSet) || !decorations.has(Decoration::Binding) {
        return Err(wrong(10695, "needs both `DescriptorSet` and `Binding`"));
    }
    decorations.find(Decoration::Component).map_or(Ok(()), |component| {
        Err(wrong(10696, "cannot have a `Component`").related(cx.inst(component.inst), "it is decorated here"))
    })
}

#[cold]
pub(super) fn image(cx: &Context, &Variable { inst, id, data, .. }: &Variable) -> Check {
    let image = cx.def(cx.contents(data.id).innermost);
    let is_tile = image.op() == Op::TypeImage && Dim(image.word(word::TypeImage::DIM)) == Dim::TileImageDataEXT;
    let is_met = is_tile || inst.op() != Op::Variable;
    ensure!(is_met, TILE, inst, vuid 8724, "{id} must hold `TileImageDataEXT` images, not {data}");
    Ok(())
}
