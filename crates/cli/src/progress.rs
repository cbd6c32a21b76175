//! The line that says how far a long job has got.
//!
//! It is not drawn with `indicatif`, which would make every command load the system's maths library as it starts.

use std::io::{IsTerminal, Write, stderr};
use std::time::{Duration, Instant};

/// How long a job runs before the line appears, and then the least time between two updates.
const DELAY: Duration = Duration::from_millis(250);

/// The last line of standard error, if that is a terminal. Each update overwrites it, and it goes when it is dropped.
pub(crate) struct ProgressLine {
    /// When it may next be updated, unless it is never shown.
    due: Option<Instant>,
    /// How many columns it takes now.
    width: usize,
}

impl ProgressLine {
    pub(crate) fn new(is_wanted: bool) -> Self {
        Self { due: (is_wanted && stderr().is_terminal()).then(|| Instant::now() + DELAY), width: 0 }
    }

    /// Shows a short `text` in ASCII, if an update is due.
    pub(crate) fn show(&mut self, text: impl FnOnce() -> String) {
        if self.due.is_some_and(|due| due <= Instant::now()) {
            self.due = Some(Instant::now() + DELAY);
            self.overwrite(&text());
        }
    }

    /// Takes the line away so that something else can be printed. The next update brings it back.
    pub(crate) fn clear(&mut self) {
        if self.width > 0 {
            self.due = Some(Instant::now());
            self.overwrite("");
        }
    }

    fn overwrite(&mut self, text: &str) {
        let width = std::mem::replace(&mut self.width, text.len());
        _ = stderr().write_all(format!("{text:width$}\r").as_bytes());
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.clear();
    }
}
