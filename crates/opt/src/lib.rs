//! A SPIR-V optimiser: `-O`, `-Os`, the legalisation of HLSL, and passes by spirv-opt's names.
//!
//! ```
//! use spirvkit_core::{Module, Target};
//! use spirvkit_opt::{Level, Optimize};
//!
//! let bytes = std::fs::read("shaders/blur.frag.spv")?;
//! let module = Module::parse(&bytes)?;
//! let words = module.optimize(Level::Performance, Target::VULKAN_1_3)?;
//! assert!(words.len() < module.words().len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! An [`Optimizer`] runs any list of [`Step`]s, with options.
//!
//! # How it works
//!
//! | Module | Job |
//! |---|---|
//! | `ir` | SSA values in an arena, with source locations as metadata; alias analysis and control flow |
//! | `transform` | One module for each transform of the IR, which names and explains its algorithm |
//! | `schedule` | The order in which the three levels use the transforms |
//! | [`passes`] | Passes on the editable graph, which change declarations more than code |
//! | `catalogue` | The flags, and what each runs |
//! | `flags` | Reads flags and their values |

mod catalogue;
mod error;
mod flags;
mod ir;
mod legalize;
mod optimizer;
pub mod passes;
mod reports;
mod revealed;
mod rules;
mod runner;
mod schedule;
mod step;
mod transform;

pub use error::Error;
pub use flags::{Dialect, FlagError, ValuedPass, read_config};
pub use optimizer::{Culprit, Optimizer, Progress};
pub use passes::Preserve;
pub use reports::Timings;
pub use rules::RULES;
pub use schedule::Level;
pub use step::{Sameness, Step};

use optimizer::Observer;
use spirvkit_core::Module;

/// Optimises a module at one level.
///
/// See the [crate's example](crate).
pub trait Optimize {
    /// The words of the optimised module. The input and the result are validated, for a target or with these options.
    ///
    /// # Errors
    ///
    /// If the module is invalid, or cannot be legalised.
    fn optimize(&self, level: Level, validation: impl Into<spirvkit_validate::Options>) -> Result<Vec<u32>, Error>;
}

impl Optimize for Module<'_> {
    fn optimize(&self, level: Level, validation: impl Into<spirvkit_validate::Options>) -> Result<Vec<u32>, Error> {
        Optimizer::new(validation).then(level).run(self)
    }
}
