//! The conventions of SPIRV-Tools' libraries: their defaults, their result codes and the shape of their messages.
//!
//! The C library and the crate `spirvkit-spirv-tools` are both built on this, so that they agree. A new program is
//! better served by the jobs' own modules, which report every error.
//!
//! ```
//! use spirvkit::compatibility::{ResultCode, assemble, validate, validator_options};
//!
//! let words = assemble(b"OpCapability Shader", spirvkit::Target::SPV_1_6, false).unwrap();
//! let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
//! let failure = validate(&bytes, validator_options(), Detail::Names).unwrap_err();
//! assert_eq!(failure.code, ResultCode::INVALID_LAYOUT);
//! # use spirvkit::compatibility::Detail;
//! ```

mod codes;

pub use codes::ResultCode;

use crate::report::Source;
use crate::text::{self, AssembleOptions, DisassembleOptions, Snippet};
use crate::validate::{Options, Validate};
use crate::{Diagnostic, Module, Target, binary_rules};

/// `spv_position_t`: a line, a column and a byte of a text, each from 0, or in `index` alone an instruction's number
/// from 1. All three are 0 where there is no place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Position {
    /// The line of a text.
    pub line: usize,
    /// The column of a text.
    pub column: usize,
    /// The byte of a text, or the instruction of a module.
    pub index: usize,
}

/// The first error of a call.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Failure {
    /// The code that SPIRV-Tools gives for it.
    pub code: ResultCode,
    /// Where it is.
    pub position: Position,
    /// Whether that is a place in a text.
    pub is_in_text: bool,
    /// What is wrong. It is empty if no [`Detail`] was wanted.
    pub message: String,
}

/// How much the message about a module says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// There is no message.
    None,
    /// It calls ids by their numbers.
    Numbers,
    /// It calls ids by their names.
    Names,
}

impl Failure {
    /// A failure that has no place.
    pub fn new(code: ResultCode, message: impl Into<String>) -> Self {
        Self { code, position: Position::default(), is_in_text: false, message: message.into() }
    }

    /// The message has the shape that callers of SPIRV-Tools pick apart: a VUID in brackets first, and the instruction
    /// indented on the second line.
    #[cold]
    pub fn in_module(module: Module<'_>, fault: &Diagnostic, detail: Detail) -> Self {
        let code = ResultCode::of(&module, fault);
        let source = Source::new("", module);
        let (text, instruction) = match detail {
            Detail::None => return Self::new(code, ""),
            Detail::Names => {
                (source.with_names(&fault.message), fault.place.map(|place| source.site(place).excerpt.to_string()))
            }
            Detail::Numbers => (
                fault.message.clone(),
                fault.place.map(|place| Snippet::new(source.module(), None, place).text().to_string()),
            ),
        };
        let vuid = fault.vuid.as_ref().map_or_else(String::new, |vuid| format!("[{vuid}] "));
        let instruction = instruction.map_or_else(String::new, |instruction| format!("\n  {instruction}\n"));
        let index = fault.place.map_or(0, |place| place.instruction as usize + 1);
        let message = format!("{vuid}{text} [{}]{instruction}", fault.rule.name);
        Self { position: Position { index, ..Position::default() }, ..Self::new(code, message) }
    }
}

/// Reads a module whose instructions may be malformed.
///
/// # Errors
///
/// If the header or the lengths of the instructions are wrong.
pub fn read(bytes: &[u8]) -> Result<Module<'_>, Failure> {
    Module::parse_lenient(bytes).map_err(|faults| Failure::new(ResultCode::INVALID_BINARY, &faults[0].message))
}

/// The options that give the verdict of `spirv-val`, and stop at the first error.
pub fn validator_options() -> Options {
    let mut options = Options::default();
    options.like_spirv_val = true;
    options.max_diagnostics = 1;
    options
}

/// Sets the limit whose number in `spv_validator_limit` is `which`, if there is one.
pub fn set_limit(options: &mut Options, which: u32, value: u32) {
    let limits = &mut options.limits;
    let all = [
        &mut limits.struct_members,
        &mut limits.struct_depth,
        &mut limits.local_variables,
        &mut limits.global_variables,
        &mut limits.switch_branches,
        &mut limits.function_args,
        &mut limits.control_flow_nesting_depth,
        &mut limits.access_chain_indexes,
        &mut limits.id_bound,
    ];
    if let Some(limit) = all.into_iter().nth(which as usize) {
        *limit = value;
    }
}

/// Validates a binary.
///
/// # Errors
///
/// If it is not valid.
pub fn validate(bytes: &[u8], options: Options, detail: Detail) -> Result<(), Failure> {
    let module = read(bytes)?;
    match module.validate(options) {
        Ok(_warnings) => Ok(()),
        Err(errors) => Err(Failure::in_module(module, &errors[0], detail)),
    }
}

/// Assembles a text up to its first zero byte.
///
/// # Errors
///
/// If it does not assemble.
pub fn assemble(text: &[u8], target: Target, preserve_numeric_ids: bool) -> Result<Vec<u32>, Failure> {
    // To the assembler an empty input is a mistake, but here it is an empty module.
    let text = if text.is_empty() { b"\n" } else { text::as_c_string(text) };
    text::assemble(text, &AssembleOptions { target: Some(target), preserve_numeric_ids }).map_err(|errors| {
        let error = &errors[0];
        let position = Position { line: error.line - 1, column: error.column - 1, index: error.span.start };
        let help = error.help.as_ref().map_or_else(String::new, |help| format!("; {help}"));
        let message = format!("{}{help} [{}]", error.message, error.rule.name);
        Failure { code: ResultCode::INVALID_TEXT, position, is_in_text: true, message }
    })
}

/// Disassembles a binary.
///
/// # Errors
///
/// If an instruction is malformed, or is unknown and that is not allowed.
pub fn disassemble(bytes: &[u8], options: &DisassembleOptions, allows_unknown: bool) -> Result<Vec<u8>, Failure> {
    let module = read(bytes)?;
    let is_fatal = |fault: &&Diagnostic| !(allows_unknown && fault.rule == &binary_rules::UNKNOWN);
    match module.faults().iter().find(is_fatal).cloned() {
        None => Ok(text::disassemble(&module, options)),
        Some(fault) if options.friendly_names => Err(Failure::in_module(module, &fault, Detail::Names)),
        Some(fault) => Err(Failure::in_module(module, &fault, Detail::Numbers)),
    }
}

/// An optimiser with no steps that, like that of SPIRV-Tools, validates its input if asked to and never its result.
#[cfg(feature = "opt")]
pub fn optimizer(mut validation: Options, validates_input: bool) -> crate::opt::Optimizer {
    // A resource that legalisation has left is still an error if the result is invalid. Without validation, the caller
    // has not said which layouts it allows.
    validation.skip_block_layout |= !validates_input;
    let mut optimizer = crate::opt::Optimizer::new(validation);
    optimizer.validates_input = validates_input;
    optimizer.validates_result = false;
    optimizer
}

#[cfg(feature = "opt")]
impl Failure {
    /// Why an optimiser has given no result for `input`. SPIRV-Tools has one code for every such failure.
    pub fn of_optimizer(input: Module<'_>, error: &crate::opt::Error, detail: Detail) -> Self {
        match error {
            crate::opt::Error::Input(errors) => {
                Self { code: ResultCode::INTERNAL, ..Self::in_module(input, &errors[0], detail) }
            }
            _ => Self::new(ResultCode::INTERNAL, error.to_string()),
        }
    }
}
