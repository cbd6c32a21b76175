//! The properties on seeded mutants, and the executor on a folder of real modules.

mod formats;
mod mutants;
mod named_passes;
mod preparing;

use std::path::{Path, PathBuf};

/// The stack that is enough for every job.
const STACK: usize = 256 << 10;

/// The files below `folder`, in the order of their names.
fn files_below(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file())
}

fn real_modules() -> PathBuf {
    std::env::var_os("SPIRVKIT_MODULES").expect("SPIRVKIT_MODULES is not set").into()
}
