//! Keeps JSON safe for a terminal.

use spirvkit::is_unprintable;
use std::io::{self, Write};

/// A writer for `serde_json` that spells C1 and direction-changing controls as `\uXXXX`.
///
/// JSON lets them stand in a string as they are, and `serde_json` leaves them so. The escapes parse to the same value.
/// Each write must be whole characters, as those of `serde_json` are.
pub(crate) struct Escaped<W>(pub W);

impl<W: Write> Write for Escaped<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if bytes.iter().all(|&byte| byte <= b'~') { self.0.write_all(bytes) } else { self.write_escaping(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl<W: Write> Escaped<W> {
    fn write_escaping(&mut self, bytes: &[u8]) -> io::Result<()> {
        // The controls below the space are either the layout of the JSON or already escaped.
        String::from_utf8_lossy(bytes).chars().try_for_each(|character| {
            if character > '~' && is_unprintable(character) {
                write!(self.0, "\\u{:04x}", u32::from(character))
            } else {
                write!(self.0, "{character}")
            }
        })
    }
}
