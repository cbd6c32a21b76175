//! The SPIR-V toolchain in pure Rust. Each job is a module behind a cargo feature of the same name.
//!
//! | Module | Job | Start at |
//! |---|---|---|
//! | [`validate`] | The verdicts of `spirv-val`, with every independent error | [`validate::Validate`] |
//! | [`text`] | The words of `spirv-as` and the text of `spirv-dis` | [`text::assemble`], [`text::disassemble`] |
//! | [`report`] | Diagnostics with names, snippets and source lines | [`report::Source`] |
//! | [`reflect`] | Entry points, descriptors, pipeline layouts and Rust structs | [`reflect::Reflection`] |
//! | [`profile`] | What a Vulkan device has, and what a module needs of one | [`profile::Profile`] |
//! | [`build`] | A typed method for every instruction | [`build::Builder`] |
//! | [`opt`] | `-O`, `-Os`, legalisation of HLSL and passes by name | [`opt::Optimizer`] |
//! | [`graph`] | Editing, clean-up passes, linking and pictures | [`graph::Graph`] |
//! | `exec` | Running shaders on the CPU, with checks for undefined behaviour | `exec::Program` |
//! | `device` | A GPU in safe Rust: buffers, textures, pipelines and a rasteriser | `device::Device` |
//! | `amber` | Amber test scripts on that device | `amber::assert_passes` |
//! | `compare` | Whether two modules compute the same on seeded inputs | `compare::compare` |
//! | `inspect` | Diffs, reduction, statistics and slices | `inspect::diff::Diff` |
//!
//! Those with a link are on by default. The feature `serde` makes results `Serialize`, and `json` adds the command's
//! JSON and SARIF and reads profiles.
//!
//! # A tour
//!
//! Every job starts from a [`Module`], which indexes a binary in one pass and borrows it where it can. The traits of
//! the [`prelude`] give it each job's methods.
//!
//! ```
//! # #[cfg(all(feature = "graph", feature = "reflect", feature = "report", feature = "validate"))] {
//! use spirvkit::graph::{Graph, passes};
//! use spirvkit::prelude::*;
//! use spirvkit::{report::Source, text};
//!
//! let assembly = r#"
//!             OpCapability Shader
//!             OpMemoryModel Logical GLSL450
//!             OpEntryPoint GLCompute %main "main"
//!             OpExecutionMode %main LocalSize 8 8 1
//!     %void = OpTypeVoid
//!       %fn = OpTypeFunction %void
//!   %unused = OpTypeBool
//!     %main = OpFunction %void None %fn
//!    %start = OpLabel
//!             OpReturn
//!             OpFunctionEnd"#;
//!
//! // Assemble, or take a binary with `Module::parse(&bytes)`, and validate.
//! let module = Module::from_words(text::assemble(assembly, &Default::default())?)?;
//! module.validate(Target::VULKAN_1_3)?;
//!
//! // Reflect.
//! assert_eq!(module.reflect()?.entry_points()[0].workgroup_size, Some([8, 8, 1]));
//!
//! // Clean up, and disassemble.
//! let mut graph = Graph::new(&module)?;
//! passes::eliminate_dead_code(&mut graph, Default::default())?;
//! let cleaned = text::disassemble(&Module::from_words(graph.to_words()?)?, &Default::default());
//! assert!(!String::from_utf8(cleaned)?.contains("OpTypeBool"));
//!
//! // An error is data, and a `Source` shows it in terms of the input.
//! let source = Source::load("tour.spvasm", assembly.as_bytes(), Target::OPENCL_2_2)?;
//! let errors = source.module().validate(Target::OPENCL_2_2).unwrap_err();
//! assert!(source.report(&errors).to_string().contains("OpCapability Shader"));
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! What the jobs share is here at the root, for tools of your own: [`Inst`], [`Type`] and [`Decorations`] read a
//! module, [`flow`] has dominators and constructs, [`layout`] the block layouts, and [`grammar`] every opcode and
//! enumerant, with [a name for each operand's word](grammar::word).

