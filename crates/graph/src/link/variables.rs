//! Declares once the variables that stand for the same thing outside the module.

use super::conflict::Origins;
use super::{Input, global_variables, substitute, with_firsts};
use crate::decorated_types::DecoratedTypes;
use crate::{Error, Graph, Node, NodeDecoration, NodeKey};
use hashbrown::HashMap;
use spirvkit_core::grammar::{Capability, Decoration, StorageClass, word};

/// What a decoration says, whichever instruction says it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct DecorationKey<'g> {
    member: Option<u32>,
    pub kind: Decoration,
    parameters: &'g [u32],
}

impl<'g> DecorationKey<'g> {
    pub(super) fn of(decorated: NodeDecoration<'g>) -> Self {
        Self { member: decorated.member, kind: decorated.kind, parameters: decorated.parameters.words() }
    }
}

/// A node's decorations, sorted and without repeats, so that two sets can be compared.
pub(super) fn decoration_set(node: Node<'_>) -> Vec<DecorationKey<'_>> {
    let mut set = Vec::from_iter(node.decorations().map(DecorationKey::of));
    set.sort_unstable();
    set.dedup();
    set
}

/// Whose memory a variable stands for.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    /// It is the same memory in every stage.
    Pipeline,
    /// Each stage has its own, which the libraries that it calls share.
    Stage,
}

/// Whether `decorated` gives an input or output its place in the interface.
fn places_varying(decorated: &NodeDecoration<'_>) -> bool {
    matches!(decorated.kind, Decoration::BuiltIn | Decoration::Location | Decoration::Block)
}

/// The global variables that stand for memory outside their module, each with its owner.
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
        let values = kinds.map(|kind| variable.decoration(kind).map(|it| it.value()));
        ((variable.storage_class(), values), variable)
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
            let after_result = node.words_from(word::RESULT + 1);
            let class = (node.op(), node.word(word::RESULT_TYPE), after_result, decoration_set(node));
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
