//! What went wrong and where, as data. Rendering it with snippets is the job of the crates above.

use crate::{Rule, RuleLevel};
use std::fmt::{self, Write};

/// Whether a diagnostic makes its input unusable.
///
/// See the [example of `Diagnostics`](crate::Diagnostics).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "snake_case"))]
pub enum Severity {
    /// The input is invalid.
    Error,
    /// The input is still valid.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

/// An instruction of a module, or one of its operands.
///
/// See the [example of `Diagnostics`](crate::Diagnostics).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Place {
    /// The instruction's position, counted from 0.
    pub instruction: u32,
    /// Where the instruction starts, in bytes from the start of the module.
    pub offset: u32,
    /// The operand, as the index of its first word in the instruction.
    pub word: Option<u16>,
}

/// A further place that explains a diagnostic.
///
/// ```
/// # use spirvkit_core::{Diagnostic, Related, binary_rules::OPERANDS};
/// # let bytes = std::fs::read("shaders/blur.frag.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let mut diagnostic = Diagnostic::new(&OPERANDS, Some(module.inst(3).into()), "what is wrong".into());
/// diagnostic.related.push(Related { place: module.inst(0).into(), message: "why it is".into() });
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Related {
    /// Where it is.
    pub place: Place,
    /// Why it matters.
    pub message: String,
}

/// One breach of one rule.
///
/// Its texts write ids as `%7`, which a renderer may replace with names, and strings from the module as [`Quoted`].
///
/// See the [example of `Diagnostics`](crate::Diagnostics).
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether the input is still valid.
    pub severity: Severity,
    /// The rule that is broken.
    pub rule: &'static Rule,
    /// The whole Vulkan valid usage id, if one applies.
    pub vuid: Option<String>,
    /// What was found, and what is needed.
    pub message: String,
    /// The instruction at fault, unless no one instruction is.
    pub place: Option<Place>,
    /// The other places that explain it.
    pub related: Vec<Related>,
    /// Advice for this occurrence. Without it, the rule's [`fix`](Rule::fix) applies.
    pub help: Option<String>,
}

impl Diagnostic {
    /// A breach of `rule`, with the severity that the rule has by default.
    pub fn new(rule: &'static Rule, place: Option<Place>, message: String) -> Self {
        let severity = if rule.level == RuleLevel::Warning { Severity::Warning } else { Severity::Error };
        Self { severity, rule, vuid: None, message, place, related: Vec::new(), help: None }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]: {}", self.severity, self.rule.name, self.message)?;
        if let Some(place) = self.place {
            write!(f, " (instruction {}, byte {})", place.instruction, place.offset)?;
        }
        self.vuid.as_ref().map_or(Ok(()), |vuid| write!(f, " [{vuid}]"))
    }
}

impl std::error::Error for Diagnostic {}

/// The diagnostics for one module. It prints as a line for each.
///
/// ```
/// # use spirvkit_core::{Module, Severity};
/// // An `OpCapability` that lacks its operand.
/// let errors = Module::from_words(vec![0x0723_0203, 0x0001_0000, 0, 1, 0, 0x0001_0011]).unwrap_err();
/// assert_eq!((errors[0].severity, errors[0].rule.name), (Severity::Error, "binary.operands"));
/// assert_eq!(errors[0].place.map(|place| (place.instruction, place.offset)), Some((0, 20)));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Diagnostics {
    /// Those that were kept, errors first.
    pub list: Vec<Diagnostic>,
    /// How many more were found after the list was full.
    pub omitted: usize,
}

impl Diagnostics {
    /// Whether any of them is an error.
    pub fn has_errors(&self) -> bool {
        self.list.iter().any(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

impl std::ops::Deref for Diagnostics {
    type Target = [Diagnostic];

    fn deref(&self) -> &[Diagnostic] {
        &self.list
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { list: vec![diagnostic], omitted: 0 }
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, diagnostic) in self.iter().enumerate() {
            write!(f, "{}{diagnostic}", if position == 0 { "" } else { "\n" })?;
        }
        if self.omitted > 0 { write!(f, "\n... and {} more", self.omitted) } else { Ok(()) }
    }
}

impl std::error::Error for Diagnostics {}

/// A string from a module, printed in double quotes, shortened, and with control characters and quotes escaped.
///
/// ```
/// # use spirvkit_core::Quoted;
/// assert_eq!(Quoted(b"two\nlines").to_string(), r#""two\nlines""#);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Quoted<'a>(pub &'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 200;
        let (shown, cut) = self.0.split_at(self.0.len().min(LONGEST));
        f.write_char('"')?;
        for character in String::from_utf8_lossy(shown).chars() {
            if character == '\'' { f.write_char(character) } else { write!(f, "{}", character.escape_debug()) }?;
        }
        f.write_str(if cut.is_empty() { "\"" } else { "...\"" })
    }
}

/// Whether a terminal would act on `character`, or it changes the direction in which a line is laid out.
///
/// These are the C0 and C1 controls, and the characters with Unicode's `Bidi_Control` property.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with each character that [`is_unprintable`] replaced by U+FFFD.
pub fn printable(text: &str) -> String {
    text.replace(is_unprintable, "\u{fffd}")
}
