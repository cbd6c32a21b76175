//! Findings as data.

use crate::lines::Lines;
use spirvkit_core::{Place, Rule, Severity, SourceLocation};
use spirvkit_text::TextErrors;
use std::ops::Range;

/// The diagnostics for one input, with everything that is needed to show them. It prints as annotated snippets.
///
/// ```
/// # use spirvkit_core::{Severity, Target};
/// # use spirvkit_report::Source;
/// let report = Source::load("a.spvasm", b"OpCapability Shadr", Target::VULKAN_1_3).unwrap_err();
/// assert_eq!(report.count(Severity::Error), 1);
/// let site = report.findings[0].site.as_ref().unwrap();
/// assert_eq!(&site.excerpt[site.span.clone()], "Shadr");
/// eprintln!("{report}");
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Report {
    /// The input's name.
    pub file: String,
    /// What was found, errors first.
    pub findings: Vec<Finding>,
    /// At least this many more were found.
    pub omitted: usize,
}

/// A diagnostic in terms of its input: ids go by their names, and places carry their text.
///
/// See the [example of `Report`](crate::Report).
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Finding {
    /// Whether the input is still valid.
    pub severity: Severity,
    /// The rule that is broken.
    pub rule: &'static Rule,
    /// The whole Vulkan valid usage id, if one applies.
    pub vuid: Option<String>,
    /// What was found, and what is needed.
    pub message: String,
    /// How it might be fixed.
    pub help: String,
    /// What is at fault, unless no one instruction is.
    pub site: Option<Site>,
    /// The other places that explain it, each with why it matters.
    pub related: Vec<(Site, String)>,
    /// What else is known of the circumstances.
    pub notes: Vec<String>,
    /// The function that holds the instruction at fault.
    pub function: Option<String>,
    /// The shader's own line, if the module has debug information.
    pub source: Option<SourceLocation>,
}

/// A place in an input, and the text to show for it.
///
/// See the [example of `Report`](crate::Report).
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Site {
    /// The input that it is in, if that is not the report's.
    pub file: Option<String>,
    /// The instruction, unless the input did not assemble.
    pub place: Option<Place>,
    /// The line and column, counted from 1, if the input is text.
    pub position: Option<(usize, usize)>,
    /// The same position as a count of the text's bytes.
    pub offset_in_text: Option<usize>,
    /// The line of the text, or the instruction disassembled.
    pub excerpt: String,
    /// The bytes of the excerpt to underline.
    pub span: Range<usize>,
    /// For a related place, the line that it was compiled from, if that is known and is not the finding's own.
    pub source: Option<SourceLocation>,
}

impl Site {
    /// Where the bytes `span` are in a `text` that is not a module, such as a script.
    pub fn in_text(text: &[u8], span: Range<usize>) -> Self {
        Lines::new(text).site(None, span)
    }
}

impl Report {
    /// The report for a text that is not a module.
    pub fn of_text(file: &str, text: &[u8], errors: &TextErrors) -> Self {
        let lines = Lines::new(text);
        let findings = errors.iter().map(|error| Finding {
            severity: Severity::Error,
            rule: error.rule,
            vuid: None,
            message: error.message.clone(),
            help: error.help.as_deref().unwrap_or(error.rule.fix).to_owned(),
            site: Some(lines.site(None, error.span.clone())),
            related: Vec::new(),
            notes: Vec::new(),
            function: None,
            source: None,
        });
        Self { file: file.to_owned(), findings: findings.collect(), omitted: errors.truncated.into() }
    }

    /// Whether there is no error.
    pub fn is_valid(&self) -> bool {
        self.count(Severity::Error) == 0
    }

    /// How many of the findings have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}
