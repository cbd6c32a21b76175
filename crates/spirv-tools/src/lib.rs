//! The interface of the crate `spirv-tools` 0.13, on spirvkit. One line in `Cargo.toml` switches to it:
//!
//! ```toml
//! spirv-tools = { package = "spirvkit-spirv-tools", version = "0.1" }
//! ```
//!
//! It needs no C++ compiler and no installed tool, whichever features are on. A new program should use `spirvkit`
//! itself, which reports every error and has more options.
//!
//! ```
//! use spirv_tools::assembler::{self, Assembler};
//! use spirv_tools::opt::{self, Optimizer};
//! use spirv_tools::val::{self, Validator};
//!
//! let text = "OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450  %unused = OpTypeBool";
//! let binary = assembler::create(None).assemble(text, Default::default())?;
//! val::create(None).validate(&binary, None)?;
//! let small = opt::create(None).register_size_passes().optimize(&binary, &mut |message| eprintln!("{message:?}"), None)?;
//! assert!(small.as_words().len() < binary.as_words().len());
//! # Ok::<(), spirv_tools::Error>(())
//! ```

/// Gives a module's one implementation the name that it has under each feature of `spirv-tools`.
macro_rules! back_ends {
    ($implementation:ident as $compiled:ident, $tool:ident $(, with $options:ty)?) => {
        /// The names of the feature `use-compiled-tools`.
        #[cfg(feature = "use-compiled-tools")]
        pub mod compiled {
            pub use super::$implementation as $compiled;
            $(
                /// The options, which here need no other form.
                pub type Options = $options;
            )?
        }

        /// The names of the feature `use-installed-tools`.
        #[cfg(feature = "use-installed-tools")]
        pub mod tool {
            pub use super::$implementation as $tool;
        }
    };
}

pub mod assembler;
pub mod binary;
pub mod error;
pub mod opt;
mod target;
pub mod val;

pub use error::{Error, SpirvResult};
pub use target::TargetEnv;
