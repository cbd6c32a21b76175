use super::graph::find_function;
use crate::batch::{Batch, Extensions, Threads};
use crate::outcome::Outcome;
use crate::{dialect, files, input};
use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};
use spirvkit::inspect::slice::backward_slice;
use spirvkit::text::{DisassembleOptions, Names, disassemble_part_to, disassemble_to};
use spirvkit::{Module, Quoted, Target, binary_rules};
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
    /// Print only this function, given by entry point, name or id
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Print only what this id depends on, through operands, memory, calls and branches
    #[arg(long, value_name = "ID")]
    slice: Option<String>,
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
            let part = self.part(module).with_context(|| source.name().to_owned())?;
            Ok(files::write(&task.output, |out| match &part {
                Some(positions) => disassemble_part_to(module, positions, &options, out),
                None => disassemble_to(module, &options, out),
            })?)
        })
    }

    /// The positions of the instructions to print, unless that is all of them.
    fn part(&self, module: &Module<'_>) -> Result<Option<Vec<u32>>> {
        let function = self.function.as_deref().map(|name| find_function(module, Some(name))).transpose()?;
        let Some(wanted) = self.slice.as_deref().map(|name| name.strip_prefix('%').unwrap_or(name)) else {
            return Ok(function.map(|function| function.insts.clone().collect()));
        };
        let names = Names::new(module);
        let ids = module.instructions().filter_map(|inst| inst.result());
        let found = ids
            .clone()
            .find(|&id| names.get(id) == Some(wanted))
            .or_else(|| ids.clone().find(|id| wanted.parse() == Ok(id.0)));
        let mut slice =
            backward_slice(module, found.with_context(|| format!("no id is called {}", Quoted(wanted.as_bytes())))?);
        slice.retain(|position| function.is_none_or(|function| function.insts.contains(position)));
        Ok(Some(slice))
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
