//! Takes what the driver finds to the journal: that of `spirvkit vulkan` if there is one, or else the process's own.

use crate::failure::{Failure, Result};
use crate::ffi;
use ash::vk;
use hashbrown::HashMap;
use parking_lot::Mutex;
use spirvkit_core::{Diagnostic, Severity, printable};
use spirvkit_device::Incident;
use spirvkit_journal::{Entry, Journal, PlaceKey, Record, ReportFormat, Selector, Settings, Shader, Totals};
use std::io::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// How long counts may wait to be sent. Only these are lost if the program crashes.
const PATIENCE: Duration = Duration::from_secs(1);

static SETTINGS: LazyLock<std::result::Result<Settings, String>> =
    LazyLock::new(|| Settings::read(|name| std::env::var_os(name)));

static OUTBOX: LazyLock<Mutex<Outbox>> = LazyLock::new(|| {
    ffi::at_exit();
    Mutex::new(Outbox::new())
});

/// The settings of the environment. If they are wrong, the driver says so and does not start.
pub(crate) fn settings() -> Result<&'static Settings> {
    SETTINGS.as_ref().map_err(|message| refusal_to_start(message))
}

/// Prints why the driver cannot start.
pub(crate) fn refusal_to_start(message: &str) -> Failure {
    say(&format!("spirvkit: {}\n", printable(message)));
    vk::Result::ERROR_INITIALIZATION_FAILED.into()
}

fn say(text: &str) {
    // There is nowhere left to say that standard error cannot be written.
    _ = anstream::stderr().write_all(text.as_bytes());
}

struct Outbox {
    /// The process that it belongs to, since a child of `fork` gets a copy.
    process: u32,
    /// Each place that has been sent, and how often it has been met since.
    unsent_counts: HashMap<PlaceKey, u64>,
    unsent_totals: Totals,
    last_sent: Instant,
    /// The process's own journal, for the findings that do not reach `spirvkit vulkan`.
    own: Option<Journal>,
}

impl Outbox {
    fn new() -> Self {
        Self {
            process: std::process::id(),
            unsent_counts: HashMap::new(),
            unsent_totals: Totals::default(),
            last_sent: Instant::now(),
            own: None,
        }
    }

    fn send(&mut self, record: Record) {
        let shared = SETTINGS.as_ref().ok().and_then(|settings| settings.journal.as_ref());
        if shared.is_none_or(|path| record.append_to(path).is_err())
            && let Some(report) = self.own.get_or_insert_default().add(record)
        {
            say(&report.render(true));
        }
    }

    fn send_counts(&mut self) {
        let met_again = self.unsent_counts.iter_mut().filter(|(_, count)| **count != 0);
        let mut records: Vec<_> = met_again.map(|(&key, count)| Record::Again(key, std::mem::take(count))).collect();
        if self.unsent_totals != Totals::default() {
            records.push(Record::Work(std::mem::take(&mut self.unsent_totals)));
        }
        records.into_iter().for_each(|record| self.send(record));
        self.last_sent = Instant::now();
    }
}

/// Counts a place that has been met `count` times. If it is new, `describe` makes its entry.
pub(crate) fn place(key: PlaceKey, count: u64, describe: impl FnOnce() -> Entry) {
    if let Some(unsent) = OUTBOX.lock().unsent_counts.get_mut(&key) {
        *unsent = unsent.saturating_add(count);
        return;
    }
    let mut entry = describe();
    entry.count = count;
    let mut outbox = OUTBOX.lock();
    outbox.unsent_counts.entry(key).or_default();
    outbox.send(Record::Found(Box::new(entry)));
}

/// Reports a diagnostic that a call has given rise to, as far as the settings allow and deny it.
pub(crate) fn call(command: &str, mut diagnostic: Diagnostic, shader: Option<Shader>) {
    if let Ok(Settings { allow, deny, .. }) = &*SETTINGS {
        let selector = Selector::Driver(diagnostic.rule);
        if allow.contains(&selector) {
            return;
        } else if deny.contains(&selector) {
            diagnostic.severity = Severity::Error;
        }
    }
    let mut entry = Entry::new(diagnostic, shader);
    entry.context = entry.shader.is_some().then(|| format!("in {command}"));
    entry.command = Some(command.to_owned());
    place(entry.key, 1, || entry);
}

/// Reports why a call has failed, if there is anything to tell, and gives what the call returns.
pub(crate) fn failure(command: &str, Failure { code, diagnostic }: Failure) -> vk::Result {
    if let Some(diagnostic) = diagnostic {
        call(command, *diagnostic, None);
    }
    code
}

/// A module as reports show it. Without a debug name it goes by its digest.
pub(crate) fn shader(module: &spirvkit_device::ShaderModule) -> Shader {
    let words = module.module().words().to_vec();
    let name = module.name().get().unwrap_or_else(|| format!("shader-{:08x}.spv", Shader::digest(&words) as u32));
    Shader { name, words }
}

/// The entry for a fault of a shader.
pub(crate) fn entry(incident: &Incident) -> Entry {
    let mut entry = Entry::new(incident.diagnostic.clone(), Some(shader(&incident.module)));
    entry.pipeline = incident.pipeline.clone();
    entry.command = Some(incident.command.clone());
    entry.resources = incident.resources.iter().map(|(slot, name)| (slot.to_string(), name.clone())).collect();
    entry.context = Some(incident.context());
    entry
}

/// Adds to the totals of the summary.
pub(crate) fn count(work: impl FnOnce(&mut Totals)) {
    let mut outbox = OUTBOX.lock();
    work(&mut outbox.unsent_totals);
    if outbox.last_sent.elapsed() > PATIENCE {
        outbox.send_counts();
    }
}

/// Sends the counts now.
pub(crate) fn flush() {
    OUTBOX.lock().send_counts();
}

/// Sends the last counts. Without `spirvkit vulkan`, it also prints the summary and writes the report.
pub(crate) fn finish() {
    // Another thread may have been stopped while it held the lock.
    let Some(mut outbox) = OUTBOX.try_lock_for(PATIENCE).filter(|it| it.process == std::process::id()) else { return };
    outbox.send_counts();
    let (Some(journal), Ok(settings)) = (&outbox.own, &*SETTINGS) else { return };
    say(&journal.summary());
    let written = match &settings.report {
        _ if settings.journal.is_some() => Ok(()),
        Some(path) => std::fs::write(path, journal.render(settings.format)),
        None if settings.format == ReportFormat::Human => Ok(()),
        None => std::io::stdout().write_all(journal.render(settings.format).as_bytes()),
    };
    if let Err(error) = written {
        say(&format!("spirvkit: cannot write the report: {error}\n"));
    }
}
