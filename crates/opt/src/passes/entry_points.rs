//! Keeps one entry point, or renames one.

use super::keys;
use super::unneeded::{eliminate_dead_functions, is_seen_outside, remove_unneeded};
use spirvkit_build::Problem;
use spirvkit_core::Section;
use spirvkit_core::grammar::{StorageClass, word};
use spirvkit_graph::{EntryNode, EntrySelector, Error, Graph, Node};

/// Removes the other entry points, with their execution modes, inputs and outputs, and then the functions that are
/// not called any more. [`eliminate_dead_code`](super::eliminate_dead_code) removes the resources that only they used.
///
/// # Errors
///
/// Unless exactly one entry point matches.
pub fn keep_entry_point(graph: &mut Graph, entry: &EntrySelector) -> Result<(), Error> {
    let kept = entry.find(graph)?;
    let others = EntryNode::all(graph).filter(|other| other.node != kept.node);
    let modes =
        graph.section(Section::Modes).filter(|mode| mode.input(word::ExecutionMode::ENTRY_POINT) != kept.function());
    let mut varyings = keys(others.clone().flat_map(EntryNode::interface).filter(|&variable| is_varying(variable)));
    varyings.sort_unstable();
    varyings.dedup();
    varyings.retain(|&variable| !is_seen_outside(graph.node(variable)));
    graph.remove_all(keys(others.map(|other| other.node).chain(modes)))?;
    eliminate_dead_functions(graph)?;
    remove_unneeded(graph, varyings)
}

fn is_varying(node: Node<'_>) -> bool {
    node.op().is_variable() && matches!(node.storage_class(), StorageClass::Input | StorageClass::Output)
}

/// Gives an entry point the name by which the host asks for it. The `OpName` of its function stays.
///
/// # Errors
///
/// Unless exactly one entry point matches, or if `name` holds a NUL, is too long or is taken in that stage.
pub fn rename_entry_point(graph: &mut Graph, entry: &EntrySelector, name: &str) -> Result<(), Error> {
    let entry @ EntryNode { node, name_word } = entry.find(graph)?;
    if name.contains('\0') {
        return Err(Problem::Nul.at(node.op()).into());
    }
    let has_name = |other: &EntryNode<'_>| (other.selectors(), other.name()) == (entry.selectors(), name.as_bytes());
    if let Some(other) = EntryNode::all(graph).filter(|other| other.node != node).find(has_name) {
        return Err(Error::NameTaken(EntrySelector::of(other)));
    }
    let mut text = vec![0u32; name.len() / 4 + 1];
    bytemuck::cast_slice_mut(&mut text)[..name.len()].copy_from_slice(name.as_bytes());
    let operands =
        [&node.words()[word::AFTER_OPCODE..name_word], &text, node.words_from(entry.interface_word())].concat();
    graph.set_words(node.key(), node.op(), &operands)
}
