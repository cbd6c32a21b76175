//! Loading a module for editing and writing it back. Only spirvkit also finds each id's definition and uses.

use crate::Bench;
use crate::corpus::Sample;
use anyhow::Result;
use spirvkit_bench::{through_graph, through_rspirv};

pub fn run(bench: &Bench) -> Result<()> {
    bench.compare(
        "graph",
        &bench.corpus.samples,
        |sample| sample.instructions,
        &[
            ("spirvkit", &|sample: &Sample| through_graph(&sample.words)),
            ("rspirv", &|sample| through_rspirv(&sample.words)),
        ],
    );
    Ok(())
}
