//! Allocations, and the ranges of them that resources are.

use crate::error::require;
use crate::limits::{MAX_MEMORY_BYTES, MEMORY_ALIGNMENT};
use crate::{DeviceError, Result};
use bytemuck::Pod;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use zerocopy::FromZeros;

/// An allocation in which any number of buffers and textures lie. It starts as zeros.
///
/// ```
/// use spirvkit_device::{Buffer, Memory};
///
/// let memory = Memory::new(16)?;
/// let (whole, half) = (Buffer::in_memory(&memory, 0, 16)?, Buffer::in_memory(&memory, 8, 8)?);
/// half.write(0, &[7u32, 8])?;
/// assert_eq!(whole.to_vec::<u32>(), [0, 0, 7, 8]);
/// # Ok::<(), spirvkit_device::DeviceError>(())
/// ```
#[derive(Clone)]
pub struct Memory(Arc<Allocation>);

struct Allocation {
    /// It is never resized, so its address stays the same.
    words: RwLock<Vec<u32>>,
    /// The bytes of `words` before the aligned start.
    padding: usize,
    size: u64,
    host_address: usize,
    is_mapped: AtomicBool,
    /// How often it has been locked for writing.
    writes: AtomicU64,
}

/// A lock on a [`Memory`].
pub(crate) enum Guard<'a> {
    Read(RwLockReadGuard<'a, Vec<u32>>, usize),
    Write(RwLockWriteGuard<'a, Vec<u32>>, usize),
}

/// Bytes that may or may not be written.
pub(crate) enum Bytes<'a> {
    Read(&'a [u8]),
    Write(&'a mut [u8]),
}

impl<'a> Bytes<'a> {
    #[inline]
    pub(crate) fn get(&self) -> &[u8] {
        match self {
            Self::Read(bytes) => bytes,
            Self::Write(bytes) => bytes,
        }
    }

    /// Its bytes, or none if they may not be written.
    #[inline]
    pub(crate) fn get_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Read(_) => &mut [],
            Self::Write(bytes) => bytes,
        }
    }

    /// Takes its first `count` bytes away, or all if it has fewer.
    pub(crate) fn take(&mut self, count: usize) -> Bytes<'a> {
        let count = count.min(self.get().len());
        match self {
            Self::Read(bytes) => Self::Read(bytes.split_off(..count).unwrap_or_default()),
            Self::Write(bytes) => Self::Write(bytes.split_off_mut(..count).unwrap_or_default()),
        }
    }
}

impl Guard<'_> {
    /// The bytes of the memory, up to a whole word.
    pub(crate) fn bytes(&mut self) -> Bytes<'_> {
        match self {
            Self::Read(words, padding) => Bytes::Read(&bytemuck::cast_slice(words)[*padding..]),
            Self::Write(words, padding) => Bytes::Write(&mut bytemuck::cast_slice_mut(words)[*padding..]),
        }
    }
}

impl Memory {
    /// Allocates `size` bytes. Pages take no room until they are written.
    ///
    /// # Errors
    ///
    /// If that is past the limit, or the system refuses it.
    pub fn new(size: u64) -> Result<Self> {
        if size > MAX_MEMORY_BYTES {
            let message = format!("{size} bytes of memory are past the limit of {MAX_MEMORY_BYTES}");
            return Err(DeviceError::OutOfMemory(message));
        }
        let count = usize::try_from((size + MEMORY_ALIGNMENT).div_ceil(4)).ok();
        let Some(mut words) = count.and_then(|count| u32::new_vec_zeroed(count).ok()) else {
            return Err(DeviceError::OutOfMemory(format!("the system has no {size} bytes of memory left")));
        };
        let start = words.as_mut_ptr().expose_provenance();
        let host_address = start.next_multiple_of(MEMORY_ALIGNMENT as usize);
        let (is_mapped, writes) = Default::default();
        let words = RwLock::new(words);
        Ok(Self(Arc::new(Allocation { words, padding: host_address - start, size, host_address, is_mapped, writes })))
    }

    /// Its bytes.
    pub fn size(&self) -> u64 {
        self.0.size
    }

    /// Its first byte, for foreign code that maps it. The pointer holds while any handle to the memory does.
    ///
    /// As in Vulkan, that code must not write bytes that a running command uses, nor read those that one writes.
    pub fn map(&self) -> *mut u8 {
        self.0.is_mapped.store(true, Ordering::Relaxed);
        std::ptr::with_exposed_provenance_mut(self.0.host_address)
    }

    /// What sets it apart from every other memory, and orders the locks of a command.
    pub(crate) fn identity(&self) -> usize {
        self.0.host_address
    }

    /// A number that changes whenever its bytes may have, unless it is mapped and nothing can tell.
    pub(crate) fn version(&self) -> Option<u64> {
        (!self.0.is_mapped.load(Ordering::Relaxed)).then(|| self.0.writes.load(Ordering::Relaxed))
    }

    pub(crate) fn lock(&self, writes: bool) -> Guard<'_> {
        let Allocation { words, padding, .. } = &*self.0;
        if !writes {
            return Guard::Read(words.read().unwrap_or_else(PoisonError::into_inner), *padding);
        }
        let guard = words.write().unwrap_or_else(PoisonError::into_inner);
        self.0.writes.fetch_add(1, Ordering::Relaxed);
        Guard::Write(guard, *padding)
    }

    /// A copy of the whole elements in some of its `bytes`.
    pub(crate) fn to_vec<T: Pod>(&self, bytes: Range<usize>) -> Vec<T> {
        let mut elements = vec![T::zeroed(); bytes.len().checked_div(size_of::<T>()).unwrap_or(0)];
        let bytes = bytes.start..bytes.start + size_of_val(&elements[..]);
        bytemuck::cast_slice_mut(&mut elements).copy_from_slice(&self.lock(false).bytes().get()[bytes]);
        elements
    }

    /// The range of `size` bytes from `offset`, for a resource that is called `what`.
    pub(crate) fn range(&self, offset: u64, size: u64, what: &str) -> Result<Range<usize>> {
        let fits = offset.checked_add(size).is_some_and(|end| end <= self.size());
        require!(fits, "{what} of {size} bytes at {offset} does not fit in a memory of {}", self.size());
        Ok(offset as usize..(offset + size) as usize)
    }
}

impl std::fmt::Debug for Memory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Memory").field("size", &self.size()).finish_non_exhaustive()
    }
}
