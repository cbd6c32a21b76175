use super::Outcome;
use crate::graphics::GraphicsFlags;
use crate::{files, input};
use anyhow::{Context, Result, anyhow, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use spirvkit::exec::{Error, Execute, Limits, Observer, Options, Slot};
use spirvkit::grammar::BuiltIn;
use spirvkit::report::Source;
use spirvkit::specialization::Assignment;
use spirvkit::{Place, Target, printable};
use std::collections::BTreeMap;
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
    /// The bytes of the push constants
    #[arg(long, value_name = "FILE")]
    push: Option<PathBuf>,
    /// Bind a file's bytes, or a .png as an image. SLOT is SET.BINDING, SET.BINDING.ELEMENT, memory.N for the device
    /// address (N + 1) << 32, or in.X or out.X for a location or a built-in
    #[arg(long, value_name = "SLOT=FILE", value_parser = slot_and_path)]
    bind: Vec<(Slot, PathBuf)>,
    /// Write a buffer, an image or an output as the shader left it: as bytes, or to a .png as a picture
    #[arg(long, value_name = "SLOT=FILE", value_parser = slot_and_path)]
    dump: Vec<(Slot, PathBuf)>,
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
fn triple(text: &str, rest: u32) -> Result<[u32; 3]> {
    let numbers = text.split(',').map(|part| part.trim().parse()).collect::<Result<Vec<u32>, _>>()?;
    ensure!(numbers.len() <= 3, "there are only three axes");
    Ok([0, 1, 2].map(|axis| numbers.get(axis).copied().unwrap_or(rest)))
}

fn slot_and_path(text: &str) -> Result<(Slot, PathBuf)> {
    slot_and(text, |path| Ok(path.into()))
}

/// A slot, and what `parse` makes of the text after its `=`.
pub(crate) fn slot_and<T>(text: &str, parse: fn(&str) -> Result<T>) -> Result<(Slot, T)> {
    let (slot, rest) = text.split_once('=').context("expected a slot such as SET.BINDING, and then `=`")?;
    let built_in = |name: &str| BuiltIn::from_name(name).with_context(|| format!("`{name}` is no built-in"));
    let slot = match slot.split('.').collect::<Vec<_>>()[..] {
        ["memory", number] => Slot::Memory(number.parse()?),
        ["in", name] => name.parse().map(Slot::Input).or_else(|_| built_in(name).map(Slot::BuiltInInput))?,
        ["out", name] => name.parse().map(Slot::Output).or_else(|_| built_in(name).map(Slot::BuiltInOutput))?,
        [set, binding] => (set.parse()?, binding.parse()?).into(),
        [set, binding, element] => (set.parse()?, binding.parse()?, element.parse()?).into(),
        _ => bail!("expected SET.BINDING, SET.BINDING.ELEMENT, memory.N, in.X or out.X before the `=`"),
    };
    Ok((slot, parse(rest)?))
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
        let program = source.module().prepare(&self.options())?;
        let mut buffers = BTreeMap::new();
        let push = self.push.iter().map(|path| (Slot::PushConstants, path));
        for (slot, path) in self.bind.iter().map(|(slot, path)| (*slot, path)).chain(push) {
            buffers.insert(slot, files::read(path)?);
        }
        let graphics = self.graphics.prepare(&program, &self.bind, &self.dump, &mut buffers)?;
        if let Some((slot, _)) = self.dump.iter().find(|(slot, _)| !buffers.contains_key(slot)) {
            bail!("cannot dump {slot}, since nothing is bound there");
        }
        let mut bindings = graphics.bind(&mut buffers);
        let terminal = Terminal { source, start: Instant::now(), bar: OnceLock::new() };
        let outcome = match graphics.draw {
            Some(size) => program.draw_with(size, &mut bindings, &terminal),
            None => program.dispatch_with(self.groups, &mut bindings, &terminal),
        };
        terminal.bar.get().inspect(|bar| bar.finish_and_clear());
        outcome?;
        graphics.save(&self.dump, &buffers)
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
