//! The SPIR-V reader, and the index over a module that every spirvkit job shares.
//!
//! [`Module::parse`] checks every operand against the grammar and indexes definitions, types, decorations, entry
//! points, functions and blocks in one pass. It does not validate: a parsed module may break any other rule of the
//! specification, and every accessor copes with that.
//!
//! ```
//! use spirvkit_core::{Module, grammar::{Op, word}};
//!
//! let words = [0x0723_0203, 0x0001_0000, 0, 2, 0, 0x0004_0015, 1, 32, 0];
//! let module = Module::from_words(&words[..])?;
//! let int = module.instructions().next().unwrap();
//! assert_eq!(int.op(), Op::TypeInt);
//! assert_eq!(module.ty(int.id(word::RESULT_WITHOUT_TYPE)).width, 32);
//! # Ok::<(), spirvkit_core::Diagnostics>(())
//! ```

#[cfg(target_endian = "big")]
compile_error!("spirvkit reads strings in place, which needs a little-endian host");

mod access_paths;
pub mod arithmetic;
mod binary;
mod calls;
mod common;
mod constants;
mod decorations;
mod diagnostic;
mod entry_uses;
mod entry_variables;
mod feedback;
pub mod flow;
mod functions;
mod id;
mod image;
mod inst;
mod interface;
pub mod layout;
mod module;
mod names;
pub mod needs;
mod numbering;
mod operands;
mod pattern;
mod prose;
mod reader;
mod reused;
mod rule;
mod sections;
mod source;
pub mod specialization;
mod target;
mod thinning;
mod types;

pub use access_paths::{AccessPath, PathUse};
#[doc(hidden)]
pub use binary::bom_length;
pub use binary::{Content, Header, MAX_MODULE_BYTES};
pub use calls::{Call, Reach};
pub use decorations::{Decorated, Decorations};
pub use diagnostic::{Diagnostic, Diagnostics, Place, Quoted, Related, Severity, is_unprintable, printable};
pub use feedback::FeedbackOutput;
pub use functions::{BasicBlock, EntryInst, Function};
pub use id::{Id, IdMap};
pub use image::ImageType;
pub use inst::Inst;
pub use interface::{Footprint, Footprints};
pub use module::Module;
pub use operands::{Operand, OperandIter, Value};
pub use pattern::TypePattern;
#[doc(hidden)]
pub use prose::{either, short_list};
pub use reader::rules as binary_rules;
pub use rule::{Rule, RuleLevel};
pub use sections::{Placement, Section};
pub use source::SourceLocation;
pub use spirvkit_grammar as grammar;
pub use target::{Client, Target, UnknownTarget};
pub use types::{Contains, Scalar, Type};
