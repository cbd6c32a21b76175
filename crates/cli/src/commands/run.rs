mod buffers;
mod graphics;
mod pictures;
mod words;

use super::Outcome;
use crate::input;
use anyhow::{Result, anyhow, ensure};
use buffers::BufferFlags;
use graphics::GraphicsFlags;
use indicatif::{ProgressBar, ProgressStyle};
use spirvkit::exec::{Error, Execute, Limits, Observer, Options};
use spirvkit::reflect::Reflection;
use spirvkit::report::Source;
use spirvkit::specialization::{Assignment, Specialization};
use spirvkit::{Place, Target, printable};
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub(crate) struct Run {
    /// The module
    file: PathBuf,
    /// The entry point [default: the only one]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// How many workgroups to dispatch
    #[arg(long, value_name = "X,Y,Z", default_value = "1,1,1", value_parser = |text: &str| triple(text, 1))]
    groups: [u32; 3],
    /// Set a specialisation constant
    #[arg(long, value_name = "ID=VALUE")]
    spec: Vec<Assignment>,
    /// The invocations in a subgroup: a power of two from 4 to 128
    #[arg(long, value_name = "N", default_value_t = Options::default().subgroup_size)]
    subgroup_size: u32,
    /// Do not look for undefined behaviour. Reads out of bounds give zero, and such writes are dropped
    #[arg(long)]
    fast: bool,
    /// How many threads to use with --fast [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print each value that the invocation with this global id computes
    #[arg(long, value_name = "X,Y,Z", value_parser = |text: &str| triple(text, 0))]
    trace: Option<[u32; 3]>,
    #[command(flatten)]
    buffers: BufferFlags,
    #[command(flatten)]
    graphics: GraphicsFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
struct LimitFlags {
    /// The steps that the invocations which run together may take
    #[arg(long, value_name = "N", default_value_t = Limits::default().steps)]
    max_steps: u64,
    /// The invocations of the dispatch
    #[arg(long, value_name = "N", default_value_t = Limits::default().invocations)]
    max_invocations: u64,
    /// The memory for the shader's own variables and values
    #[arg(long, value_name = "BYTES", default_value_t = Limits::default().memory)]
    max_memory: u64,
    /// The size of the shader with every call inlined, in scalar operations
    #[arg(long, value_name = "N", default_value_t = Limits::default().operations)]
    max_operations: u64,
}

/// Up to three numbers with commas between them. Those that are left out are `rest`.
pub(super) fn triple(text: &str, rest: u32) -> Result<[u32; 3]> {
    let numbers = text.split(',').map(|part| part.trim().parse()).collect::<Result<Vec<u32>, _>>()?;
    ensure!(numbers.len() <= 3, "there are only three axes");
    Ok([0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(rest)))
}

impl Run {
    pub(crate) fn run(self) -> Result<Outcome> {
        input::with_module(&self.file, Target::default(), |source| match self.execute(source) {
            Ok(()) => Ok(Outcome::Success),
            Err(error) => match error.downcast_ref::<Error>() {
                Some(Error::Module(found) | Error::Fault(found)) => Ok(input::show(&source.report(found))),
                Some(other) => Err(anyhow!(source.with_names(&other.to_string()))),
                None => Err(error),
            },
        })
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        (options.entry, options.constants) = (self.entry.clone(), self.spec.iter().cloned().collect());
        (options.checked, options.subgroup_size) = (!self.fast, self.subgroup_size);
        (options.threads, options.trace) = (self.jobs, self.trace);
        let (limits, flags) = (&mut options.limits, &self.limits);
        (limits.steps, limits.invocations) = (flags.max_steps, flags.max_invocations);
        (limits.memory, limits.operations) = (flags.max_memory, flags.max_operations);
        options
    }

    fn execute(&self, source: &Source<'_>) -> Result<()> {
        let (options, flags) = (self.options(), &self.buffers);
        let program = source.module().prepare(&options)?;
        let constants = Specialization::new(source.module(), &options.constants)?;
        let reflection = Reflection::new(&constants).map_err(Error::Module)?;
        let mut buffers = flags.load(&reflection)?;
        let graphics = self.graphics.prepare(&program, &flags.bind, &flags.dump, &mut buffers)?;
        if let Some(id @ [x, y, z]) = self.trace {
            let of_groups = |axis: usize| self.groups[axis].saturating_mul(program.workgroup_size()[axis]);
            let size = graphics.draw.map_or([0, 1, 2].map(of_groups), |[width, height]| [width, height, 1]);
            let ([i, j, k], exists) = (size, id.iter().zip(size).all(|(&index, count)| index < count));
            ensure!(exists, "cannot trace invocation ({x}, {y}, {z}), since the run has only {i} by {j} by {k}");
        }
        let printed = flags.printed(&reflection, &program, &buffers)?;
        let mut bindings = graphics.bind(&mut buffers);
        let terminal = Terminal { source, start: Instant::now(), bar: OnceLock::new() };
        let outcome = match graphics.draw {
            Some(size) => program.draw_with(size, &mut bindings, &terminal),
            None => program.dispatch_with(self.groups, &mut bindings, &terminal),
        };
        terminal.bar.get().inspect(|bar| bar.finish_and_clear());
        outcome?;
        graphics.save(&flags.dump, &buffers)?;
        flags.print(&printed, &buffers)
    }
}

/// Shows a running shader's messages, trace and progress on standard error.
struct Terminal<'a, 'm> {
    source: &'a Source<'m>,
    start: Instant,
    bar: OnceLock<ProgressBar>,
}

impl Terminal<'_, '_> {
    fn say(&self, line: &str) {
        let write = || _ = writeln!(anstream::stderr(), "{}", printable(line));
        self.bar.get().map_or_else(write, |bar| bar.suspend(write));
    }
}

impl Observer for Terminal<'_, '_> {
    fn print(&self, message: &str) {
        message.lines().for_each(|line| self.say(line));
    }

    fn trace(&self, place: Place, value: &str) {
        let site = self.source.site(place);
        self.say(&format!("{}  ; {value}", site.excerpt.trim()));
    }

    /// The bar appears once the run has proved long, and only if standard error is a terminal.
    fn progress(&self, done: u64, total: u64) {
        if self.start.elapsed() > Duration::from_millis(500) {
            let style =
                || ProgressStyle::with_template("{bar:40} {percent}%, {eta} left").expect("the template is valid");
            self.bar.get_or_init(|| ProgressBar::new(total).with_style(style())).set_position(done);
        }
    }
}
