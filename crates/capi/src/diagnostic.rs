//! Diagnostics as C sees them, and the failures that they are made for.

use crate::boundary::{Owned, string_at};
use crate::result::ResultCode;
use spirvkit::report::Source;
use spirvkit::text::{Snippet, TextError};
use spirvkit::{Diagnostic, Module};
use std::ffi::c_char;
use std::io::{self, Write};

/// `spv_position_t`
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Position {
    line: usize,
    column: usize,
    index: usize,
}

/// `spv_diagnostic_t`
#[repr(C)]
pub(crate) struct DiagnosticView {
    position: Position,
    error: *mut c_char,
    is_text_source: bool,
}

pub(crate) type OwnedDiagnostic = Owned<DiagnosticView, u8>;

fn diagnostic(position: Position, message: &[u8], is_text_source: bool) -> Box<OwnedDiagnostic> {
    Owned::new([message, b"\0"].concat(), |error| DiagnosticView { position, error: error.cast(), is_text_source })
}

/// Why a call did not succeed.
pub(crate) struct Failure {
    pub code: ResultCode,
    pub diagnostic: Option<Box<OwnedDiagnostic>>,
}

impl Failure {
    /// A failure that has no place.
    pub(crate) fn new(code: ResultCode, message: &str) -> Self {
        Self { code, diagnostic: Some(diagnostic(Position::default(), message.as_bytes(), false)) }
    }

    pub(crate) fn in_text(error: &TextError) -> Self {
        let position = Position { line: error.line - 1, column: error.column - 1, index: error.span.start };
        let help = error.help.as_ref().map_or_else(String::new, |help| format!("; {help}"));
        let message = format!("{}{help} [{}]", error.message, error.rule.name);
        Self { code: ResultCode::INVALID_TEXT, diagnostic: Some(diagnostic(position, message.as_bytes(), true)) }
    }

    /// The message has the shape that callers of SPIRV-Tools pick apart: a VUID in brackets first, and the instruction
    /// indented on the second line.
    #[cold]
    pub(crate) fn in_module(module: Module<'_>, fault: &Diagnostic, friendly_names: bool) -> Self {
        let source = Source::new("", module);
        let vuid = fault.vuid.as_ref().map_or_else(String::new, |vuid| format!("[{vuid}] "));
        let text = if friendly_names { source.with_names(&fault.message) } else { fault.message.clone() };
        let instruction = fault.place.map_or_else(String::new, |place| match friendly_names {
            true => format!("\n  {}\n", source.site(place).excerpt),
            false => format!("\n  {}\n", Snippet::new(source.module(), None, place).text()),
        });
        let message = format!("{vuid}{text} [{}]{instruction}", fault.rule.name);
        let index = fault.place.map_or(0, |place| place.instruction as usize + 1);
        let diagnostic = diagnostic(Position { index, ..Position::default() }, message.as_bytes(), false);
        Self { code: ResultCode::of(source.module(), fault), diagnostic: Some(diagnostic) }
    }
}

impl From<ResultCode> for Failure {
    /// A failure that needs no explanation.
    fn from(code: ResultCode) -> Self {
        Self { code, diagnostic: None }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvDiagnosticCreate(position: Option<&Position>, message: *const c_char) -> Box<OwnedDiagnostic> {
    // SAFETY: the header asks for a string or null.
    diagnostic(position.copied().unwrap_or_default(), unsafe { string_at(message) }, false)
}

#[unsafe(no_mangle)]
extern "C" fn spvDiagnosticDestroy(_: Option<Box<OwnedDiagnostic>>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvDiagnosticPrint(diagnostic: Option<&DiagnosticView>) -> ResultCode {
    let Some(DiagnosticView { position, error, is_text_source }) = diagnostic else {
        return ResultCode::INVALID_DIAGNOSTIC;
    };
    let heading = match (is_text_source, position.index) {
        (true, _) => format!("error: {}: {}: ", position.line.wrapping_add(1), position.column.wrapping_add(1)),
        (false, 0) => "error: ".to_owned(),
        (false, index) => format!("error: {index}: "),
    };
    // SAFETY: a diagnostic's message is a string or null.
    let line = [heading.as_bytes(), unsafe { string_at(*error) }, b"\n"].concat();
    // There is nowhere left to say that standard error cannot be written.
    _ = io::stderr().write_all(&line);
    ResultCode::SUCCESS
}
