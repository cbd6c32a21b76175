//! The SPIR-V assembler and disassembler. They give the words of `spirv-as` and the text of `spirv-dis`.
//!
//! ```
//! use spirvkit_core::Module;
//! use spirvkit_text::{DisassembleOptions, assemble, disassemble};
//!
//! let words = assemble("%f = OpTypeFloat 32  %half = OpConstant %f 0x1p-1", &Default::default())?;
//! let options = DisassembleOptions { header: false, indent: false, ..Default::default() };
//! let text = disassemble(&Module::from_words(words)?, &options);
//! assert_eq!(text, b"%float = OpTypeFloat 32\n%float_0_5 = OpConstant %float 0.5\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod append;
mod assemble;
mod disassemble;
mod error;
mod hex;
mod input;
mod literal;
mod number;
mod rules;

pub use assemble::{
    AssembleOptions, SourceMap, TokenKind, as_c_string, assemble, assemble_from, assemble_with_map, commented_version,
    tokenize,
};
pub use disassemble::{DisassembleOptions, Names, Snippet, disassemble, disassemble_part_to, disassemble_to};
pub use error::{TextError, TextErrors};
pub use hex::{is_bare_hex, parse_hex};
pub use input::Format;
pub use literal::{parse_literal, parse_word};
pub use rules::RULES;

/// Whether `byte` can be part of an id's name.
#[inline]
const fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'_')
}
