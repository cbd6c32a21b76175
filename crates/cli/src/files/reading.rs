//! Finds and reads inputs.

use super::{cannot_read, is_standard_stream};
use anyhow::{Context, Result, anyhow};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Inputs are read whole, so an endless one such as a device must be cut off somewhere.
pub(super) const MAX_INPUT_BYTES: u64 = spirvkit::MAX_MODULE_BYTES as u64;

/// `path` itself, or the `.spv` files below it in the order of their names if it is a folder.
pub(crate) fn modules_at(path: &Path) -> Vec<Result<PathBuf>> {
    if is_standard_stream(path) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    // A link that leads nowhere is kept, so that reading it says so. Links to folders are not followed.
    let is_module = |entry: &DirEntry| {
        entry.path().extension().is_some_and(|extension| extension == "spv")
            && (entry.file_type().is_file() || entry.path().metadata().map_or(true, |target| target.is_file()))
    };
    let entries = WalkDir::new(path).sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str())).into_iter();
    let modules = entries.filter(|entry| entry.as_ref().map_or(true, is_module));
    let unreadable = |error: walkdir::Error| {
        let message = cannot_read(error.path().unwrap_or(path));
        error.io_error().map_or_else(|| anyhow!("{error}"), |cause| anyhow!("{message}: {cause}"))
    };
    modules.map(|entry| entry.map(DirEntry::into_path).map_err(unreadable)).collect()
}

/// Reads the input of a job that takes several times its size in memory.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    read_for(path, 8)
}

/// Reads the input of a job that takes about `times` its size in memory.
#[cfg_attr(not(all(target_os = "linux", target_env = "gnu")), allow(unused_variables))]
pub(crate) fn read_for(path: &Path, times: u64) -> Result<Vec<u8>> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    crate::glibc::prepare_heap(fs::metadata(path).map_or(0, |file| file.len()), times);
    let mut bytes = Vec::new();
    read_into(path, &mut bytes)?;
    Ok(bytes)
}

/// As [`read`], into a buffer that is reused from file to file.
pub(crate) fn read_into(path: &Path, bytes: &mut Vec<u8>) -> Result<()> {
    bytes.clear();
    let read = if is_standard_stream(path) {
        read_to_limit(io::stdin().lock(), bytes)
    } else {
        File::open(path).and_then(|file| {
            // Growing a new buffer by steps would touch twice the memory. A reused one is mostly large enough, and is
            // filled before the file's length is asked for.
            let room = bytes.capacity();
            if (&file).take(room as u64).read_to_end(bytes)? < room {
                return Ok(());
            }
            bytes.try_reserve(within_limit(file.metadata()?.len())?.saturating_sub(room) + 1)?;
            read_to_limit(file, bytes)
        })
    };
    read.with_context(|| cannot_read(path))
}

fn read_to_limit(input: impl Read, bytes: &mut Vec<u8>) -> io::Result<()> {
    input.take((MAX_INPUT_BYTES + 1).saturating_sub(bytes.len() as u64)).read_to_end(bytes)?;
    within_limit(bytes.len() as u64).map(drop)
}

fn within_limit(length: u64) -> io::Result<usize> {
    (length <= MAX_INPUT_BYTES)
        .then_some(length as usize)
        .ok_or_else(|| io::Error::other("it is larger than the limit of 1 GiB"))
}
