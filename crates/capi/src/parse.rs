//! Parsing, with a callback for each instruction.

use crate::boundary::{DiagnosticOut, bytes_of, call, required};
use crate::context::Context;
use crate::tables::{EXTENDED_SETS, FLOAT_ENCODINGS, operand_type, value_of};
use spirvkit::compatibility::{Detail, Failure, ResultCode, read};
use spirvkit::grammar::MAGIC;
use spirvkit::{Inst, Module, Operand, Scalar, Value};
use std::ffi::c_void;

/// `spv_endianness_t`
#[repr(C)]
enum Endianness {
    Little,
    Big,
}

/// `spv_number_kind_t`
#[repr(C)]
enum NumberKind {
    None,
    Unsigned,
    Signed,
    Float,
}

/// `spv_parsed_operand_t`
#[repr(C)]
struct ParsedOperand {
    offset: u16,
    word_count: u16,
    operand_type: u32,
    number_kind: NumberKind,
    number_width: u32,
    float_encoding: u32,
}

/// `spv_parsed_instruction_t`
#[repr(C)]
struct ParsedInstruction {
    words: *const u32,
    word_count: u16,
    opcode: u16,
    extended_set: u32,
    type_id: u32,
    result_id: u32,
    operands: *const ParsedOperand,
    operand_count: u16,
}

type OnHeader = unsafe extern "C" fn(*mut c_void, Endianness, u32, u32, u32, u32, u32) -> ResultCode;
type OnInstruction = unsafe extern "C" fn(*mut c_void, &ParsedInstruction) -> ResultCode;

#[unsafe(no_mangle)]
unsafe extern "C" fn spvBinaryParse(
    context: Option<&Context>,
    user_data: *mut c_void,
    words: *const u32,
    word_count: usize,
    on_header: Option<OnHeader>,
    on_instruction: Option<OnInstruction>,
    diagnostic: DiagnosticOut<'_>,
) -> ResultCode {
    call(Context::consumer(context), diagnostic, || {
        required(context, "context")?;
        // SAFETY: the header asks for that many words, or null, and that the callbacks leave them alone.
        let bytes = unsafe { bytes_of(words, word_count, ResultCode::INVALID_BINARY) }?;
        let module = read(bytes)?;
        if let Some(on_header) = on_header {
            let order = if bytes.starts_with(&MAGIC.to_le_bytes()) { Endianness::Little } else { Endianness::Big };
            let [magic, version, generator, bound, schema] = module.header().words();
            // SAFETY: the callback and its data are the caller's own.
            go_on_if(unsafe { on_header(user_data, order, magic, version, generator, bound, schema) })?;
        }
        let fault = module.faults().first();
        if let Some(on_instruction) = on_instruction {
            let malformed = fault.and_then(|fault| fault.place);
            let end = malformed.map_or(module.instruction_count(), |place| place.instruction);
            let mut operands = Vec::new();
            for inst in module.instructions_in(0..end) {
                operands.clear();
                operands.extend(module.operands(inst).map(ParsedOperand::from));
                let parsed = ParsedInstruction::new(&module, inst, &operands);
                // SAFETY: as above, and what `parsed` points to outlives the call.
                go_on_if(unsafe { on_instruction(user_data, &parsed) })?;
            }
        }
        fault.cloned().map_or(Ok(()), |fault| Err(Failure::in_module(module, &fault, Detail::Numbers)))
    })
}

impl ParsedInstruction {
    fn new(module: &Module<'_>, inst: Inst<'_>, operands: &[ParsedOperand]) -> Self {
        Self {
            words: inst.words().as_ptr(),
            word_count: inst.word_count() as u16,
            opcode: inst.op().0 as u16,
            extended_set: module.ext_set_of(inst).map_or(0, |set| value_of(EXTENDED_SETS, set)),
            type_id: inst.result_type().unwrap_or_default().0,
            result_id: inst.result().unwrap_or_default().0,
            operands: operands.as_ptr(),
            operand_count: operands.len() as u16,
        }
    }
}

impl From<Operand<'_>> for ParsedOperand {
    fn from(operand: Operand<'_>) -> Self {
        let (number_kind, number_width, encoding) = match operand.value {
            Value::Integer(_) => (NumberKind::Unsigned, 32, None),
            Value::Float(_) => (NumberKind::Float, 32, None),
            Value::Number(ty) if ty.scalar == Scalar::Float => (NumberKind::Float, ty.width, ty.encoding),
            Value::Number(ty) if ty.scalar == Scalar::Signed => (NumberKind::Signed, ty.width, None),
            Value::Number(ty) => (NumberKind::Unsigned, ty.width, None),
            _ => (NumberKind::None, 0, None),
        };
        Self {
            offset: operand.word as u16,
            word_count: operand.words.len() as u16,
            operand_type: operand_type(operand.spec.kind),
            number_kind,
            number_width,
            float_encoding: encoding.map_or(0, |encoding| value_of(FLOAT_ENCODINGS, encoding)),
        }
    }
}

/// Any result of a callback but success ends the parse, and needs no message.
fn go_on_if(result: ResultCode) -> Result<(), Failure> {
    if result == ResultCode::SUCCESS { Ok(()) } else { Err(Failure::new(result, "")) }
}
