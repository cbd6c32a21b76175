//! The callbacks through which a run gives its caller findings, messages, traces and progress.

use crate::{Error, Executed, Findings};
use spirvkit_core::{Place, Severity, printable};
use std::io::Write;
use std::sync::{Mutex, PoisonError};

/// Hears what a shader says while it runs. It may be called from several threads.
///
/// ```
/// # use spirvkit_exec::{Bindings, Execute, Observer, Options};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// # let (x, mut y) = ([1.0f32], [1.0f32]);
/// # let mut bindings = Bindings::new().read((0, 0), &x).write((0, 1), &mut y);
/// /// Keeps what the shader prints.
/// #[derive(Default)]
/// struct Log(std::sync::Mutex<Vec<String>>);
///
/// impl Observer for Log {
///     fn print(&self, message: &str) {
///         self.0.lock().unwrap().push(message.to_owned());
///     }
/// }
///
/// let log = Log::default();
/// module.prepare(&Options::default())?.dispatch_with([1, 1, 1], &mut bindings, &log)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Observer: Sync {
    /// One invocation's message from `DebugPrintf`. By default it is a line on standard error.
    fn print(&self, message: &str) {
        message.lines().for_each(|line| _ = writeln!(std::io::stderr(), "{}", printable(line)));
    }

    /// One line of the trace, for the instruction at `place`, such as `vals[3] = 24.4`. Each call indents it.
    fn trace(&self, place: Place, line: &str) {
        _ = writeln!(std::io::stderr(), "instruction {}: {}", place.instruction, printable(line));
    }

    /// The instructions that have run, if a profile is wanted. A draw may tell this in several parts, which add up.
    fn profile(&self, instructions: &[Executed]) {
        _ = instructions;
    }

    /// What a run has found, errors and warnings, if there is anything. By default the warnings go to standard error,
    /// since only an error makes the run fail.
    fn findings(&self, findings: &Findings) {
        for finding in findings.iter().filter(|finding| finding.diagnostic.severity == Severity::Warning) {
            _ = writeln!(std::io::stderr(), "{}", printable(&finding.to_diagnostic().to_string()));
        }
    }

    /// That `done` of `total` equal parts of the dispatch have been started. It is called often.
    fn progress(&self, done: u64, total: u64) {
        _ = (done, total);
    }
}

/// The observer that does only what the defaults do.
impl Observer for () {}

/// Gathers the findings of any number of runs of one module.
impl Observer for Mutex<Findings> {
    fn findings(&self, findings: &Findings) {
        self.lock().unwrap_or_else(PoisonError::into_inner).extend(findings.iter().cloned());
    }
}

impl Findings {
    /// Ends a run: tells `observer` of these, if there are any, and gives [`to_result`](Self::to_result).
    ///
    /// # Errors
    ///
    /// [`Error::Fault`], if any of them is an error.
    pub fn conclude(&self, observer: &dyn Observer) -> Result<(), Error> {
        if !self.is_empty() {
            observer.findings(self);
        }
        self.to_result()
    }
}
