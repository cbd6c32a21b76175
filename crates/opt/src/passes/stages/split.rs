//! Scalar replacement of inputs and outputs: an array or a matrix becomes a variable for each scalar or vector in it.
//!
//! Every part keeps its location and its component. DXC asks for this when it packs several variables into one
//! location.

use crate::passes::keys;
use crate::passes::support::{Splitter, Splitting, Typed, first_obstacle, set_decoration, snapshot, variables_in};
use hashbrown::HashMap;
use spirvkit_core::grammar::{Decoration, Op, StorageClass};
use spirvkit_core::{Footprints, Id};
use spirvkit_graph::{Error, Graph, Node, View};
use std::collections::VecDeque;

/// Splits the arrays and matrices that have a location. The array over the vertices of a patch or a primitive stays.
/// So does a level that has a variable index or is passed to a function, and a variable that has an initialiser or that
/// transform feedback captures.
pub fn split_interface_variables(graph: &mut Graph) -> Result<(), Error> {
    let module = snapshot(graph)?;
    let footprints = Footprints::new(&module);
    // It has no value for a variable on which two entry points disagree.
    let mut is_per_vertex = HashMap::<Id, Option<bool>>::new();
    for entry in module.entry_points() {
        for variable in entry.interface(&module) {
            let verdict = Some(module.is_per_vertex(entry.model, variable));
            let known = is_per_vertex.entry(variable).or_insert(verdict);
            known.take_if(|known| Some(*known) != verdict);
        }
    }
    let how = |key| {
        Some((key, Splitting { is_per_vertex: (*is_per_vertex.get(&graph.node(key).id())?)?, keeps_unused: true }))
    };
    let variables = keys(variables_in(graph, &[StorageClass::Input, StorageClass::Output]));
    let mut pending: VecDeque<_> = variables.into_iter().filter_map(how).collect();

    let mut splitter = Splitter::new(graph);
    while let Some((variable, how)) = pending.pop_front() {
        let node = graph.node(variable);
        let Some(first) = node.decorated_with(Decoration::Location).filter(|_| can_split(node, how)) else { continue };
        let stride = footprints.of(module.ty(how.composite(node).part(0).id())).locations;
        for (index, part) in splitter.split(graph, variable, how)? {
            set_decoration(graph, part, Decoration::Location, first.saturating_add(index.saturating_mul(stride)))?;
            pending.push_back((part, how));
        }
    }
    splitter.finish(graph)
}

fn can_split(variable: Node<'_>, how: Splitting) -> bool {
    let composite = how.composite(variable);
    let Some(count) = composite.part_count() else { return false };
    let split_level = usize::from(how.is_per_vertex);
    let is_in_range = |level, index: Node<'_>| level < split_level || index.index_value().is_some_and(|it| it < count);
    matches!(composite.op(), Op::TypeArray | Op::TypeMatrix)
        && (!how.is_per_vertex || variable.pointee().op() == Op::TypeArray)
        && matches!(variable.view(), View::Variable { initializer: None, .. })
        && variable.decoration(Decoration::Offset).is_none()
        && first_obstacle(variable, split_level + 1, is_in_range).is_none()
}
