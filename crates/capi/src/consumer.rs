//! The callbacks that hear messages.

use crate::boundary::c_string;
use spirvkit::compatibility::{Failure, Position};
use std::ffi::{c_char, c_void};

// `spv_message_level_t`
const ERROR: u32 = 2;
const INFO: u32 = 4;

/// `spv_message_consumer`
pub(crate) type PlainCallback = extern "C" fn(u32, *const c_char, &Position, *const c_char);

/// `spirvkit_consumer` of `cpp/bridge.hpp`. Whoever makes one promises that its functions suit its state.
#[repr(C)]
pub(crate) struct Consumer {
    hear: Option<extern "C" fn(*mut c_void, u32, *const c_char, &Position, *const c_char)>,
    destroy: Option<extern "C" fn(*mut c_void)>,
    state: *mut c_void,
}

impl Consumer {
    /// One that hears nothing.
    pub(crate) const NONE: Self = Self { hear: None, destroy: None, state: std::ptr::null_mut() };

    pub(crate) fn of(callback: PlainCallback) -> Self {
        extern "C" fn hear(state: *mut c_void, level: u32, source: *const c_char, at: &Position, text: *const c_char) {
            // SAFETY: `of` has made the state from such a function.
            let callback = unsafe { std::mem::transmute::<*mut c_void, PlainCallback>(state) };
            callback(level, source, at, text);
        }
        Self { hear: Some(hear), destroy: None, state: callback as *mut c_void }
    }

    pub(crate) fn is_listening(&self) -> bool {
        self.hear.is_some()
    }

    pub(crate) fn report(&self, failure: &Failure) {
        self.tell(ERROR, &failure.position, &failure.message);
    }

    pub(crate) fn inform(&self, text: &str) {
        self.tell(INFO, &Position::default(), text);
    }

    fn tell(&self, level: u32, position: &Position, text: &str) {
        if let Some(hear) = self.hear.filter(|_| !text.is_empty()) {
            hear(self.state, level, c"input".as_ptr(), position, c_string(text).as_ptr());
        }
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        if let Some(destroy) = self.destroy {
            destroy(self.state);
        }
    }
}
