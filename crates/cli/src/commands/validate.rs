use super::Outcome;
use super::validator_flags::ValidatorFlags;
use crate::{files, input};
use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use rayon::prelude::*;
use spirvkit::Severity;
use spirvkit::report::{Report, sarif};
use spirvkit::validate::{Options, Validate as _};
use std::io::{BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// How many files are checked between two pieces of output, which keeps it in order and memory bounded.
const BATCH: usize = 512;

#[derive(clap::Args)]
pub(crate) struct Validate {
    /// Modules as binaries, hex streams or assembly. A folder stands for the .spv files below it
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
    /// How to report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// How many files to check at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Leave out the summary and the progress bar
    #[arg(short, long)]
    quiet: bool,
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
        let (mut tally, mut paths) = (Tally::default(), Vec::new());
        for found in self.paths.iter().flat_map(|path| files::modules_at(path)) {
            paths.extend(found.map_err(|error| tally.fail(&error)));
        }
        let progress = self.progress_bar(paths.len())?;
        let pool = self.thread_pool(paths.len())?;
        let (options, mut buffer, mut for_sarif) = (self.flags.options(), Vec::new(), Vec::new());
        let check = |buffer: &mut Vec<u8>, path: &PathBuf| check_file(buffer, path, options);
        for batch in paths.chunks(BATCH) {
            let reports: Vec<Result<Report>> = match &pool {
                Some(pool) => pool.install(|| batch.par_iter().map_init(Vec::new, check).collect()),
                None => batch.iter().map(|path| check(&mut buffer, path)).collect(),
            };
            progress.inc(batch.len() as u64);
            progress.suspend(|| {
                let reports: Vec<Report> = reports.into_iter().filter_map(|report| tally.add(report)).collect();
                match self.format {
                    Format::Human => reports.iter().for_each(|report| _ = input::show(report)),
                    Format::Json => print_lines(reports.iter().map(Report::to_json))?,
                    Format::Sarif => for_sarif.extend(reports.into_iter().filter(|report| !report.findings.is_empty())),
                }
                anyhow::Ok(())
            })?;
        }
        progress.finish_and_clear();
        if self.format == Format::Sarif {
            print_lines([sarif(&for_sarif)])?;
        } else if self.format == Format::Human && !self.quiet {
            _ = writeln!(anstream::stderr(), "{}", tally.summary(&options));
        }
        ensure!(tally.unreadable == 0, "{} could not be read", counted(tally.unreadable, "path"));
        Ok(if tally.invalid == 0 { Outcome::Success } else { Outcome::BadInput })
    }

    /// It hides itself unless standard error is a terminal.
    fn progress_bar(&self, files: usize) -> Result<ProgressBar> {
        if self.quiet || files <= BATCH {
            return Ok(ProgressBar::hidden());
        }
        Ok(ProgressBar::new(files as u64).with_style(ProgressStyle::with_template("{bar:40} {pos}/{len} modules")?))
    }

    fn thread_pool(&self, files: usize) -> Result<Option<rayon::ThreadPool>> {
        let cores = || std::thread::available_parallelism().ok();
        let threads = if files > 1 { self.jobs.or_else(cores).map_or(1, usize::from).min(files).min(BATCH) } else { 1 };
        Ok((threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build()).transpose()?)
    }
}

fn check_file(buffer: &mut Vec<u8>, path: &Path, options: Options) -> Result<Report> {
    files::read_into(path, buffer)?;
    Ok(input::load_lenient(path, buffer, options.target).map_or_else(
        |report| report,
        |source| source.report(&source.module().validate(options).unwrap_or_else(|errors| errors)),
    ))
}

fn print_lines(values: impl IntoIterator<Item = serde_json::Value>) -> Result<()> {
    files::write(Path::new("-"), |out| {
        let mut out = BufWriter::new(out);
        values.into_iter().try_for_each(|value| writeln!(out, "{value}"))?;
        out.flush()
    })
}

#[derive(Default)]
struct Tally {
    valid: usize,
    invalid: usize,
    unreadable: usize,
    warnings: usize,
}

impl Tally {
    fn fail(&mut self, error: &anyhow::Error) {
        input::show_failure(error);
        self.unreadable += 1;
    }

    fn add(&mut self, report: Result<Report>) -> Option<Report> {
        let report = report.map_err(|error| self.fail(&error)).ok()?;
        *if report.is_valid() { &mut self.valid } else { &mut self.invalid } += 1;
        self.warnings += report.count(Severity::Warning);
        Some(report)
    }

    fn summary(&self, options: &Options) -> String {
        let Self { valid, invalid, warnings, .. } = *self;
        let warnings = if warnings > 0 { format!(", {}", counted(warnings, "warning")) } else { String::new() };
        format!(
            "checked {} for {}: {valid} valid, {invalid} invalid{warnings}",
            counted(valid + invalid, "module"),
            options.target
        )
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
