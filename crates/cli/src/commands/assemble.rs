use super::Outcome;
use crate::{files, input};
use anyhow::Result;
use spirvkit::Target;
use spirvkit::report::Report;
use spirvkit::text::{AssembleOptions, assemble};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Assemble {
    /// The assembly text
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the module
    #[arg(short, value_name = "OUT", default_value = "out.spv")]
    output: PathBuf,
    /// The environment whose SPIR-V version the module gets [default: that of a `; Version:` comment, or spv1.6]
    #[arg(long, value_name = "ENV")]
    target_env: Option<Target>,
    /// Let %7 be id 7; other names fill the gaps
    #[arg(long)]
    preserve_numeric_ids: bool,
}

impl Assemble {
    pub(crate) fn run(self) -> Result<Outcome> {
        let text = files::read_for(&self.file, 2)?;
        let options = AssembleOptions { target: self.target_env, preserve_numeric_ids: self.preserve_numeric_ids };
        match assemble(&text, &options) {
            Ok(words) => files::write(&self.output, |out| out.write_all(bytemuck::cast_slice(&words)))?,
            Err(errors) => return Ok(input::show(&Report::of_text(&self.file.to_string_lossy(), &text, &errors))),
        }
        Ok(Outcome::Success)
    }
}
