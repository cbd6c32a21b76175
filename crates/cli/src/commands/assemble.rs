use crate::batch::{Batch, Extensions, Failure, Threads};
use crate::outcome::Outcome;
use crate::{dialect, files};
use anyhow::Result;
use spirvkit::Target;
use spirvkit::report::Report;
use spirvkit::text::{AssembleOptions, as_c_string, assemble, assemble_from};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(crate) struct Assemble {
    /// The assembly texts. A folder stands for the .spvasm files below it
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
    /// Where to write the module, or the folder for several
    #[arg(short, value_name = "OUT", default_value = "out.spv")]
    output: PathBuf,
    /// The environment whose SPIR-V version the module gets [default: that of a `; Version:` comment, or spv1.6]
    #[arg(long, value_name = "ENV")]
    target_env: Option<Target>,
    /// Let %7 be id 7; other names fill the gaps
    #[arg(long)]
    preserve_numeric_ids: bool,
    #[command(flatten)]
    threads: Threads,
}

impl Assemble {
    pub(crate) fn run(self) -> Result<Outcome> {
        let options = AssembleOptions { target: self.target_env, preserve_numeric_ids: self.preserve_numeric_ids };
        let batch = Batch::plan(&self.paths, &self.output, Extensions { input: "spvasm", output: "spv" })?;
        batch.run_unread(self.threads, |task| {
            let words = words_of(&task.input, &options)?;
            Ok(files::write_binary(&task.output, bytemuck::cast_slice(&words))?)
        })
    }
}

fn words_of(path: &Path, options: &AssembleOptions) -> Result<Vec<u32>, Failure> {
    if let Some(words) = files::stream(path, |file, length| assemble_from(file, length, options))? {
        return Ok(words);
    }
    let text = files::read(path)?;
    let text = if dialect::is_old_name() { as_c_string(&text) } else { &text };
    Ok(assemble(text, options).map_err(|errors| Report::of_text(&path.to_string_lossy(), text, &errors))?)
}
