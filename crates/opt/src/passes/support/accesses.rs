//! Rewrites the uses of a variable so that each is one access chain that goes some levels deep into it.
//!
//! A pass that reshapes the outer levels of a variable then has only those chains to change. Chains on chains are
//! joined, and a load or a store of a whole level becomes one of each part.

use super::{Budget, Chain, Typed, copy_decorations, describe, is_descriptive, retire, set_indices, typed};
use crate::passes::keys;
use hashbrown::HashMap;
use spirvkit_build::{Emit, Instructions, Shorthands, ValueId};
use spirvkit_core::Id;
use spirvkit_core::grammar::{Decoration, Op, word};
use spirvkit_graph::{Error, Graph, Node, NodeDecoration, NodeKey, View};

/// The indices that `user` adds to the pointer that it takes, if it is a plain access chain or a copy.
fn added_indices(user: Node<'_>) -> Option<Vec<Id>> {
    Chain::plain(user).map(Chain::indices).or((user.op() == Op::CopyObject).then(Vec::new))
}

/// The first use of `variable` that [`deepen_accesses`] cannot bring to `depth`, or that gives an index which
/// `accepts` refuses. That is told the index's level, counted from 0.
pub(crate) fn first_obstacle<'g>(
    variable: Node<'g>,
    depth: usize,
    accepts: impl Fn(usize, Node<'g>) -> bool,
) -> Option<Node<'g>> {
    let mut pointers = vec![(variable, 0)];
    while let Some((pointer, level)) = pointers.pop() {
        for user in pointer.uses().filter(|&found| !is_descriptive(found)).map(|found| found.user) {
            let is_accepted = match (user.view(), added_indices(user)) {
                (_, Some(indices)) if user.input(word::AccessChain::BASE) == pointer => {
                    pointers.extend((level + indices.len() < depth).then_some((user, level + indices.len())));
                    (level..depth).zip(indices).all(|(level, index)| accepts(level, user.graph().def(index)))
                }
                (View::Store { object, .. }, _) if *object == pointer => false,
                (View::Load { .. } | View::Store { .. } | View::CopyMemory { .. }, _) => {
                    pointer.pointee().part_count().is_some()
                }
                _ => false,
            };
            if !is_accepted {
                return Some(user);
            }
        }
    }
    None
}

/// Makes each use of `variable` in code a plain access chain on it with at least `depth` indices, and returns those.
pub(crate) fn deepen_accesses(
    graph: &mut Graph,
    variable: NodeKey,
    depth: usize,
    budget: &mut Budget,
) -> Result<Vec<NodeKey>, Error> {
    let root = graph.node(variable);
    if let Some(user) = first_obstacle(root, depth, |_, _| true) {
        return Err(Error::Unsuitable(format!("an `{}` uses {} as a whole", user.op(), describe(root))));
    }
    let root = root.id();
    let mut deep = Vec::new();
    let mut shallow = Vec::new();
    let mut pointers = vec![(variable, Vec::new())];
    while let Some((pointer, path)) = pointers.pop() {
        let users = |graph: &Graph, op| keys(graph.node(pointer).users().filter(|user| user.op() == op));
        users(graph, Op::CopyMemory).into_iter().try_for_each(|copy| expand_copy(graph, copy))?;
        users(graph, Op::Load).into_iter().try_for_each(|load| expand_load(graph, load, budget))?;
        users(graph, Op::Store).into_iter().try_for_each(|store| expand_store(graph, store, budget))?;
        for user in keys(graph.node(pointer).users()) {
            let Some(added) = added_indices(graph.node(user)) else { continue };
            let path = [&path[..], &added].concat();
            if pointer != variable {
                copy_decorations(graph, graph.node(pointer).id(), graph.node(user).id(), is_of_value)?;
            }
            if path.len() < depth {
                shallow.push(user);
                pointers.push((user, path));
            } else {
                set_indices(graph, user, root, &path)?;
                deep.push(user);
            }
        }
    }
    retire(graph, shallow)?;
    deep.sort_unstable();
    Ok(deep)
}

/// Whether the parts of a value inherit this decoration.
fn is_of_value(decorated: &NodeDecoration<'_>) -> bool {
    matches!(decorated.kind, Decoration::NonUniform | Decoration::RelaxedPrecision)
}

