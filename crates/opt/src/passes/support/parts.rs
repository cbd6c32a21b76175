//! Scalar replacement of a global variable: one level of it becomes a variable for each part.

use super::{
    Budget, Chain, Typed, annotated_size, copy_decorations, deepen_accesses, describe, replace_variables, set_indices,
};
use crate::ir::size_with_operands;
use hashbrown::HashMap;
use spirvkit_build::{Instructions, Shorthands};
use spirvkit_core::Id;
use spirvkit_core::grammar::{Decoration, Op};
use spirvkit_graph::{Error, Graph, Node, NodeKey, View};
use std::collections::BTreeMap;

/// How one variable is split.
#[derive(Clone, Copy)]
pub(crate) struct Splitting {
    /// Whether its outermost array has an element for each vertex. That level stays, and the next is split.
    pub is_per_vertex: bool,
    /// Whether a part that nothing uses gets a variable too.
    pub keeps_unused: bool,
}

impl Splitting {
    /// The type whose parts `variable` is split into.
    pub(crate) fn composite(self, variable: Node<'_>) -> Node<'_> {
        if self.is_per_vertex { variable.pointee().part(0) } else { variable.pointee() }
    }
}

/// Splits variables, and at the end removes them all at once.
pub(crate) struct Splitter {
    parts: HashMap<Id, Vec<Id>>,
    budget: Budget,
}

impl Splitter {
    pub(crate) fn new(graph: &Graph) -> Self {
        Self { parts: HashMap::new(), budget: Budget::new(graph) }
    }

    /// Returns the new variables by their indices. Each has the decorations of `variable` and those of its member.
    pub(crate) fn split(
        &mut self,
        graph: &mut Graph,
        variable: NodeKey,
        how: Splitting,
    ) -> Result<BTreeMap<u32, NodeKey>, Error> {
        let level = usize::from(how.is_per_vertex);
        let count = how.composite(graph.node(variable)).part_count().unwrap_or(0);
        let mut chains = BTreeMap::<u32, Vec<NodeKey>>::new();
        if how.keeps_unused {
            self.budget.spend(count as usize)?;
            chains.extend((0..count).map(|index| (index, Vec::new())));
        }
        for chain in deepen_accesses(graph, variable, level + 1, &mut self.budget)? {
            let step = Chain::plain(graph.node(chain)).and_then(|chain| chain.steps().nth(level));
            let index = step.and_then(|step| step.index.index_value()).filter(|&index| index < count);
            let refusal = || {
                let name = describe(graph.node(variable));
                Error::Unsuitable(format!(
                    "{name} cannot be split, since an index into it is not a constant below {count}"
                ))
            };
            chains.entry(index.ok_or_else(refusal)?).or_default().push(chain);
        }
        // Each part copies the variable's annotations, and looks through those of the composite for its own.
        let searched = how.composite(graph.node(variable)).annotations().count();
        let cost = annotated_size(graph.node(variable)) + size_with_operands(searched);
        let mut parts = BTreeMap::new();
        for (index, chains) in chains {
            self.budget.spend(cost)?;
            let part = declare_part(graph, variable, how, index)?;
            chains.into_iter().try_for_each(|chain| move_chain(graph, chain, part, level))?;
            parts.insert(index, graph.def(part).key());
        }
        self.parts.insert(graph.node(variable).id(), parts.values().map(|&key| graph.node(key).id()).collect());
        Ok(parts)
    }

    pub(crate) fn finish(self, graph: &mut Graph) -> Result<(), Error> {
        replace_variables(graph, &self.parts)
    }
}

fn declare_part(graph: &mut Graph, variable: NodeKey, how: Splitting, index: u32) -> Result<Id, Error> {
    let node = graph.node(variable);
    let composite = how.composite(node);
    let name = node.name().map(String::from_utf8_lossy).map(|name| match composite.member_name(index) {
        Some(member) => format!("{name}.{}", String::from_utf8_lossy(member)),
        None if composite.op() == Op::TypeStruct => format!("{name}.{index}"),
        None => format!("{name}[{index}]"),
    });
    let (whole, class) = (node.id(), node.storage_class());
    let (composite, mut ty) = (composite.id(), composite.part(index).as_type());
    if let View::TypeArray { length, .. } = node.pointee().view()
        && how.is_per_vertex
    {
        let vertices = length.id();
        ty = graph.type_array(ty, vertices);
    }
    let part = graph.variable_of(ty, class);
    name.iter().for_each(|name| graph.name(part, name));
    // A counter belongs to one buffer, and cannot be shared out.
    copy_decorations(graph, whole, part, |decorated| decorated.kind != Decoration::CounterBuffer)?;
    copy_decorations(graph, composite, part, |decorated| decorated.member == Some(index))?;
    Ok(part.into())
}

/// Makes `chain` start from `part`, without the index at `level` that picked it.
fn move_chain(graph: &mut Graph, chain: NodeKey, part: Id, level: usize) -> Result<(), Error> {
    let node = graph.node(chain);
    let mut indices = Chain::plain(node).map(Chain::indices).unwrap_or_default();
    indices.remove(level);
    if indices.is_empty() && node.ty() == graph.def(part).ty() {
        graph.replace_uses(node.id(), part);
        graph.remove(chain)
    } else {
        set_indices(graph, chain, part, &indices)
    }
}
