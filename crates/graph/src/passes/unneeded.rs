//! Removes those of some candidates that nothing else needs.

use super::keys;
use super::strip::sets_with_instructions;
use crate::{Error, Graph, Node, NodeKey, Use};
use hashbrown::HashMap;
use spirvkit_build::Emit;
use spirvkit_core::grammar::ext::shader_debug_info;
use spirvkit_core::grammar::{BuiltIn, Decoration, ExtSet, LinkageType, Op};
use spirvkit_core::{Id, Section};

/// Removes the functions that no entry point or export reaches.
pub fn eliminate_dead_functions(graph: &mut Graph) -> Result<(), Error> {
    remove_unneeded(graph, keys(graph.functions().filter(|&function| !is_seen_outside(function))))
}

/// Removes the constants that nothing uses, specialisation constants included.
pub fn eliminate_dead_constants(graph: &mut Graph) -> Result<(), Error> {
    let constants = graph.section(Section::Globals).filter(|node| node.op().is_constant());
    remove_unneeded(graph, keys(constants.filter(|&constant| !is_seen_outside(constant))))
}

/// Whether a decoration gives `node` a meaning although nothing may use it.
pub(super) fn is_seen_outside(node: Node<'_>) -> bool {
    node.decorations().any(|decorated| match decorated.kind {
        Decoration::LinkageAttributes => decorated.parameters.words().last() != Some(&LinkageType::Import.0),
        Decoration::BuiltIn => BuiltIn(decorated.value()) == BuiltIn::WorkgroupSize,
        Decoration::ReferencedIndirectlyINTEL | Decoration::HostAccessINTEL => true,
        _ => false,
    })
}

/// Whether this is debug information naming a function or global variable, which it can do without.
pub(super) fn is_only_described(found: Use<'_>) -> bool {
    let is_debug_info = || found.user.extended().is_some_and(|(set, _)| set.is_debug_info());
    found.user.op().is_extended()
        && found.user.parent().is_none()
        && (found.def().op() == Op::Function || found.def().op().is_variable())
        && is_debug_info()
}

/// Removes each of `candidates` that is used only by others that go. None may hold another.
pub(super) fn remove_unneeded(graph: &mut Graph, mut candidates: Vec<NodeKey>) -> Result<(), Error> {
    let (mut owners, mut is_needed) = (graph.node_map::<NodeKey>(), graph.node_map::<bool>());
    for &candidate in &candidates {
        graph.node(candidate).subtree().for_each(|node| owners[node.key()] = candidate);
    }
    let is_outside = |found: Use<'_>| owners[found.user.key()] == NodeKey::NONE && !is_only_described(found);
    let is_used_outside = |&key: &NodeKey| graph.node(key).subtree().any(|node| node.uses().any(is_outside));
    let mut pending: Vec<NodeKey> = candidates.iter().copied().filter(is_used_outside).collect();
    is_needed[NodeKey::NONE] = true;
    pending.iter().for_each(|&key| is_needed[key] = true);
    while let Some(key) = pending.pop() {
        let used = graph.node(key).subtree().flat_map(Node::inputs).map(|input| owners[input.def().key()]);
        pending.extend(used.filter(|&owner| !std::mem::replace(&mut is_needed[owner], true)));
    }
    candidates.retain(|&key| !is_needed[key]);
    forget_in_debug_info(graph, |key| !is_needed[owners[key]])?;
    graph.remove_all(candidates)
}

/// Makes the debug information that stays say `DebugInfoNone` for each function or global variable that goes.
pub(super) fn forget_in_debug_info(graph: &mut Graph, goes: impl Fn(NodeKey) -> bool) -> Result<(), Error> {
    if sets_with_instructions(graph, ExtSet::is_debug_info).next().is_none() {
        return Ok(());
    }
    let stale = graph.outermost().filter(|node| node.op().is_extended() && !goes(node.key())).flat_map(Node::inputs);
    let stale = stale.filter(|&input| goes(input.def().key()) && is_only_described(input));
    let stale: Vec<(NodeKey, usize)> = stale.map(|input| (input.user.key(), input.word)).collect();
    let mut none_by_set = HashMap::<u32, Id>::new();
    for (user, word) in stale {
        let (void, set) = (graph.node(user).word(1), graph.node(user).word(3));
        if !none_by_set.contains_key(&set) {
            let none = graph.new_id();
            graph.before(user).raw(Op::ExtInst, &[void, none.get(), set, shader_debug_info::Op::DebugInfoNone.0])?;
            none_by_set.insert(set, none.into());
        }
        graph.set_input(user, word, none_by_set[&set])?;
    }
    Ok(())
}
