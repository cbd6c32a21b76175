//! Makes each entry point list exactly the variables that it uses.

use super::support::{Budget, Typed, snapshot};
use super::{Preserve, keys};
use hashbrown::HashSet;
use spirvkit_core::grammar::{Op, StorageClass, Version, word};
use spirvkit_core::{Id, Module};
use spirvkit_graph::{EntryNode, Error, Graph, Node};

/// Takes the variables that an entry point does not use off its list, unless the interface is preserved, and adds those
/// that are missing. The variables themselves stay. An output that goes may be one that the next stage expects.
pub fn remove_unused_interface_variables(graph: &mut Graph, preserve: Preserve) -> Result<(), Error> {
    list_variables(graph, |_| preserve.interface)
}

/// The same for legalisation. It has removed the unused variables that can go, so one that no entry point uses is there
/// for the host or for another stage, and stays listed.
pub(crate) fn complete_interfaces(graph: &mut Graph, preserve: Preserve) -> Result<(), Error> {
    list_variables(graph, |variable| {
        let is_varying = matches!(variable.storage(), Some(StorageClass::Input | StorageClass::Output));
        preserve.interface || is_varying && variable.users().all(|user| user.parent().is_none())
    })
}

/// Whether [`complete_interfaces`] could change anything once `module` is legalised.
pub(crate) fn may_have_wrong_interfaces(module: &Module<'_>) -> bool {
    let [entry] = module.entry_points() else { return !module.entry_points().is_empty() };
    let listed: HashSet<Id> = entry.interface(module).collect();
    let mut variables = module.global_variables().map(|variable| variable.id(word::RESULT));
    variables.any(|id| can_be_listed(module, id) != listed.contains(&id))
}

fn can_be_listed(module: &Module<'_>, variable: Id) -> bool {
    module.header().version >= Version::V1_4
        || matches!(module.type_of(variable).storage, Some(StorageClass::Input | StorageClass::Output))
}

fn list_variables(graph: &mut Graph, keeps_unused: impl Fn(Node<'_>) -> bool) -> Result<(), Error> {
    let module = snapshot(graph)?;
    let mut used = vec![Vec::new(); module.entry_points().len()];
    let mut budget = Budget::new(graph);
    let mut spent = Ok(());
    module.for_each_entry_variable(
        |variable| can_be_listed(&module, variable),
        |entry, variable| {
            spent = budget.spend(1);
            used[entry].extend(spent.is_ok().then_some(variable));
        },
    );
    spent?;
    let kept: HashSet<Id> =
        module.global_variables().map(|it| it.id(word::RESULT)).filter(|&id| keeps_unused(graph.def(id))).collect();
    let entries = keys(EntryNode::all(graph).map(|entry| entry.node).filter(|node| node.op() == Op::EntryPoint));
    for (key, used) in entries.into_iter().zip(used) {
        let Some(entry) = EntryNode::of(graph.node(key)) else { continue };
        let is_used: HashSet<&Id> = used.iter().collect();
        let stays = |id: &Id| is_used.contains(id) || kept.contains(id) && can_be_listed(&module, *id);
        let mut seen = HashSet::new();
        let variables = entry.interface().map(Node::id).filter(stays).chain(used.iter().copied());
        if let Some(words) = entry.with_interface(variables.filter(|&id| seen.insert(id)).map(|id| graph.def(id))) {
            graph.set_words(key, Op::EntryPoint, &words)?;
        }
    }
    Ok(())
}
