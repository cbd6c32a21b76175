//! What a running shader says: its messages, its trace and its progress.

use crate::progress::ProgressLine;
use spirvkit::exec::{Executed, Findings, Observer};
use spirvkit::report::Source;
use spirvkit::{Place, printable};
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

/// Shows a run on standard error, and keeps its findings and its profile.
pub(super) struct Terminal<'a, 'm> {
    source: &'a Source<'m>,
    /// Whether a trace gives the value of each instruction.
    every_value: bool,
    /// The `file:line` of each instruction, once a trace has asked.
    lines: OnceLock<BTreeMap<u32, String>>,
    start: Instant,
    progress: Mutex<ProgressLine>,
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
            progress: Mutex::new(ProgressLine::new(true)),
            findings: Mutex::default(),
            profile: Mutex::default(),
        }
    }

    /// Takes the line of progress away, and returns what it has kept.
    pub(super) fn finish(self) -> (Findings, Vec<Executed>) {
        let findings = self.findings.into_inner().unwrap_or_else(PoisonError::into_inner);
        (findings, self.profile.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn say(&self, line: &str) {
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        progress.clear();
        _ = std::io::stderr().write_all((printable(line) + "\n").as_bytes());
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

    fn progress(&self, done: u64, total: u64) {
        // A thread that would have to wait for the line leaves it to the one that has it.
        if let Ok(mut progress) = self.progress.try_lock() {
            progress.show(|| {
                let share = done.max(1) as f64 / total as f64;
                let seconds_left = self.start.elapsed().as_secs_f64() * (1.0 / share - 1.0);
                format!("{:.0}% done, about {seconds_left:.0} s left", 100.0 * share)
            });
        }
    }
}
