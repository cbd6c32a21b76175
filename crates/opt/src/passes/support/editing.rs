//! Edits that keep decorations, entry points and debug information in step with the code.

use super::{Budget, Typed, is_descriptive};
use crate::ir::size_with_operands;
use crate::passes::keys;
use crate::passes::unneeded::{forget_in_debug_info, is_only_described};
use hashbrown::{HashMap, HashSet};
use spirvkit_build::{Instructions, Shorthands, TypeId, ValueId};
use spirvkit_core::grammar::{Decoration, Extension, Op, word};
use spirvkit_core::{Id, Section};
use spirvkit_graph::{EntryNode, Error, Graph, Node, NodeDecoration, NodeKey, View};

/// A constant of the integer type `ty`, which can hold `value` whether it is signed or not.
pub(crate) fn integer(graph: &mut Graph, ty: TypeId, value: u64) -> ValueId {
    match graph.def(ty).view() {
        View::TypeInt { width: 8, .. } => graph.constant(ty, value as u8),
        View::TypeInt { width: 16, .. } => graph.constant(ty, value as u16),
        View::TypeInt { width: 64, .. } => graph.constant(ty, value),
        _ => graph.constant(ty, value as u32),
    }
}

/// Declares `extension`, unless the module does.
pub(crate) fn add_extension(graph: &mut Graph, extension: Extension) {
    graph.extension(extension.entry().map_or("", |entry| entry.name()));
}

/// The words after the first of a copy of `node`, in which the result and the operands are those that `ids` gives.
pub(crate) fn copy_of(node: Node<'_>, ids: &HashMap<Id, Id>) -> Vec<u32> {
    let mut words = node.words().to_vec();
    let result_word =
        (node.id() != Id::NONE).then(|| node.result_type().map_or(word::RESULT_WITHOUT_TYPE, |_| word::RESULT));
    for word in node.inputs().map(|input| input.word).chain(result_word) {
        words[word] = ids.get(&Id(words[word])).map_or(words[word], |id| id.0);
    }
    words.split_off(word::AFTER_OPCODE)
}

/// Gives `to` each decoration of `from` that `picks` accepts, unless it has one of that kind. One on a member is put
/// on `to` itself.
pub(crate) fn copy_decorations(
    graph: &mut Graph,
    from: impl Into<Id>,
    to: impl Into<Id>,
    picks: impl Fn(&NodeDecoration<'_>) -> bool,
) -> Result<(), Error> {
    let to = to.into();
    let present: HashSet<Decoration> = graph.def(to).decorations().map(|decorated| decorated.kind).collect();
    let restated = |decorated: NodeDecoration<'_>| {
        let op = match decorated.node.op() {
            Op::DecorateId | Op::MemberDecorateIdEXT => Op::DecorateId,
            Op::DecorateString | Op::MemberDecorateString => Op::DecorateString,
            _ => Op::Decorate,
        };
        (op, [&[to.0, decorated.kind.0], decorated.parameters.words()].concat())
    };
    let missing = graph.def(from).decorations().filter(|it| picks(it) && !present.contains(&it.kind));
    let copies: Vec<(Op, Vec<u32>)> = missing.map(restated).collect();
    copies.iter().try_for_each(|(op, words)| graph.at_end_of(Section::Annotations).raw(*op, words).map(drop))
}

/// Replaces a node's decoration of a kind that takes one number.
pub(crate) fn set_decoration(graph: &mut Graph, key: NodeKey, kind: Decoration, value: u32) -> Result<(), Error> {
    graph.undecorate(key, |decorated| decorated.kind == kind)?;
    let id = graph.node(key).id();
    graph.at_end_of(Section::Annotations).raw(Op::Decorate, &[id.0, kind.0, value]).map(drop)
}

/// Gives a plain access chain another base and other indices.
pub(crate) fn set_indices(graph: &mut Graph, chain: NodeKey, base: Id, indices: &[Id]) -> Result<(), Error> {
    let node = graph.node(chain);
    let head = [node.ty().id(), node.id(), base];
    let words: Vec<u32> = head.iter().chain(indices).map(|id| id.0).collect();
    graph.set_words(chain, node.op(), &words)
}

/// Makes a pointer value point to another type. After that on a global variable, call [`declare_before_use`].
pub(crate) fn set_pointee(graph: &mut Graph, pointer: NodeKey, pointee: TypeId) -> Result<(), Error> {
    let class = graph.node(pointer).storage().unwrap_or_default();
    let ty = graph.type_pointer(class, pointee);
    graph.set_input(pointer, word::RESULT_TYPE, ty)
}

/// Removes values that only decorations and debug information still name.
pub(crate) fn retire(graph: &mut Graph, mut values: Vec<NodeKey>) -> Result<(), Error> {
    let uses = || values.iter().flat_map(|&key| graph.node(key).uses());
    let descriptions = keys(uses().filter(|&it| is_descriptive(it) && !is_only_described(it)).map(|it| it.user));
    if uses().any(is_only_described) {
        let goes: HashSet<NodeKey> = values.iter().copied().collect();
        forget_in_debug_info(graph, |key| goes.contains(&key))?;
    }
    values.extend(descriptions);
    graph.remove_all(values)
}

/// Removes each global variable that is a key of `successors`. The entry points that list it then list its successors,
/// or theirs in turn.
pub(crate) fn replace_variables(graph: &mut Graph, successors: &HashMap<Id, Vec<Id>>) -> Result<(), Error> {
    let mut budget = Budget::new(graph);
    for key in keys(EntryNode::all(graph).map(|entry| entry.node)) {
        let Some(entry) = EntryNode::of(graph.node(key)) else { continue };
        let mut pending: Vec<Id> = entry.interface().map(Node::id).collect();
        pending.reverse();
        let mut seen = HashSet::new();
        let mut listed = Vec::new();
        while let Some(id) = pending.pop() {
            match successors.get(&id) {
                _ if !seen.insert(id) => {}
                Some(parts) => pending.extend(parts.iter().rev()),
                None => listed.push(graph.def(id)),
            }
        }
        budget.spend(size_with_operands(listed.len()))?;
        if let Some(words) = entry.with_interface(listed.into_iter()) {
            graph.set_words(key, entry.node.op(), &words)?;
        }
    }
    retire(graph, keys(successors.keys().map(|&id| graph.def(id))))
}

/// Moves each type and constant ahead of the first declaration that uses it. New ones are added at the end of the
/// section, which is too late for an old variable that has been given one.
pub(crate) fn declare_before_use(graph: &mut Graph) -> Result<(), Error> {
    let mut is_declared = graph.node_map::<bool>();
    for key in keys(graph.section(Section::Globals)) {
        // Each entry is a node, and whether what it uses has been placed.
        let mut pending = vec![(key, false)];
        while let Some((next, is_ready)) = pending.pop() {
            let node = graph.node(next);
            if is_ready {
                if next != key {
                    graph.before(key).take(next)?;
                }
            } else if node.op() == Op::TypeForwardPointer {
                node.inputs().for_each(|pointer| is_declared[pointer.def().key()] = true);
            } else if !std::mem::replace(&mut is_declared[next], true) {
                pending.push((next, true));
                let used = node.inputs().rev().map(|input| input.def());
                let movable = used.filter(|used| used.op().is_type() || used.op().is_constant());
                pending.extend(movable.map(|used| (used.key(), false)));
            }
        }
    }
    Ok(())
}
