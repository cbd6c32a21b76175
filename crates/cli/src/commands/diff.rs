use crate::outcome::Outcome;
use crate::{files, input};
use anstream::{AutoStream, ColorChoice};
use anyhow::{Result, bail, ensure};
use spirvkit::compare::{self, Baseline, Mismatch, Verdict};
use spirvkit::inspect::diff::{Diff as ModuleDiff, DiffOptions};
use spirvkit::report::Source;
use spirvkit::{Target, printable};
use std::io;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Diff {
    /// The module before: a binary, a hex stream or assembly
    #[arg(value_name = "A")]
    first: PathBuf,
    /// The module after
    #[arg(value_name = "B")]
    second: PathBuf,
    /// Leave out names, lines, source text and other debug information
    #[arg(long)]
    ignore_debug: bool,
    /// How many unchanged lines to show around each change
    #[arg(short = 'U', long, value_name = "N", default_value_t = DiffOptions::default().context)]
    context: usize,
    /// Print nothing, and only set the exit status
    #[arg(short, long)]
    quiet: bool,
    /// Colour standard output even if it is not a terminal
    #[arg(long, overrides_with = "no_color")]
    color: bool,
    /// Do not colour
    #[arg(long)]
    no_color: bool,
    #[command(flatten)]
    runs: RunFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Comparing by running")]
struct RunFlags {
    /// Compare what the modules compute on seeded inputs, instead of their instructions
    #[arg(long)]
    run: bool,
    /// Run only the entry point with this name
    #[arg(long, value_name = "NAME", requires = "run")]
    entry: Option<String>,
    /// How many runs of each entry point to compare
    #[arg(long, value_name = "N", requires = "run", default_value_t = compare::Options::default().runs)]
    runs: u32,
    /// The seed of the first run
    #[arg(long, value_name = "N", requires = "run", default_value_t = 0)]
    seed: u64,
    /// How far floats may differ, as a fraction of the smaller one or of 1
    #[arg(long, value_name = "FRACTION", requires = "run", default_value_t = 0.0)]
    tolerance: f64,
    /// Keep infinities, NaNs, denormals and negative zeros out of the inputs
    #[arg(long, requires = "run")]
    plain_floats: bool,
    /// Leave the specialisation constants at their defaults
    #[arg(long, requires = "run")]
    default_constants: bool,
    /// The steps that a run of A may take
    #[arg(long, value_name = "N", requires = "run", default_value_t = compare::Options::default().steps)]
    max_steps: u64,
}

impl Diff {
    pub(crate) fn run(self) -> Result<Outcome> {
        let paths = [&self.first, &self.second];
        ensure!(!paths.iter().all(|path| files::is_standard_stream(path)), "only one module can be standard input");
        let bytes = [files::read(&self.first)?, files::read(&self.second)?];
        let sources = paths.iter().zip(&bytes).map(|(path, bytes)| input::load(path, bytes, Target::default()));
        let Some([first, second]) = input::all_or_show(sources).and_then(|all| <[_; 2]>::try_from(all).ok()) else {
            return Ok(Outcome::BadInput);
        };
        let (is_same, text) =
            if self.runs.run { self.compare_runs(&first, &second)? } else { self.compare_text(&first, &second) };
        if !self.quiet {
            files::print(text)?;
        }
        Ok(if is_same { Outcome::Success } else { Outcome::BadInput })
    }

    fn diff<'m>(&self, first: &'m Source<'_>, second: &'m Source<'_>) -> ModuleDiff<'m> {
        let mut options = DiffOptions::default();
        options.ignore_debug = self.ignore_debug || self.runs.run;
        options.context = self.context;
        options.color = !self.no_color && (self.color || AutoStream::choice(&io::stdout()) != ColorChoice::Never);
        ModuleDiff::new(first.module(), second.module(), &options)
    }

    /// Whether the modules are the same, and what to print.
    fn compare_text(&self, first: &Source<'_>, second: &Source<'_>) -> (bool, String) {
        let diff = self.diff(first, second);
        if diff.is_same() || self.quiet {
            return (diff.is_same(), String::new());
        }
        (false, format!("--- {}\n+++ {}\n{diff}", printable(first.name()), printable(second.name())))
    }

    /// As `compare_text`. It is an error if the modules cannot be run.
    fn compare_runs(&self, first: &Source<'_>, second: &Source<'_>) -> Result<(bool, String)> {
        let flags = &self.runs;
        ensure!(flags.tolerance >= 0.0, "the tolerance cannot be negative");
        let mut options = compare::Options::default();
        options.entry = flags.entry.clone();
        options.runs = flags.runs;
        options.seed = flags.seed;
        options.tolerance = flags.tolerance;
        options.special_floats = !flags.plain_floats;
        options.vary_constants = !flags.default_constants;
        options.steps = flags.max_steps;
        let baseline = Baseline::record(first.module(), &options);
        Ok(match baseline.compare(second.module()) {
            Verdict::Same(agreement) => (true, format!("{agreement}\n")),
            Verdict::NotRun(reasons) => bail!("{}", first.with_names(&reasons.to_string()).replace('\n', "; ")),
            Verdict::Different(difference) => {
                let mut text = match &difference.mismatch {
                    Mismatch::Fails(_) => second.with_names(&format!("{difference}\n")),
                    _ => format!("{difference}\n"),
                };
                text.extend(self.diff(first, second).parting(&baseline, &difference).map(|it| format!("{it}\n")));
                (false, text)
            }
        })
    }
}
