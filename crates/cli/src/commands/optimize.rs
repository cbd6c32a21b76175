mod passes;
mod spec_defaults;
mod unmatched;

use super::validator_flags::ValidatorFlags;
use crate::batch::{Batch, Extensions, Failure, Task, Threads};
use crate::outcome::Outcome;
use crate::{files, input};
use anyhow::{Result, anyhow, bail};
use passes::Passes;
use spirvkit::Module;
use spirvkit::graph::passes::Preserve;
use spirvkit::graph::{Error, Graph};
use spirvkit::report::{Report, Source};
use spirvkit::validate::Validate;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Optimize {
    /// The modules: binaries, hex streams or assembly. A folder stands for the .spv files below it
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
    /// Where to write the result, or the folder for several
    #[arg(short, value_name = "OUT")]
    output: PathBuf,
    /// Keep unused variables that have a descriptor set or a binding
    #[arg(long)]
    preserve_bindings: bool,
    /// Keep unused variables that an entry point lists
    #[arg(long)]
    preserve_interface: bool,
    /// Keep unused specialisation constants when removing dead code
    #[arg(long)]
    preserve_spec_constants: bool,
    /// Validate neither the input nor the result
    #[arg(long)]
    skip_validation: bool,
    #[arg(short = 'O', hide = true, num_args = 0..=1, default_missing_value = "")]
    recipe: Option<String>,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    passes: Passes,
    #[command(flatten)]
    flags: ValidatorFlags,
}

impl Optimize {
    pub(crate) fn run(self) -> Result<Outcome> {
        if let Some(recipe) = &self.recipe {
            let flag = if recipe == "s" || recipe.starts_with("config") { recipe } else { "" };
            bail!("there is no -O{flag}: spirvkit has clean-up passes only, which `spirvkit opt --help` lists");
        }
        let mut batch = Batch::plan(&self.paths, &self.output, Extensions { input: "spv", output: "spv" })?;
        unmatched::refuse_unmatched(&self.passes, &mut batch, self.flags.options().target)?;
        batch.run(self.threads, |task, bytes| self.optimize(task, bytes))
    }

    fn optimize(&self, task: &Task, bytes: &[u8]) -> Result<(), Failure> {
        let source = input::load(&task.input, bytes, self.flags.options().target)?;
        if let Some(report) = self.errors_in(&source) {
            return Err(report.into());
        }
        let words = self.transform(&source, self.passes.0.len()).map_err(|(step, error)| {
            let message = format!("{step}: {error}");
            if is_wrong_call(&error) {
                Failure::BadCall(anyhow!(message))
            } else {
                Failure::BadInput { report: None, message: Some(message) }
            }
        })?;
        if words != source.module().words()
            && let Some(report) = self.errors_in_result(&source, &words)
        {
            let message = format!("the result is not valid, so it was not written: {}", self.blame(&source));
            return Err(Failure::BadInput { report: Some(report), message: Some(message) });
        }
        Ok(files::write_binary(&task.output, bytemuck::cast_slice(&words))?)
    }

    fn errors_in(&self, source: &Source<'_>) -> Option<Report> {
        let errors = (!self.skip_validation).then(|| source.module().validate(self.flags.options()).err())??;
        Some(source.report(&errors))
    }

    fn errors_in_result(&self, input: &Source<'_>, words: &[u32]) -> Option<Report> {
        let name = (!self.skip_validation).then(|| format!("the result for {}", input.name()))?;
        match Module::from_words(words) {
            Ok(module) => self.errors_in(&Source::new(&name, module)),
            Err(faults) => Some(Report::of_diagnostics(&name, &faults)),
        }
    }

    /// Names a pass that turns a valid module into an invalid one, and says how that can be.
    fn blame(&self, input: &Source<'_>) -> String {
        let is_valid_after = |count: &usize| {
            self.transform(input, *count).is_ok_and(|words| self.errors_in_result(input, &words).is_none())
        };
        let last_valid = (1..self.passes.0.len()).rfind(is_valid_after).unwrap_or(0);
        let name = self.passes.0.get(last_valid).map_or("", |(name, _)| name);
        let cause = match name {
            "flatten-decorations" => "the input has this fault inside a decoration group, where validation misses it",
            "set-spec-const-default-value" | "freeze-spec-const" | "fold-spec-const-op-composite" => {
                "the input is not valid with these values of its specialisation constants"
            }
            "remap-bindings" => "the new places do not suit the input",
            _ => "either the input has a fault that validation misses, or this is a bug in spirvkit",
        };
        format!("the error appears with --{name}, so {cause}")
    }

    /// The words after the first `count` passes, or the step that failed.
    fn transform(&self, input: &Source<'_>, count: usize) -> Result<Vec<u32>, (String, Error)> {
        let preserve = Preserve {
            bindings: self.preserve_bindings,
            interface: self.preserve_interface,
            spec_constants: self.preserve_spec_constants,
        };
        let in_file = |error| (input.name().to_owned(), error);
        let mut graph = Graph::new(input.module()).map_err(in_file)?;
        for (name, pass) in &self.passes.0[..count] {
            pass.run(&mut graph, input.module(), preserve).map_err(|error| (format!("--{name}"), error))?;
        }
        graph.to_words().map_err(in_file)
    }
}

fn is_wrong_call(error: &Error) -> bool {
    matches!(error, Error::Value(_) | Error::EntryPoint { .. } | Error::NameTaken(_) | Error::BindingClash { .. })
}
