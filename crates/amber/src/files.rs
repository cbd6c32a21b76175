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

/// `bytes` as text without a byte order mark or carriage returns before its line feeds.
pub(crate) fn plain_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[spirvkit_core::bom_length(bytes)..]).replace("\r\n", "\n")
}
