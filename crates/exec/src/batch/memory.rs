//! The memory that a batch can reach: numbered regions, each checked against its own length.

use super::{Chunk, WIDTH};
use crate::rules;
use crate::site::Fault;
use spirvkit_core::Diagnostic;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use zerocopy::FromZeros;

/// The region of a null pointer or an unbound descriptor. It is empty.
pub(crate) const NO_REGION: u32 = 0;
/// The workgroup memory of all the batch's workgroups, one after another.
pub(crate) const WORKGROUP_REGION: u32 = 1;
/// The region of the program's first resource. The others follow in order; of an array, this is element 0.
pub(crate) const FIRST_RESOURCE_REGION: u32 = 2;

/// `count` zeros, whose pages take no memory until they are written; or a fault if the system has no room for them.
pub(crate) fn zeros<T: FromZeros>(count: u64, purpose: &str) -> Result<Vec<T>, Fault> {
    let zeros = usize::try_from(count).ok().and_then(|count| T::new_vec_zeroed(count).ok());
    zeros.ok_or_else(|| out_of_memory(count.saturating_mul(size_of::<T>() as u64), purpose))
}

#[cold]
pub(crate) fn out_of_memory(bytes: u64, purpose: &str) -> Fault {
    Box::new(Diagnostic::new(&rules::SIZE_LIMIT, None, format!("the system has no {bytes} bytes left for {purpose}")))
}

/// A word of memory.
pub(crate) trait MemoryWord {
    fn read(&self) -> u32;
    fn write(&self, value: u32);
}

/// Memory that is only read.
impl MemoryWord for u32 {
    #[inline(always)]
    fn read(&self) -> u32 {
        *self
    }

    #[inline(always)]
    fn write(&self, _: u32) {}
}

/// Memory that only this thread has.
impl MemoryWord for Cell<u32> {
    #[inline(always)]
    fn read(&self) -> u32 {
        self.get()
    }

    #[inline(always)]
    fn write(&self, value: u32) {
        self.set(value);
    }
}

/// Memory that threads share. A shader that races on it gets some value that was written, and nothing worse.
impl MemoryWord for AtomicU32 {
    #[inline(always)]
    fn read(&self) -> u32 {
        self.load(Ordering::Relaxed)
    }

    #[inline(always)]
    fn write(&self, value: u32) {
        self.store(value, Ordering::Relaxed);
    }
}

/// The word that holds the byte at `offset`, or zero if there is none.
#[inline(always)]
pub(crate) fn read_at<W: MemoryWord>(words: &[W], offset: u32) -> u32 {
    match words.get(offset as usize / 4) {
        Some(word) => word.read(),
        None => 0,
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Words<'a> {
    Fixed(&'a [u32]),
    Own(&'a [Cell<u32>]),
    Shared(&'a [AtomicU32]),
}

/// Evaluates `$body` with `$words` as the slice of [`MemoryWord`]s that lie wholly in `$region`.
macro_rules! with_words {
    ($region:expr, $words:ident => $body:expr) => {
        with_words!($region, $words => $body, Fixed Own Shared)
    };
    ($region:expr, $words:ident => $body:expr, $($kind:ident)*) => {
        match $region.words {
            $($crate::batch::Words::$kind(words) => {
                let $words = &words[..$region.bytes as usize / 4];
                $body
            })*
        }
    };
}
pub(crate) use with_words;

/// One buffer. An access is aligned down to its size, and one that is outside reads zero and writes nothing.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    pub words: Words<'a>,
    /// Its length, which may end within the last word.
    pub bytes: u32,
}

impl Region<'_> {
    pub(crate) const EMPTY: Self = Self { words: Words::Fixed(&[]), bytes: 0 };

    #[inline]
    pub(crate) fn is_writable(&self) -> bool {
        !matches!(self.words, Words::Fixed(_))
    }

    /// Where it lies in the process's memory.
    pub(crate) fn addresses(&self) -> Range<usize> {
        let start = with_words!(self, words => words.as_ptr().addr());
        start..start + self.bytes as usize
    }

    #[inline]
    pub(crate) fn holds(&self, offset: u32, size: u32) -> bool {
        u64::from(offset) + u64::from(size) <= self.bytes.into()
    }

    /// The word of an access of 1, 2 or 4 bytes, and the position and mask of its bits there.
    #[inline]
    fn locate(&self, offset: u32, size: u32) -> Option<(usize, u32, u32)> {
        let offset = offset & !(size - 1);
        self.holds(offset, size).then_some((offset as usize / 4, offset % 4 * 8, u32::MAX >> (32 - 8 * size)))
    }

    #[inline]
    pub(crate) fn load(&self, offset: u32, size: u32) -> u32 {
        let Some((index, shift, mask)) = self.locate(offset, size) else { return 0 };
        let word = match self.words {
            Words::Fixed(words) => words[index].read(),
            Words::Own(words) => words[index].read(),
            Words::Shared(words) => words[index].read(),
        };
        word >> shift & mask
    }

    /// Reads the word that is `skipped` words after the one that holds each of `offsets`, or zero if there is none.
    ///
    /// It stays apart from vector code, whose gather instructions are slower than this loop.
    #[inline(never)]
    pub(crate) fn gather(&self, offsets: &[Chunk], skipped: usize, results: &mut [Chunk]) {
        fn read<W: MemoryWord>(words: &[W], skipped: usize, offsets: &[Chunk], results: &mut [Chunk]) {
            let words = words.get(skipped..).unwrap_or_default();
            for (offsets, results) in offsets.iter().zip(results) {
                for lane in 0..WIDTH {
                    results[lane] = read_at(words, offsets[lane]);
                }
            }
        }
        match self.words {
            Words::Fixed(words) => read(words, skipped, offsets, results),
            Words::Own(words) => read(words, skipped, offsets, results),
            Words::Shared(words) => read(words, skipped, offsets, results),
        }
    }

    #[inline]
    pub(crate) fn store(&self, offset: u32, size: u32, value: u32) {
        self.update(offset, size, |_| value);
    }

    /// Replaces a value in one indivisible step, and returns the old one.
    #[inline(always)]
    pub(crate) fn update(&self, offset: u32, size: u32, change: impl Fn(u32) -> u32) -> u32 {
        let Some((index, shift, mask)) = self.locate(offset, size) else { return 0 };
        let changed = |word: u32| word & !(mask << shift) | (change(word >> shift & mask) & mask) << shift;
        let old = match self.words {
            Words::Fixed(words) => words[index],
            Words::Own(words) => words[index].replace(changed(words[index].get())),
            Words::Shared(words) => {
                let swapped = words[index].fetch_update(Ordering::SeqCst, Ordering::SeqCst, |old| Some(changed(old)));
                swapped.unwrap_or_else(|old| old)
            }
        };
        old >> shift & mask
    }
}
