//! The flags that look into an optimisation: comparing runs, and validating, printing or timing each transform.

use super::passes::Passes;
use super::report_on_result;
use crate::batch::Failure;
use crate::input::show_note;
use anyhow::{Result, bail};
use spirvkit::compare::{self, Baseline, Verdict};
use spirvkit::opt::{Error, Optimizer, Sameness};
use spirvkit::report::Source;
use spirvkit::validate::Validate;
use spirvkit::{Module, printable};

#[derive(clap::Args)]
#[command(next_help_heading = "Inspection")]
pub(super) struct Inspection {
    /// Run the module before and after on seeded inputs, and fail if a result differs
    #[arg(long)]
    verify: bool,
    /// Validate the module after each transform, and name the first that breaks it
    #[arg(long)]
    validate_after_all: bool,
    /// Print the module to standard error after each transform that changes it
    #[arg(long)]
    print_all: bool,
    /// Print to standard error how long each transform takes
    #[arg(long)]
    time_report: bool,
}

impl Inspection {
    /// Some passes change the results, or the constants, entry points or bindings by which two runs are matched up.
    pub(super) fn refuse_unverifiable(&self, passes: &Passes) -> Result<()> {
        match passes.0.iter().find(|step| self.verify && step.sameness() == Sameness::None) {
            Some(step) => {
                bail!(
                    "--verify cannot compare across {}, which is meant to change the module; run it first",
                    step.flag()
                )
            }
            None => Ok(()),
        }
    }

    /// Runs `optimizer`, printing and timing its transforms if that is asked for.
    pub(super) fn run(&self, optimizer: &Optimizer, input: &Source<'_>) -> Result<Vec<u32>, Error> {
        if !self.print_all && !self.time_report {
            return optimizer.run(input.module());
        }
        let (result, timings) = optimizer.run_timed(input.module(), |progress| {
            if self.print_all && progress.has_changed {
                show_note(progress.listing());
            }
        });
        if self.time_report {
            show_note(format_args!("The times for {}:\n{timings}", printable(input.name())));
        }
        result
    }

    pub(super) fn validate_each_transform(&self, optimizer: &Optimizer, input: &Source<'_>) -> Result<(), Failure> {
        let check = |words: &[u32]| {
            let errors = Module::from_words(words).and_then(|module| module.validate(optimizer.validation)).err()?;
            Some(report_on_result(input, words, &errors))
        };
        match self.validate_after_all.then(|| optimizer.find_culprit(input.module(), check)).flatten() {
            Some(culprit) => {
                let message = Some(format!("the module is not valid after {culprit}"));
                Err(Failure::BadInput { report: Some(culprit.fault), message })
            }
            None => Ok(()),
        }
    }

    pub(super) fn verify(&self, optimizer: &Optimizer, input: &Source<'_>, result: &[u32]) -> Result<(), Failure> {
        if !self.verify {
            return Ok(());
        }
        let has_step = |sameness| optimizer.steps.iter().any(|step| step.sameness() == sameness);
        let mut options = compare::Options::default();
        options.vary_constants = !has_step(Sameness::WithDefaults);
        options.messages = !has_step(Sameness::WithoutMessages);
        let baseline = Baseline::record(input.module(), &options);
        let verdict_on = |words: &[u32]| Module::from_words(words).ok().map(|module| baseline.compare(&module));
        let name = printable(input.name());
        let difference = match verdict_on(result) {
            Some(Verdict::Different(difference)) => difference,
            other => {
                show_note(match other {
                    Some(same @ Verdict::Same(_)) => format!("{name} is verified: {same}"),
                    Some(not_run) => format!("warning: {name} is not verified: {not_run}"),
                    None => format!("warning: {name} is not verified: the result cannot be read"),
                });
                return Ok(());
            }
        };
        let check = |words: &[u32]| match verdict_on(words)? {
            Verdict::Different(difference) => Some(difference),
            _ => None,
        };
        let message = match optimizer.find_culprit(input.module(), check) {
            Some(culprit) => format!("the results change with {culprit}, so nothing was written: {}", culprit.fault),
            None => format!("the results change, so nothing was written: {difference}"),
        };
        Err(Failure::BadInput { report: None, message: Some(message) })
    }
}
