//! What a path says, and how messages name it.

use std::path::{Path, PathBuf};

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether `path` ends in a dot and `extension`, in any letter case.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// `path`, and then where each symbolic link leads. The last need not exist. It must not be a loop of links.
pub(super) fn link_chain(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), follow)
}

/// The start of the message for a `path` that cannot be read.
pub(super) fn cannot_read(path: &Path) -> String {
    cannot("read", path, "standard input")
}

/// The start of the message for a `path` that cannot be written.
pub(super) fn cannot_write(path: &Path) -> String {
    cannot("write", path, "standard output")
}

fn cannot(verb: &str, path: &Path, stream: &str) -> String {
    if is_standard_stream(path) {
        format!("cannot {verb} {stream}")
    } else {
        format!("cannot {verb} {}", path.display())
    }
}
