//! Writes an output to a stream as it is produced, or to a file once it is finished.

use super::identity::FileId;
use super::paths::{cannot_write, is_standard_stream, link_chain};
use super::saving;
use crate::outcome::Outcome;
use anyhow::{Context, Result};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

/// Lets `produce` write text to `path`. The text must have no control characters if `path` [`is_terminal`].
pub(crate) fn write(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    deliver(path, |destination| match destination {
        Destination::Stream { mut writer, .. } => produce(&mut writer).and_then(|()| writer.flush()),
        Destination::File(existing) => {
            let mut text = Vec::new();
            produce(&mut text)?;
            saving::save(path, existing.as_ref(), &text)
        }
    })
}

/// Ends a command whose result is `text`, on standard output.
pub(crate) fn print(text: impl AsRef<[u8]>) -> Result<Outcome> {
    write(Path::new("-"), |out| out.write_all(text.as_ref()))?;
    Ok(Outcome::Success)
}

/// Writes `bytes` that are not text to `path`. A terminal is refused, since it would act on some of them.
pub(crate) fn write_binary(path: &Path, bytes: &[u8]) -> Result<()> {
    deliver(path, |destination| match destination {
        Destination::Stream { is_terminal: true, .. } => {
            Err(io::Error::other("it is a terminal, and the result is binary; name a file or use a pipe"))
        }
        Destination::Stream { mut writer, .. } => writer.write_all(bytes).and_then(|()| writer.flush()),
        Destination::File(existing) => saving::save(path, existing.as_ref(), bytes),
    })
}

/// Whether what is written to `path` reaches a terminal.
pub(crate) fn is_terminal(path: &Path) -> bool {
    if is_standard_stream(path) {
        return io::stdout().is_terminal();
    }
    // Only a device is opened to find out: opening and closing a named pipe would end its reader's input.
    #[cfg(unix)]
    let is_device = |metadata: Metadata| std::os::unix::fs::FileTypeExt::is_char_device(&metadata.file_type());
    #[cfg(not(unix))]
    let is_device = |metadata: Metadata| !metadata.is_file();
    fs::metadata(path).is_ok_and(is_device) && File::options().write(true).open(path).is_ok_and(|it| it.is_terminal())
}

fn deliver(path: &Path, write: impl FnOnce(Destination) -> io::Result<()>) -> Result<()> {
    match Destination::of(path).and_then(write) {
        // The reader has all that it wants, and the exit status still tells the verdict.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.with_context(|| cannot_write(path)),
    }
}

enum Destination {
    /// A pipe, a device, or a file that the caller has opened as a stream. What is written joins what went before.
    Stream { writer: Box<dyn Write>, is_terminal: bool },
    /// A regular file, whose contents the result replaces. It may not exist yet.
    File(Option<saving::Existing>),
}

impl Destination {
    fn of(path: &Path) -> io::Result<Self> {
        if is_standard_stream(path) {
            return Ok(Self::stream(io::stdout().lock()));
        }
        let metadata = match fs::metadata(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::File(None)),
            metadata => metadata?,
        };
        let id = FileId::new(path, &metadata);
        let descriptor = Descriptor::named_by(path);
        if let Some(descriptor) = &descriptor {
            // Opening the file anew would give it a position of its own, and later output would land on the result.
            let is_same_as = |stream: &str| FileId::at(Path::new(stream)).as_ref() == Some(&id);
            if is_same_as("/dev/stdout") {
                return Ok(Self::stream(io::stdout().lock()));
            } else if is_same_as("/dev/stderr") {
                return Ok(Self::stream(io::stderr().lock()));
            } else if metadata.is_file() && descriptor.appends() {
                return File::options().append(true).open(path).map(Self::stream);
            }
        }
        if !metadata.is_file() {
            return File::options().write(true).open(path).map(Self::stream);
        }
        Ok(Self::File(Some(saving::Existing { metadata, id, is_named_by_descriptor: descriptor.is_some() })))
    }

    fn stream(writer: impl Write + IsTerminal + 'static) -> Self {
        Self::Stream { is_terminal: writer.is_terminal(), writer: Box::new(writer) }
    }
}

/// An open file descriptor that a path such as `/dev/stdout`, `/dev/fd/3` or `/proc/self/fd/3` names.
struct Descriptor {
    /// Where Linux describes it.
    description: PathBuf,
}

impl Descriptor {
    fn named_by(path: &Path) -> Option<Self> {
        link_chain(path).find_map(|step| {
            let folder = step.parent().filter(|folder| folder.ends_with("fd"))?.canonicalize().ok()?;
            let description = folder.with_file_name("fdinfo").join(step.file_name()?);
            (folder.starts_with("/proc") || folder.starts_with("/dev")).then_some(Self { description })
        })
    }

    /// Whether it was opened as `>>` does. Where the system does not say, appending is what loses nothing.
    fn appends(&self) -> bool {
        let description = fs::read_to_string(&self.description).unwrap_or_default();
        let octal = description.lines().find_map(|line| line.strip_prefix("flags:"));
        match octal.and_then(|digits| i32::from_str_radix(digits.trim(), 8).ok()) {
            #[cfg(unix)]
            Some(flags) => flags & nix::libc::O_APPEND != 0,
            _ => true,
        }
    }
}
