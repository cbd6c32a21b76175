//! Validation.

use crate::boundary::{DiagnosticOut, bytes_of, call, read, required};
use crate::diagnostic::Failure;
use crate::options::ValidatorOptions;
use crate::result::ResultCode;
use spirvkit::Target;
use spirvkit::validate::Validate;

/// `spv_const_binary_t`
#[repr(C)]
struct ConstBinary {
    code: *const u32,
    word_count: usize,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvValidateWithOptions(
    context: Option<&Target>,
    options: Option<&ValidatorOptions>,
    binary: Option<&ConstBinary>,
    diagnostic: DiagnosticOut<'_>,
) -> ResultCode {
    let wants_diagnostic = diagnostic.is_some();
    call(diagnostic, || {
        let &ValidatorOptions { mut options, friendly_names } = required(options, "options")?;
        options.target = *required(context, "context")?;
        let binary = required(binary, "binary")?;
        // SAFETY: the header asks for that many words, or null.
        let module = read(unsafe { bytes_of(binary.code, binary.word_count, ResultCode::INVALID_BINARY) }?)?;
        match module.validate(options) {
            Ok(_warnings) => Ok(()),
            Err(errors) if wants_diagnostic => Err(Failure::in_module(module, &errors[0], friendly_names)),
            Err(errors) => Err(ResultCode::of(&module, &errors[0]).into()),
        }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvValidate(
    context: Option<&Target>,
    binary: Option<&ConstBinary>,
    diagnostic: DiagnosticOut<'_>,
) -> ResultCode {
    // SAFETY: both ask the same of their callers.
    unsafe { spvValidateWithOptions(context, Some(&ValidatorOptions::default()), binary, diagnostic) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvValidateBinary(
    context: Option<&Target>,
    code: *const u32,
    word_count: usize,
    diagnostic: DiagnosticOut<'_>,
) -> ResultCode {
    // SAFETY: both ask the same of their callers.
    unsafe { spvValidate(context, Some(&ConstBinary { code, word_count }), diagnostic) }
}
