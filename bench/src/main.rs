//! Times spirvkit's library beside its peers, in one process and on one thread.
//!
//! ```text
//! cargo run --release --manifest-path bench/Cargo.toml -- --reference PREFIX FOLDER [JOB]...
//! ```

mod build;
mod corpus;
mod graph;
mod optimise;
mod read;
mod reflect;
mod text;
mod timing;
mod validate;

use anyhow::{Result, ensure};
use clap::Parser;
use corpus::Corpus;
use spirvkit_bench::Reference;
use std::path::PathBuf;

type Job = fn(&Bench) -> Result<()>;

const JOBS: &[(&str, Job)] = &[
    ("as", text::assembly),
    ("build", build::run),
    ("dis", text::disassembly),
    ("graph", graph::run),
    ("optimise", optimise::run),
    ("read", read::run),
    ("reflect", reflect::run),
    ("validate", validate::run),
];

/// Times spirvkit beside its peers on the valid modules below a folder.
#[derive(Parser)]
struct Arguments {
    /// The folder of .spv files
    folder: PathBuf,
    /// The jobs to time; all of them by default
    jobs: Vec<String>,
    /// Where SPIRV-Tools is installed, with its shared library in lib/
    #[arg(long, value_name = "PREFIX")]
    reference: PathBuf,
    /// Where `cargo xtask install-c` put spirvkit's C library, to time validation through it too
    #[arg(long, value_name = "PREFIX")]
    c_library: Option<PathBuf>,
    /// How many times each contender runs; the best time counts
    #[arg(long, default_value_t = 7)]
    rounds: u32,
    /// Run spirvkit alone, for a profiler
    #[arg(long)]
    alone: bool,
}

/// What every job is given.
struct Bench {
    corpus: Corpus,
    reference: Reference,
    /// Where the reference is installed.
    prefix: PathBuf,
    /// spirvkit's C library, which has the same interface.
    c_library: Option<Reference>,
    rounds: u32,
    alone: bool,
}

fn main() -> Result<()> {
    let Arguments { folder, jobs, reference, c_library, rounds, alone } = Arguments::parse();
    let names: Vec<&str> = JOBS.iter().map(|(name, _)| *name).collect();
    ensure!(jobs.iter().all(|job| names.contains(&job.as_str())), "the jobs are {}", names.join(", "));
    let prefix = reference.clone();
    let (reference, c_library) = (Reference::load(&reference)?, c_library.as_deref().map(Reference::load).transpose()?);
    let bench = Bench { corpus: Corpus::load(&folder)?, reference, prefix, c_library, rounds, alone };
    println!("{} valid modules, {} instructions", bench.corpus.samples.len(), bench.corpus.instructions());
    JOBS.iter()
        .filter(|(name, _)| jobs.is_empty() || jobs.iter().any(|job| job == name))
        .try_for_each(|(_, run)| run(&bench))
}
