//! Clean-up passes as plain functions of a [`Graph`]. Each keeps a valid module valid, unless it brings to light a
//! fault that a decoration group or a specialisation constant hid from the validator.
//!
//! None needs a valid module, but on an invalid one a pass may stop with an [`Error`].

mod bindings;
mod dead;
mod entry_points;
mod groups;
mod specialization;
mod strip;
mod table;
mod unneeded;

pub use bindings::{BindingMove, remap_bindings};
pub use dead::{
    Preserve, eliminate_dead_branches, eliminate_dead_code, eliminate_dead_constants, eliminate_dead_functions,
};
pub use entry_points::{keep_entry_point, rename_entry_point};
pub use groups::flatten_decorations;
pub use specialization::{fold_spec_constants, freeze_spec_constants, set_spec_defaults};
pub use spirvkit_graph::EntrySelector;
pub use strip::{strip_debug, strip_nonsemantic};
pub use table::{ALL, Pass};

use spirvkit_graph::{Error, Graph, Node, NodeKey};

/// Numbers the ids from 1 without gaps: [`Graph::compact_ids`].
pub fn compact_ids(graph: &mut Graph) {
    graph.compact_ids();
}

/// Keeps the first of equal declarations, names and decorations: [`Graph::merge_duplicates`].
pub fn remove_duplicates(graph: &mut Graph) -> Result<(), Error> {
    graph.merge_duplicates()
}

fn keys<'g>(nodes: impl IntoIterator<Item = Node<'g>>) -> Vec<NodeKey> {
    nodes.into_iter().map(Node::key).collect()
}
