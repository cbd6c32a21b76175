//! Clean-up passes. Each is a plain function of a graph, and keeps a valid module valid.

mod duplicates;

pub use duplicates::remove_duplicates;

use crate::Graph;

/// Numbers the ids from 1 without gaps, in the order in which they first appear.
pub fn compact_ids(graph: &mut Graph) {
    graph.renumber();
}
