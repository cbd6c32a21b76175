//! Writes the files of captures and frames.

use crate::failure::{Failure, Result};
use ash::vk;
use spirvkit_journal::rules;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

/// Writes the file at `path` whole or not at all, since the program may crash and other processes may write it too.
pub(crate) fn save(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    let draft = path.with_extension(format!("{}-{}.part", std::process::id(), DRAFTS.fetch_add(1, Ordering::Relaxed)));
    let attempt = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let mut out = BufWriter::new(File::create(&draft)?);
        write(&mut out)?;
        out.into_inner()?;
        fs::rename(&draft, path)
    };
    attempt().map_err(|error: io::Error| {
        _ = fs::remove_file(&draft);
        Failure::new(vk::Result::ERROR_UNKNOWN, &rules::FILE, format_args!("cannot write {}: {error}", path.display()))
    })
}
