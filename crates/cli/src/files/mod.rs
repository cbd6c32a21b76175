//! Reads inputs and writes outputs. `-` stands for standard input or output.

mod buffer;
mod identity;
mod paths;
mod reading;
mod saving;
mod writing;

pub(crate) use buffer::Buffer;
pub(crate) use identity::FileId;
pub(crate) use paths::{has_extension, is_standard_stream};
pub(crate) use reading::{files_at, read, read_into, stream};
pub(crate) use writing::{is_terminal, print, write, write_binary};
