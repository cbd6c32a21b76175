//! Reads a script and the files that it names.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The bytes at `path`, unless they are more than `limit`.
pub(crate) fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::new(io::ErrorKind::FileTooLarge, format!("it is past the limit of {limit} bytes"));
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    if file.metadata()?.len() > limit {
        return Err(too_large());
    }
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// As [`read`], for a file that a script names. A device or a pipe is refused, since it may never end.
pub(crate) fn read_regular(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    if path.metadata()?.is_file() { read(path, limit) } else { Err(io::Error::other("it is not a regular file")) }
}

/// `bytes` as text without a byte order mark, whose lines end with a line feed whatever they ended with.
pub(crate) fn plain_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[spirvkit_core::bom_length(bytes)..]).replace("\r\n", "\n").replace('\r', "\n")
}
