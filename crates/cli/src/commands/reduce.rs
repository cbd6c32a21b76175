mod test;

use super::validator_flags::ValidatorFlags;
use crate::outcome::Outcome;
use crate::progress::ProgressLine;
use crate::{files, input};
use anyhow::{Result, ensure};
use spirvkit::inspect::reduce::{Admit, ReduceError, reduce};
use spirvkit::report::Source;
use spirvkit::{Module, printable};
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use test::Test;

/// A quick test finds better modules faster than they are worth saving, so one is saved at most this often.
const SAVE_INTERVAL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub(crate) struct Reduce {
    /// The module: a binary, a hex stream or assembly
    file: PathBuf,
    /// Where to write the result. The best module so far is kept there, so the search can be interrupted
    #[arg(short, value_name = "OUT")]
    output: PathBuf,
    /// Keep the candidates that break this rule of validate or run, by its name or its VUID
    #[arg(long, value_name = "RULE")]
    rule: Option<String>,
    /// Give the command invalid candidates too
    #[arg(long, conflicts_with = "rule")]
    allow_invalid: bool,
    /// Leave out the progress and the summary
    #[arg(short, long)]
    quiet: bool,
    /// The command, which gets a candidate's path as its last argument and exits with 0 to keep it. With a rule of
    /// run, these are instead the flags for `spirvkit run`, without which the inputs are made up
    #[arg(last = true, value_name = "COMMAND", required_unless_present = "rule")]
    command: Vec<OsString>,
    #[command(flatten)]
    flags: ValidatorFlags,
}

/// The state of the search, as far as the user sees it.
struct Progress {
    line: ProgressLine,
    /// The instructions of the best module.
    size: u32,
    tests: u64,
    /// The best module, if it has not been saved.
    unsaved: Option<Vec<u32>>,
    saved_at: Instant,
}

impl Reduce {
    pub(crate) fn run(self) -> Result<Outcome> {
        let bytes = files::read(&self.file)?;
        match input::load_lenient(&self.file, &bytes, self.flags.options().target) {
            Ok(source) => self.search(&source),
            Err(report) => Ok(input::show(&report)),
        }
    }

    fn search(&self, source: &Source<'_>) -> Result<Outcome> {
        ensure!(!files::is_terminal(&self.output), "the result is binary, so name a file for it");
        let (module, options) = (source.module(), self.flags.options());
        let test = Test::new(self.rule.as_deref(), &self.command, module, options)?;
        let admit = if self.allow_invalid || test.is_of_validity() { Admit::Readable } else { Admit::Valid(options) };
        let mut progress = Progress {
            line: ProgressLine::new(!self.quiet),
            size: module.instruction_count(),
            tests: 0,
            unsaved: None,
            saved_at: Instant::now(),
        };
        let outcome = reduce(module, &admit, |candidate| {
            let is_interesting = test.passes(candidate)?;
            self.note(&mut progress, is_interesting.then_some(candidate), test.is_slow()).map(|()| is_interesting)
        });
        progress.line.clear();
        let smallest = match outcome {
            Ok(words) => Module::from_words_lenient(words)?,
            Err(ReduceError::Invalid(errors)) => return Ok(input::show(&source.report(&errors))),
            Err(ReduceError::Test(error)) => return Err(error),
            Err(_) => {
                _ = writeln!(anstream::stderr(), "error: {}: {}", printable(source.name()), test.why_not());
                return Ok(Outcome::BadInput);
            }
        };
        files::write_binary(&self.output, bytemuck::cast_slice(smallest.words()))?;
        if !self.quiet {
            let before = module.instruction_count();
            let after = smallest.instruction_count();
            let tests = progress.tests;
            _ = writeln!(anstream::stderr(), "reduced {before} instructions to {after} in {tests} tests");
        }
        Ok(Outcome::Success)
    }

    /// Counts a test, and saves the best module if that is due. A stream gets only the final result.
    fn note(&self, progress: &mut Progress, better: Option<&Module<'_>>, is_slow: bool) -> Result<()> {
        progress.tests += 1;
        if let Some(better) = better {
            progress.size = better.instruction_count();
            progress.unsaved = Some(better.words().to_vec());
        }
        progress.line.show(|| format!("{} instructions after {} tests", progress.size, progress.tests));
        let is_due = is_slow || progress.saved_at.elapsed() >= SAVE_INTERVAL;
        let is_file =
            || !files::is_standard_stream(&self.output) && self.output.metadata().map_or(true, |it| it.is_file());
        if let Some(words) = progress.unsaved.take_if(|_| is_due && is_file()) {
            files::write_binary(&self.output, bytemuck::cast_slice(&words))?;
            progress.saved_at = Instant::now();
        }
        Ok(())
    }
}
