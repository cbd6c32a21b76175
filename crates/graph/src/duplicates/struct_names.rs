//! Tells apart the structs that only look alike. Reflection gives their names to the host, so they must keep them.

use crate::aliases::Aliases;
use crate::{Graph, Node, NodeKey};
use hashbrown::HashMap;
use spirvkit_core::grammar::{Op, word};
use spirvkit_core::{Id, Section};

/// A number for each struct, which is equal where their names and their members' are.
///
/// The types of each of `counterparts` are to become one if they can, so their structs count as having equal names.
pub(super) fn name_classes(graph: &Graph, counterparts: &[(NodeKey, NodeKey)]) -> HashMap<Id, u32> {
    let mut namesakes = pair_up_types(graph, counterparts);
    let (mut classes, mut numbers) = (HashMap::<Id, u32>::new(), HashMap::new());
    for node in graph.section(Section::Globals).filter(|node| node.op() == Op::TypeStruct) {
        let source = graph.def(namesakes.resolve(node.id()));
        let class = *classes.entry(source.id()).or_insert_with(|| {
            let next = numbers.len() as u32;
            *numbers.entry(names(source)).or_insert(next)
        });
        classes.insert(node.id(), class);
    }
    classes
}

/// Its own name and its members', in an order that can be compared.
fn names(node: Node<'_>) -> Vec<(Op, &[u32])> {
    let namings = node.annotations().map(|found| found.user).filter(|user| user.op().is_debug());
    let mut names = Vec::from_iter(namings.map(|naming| (naming.op(), naming.words_from(word::Name::TARGET + 1))));
    names.sort_unstable_by_key(|&(op, words)| (op.0, words));
    names.dedup();
    names
}

/// Unifies the types of each pair of nodes: it walks them side by side, and makes each type on one side an alias of the
/// type in the same place on the other.
fn pair_up_types(graph: &Graph, counterparts: &[(NodeKey, NodeKey)]) -> Aliases {
    let (mut aliases, mut pending) = (Aliases::default(), counterparts.to_vec());
    while let Some((one, other)) = pending.pop() {
        let parts = |key| graph.node(key).inputs().map(|input| input.def());
        for (ours, theirs) in parts(one).zip(parts(other)).filter(|(a, b)| a.op().is_type() && a.op() == b.op()) {
            let [ours, theirs] = [ours, theirs].map(|part| graph.def(aliases.resolve(part.id())));
            if ours != theirs {
                aliases.insert(ours.id(), theirs.id());
                pending.push((ours.key(), theirs.key()));
            }
        }
    }
    aliases
}
