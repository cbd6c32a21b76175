//! Loads the module that a command works on, and shows what is wrong with one.

use crate::commands::Outcome;
use crate::files;
use anyhow::Result;
use spirvkit::Target;
use spirvkit::report::{Report, Source};
use std::io::Write;
use std::path::Path;

/// Runs `job` on the module at `path`, which may be a binary, a hex stream or assembly for `target`.
pub(crate) fn with_module(
    path: &Path,
    target: Target,
    job: impl FnOnce(&Source<'_>) -> Result<Outcome>,
) -> Result<Outcome> {
    match Source::load(&path.to_string_lossy(), &files::read(path)?, target) {
        Ok(source) => job(&source),
        Err(report) => Ok(show(&report)),
    }
}

/// Writes `report` to standard error, and says whether its input is at fault.
pub(crate) fn show(report: &Report) -> Outcome {
    if !report.findings.is_empty() {
        // There is nowhere left to say that standard error cannot be written.
        _ = anstream::stderr().write_all(report.render(true).as_bytes());
    }
    if report.is_valid() { Outcome::Success } else { Outcome::BadInput }
}

/// Writes why a call failed to standard error.
pub(crate) fn show_failure(error: &anyhow::Error) {
    _ = writeln!(anstream::stderr(), "error: {}", spirvkit::printable(&format!("{error:#}")));
}
