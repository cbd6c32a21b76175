//! Keeps one input's `WorkgroupSize` constant from resizing the workgroups of another, since it overrides the
//! execution mode of every entry point in its module.

use super::conflict::Origins;
use super::{Conflict, rules};
use crate::entry_point::EntryNode;
use crate::{Error, Graph, Node, NodeDecoration, NodeKey};
use hashbrown::HashSet;
use spirvkit_core::grammar::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, Version, word};
use spirvkit_core::{Quoted, Section};

/// What one input says about workgroups.
#[derive(Clone, Default)]
struct Workgroups<'g> {
    entries: Vec<EntryNode<'g>>,
    size: Option<Node<'g>>,
}

fn is_size(decorated: &NodeDecoration<'_>) -> bool {
    decorated.kind == Decoration::BuiltIn && BuiltIn(decorated.value()) == BuiltIn::WorkgroupSize
}

fn has_workgroups(entry: &EntryNode<'_>) -> bool {
    entry.model().is_some_and(ExecutionModel::has_workgroups)
}

/// The three components of a size. A replicated constant has one operand for all of them.
fn components(size: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    size.inputs().skip(1).map(|input| input.def()).cycle().take(3)
}

/// Whether the inputs' sizes are the same, however they are specialised.
fn are_same(one: Option<Node<'_>>, other: Option<Node<'_>>) -> bool {
    let value = |part: Node<'_>| {
        let spec_id = part.decoration(Decoration::SpecId).map(|decorated| decorated.value());
        (part.op(), part.word(word::Constant::VALUE), spec_id)
    };
    let is_plain = |part: Node<'_>| matches!(part.op(), Op::Constant | Op::SpecConstant);
    one == other
        || one.zip(other).is_some_and(|(one, other)| {
            components(one).all(is_plain) && components(one).map(value).eq(components(other).map(value))
        })
}

/// The opcode and the operands after the function of an execution mode that gives `size`.
fn as_mode(size: Node<'_>, version: Version) -> Option<(Op, Vec<u32>)> {
    let parts = components(size);
    let literals: Option<Vec<u32>> = parts.clone().map(|part| part.constant_bits()?.try_into().ok()).collect();
    let (op, mode, operands) = match literals {
        _ if size.op() == Op::SpecConstantOp || parts.clone().next().is_none() => return None,
        Some(literals) => (Op::ExecutionMode, ExecutionMode::LocalSize, literals),
        None if version < Version::V1_6 => return None,
        None => (Op::ExecutionModeId, ExecutionMode::LocalSizeId, parts.map(|part| part.id().0).collect()),
    };
    Some((op, [&[mode.0], &operands[..]].concat()))
}

fn sets_size(mode: &Node<'_>) -> bool {
    mode.section() == Some(Section::Modes)
        && matches!(
            ExecutionMode(mode.word(word::ExecutionMode::MODE)),
            ExecutionMode::LocalSize | ExecutionMode::LocalSizeId
        )
}

/// Turns the constants into execution modes of their own inputs' entry points, unless all of those have one size.
pub(super) fn separate_sizes(graph: &mut Graph, origins: &Origins<'_>, found: &mut Vec<Conflict>) -> Result<(), Error> {
    let mut inputs = vec![Workgroups::default(); origins.inputs.len()];
    for entry in EntryNode::all(graph).filter(has_workgroups) {
        inputs[origins.of(entry.node).input].entries.push(entry);
    }
    // The constants that lose their `WorkgroupSize` decoration.
    let mut demoted = Vec::new();
    for node in graph.section(Section::Globals) {
        if node.op().is_constant() && node.decorations().any(|decorated| is_size(&decorated)) {
            // Only an input's last such constant counts, and not even that if the input has no entry point to size.
            let input = &mut inputs[origins.of(node).input];
            let idle = if input.entries.is_empty() { Some(node) } else { input.size.replace(node) };
            demoted.extend(idle.map(Node::key));
        }
    }
    inputs.retain(|input| !input.entries.is_empty());
    let different = inputs.iter().find(|input| !are_same(input.size, inputs[0].size));

    let mut resized = HashSet::new();
    let mut old_modes: Vec<NodeKey> = Vec::new();
    let mut new_modes = Vec::new();
    for (input, size) in inputs.iter().filter_map(|input| Some((input, input.size?))) {
        let Some(different) = different else { continue };
        let Some((op, mode)) = as_mode(size, graph.header().version) else {
            let other = if are_same(input.size, inputs[0].size) { different } else { &inputs[0] }.entries[0];
            let (here, there) = (origins.of(size), origins.of(other.node));
            let name = Quoted(other.name());
            let message = format!("the specialisable `WorkgroupSize` of {here} would also apply to {name} of {there}");
            let conflict = here.conflict(&rules::WORKGROUP_SIZE, word::RESULT, message).about(other.name());
            found.push(conflict.against(there, other.name_word, "this has another size"));
            continue;
        };
        demoted.push(size.key());
        for function in input.entries.iter().map(|entry| entry.function()).filter(|it| resized.insert(it.key())) {
            old_modes.extend(function.users().filter(sets_size).map(Node::key));
            new_modes.push((op, [&[function.id().0], &mode[..]].concat()));
        }
    }
    graph.remove_all(old_modes)?;
    new_modes.iter().try_for_each(|(op, words)| graph.at_end_of(Section::Modes).raw(*op, words).map(drop))?;
    demoted.into_iter().try_for_each(|size| graph.undecorate(size, is_size))
}