/// Makes an `OpCopyMemory` a load and a store, each with its memory operands. The store keeps the key.
pub(crate) fn expand_copy(graph: &mut Graph, copy: NodeKey) -> Result<(), Error> {
    let View::CopyMemory { target, source, target_access, source_access } = graph.node(copy).view() else {
        return Ok(());
    };
    let [to_write, to_read] = [target_access, source_access.or(target_access)]
        .map(|access| access.map_or_else(Vec::new, |it| [&[it.value.0], it.parameters.words()].concat()));
    let ty = if source.pointee().exists() { source.pointee().id() } else { target.pointee().id() };
    let (target, source) = (target.id().get(), source.id().get());
    let value = graph.new_id().get();
    graph.before(copy).raw(Op::Load, &[&[ty.0, value, source], &to_read[..]].concat())?;
    graph.set_words(copy, Op::Store, &[&[target, value], &to_write[..]].concat())
}

/// Adds, before `access`, a pointer to the part at `index` of what `whole` points to.
fn point_to_part(graph: &mut Graph, access: NodeKey, whole: ValueId, index: u32) -> ValueId {
    let class = graph.def(whole).storage().unwrap_or_default();
    let part = graph.def(whole).pointee().part(index).as_type();
    let ty = graph.type_pointer(class, part);
    let index = graph.constant_of(index);
    graph.before(access).access_chain(ty, whole, [index])
}

/// Loads only the parts that are extracted. If the whole is used too, it is constructed from all the parts.
fn expand_load(graph: &mut Graph, load: NodeKey, budget: &mut Budget) -> Result<(), Error> {
    let node = graph.node(load);
    let View::Load { result_type, pointer, .. } = node.view() else { return Ok(()) };
    let whole = node.id();
    let ty = result_type.id();
    let pointer = pointer.id();
    let memory_operands = node.words_from(word::Load::MEMORY_ACCESS).to_vec();
    let count = result_type.part_count().unwrap_or(0);
    let mut parts = HashMap::<u32, ValueId>::new();
    let mut load_part = |graph: &mut Graph, index: u32| -> Result<ValueId, Error> {
        if let Some(&part) = parts.get(&index) {
            return Ok(part);
        }
        budget.spend(2)?;
        let address = point_to_part(graph, load, pointer, index);
        let part: ValueId = graph.reserve();
        let head = [graph.def(ty).part(index).id().0, part.get(), address.get()];
        graph.before(load).raw(Op::Load, &[&head, &memory_operands[..]].concat())?;
        copy_decorations(graph, whole, part, is_of_value)?;
        parts.insert(index, part);
        Ok(part)
    };
    for user in keys(node.users()) {
        let node = graph.node(user);
        let View::CompositeExtract { result_type, indexes, .. } = node.view() else { continue };
        let extracted = node.id();
        let ty = result_type.id();
        let path = Vec::from_iter(indexes);
        let Some((&first, rest)) = path.split_first() else { continue };
        let part = load_part(graph, first)?;
        if rest.is_empty() {
            copy_decorations(graph, extracted, part, is_of_value)?;
            graph.replace_uses(extracted, part);
            graph.remove(user)?;
        } else {
            graph.replace(user).composite_extract(ty, part, rest.iter().copied());
        }
    }
    if graph.node(load).uses().all(is_descriptive) {
        return retire(graph, vec![load]);
    }
    let all: Vec<ValueId> = (0..count).map(|index| load_part(graph, index)).collect::<Result<_, _>>()?;
    let words = [ty.get(), whole.0].into_iter().chain(all.into_iter().map(ValueId::get));
    graph.set_words(load, Op::CompositeConstruct, &Vec::from_iter(words))
}

fn expand_store(graph: &mut Graph, store: NodeKey, budget: &mut Budget) -> Result<(), Error> {
    let node = graph.node(store);
    let View::Store { pointer, object, .. } = node.view() else { return Ok(()) };
    let count = pointer.pointee().part_count().unwrap_or(0);
    let ty = pointer.pointee().id();
    let pointer = pointer.id();
    let object = object.id();
    let memory_operands = node.words_from(word::Store::MEMORY_ACCESS).to_vec();
    for index in 0..count {
        budget.spend(3)?;
        let address = point_to_part(graph, store, pointer, index);
        let part_type = typed(graph.def(ty).part(index).id());
        let part = graph.before(store).composite_extract(part_type, object, [index]);
        graph.before(store).raw(Op::Store, &[&[address.get(), part.get()], &memory_operands[..]].concat())?;
    }
    graph.remove(store)
}
