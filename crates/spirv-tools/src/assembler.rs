//! Assembly and disassembly.

use crate::binary::{Binary, from_binary};
use crate::{Error, SpirvResult, TargetEnv};
use spirvkit::{compatibility, text};
use std::io::{IsTerminal, Write};

back_ends!(SpirvkitAssembler as CompiledAssembler, ToolAssembler);

/// How to assemble.
#[derive(Clone, Copy, Debug, Default)]
pub struct AssemblerOptions {
    /// Whether an id that is written as a number keeps that number.
    pub preserve_numeric_ids: bool,
}

/// How to disassemble.
#[derive(Clone, Copy, Debug)]
pub struct DisassembleOptions {
    /// Whether the text goes to standard output, and is not returned.
    pub print: bool,
    /// Whether it has a terminal's colours.
    pub color: bool,
    /// Whether the opcodes line up, as they do by default.
    pub indent: bool,
    /// Whether each instruction has its offset in a comment.
    pub show_byte_offset: bool,
    /// Whether the comments on the header are left out.
    pub no_header: bool,
    /// Whether ids are called by name, as they are by default.
    pub use_friendly_names: bool,
    /// Whether it has comments on sections and decorations, as it has by default.
    pub comment: bool,
}

impl Default for DisassembleOptions {
    fn default() -> Self {
        Self {
            print: false,
            color: false,
            indent: true,
            show_byte_offset: false,
            no_header: false,
            use_friendly_names: true,
            comment: true,
        }
    }
}

/// A mask of the C interface. Its bit 0 stands for no option, so the switches start at bit 1.
fn mask(switches: &[bool]) -> u32 {
    (1..).zip(switches).map(|(bit, &is_on)| u32::from(is_on) << bit).sum()
}

impl From<AssemblerOptions> for u32 {
    /// Its `spv_text_to_binary_options_t`.
    fn from(options: AssemblerOptions) -> Self {
        mask(&[options.preserve_numeric_ids])
    }
}

impl From<DisassembleOptions> for u32 {
    /// Its `spv_binary_to_text_options_t`.
    fn from(it: DisassembleOptions) -> Self {
        mask(&[it.print, it.color, it.indent, it.show_byte_offset, it.no_header, it.use_friendly_names, it.comment])
    }
}

/// An assembler and disassembler for one environment.
pub trait Assembler: Default {
    /// Makes one.
    fn with_env(target_env: TargetEnv) -> Self;

    /// Assembles a text.
    ///
    /// # Errors
    ///
    /// With the first error, if it does not assemble.
    fn assemble(&self, text: &str, options: AssemblerOptions) -> Result<Binary, Error>;

    /// The text of a module, unless that is printed.
    ///
    /// # Errors
    ///
    /// If the module is malformed, or has a string that is not UTF-8.
    fn disassemble(&self, binary: impl AsRef<[u32]>, options: DisassembleOptions) -> Result<Option<String>, Error>;
}

/// An assembler for an environment, or for the default one.
pub fn create(target_env: Option<TargetEnv>) -> impl Assembler {
    SpirvkitAssembler::with_env(target_env.unwrap_or_default())
}

/// The [`Assembler`] under either feature.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpirvkitAssembler(TargetEnv);

impl Assembler for SpirvkitAssembler {
    fn with_env(target_env: TargetEnv) -> Self {
        Self(target_env)
    }

    fn assemble(&self, text: &str, options: AssemblerOptions) -> Result<Binary, Error> {
        let words = compatibility::assemble(text.as_bytes(), self.0.target()?, options.preserve_numeric_ids);
        words.map(Binary::OwnedU32).map_err(Error::of)
    }

    fn disassemble(&self, binary: impl AsRef<[u32]>, options: DisassembleOptions) -> Result<Option<String>, Error> {
        let style = text::DisassembleOptions {
            header: !options.no_header,
            indent: options.indent,
            friendly_names: options.use_friendly_names,
            offsets: options.show_byte_offset,
            comments: options.comment,
            color: options.color,
            escape_controls: options.print && std::io::stdout().is_terminal(),
            like_spirv_dis: true,
            ..Default::default()
        };
        let bytes = compatibility::disassemble(from_binary(binary.as_ref()), &style, false).map_err(Error::of)?;
        if options.print {
            let printed = std::io::stdout().write_all(&bytes);
            return printed.map(|()| None).map_err(|error| Error::new(SpirvResult::InternalError, error.to_string()));
        }
        String::from_utf8(bytes).map(Some).map_err(|error| Error::new(SpirvResult::InvalidText, error.to_string()))
    }
}
