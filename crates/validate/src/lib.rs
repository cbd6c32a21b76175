//! A SPIR-V validator that gives the verdicts of `spirv-val` and reports every independent error in one run.
//!
//! ```
//! use spirvkit_core::{Module, Target};
//! use spirvkit_validate::Validate;
//!
//! let module = Module::from_words(vec![0x0723_0203, 0x0001_0000, 0, 1, 0])?;
//! let errors = module.validate(Target::VULKAN_1_3).unwrap_err();
//! assert_eq!(errors[0].rule.name, "layout.memory-model");
//! # Ok::<(), spirvkit_core::Diagnostics>(())
//! ```

#[macro_use]
mod fault;
mod contents;
mod engine;
mod options;
mod prelude;
mod signature;
mod topics;
mod vuid;
mod wording;

pub use options::{DescriptorLayout, Limits, Options};
pub use spirvkit_core::Rule;
pub use vuid::vuid_name;

use spirvkit_core::{Diagnostics, Module};

/// Checks a module against the rules of SPIR-V and of a target environment.
///
/// ```
/// # use spirvkit_core::{Module, Target};
/// # use spirvkit_validate::Validate;
/// # let header = vec![0x0723_0203, 0x0001_0000, 0, 1, 0];
/// let errors = Module::from_words(header)?.validate(Target::VULKAN_1_3).unwrap_err();
/// assert_eq!(errors[0].rule.name, "layout.memory-model");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Validate {
    /// Returns the warnings if the module is valid. `options` is an [`Options`] or just a target.
    ///
    /// # Errors
    ///
    /// Every diagnostic, errors first, if there is an error.
    fn validate(&self, options: impl Into<Options>) -> Result<Diagnostics, Diagnostics>;
}

impl Validate for Module<'_> {
    fn validate(&self, options: impl Into<Options>) -> Result<Diagnostics, Diagnostics> {
        let diagnostics = engine::run(self, &options.into());
        if diagnostics.has_errors() { Err(diagnostics) } else { Ok(diagnostics) }
    }
}

/// Every rule that validation adds to those of reading a module.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    topics::ALL.iter().flat_map(|topic| topic.rules.iter().copied()).flatten().copied()
}
