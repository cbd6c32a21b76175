//! Removes those of some candidates that nothing else needs.

use super::strip::sets_with_instructions;
use super::{Preserve, keys};
use hashbrown::HashMap;
use spirvkit_build::Emit;
use spirvkit_core::grammar::ext::shader_debug_info;
use spirvkit_core::grammar::{BuiltIn, Decoration, ExtSet, LinkageType, Op, word};
use spirvkit_core::{Id, Section};
use spirvkit_graph::{Error, Graph, Node, NodeKey, Use};

/// Removes the functions that no entry point or export reaches.
pub(super) fn eliminate_dead_functions(graph: &mut Graph) -> Result<(), Error> {
    remove_unneeded(graph, keys(graph.functions().filter(|&function| !is_seen_outside(function))))
}

/// Removes the global variables that nothing uses, lists or exports.
pub fn eliminate_dead_variables(graph: &mut Graph, preserve: Preserve) -> Result<(), Error> {
    let has_binding = |node: Node<'_>| {
        [Decoration::DescriptorSet, Decoration::Binding].iter().any(|&kind| node.decoration(kind).is_some())
    };
    let variables = graph.section(Section::Globals).filter(|node| node.op().is_variable());
    remove_unneeded(
        graph,
        keys(variables.filter(|&node| !(is_seen_outside(node) || preserve.bindings && has_binding(node)))),
    )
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

/// Removes each of `candidates` that is used only by others that go, or from inside them.
pub(super) fn remove_unneeded(graph: &mut Graph, mut candidates: Vec<NodeKey>) -> Result<(), Error> {
    let mut goes = graph.node_map::<bool>();
    candidates.iter().for_each(|&candidate| goes[candidate] = true);
    // Each pair is a candidate and another that it uses.
    let (mut needed, mut needs) = (Vec::new(), Vec::new());
    for &candidate in &candidates {
        for found in graph.node(candidate).uses().filter(|&found| !is_only_described(found)) {
            let Some(user) = found.user.ancestors().find(|holder| goes[holder.key()]) else {
                needed.push(candidate);
                break;
            };
            needs.push((user.key(), candidate));
        }
    }
    needs.sort_unstable();
    while let Some(key) = needed.pop() {
        if std::mem::take(&mut goes[key]) {
            let own = needs[needs.partition_point(|need| need.0 < key)..].iter().take_while(|need| need.0 == key);
            needed.extend(own.map(|need| need.1));
        }
    }
    candidates.retain(|&key| goes[key]);
    forget_in_debug_info(graph, |key| goes[key])?;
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
        let void = graph.node(user).word(word::RESULT_TYPE);
        let set = graph.node(user).word(word::ExtInst::SET);
        if !none_by_set.contains_key(&set) {
            let none = graph.new_id();
            graph.before(user).raw(Op::ExtInst, &[void, none.get(), set, shader_debug_info::Op::DebugInfoNone.0])?;
            none_by_set.insert(set, none.into());
        }
        graph.set_input(user, word, none_by_set[&set])?;
    }
    Ok(())
}
