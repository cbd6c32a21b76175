//! What is wrong with a text, as data.

use spirvkit_core::{Rule, bom_length};
use std::fmt;
use std::ops::Range;

/// One mistake in assembly or in a hex stream. It prints as `line:column: error[rule]: message`.
///
/// See the [example of `TextErrors`](crate::TextErrors).
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct TextError {
    /// The rule that is broken.
    pub rule: &'static Rule,
    /// What was found, and what is needed.
    pub message: String,
    /// The bytes of the text that are at fault.
    pub span: Range<usize>,
    /// The line on which the span starts, counted from 1.
    pub line: usize,
    /// The character of that line at which it starts, counted from 1.
    pub column: usize,
    /// Advice for this occurrence. Without it, the rule's [`fix`](Rule::fix) applies.
    pub help: Option<String>,
}

impl TextError {
    #[cold]
    pub(crate) fn new(text: &[u8], rule: &'static Rule, span: Range<usize>, message: String) -> Self {
        let before = &text[bom_length(text).min(span.start)..span.start];
        let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let column = String::from_utf8_lossy(&before[line_start..]).chars().count() + 1;
        Self { rule, message, span, line, column, help: None }
    }
}

impl fmt::Display for TextError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: error[{}]: {}", self.line, self.column, self.rule.name, self.message)?;
        self.help.as_ref().map_or(Ok(()), |help| write!(f, " ({help})"))
    }
}

impl std::error::Error for TextError {}

/// The mistakes in one text, in its order. It prints as a line for each.
///
/// ```
/// let errors = spirvkit_text::assemble("OpCapability Shadr", &Default::default()).unwrap_err();
/// assert_eq!((errors[0].line, errors[0].column), (1, 14));
/// assert_eq!(errors[0].help.as_deref(), Some("did you mean `Shader`?"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct TextErrors {
    /// The first hundred.
    pub list: Vec<TextError>,
    /// Whether there are more than those.
    pub truncated: bool,
}

impl std::ops::Deref for TextErrors {
    type Target = [TextError];

    fn deref(&self) -> &[TextError] {
        &self.list
    }
}

impl From<TextError> for TextErrors {
    fn from(error: TextError) -> Self {
        Self { list: vec![error], truncated: false }
    }
}

impl fmt::Display for TextErrors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, error) in self.iter().enumerate() {
            write!(f, "{}{error}", if position == 0 { "" } else { "\n" })?;
        }
        if self.truncated { f.write_str("\n... and more") } else { Ok(()) }
    }
}

impl std::error::Error for TextErrors {}

/// A piece of the text in backticks, shortened, and with control and invisible characters escaped.
pub(crate) struct Shown<'a>(pub(crate) &'a [u8]);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 80;
        let (shown, cut) = self.0.split_at(self.0.len().min(LONGEST));
        f.write_str("`")?;
        for character in String::from_utf8_lossy(shown).chars() {
            if character.is_ascii_graphic() {
                write!(f, "{character}")
            } else {
                write!(f, "{}", character.escape_debug())
            }?;
        }
        f.write_str(if cut.is_empty() { "`" } else { "...`" })
    }
}
