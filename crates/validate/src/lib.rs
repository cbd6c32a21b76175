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
mod device;
mod engine;
mod options;
mod prelude;
mod signature;
mod specialized;
mod topics;
mod vuids;
mod wording;

pub use options::{DescriptorLayout, Limits, Options};
pub use spirvkit_core::Rule;
pub use vuids::{Coverage, Vuid, vuid_name};

use spirvkit_core::specialization::Specialization;
use spirvkit_core::{Diagnostics, Module};
use spirvkit_profile::Profile;

/// Checks a module against the rules of SPIR-V and of a target environment. A [`Specialization`] of a module is checked
/// with its values in place as well.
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

    /// As [`validate`](Self::validate), for each of `devices`: under its version of Vulkan and the layouts that its
    /// features allow, and against its features and limits. `options` can allow more, and its target is not used unless
    /// there are no devices.
    ///
    /// ```
    /// # use spirvkit_core::Module;
    /// # use spirvkit_profile::{ApiVersion, Profile};
    /// # use spirvkit_validate::{Options, Validate};
    /// // `OpCapability Float64`, and nothing else.
    /// let module = Module::from_words(vec![0x0723_0203, 0x0001_0000, 0, 1, 0, 0x0002_0011, 10])?;
    /// let errors = module.validate_for(&[Profile::new("phone", ApiVersion::V1_1)], Options::default()).unwrap_err();
    /// let message = r#"the capability `Float64` needs the feature `shaderFloat64`, but "phone" lacks it"#;
    /// assert!(errors.iter().any(|error| error.message == message));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Every diagnostic, errors first, if there is an error on any device.
    fn validate_for(&self, devices: &[Profile], options: impl Into<Options>) -> Result<Diagnostics, Diagnostics>;
}

impl Validate for Module<'_> {
    fn validate(&self, options: impl Into<Options>) -> Result<Diagnostics, Diagnostics> {
        verdict(engine::run(self, &options.into()))
    }

    fn validate_for(&self, devices: &[Profile], options: impl Into<Options>) -> Result<Diagnostics, Diagnostics> {
        Specialization::defaults(self).validate_for(devices, options)
    }
}

impl Validate for Specialization<'_> {
    fn validate(&self, options: impl Into<Options>) -> Result<Diagnostics, Diagnostics> {
        self.validate_for(&[], options)
    }

    fn validate_for(&self, devices: &[Profile], options: impl Into<Options>) -> Result<Diagnostics, Diagnostics> {
        verdict(device::run(self, devices, &options.into()))
    }
}

fn verdict(diagnostics: Diagnostics) -> Result<Diagnostics, Diagnostics> {
    if diagnostics.has_errors() { Err(diagnostics) } else { Ok(diagnostics) }
}

/// Every rule that validation adds to those of reading a module.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    topics::ALL.iter().flat_map(|topic| topic.rules.iter().copied()).chain([device::RULES]).flatten().copied()
}
