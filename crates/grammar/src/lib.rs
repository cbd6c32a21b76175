//! The SPIR-V grammar as Rust types and tables, generated from Khronos's machine-readable grammars.
//!
//! Opcodes and enumerants are open: each is a number with named constants, so a value newer than this grammar can
//! still be held, compared and printed. [`Entry`] holds what the grammar says about a known one.
//!
//! ```
//! use spirvkit_grammar::{Capability, MemoryAccess, Op};
//!
//! let entry = Op::Kill.entry().unwrap();
//! assert_eq!(entry.name(), "OpKill");
//! assert_eq!(entry.capabilities(), [Capability::Shader]);
//! assert_eq!(Op::from_name("OpKill"), Some(Op::Kill));
//! assert!(Op(60_000).entry().is_none());
//!
//! let access = MemoryAccess::Volatile | MemoryAccess::Aligned;
//! assert!(access.contains(MemoryAccess::Aligned));
//! assert_eq!(access.to_string(), "Volatile|Aligned");
//! ```

#[macro_use]
mod declare;
mod classify;
mod cursor;
mod entry;
mod lookup;
mod operand;
mod sets;
mod version;
pub mod word;

#[rustfmt::skip]
mod generated {
    pub(crate) mod enums;
    /// The extended instruction sets, a module each.
    pub mod ext;
    pub(crate) mod positions;
    pub(crate) mod tables;
}

pub use cursor::OperandCursor;
pub use entry::{Entry, EntryId, Table, generator_name};
pub use generated::{enums::*, ext};
pub use operand::{Category, OperandSpec, Quantifier};
pub use sets::{CapabilitySet, EntrySet, ExtensionSet};
pub use version::Version;

/// The first word of every module.
pub const MAGIC: u32 = 0x0723_0203;
