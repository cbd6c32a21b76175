//! The bytes of a whole file, in the kind of memory that is quickest to fill.

use super::paths::{cannot_read, is_standard_stream};
use super::reading::{MAX_INPUT_BYTES, mark_as_input, read};
use anyhow::{Context, Result};
use memmap2::{MmapMut, MmapOptions};
use std::fs::File;
use std::io::Read;
use std::ops::{Deref, DerefMut};
use std::path::Path;

pub(crate) enum Buffer {
    Small(Vec<u8>),
    /// A fault for each page takes longer than reading the file, so the pages come all at once, or are huge.
    Large(MmapMut),
}

impl Buffer {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        const LARGE: u64 = 64 << 10;
        const HUGE_PAGE: u64 = 2 << 20;
        let length = path.metadata().ok().filter(|it| it.is_file() && !is_standard_stream(path)).map(|it| it.len());
        let Some(length @ LARGE..=MAX_INPUT_BYTES) = length else {
            return read(path).map(Self::Small);
        };
        mark_as_input(path);
        let failure = || cannot_read(path);
        let mut options = MmapOptions::new();
        if length < HUGE_PAGE {
            options.populate();
        }
        let mut memory = options.len(length as usize).map_anon().with_context(failure)?;
        #[cfg(target_os = "linux")]
        if length >= HUGE_PAGE {
            drop(memory.advise(memmap2::Advice::HugePage));
        }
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
