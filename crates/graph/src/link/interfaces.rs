//! Makes each entry point list the variables that it uses through other inputs' functions.

use super::EntryPoint;
use super::order::post_order;
use crate::{Error, Graph, Node, NodeKey, NodeMap};
use spirvkit_core::grammar::{Op, StorageClass, Version};

/// The longest summary that is copied into those of its users. A longer one is referred to.
const LONGEST_COPIED: usize = 32;

/// Adds the missing variables to each interface, and drops repeats. A listed variable stays although nothing uses it,
/// since the next stage may expect it.
pub(super) fn complete(graph: &mut Graph) -> Result<(), Error> {
    let lists_all = graph.header().version >= Version::V1_4;
    let belongs = |node: Node<'_>| {
        let is_varying = matches!(StorageClass(node.word(3)), StorageClass::Input | StorageClass::Output);
        node.op().is_variable() && (lists_all || is_varying)
    };
    let summaries = summarize(graph, belongs);
    let (mut seen_by, mut changed) = (graph.node_map::<NodeKey>(), Vec::new());
    let mut listed_by = graph.node_map::<NodeKey>();
    for entry in EntryPoint::all(graph) {
        let key = entry.node.key();
        let (mut reached, mut next) = (vec![entry.function().key()], 0);
        while let Some(&user) = reached.get(next) {
            reached.extend(summaries[user].iter().filter(|&&used| std::mem::replace(&mut seen_by[used], key) != key));
            next += 1;
        }
        let (head, listed) = entry.node.words()[1..].split_at(entry.interface_word() - 1);
        let declared = entry.node.inputs().filter(|input| input.word > entry.name_word).map(|input| input.def());
        let variables = declared.chain(reached.into_iter().map(|used| graph.node(used))).filter(|&node| belongs(node));
        let once = variables.filter(|variable| std::mem::replace(&mut listed_by[variable.key()], key) != key);
        let interface: Vec<u32> = once.map(|variable| variable.id().0).collect();
        if interface != listed {
            changed.push((key, entry.node.op(), [head, &interface].concat()));
        }
    }
    changed.into_iter().try_for_each(|(key, op, words)| graph.set_words(key, op, &words))
}

/// The functions and globals that `node` names, and that are variables or may lead to some.
fn leads(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let may_lead = |op: Op| op == Op::Function || op.is_variable() || (op.is_constant() && op != Op::Constant);
    let used = node.subtree().flat_map(Node::inputs).map(|input| input.def());
    used.filter(move |used| may_lead(used.op()) && used.parent().is_none())
}

/// For each node that an entry point reaches, variables that it uses and nodes whose summaries have the rest. Calls
/// are thus followed once, and not again for each entry point.
fn summarize(graph: &Graph, belongs: impl Fn(Node<'_>) -> bool) -> NodeMap<Box<[NodeKey]>> {
    let (mut summaries, mut is_short) = (graph.node_map::<Box<[NodeKey]>>(), graph.node_map::<bool>());
    for key in post_order(graph, EntryPoint::all(graph).map(EntryPoint::function), leads) {
        let node = graph.node(key);
        let mut summary = Vec::from_iter(belongs(node).then_some(key));
        for used in leads(node).map(Node::key) {
            summary.extend_from_slice(if is_short[used] { &summaries[used] } else { std::slice::from_ref(&used) });
        }
        summary.sort_unstable();
        summary.dedup();
        (is_short[key], summaries[key]) = (summary.len() <= LONGEST_COPIED, summary.into());
    }
    summaries
}
