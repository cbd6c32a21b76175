//! Backs the start of the heap with huge pages.
//!
//! On a large module a command spends more time taking page faults than working. Linux usually gives huge pages only
//! on request, and glibc's allocator does not ask.
#![allow(unsafe_code, reason = "two calls into the C library that only give advice")]

const HUGE_PAGE: usize = 2 << 20;
/// Just under the largest block that glibc can be told to take from its heap rather than map apart.
const ADVISED: usize = 30 << 20;
/// Below this, clearing one huge page costs more than the faults that it saves.
const SMALLEST_INPUT: u64 = 64 << 10;

/// Gets the heap ready for working on an input of this many bytes.
pub(crate) fn prepare_for(input_bytes: u64) {
    static ONCE: std::sync::Once = std::sync::Once::new();
    if input_bytes >= SMALLEST_INPUT {
        ONCE.call_once(advise);
    }
}

fn advise() {
    for parameter in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
        // SAFETY: this only sets a threshold, and no other thread is running while a command reads its one input.
        unsafe { libc::mallopt(parameter, (ADVISED + HUGE_PAGE) as libc::c_int) };
    }
    let mut block = Vec::<u8>::with_capacity(ADVISED);
    let unaligned = HUGE_PAGE - block.as_ptr().addr() % HUGE_PAGE;
    let aligned = &mut block.spare_capacity_mut()[unaligned..][..ADVISED - HUGE_PAGE];
    // SAFETY: the range is within `block`, and the advice changes how it is backed, not what it holds.
    unsafe { libc::madvise(aligned.as_mut_ptr().cast(), aligned.len(), libc::MADV_HUGEPAGE) };
    // Keeping the unaligned part, untouched, makes the next allocations start in the advised one.
    block.shrink_to(unaligned);
    block.leak();
}
