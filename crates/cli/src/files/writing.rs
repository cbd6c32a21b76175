//! Writes an output so that a failure loses nothing.

use super::{cannot, is_standard_stream};
use anyhow::{Context, Result};
#[cfg(target_os = "linux")]
use rustix::fs::{CWD, OFlags, RenameFlags, fcntl_setfl, renameat_with};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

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
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.with_context(|| cannot("write", path, "standard output")),
    }
}

fn write_file(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let existing = match fs::metadata(path) {
        Ok(existing) if !existing.is_file() => return produce(&mut File::options().write(true).open(path)?),
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        existing => existing.ok(),
    };
    let path = &behind_links(path);
    let create = |scratch: &Path| File::create_new(scratch);
    let scratch = tempfile::Builder::new().make_in(path.parent().unwrap_or(Path::new("")), create)?;
    if let Some(existing) = &existing {
        scratch.as_file().set_permissions(existing.permissions())?;
    }
    produce(&mut NewFile(scratch.as_file()))?;
    // ext4 starts writing a file to disk when it is renamed over another, which takes longer than most commands do.
    // An exchange is as atomic, and dropping `scratch` then removes the old file.
    #[cfg(target_os = "linux")]
    if existing.is_some() && renameat_with(CWD, scratch.path(), CWD, path, RenameFlags::EXCHANGE).is_ok() {
        return Ok(());
    }
    scratch.persist(path)?;
    Ok(())
}

/// Where `path` leads, which need not exist yet. It must not be a loop of links.
fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow).last().unwrap_or_default()
}

/// A regular file that is being written.
struct NewFile<'a>(&'a File);

impl Write for NewFile<'_> {
    /// A huge buffer goes straight to the disk. Its copy in the page cache would double the memory that it takes, and
    /// finding that memory can take longer than computing the buffer did.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        #[cfg(target_os = "linux")]
        {
            const HUGE: usize = 64 << 20;
            const PAGE: usize = 4096;
            if bytes.len() >= HUGE
                && (bytes.as_ptr().addr() | self.0.stream_position()? as usize).is_multiple_of(PAGE)
                && fcntl_setfl(self.0, OFlags::DIRECT).is_ok()
            {
                let written = self.0.write(&bytes[..bytes.len() / HUGE * HUGE]);
                fcntl_setfl(self.0, OFlags::empty())?;
                // A file system may want more alignment than a page.
                if !written.as_ref().is_err_and(|error| error.kind() == ErrorKind::InvalidInput) {
                    return written;
                }
            }
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
