//! The graph, through its public interface.

mod copying;
mod editing;
mod limits;
mod linking;
mod reading;
mod support;

use spirvkit_graph::{Graph, NodeKey};
use support::*;

fn key(graph: &Graph, name: &str) -> NodeKey {
    named(graph, name).key()
}
