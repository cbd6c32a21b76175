//! Pointers to texels, for atomic operations.

use super::{ARGUMENT, COORDINATE, IMAGE, Subject};
use crate::prelude::*;

rules! {
    /// A texel pointer is into the `Image` storage class and points to the image's `Sampled Type`. Its `Sample` is a
    /// constant 0 unless the image is multisampled.
    POINTER = "image.texel-pointer", fix "Declare the result as `OpTypePointer Image` of the sampled type.";
    /// In Vulkan, a texel pointer needs an image of format `R32i`, `R32ui`, `R32f`, `R64i` or `R64ui`; or, with
    /// `AtomicFloat16VectorNV`, `Rg16f` or `Rgba16f`.
    ATOMIC_FORMAT = "image.atomic-format", fix "Give the image a one-component format.", vuids [4658, 11416];
}

pub(super) fn pointer(cx: &Context, inst: Inst) -> Check {
    let result = cx.pointer_into(&POINTER, inst, RESULT_TYPE, &[StorageClass::Image])?;
    let is_typed = inst.op() == Op::ImageTexelPointer;
    let (word, kind) = if is_typed {
        (word::ImageTexelPointer::IMAGE, Op::TypePointer)
    } else {
        (word::UntypedImageTexelPointerEXT::IMAGE, Op::TypeUntypedPointerKHR)
    };
    let variable = cx.need(&IMAGE, inst, word, Declared(kind))?;
    let ty = cx.ty(if is_typed { variable.element } else { inst.id(word::UntypedImageTexelPointerEXT::IMAGE_TYPE) });
    let image = Subject::of_type(cx, inst, word, ty, Op::TypeImage).ok_or_else(|| {
        cx.wrong_type(
            &IMAGE,
            inst,
            word::ImageTexelPointer::IMAGE,
            if is_typed { "a pointer to an image" } else { "an image" },
        )
    })?;
    let half_vector = half_vector(&image);
    if result.op == Op::TypePointer {
        let is_vector = half_vector.is_some_and(|vector| cx.ty(result.element).is(vector));
        if result.element != image.sampled_type && !(is_vector && cx.ty(image.sampled_type).is(FLOAT)) {
            let needed = format!("a pointer to {}", cx.ty(image.sampled_type));
            return Err(image.explain(cx.wrong_type(&POINTER, inst, RESULT_TYPE, needed)));
        }
    }
    image.lacks_dim(&[Dim::SubpassData, Dim::TileImageDataEXT])?;
    if is_typed {
        exact_coordinate(&image)?;
    } else {
        image.coordinate(INT, image.coordinate_size())?;
    }
    cx.expect(&ARGUMENT, inst, word + 2, INT)?;
    let is_first_sample = cx.constant_u64(inst.id(word + 2)) == Some(0);
    ensure!(
        image.multisampled || is_first_sample,
        POINTER,
        inst.at(word + 2),
        "`Sample` must be a constant 0, as the image is not multisampled"
    );
    use ImageFormat as F;
    let format = image.format;
    if cx.is_vulkan() && !matches!(format, F::R32i | F::R32ui | F::R32f | F::R64i | F::R64ui) && half_vector.is_none() {
        let fault =
            fault!(ATOMIC_FORMAT, inst.at(word), "in Vulkan, an image of format `{format}` has no texel pointers");
        return Err(image.explain(fault.vuid(if is_typed { 4658 } else { 11416 })));
    }
    Ok(())
}

/// The vector of 16-bit floats as which a whole texel can be updated atomically, if it can.
fn half_vector(image: &Subject) -> Option<TypePattern> {
    let count = match image.format {
        ImageFormat::Rg16f => 2,
        ImageFormat::Rgba16f => 4,
        _ => return None,
    };
    image.cx.has(Capability::AtomicFloat16VectorNV).then_some(FLOAT.bits(16).vector_of(count))
}

fn exact_coordinate(image: &Subject) -> Check {
    if image.arrayed {
        image.has_dim(&[Dim::Dim1D, Dim::Dim2D, Dim::Cube])?;
    }
    let size = image.texel_coordinate_size();
    let found = image.coordinate(INT, size)?.count;
    let place = image.inst.at(word::ImageTexelPointer::COORDINATE);
    ensure!(found == size, COORDINATE, place, "the coordinate has {found} components, but must have exactly {size}");
    Ok(())
}
