//! Loads the module that a command works on, and shows what is wrong with one.

use crate::outcome::Outcome;
use crate::{dialect, files};
use anyhow::Result;
use spirvkit::report::{Report, Source};
use spirvkit::text::{Format, is_bare_hex};
use spirvkit::{Diagnostic, Module, Related, Target};
use std::borrow::Cow;
use std::io::Write;
use std::path::Path;

/// Runs `job` on the module at `path`, which may be a binary, a hex stream or assembly for `target`.
pub(crate) fn with_module(
    path: &Path,
    target: Target,
    job: impl FnOnce(&Source<'_>) -> Result<Outcome>,
) -> Result<Outcome> {
    match load(path, &files::read(path)?, target) {
        Ok(source) => job(&source),
        Err(report) => Ok(show(&report)),
    }
}

/// Reads the `bytes` of `path` as [`Source::load`] does.
pub(crate) fn load<'a>(path: &Path, bytes: &'a [u8], target: Target) -> Result<Source<'a>, Report> {
    Source::load(&admit(path, bytes)?, bytes, target)
}

/// Reads the `bytes` of `path` as [`Source::load_lenient`] does.
pub(crate) fn load_lenient<'a>(path: &Path, bytes: &'a [u8], target: Target) -> Result<Source<'a>, Report> {
    Source::load_lenient(&admit(path, bytes)?, bytes, target)
}

/// The name to report an input by. By an old name, the only text that is taken for a module is a bare hex stream.
fn admit<'p>(path: &'p Path, bytes: &[u8]) -> Result<Cow<'p, str>, Report> {
    let name = path.to_string_lossy();
    if dialect::is_old_name() && Format::of(bytes) != Format::Binary && !is_bare_hex(bytes) {
        Module::parse(bytes).map_err(|not_binary| Report::of_diagnostics(&name, &not_binary))?;
    }
    Ok(name)
}

/// Writes `report` to standard error, and says whether its input is at fault. By an old name, success is silent.
pub(crate) fn show(report: &Report) -> Outcome {
    let is_silent = if dialect::is_old_name() { report.is_valid() } else { report.findings.is_empty() };
    if !is_silent {
        // There is nowhere left to say that standard error cannot be written.
        _ = anstream::stderr().write_all(report.render(true).as_bytes());
    }
    if report.is_valid() { Outcome::Success } else { Outcome::BadInput }
}

/// The results, unless some are reports: then it shows them all.
pub(crate) fn all_or_show<T>(results: impl Iterator<Item = Result<T, Report>>) -> Option<Vec<T>> {
    let results: Vec<Option<T>> = results.map(|result| result.inspect_err(|report| _ = show(report)).ok()).collect();
    results.into_iter().collect()
}

/// A diagnostic with its input, and the place in another input that it disagrees with.
type Sides<'a, 's> = (&'a Source<'s>, &'a Diagnostic, Option<(&'a Source<'s>, &'a Related)>);

/// Shows both sides of the first `most` conflicts, and counts the rest.
pub(crate) fn show_conflicts<'a, 's: 'a>(
    conflicts: impl ExactSizeIterator<Item = Sides<'a, 's>>,
    most: usize,
) -> Outcome {
    let (count, shown) = (conflicts.len(), conflicts.len().min(most.max(1)));
    for (position, (source, diagnostic, other)) in conflicts.take(shown).enumerate() {
        let mut report = source.report(&diagnostic.clone().into());
        if let Some((other, related)) = other {
            report.findings[0].relate(other, related);
        }
        report.omitted = if position + 1 == shown { count - shown } else { 0 };
        show(&report);
    }
    Outcome::BadInput
}

/// Writes a warning that has no place in an input to standard error. By an old name, success is silent.
pub(crate) fn show_warning(message: &str) {
    if !dialect::is_old_name() {
        _ = writeln!(anstream::stderr(), "warning: {message}");
    }
}

/// Writes a remark to standard error. The caller has made any text from a module printable.
pub(crate) fn show_note(note: impl std::fmt::Display) {
    _ = writeln!(anstream::stderr(), "{note}");
}

/// Writes why a call failed to standard error.
pub(crate) fn show_failure(error: &anyhow::Error) {
    _ = writeln!(anstream::stderr(), "error: {}", spirvkit::printable(&format!("{error:#}")));
}
