//! Reads inputs and writes outputs. `-` stands for standard input or output.

mod buffer;
mod reading;
mod writing;

pub(crate) use buffer::Buffer;
pub(crate) use reading::{modules_at, read, read_for, read_into};
pub(crate) use writing::write;

use std::path::Path;

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

fn cannot_read(path: &Path) -> String {
    cannot("read", path, "standard input")
}

/// The start of the message for a `path` that cannot be read or written.
fn cannot(verb: &str, path: &Path, stream: &str) -> String {
    if is_standard_stream(path) {
        format!("cannot {verb} {stream}")
    } else {
        format!("cannot {verb} {}", path.display())
    }
}
