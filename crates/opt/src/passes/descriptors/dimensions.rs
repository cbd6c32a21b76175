//! Makes an array of arrays of descriptors one array, which is all that Vulkan allows.
//!
//! The elements keep their row-major order, so `a[i][j]` of `a[M][N]` becomes `a[i * N + j]`.

use super::{CLASSES, descriptors};
use crate::passes::keys;
use crate::passes::support::{
    Budget, Chain, Typed, copy_decorations, declare_before_use, deepen_accesses, describe, first_obstacle, set_indices,
    set_pointee,
};
use spirvkit_build::{Instructions, Shorthands, ValueId};
use spirvkit_core::grammar::{Decoration, Op, word};
use spirvkit_core::{Id, Module};
use spirvkit_graph::{Error, Graph, Node, NodeKey, View};

/// Gives each array of descriptors one dimension. It keeps its binding.
///
/// # Errors
///
/// If the length of such an array is a specialisation constant, or a part of it is passed to a function.
pub fn flatten_descriptor_arrays(graph: &mut Graph) -> Result<(), Error> {
    flatten_those(graph, |_| true)
}

/// As [`flatten_descriptor_arrays`], but leaves what it cannot flatten for the validator to judge.
pub(crate) fn flatten_where_possible(graph: &mut Graph) -> Result<(), Error> {
    flatten_those(graph, |variable| {
        lengths(variable).is_some_and(|lengths| first_obstacle(variable, lengths.len(), |_, _| true).is_none())
    })
}

pub(crate) fn has_nested_descriptor_arrays(module: &Module<'_>) -> bool {
    module.global_variables().any(|variable| {
        let pointer = module.type_of(variable.id(word::RESULT));
        let data = module.ty(pointer.element);
        data.is_array() && module.ty(data.element).is_array() && pointer.storage.is_some_and(|it| CLASSES.contains(&it))
    })
}

/// The length of each dimension, if they are constants whose product fits. A run-time array that is outermost has 1.
fn lengths(variable: Node<'_>) -> Option<Vec<u32>> {
    let arrays = variable.pointee().levels().take_while(|ty| ty.is_array());
    let length =
        |(level, ty): (usize, Node<'_>)| ty.part_count().or((level == 0 && ty.op() != Op::TypeArray).then_some(1));
    let lengths: Vec<u32> = arrays.enumerate().map(length).collect::<Option<_>>()?;
    lengths.iter().try_fold(1u32, |product, &length| product.checked_mul(length)).and(Some(lengths))
}

fn flatten_those(graph: &mut Graph, picks: impl Fn(Node<'_>) -> bool) -> Result<(), Error> {
    let is_nested = |variable: &Node<'_>| variable.pointee().is_array() && variable.pointee().part(0).is_array();
    let mut budget = Budget::new(graph);
    for variable in keys(descriptors(graph).filter(is_nested).filter(|&variable| picks(variable))) {
        let node = graph.node(variable);
        let lengths = lengths(node).ok_or_else(|| {
            Error::Unsuitable(format!("the number of descriptors in {} is not a 32-bit constant", describe(node)))
        })?;
        let id = node.id();
        let element = node.pointee().innermost().as_type();
        let is_sized = node.pointee().op() == Op::TypeArray;
        for chain in deepen_accesses(graph, variable, lengths.len(), &mut budget)? {
            let indices = Chain::plain(graph.node(chain)).map(Chain::indices).unwrap_or_default();
            let (outer, inner) = indices.split_at(lengths.len());
            let index = linear_index(graph, chain, outer, &lengths)?;
            set_indices(graph, chain, id, &[&[index.into()], inner].concat())?;
        }
        let flat = if is_sized {
            let length = graph.constant_of(lengths.iter().product::<u32>());
            graph.type_array(element, length)
        } else {
            graph.type_runtime_array(element)
        };
        set_pointee(graph, variable, flat)?;
    }
    declare_before_use(graph)
}

/// Computes the one index by Horner's rule, before `chain`.
fn linear_index(graph: &mut Graph, chain: NodeKey, indices: &[Id], lengths: &[u32]) -> Result<ValueId, Error> {
    let constant = indices
        .iter()
        .zip(lengths)
        .try_fold(0u32, |sum, (&index, &length)| sum.checked_mul(length)?.checked_add(graph.def(index).index_value()?));
    if let Some(constant) = constant {
        return Ok(graph.constant_of(constant));
    }
    let uint = graph.type_of::<u32>();
    let mut sum = as_word(graph, chain, indices[0]);
    for (&index, &length) in indices.iter().zip(lengths).skip(1) {
        let length = graph.constant_of(length);
        let index = as_word(graph, chain, index);
        let scaled = graph.before(chain).i_mul(uint, sum, length);
        sum = graph.before(chain).i_add(uint, scaled, index);
    }
    for &index in indices {
        copy_decorations(graph, index, sum, |decorated| decorated.kind == Decoration::NonUniform)?;
    }
    Ok(sum)
}

/// `index` with 32 bits. An access chain reads its indices as signed.
fn as_word(graph: &mut Graph, chain: NodeKey, index: Id) -> ValueId {
    let value = graph.def(index).value();
    if let View::TypeInt { width: 32, .. } = graph.def(index).ty().view() {
        return value;
    }
    let uint = graph.type_of::<u32>();
    graph.before(chain).s_convert(uint, value)
}
