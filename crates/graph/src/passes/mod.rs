//! Clean-up passes. Each is a plain function of a graph, and keeps a valid module valid, unless it brings to
//! light a fault that a decoration group or a specialisation constant hid from the validator.
//!
//! None needs a valid module, but on an invalid one a pass may stop halfway with an [`Error`].

mod bindings;
mod duplicates;
mod entry_points;
mod specialization;
mod strip;
mod struct_names;
mod unneeded;

pub use bindings::{BindingMove, remap_bindings};
pub use duplicates::remove_duplicates;
pub(crate) use duplicates::remove_duplicates_matching;
pub use entry_points::{EntrySelector, keep_entry_point, rename_entry_point};
pub use specialization::{fold_spec_constants, freeze_spec_constants, set_spec_defaults};
pub use strip::{strip_debug, strip_nonsemantic};

use crate::annotations::applies_group;
use crate::{Error, Graph, Node, NodeKey};
use spirvkit_core::Section;
use spirvkit_core::grammar::Op;

/// Numbers the ids from 1 without gaps, in the order in which they first appear. Keys stay the same, and ids
/// that are held outside the graph, reserved ones included, lose their meaning.
pub fn compact_ids(graph: &mut Graph) {
    graph.renumber();
}

/// Replaces decoration groups with a decoration for each of their targets.
pub fn flatten_decorations(graph: &mut Graph) -> Result<(), Error> {
    let applications = graph.section(Section::Annotations).filter(|node| applies_group(node.op()));
    let targets = keys(applications.flat_map(|node| node.inputs().skip(1).map(|target| target.def())));
    let mut is_done = graph.node_map::<bool>();
    for target in targets.into_iter().filter(|&target| !std::mem::replace(&mut is_done[target], true)) {
        graph.ungroup(target)?;
    }
    graph.remove_all(keys(graph.section(Section::Annotations).filter(|node| applies_group(node.op()))))?;
    remove_unused_groups(graph)
}

/// A group that is applied to nothing still stays if a non-semantic instruction names it.
fn remove_unused_groups(graph: &mut Graph) -> Result<(), Error> {
    let groups = graph.section(Section::Annotations).filter(|node| node.op() == Op::DecorationGroup && !node.is_used());
    graph.remove_all(keys(groups))
}

fn keys<'g>(nodes: impl IntoIterator<Item = Node<'g>>) -> Vec<NodeKey> {
    nodes.into_iter().map(Node::key).collect()
}
