use super::device_flags::{DeviceFlags, Validator};
use super::validator_flags::ValidatorFlags;
use crate::batch::Threads;
use crate::json::Escaped;
use crate::outcome::Outcome;
use crate::{files, input};
use anyhow::{Result, ensure};
use spirvkit::Severity;
use spirvkit::report::{Report, Unreadable, sarif_with_unreadable};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub(crate) struct Validate {
    /// Modules as binaries, hex streams or assembly. A folder stands for the .spv files below it
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
    /// How to report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    threads: Threads,
    /// Leave out the summary and the progress bar
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    devices: DeviceFlags,
    #[command(flatten)]
    flags: ValidatorFlags,
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Format {
    /// Annotated snippets, on standard error
    #[default]
    Human,
    /// A line of JSON for each file
    Json,
    /// One SARIF 2.1.0 log
    Sarif,
}

impl Validate {
    pub(crate) fn run(self) -> Result<Outcome> {
        let validator = self.devices.validator(self.flags.options())?;
        let mut tally = Tally::default();
        let mut paths = Vec::new();
        for root in &self.paths {
            for found in files::files_at(root, "spv") {
                paths.extend(found.map_err(|error| tally.fail(root, &error)));
            }
        }
        let mut for_sarif = Vec::new();
        let mut checked_paths = paths.iter();
        let check = |buffer: &mut Vec<u8>, path: &PathBuf| check_file(buffer, path, &validator);
        self.threads.map_in_order(&paths, !self.quiet, check, |results| {
            let reports = results.into_iter().zip(&mut checked_paths).filter_map(|(it, path)| tally.add(path, it));
            let reports: Vec<Report> = reports.collect();
            match self.format {
                Format::Human => reports.iter().for_each(|report| _ = input::show(report)),
                Format::Json => print_lines(reports.iter().map(Report::to_json))?,
                Format::Sarif => for_sarif.extend(reports.into_iter().filter(|report| !report.findings.is_empty())),
            }
            Ok(())
        })?;
        if self.format == Format::Sarif {
            print_lines([sarif_with_unreadable(&for_sarif, &tally.unreadable)])?;
        } else if self.format == Format::Human && !self.quiet {
            _ = writeln!(anstream::stderr(), "{}", tally.summary(&validator.subject()));
        }
        ensure!(tally.unreadable.is_empty(), "{} could not be checked", counted(tally.unreadable.len(), "path"));
        // A module that could not be read may have had the constant.
        if tally.invalid == 0 {
            validator.finish()?;
        }
        Ok(if tally.invalid == 0 { Outcome::Success } else { Outcome::BadInput })
    }
}

fn check_file(buffer: &mut Vec<u8>, path: &Path, validator: &Validator) -> Result<Report> {
    files::read_into(path, buffer)?;
    match input::load_lenient(path, buffer, validator.options.target) {
        Ok(source) => Ok(source.report(&validator.validate(path, source.module())?)),
        Err(report) => Ok(report),
    }
}

fn print_lines(values: impl IntoIterator<Item = serde_json::Value>) -> Result<()> {
    files::write(Path::new("-"), |out| {
        let mut out = Escaped(BufWriter::new(out));
        values.into_iter().try_for_each(|value| writeln!(out, "{value}"))?;
        out.flush()
    })
}

#[derive(Default)]
struct Tally {
    valid: usize,
    invalid: usize,
    unreadable: Vec<Unreadable>,
    warnings: usize,
}

impl Tally {
    fn fail(&mut self, path: &Path, error: &anyhow::Error) {
        input::show_failure(error);
        self.unreadable.push(Unreadable::new(path.to_string_lossy(), format!("{error:#}")));
    }

    fn add(&mut self, path: &Path, report: Result<Report>) -> Option<Report> {
        let report = report.map_err(|error| self.fail(path, &error)).ok()?;
        *if report.is_valid() { &mut self.valid } else { &mut self.invalid } += 1;
        self.warnings += report.count(Severity::Warning);
        Some(report)
    }

    fn summary(&self, subject: &str) -> String {
        let Self { valid, invalid, warnings, .. } = *self;
        let warnings = if warnings > 0 { format!(", {}", counted(warnings, "warning")) } else { String::new() };
        format!(
            "checked {} for {}: {valid} valid, {invalid} invalid{warnings}",
            counted(valid + invalid, "module"),
            subject
        )
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
