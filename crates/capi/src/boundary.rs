//! How memory and failures cross between C and Rust.

use crate::consumer::Consumer;
use crate::diagnostic::{OwnedDiagnostic, diagnostic_of};
use spirvkit::MAX_MODULE_BYTES;
use spirvkit::compatibility::{Failure, ResultCode};
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Where the caller wants a result. It need not be initialised.
pub(crate) type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// Where the caller wants a diagnostic.
pub(crate) type DiagnosticOut<'a> = Out<'a, Option<Box<OwnedDiagnostic>>>;

/// A struct that C sees, followed by the memory that it points to. C may change the struct, and it is still freed.
#[repr(C)]
pub(crate) struct Owned<View, Item> {
    view: View,
    items: Vec<Item>,
}

impl<View, Item> Owned<View, Item> {
    /// `view` is given the address of the first item.
    pub(crate) fn new(mut items: Vec<Item>, view: impl FnOnce(*mut Item) -> View) -> Box<Self> {
        Box::new(Self { view: view(items.as_mut_ptr()), items })
    }
}

/// Runs the body of a function that has a result code. A panic is an internal error. The message of a failure goes to
/// the diagnostic if the caller wants one, and otherwise to the consumer.
pub(crate) fn call(
    consumer: Option<&Consumer>,
    out: DiagnosticOut<'_>,
    body: impl FnOnce() -> Result<(), Failure>,
) -> ResultCode {
    let outcome = catch_unwind(AssertUnwindSafe(body));
    let failure = outcome.unwrap_or_else(|_| Err(Failure::new(ResultCode::INTERNAL, "a bug in spirvkit"))).err();
    match (out, consumer.zip(failure.as_ref())) {
        (Some(out), _) => _ = out.write(failure.as_ref().and_then(diagnostic_of)),
        (None, Some((consumer, failure))) => consumer.report(failure),
        (None, None) => {}
    }
    failure.map_or(ResultCode::SUCCESS, |failure| failure.code)
}

/// What the pointer argument `name` points to.
pub(crate) fn required<T>(pointer: Option<T>, name: &str) -> Result<T, Failure> {
    pointer.ok_or_else(|| Failure::new(ResultCode::INVALID_POINTER, format!("`{name}` is null")))
}

/// The bytes of `count` items, or none at a null pointer. A count past the limit on inputs, such as the -1 of a failed
/// `ftell`, is refused with `code` before anything is read.
///
/// # Safety
///
/// `start` is null, or points to that many items, which stay unchanged for `'a`. It need not be aligned.
pub(crate) unsafe fn bytes_of<'a, T>(start: *const T, count: usize, code: ResultCode) -> Result<&'a [u8], Failure> {
    let most = MAX_MODULE_BYTES / size_of::<T>();
    if count > most {
        return Err(Failure::new(code, format!("the input's length is given as {count}, and the limit is {most}")));
    }
    // SAFETY: the caller's promise.
    Ok(if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), count * size_of::<T>()) } })
}

/// `count` items, or none at a null pointer.
///
/// # Safety
///
/// `start` is null, or points to that many aligned items, which stay unchanged for `'a`.
pub(crate) unsafe fn items_of<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, count) } }
}

/// The bytes of a string, or none at a null pointer.
///
/// # Safety
///
/// `string` is null, or ends with a zero byte and stays unchanged for `'a`.
pub(crate) unsafe fn string_at<'a>(string: *const c_char) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if string.is_null() { &[] } else { unsafe { CStr::from_ptr(string) }.to_bytes() }
}

/// One of our own texts, none of which holds a zero byte.
pub(crate) fn c_string(text: impl Into<Vec<u8>>) -> CString {
    CString::new(text).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_internal_error_with_a_diagnostic() {
        let mut diagnostic = MaybeUninit::new(None);
        assert_eq!(call(None, Some(&mut diagnostic), || panic!("on purpose")), ResultCode::INTERNAL);
        // SAFETY: it was initialised above.
        assert!(unsafe { diagnostic.assume_init() }.is_some());
    }
}
