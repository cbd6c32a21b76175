use super::Outcome;
use crate::{files, input};
use anstream::{AutoStream, ColorChoice};
use anyhow::Result;
use spirvkit::text::{DisassembleOptions, disassemble_to};
use spirvkit::{Target, binary_rules};
use std::io::{self, IsTerminal};
use std::path::PathBuf;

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
        let bytes = files::read_for(&self.file, 3)?;
        let source = match input::load_lenient(&self.file, &bytes, Target::default()) {
            Ok(source) => source,
            Err(report) => return Ok(input::show(&report)),
        };
        let module = source.module();
        if !module.faults().iter().all(|fault| self.handle_unknown_opcodes && fault.rule == &binary_rules::UNKNOWN) {
            return Ok(input::show(&source.report(module.faults())));
        }
        files::write(&self.output, |out| disassemble_to(module, &self.options(), out))?;
        Ok(Outcome::Success)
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
