//! `spirvkit test`: runs Amber scripts.

mod junit;

use super::run::CheckFlags;
use crate::outcome::Outcome;
use crate::progress::ProgressLine;
use crate::{files, input};
use anyhow::{Context, Result, ensure};
use spirvkit::amber::{Picture, TestOptions, TestRun, Verdict, run_text};
use spirvkit::exec::{Limits, Options};
use spirvkit::printable;
use std::collections::BTreeMap;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub(crate) struct Test {
    /// Scripts. A folder stands for the .amber files below it
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The invocations in a subgroup, unless a script says: a power of two from 4 to 128
    #[arg(long, value_name = "N", default_value_t = Options::default().subgroup_size)]
    subgroup_size: u32,
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print each value that the invocation with this global id, pixel, or vertex and instance computes
    #[arg(long, value_name = "X,Y,Z", value_parser = |text: &str| super::run::triple(text, 0))]
    trace: Option<[u32; 3]>,
    /// Skip the scripts that need what the device lacks, rather than fail them
    #[arg(long)]
    skip_unsupported: bool,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the pictures of failed expectations here, and those of all that is drawn to [default: only the first,
    /// to a new temporary folder]
    #[arg(long, value_name = "FOLDER")]
    pictures: Option<PathBuf>,
    /// Leave out the scripts that pass, the summary and the progress
    #[arg(short, long)]
    quiet: bool,
    /// The steps that the invocations which run together may take
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps, help_heading = "Limits")]
    max_steps: u64,
    /// The memory for one script's buffers, images and files
    #[arg(long, value_name = "BYTES", default_value_t = TestOptions::default().max_bytes, help_heading = "Limits")]
    max_bytes: u64,
    /// The commands of one script, with each repetition counted
    #[arg(long, value_name = "N", default_value_t = TestOptions::default().max_commands, help_heading = "Limits")]
    max_commands: u64,
    #[command(flatten)]
    checks: CheckFlags,
}

/// What is said of a script in the end.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Passed,
    Failed,
    Skipped,
    Unreadable,
}

/// One script that has run.
struct Case {
    name: String,
    status: Status,
    time: Duration,
    /// Its first error, and its whole report without colours.
    message: String,
    details: String,
    output: Vec<String>,
}

/// Shows the results in order, and keeps what the summary needs.
struct Reporter<'a> {
    flags: &'a Test,
    cases: Vec<Case>,
    /// Where pictures go, once there are any.
    folder: Option<PathBuf>,
    /// How many scripts have had pictures of each name.
    stems: BTreeMap<String, usize>,
}

impl Test {
    fn options(&self, threads: NonZeroUsize) -> TestOptions {
        let mut options = TestOptions::default();
        (options.max_bytes, options.max_commands) = (self.max_bytes, self.max_commands);
        options.keeps_pictures = self.pictures.is_some();
        let shaders = &mut options.shaders;
        self.checks.apply(shaders);
        (shaders.subgroup_size, shaders.threads) = (self.subgroup_size, Some(threads));
        (shaders.trace, shaders.limits.steps) = (self.trace, self.max_steps);
        options
    }

    pub(crate) fn run(self) -> Result<Outcome> {
        let size = self.subgroup_size;
        ensure!(size.is_power_of_two() && (4..=128).contains(&size), "a subgroup cannot have {size} invocations");
        let paths = self.paths.iter().flat_map(|root| files::files_at(root, "amber")).collect::<Result<Vec<_>>>()?;
        let threads = self.jobs.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
        let workers = threads.get().min(paths.len());
        let options = self.options(NonZeroUsize::new(threads.get() / workers).unwrap_or(NonZeroUsize::MIN));

        let mut progress = ProgressLine::new(!self.quiet);
        let mut reporter =
            Reporter { flags: &self, cases: Vec::new(), folder: self.pictures.clone(), stems: BTreeMap::new() };
        let start = Instant::now();
        let next = AtomicUsize::new(0);
        let (sender, receiver) = mpsc::sync_channel(workers);
        let work = |sender: mpsc::SyncSender<_>| {
            let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < paths.len());
            std::iter::from_fn(take).all(|index| sender.send((index, run_one(&paths[index], &options))).is_ok());
        };
        std::thread::scope(|scope| {
            for sender in vec![sender; workers] {
                std::thread::Builder::new().spawn_scoped(scope, || work(sender))?;
            }
            let mut waiting = BTreeMap::new();
            for (index, result) in receiver {
                waiting.insert(index, result);
                while let Some((index, (run, time))) = waiting.remove_entry(&reporter.cases.len()) {
                    progress.clear();
                    reporter.add(&paths[index], run, time)?;
                }
                progress.show(|| format!("{} of {} scripts", reporter.cases.len() + waiting.len(), paths.len()));
            }
            anyhow::Ok(())
        })?;
        progress.clear();
        reporter.finish(start.elapsed())
    }
}

