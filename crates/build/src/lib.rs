//! A typed builder for every SPIR-V instruction, of the core grammar and of each extended set.
//!
//! The methods are on the traits [`Instructions`] and [`Shorthands`], and work on anything that implements [`Emit`]:
//!
//! - [`Builder`] makes a whole module. It allocates ids, files each instruction in its section, and declares each type
//!   and constant once.
//! - [`Writer`] sends each instruction straight to a vector, a writer or a closure.
//!
//! The [`frontend`] is a layer over the builder for compilers, with typed values, SSA variables and debug information.
//!
//! No method of the builder or the writer returns an error. The first misuse is kept, and finishing returns it.
//!
//! ```
//! use spirvkit_build::*;
//!
//! let mut b = Builder::new(Target::VULKAN_1_3).declare_requirements().fill_interfaces();
//! b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
//! let (void, float) = (b.type_void(), b.type_of::<f32>());
//! let depth = b.variable_of(float, StorageClass::Output);
//! b.decorate(depth, Decoration::BuiltIn(BuiltIn::FragDepth));
//! let main = b.define_function(void, [], |b, []| {
//!     let half = b.constant_of(0.5f32);
//!     let root = b.glsl().sqrt(float, half);
//!     b.store(depth, root, None);
//! });
//! b.entry_point(ExecutionModel::Fragment, main, "main", []);
//! b.execution_mode(main, ExecutionMode::OriginUpperLeft);
//! b.execution_mode(main, ExecutionMode::DepthReplacing);
//! let words: Vec<u32> = b.finish()?;
//! # assert_eq!(spirvkit_core::Module::from_words(words).unwrap().entry_points().len(), 1);
//! # Ok::<(), Error>(())
//! ```

mod emit;
mod encode;
mod error;
pub mod frontend;
mod id;
mod imports;
mod instruction;
#[cfg(doctest)]
mod misuse;
mod module;
mod shorthands;
mod writer;

#[rustfmt::skip]
mod generated {
    /// The methods and operand types of the extended instruction sets.
    pub mod ext;
    pub(crate) mod instructions;
    pub(crate) mod operands;
}

pub use emit::{Emit, Modified};
pub use encode::{Encoder, Literal, Operands};
pub use error::{Error, Problem};
pub use generated::{ext, instructions::Instructions, operands::*};
pub use id::{AnyId, FunctionId, IdKind, LabelId, ResultId, SetId, StringId, TypeId, ValueId};
pub use instruction::Instruction;
pub use module::{Builder, LaidOut, Layout, Loop, OpenPhi};
pub use shorthands::Shorthands;
pub use spirvkit_core::Target;
pub use spirvkit_core::grammar::{ExtSet, Op};
pub use spirvkit_core::layout::{Major, Standard};
pub use writer::{Bytes, Sink, Writer};
