//! Puts nodes after those that they depend on.

use crate::{Error, Graph, Node, NodeKey};
use spirvkit_core::Section;

/// The nodes that `roots` reach, each after its `dependencies` unless they form a cycle.
pub(super) fn post_order<'g, I: Iterator<Item = Node<'g>>>(
    graph: &'g Graph,
    roots: impl IntoIterator<Item = Node<'g>>,
    dependencies: impl Fn(Node<'g>) -> I,
) -> Vec<NodeKey> {
    let mut is_seen = graph.node_map::<bool>();
    let mut order = Vec::new();
    let mut roots = roots.into_iter();
    // A depth-first search: each open node, with the dependencies that it has left.
    let mut path = Vec::<(NodeKey, I)>::new();
    loop {
        match path.last_mut().map_or_else(|| roots.next(), |(_, rest)| rest.next()) {
            Some(node) if std::mem::replace(&mut is_seen[node.key()], true) => {}
            Some(node) => path.push((node.key(), dependencies(node))),
            None => match path.pop() {
                Some((finished, _)) => order.push(finished),
                None => return order,
            },
        }
    }
}

/// Moves the globals that use one of `variables` ahead of its definition to the end, with all that use them in turn.
/// It needs the globals still to be in the order of their keys.
pub(super) fn define_before_use(graph: &mut Graph, variables: &[NodeKey]) -> Result<(), Error> {
    fn global_users(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
        node.users().filter(|user| user.parent().is_none() && user.section() == Some(Section::Globals))
    }
    let early = variables.iter().flat_map(|&key| global_users(graph.node(key)).filter(move |user| user.key() < key));
    let mut moved = post_order(graph, early, global_users);
    moved.sort_unstable();
    let is_moved = |node: &Node<'_>| moved.binary_search(&node.key()).is_ok();
    // Any other forward reference was in its input already, and is allowed.
    let order = post_order(graph, moved.iter().map(|&key| graph.node(key)), |node| {
        let used = node.inputs().map(|input| input.def());
        used.filter(move |used| used.key() < node.key() || used.op().is_variable()).filter(is_moved)
    });
    order.into_iter().try_for_each(|key| graph.at_end_of(Section::Globals).take(key))
}
