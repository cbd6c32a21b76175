//! Errors and messages.

use spirvkit::compatibility::Failure;
use std::fmt;

macro_rules! results {
    ($($variant:ident = $code:literal, $text:literal;)*) => {
        /// A result code of SPIRV-Tools.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[repr(i32)]
        pub enum SpirvResult {
            $(#[doc = concat!("It stands for ", $text, ".")] $variant = $code,)*
        }

        impl SpirvResult {
            fn with_code(code: i32) -> Self {
                match code {
                    $($code => Self::$variant,)*
                    _ => Self::InternalError,
                }
            }
        }

        impl fmt::Display for SpirvResult {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => $text,)*
                })
            }
        }
    };
}

results! {
    Success = 0, "success";
    Unsupported = 1, "something unsupported";
    EndOfStream = 2, "the end of the input";
    Warning = 3, "a warning";
    FailedMatch = 4, "a failed match";
    RequestedTermination = 5, "a stop on request";
    InternalError = -1, "an internal error";
    OutOfMemory = -2, "a lack of memory";
    InvalidPointer = -3, "a bad pointer";
    InvalidBinary = -4, "a bad binary";
    InvalidText = -5, "a bad text";
    InvalidTable = -6, "a bad table";
    InvalidValue = -7, "a bad value";
    InvalidDiagnostic = -8, "a bad diagnostic";
    InvalidLookup = -9, "a failed look-up";
    InvalidId = -10, "a bad id";
    InvalidCfg = -11, "bad control flow";
    InvalidLayout = -12, "a bad layout";
    InvalidCapability = -13, "a missing or wrong capability";
    InvalidData = -14, "bad data";
    MissingExtension = -15, "a missing extension";
    WrongVersion = -16, "the wrong version of SPIR-V";
}

impl std::error::Error for SpirvResult {}

/// Why a call has failed.
#[derive(Debug, PartialEq)]
pub struct Error {
    /// The code that SPIRV-Tools gives for it.
    pub inner: SpirvResult,
    /// The first fault.
    pub diagnostic: Option<Diagnostic>,
}

impl Error {
    pub(crate) fn new(inner: SpirvResult, message: String) -> Self {
        Self { inner, diagnostic: Some(message.into()) }
    }

    pub(crate) fn of(failure: Failure) -> Self {
        let (message, notes) = failure.message.split_once('\n').unwrap_or((&failure.message, ""));
        let diagnostic = Diagnostic {
            line: failure.position.line,
            column: failure.position.column,
            index: failure.position.index,
            message: message.to_owned(),
            notes: notes.to_owned(),
            is_text: failure.is_in_text,
        };
        Self { inner: SpirvResult::with_code(failure.code.0), diagnostic: Some(diagnostic) }
    }
}

impl fmt::Display for Error {
    /// It starts with `error:LINE:COLUMN - `, as callers' own tests expect.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(Diagnostic { line, column, message, notes, .. }) = &self.diagnostic else { return self.inner.fmt(f) };
        write!(f, "error:{line}:{column} - {message}{}{notes}", if notes.is_empty() { "" } else { "\n" })
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.inner)
    }
}

/// A fault, and where it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostic {
    /// The line of a text, from 0.
    pub line: usize,
    /// The column of a text, from 0.
    pub column: usize,
    /// The byte of a text from 0, or the instruction of a module from 1.
    pub index: usize,
    /// What is wrong, in a line.
    pub message: String,
    /// The instruction at fault, if there is one.
    pub notes: String,
    /// Whether the place is in a text.
    pub is_text: bool,
}

impl From<String> for Diagnostic {
    fn from(message: String) -> Self {
        Self { message, ..Self::default() }
    }
}

impl From<Message> for Diagnostic {
    fn from(Message { line, column, index, message, notes, .. }: Message) -> Self {
        Self { line, column, index, message, notes, is_text: false }
    }
}

/// How grave a [`Message`] is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub enum MessageLevel {
    /// Nothing can go on.
    Fatal,
    /// A bug.
    InternalError,
    /// The call fails. Every message of this crate has this level.
    Error,
    /// The call goes on.
    Warning,
    /// A remark.
    Info,
    /// A remark for the tool's developers.
    Debug,
}

/// What the optimiser tells its callback.
#[derive(Debug)]
pub struct Message {
    /// How grave it is.
    pub level: MessageLevel,
    /// The name of the input, if it has one.
    pub source: Option<String>,
    /// As in a [`Diagnostic`].
    pub line: usize,
    /// As in a [`Diagnostic`].
    pub column: usize,
    /// As in a [`Diagnostic`].
    pub index: usize,
    /// What is wrong, in a line.
    pub message: String,
    /// The instruction at fault, if there is one.
    pub notes: String,
}

impl Message {
    pub(crate) fn error(diagnostic: &Diagnostic) -> Self {
        let Diagnostic { line, column, index, message, notes, .. } = diagnostic.clone();
        Self { level: MessageLevel::Error, source: None, line, column, index, message, notes }
    }
}

/// Hears the optimiser's messages. Any closure that takes a [`Message`] is one.
pub trait MessageCallback {
    /// Hears one.
    fn on_message(&mut self, msg: Message);
}

impl<F: FnMut(Message)> MessageCallback for F {
    fn on_message(&mut self, msg: Message) {
        self(msg);
    }
}
