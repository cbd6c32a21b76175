//! What a Vulkan device has, and what a SPIR-V module needs of one.
//!
//! A [`Profile`] is a device's version, extensions, features and properties. With the feature `json`,
//! `Profile::from_json` reads one. [`Requirements`] are the other side: the least that some modules ask of any device.
//!
//! ```
//! use spirvkit_core::{Module, specialization::Specialization};
//! use spirvkit_profile::{ApiVersion, Need, Profile, Property, Requirements};
//!
//! # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
//! let module = Module::parse(&bytes)?;
//! let constants = Specialization::defaults(&module);
//! let invocations = Need::AtLeast(Property::maxComputeWorkGroupInvocations, 64);
//! assert!(Requirements::of([&constants]).requests.iter().any(|request| request.need == invocations));
//!
//! let mut device = Profile::new("tiny", ApiVersion::V1_3);
//! assert!(device.unmet(&constants).is_empty());
//! device.set(Property::maxComputeWorkGroupInvocations, 32);
//! assert_eq!(device.unmet(&constants)[0].need, invocations);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cooperative;
#[cfg(feature = "json")]
mod json;
mod need;
mod profile;
mod registry;
mod required;
mod requirements;
mod scan;
mod smaller;
mod version;

#[rustfmt::skip]
mod generated {
    pub(crate) mod tables;
}

pub use cooperative::{ComponentKind, MatrixProduct, MatrixUse, ProductKind, VectorProduct};
#[cfg(feature = "json")]
pub use json::ProfileError;
pub use need::{Enable, Need, Requirement};
pub use profile::{Profile, PropertyValue};
pub use registry::{DeviceExtension, Feature, Property};
pub use requirements::{Request, Requirements};
pub use version::ApiVersion;
