//! Scalar replacement of descriptors: an array or a struct of resources becomes a variable for each.
//!
//! The resources are counted in the order of their declaration, and each gets the binding of the whole plus its number.

use super::{descriptors, is_buffer};
use crate::passes::support::{Splitter, Splitting, Typed, describe, set_decoration, types_holding};
use crate::passes::unneeded::remove_unneeded;
use crate::passes::{Preserve, keys};
use spirvkit_core::grammar::{Decoration, Op};
use spirvkit_core::{IdMap, Section};
use spirvkit_graph::{Error, Graph, Node};
use std::collections::VecDeque;

/// Which descriptors [`split_descriptors`] splits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorLevels {
    /// Arrays of a constant length.
    Arrays,
    /// Structs of resources, and arrays of such structs.
    Structs,
    /// Both.
    All,
}

impl DescriptorLevels {
    fn splits(self, ty: Node<'_>) -> bool {
        let is_array = ty.op() == Op::TypeArray;
        let has_struct = ty.innermost().op() == Op::TypeStruct && !is_buffer(ty.innermost());
        ty.part_count().is_some() && (is_array && self != Self::Structs || has_struct && self != Self::Arrays)
    }
}

/// Gives each element or member of a descriptor a variable and a binding of its own. The bindings that follow that of
/// the whole must be free. A part that nothing uses gets no variable, unless bindings are preserved.
///
/// # Errors
///
/// If such a descriptor has an index that is not a constant, or is passed to a function. Legalisation, and then
/// [`switch_on_descriptor_indices`](super::switch_on_descriptor_indices), remove both.
pub fn split_descriptors(graph: &mut Graph, levels: DescriptorLevels, preserve: Preserve) -> Result<(), Error> {
    let counts = binding_counts(graph);
    let mut splitter = Splitter::new(graph);
    let mut pending = VecDeque::from(keys(descriptors(graph)));
    while let Some(variable) = pending.pop_front() {
        let node = graph.node(variable);
        if !levels.splits(node.pointee()) {
            continue;
        }
        let first = u64::from(node.decorated_with(Decoration::Binding).unwrap_or(0));
        if first.saturating_add(counts[node.pointee().id()]) > 1 << u32::BITS {
            return Err(Error::Unsuitable(format!("the bindings of {} would not fit in 32 bits", describe(node))));
        }
        let is_struct = node.pointee().op() == Op::TypeStruct;
        let sizes: Vec<u64> = node.pointee().inputs().map(|part| counts[part.def().id()]).collect();
        let how = Splitting { is_per_vertex: false, keeps_unused: preserve.bindings };
        for (index, part) in splitter.split(graph, variable, how)? {
            let before = if is_struct { sizes[..index as usize].iter().sum() } else { sizes[0] * u64::from(index) };
            set_decoration(graph, part, Decoration::Binding, (first + before) as u32)?;
            pending.push_back(part);
        }
    }
    splitter.finish(graph)?;
    // Vulkan does not allow even the type of a struct of resources.
    let resources = types_holding(graph, |ty| {
        matches!(ty.op(), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage | Op::TypeAccelerationStructureKHR)
    });
    let groups = types_holding(graph, |ty| ty.op() == Op::TypeStruct && resources.contains(&ty.id()));
    remove_unneeded(graph, keys(graph.section(Section::Globals).filter(|ty| groups.contains(&ty.id()))))
}

/// How many bindings each type takes once it is split. A type that is used before its definition counts as too many.
fn binding_counts(graph: &Graph) -> IdMap<u64> {
    let mut counts = graph.id_map::<u64>();
    let types = || graph.section(Section::Globals).filter(|node| node.op().is_type());
    types().for_each(|ty| counts[ty.id()] = u64::MAX);
    for ty in types() {
        counts[ty.id()] = match (ty.op(), ty.part_count()) {
            (Op::TypeArray, Some(length)) => counts[ty.part(0).id()].saturating_mul(length.into()),
            (Op::TypeStruct, _) if !is_buffer(ty) => {
                ty.inputs().map(|member| counts[member.def().id()]).fold(0, u64::saturating_add)
            }
            _ => 1,
        };
    }
    counts
}