#[cfg(feature = "build")]
pub mod build;
#[cfg(all(feature = "report", feature = "validate"))]
pub mod compatibility;
#[cfg(feature = "graph")]
pub mod graph;

#[cfg(feature = "amber")]
pub use spirvkit_amber as amber;
#[cfg(feature = "compare")]
pub use spirvkit_compare as compare;
#[cfg(feature = "device")]
pub use spirvkit_device as device;
#[cfg(feature = "exec")]
pub use spirvkit_exec as exec;
#[cfg(feature = "inspect")]
pub use spirvkit_inspect as inspect;
#[cfg(feature = "journal")]
pub use spirvkit_journal as journal;
#[cfg(feature = "opt")]
pub use spirvkit_opt as opt;
#[cfg(feature = "profile")]
pub use spirvkit_profile as profile;
#[cfg(feature = "reflect")]
pub use spirvkit_reflect as reflect;
#[cfg(feature = "report")]
pub use spirvkit_report as report;
#[cfg(feature = "text")]
pub use spirvkit_text as text;
#[cfg(feature = "validate")]
pub use spirvkit_validate as validate;

// A module and its parts.
pub use spirvkit_core::{
    BasicBlock, Call, Contains, Decorated, Decorations, EntryInst, Function, Header, Id, IdMap, ImageType, Inst,
    MAX_MODULE_BYTES, Module, Operand, OperandIter, Placement, Reach, Scalar, Section, Type, TypePattern, Value,
};
// What it is meant for.
pub use spirvkit_core::{Client, Target, UnknownTarget};
// What is wrong with it.
pub use spirvkit_core::{Diagnostic, Diagnostics, Place, Related, Rule, RuleLevel, Severity, SourceLocation};
pub use spirvkit_core::{flow, grammar, layout, specialization};
// These are for the command and the other front ends of this project. They can change in any release.
#[doc(hidden)]
pub use spirvkit_core::{Content, Quoted, binary_rules, bom_length, is_unprintable, printable};

/// The release of SPIRV-Tools whose verdicts, text and interfaces this version matches.
pub const SPIRV_TOOLS_VERSION: &str = "2026.4";

/// The line by which the old command names and the C library identify themselves. It starts as that of SPIRV-Tools
/// does, for the scripts that read a version from it.
pub fn spirv_tools_banner() -> String {
    format!("SPIRV-Tools v{SPIRV_TOOLS_VERSION} interface of spirvkit {}", env!("CARGO_PKG_VERSION"))
}

/// The types that every job starts from, and the traits that give them each enabled job's methods.
pub mod prelude {
    #[cfg(all(feature = "build", feature = "validate"))]
    pub use crate::build::FinishValidated;
    #[cfg(feature = "build")]
    pub use crate::build::{Emit, Instructions, Shorthands};
    #[cfg(feature = "exec")]
    pub use crate::exec::Execute;
    #[cfg(feature = "opt")]
    pub use crate::opt::Optimize;
    #[cfg(feature = "reflect")]
    pub use crate::reflect::Reflect;
    #[cfg(feature = "validate")]
    pub use crate::validate::Validate;
    pub use crate::{Module, Target};
}

/// Every rule that the enabled jobs can report.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    let rules = binary_rules::RULES.iter().copied();
    #[cfg(feature = "text")]
    let rules = rules.chain(text::RULES.iter().copied());
    #[cfg(feature = "validate")]
    let rules = rules.chain(validate::rules());
    #[cfg(feature = "reflect")]
    let rules = rules.chain(reflect::rules::RULES.iter().copied());
    #[cfg(feature = "graph")]
    let rules = rules.chain(graph::link::rules::RULES.iter().copied());
    #[cfg(feature = "opt")]
    let rules = rules.chain(opt::RULES.iter().copied());
    #[cfg(feature = "exec")]
    let rules = rules.chain(exec::RULES.iter().copied());
    #[cfg(feature = "amber")]
    let rules = rules.chain(amber::RULES.iter().copied());
    #[cfg(feature = "journal")]
    let rules = rules.chain(journal::rules::RULES.iter().copied());
    rules
}
