//! What makes a short run cheaper on Linux, where starting and page faults take longer than the work does.
#![allow(unsafe_code, reason = "an entry point, and three calls into the C library that touch no memory of ours")]

use std::ffi::c_int;

/// Stands in for Rust's own start, which reads `/proc/self/maps` so that it could name a stack overflow.
// SAFETY: the crate is `no_main`, so nothing else has this name.
#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // SAFETY: this installs no handler. As in any Rust program, writing to a closed pipe becomes an error.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    std::process::exit(crate::run().into())
}

const HUGE_PAGE: usize = 2 << 20;
/// Just under the largest block that glibc can be told to take from its heap rather than map apart.
const RESERVED: usize = 30 << 20;
/// Below this, clearing one huge page costs more than the faults that it saves.
const SMALLEST_INPUT: u64 = 64 << 10;

/// Asks for huge pages for an input of this many bytes, and a job that takes about `times` as much memory. Linux
/// usually gives them only on request, and glibc's allocator does not ask.
pub(crate) fn prepare_heap(input_bytes: u64, times: u64) {
    static ONCE: std::sync::Once = std::sync::Once::new();
    if input_bytes >= SMALLEST_INPUT {
        // A page that the job would hardly use costs more than it saves: milliseconds, in a virtual machine.
        let pages = input_bytes.saturating_mul(times) / HUGE_PAGE as u64;
        ONCE.call_once(|| advise(pages.clamp(1, (RESERVED / HUGE_PAGE - 1) as u64) as usize));
    }
}

fn advise(pages: usize) {
    for parameter in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        // SAFETY: this only sets a threshold, and no other thread is running while a command reads its one input.
        unsafe { libc::mallopt(parameter, (RESERVED + HUGE_PAGE) as c_int) };
    }
    let mut block = Vec::<u8>::with_capacity(RESERVED);
    let unaligned = HUGE_PAGE - block.as_ptr().addr() % HUGE_PAGE;
    let aligned = &mut block.spare_capacity_mut()[unaligned..][..pages * HUGE_PAGE];
    // SAFETY: the range is within `block`, and the advice changes how it is backed, not what it holds.
    unsafe { libc::madvise(aligned.as_mut_ptr().cast(), aligned.len(), libc::MADV_HUGEPAGE) };
    // Keeping the unaligned part, untouched, makes the next allocations start in the advised one.
    block.shrink_to(unaligned);
    block.leak();
}
