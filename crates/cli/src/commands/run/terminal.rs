//! What a running shader says: its messages, its trace and its progress.

use indicatif::{ProgressBar, ProgressStyle};
use spirvkit::exec::{Executed, Findings, Observer};
use spirvkit::report::Source;
use spirvkit::{Place, printable};
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// Shows a run on standard error, and keeps its findings and its profile.
pub(super) struct Terminal<'a, 'm> {
    source: &'a Source<'m>,
    /// Whether a trace gives the value of each instruction.
    every_value: bool,
    /// The `file:line` of each instruction, once a trace has asked.
    lines: OnceLock<BTreeMap<u32, String>>,
    start: Instant,
    bar: OnceLock<ProgressBar>,
    findings: Mutex<Findings>,
    profile: Mutex<Vec<Executed>>,
}

impl<'a, 'm> Terminal<'a, 'm> {
    pub(super) fn new(source: &'a Source<'m>, every_value: bool) -> Self {
        Self {
            source,
            every_value,
            lines: OnceLock::new(),
            start: Instant::now(),
            bar: OnceLock::new(),
            findings: Mutex::default(),
            profile: Mutex::default(),
        }
    }

    /// Takes the progress bar away, and returns what it has kept.
    pub(super) fn finish(self) -> (Findings, Vec<Executed>) {
        self.bar.get().inspect(|bar| bar.finish_and_clear());
        let findings = self.findings.into_inner().unwrap_or_else(PoisonError::into_inner);
        (findings, self.profile.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn say(&self, line: &str) {
        let write = || _ = std::io::stderr().write_all((printable(line) + "\n").as_bytes());
        self.bar.get().map_or_else(write, |bar| bar.suspend(write));
    }

    /// Where the instruction at `place` comes from: its source line, or else its position.
    fn origin(&self, place: Place) -> String {
        let lines = self.lines.get_or_init(|| {
            let module = self.source.module();
            let locations = module.source_locations(module.functions().iter().flat_map(|it| it.insts.clone()));
            locations.into_iter().map(|(position, it)| (position, format!("{}:{:<4}", it.file, it.line))).collect()
        });
        lines.get(&place.instruction).cloned().unwrap_or_else(|| format!("instruction {:<5}", place.instruction))
    }
}

impl Observer for Terminal<'_, '_> {
    fn print(&self, message: &str) {
        message.lines().for_each(|line| self.say(line));
    }

    fn trace(&self, place: Place, line: &str) {
        match self.every_value {
            true => self.say(&format!("{}  ; {line}", self.source.site(place).excerpt.trim())),
            false => self.say(&format!("{} {}", self.origin(place), self.source.with_names(line))),
        }
    }

    fn findings(&self, findings: &Findings) {
        self.findings.findings(findings);
    }

    fn profile(&self, instructions: &[Executed]) {
        self.profile.lock().unwrap_or_else(PoisonError::into_inner).extend(instructions);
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
