//! Loads a module from a binary, a hex stream or assembly, and shows diagnostics in terms of that input.
//!
//! ```
//! use spirvkit_core::Target;
//! use spirvkit_report::Source;
//!
//! let report = Source::load("blur.spvasm", b"OpCapability Shadr", Target::VULKAN_1_3).unwrap_err();
//! assert!(report.to_string().contains("blur.spvasm:1:14"));
//! assert_eq!(report.findings[0].help, "did you mean `Shader`?");
//! ```

mod human;
#[cfg(feature = "json")]
mod json;
mod lines;
mod report;
#[cfg(feature = "json")]
mod sarif;
mod source;

pub use report::{Finding, Report, Site};
#[cfg(feature = "json")]
pub use sarif::{Unreadable, sarif, sarif_with_unreadable};
pub use source::Source;
