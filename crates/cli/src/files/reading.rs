//! Finds and reads inputs.

use super::identity::FileId;
use super::paths::{cannot_read, has_extension, is_standard_stream};
use crate::dialect;
use anyhow::{Context, Result, anyhow};
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Inputs are read whole, so an endless one such as a device must be cut off somewhere.
pub(super) const MAX_INPUT_BYTES: u64 = spirvkit::MAX_MODULE_BYTES as u64;

/// `path` itself, or if it is a folder the files below it with `extension`, in the order of their names.
///
/// A folder without any is an error, since a command that did nothing has not succeeded.
pub(crate) fn files_at(path: &Path, extension: &str) -> Vec<Result<PathBuf>> {
    if is_standard_stream(path) || !path.is_dir() {
        return vec![Ok(path.to_owned())];
    }
    // `spirv-val` minds letter case, and takes an empty folder.
    let is_named_right = |file: &Path| {
        if dialect::is_old_name() {
            file.extension() == Some(extension.as_ref())
        } else {
            has_extension(file, extension)
        }
    };
    // A link that leads nowhere is kept, so that reading it says so. Links to folders are not followed.
    let is_wanted = |entry: &DirEntry| {
        is_named_right(entry.path())
            && (entry.file_type().is_file() || entry.path().metadata().map_or(true, |target| target.is_file()))
    };
    let entries = WalkDir::new(path).sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str())).into_iter();
    let wanted = entries.filter(|entry| entry.as_ref().map_or(true, is_wanted));
    let unreadable = |error: walkdir::Error| {
        let message = cannot_read(error.path().unwrap_or(path));
        error.io_error().map_or_else(|| anyhow!("{error}"), |cause| anyhow!("{message}: {cause}"))
    };
    let mut found: Vec<_> = wanted.map(|entry| entry.map(DirEntry::into_path).map_err(unreadable)).collect();
    if found.is_empty() && !dialect::is_old_name() {
        found.push(Err(anyhow!("there is no .{extension} file in {}", path.display())));
    }
    found
}

/// Reads an input whole.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    mark_as_input(path);
    let mut bytes = Vec::new();
    read_into(path, &mut bytes)?;
    Ok(bytes)
}

/// Gives `consume` an input and its length, if it is a regular file, which can be read again afterwards.
pub(crate) fn stream<T>(path: &Path, consume: impl FnOnce(File, usize) -> io::Result<Option<T>>) -> Result<Option<T>> {
    let is_regular = |metadata: &Metadata| metadata.is_file() && !is_standard_stream(path);
    let Some(metadata) = path.metadata().ok().filter(is_regular) else { return Ok(None) };
    mark_as_input(path);
    File::open(path).and_then(|file| consume(file, within_limit(metadata.len())?)).with_context(|| cannot_read(path))
}

/// Remembers the file, so that more care is taken if an output replaces it.
pub(super) fn mark_as_input(path: &Path) {
    if let Some(id) = FileId::at(if is_standard_stream(path) { Path::new("/dev/stdin") } else { path }) {
        id.mark_as_input();
    }
}

/// As [`read`], into a buffer that is reused from file to file. It is for commands that write no file.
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
