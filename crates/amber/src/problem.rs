//! What is wrong at a place in a script.

use crate::rules;
use spirvkit_core::{Diagnostic, Quoted, Rule};
use spirvkit_device::DeviceError;
use spirvkit_report::{Finding, Site};
use std::ops::Range;

/// Bytes of the script's text.
pub(crate) type Span = Range<usize>;

pub(crate) type Result<T, E = Box<Problem>> = std::result::Result<T, E>;

pub(crate) struct Problem {
    diagnostic: Diagnostic,
    span: Span,
}

impl Problem {
    pub(crate) fn new(rule: &'static Rule, span: Span, message: String) -> Box<Self> {
        Box::new(Self { diagnostic: Diagnostic::new(rule, None, message), span })
    }

    pub(crate) fn syntax(span: Span, message: String) -> Box<Self> {
        Self::new(&rules::SYNTAX, span, message)
    }

    /// That the script needs `what`.
    pub(crate) fn unsupported(span: Span, what: impl std::fmt::Display) -> Box<Self> {
        Self::new(&rules::UNSUPPORTED, span, format!("the script needs {what}, which this device lacks"))
    }

    /// That the device has refused what the line at `span` asks for.
    pub(crate) fn of_device(span: Span, error: &DeviceError) -> Box<Self> {
        let rule = match error {
            DeviceError::Unsupported(_) => &rules::UNSUPPORTED,
            DeviceError::OutOfMemory(_) => &rules::LIMIT,
            _ => &rules::COMMAND,
        };
        Self::new(rule, span, error.to_string())
    }

    pub(crate) fn with_help(mut self: Box<Self>, help: Option<String>) -> Box<Self> {
        self.diagnostic.help = help;
        self
    }

    pub(crate) fn finding(&self, text: &str) -> Finding {
        let mut finding = Finding::from(&self.diagnostic);
        finding.site = Some(Site::in_text(text.as_bytes(), self.span.clone()));
        finding
    }
}

/// A word of the script, for a message.
pub(crate) fn quoted(word: &str) -> String {
    let in_quotes = Quoted(word.as_bytes()).to_string();
    format!("`{}`", &in_quotes[1..in_quotes.len() - 1])
}

/// Asks whether `found` was meant to be the nearest of `candidates`, if one is near.
pub(crate) fn suggestion<S: AsRef<str>>(found: &str, candidates: impl IntoIterator<Item = S>) -> Option<String> {
    const LONGEST: usize = 100;
    let (found, most_edits) = (found.to_ascii_lowercase(), (found.len() / 3).max(1));
    let alike = candidates
        .into_iter()
        .filter(|it| found.len() <= LONGEST && it.as_ref().len().abs_diff(found.len()) <= most_edits);
    let distances = alike.map(|it| (strsim::osa_distance(&found, &it.as_ref().to_ascii_lowercase()), it));
    let (_, nearest) = distances.filter(|(edits, _)| *edits <= most_edits).min_by_key(|(edits, _)| *edits)?;
    Some(format!("did you mean {}?", quoted(nearest.as_ref())))
}
