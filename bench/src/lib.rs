//! What the benchmark programs share. Each job says whether it succeeded.

mod reference;
mod reference_optimizer;

pub use reference::Reference;
pub use reference_optimizer::ReferenceOptimizer;

use anyhow::{Context, Result, ensure};
use rspirv::binary::Assemble;
use spirvkit::graph::Graph;
use spirvkit::prelude::*;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The `.spv` files at or below `path`.
pub fn module_files(path: &Path) -> Result<Vec<PathBuf>> {
    let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
    let mut files = entries.map(|entry| Ok(entry?.into_path())).collect::<Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "spv"));
    Ok(files)
}

/// Links the names of SPIRV-Tools' commands in `folder` to `command`, a build of spirvkit.
pub fn install_aliases(command: &Path, folder: &Path) -> Result<()> {
    let installed = Command::new(command).arg("install-aliases").arg(folder).output();
    let installed =
        installed.with_context(|| format!("cannot start {}; `cargo build --release` makes it", command.display()))?;
    ensure!(installed.status.success(), "{}", String::from_utf8_lossy(&installed.stderr));
    Ok(())
}

/// The words of the `.spv` files at or below `path` that are valid SPIR-V 1.6.
pub fn valid_modules(path: &Path) -> Result<Vec<Vec<u32>>> {
    let mut modules = Vec::new();
    for file in module_files(path)? {
        if let Ok(module) = Module::parse(&std::fs::read(file)?)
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