fn run_one(path: &Path, options: &TestOptions) -> (Result<TestRun>, Duration) {
    let start = Instant::now();
    (files::read(path).map(|text| run_text(path, &text, options)), start.elapsed())
}

fn say(line: std::fmt::Arguments<'_>) {
    _ = writeln!(anstream::stderr(), "{}", printable(&line.to_string()));
}

impl Reporter<'_> {
    fn add(&mut self, path: &Path, run: Result<TestRun>, time: Duration) -> Result<()> {
        let name = path.to_string_lossy().into_owned();
        let run = match run {
            Ok(run) => run,
            Err(error) => {
                input::show_failure(&error);
                let message = format!("{error:#}");
                let details = String::new();
                let output = Vec::new();
                self.cases.push(Case { name, status: Status::Unreadable, time, message, details, output });
                return Ok(());
            }
        };
        let message = run.report.findings.first().map_or(String::new(), |finding| finding.message.clone());
        let status = match run.verdict {
            Verdict::Passed => Status::Passed,
            Verdict::Unsupported if self.flags.skip_unsupported => Status::Skipped,
            Verdict::Unsupported | Verdict::Failed => Status::Failed,
        };
        run.output.iter().for_each(|line| say(format_args!("{line}")));
        if status != Status::Skipped {
            input::show(&run.report);
        }
        self.save_pictures(path, &run)?;
        match status {
            Status::Passed | Status::Skipped if self.flags.quiet => {}
            Status::Passed => say(format_args!("passed  {name}")),
            Status::Skipped => say(format_args!("skipped {name}: {message}")),
            _ => say(format_args!("FAILED  {name}")),
        }
        let output = if self.flags.junit.is_some() { run.output } else { Vec::new() };
        self.cases.push(Case { name, status, time, message, details: run.report.to_string(), output });
        Ok(())
    }

    fn save_pictures(&mut self, script: &Path, run: &TestRun) -> Result<()> {
        if run.mismatches.is_empty() && run.pictures.is_empty() {
            return Ok(());
        }
        let folder = match &self.folder {
            Some(folder) => folder,
            None => self.folder.insert(tempfile::Builder::new().prefix("spirvkit-test-").tempdir()?.keep()),
        };
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let stem = script.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let stem = match *self.stems.entry(stem.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => stem,
            count => format!("{stem}-{count}"),
        };
        let save = |part: &str, picture: &Picture| {
            let part = part.replace(|it: char| !it.is_ascii_alphanumeric() && !"._".contains(it), "-");
            files::write(&folder.join(format!("{stem}.{part}.png")), |out| picture.write_png(out))
        };
        for mismatch in &run.mismatches {
            let pictures =
                [("expected", &mismatch.expected), ("got", &mismatch.got), ("difference", &mismatch.difference)];
            pictures.iter().try_for_each(|(kind, picture)| save(&format!("line{}.{kind}", mismatch.line), picture))?;
            let start = folder.join(format!("{stem}.line{}", mismatch.line));
            say(format_args!("pictures: {}.{{expected,got,difference}}.png", start.display()));
        }
        run.pictures.iter().try_for_each(|(buffer, picture)| save(buffer, picture))
    }

    fn finish(self, time: Duration) -> Result<Outcome> {
        if let Some(path) = &self.flags.junit {
            files::write(path, |out| junit::write(out, &self.cases, time))?;
        }
        let count = |status| self.cases.iter().filter(|case| case.status == status).count();
        let [passed, failed, skipped] = [Status::Passed, Status::Failed, Status::Skipped].map(count);
        if !self.flags.quiet {
            say(format_args!("{passed} passed, {failed} failed, {skipped} skipped, in {:.1} s", time.as_secs_f64()));
        }
        ensure!(count(Status::Unreadable) == 0, "{} of the scripts could not be read", count(Status::Unreadable));
        Ok(if failed == 0 { Outcome::Success } else { Outcome::BadInput })
    }
}
