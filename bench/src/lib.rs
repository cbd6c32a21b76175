//! What the benchmark programs share. Each job says whether it succeeded.

mod reference;
mod reference_optimizer;

pub use reference::Reference;
pub use reference_optimizer::ReferenceOptimizer;

use anyhow::{Result, ensure};
use rspirv::binary::Assemble;
use spirvkit::graph::Graph;
use spirvkit::prelude::*;
use std::hint::black_box;
use std::path::Path;

/// The words of the `.spv` files at or below `path` that are valid SPIR-V 1.6.
pub fn valid_modules(path: &Path) -> Result<Vec<Vec<u32>>> {
    let mut modules = Vec::new();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "spv")
            && let Ok(module) = Module::parse(&std::fs::read(path)?)
            && module.validate(Target::SPV_1_6).is_ok()
        {
            modules.push(module.words().to_vec());
        }
    }
    ensure!(!modules.is_empty(), "there is no valid module at {}", path.display());
    Ok(modules)
}

/// Loads `words` as a graph and writes them back.
pub fn through_graph(words: &[u32]) -> bool {
    let graph = Module::from_words(words).ok().and_then(|module| Graph::new(&module).ok());
    black_box(graph.and_then(|graph| graph.to_words().ok())).is_some()
}

/// Loads `words` into rspirv's data representation and assembles that.
pub fn through_rspirv(words: &[u32]) -> bool {
    black_box(rspirv::dr::load_words(words).map(|module| module.assemble())).is_ok()
}
