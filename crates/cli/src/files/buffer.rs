//! The bytes of a file, for a shader to work on.

use super::paths::{cannot_read, is_standard_stream};
use super::reading::{MAX_INPUT_BYTES, mark_as_input, read};
use anyhow::{Context, Result};
use memmap2::MmapMut;
use std::fs::File;
use std::io::Read;
use std::ops::{Deref, DerefMut};
use std::path::Path;

pub(crate) enum Buffer {
    Small(Vec<u8>),
    /// Faulting a large buffer in by small pages takes longer than most shaders do, so it gets huge ones.
    Large(MmapMut),
}

impl Buffer {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        const HUGE_PAGE: u64 = 2 << 20;
        let length = path.metadata().ok().filter(|it| it.is_file() && !is_standard_stream(path)).map(|it| it.len());
        let Some(length @ HUGE_PAGE..=MAX_INPUT_BYTES) = length else {
            return read(path).map(Self::Small);
        };
        mark_as_input(path);
        let failure = || cannot_read(path);
        let mut memory = MmapMut::map_anon(length as usize).with_context(failure)?;
        #[cfg(target_os = "linux")]
        drop(memory.advise(memmap2::Advice::HugePage));
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut memory));
        read.with_context(failure)?;
        Ok(Self::Large(memory))
    }

    pub(crate) fn into_vec(self) -> Vec<u8> {
        if let Self::Small(bytes) = self { bytes } else { self.to_vec() }
    }
}

impl From<Vec<u8>> for Buffer {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Small(bytes)
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Small(bytes) => bytes,
            Self::Large(memory) => memory,
        }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Small(bytes) => bytes,
            Self::Large(memory) => memory,
        }
    }
}
