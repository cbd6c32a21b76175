//! The jobs that are measured for both time and memory. Each says whether it succeeded.

use rspirv::binary::Assemble;
use spirvkit::Module;
use spirvkit::graph::Graph;
use std::hint::black_box;

/// Loads `words` as a graph and writes them back.
pub fn through_graph(words: &[u32]) -> bool {
    let graph = Module::from_words(words).ok().and_then(|module| Graph::new(&module).ok());
    black_box(graph.and_then(|graph| graph.to_words().ok())).is_some()
}

/// Loads `words` into rspirv's data representation and assembles that.
pub fn through_rspirv(words: &[u32]) -> bool {
    black_box(rspirv::dr::load_words(words).map(|module| module.assemble())).is_ok()
}
