//! The findings of a run, for a person or as JSON or SARIF.

use super::slots::spelling;
use crate::json::Escaped;
use crate::outcome::Outcome;
use crate::{files, input};
use anyhow::Result;
use serde_json::{Value, json};
use spirvkit::exec::Findings;
use spirvkit::report::{Report, Source, sarif};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// Annotated snippets, on standard error
    #[default]
    Human,
    /// A line of JSON
    Json,
    /// A SARIF 2.1.0 log
    Sarif,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Results")]
pub(super) struct ReportFlags {
    /// How to write the findings. JSON and SARIF go to standard output, in place of the buffers
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write the findings to this file, and for a person to standard error as well
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

impl ReportFlags {
    pub(super) fn takes_standard_output(&self) -> bool {
        self.report.as_deref().map_or(self.format != Format::Human, files::is_standard_stream)
    }

    /// Shows the findings of a run.
    pub(super) fn show_findings(&self, source: &Source<'_>, findings: &Findings) -> Result<Outcome> {
        let mut sorted: Vec<_> = findings.iter().collect();
        sorted.sort_by_key(|finding| finding.diagnostic.severity);
        let details = sorted.iter().map(|it| {
            json!({"count": it.count, "variable": it.variable, "slot": it.slot.map(spelling), "invocation": it.invocation})
        });
        self.show(source.report(&findings.to_diagnostics()), details.collect())
    }

    /// Shows `report`. In JSON, its diagnostics also get the keys of `details`, in order.
    pub(super) fn show(&self, report: Report, details: Vec<Value>) -> Result<Outcome> {
        let outcome = match self.takes_standard_output() {
            true if report.is_valid() => Outcome::Success,
            true => Outcome::BadInput,
            false => input::show(&report),
        };
        let text = match self.format {
            Format::Human if self.report.is_none() => return Ok(outcome),
            Format::Human => report.render(false),
            Format::Sarif => format!("{}\n", sarif(&[report])),
            Format::Json => {
                let mut whole = report.to_json();
                let diagnostics =
                    whole["diagnostics"].as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut);
                diagnostics
                    .zip(details)
                    .for_each(|(own, more)| own.extend(more.as_object().cloned().unwrap_or_default()));
                format!("{whole}\n")
            }
        };
        files::write(self.report.as_deref().unwrap_or(Path::new("-")), |out| Escaped(out).write_all(text.as_bytes()))?;
        Ok(outcome)
    }
}
