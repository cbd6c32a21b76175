//! Reads inputs and writes outputs. `-` stands for standard input or output.

use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

/// Inputs are read whole, so an endless one such as a device must be cut off somewhere.
const MAX_INPUT_BYTES: u64 = 1 << 30;

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The name of an input in messages, safe to show on a terminal.
pub(crate) fn display_name(path: &Path) -> String {
    if is_standard_stream(path) {
        return "<stdin>".to_owned();
    }
    path.to_string_lossy().replace(char::is_control, "\u{fffd}")
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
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
        File::open(path).and_then(|file| file.take(MAX_INPUT_BYTES + 1).read_to_end(bytes))
    };
    let size = read.with_context(|| format!("cannot read {}", display_name(path)))?;
    ensure!(size as u64 <= MAX_INPUT_BYTES, "{} is larger than the limit of 1 GiB", display_name(path));
    Ok(())
}

/// Lets `produce` write to `path`. A regular file is replaced whole or left alone; anything else is written in place.
pub(crate) fn write(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    if is_standard_stream(path) {
        let mut out = io::stdout().lock();
        return produce(&mut out).and_then(|()| out.flush()).context("cannot write to standard output");
    }
    write_file(path, produce).with_context(|| format!("cannot write {}", display_name(path)))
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
    if let Some(existing) = existing {
        scratch.as_file().set_permissions(existing.permissions())?;
    }
    produce(scratch.as_file_mut())?;
    scratch.persist(path)?;
    Ok(())
}
