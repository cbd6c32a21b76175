//! Puts a finished result in a regular file, so that a failure loses nothing and the file stays what it was.
//!
//! | The file | What happens |
//! |---|---|
//! | Does not exist, or is empty | It is written in place, and a failure undoes that. |
//! | Is read-only | It is refused. |
//! | Would change if it were replaced | It is overwritten in place, once the room for the result is secured. |
//! | Any other | A scratch file beside it takes the result, and is renamed over it. |
//!
//! Replacing changes a file that has other names, that the caller has open, or that has an owner, a group or extended
//! attributes which a new file would not get. It is impossible in a read-only folder and at a mount point.
//!
//! If the file was also an input, the result is flushed to the disk before the old contents go.

use super::identity::FileId;
use super::paths::link_chain;
use crate::interrupts;
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// What is known of an output file that is already there.
pub(super) struct Existing {
    pub metadata: Metadata,
    pub id: FileId,
    pub is_named_by_descriptor: bool,
}

pub(super) fn save(path: &Path, existing: Option<&Existing>, bytes: &[u8]) -> io::Result<()> {
    interrupts::deferred_during(|| match existing {
        Some(existing) => update(path, existing, bytes),
        None => File::create(path)?.write_all(bytes).inspect_err(|_| _ = fs::remove_file(behind_links(path))),
    })
}

fn update(path: &Path, existing: &Existing, bytes: &[u8]) -> io::Result<()> {
    // The system would let the superuser write it.
    if existing.metadata.permissions().readonly() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    let is_empty = existing.metadata.len() == 0;
    let must_stay = is_empty || existing.is_named_by_descriptor || existing.id.is_open_in_caller();
    // Opening it also refuses a file that the user could replace but may not write.
    let file = File::options().write(true).open(path)?;
    let real_path = behind_links(path);
    if !must_stay && let Some(mut scratch) = stand_in(&real_path, &file, &existing.metadata) {
        scratch.as_file_mut().write_all(bytes)?;
        if existing.id.is_input() {
            scratch.as_file().sync_all()?;
        }
        if scratch.persist(&real_path).is_ok() {
            return Ok(());
        }
    }
    if existing.id.is_input() { overwrite_input(file, &real_path, bytes) } else { overwrite(&file, bytes) }
}

/// Where `path` leads, which need not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    link_chain(path).last().unwrap_or_default()
}

fn scratch_beside(path: &Path) -> io::Result<NamedTempFile> {
    NamedTempFile::with_prefix_in(".spirvkit-", path.parent().unwrap_or(Path::new("")))
}

/// An empty scratch file that could take the place of `file` without anyone noticing, if one can be made.
fn stand_in(path: &Path, file: &File, metadata: &Metadata) -> Option<NamedTempFile> {
    let scratch = scratch_beside(path).ok()?;
    scratch.as_file().set_permissions(metadata.permissions()).ok()?;
    (traits(scratch.as_file()).ok()? == traits(file).ok()?).then_some(scratch)
}

/// What a file is besides its contents: its number of names, its owner, its group and its extended attributes, among
/// which are access control lists.
#[cfg(unix)]
fn traits(file: &File) -> io::Result<impl PartialEq + use<>> {
    use std::collections::BTreeMap;
    use std::os::unix::fs::MetadataExt;
    use xattr::FileExt;
    let metadata = file.metadata()?;
    // Some file systems have no extended attributes to list.
    let names = file.list_xattr().into_iter().flatten();
    let attributes: BTreeMap<_, _> = names.map(|name| (name.clone(), file.get_xattr(name).ok())).collect();
    Ok((metadata.nlink(), metadata.uid(), metadata.gid(), attributes))
}

#[cfg(not(unix))]
fn traits(file: &File) -> io::Result<impl PartialEq + use<>> {
    Ok(file.metadata()?.permissions())
}

/// Writes the part beyond the old end first, so that a full disk is met while the old contents are still whole.
fn overwrite(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    let old_length = file.metadata()?.len();
    let (overlap, growth) = bytes.split_at(old_length.min(bytes.len() as u64) as usize);
    file.seek(SeekFrom::Start(old_length))?;
    file.write_all(growth).inspect_err(|_| _ = file.set_len(old_length))?;
    file.rewind()?;
    file.write_all(overlap)?;
    file.set_len(bytes.len() as u64)
}

/// Keeps a copy of the result on the disk while the only copy of the input is overwritten.
fn overwrite_input(file: File, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut copy = scratch_beside(path).or_else(|_| NamedTempFile::with_prefix("spirvkit-"))?;
    copy.as_file_mut().write_all(bytes)?;
    copy.as_file().sync_all()?;
    overwrite(&file, bytes).and_then(|()| file.sync_all()).map_err(|error| match copy.keep() {
        Ok((_, kept)) => io::Error::new(error.kind(), format!("{error}; the result is in {}", kept.display())),
        Err(_) => error,
    })
}
