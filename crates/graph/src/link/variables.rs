//! Declares once the variables that stand for the same thing outside the module.

use super::conflict::Origins;
use super::{Input, global_variables, substitute, with_firsts};
use crate::decorated_types::DecoratedTypes;
use crate::{Decorated, Error, Graph, Node, NodeKey};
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

fn places_varying(decorated: &Decorated<'_>) -> bool {
    matches!(decorated.kind, Decoration::BuiltIn | Decoration::Location | Decoration::Block)
}

/// The global variables that are not their module's own, each with whose memory it is.
fn with_owners(graph: &Graph) -> impl Iterator<Item = (Node<'_>, Owner)> {
    use StorageClass as S;
    let mut blocks = DecoratedTypes::new(places_varying);
    let mut owner = move |variable: Node<'_>| match variable.storage_class() {
        _ if variable.decoration(Decoration::Binding).is_some() => Some(Owner::Pipeline),
        S::PushConstant | S::ShaderRecordBufferKHR => Some(Owner::Pipeline),
        S::IncomingRayPayloadKHR | S::HitAttributeKHR | S::IncomingCallableDataKHR | S::TaskPayloadWorkgroupEXT => {
            Some(Owner::Stage)
        }
        S::Input | S::Output => {
            let is_placed = variable.decorations().any(|it| places_varying(&it)) || blocks.is_held_by(variable);
            is_placed.then_some(Owner::Stage)
        }
        _ => None,
    };
    global_variables(graph).filter_map(move |variable| Some((variable, owner(variable)?)))
}

fn is_library(input: &Input<'_>) -> bool {
    input.module.capabilities().contains(Capability::Linkage)
}

/// Each variable that [`merge_identical`] may merge, with the first that is in the same place.
pub(super) fn in_same_places(graph: &Graph, origins: &Origins<'_>) -> Vec<(NodeKey, NodeKey)> {
    let has_library = origins.inputs.iter().any(is_library);
    let shared = with_owners(graph).filter(|&(_, owner)| owner == Owner::Pipeline || has_library);
    let mut pairs = with_firsts(shared.map(|(variable, _)| {
        let kinds = [Decoration::DescriptorSet, Decoration::Binding, Decoration::Location, Decoration::BuiltIn];
        ((variable.word(3), kinds.map(|kind| variable.decoration(kind).map(|it| it.value()))), variable)
    }));
    let input = |key| origins.of(graph.node(key)).input;
    pairs.retain(|&(variable, first)| input(variable) != input(first));
    pairs
}

/// Keeps the first of the variables of different inputs that have the same type, initialiser and decorations.
pub(super) fn merge_identical(graph: &mut Graph, origins: &Origins<'_>) -> Result<(), Error> {
    // A buffer's decorations can name its counter, and are equal only once the counters are one.
    for names_another in [false, true] {
        let mut classes = HashMap::<_, usize>::new();
        let mut groups: Vec<(Owner, Vec<Node<'_>>)> = Vec::new();
        let is_due =
            |(node, _): &(Node<'_>, Owner)| node.decoration(Decoration::CounterBuffer).is_some() == names_another;
        for (node, owner) in with_owners(graph).filter(is_due) {
            let class = (node.op(), node.word(1), node.words_from(3), decoration_set(node));
            let group = *classes.entry(class).or_insert(groups.len());
            if group == groups.len() {
                groups.push((owner, Vec::new()));
            }
            groups[group].1.push(node);
        }
        let is_in_library = |&node: &Node<'_>| is_library(&origins.inputs[origins.of(node).input]);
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
