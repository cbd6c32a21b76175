//! Runs SPIR-V shaders on the CPU, and reports their undefined behaviour.
//!
//! A [`Program`] is prepared once, and dispatched any number of times over the caller's own slices.
//!
//! ```
//! use spirvkit_core::Module;
//! use spirvkit_exec::{Bindings, Execute, Options};
//!
//! let module = Module::parse(include_bytes!("../shaders/saxpy.comp.spv"))?;
//! let program = module.prepare(&Options::default())?;
//! let (x, mut y) = ([1.0f32, 2.0, 3.0], [10.0f32; 3]);
//! program.dispatch([1, 1, 1], &mut Bindings::new().read((0, 0), &x).write((0, 1), &mut y))?;
//! assert_eq!(y, [12.0, 14.0, 16.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # How it works
//!
//! The executor is an interpreter that runs many invocations at once. Each invocation is a *lane*, 32 neighbouring
//! lanes are a *chunk*, and up to 1,024 lanes that run together are a *batch*. A program is a list of *steps*, each of
//! which reads and writes *registers* that have a 32-bit word for each lane. Memory is a set of numbered *regions*,
//! such as one for each buffer.
//!
//! A module uses only those in the rows below its own:
//!
//! | Module | Job |
//! |---|---|
//! | `draw` | Runs a vertex or fragment shader on a grid of invocations |
//! | [`shading`] | Runs the batches of vertices or fragments that a rasteriser, or that grid, makes |
//! | `dispatch` | Spreads batches over threads |
//! | `compute`, `worker` | Packs workgroups into batches; one thread's machine and monitor |
//! | `program`, `bindings` | A prepared entry point; the caller's memory, and the regions that it becomes |
//! | `lower` | Inlines the entry point's calls, and turns each instruction into operations on 32-bit words |
//! | `needs` | What lowering has found that a program needs, such as its resources |
//! | `interface` | The inputs and outputs of a vertex or fragment shader |
//! | `code` | Promotes variables to values, optimises, fuses, and lays the result out as steps on registers |
//! | `interpreter` | Runs each step over the lanes that have reached it |
//! | `operations` | What the steps do |
//! | `monitor`, [`rays`] | Checked mode, which looks at each step before it runs; acceleration structures and ray queries |
//! | `machine` | One thread's state: a batch, the stage that feeds it, and what is bound to each region |
//! | `image` | Formats, the place of a texel, and sampling |
//! | `batch` | The lanes, registers and regions of a batch, and the vector instructions for them |
//!
//! The small modules that are not listed hold types that several rows share. `compute`, `dispatch`, `draw` and
//! `shading` add their methods to [`Program`]. `batch/vector.rs` says why the code has so many `#[inline(always)]`.
//!
//! To add an instruction, give it a case in the file of `lower` for its topic. Most need no more, since they are
//! formulas on `Number`s. A new function of scalars is a row in `spirvkit_core::arithmetic`, and one in
//! `operations/primitive.rs` if it is worth fusing. Anything else implements `operations::Operation` and is added with
//! `Lowering::operation`; its `check` says what is a fault. The value of an image or a sampler is the number of its
//! region, and a `machine::Stage` gives each lane its inputs.

mod batch;
mod bindings;
mod code;
mod compute;
mod dispatch;
mod draw;
mod error;
mod findings;
mod image;
mod interface;
mod interpreter;
mod lower;
mod machine;
mod memory_model;
mod monitor;
#[cfg(feature = "json")]
mod named;
mod needs;
#[cfg(feature = "json")]
pub mod npy;
mod observer;
mod operations;
mod options;
mod profile;
mod program;
pub mod rays;
mod rules;
pub mod shading;
mod shown;
mod site;
mod slot;
mod worker;

pub use bindings::{Bindings, Window};
pub use error::Error;
pub use findings::{Finding, Findings, RuleFilter};
pub use image::{AddressMode, CompareOp, Encoding, Filter, Image, ImageView, Sampler, Swizzle, TexelFormat};
#[cfg(feature = "json")]
pub use named::{DenseArray, Glimpse, Named};
pub use observer::Observer;
pub use options::{Limits, Options, TraceFilter};
pub use profile::Executed;
pub use program::{Program, ResourceUse};
pub use rules::RULES;
pub use slot::Slot;

use spirvkit_core::Module;

/// Prepares a module's shaders to run on the CPU.
///
/// See the [example of `Program`](crate::Program).
pub trait Execute {
    /// Validates the module, with every block layout allowed, and prepares one entry point.
    ///
    /// # Errors
    ///
    /// If the module is invalid, the entry point needs what is not supported, or `options` do not suit it.
    fn prepare(&self, options: &Options) -> Result<Program, Error>;
}

impl Execute for Module<'_> {
    fn prepare(&self, options: &Options) -> Result<Program, Error> {
        Program::new(self, options)
    }
}
