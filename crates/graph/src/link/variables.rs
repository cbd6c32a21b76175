//! Declares once the variables that stand for the same thing outside the module.

use super::conflict::Origins;
use super::{global_variables, substitute};
use crate::{Error, Graph, Node, NodeKey};
use hashbrown::HashMap;
use spirvkit_core::grammar::{Capability, Decoration, StorageClass};

/// A node's decorations, each with its member and its parameters, in an order that can be compared.
pub(super) type DecorationSet<'g> = Vec<(Option<u32>, u32, &'g [u32])>;

pub(super) fn decoration_set(node: Node<'_>) -> DecorationSet<'_> {
    let mut set = Vec::from_iter(node.decorations().map(|it| (it.member, it.kind.0, it.parameters.words())));
    set.sort_unstable();
    set.dedup();
    set
}

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    /// It is the same memory in every stage.
    Pipeline,
    /// Each stage has its own, which the libraries that it calls share.
    Stage,
}

/// Whose memory `variable` is, unless it is its module's own.
fn owner(variable: Node<'_>) -> Option<Owner> {
    use StorageClass as S;
    let has = |node: Node<'_>, kinds: &[Decoration]| node.decorations().any(|it| kinds.contains(&it.kind));
    match S(variable.word(3)) {
        _ if has(variable, &[Decoration::Binding]) => Some(Owner::Pipeline),
        S::PushConstant | S::ShaderRecordBufferKHR => Some(Owner::Pipeline),
        S::IncomingRayPayloadKHR | S::HitAttributeKHR | S::IncomingCallableDataKHR | S::TaskPayloadWorkgroupEXT => {
            Some(Owner::Stage)
        }
        S::Input | S::Output => {
            let data = variable.input(1).input(3);
            let element = data.inputs().next().map(|input| input.def());
            let mut holders = [variable, data].into_iter().chain(element);
            let is_placed = |node| has(node, &[Decoration::BuiltIn, Decoration::Location, Decoration::Block]);
            holders.any(is_placed).then_some(Owner::Stage)
        }
        _ => None,
    }
}

/// Keeps the first of the variables of different inputs that have the same type, initialiser and decorations.
pub(super) fn merge_identical(graph: &mut Graph, origins: &Origins<'_>) -> Result<(), Error> {
    // A buffer's decorations can name its counter, and are equal only once the counters are one.
    for names_another in [false, true] {
        let mut classes = HashMap::<_, usize>::new();
        let mut groups: Vec<(Owner, Vec<Node<'_>>)> = Vec::new();
        let is_due = |node: &Node<'_>| node.decoration(Decoration::CounterBuffer).is_some() == names_another;
        for (node, owner) in global_variables(graph).filter(is_due).filter_map(|node| Some((node, owner(node)?))) {
            let class = (node.op(), node.word(1), node.words_from(3), decoration_set(node));
            let group = *classes.entry(class).or_insert(groups.len());
            if group == groups.len() {
                groups.push((owner, Vec::new()));
            }
            groups[group].1.push(node);
        }
        let is_in_library = |&node: &Node<'_>| origins.of(node).module.capabilities().contains(Capability::Linkage);
        groups.retain(|(owner, nodes)| *owner == Owner::Pipeline || nodes.iter().any(is_in_library));
        let mut pairs: Vec<(NodeKey, NodeKey)> = Vec::new();
        for (_, nodes) in &groups {
            let later = nodes.iter().filter(|&&node| origins.of(node).input != origins.of(nodes[0]).input);
            pairs.extend(later.map(|node| (node.key(), nodes[0].key())));
        }
        drop(classes);
        substitute(graph, &pairs)?;
    }
    Ok(())
}
