//! The SPIR-V toolchain in pure Rust. Each job is a module behind a cargo feature of the same name.

#[cfg(feature = "build")]
pub mod build;

pub use spirvkit_core::*;
#[cfg(feature = "exec")]
pub use spirvkit_exec as exec;
#[cfg(feature = "graph")]
pub use spirvkit_graph as graph;
#[cfg(feature = "reflect")]
pub use spirvkit_reflect as reflect;
#[cfg(feature = "report")]
pub use spirvkit_report as report;
#[cfg(feature = "text")]
pub use spirvkit_text as text;
#[cfg(feature = "validate")]
pub use spirvkit_validate as validate;

/// The release of SPIRV-Tools whose verdicts, text and interfaces this version matches.
pub const SPIRV_TOOLS_VERSION: &str = "2026.4";

/// The line by which the old command names and the C library identify themselves. It starts as that of SPIRV-Tools
/// does, for the scripts that read a version from it.
pub fn spirv_tools_banner() -> String {
    format!("SPIRV-Tools v{SPIRV_TOOLS_VERSION} interface of spirvkit {}", env!("CARGO_PKG_VERSION"))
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
    #[cfg(feature = "exec")]
    let rules = rules.chain(exec::RULES.iter().copied());
    rules
}

#[cfg(all(doctest, feature = "graph", feature = "validate"))]
#[doc = include_str!("../../../docs/graph.md")]
mod graph_manual {}
#[cfg(all(doctest, feature = "reflect"))]
#[doc = include_str!("../../../docs/reflect.md")]
mod reflect_manual {}

#[cfg(all(doctest, feature = "exec"))]
#[doc = include_str!("../../../docs/run.md")]
mod run_manual {}
