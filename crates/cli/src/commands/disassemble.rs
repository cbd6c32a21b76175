use super::Outcome;
use crate::files;
use anstream::{AutoStream, ColorChoice};
use anyhow::Result;
use spirvkit::text::{DisassembleOptions, Format, assemble, disassemble_to, parse_hex};
use spirvkit::{Module, binary_rules};
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

/// Print a module as assembly text
#[derive(clap::Args)]
pub(crate) struct Disassemble {
    /// The module: a binary, a hex stream or assembly
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the text
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// Colour standard output even if it is not a terminal
    #[arg(long, overrides_with = "no_color")]
    color: bool,
    /// Do not colour
    #[arg(long)]
    no_color: bool,
    /// Do not line the opcodes up
    #[arg(long)]
    no_indent: bool,
    /// Leave out the comments that show the header
    #[arg(long)]
    no_header: bool,
    /// Show ids by number instead of by friendly name
    #[arg(long)]
    raw_id: bool,
    /// Indent blocks by the constructs that they are in
    #[arg(long)]
    nested_indent: bool,
    /// Print blocks in the order of the control flow
    #[arg(long)]
    reorder_blocks: bool,
    /// Show each instruction's offset in bytes
    #[arg(long)]
    offsets: bool,
    /// Title the sections, and repeat each id's decorations beside it
    #[arg(long)]
    comment: bool,
    /// Print instructions that are newer than the grammar as OpUnknown instead of failing
    #[arg(long)]
    handle_unknown_opcodes: bool,
}

impl Disassemble {
    pub(crate) fn run(self) -> Result<Outcome> {
        let bytes = files::read(&self.file)?;
        let module = match self.load(&bytes) {
            Ok(module) => module,
            Err(errors) => {
                for line in errors.to_string().lines() {
                    _ = writeln!(anstream::stderr(), "{}: {line}", files::display_name(&self.file));
                }
                return Ok(Outcome::BadInput);
            }
        };
        files::write(&self.output, |out| disassemble_to(&module, &self.options(), out))?;
        Ok(Outcome::Success)
    }

    fn load<'a>(&self, bytes: &'a [u8]) -> Result<Module<'a>> {
        let module = match Format::of(bytes) {
            Format::Binary => Module::parse_lenient(bytes)?,
            Format::Hex => Module::from_words_lenient(parse_hex(bytes)?)?,
            Format::Assembly => Module::from_words_lenient(assemble(bytes, &Default::default())?)?,
        };
        let is_printable = |rule| self.handle_unknown_opcodes && rule == &binary_rules::UNKNOWN;
        if module.faults().iter().all(|fault| is_printable(fault.rule)) {
            Ok(module)
        } else {
            Err(module.faults().clone().into())
        }
    }

    fn options(&self) -> DisassembleOptions {
        let to_stdout = files::is_standard_stream(&self.output);
        let wants_color = || self.color || AutoStream::choice(&io::stdout()) != ColorChoice::Never;
        DisassembleOptions {
            header: !self.no_header,
            indent: !self.no_indent,
            friendly_names: !self.raw_id,
            offsets: self.offsets,
            comments: self.comment,
            nested_indent: self.nested_indent,
            reorder_blocks: self.reorder_blocks,
            color: to_stdout && !self.no_color && wants_color(),
            escape_controls: to_stdout && io::stdout().is_terminal(),
        }
    }
}
