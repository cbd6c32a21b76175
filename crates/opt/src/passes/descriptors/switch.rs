//! Replaces each variable index into an array of descriptors with a switch over constant indices.
//!
//! A pointer or a handle cannot pass through a phi. So the values of those types that come from the index are its
//! *carriers*, and an instruction that takes a carrier and gives something else, such as a load of data or a sample, is
//! a *consumer*. Each case gets a copy of one consumer with its carriers, and a phi joins the results.

use super::descriptors;
use crate::passes::keys;
use crate::passes::support::{
    Budget, Chain, Typed, annotated_size, copy_decorations, copy_of, describe, is_descriptive, retire, typed,
    types_holding,
};
use hashbrown::{HashMap, HashSet};
use spirvkit_build::{Emit, Instructions, LabelId, SelectionControl, Shorthands};
use spirvkit_core::Id;
use spirvkit_core::grammar::{Decoration, Op, StorageClass, word};
use spirvkit_graph::{Error, Graph, Node, NodeKey, View};

/// Leaves only constant indices into the arrays of descriptors that have a constant length. An index that is out of
/// range picks the last element.
///
/// # Errors
///
/// If a resource that such an index picks passes through a phi, or is returned from a function.
pub fn switch_on_descriptor_indices(graph: &mut Graph) -> Result<(), Error> {
    let arrays = descriptors(graph).filter(|it| it.pointee().is_array() && it.pointee().part_count().is_some());
    let has_variable_index =
        |chain: &Chain<'_>| chain.steps().next().is_some_and(|it| it.index.index_value().is_none());
    let chains =
        keys(arrays.flat_map(Node::users).filter_map(Chain::plain).filter(has_variable_index).map(|it| it.node));
    let carrier_types = types_holding(graph, |ty| match ty.view() {
        View::TypePointer { storage_class, .. } => storage_class != StorageClass::PhysicalStorageBuffer,
        View::TypeImage { .. } | View::TypeSampler | View::TypeSampledImage { .. } => true,
        _ => matches!(ty.op(), Op::TypeAccelerationStructureKHR | Op::TypeTensorARM),
    });
    let mut budget = Budget::new(graph);
    for chain in chains {
        let count = Chain::plain(graph.node(chain)).and_then(|chain| chain.base.pointee().part_count()).unwrap_or(0);
        if count <= 1 {
            let first = graph.constant_of(0u32);
            graph.set_input(chain, word::AccessChain::INDEXES, first)?;
            continue;
        }
        let (carriers, consumers) = follow(graph.node(chain), &carrier_types)?;
        // A split moves the rest of its block, so the last consumer comes first.
        for consumer in consumers.into_iter().rev() {
            let slice = slice_for(graph.node(consumer), &carriers);
            let copied: usize = slice.iter().map(|&key| annotated_size(graph.node(key))).sum();
            let label_and_branch = 2;
            budget.spend((copied + label_and_branch).saturating_mul(count as usize))?;
            replace_with_switch(graph, chain, consumer, &slice, count)?;
        }
        retire(graph, carriers.into_iter().collect())?;
    }
    keep_sampled_images_with_users(graph)
}

/// The carriers that come from `chain`, itself included, and their consumers in ascending order.
fn follow(chain: Node<'_>, carrier_types: &HashSet<Id>) -> Result<(HashSet<NodeKey>, Vec<NodeKey>), Error> {
    let mut carriers = HashSet::from([chain.key()]);
    let mut consumers = Vec::new();
    let mut pending = vec![chain];
    while let Some(carrier) = pending.pop() {
        for user in carrier.uses().filter(|&found| !is_descriptive(found)).map(|found| found.user) {
            let is_carrier = carrier_types.contains(&user.ty().id());
            let op = user.op();
            if op == Op::Phi || op.is_terminator() || user.block().is_none() || is_carrier && op == Op::FunctionCall {
                let array = describe(chain.input(word::AccessChain::BASE));
                return Err(Error::Unsuitable(format!("an element of {array} passes through an `{op}`")));
            } else if !is_carrier {
                consumers.push(user.key());
            } else if carriers.insert(user.key()) {
                pending.push(user);
            }
        }
    }
    consumers.sort_unstable();
    consumers.dedup();
    Ok((carriers, consumers))
}

/// The carriers that `consumer` needs and then itself, each after its operands.
fn slice_for(consumer: Node<'_>, carriers: &HashSet<NodeKey>) -> Vec<NodeKey> {
    let mut slice = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![(consumer, false)];
    while let Some((node, has_operands)) = pending.pop() {
        if has_operands {
            slice.push(node.key());
        } else if seen.insert(node.key()) {
            pending.push((node, true));
            let operands = node.inputs().map(|input| input.def());
            pending.extend(operands.filter(|it| carriers.contains(&it.key())).map(|operand| (operand, false)));
        }
    }
    slice
}

