//! Writes decoration groups out.

use super::keys;
use spirvkit_core::Section;
use spirvkit_core::grammar::Op;
use spirvkit_graph::{Error, Graph, Node};

/// Replaces decoration groups with a decoration for each of their targets.
pub fn flatten_decorations(graph: &mut Graph) -> Result<(), Error> {
    let targets = keys(applications(graph).flat_map(|node| node.inputs().skip(1).map(|target| target.def())));
    let mut is_done = graph.node_map::<bool>();
    for target in targets.into_iter().filter(|&target| !std::mem::replace(&mut is_done[target], true)) {
        graph.ungroup(target)?;
    }
    graph.remove_all(keys(applications(graph)))?;
    // A group that is applied to nothing still stays if a non-semantic instruction names it.
    let groups = graph.section(Section::Annotations).filter(|node| node.op() == Op::DecorationGroup && !node.is_used());
    graph.remove_all(keys(groups))
}

fn applications(graph: &Graph) -> impl Iterator<Item = Node<'_>> {
    graph.section(Section::Annotations).filter(|node| matches!(node.op(), Op::GroupDecorate | Op::GroupMemberDecorate))
}
