//! Validation.

use crate::boundary::{DiagnosticOut, bytes_of, call, items_of, required};
use crate::consumer::Consumer;
use crate::context::Context;
use crate::options::ValidatorOptions;
use spirvkit::compatibility::{Detail, Failure, ResultCode, validate};

/// `spv_const_binary_t`
#[repr(C)]
pub(crate) struct ConstBinary {
    code: *const u32,
    word_count: usize,
}

impl ConstBinary {
    /// # Safety
    ///
    /// As for [`bytes_of`].
    pub(crate) unsafe fn bytes<'a>(&self) -> Result<&'a [u8], Failure> {
        // SAFETY: the caller's promise.
        unsafe { bytes_of(self.code, self.word_count, ResultCode::INVALID_BINARY) }
    }

    /// # Safety
    ///
    /// As for [`items_of`].
    pub(crate) unsafe fn words<'a>(&self) -> &'a [u32] {
        // SAFETY: the caller's promise.
        unsafe { items_of(self.code, self.word_count) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvValidateWithOptions(
    context: Option<&Context>,
    options: Option<&ValidatorOptions>,
    binary: Option<&ConstBinary>,
    diagnostic: DiagnosticOut<'_>,
) -> ResultCode {
    let consumer = Context::consumer(context);
    let wants_message = diagnostic.is_some() || consumer.is_some_and(Consumer::is_listening);
    call(consumer, diagnostic, || {
        let given = required(options, "options")?;
        let mut options = given.options;
        options.target = required(context, "context")?.target;
        // SAFETY: the header asks for that many words, or null.
        let bytes = unsafe { required(binary, "binary")?.bytes() }?;
        validate(bytes, options, if wants_message { given.detail() } else { Detail::None })
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvValidate(
    context: Option<&Context>,
    binary: Option<&ConstBinary>,
    diagnostic: DiagnosticOut<'_>,
) -> ResultCode {
    // SAFETY: both ask the same of their callers.
    unsafe { spvValidateWithOptions(context, Some(&ValidatorOptions::default()), binary, diagnostic) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvValidateBinary(
    context: Option<&Context>,
    code: *const u32,
    word_count: usize,
    diagnostic: DiagnosticOut<'_>,
) -> ResultCode {
    // SAFETY: both ask the same of their callers.
    unsafe { spvValidate(context, Some(&ConstBinary { code, word_count }), diagnostic) }
}
