//! The capabilities that instructions need.
//!
//! The grammar lists a capability for most opcodes and enumerants. The specification's text demands more, which
//! depend on types and on how a value is used. This module states those once: the validator asks about one
//! instruction at a time, and [`Module::capability_needs`] gathers everything that a module needs.
//!
//! ```
//! # use spirvkit_core::grammar::Capability;
//! # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
//! # let module = spirvkit_core::Module::parse(&bytes)?;
//! let needs = module.capability_needs();
//! assert!(needs.contains(&&[Capability::Shader][..]));
//! assert!(needs.iter().all(|any_of| module.capabilities().contains_any(any_of)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod built_ins;
mod descriptors;
mod images;
mod numbers;
mod whole_module;

pub use built_ins::{BuiltInNeed, for_each_built_in_access, is_free_to_declare};
pub use descriptors::{DynamicIndex, dynamic_indexes};
pub use images::{ImageNeed, to_access_storage_image, to_declare_image};
pub use numbers::{for_atomic, for_dot_product, storage_class_of_buffer, to_declare_number, to_store_narrow};

#[cfg(doc)]
use crate::Module;
use crate::grammar::Capability;

/// Capabilities of which one is needed, the usual one first. None is needed if it is empty.
pub type AnyOf = &'static [Capability];
