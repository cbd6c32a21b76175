//! Vulkan's enumerations and small structs as the device has them.

use crate::failure::{Failure, Result};
use ash::vk;
use spirvkit_device::Aspect;
use spirvkit_device::state::Rect;
use spirvkit_exec::{CompareOp, TexelFormat};
use std::fmt::Debug;
use std::ops::Range;

/// The item of `all` that stands at the position `number`, which is that of `value` in Vulkan.
pub(crate) fn nth<T: Copy>(all: &[T], number: impl TryInto<usize>, value: impl Debug) -> Result<T> {
    let found = number.try_into().ok().and_then(|index| all.get(index)).copied();
    found.ok_or_else(|| {
        let kind = std::any::type_name_of_val(&value).rsplit("::").next().unwrap_or_default();
        Failure::unsupported(format_args!("the `Vk{kind}` {value:?}"))
    })
}

/// Converts an enumerant of Vulkan to the device's type that lists its variants in the same order.
macro_rules! numbered {
    ($ty:ty, $value:expr) => {
        $crate::convert::nth(<$ty>::ALL, $value.as_raw(), $value)
    };
}
pub(crate) use numbered;

pub(crate) fn compare_op(op: vk::CompareOp) -> Result<CompareOp> {
    use CompareOp::*;
    nth(&[Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always], op.as_raw(), op)
}

pub(crate) fn format(format: vk::Format) -> Result<TexelFormat> {
    TexelFormat::from_number(format.as_raw() as u32).ok_or_else(|| {
        Failure::unsupported(format_args!("the format {format:?}")).with_code(vk::Result::ERROR_FORMAT_NOT_SUPPORTED)
    })
}

/// Each plane in a mask.
pub(crate) fn aspects(mask: vk::ImageAspectFlags) -> impl Iterator<Item = Aspect> {
    use vk::ImageAspectFlags as A;
    let all = [(A::COLOR, Aspect::First), (A::DEPTH, Aspect::Depth), (A::STENCIL, Aspect::Stencil)];
    all.into_iter().filter(move |&(bit, _)| mask.contains(bit)).map(|(_, aspect)| aspect)
}

/// Levels or layers. The count that means "all that remain" reaches past any image.
pub(crate) fn span(first: u32, count: u32) -> Range<u32> {
    first..first.saturating_add(count)
}

pub(crate) fn rect(vk::Rect2D { offset, extent }: vk::Rect2D) -> Rect {
    Rect { offset: [offset.x, offset.y], size: [extent.width, extent.height] }
}

pub(crate) fn extent(vk::Extent3D { width, height, depth }: vk::Extent3D) -> [u32; 3] {
    [width, height, depth]
}

pub(crate) fn offset(vk::Offset3D { x, y, z }: vk::Offset3D) -> [i32; 3] {
    [x, y, z]
}

/// A name in a struct of results, cut to leave room for its zero.
pub(crate) fn characters<const N: usize>(text: &str) -> [std::ffi::c_char; N] {
    let end = (0..N).rfind(|&end| text.is_char_boundary(end)).unwrap_or(0);
    std::array::from_fn(|index| text.as_bytes()[..end].get(index).map_or(0, |&byte| byte as _))
}
