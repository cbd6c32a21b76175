//! Runs one job on each of many files, in parallel, and writes a result for each.
//!
//! A command that turns one file into another takes `PATH...`, `-o` and [`Threads`], and calls [`Batch::plan`] and then
//! [`Batch::run`]. One input with an output file is a batch of one, so the job is written once.

mod parallel;
mod plan;

pub(crate) use parallel::Threads;
pub(crate) use plan::{Extensions, is_folder};

use crate::outcome::Outcome;
use crate::{files, input};
use anyhow::{Context, Result, anyhow, ensure};
use spirvkit::report::Report;
use spirvkit::{Module, Target};
use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

/// One input, and where its result goes.
pub(crate) struct Task {
    pub input: PathBuf,
    pub output: PathBuf,
    /// The input's bytes, if a survey has read them and they may not be there to read again.
    surveyed: Option<Vec<u8>>,
}

/// Why a task has no result. The other tasks go on.
pub(crate) enum Failure {
    /// The input is at fault. The report is shown first, and the message after it.
    BadInput { report: Option<Report>, message: Option<String> },
    /// The call does not suit the input, or a file cannot be read or written.
    BadCall(anyhow::Error),
}

impl From<Report> for Failure {
    fn from(report: Report) -> Self {
        Self::BadInput { report: Some(report), message: None }
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::BadCall(error)
    }
}

/// The tasks of one call.
pub(crate) struct Batch {
    tasks: Vec<Task>,
    /// Where the results go, unless the call has one input and names its output.
    folder: Option<PathBuf>,
}

impl Batch {
    /// Finds the files at `inputs`, and names their results. It writes nothing.
    pub(crate) fn plan(inputs: &[PathBuf], output: &Path, extensions: Extensions) -> Result<Self> {
        let task = |(input, output)| Task { input, output, surveyed: None };
        Ok(match plan::single_input(inputs, output)? {
            Some(input) => Self { tasks: vec![task((input.to_owned(), output.to_owned()))], folder: None },
            None => Self {
                tasks: plan::into_folder(inputs, output, extensions)?.into_iter().map(task).collect(),
                folder: Some(output.to_owned()),
            },
        })
    }

    /// Shows the modules to `visit` until it has seen enough, so that a call can be judged before anything is written.
    ///
    /// An input that is not a module is skipped, since [`run`](Self::run) reports it. Returns whether any was shown.
    pub(crate) fn survey(&mut self, target: Target, mut visit: impl FnMut(&Module<'_>) -> ControlFlow<()>) -> bool {
        let mut has_visited = false;
        for task in &mut self.tasks {
            let Ok(bytes) = files::read(&task.input) else { continue };
            let next = input::load(&task.input, &bytes, target).ok().map(|source| visit(source.module()));
            task.surveyed = (self.folder.is_none() || !task.input.is_file()).then_some(bytes);
            has_visited |= next.is_some();
            if next == Some(ControlFlow::Break(())) {
                break;
            }
        }
        has_visited
    }

    /// Calls `job` with each task and the bytes of its input. Failures are shown in the order of the inputs.
    pub(crate) fn run(
        &self,
        threads: Threads,
        job: impl Fn(&Task, &[u8]) -> Result<(), Failure> + Sync,
    ) -> Result<Outcome> {
        self.run_unread(threads, |task| match &task.surveyed {
            Some(bytes) => job(task, bytes),
            None => job(task, &files::Buffer::read(&task.input)?),
        })
    }

    /// As [`run`](Self::run), for a job that reads its input itself.
    pub(crate) fn run_unread(
        &self,
        threads: Threads,
        perform: impl Fn(&Task) -> Result<(), Failure> + Sync,
    ) -> Result<Outcome> {
        let Some(folder) = &self.folder else {
            return perform(&self.tasks[0]).map_or_else(show, |()| Ok(Outcome::Success));
        };
        self.create_folders()?;
        let (mut bad_inputs, mut bad_calls) = (0, 0);
        let perform = |_: &mut (), task: &Task| perform(task).err().map(|failure| failure.naming(&task.input));
        threads.map_in_order(&self.tasks, true, perform, |failures| {
            for shown in failures.into_iter().flatten().map(show) {
                match shown.inspect_err(input::show_failure) {
                    Ok(_) => bad_inputs += 1,
                    Err(_) => bad_calls += 1,
                }
            }
            Ok(())
        })?;
        if bad_inputs + bad_calls == 0 {
            return Ok(Outcome::Success);
        }
        let (failed, all) = (bad_inputs + bad_calls, self.tasks.len());
        let summary = anyhow!("{failed} of {all} results could not be written to {}", folder.display());
        ensure!(bad_calls == 0, summary);
        input::show_failure(&summary);
        Ok(Outcome::BadInput)
    }

    fn create_folders(&self) -> Result<()> {
        let folders: BTreeSet<&Path> = self.tasks.iter().filter_map(|task| task.output.parent()).collect();
        let create = |folder: &Path| {
            std::fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))
        };
        folders.into_iter().try_for_each(create)
    }
}

impl Failure {
    /// Says which of several inputs failed, unless the message already does.
    fn naming(self, input: &Path) -> Self {
        let name = input.display().to_string();
        let named = |message: String| if message.contains(&name) { message } else { format!("{name}: {message}") };
        match self {
            Self::BadInput { report, message } => Self::BadInput { report, message: message.map(named) },
            Self::BadCall(error) => Self::BadCall(anyhow!(named(format!("{error:#}")))),
        }
    }
}

/// Shows what is wrong with an input, and passes a wrong call on.
fn show(failure: Failure) -> Result<Outcome> {
    match failure {
        Failure::BadCall(error) => Err(error),
        Failure::BadInput { report, message } => {
            report.inspect(|report| _ = input::show(report));
            message.inspect(|message| input::show_failure(&anyhow!("{message}")));
            Ok(Outcome::BadInput)
        }
    }
}
