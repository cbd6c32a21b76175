//! The SPIR-V toolchain in pure Rust. Each job is a module behind a cargo feature of the same name.

#[cfg(feature = "build")]
pub mod build;

pub use spirvkit_core::*;
#[cfg(feature = "text")]
pub use spirvkit_text as text;
#[cfg(feature = "validate")]
pub use spirvkit_validate as validate;
