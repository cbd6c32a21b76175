mod inspection;
mod passes;
mod sizes;
mod unmatched;

pub(crate) use passes::{expand_configs, with_named_passes};

use super::validator_flags::ValidatorFlags;
use crate::batch::{Batch, Extensions, Failure, Task, Threads};
use crate::outcome::Outcome;
use crate::{files, input};
use anyhow::{Result, anyhow};
use clap::{Args, FromArgMatches};
use inspection::Inspection;
use passes::Passes;
use sizes::Sizes;
use spirvkit::opt::{Error, Optimizer, Preserve, Step};
use spirvkit::report::{Report, Source};
use spirvkit::{Diagnostics, Module, graph};
use std::ffi::OsString;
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
    #[command(flatten)]
    inspection: Inspection,
    #[command(flatten)]
    threads: Threads,
    #[command(flatten)]
    passes: Passes,
    #[command(flatten)]
    flags: ValidatorFlags,
}

impl Optimize {
    /// The call that `arguments` make, from `opt` on, unless they are wrong or ask for help.
    pub(crate) fn parse_quickly(arguments: &[OsString]) -> Option<Self> {
        let parser = Self::augment_args(with_named_passes(clap::Command::new("opt"), arguments));
        Self::from_arg_matches(&parser.args_override_self(true).try_get_matches_from(arguments).ok()?).ok()
    }

    pub(crate) fn run(self) -> Result<Outcome> {
        self.inspection.refuse_unverifiable(&self.passes)?;
        let mut batch = Batch::plan(&self.paths, &self.output, Extensions { input: "spv", output: "spv" })?;
        unmatched::refuse_unmatched(&self.passes, &mut batch, self.flags.options().target)?;
        let sizes = Sizes::default();
        let outcome = batch.run(self.threads, |task, bytes| self.optimize(task, bytes, &sizes));
        sizes.show();
        outcome
    }

    fn optimizer(&self) -> Optimizer {
        let mut optimizer = Optimizer::new(self.flags.options());
        optimizer.steps = self.passes.0.clone();
        optimizer.preserve = Preserve {
            bindings: self.preserve_bindings,
            interface: self.preserve_interface,
            spec_constants: self.preserve_spec_constants,
        };
        optimizer.validates_input = !self.skip_validation;
        optimizer.validates_result = !self.skip_validation;
        optimizer
    }

    fn optimize(&self, task: &Task, bytes: &[u8], sizes: &Sizes) -> Result<(), Failure> {
        let source = input::load(&task.input, bytes, self.flags.options().target)?;
        let optimizer = self.optimizer();
        let result = self.inspection.run(&optimizer, &source);
        if !matches!(result, Err(Error::Input(_))) {
            self.inspection.validate_each_transform(&optimizer, &source)?;
        }
        let words = result.map_err(|error| failure(error, &optimizer, &source))?;
        self.inspection.verify(&optimizer, &source, &words)?;
        files::write_binary(&task.output, bytemuck::cast_slice(&words))?;
        sizes.add(source.module(), &words);
        Ok(())
    }
}

fn failure(error: Error, optimizer: &Optimizer, input: &Source<'_>) -> Failure {
    match error {
        Error::Input(diagnostics) => input.report(&diagnostics).into(),
        Error::Step { error: ref cause, .. } if is_wrong_call(cause) => Failure::BadCall(anyhow!("{error}")),
        Error::Result { words, diagnostics } => {
            let message =
                format!("the result is not valid, so it was not written: {}", blame(optimizer, input.module()));
            Failure::BadInput { report: Some(report_on_result(input, &words, &diagnostics)), message: Some(message) }
        }
        _ => Failure::BadInput { report: None, message: Some(error.to_string()) },
    }
}

fn report_on_result(input: &Source<'_>, words: &[u32], diagnostics: &Diagnostics) -> Report {
    let name = format!("the result for {}", input.name());
    match Module::from_words(words) {
        Ok(module) => Source::new(&name, module).report(diagnostics),
        Err(_) => Report::of_diagnostics(&name, diagnostics),
    }
}

/// Names a step that turns a valid module into an invalid one, and says how that can be.
fn blame(optimizer: &Optimizer, input: &Module<'_>) -> String {
    let is_valid_after = |count: &usize| {
        let mut first_steps = optimizer.clone();
        first_steps.steps.truncate(*count);
        first_steps.run(input).is_ok()
    };
    let last_valid = (1..optimizer.steps.len()).rfind(is_valid_after).unwrap_or(0);
    let flag = optimizer.steps.get(last_valid).map_or("", Step::flag);
    let cause = match flag {
        "--flatten-decorations" => "the input has this fault inside a decoration group, where validation misses it",
        "--set-spec-const-default-value" | "--freeze-spec-const" | "--fold-spec-const-op-composite" => {
            "the input is not valid with these values of its specialisation constants"
        }
        "--remap-bindings" => "the new places do not suit the input",
        "--upgrade-memory-model" => "the target or the input does not allow the Vulkan memory model",
        "--legalize-hlsl" => "the input has a fault that legalisation does not mend",
        _ => "either the input has a fault that validation misses, or this is a bug in spirvkit",
    };
    format!("the error appears with {flag}, so {cause}")
}

fn is_wrong_call(error: &graph::Error) -> bool {
    use graph::Error::{BindingClash, EntryPoint, NameTaken, Value};
    matches!(error, Value(_) | EntryPoint { .. } | NameTaken(_) | BindingClash { .. })
}
