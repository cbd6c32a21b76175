//! What happens around each call: no panic leaves it, a failure is reported, and floats follow IEEE 754.

use crate::failure::{Failure, Result};
use crate::reports;
use ash::vk;
use spirvkit_journal::rules;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `job`, and turns a panic into a failure.
pub(crate) fn caught<T>(job: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(job)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<&str>().copied().or(panic.downcast_ref::<String>().map(String::as_str));
        let message = format!("the driver has panicked: {}", text.unwrap_or("no message"));
        Err(Failure::new(vk::Result::ERROR_UNKNOWN, &rules::INTERNAL, message))
    })
}

fn call<T>(command: &'static str, job: impl FnOnce() -> Result<T>) -> std::result::Result<T, vk::Result> {
    let _floats = floats::Standard::enter();
    caught(job)
        .map_err(|failure| catch_unwind(|| reports::failure(command, failure)).unwrap_or(vk::Result::ERROR_UNKNOWN))
}

/// Carries out a command that returns a `VkResult`.
pub(crate) fn status(command: &'static str, job: impl FnOnce() -> Result) -> vk::Result {
    call(command, job).err().unwrap_or(vk::Result::SUCCESS)
}

/// Carries out any other command. If it fails, its answer is zero or null.
pub(crate) fn answer<T: Default>(command: &'static str, job: impl FnOnce() -> Result<T>) -> T {
    call(command, job).unwrap_or_default()
}

/// Has `reports::finish` called when the process exits.
pub(crate) fn at_exit() {
    extern "C" fn finish() {
        _ = catch_unwind(reports::finish);
    }
    // SAFETY: The C library also runs the handler, and forgets it, if the driver is unloaded before that.
    unsafe { libc::atexit(finish) };
}

/// Numerical libraries switch their threads to flushing denormals, and shaders run on those threads.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod floats {
    use std::arch::asm;

    /// The control bits of IEEE 754's defaults, which Rust assumes, and the bits that are only a status.
    #[cfg(target_arch = "x86_64")]
    const BITS: (u64, u64) = (0x1f80, 0x3f);
    #[cfg(target_arch = "aarch64")]
    const BITS: (u64, u64) = (0, 0);

    fn read() -> u64 {
        let mut control = 0u64;
        // SAFETY: It only copies the control register to the variable.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!("stmxcsr [{}]", in(reg) &raw mut control, options(nostack, preserves_flags));
            #[cfg(target_arch = "aarch64")]
            asm!("mrs {}, fpcr", inout(reg) control, options(nostack, preserves_flags));
        }
        control
    }

    fn write(control: u64) {
        // SAFETY: It is either the state that Rust assumes, or the caller's own just before the call returns.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            asm!("ldmxcsr [{}]", in(reg) &raw const control, options(nostack));
            #[cfg(target_arch = "aarch64")]
            asm!("msr fpcr, {}", in(reg) control, options(nostack));
        }
    }

    /// Holds the caller's state, if that was another, and puts it back when it is dropped.
    pub(super) struct Standard(Option<u64>);

    impl Standard {
        pub(super) fn enter() -> Self {
            let (standard, status) = BITS;
            Self(Some(read()).filter(|control| control & !status != standard).inspect(|_| write(standard)))
        }
    }

    impl Drop for Standard {
        fn drop(&mut self) {
            self.0.into_iter().for_each(write);
        }
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod floats {
    pub(super) struct Standard;

    impl Standard {
        pub(super) fn enter() -> Self {
            Self
        }
    }
}
