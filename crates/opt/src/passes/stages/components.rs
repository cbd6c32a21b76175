//! Removes the outputs that nothing uses, and the unused members and elements at the end of an input or an output.
//!
//! Only the end is cut, so that what stays keeps its locations and its indices.

use super::{is_before_rasteriser, only_stage};
use crate::passes::support::{
    Budget, Chain, Typed, annotated_size, copy_decorations, declare_before_use, is_descriptive, replace_variables,
    set_pointee, snapshot, variables_in,
};
use crate::passes::{Preserve, flatten_decorations, keys};
use spirvkit_build::{Instructions, Shorthands, TypeId};
use spirvkit_core::grammar::{ExecutionModel, Op, StorageClass, word};
use spirvkit_core::{Id, Section};
use spirvkit_graph::{Error, Graph, Node, View};

/// Which variables [`eliminate_dead_components`] shortens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Components {
    /// The inputs of a vertex shader, which no other stage has to match.
    VertexInputs,
    /// The inputs of any stage. The outputs of the stage before must then be shortened too.
    Inputs,
    /// The outputs. The inputs of the next stage must have been shortened already.
    Outputs,
}

/// Cuts the members that nothing uses off the end of each struct, and likewise the elements of the arrays that a
/// vertex shader reads and a fragment shader writes. It leaves a module alone unless its entry points are of one vertex,
/// tessellation, geometry or fragment stage.
///
/// # Errors
///
/// If the shortened copies of the types would make the module grow past the limit.
pub fn eliminate_dead_components(graph: &mut Graph, which: Components) -> Result<(), Error> {
    let module = snapshot(graph)?;
    let is_wanted = |&stage: &ExecutionModel| match which {
        Components::VertexInputs => stage == ExecutionModel::Vertex,
        _ => is_before_rasteriser(stage) || stage == ExecutionModel::Fragment,
    };
    let Some(stage) = only_stage(&module).filter(is_wanted) else { return Ok(()) };
    let (class, outermost_stage) = match which {
        Components::Outputs => (StorageClass::Output, ExecutionModel::Fragment),
        _ => (StorageClass::Input, ExecutionModel::Vertex),
    };
    flatten_decorations(graph)?;
    let mut budget = Budget::new(graph);
    for variable in keys(variables_in(graph, &[class])) {
        let node = graph.node(variable);
        let vertices = match node.pointee().view() {
            View::TypeArray { length, .. } if module.is_per_vertex(stage, node.id()) => Some(length.id()),
            _ => None,
        };
        let ty = if vertices.is_some() { node.pointee().part(0) } else { node.pointee() };
        // Between two stages, only one might index an array by constants, and they would no longer match.
        let can_shorten = ty.op() == Op::TypeStruct || ty.op() == Op::TypeArray && stage == outermost_stage;
        let count = parts_used(node, usize::from(vertices.is_some()));
        let Some(count) = count.filter(|&count| can_shorten && Some(count) < ty.part_count()) else { continue };
        budget.spend(annotated_size(ty))?;
        let shortened = shortened(graph, ty.id(), count)?;
        let whole = vertices.map_or(shortened, |vertices| graph.type_array(shortened, vertices));
        set_pointee(graph, variable, whole)?;
    }
    declare_before_use(graph)
}

/// One more than the highest index at `level` into `variable`, if every use is an access chain with a constant there.
fn parts_used(variable: Node<'_>, level: usize) -> Option<u32> {
    if let View::Variable { initializer: Some(_), .. } = variable.view() {
        return None;
    }
    variable.uses().filter(|&found| !is_descriptive(found)).try_fold(1, |count: u32, found| {
        let index = Chain::plain(found.user)?.steps().nth(level)?.index.index_value()?;
        Some(count.max(index.checked_add(1)?))
    })
}

/// A type like the array or struct `ty`, with its first `count` parts.
fn shortened(graph: &mut Graph, ty: Id, count: u32) -> Result<TypeId, Error> {
    let node = graph.def(ty);
    if node.is_array() {
        let element = node.part(0).as_type();
        let length = graph.constant_of(count);
        return Ok(graph.type_array(element, length));
    }
    let members: Vec<TypeId> = (0..count).map(|index| node.part(index).as_type()).collect();
    let is_kept = |annotation: &Node<'_>| match annotation.op() {
        Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
            annotation.word(word::MemberDecorate::MEMBER) < count
        }
        op => op == Op::Name,
    };
    let annotations = keys(node.annotations().map(|found| found.user).filter(is_kept));
    let copy = graph.distinct().type_struct(members);
    copy_decorations(graph, ty, copy, |decorated| decorated.member.is_none())?;
    for annotation in annotations {
        let node = graph.node(annotation);
        let section = if node.op().is_debug() { Section::Names } else { Section::Annotations };
        let op = node.op();
        let words = [&[copy.get()], node.words_from(word::Decorate::TARGET + 1)].concat();
        graph.at_end_of(section).raw(op, &words)?;
    }
    Ok(copy)
}

/// Removes the outputs that no code uses and that have no initialiser, unless the interface is preserved. The next
/// stage must not have inputs for them.
pub fn eliminate_dead_outputs(graph: &mut Graph, preserve: Preserve) -> Result<(), Error> {
    let is_dead = |output: &Node<'_>| {
        matches!(output.view(), View::Variable { initializer: None, .. }) && output.uses().all(is_descriptive)
    };
    let dead = variables_in(graph, &[StorageClass::Output]).filter(|output| !preserve.interface && is_dead(output));
    let without_successors = dead.map(|output| (output.id(), Vec::new())).collect();
    replace_variables(graph, &without_successors)
}
