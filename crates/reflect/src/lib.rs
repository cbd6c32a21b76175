//! What an engine or a driver asks of a shader: its entry points, interfaces, descriptors, types and constants.
//!
//! ```
//! use spirvkit_core::Module;
//! use spirvkit_reflect::{DescriptorKind, Reflect};
//!
//! # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
//! let module = Module::parse(&bytes)?;
//! let reflection = module.reflect()?;
//! assert_eq!(reflection.entry_points()[0].workgroup_size, Some([64, 1, 1]));
//! for binding in reflection.bindings() {
//!     assert_eq!(binding.kind, DescriptorKind::StorageBuffer);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Pipeline`] merges the entry points of several modules into one layout, and checks that they fit together.
//! Reflection does not validate: a module that it cannot make sense of gives an error.

mod context;
mod entry;
mod format;
mod global;
mod interface;
mod modes;
mod name;
mod output;
mod pipeline;
mod reflection;
mod requirements;
mod resources;
pub mod rules;
mod types;
mod usage;
mod workgroup;

pub use entry::{EntryPoint, Range, VariableUse};
pub use format::VertexFormat;
pub use interface::{InterfaceSlot, InterfaceVariable, Interpolation, TransformFeedback};
pub use modes::{DepthBound, InputPrimitive, Mode, ModeOperand, Modes, Origin, OutputPrimitive, Spacing, VertexOrder};
pub use name::Name;
pub use output::{HostError, HostLanguage, HostOptions, host_code, requirements_table};
pub use pipeline::{
    Conflicts, LayoutBinding, Pipeline, PushConstantRange, SetLayout, Stage, StageConflict, StageFlags, VertexAttribute,
};
pub use reflection::{Reflect, Reflection, SpecConstant};
pub use requirements::requirements_of;
pub use resources::{Binding, Block, DescriptorKind, PushConstants, Variable};
pub use types::{Length, Member, ScalarType, TypeInfo, TypeKind};
pub use usage::Access;
