//! The SPIR-V assembler and disassembler. They give the words of `spirv-as` and the text of `spirv-dis`.

mod assemble;
mod error;
mod input;
mod number;
mod rules;

pub use assemble::{AssembleOptions, SourceMap, assemble, assemble_with_map};
pub use error::{TextError, TextErrors};
pub use input::{Format, parse_hex};
pub use rules::RULES;

/// Whether `byte` can be part of an id's name.
#[inline]
const fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'_')
}
