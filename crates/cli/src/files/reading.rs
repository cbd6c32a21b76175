//! Reads inputs and writes outputs. `-` stands for standard input or output.

use anyhow::{Context, Result, anyhow, ensure};
#[cfg(target_os = "linux")]
use rustix::fs::{CWD, RenameFlags, renameat_with};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// Inputs are read whole, so an endless one such as a device must be cut off somewhere.
pub(crate) const MAX_INPUT_BYTES: u64 = spirvkit::MAX_MODULE_BYTES as u64;

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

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
    modules.map(|entry| entry.map(DirEntry::into_path).map_err(|error| anyhow!("{error}"))).collect()
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    crate::heap::prepare_for(fs::metadata(path).map_or(0, |file| file.len()));
    let mut bytes = Vec::new();
    read_into(path, &mut bytes)?;
    Ok(bytes)
}

/// As [`read`], into a buffer that is reused from file to file.
pub(crate) fn read_into(path: &Path, bytes: &mut Vec<u8>) -> Result<()> {
    bytes.clear();
    let read = if is_standard_stream(path) {
        io::stdin().lock().take(MAX_INPUT_BYTES + 1).read_to_end(bytes)
    } else {
        File::open(path).and_then(|file| {
            // Growing a new buffer by steps would touch twice the memory. A reused one is mostly large enough.
            if bytes.capacity() == 0 {
                bytes.try_reserve(file.metadata()?.len().min(MAX_INPUT_BYTES) as usize + 1)?;
            }
            file.take(MAX_INPUT_BYTES + 1).read_to_end(bytes)
        })
    };
    let size = read.with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(size as u64 <= MAX_INPUT_BYTES, "{} is larger than the limit of 1 GiB", path.display());
    Ok(())
}

/// Lets `produce` write to `path`. A regular file is replaced whole or left alone; anything else is written in place.
pub(crate) fn write(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let written = if is_standard_stream(path) {
        let mut out = io::stdout().lock();
        produce(&mut out).and_then(|()| out.flush())
    } else {
        write_file(path, produce)
    };
    match written {
        // The reader has all that it wants, and the exit status still tells the verdict.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.with_context(|| format!("cannot write {}", path.display())),
    }
}

fn write_file(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return produce(&mut File::options().write(true).open(path)?);
    }
    // Replace what a link points to, not the link.
    let path = if existing.is_some() && path.is_symlink() { &fs::canonicalize(path)? } else { path };
    let create = |scratch: &Path| File::create_new(scratch);
    let mut scratch = tempfile::Builder::new().make_in(path.parent().unwrap_or(Path::new("")), create)?;
    if let Some(existing) = &existing {
        scratch.as_file().set_permissions(existing.permissions())?;
    }
    produce(scratch.as_file_mut())?;
    // ext4 starts writing a file to disk when it is renamed over another, which takes longer than most commands do.
    // An exchange is as atomic, and dropping `scratch` then removes the old file.
    #[cfg(target_os = "linux")]
    if existing.is_some() && renameat_with(CWD, scratch.path(), CWD, path, RenameFlags::EXCHANGE).is_ok() {
        return Ok(());
    }
    scratch.persist(path)?;
    Ok(())
}
