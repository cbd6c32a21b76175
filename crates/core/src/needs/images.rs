//! The capabilities for declaring images, and for reading and writing storage images.

use super::AnyOf;
use crate::grammar::{AccessQualifier, Capability as C, Dim, ImageFormat, Op};
use crate::{ImageType, Module};

/// A capability that an image needs, and what about the image needs it.
///
/// See the [example of `needs`](crate::needs).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageNeed {
    /// The capabilities of which one is needed.
    pub any_of: AnyOf,
    /// What needs it, as in "a `1D` storage image".
    pub subject: &'static str,
    /// Whether only Vulkan demands it.
    pub is_only_in_vulkan: bool,
}

fn need(applies: bool, any_of: AnyOf, subject: &'static str) -> Option<ImageNeed> {
    applies.then_some(ImageNeed { any_of, subject, is_only_in_vulkan: false })
}

fn for_shape_of_storage_image(image: &ImageType) -> impl Iterator<Item = ImageNeed> + use<> {
    let for_dim = match image.dim {
        Dim::Dim1D => need(true, &[C::Image1D], "a `1D` storage image"),
        Dim::Rect => need(true, &[C::ImageRect], "a `Rect` storage image"),
        Dim::Buffer => need(true, &[C::ImageBuffer], "a `Buffer` storage image"),
        Dim::Cube => need(image.arrayed, &[C::ImageCubeArray], "an arrayed `Cube` storage image"),
        _ => None,
    };
    let for_samples =
        need(image.multisampled && image.arrayed, &[C::ImageMSArray], "an arrayed, multisampled storage image");
    for_dim.into_iter().chain(for_samples)
}

/// What `op`, which is `OpImageRead`, `OpImageSparseRead` or `OpImageWrite`, needs to access `image`.
pub fn to_access_storage_image(op: Op, image: &ImageType) -> impl Iterator<Item = ImageNeed> + use<> {
    let has_no_format = image.format == ImageFormat::Unknown && image.dim != Dim::SubpassData;
    let for_format = match op {
        Op::ImageWrite => {
            need(has_no_format, &[C::StorageImageWriteWithoutFormat], "writing an image of `Unknown` format")
        }
        _ => need(has_no_format, &[C::StorageImageReadWithoutFormat], "reading an image of `Unknown` format"),
    };
    // A kernel's image does not say whether it is for storage, and has none of these needs.
    let is_storage = image.sampled.is_some();
    let for_shape = for_shape_of_storage_image(image).filter(move |_| is_storage);
    for_shape.chain(for_format.map(|need| ImageNeed { is_only_in_vulkan: true, ..need }))
}

/// What the declaration of `image` needs.
pub fn to_declare_image(module: &Module<'_>, image: &ImageType) -> impl Iterator<Item = ImageNeed> + use<> {
    let is_storage = image.sampled == Some(false) && !matches!(image.dim, Dim::SubpassData | Dim::TileImageDataEXT);
    let texel = module.ty(image.sampled_type);
    let others = [
        need(is_storage && image.multisampled, &[C::StorageImageMultisample], "a multisampled storage image"),
        need(image.dim == Dim::Cube && image.arrayed, &[C::SampledCubeArray], "an arrayed `Cube` image"),
        need(texel.op == Op::TypeInt && texel.width == 64, &[C::Int64ImageEXT], "an image of 64-bit integers"),
        need(image.access.is_some(), &[C::ImageBasic], "an image with an access qualifier"),
        need(image.access == Some(AccessQualifier::ReadWrite), &[C::ImageReadWrite], "a `ReadWrite` image"),
    ];
    for_shape_of_storage_image(image).filter(move |_| is_storage).chain(others.into_iter().flatten())
}
