//! The C interface, behind safe wrappers. No code outside this module and the generated files follows a raw pointer.
//!
//! | Module | Job |
//! |---|---|
//! | this one | Inputs: [`Given`] structs, slices and strings |
//! | `output` | Results: single values, lists and chains |
//! | `conditional` | The pointers and unions that are valid only under some condition |
//! | `untyped` | The commands whose data the registry does not describe |
//! | `boundary` | What happens around each call, and at exit |
//! | `loader` | The exported functions, and the look-up of entry points |

mod boundary;
mod conditional;
pub(crate) mod loader;
mod output;
pub(crate) mod untyped;

pub(crate) use boundary::{answer, at_exit, caught, status};
pub(crate) use conditional::{GeometryData, clear_colour, clear_depth_and_stencil, device_address};
pub(crate) use output::{Listing, Output, Room, put, room};

use crate::failure::{Failure, Result};
use ash::vk::{self, TaggedStructure};
use std::ffi::{CStr, c_char, c_void};
use std::ops::Deref;

/// A struct that the program has given to the running call. Its pointers are as the specification demands.
///
/// Only unsafe code can make a reference to one, so its methods can follow those pointers safely.
#[repr(transparent)]
pub(crate) struct Given<T>(T);

impl<T> Deref for Given<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Given<T> {
    /// # Safety
    ///
    /// The pointers in `value` are as the specification demands, for as long as it is borrowed.
    pub(crate) unsafe fn new(value: &T) -> &Self {
        // SAFETY: `Given` is transparent.
        unsafe { &*std::ptr::from_ref(value).cast() }
    }
}

impl<T: TaggedStructure> Given<T> {
    /// The struct of the type `U` in its `pNext` chain.
    pub(crate) fn next<U: TaggedStructure>(&self) -> Option<&Given<U>> {
        // SAFETY: A tagged struct starts with the header, and so does each struct in its chain.
        let mut chain = unsafe { links(std::ptr::from_ref(self).cast_mut().cast()) }.skip(1);
        // SAFETY: The tag says that the struct is a `U`, and what `self` promises holds for its chain.
        chain.find(|&(tag, _)| tag == U::STRUCTURE_TYPE).map(|(_, link)| unsafe { &*link.cast() })
    }
}

/// The tag and the address of `first`, and of each struct in its chain.
///
/// # Safety
///
/// `first` is null or starts a well-formed chain, which lasts as long as the iterator.
unsafe fn links(
    first: *mut vk::BaseOutStructure,
) -> impl Iterator<Item = (vk::StructureType, *mut vk::BaseOutStructure)> {
    let mut next = first;
    std::iter::from_fn(move || {
        let link = Some(next).filter(|link| !link.is_null())?;
        // SAFETY: The caller vouches for each link.
        let header = unsafe { link.read() };
        next = header.p_next;
        Some((header.s_type, link))
    })
}

/// What a pointer points to, which may not be null.
pub(crate) fn required<T>(value: Option<T>) -> Result<T> {
    value.ok_or_else(|| Failure::invalid("a pointer that must be given is null"))
}

/// # Safety
///
/// `pointer` is null, or points to a struct that is as the specification demands and lasts for `'a`.
pub(crate) unsafe fn given<'a, T>(pointer: *const T) -> Option<&'a Given<T>> {
    // SAFETY: `Given` is transparent, and the caller vouches for the rest.
    unsafe { pointer.cast::<Given<T>>().as_ref() }
}

/// An array, which is empty if `pointer` is null.
///
/// # Safety
///
/// Unless it is null or `count` is zero, `pointer` points to `count` elements that last for `'a`.
pub(crate) unsafe fn slice<'a, T>(pointer: *const T, count: impl TryInto<usize>) -> &'a [T] {
    match count.try_into() {
        // SAFETY: The caller vouches for it.
        Ok(count @ 1..) if !pointer.is_null() => unsafe { std::slice::from_raw_parts(pointer, count) },
        _ => &[],
    }
}

/// # Safety
///
/// As for [`slice()`] and [`given`].
pub(crate) unsafe fn given_slice<'a, T>(pointer: *const T, count: impl TryInto<usize>) -> &'a [Given<T>] {
    // SAFETY: `Given` is transparent, and the caller vouches for the rest.
    unsafe { slice(pointer.cast(), count) }
}

/// # Safety
///
/// As for [`slice()`].
pub(crate) unsafe fn bytes<'a>(pointer: *const c_void, count: impl TryInto<usize>) -> &'a [u8] {
    // SAFETY: The caller vouches for it.
    unsafe { slice(pointer.cast(), count) }
}

/// A string, which is empty if `pointer` is null.
///
/// # Safety
///
/// Unless it is null, `pointer` points to a string that ends with a zero and lasts for `'a`.
pub(crate) unsafe fn text<'a>(pointer: *const c_char) -> &'a CStr {
    // SAFETY: The caller vouches for it.
    if pointer.is_null() { c"" } else { unsafe { CStr::from_ptr(pointer) } }
}

/// # Safety
///
/// As for [`slice()`], and for each element as for [`text`].
pub(crate) unsafe fn strings<'a>(pointer: *const *const c_char, count: u32) -> Vec<&'a CStr> {
    // SAFETY: The caller vouches for both.
    unsafe { slice(pointer, count).iter().map(|&string| text(string)).collect() }
}
