//! Makes each entry point list the variables that it uses through other inputs' functions.
//!
//! This is reachability in the graph of functions and globals. It cannot use `Module::for_each_entry_variable`, since
//! the linked module does not exist yet. A search from each entry point would take quadratic time where thousands of
//! them share a deep library, so each node first gets a *summary*, in postorder: a list of the variables that it
//! reaches. A short summary is copied into those of its users, and a long one is referred to by its node. The searches
//! then follow summaries instead of calls.

use super::LinkError;
use super::order::post_order;
use crate::entry_point::EntryNode;
use crate::{Graph, Node, NodeKey, NodeMap};
use spirvkit_core::grammar::{Op, StorageClass, Version};

/// How many variables all entry points together may use, beyond one for each word of the inputs. Each can use all of
/// them, so a small module could ask for gigabytes.
pub(super) const INTERFACE_ALLOWANCE: usize = 4_000_000;

/// The longest summary that is copied into those of its users. A longer one is referred to.
const LONGEST_COPIED: usize = 32;

/// Adds the missing variables to each interface, and drops repeats. A listed variable stays although nothing uses it,
/// since the next stage may expect it.
pub(super) fn complete(graph: &mut Graph, input_words: usize) -> Result<(), LinkError> {
    let mut reach = Reach::new(graph, input_words)?;
    // For each variable, the last entry point that listed it.
    let mut listed_by = graph.node_map::<NodeKey>();
    let mut changed = Vec::new();
    for entry in EntryNode::all(graph) {
        let key = entry.node.key();
        let used = reach.variables(entry.function().key())?.into_iter().map(|used| graph.node(used));
        let variables = entry.interface().filter(|&node| can_be_listed(node)).chain(used);
        let once = variables.filter(|variable| std::mem::replace(&mut listed_by[variable.key()], key) != key);
        changed.extend(entry.with_interface(once).map(|words| (key, entry.node.op(), words)));
    }
    Ok(changed.into_iter().try_for_each(|(key, op, words)| graph.set_words(key, op, &words))?)
}

fn can_be_listed(node: Node<'_>) -> bool {
    let is_varying = matches!(node.storage_class(), StorageClass::Input | StorageClass::Output);
    node.op().is_variable() && (is_varying || node.graph().header().version >= Version::V1_4)
}

/// The functions and globals that `node` names, and that are variables or may lead to some.
fn leads(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let may_lead = |op: Op| op == Op::Function || op.is_variable() || (op.is_constant() && op != Op::Constant);
    let used = node.subtree().flat_map(Node::inputs).map(|input| input.def());
    used.filter(move |used| may_lead(used.op()) && used.parent().is_none())
}

/// Finds the variables that entry points reach, without following the same calls again for each.
struct Reach<'g> {
    graph: &'g Graph,
    /// For each node that an entry point reaches: variables that it uses, and nodes whose summaries have the rest.
    summaries: NodeMap<Box<[NodeKey]>>,
    is_seen: NodeMap<bool>,
    variables_left: usize,
}

impl<'g> Reach<'g> {
    fn new(graph: &'g Graph, input_words: usize) -> Result<Self, LinkError> {
        let functions = || EntryNode::all(graph).map(EntryNode::function);
        let order = post_order(graph, functions(), leads);
        let mut summaries = graph.node_map::<Box<[NodeKey]>>();
        let mut is_short = graph.node_map::<bool>();
        for &key in &order {
            let mut summary = Vec::from_iter(can_be_listed(graph.node(key)).then_some(key));
            for used in leads(graph.node(key)).map(Node::key) {
                summary.extend_from_slice(if is_short[used] { &summaries[used] } else { std::slice::from_ref(&used) });
            }
            summary.sort_unstable();
            summary.dedup();
            is_short[key] = summary.len() <= LONGEST_COPIED;
            summaries[key] = summary.into();
        }
        // Each entry point picks one long summary to be expanded to plain variables. That costs no more than its own
        // search, and shortens the searches of the others that share it.
        let mut is_chosen = graph.node_map::<bool>();
        for function in functions() {
            if let Some(&long) = summaries[function.key()].iter().find(|&&key| !is_short[key] && !is_chosen[key]) {
                is_chosen[long] = true;
            }
        }
        let variables_left = INTERFACE_ALLOWANCE + input_words;
        let mut reach = Self { graph, summaries, is_seen: graph.node_map(), variables_left };
        for key in order.into_iter().filter(|&key| is_chosen[key]) {
            reach.summaries[key] = reach.variables(key)?.into();
        }
        Ok(Self { variables_left, ..reach })
    }

    /// The variables that `root` reaches, by a breadth-first search over the summaries.
    fn variables(&mut self, root: NodeKey) -> Result<Vec<NodeKey>, LinkError> {
        let mut reached = vec![root];
        let mut next = 0;
        self.is_seen[root] = true;
        while let Some(&user) = reached.get(next) {
            let is_new = |used: &&NodeKey| !std::mem::replace(&mut self.is_seen[**used], true);
            reached.extend(self.summaries[user].iter().filter(is_new));
            next += 1;
        }
        reached.iter().for_each(|&key| self.is_seen[key] = false);
        reached.retain(|&key| can_be_listed(self.graph.node(key)));
        self.variables_left = self.variables_left.checked_sub(reached.len()).ok_or(LinkError::InterfacesTooLarge)?;
        Ok(reached)
    }
}
