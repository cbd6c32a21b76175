//! Assembly and disassembly.

use crate::boundary::{DiagnosticOut, Out, Owned, bytes_of, c_string, call, required};
use crate::context::Context;
use spirvkit::compatibility::{Failure, ResultCode, assemble, disassemble};
use spirvkit::grammar::Op;
use spirvkit::text::DisassembleOptions;
use std::ffi::{CString, c_char, c_int};
use std::io::{self, IsTerminal};
use std::sync::LazyLock;

/// `spv_binary_t` and `spv_text_t`
#[repr(C)]
pub(crate) struct Slice<T> {
    start: *mut T,
    length: usize,
}

pub(crate) type Binary = Owned<Slice<u32>, u32>;
type Text = Owned<Slice<u8>, u8>;

impl Binary {
    pub(crate) fn of(words: Vec<u32>) -> Box<Self> {
        let length = words.len();
        Self::new(words, |start| Slice { start, length })
    }
}

// `spv_text_to_binary_options_t`
const PRESERVE_NUMERIC_IDS: u32 = 1 << 1;

// `spv_binary_to_text_options_t`
const PRINT: u32 = 1 << 1;
const COLOR: u32 = 1 << 2;
const INDENT: u32 = 1 << 3;
const SHOW_BYTE_OFFSET: u32 = 1 << 4;
const NO_HEADER: u32 = 1 << 5;
const FRIENDLY_NAMES: u32 = 1 << 6;
const COMMENT: u32 = 1 << 7;
const NESTED_INDENT: u32 = 1 << 8;
const REORDER_BLOCKS: u32 = 1 << 9;
const HANDLE_UNKNOWN_OPCODES: u32 = 1 << 10;

#[unsafe(no_mangle)]
unsafe extern "C" fn spvTextToBinaryWithOptions(
    context: Option<&Context>,
    text: *const c_char,
    length: usize,
    options: u32,
    binary: Out<'_, Box<Binary>>,
    diagnostic: DiagnosticOut<'_>,
) -> ResultCode {
    call(Context::consumer(context), diagnostic, || {
        let (target, binary) = (required(context, "context")?.target, required(binary, "binary")?);
        // SAFETY: the header asks for that many bytes, or null.
        let bytes = unsafe { bytes_of(text, length, ResultCode::INVALID_TEXT) }?;
        if text.is_null() {
            let mut failure = Failure::new(ResultCode::INVALID_TEXT, "`text` is null");
            failure.is_in_text = true;
            return Err(failure);
        }
        binary.write(Binary::of(assemble(bytes, target, options & PRESERVE_NUMERIC_IDS != 0)?));
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvTextToBinary(
    context: Option<&Context>,
    text: *const c_char,
    length: usize,
    binary: Out<'_, Box<Binary>>,
    diagnostic: DiagnosticOut<'_>,
) -> ResultCode {
    // SAFETY: both ask the same of their callers.
    unsafe { spvTextToBinaryWithOptions(context, text, length, 0, binary, diagnostic) }
}

#[unsafe(no_mangle)]
extern "C" fn spvBinaryDestroy(_: Option<Box<Binary>>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn spvBinaryToText(
    context: Option<&Context>,
    words: *const u32,
    word_count: usize,
    options: u32,
    text: Out<'_, Box<Text>>,
    diagnostic: DiagnosticOut<'_>,
) -> ResultCode {
    call(Context::consumer(context), diagnostic, || {
        let has = |option: u32| options & option != 0;
        required(context, "context")?;
        let out = if has(PRINT) { None } else { Some(required(text, "text")?) };
        // SAFETY: the header asks for that many words, or null.
        let binary = unsafe { bytes_of(words, word_count, ResultCode::INVALID_BINARY) }?;
        let options = DisassembleOptions {
            header: !has(NO_HEADER),
            indent: has(INDENT),
            friendly_names: has(FRIENDLY_NAMES),
            offsets: has(SHOW_BYTE_OFFSET),
            comments: has(COMMENT),
            nested_indent: has(NESTED_INDENT),
            reorder_blocks: has(REORDER_BLOCKS),
            color: has(COLOR),
            escape_controls: has(PRINT) && io::stdout().is_terminal(),
            like_spirv_dis: true,
        };
        let mut bytes = disassemble(binary, &options, has(HANDLE_UNKNOWN_OPCODES))?;
        match out {
            Some(out) => {
                let length = bytes.len();
                bytes.push(0);
                out.write(Owned::new(bytes, |start| Slice { start, length }));
            }
            None => print_lines(&bytes),
        }
        Ok(())
    })
}

/// Goes through the buffer of C's `stdout`, so that the text keeps its place among what the caller prints.
fn print_lines(text: &[u8]) {
    unsafe extern "C" {
        fn puts(line: *const c_char) -> c_int;
    }
    if let Some(lines) = text.strip_suffix(b"\n") {
        // SAFETY: the string has its terminator, and outlives the call.
        unsafe { puts(c_string(lines).as_ptr()) };
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvTextDestroy(_: Option<Box<Text>>) {}

#[unsafe(no_mangle)]
extern "C" fn spvOpcodeString(opcode: u32) -> *const c_char {
    static NAMES: LazyLock<Vec<CString>> =
        LazyLock::new(|| Op::table().entries().iter().map(|entry| c_string(&entry.name()["Op".len()..])).collect());
    Op::table().id_by_value(opcode).map_or(c"unknown".as_ptr(), |id| NAMES[id.index()].as_ptr())
}
