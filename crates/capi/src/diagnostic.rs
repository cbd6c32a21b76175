//! Diagnostics as C sees them.

use crate::boundary::{Owned, string_at};
use spirvkit::compatibility::{Failure, Position, ResultCode};
use std::ffi::c_char;
use std::io::{self, Write};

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

/// A failure without a message has no diagnostic.
pub(crate) fn diagnostic_of(failure: &Failure) -> Option<Box<OwnedDiagnostic>> {
    (!failure.message.is_empty()).then(|| diagnostic(failure.position, failure.message.as_bytes(), failure.is_in_text))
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
