use crate::error::require;
use crate::lending::{Claim, Usage};
use crate::{DebugName, Memory, Result};
use bytemuck::{NoUninit, Pod};
use std::ops::Range;
use std::sync::{Arc, Weak};

/// A range of a [`Memory`] that holds plain bytes.
///
/// See the [example of the crate](crate).
#[derive(Clone, Debug)]
pub struct Buffer(Arc<Placed>);

#[derive(Debug)]
struct Placed {
    memory: Memory,
    bytes: Range<usize>,
    name: DebugName,
}

/// A handle that does not keep its buffer.
#[derive(Clone, Debug)]
pub(crate) struct WeakBuffer(Weak<Placed>);

impl WeakBuffer {
    pub(crate) fn upgrade(&self) -> Option<Buffer> {
        self.0.upgrade().map(Buffer)
    }

    /// What sets its buffer apart from every other, even after that has gone.
    pub(crate) fn identity(&self) -> usize {
        self.0.as_ptr().addr()
    }
}

impl Buffer {
    /// A buffer of `size` zeros, with a memory of its own.
    ///
    /// # Errors
    ///
    /// If there is no room for it.
    pub fn new(size: u64) -> Result<Self> {
        Self::in_memory(&Memory::new(size)?, 0, size)
    }

    /// As [`new`](Self::new), with a copy of `data`.
    pub fn with_data<T: NoUninit>(data: &[T]) -> Result<Self> {
        let buffer = Self::new(size_of_val(data) as u64)?;
        buffer.write(0, data)?;
        Ok(buffer)
    }

    /// The buffer that is `size` bytes of `memory` from `offset` on.
    ///
    /// # Errors
    ///
    /// If the memory is too short.
    pub fn in_memory(memory: &Memory, offset: u64, size: u64) -> Result<Self> {
        let bytes = memory.range(offset, size, "a buffer")?;
        Ok(Self(Arc::new(Placed { memory: memory.clone(), bytes, name: DebugName::default() })))
    }

    /// Its bytes.
    pub fn size(&self) -> u64 {
        self.0.bytes.len() as u64
    }

    /// What reports call it.
    pub fn name(&self) -> &DebugName {
        &self.0.name
    }

    /// The memory that it lies in.
    pub fn memory(&self) -> &Memory {
        &self.0.memory
    }

    /// Up to `size` of its bytes from `offset` on. What is past its end is left out, so `u64::MAX` means all the rest.
    pub fn range(&self, offset: u64, size: u64) -> BufferRange {
        let offset = offset.min(self.size());
        BufferRange { buffer: self.clone(), offset, size: size.min(self.size() - offset) }
    }

    /// All its bytes.
    pub fn whole(&self) -> BufferRange {
        self.range(0, u64::MAX)
    }

    /// Copies `data` to `offset`.
    ///
    /// # Errors
    ///
    /// If it does not fit there.
    pub fn write<T: NoUninit>(&self, offset: u64, data: &[T]) -> Result<()> {
        let bytes = self.exactly(offset, size_of_val(data))?;
        self.memory().lock(true).bytes().get_mut()[bytes].copy_from_slice(bytemuck::cast_slice(data));
        Ok(())
    }

    /// Fills `data` from `offset`.
    ///
    /// # Errors
    ///
    /// If the buffer ends before that.
    pub fn read<T: Pod>(&self, offset: u64, data: &mut [T]) -> Result<()> {
        let bytes = self.exactly(offset, size_of_val(data))?;
        bytemuck::cast_slice_mut(data).copy_from_slice(&self.memory().lock(false).bytes().get()[bytes]);
        Ok(())
    }

    /// A copy of all its whole elements.
    pub fn to_vec<T: Pod>(&self) -> Vec<T> {
        self.whole().to_vec()
    }

    fn exactly(&self, offset: u64, size: usize) -> Result<Range<usize>> {
        let range = self.range(offset, size as u64);
        require!(range.size == size as u64, "{size} bytes at {offset} are outside a buffer of {}", self.size());
        Ok(range.bytes())
    }

    pub(crate) fn downgrade(&self) -> WeakBuffer {
        WeakBuffer(Arc::downgrade(&self.0))
    }
}

/// A part of a buffer; see [`Buffer::range`].
///
/// ```
/// let buffer = spirvkit_device::Buffer::with_data(&[1u8, 2, 3, 4])?;
/// assert_eq!(buffer.range(1, u64::MAX).to_vec::<u8>(), [2, 3, 4]);
/// # Ok::<(), spirvkit_device::DeviceError>(())
/// ```
#[derive(Clone, Debug)]
pub struct BufferRange {
    buffer: Buffer,
    offset: u64,
    size: u64,
}

impl BufferRange {
    /// The buffer that it is a part of.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// Where it starts in that buffer.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Its bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// A copy of all its whole elements.
    pub fn to_vec<T: Pod>(&self) -> Vec<T> {
        self.buffer.memory().to_vec(self.bytes())
    }

    /// Where it lies in its memory.
    pub(crate) fn bytes(&self) -> Range<usize> {
        self.moved_bytes(0)
    }

    /// Where it lies in its memory if it starts `distance` bytes later. It still ends with its buffer at the latest.
    pub(crate) fn moved_bytes(&self, distance: u64) -> Range<usize> {
        let within = |offset: u64| self.buffer.0.bytes.start + offset.min(self.buffer.size()) as usize;
        let start = self.offset.saturating_add(distance);
        within(start)..within(start.saturating_add(self.size))
    }

    pub(crate) fn claim(&self, usage: Usage) -> Claim<'_> {
        Claim { memory: self.buffer.memory(), bytes: self.bytes(), usage }
    }
}
