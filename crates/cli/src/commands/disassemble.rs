use crate::batch::{Batch, Extensions, Threads};
use crate::outcome::Outcome;
use crate::{dialect, files, input};
use anstream::{AutoStream, ColorChoice};
use anyhow::Result;
use spirvkit::text::{DisassembleOptions, disassemble_to};
use spirvkit::{Target, binary_rules};
use std::io;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(crate) struct Disassemble {
    /// The modules: binaries, hex streams or assembly. A folder stands for the .spv files below it
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
    /// Where to write the text, or the folder for several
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
    #[command(flatten)]
    threads: Threads,
}

impl Disassemble {
    pub(crate) fn run(self) -> Result<Outcome> {
        let batch = Batch::plan(&self.paths, &self.output, Extensions { input: "spv", output: "spvasm" })?;
        batch.run(self.threads, |task, bytes| {
            let source = input::load_lenient(&task.input, bytes, Target::default())?;
            let module = source.module();
            if !module.faults().iter().all(|fault| self.handle_unknown_opcodes && fault.rule == &binary_rules::UNKNOWN)
            {
                return Err(source.report(module.faults()).into());
            }
            let options = self.options(&task.output);
            Ok(files::write(&task.output, |out| disassemble_to(module, &options, out))?)
        })
    }

    fn options(&self, output: &Path) -> DisassembleOptions {
        let to_stdout = files::is_standard_stream(output);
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
            escape_controls: files::is_terminal(output),
            like_spirv_dis: dialect::is_old_name(),
        }
    }
}