fn replace_with_switch(
    graph: &mut Graph,
    chain: NodeKey,
    consumer: NodeKey,
    slice: &[NodeKey],
    count: u32,
) -> Result<(), Error> {
    leave_loop_header(graph, consumer)?;
    let header = graph.node(consumer).block().map(Node::key).unwrap_or_default();
    let merge: LabelId = graph.reserve();
    graph.before(consumer).begin_block(merge);
    let cases: Vec<LabelId> = (0..count).map(|_| graph.reserve()).collect();

    let selector = graph.node(chain).input(word::AccessChain::INDEXES);
    let width = if let View::TypeInt { width, .. } = selector.ty().view() { width } else { u32::BITS };
    let mut switch = vec![selector.id().0, cases[cases.len() - 1].get()];
    // A narrow index cannot pick the later elements.
    let reachable = (0..count - 1).take_while(|index| index.checked_shr(width.saturating_sub(1)).unwrap_or(0) == 0);
    for (index, case) in reachable.zip(&cases) {
        switch.extend([index].into_iter().chain((width > u32::BITS).then_some(0)).chain([case.get()]));
    }
    graph.at_end(header).selection_merge(merge, SelectionControl::None);
    graph.at_end(header).raw(Op::Switch, &switch)?;

    let mut block = header;
    let mut results = Vec::new();
    for (index, &case) in (0..count).zip(&cases) {
        graph.at_end(block).begin_block(case);
        block = graph.def(case).key();
        let mut copies = HashMap::new();
        for &original in slice {
            let copy = add_copy(graph, original, block, &mut copies)?;
            if original == chain {
                let index = graph.constant_of(index);
                graph.set_input(copy, word::AccessChain::INDEXES, index)?;
            }
        }
        graph.at_end(block).branch(merge);
        results.extend(copies.get(&graph.node(consumer).id()).map(|&result| (typed(result), case)));
    }
    let node = graph.node(consumer);
    if node.id() == Id::NONE || node.uses().all(is_descriptive) {
        return retire(graph, vec![consumer]);
    }
    let ty = node.ty().as_type();
    graph.undecorate(consumer, |it| !matches!(it.kind, Decoration::RelaxedPrecision | Decoration::NonUniform))?;
    graph.replace(consumer).phi(ty, results);
    Ok(())
}

/// Copies `original` to the end of `block`, with the operands that `copies` gives, and enters it there.
fn add_copy(
    graph: &mut Graph,
    original: NodeKey,
    block: NodeKey,
    copies: &mut HashMap<Id, Id>,
) -> Result<NodeKey, Error> {
    let id = graph.node(original).id();
    if id != Id::NONE {
        copies.insert(id, graph.new_id().into());
    }
    let op = graph.node(original).op();
    let words = copy_of(graph.node(original), copies);
    let copy = graph.at_end(block).raw(op, &words)?;
    copy_decorations(graph, id, graph.node(copy).id(), |_| true)?;
    Ok(copy)
}

/// If `inst` is in a loop's header, which cannot head a switch too, moves the header's code to a block of its own.
fn leave_loop_header(graph: &mut Graph, inst: NodeKey) -> Result<(), Error> {
    let Some(header) = graph.node(inst).block() else { return Ok(()) };
    let Some(declaration) = header.merge() else { return Ok(()) };
    let View::LoopMerge { merge_block, continue_target, .. } = declaration.view() else { return Ok(()) };
    if header.successors().filter(|&next| next != *merge_block && next != *continue_target).count() > 1 {
        let message = format!("the header {} of a loop also heads a selection", describe(header));
        return Err(Error::Unsuitable(message));
    }
    let is_one_block = *continue_target == header;
    let first = header.phis().last().map_or(header.children().next(), Node::next).map_or(inst, Node::key);
    let (header, declaration) = (header.key(), declaration.key());
    let body: LabelId = graph.reserve();
    graph.before(first).begin_block(body);
    graph.at_end(header).take(declaration)?;
    graph.at_end(header).branch(body);
    if is_one_block { graph.set_input(declaration, word::LoopMerge::CONTINUE_TARGET, body) } else { Ok(()) }
}

/// Repeats each `OpSampledImage` before the users that a split has taken out of its block.
fn keep_sampled_images_with_users(graph: &mut Graph) -> Result<(), Error> {
    for key in keys(graph.nodes().filter(|node| node.op() == Op::SampledImage)) {
        let node = graph.node(key);
        let View::SampledImage { result_type, image, sampler } = node.view() else { continue };
        let id = node.id();
        let ty = result_type.id();
        let image = image.id();
        let sampler = sampler.id();
        let strays = node.uses().filter(|it| it.user.block() != node.block() && it.user.op() != Op::Phi);
        for (user, word) in Vec::from_iter(strays.map(|found| (found.user.key(), found.word))) {
            let copy = graph.before(user).sampled_image(ty, image, sampler);
            copy_decorations(graph, id, copy, |_| true)?;
            graph.set_input(user, word, copy)?;
        }
    }
    Ok(())
}
