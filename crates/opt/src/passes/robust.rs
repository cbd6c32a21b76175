//! Clamps every index of every access chain, so that no load or store leaves its variable.
//!
//! An index counts as signed: a negative one becomes 0, and one that is too large becomes the last. The length of a
//! run-time array comes from `OpArrayLength`.

use super::keys;
use super::support::{Chain, Typed, copy_decorations, describe, integer, typed};
use spirvkit_build::{Instructions, Shorthands, TypeId, ValueId};
use spirvkit_core::Section;
use spirvkit_core::grammar::{AddressingModel, Capability, Decoration, Op, word};
use spirvkit_graph::{Error, Graph, Node, NodeKey, View};

/// How many copies and empty chains are followed from a pointer to a run-time array to the struct that holds it.
const MOST_COPIES: usize = 64;

/// Keeps the indices into arrays, matrices and vectors in range, which meets Vulkan's `robustBufferAccess`. An empty
/// run-time array is accessed at index 0. The coordinates of images are not clamped.
///
/// # Errors
///
/// If the module can make pointers whose bounds are not known: it is a kernel, or has physical, variable or untyped
/// pointers, or indexes a run-time array of descriptors or a cooperative matrix.
pub fn clamp_indices(graph: &mut Graph) -> Result<(), Error> {
    let is_logical =
        |node: Node<'_>| matches!(node.view(), View::MemoryModel { addressing_model: AddressingModel::Logical, .. });
    let unbounded =
        [Capability::VariablePointersStorageBuffer, Capability::UntypedPointersKHR, Capability::RawAccessChainsNV];
    if !graph.has_capability(Capability::Shader) || !graph.section(Section::MemoryModel).all(is_logical) {
        return Err(Error::Unsuitable("only a shader with logical addressing can be made robust".into()));
    }
    if let Some(capability) = unbounded.into_iter().find(|&capability| graph.has_capability(capability)) {
        return Err(Error::Unsuitable(format!(
            "with the capability {capability}, the bounds of a pointer are not known"
        )));
    }
    for chain in keys(graph.nodes().filter(|&node| Chain::plain(node).is_some())) {
        let steps = Chain::plain(graph.node(chain)).into_iter().flat_map(Chain::steps);
        let steps: Vec<(NodeKey, usize)> = steps.map(|step| (step.composite.key(), step.word)).collect();
        for (level, (composite, word)) in steps.into_iter().enumerate() {
            let index = graph.node(chain).input(word).value();
            let ty = graph.node(composite);
            let clamped = match (ty.view(), ty.part_count()) {
                (View::TypeStruct { .. }, _) => continue,
                (_, Some(count)) => clamp_to_constant(graph, chain, index, count),
                (View::TypeArray { length, .. } | View::TypeVectorIdEXT { component_count: length, .. }, _) => {
                    clamp_to_value(graph, chain, index, length.id())
                }
                (View::TypeRuntimeArray { .. }, _) => {
                    let length = run_time_length(graph, chain, level)?;
                    clamp_to_value(graph, chain, index, length)
                }
                _ => return Err(Error::Unsuitable(format!("the length of an `{}` is not known", ty.op()))),
            };
            if graph.def(clamped).parent().is_some() {
                copy_decorations(graph, index, clamped, |decorated| decorated.kind == Decoration::NonUniform)?;
            }
            graph.set_input(chain, word, clamped)?;
        }
    }
    Ok(())
}

fn width_of(value: Node<'_>) -> u32 {
    if let View::TypeInt { width, .. } = value.ty().view() { width.clamp(1, u64::BITS) } else { u32::BITS }
}

fn largest_signed(width: u32) -> u64 {
    (1 << (width - 1)) - 1
}

fn clamp_to_constant(graph: &mut Graph, chain: NodeKey, index: ValueId, count: u32) -> ValueId {
    let node = graph.def(index);
    let (ty, width) = (node.ty().as_type(), width_of(node));
    let last = u64::from(count.saturating_sub(1)).min(largest_signed(width));
    match node.constant_bits() {
        Some(bits) if bits <= last => index,
        Some(bits) if bits > largest_signed(width) => integer(graph, ty, 0),
        Some(_) => integer(graph, ty, last),
        None => {
            let [first, last] = [0, last].map(|bound| integer(graph, ty, bound));
            graph.before(chain).glsl().s_clamp(ty, index, first, last)
        }
    }
}

fn clamp_to_value(graph: &mut Graph, chain: NodeKey, mut index: ValueId, mut length: ValueId) -> ValueId {
    if graph.def(index).constant_bits() == Some(0) {
        return index;
    }
    let (index_width, length_width) = (width_of(graph.def(index)), width_of(graph.def(length)));
    let width = index_width.max(length_width);
    let ty: TypeId = graph.type_int(width, 0);
    let [zero, one, largest] = [0, 1, largest_signed(width)].map(|value| integer(graph, ty, value));
    let mut cursor = graph.before(chain);
    if index_width < width {
        index = cursor.s_convert(ty, index);
    } else if length_width < width {
        length = cursor.u_convert(ty, length);
    }
    let at_least_one = cursor.glsl().u_max(ty, length, one);
    let last = cursor.i_sub(ty, at_least_one, one);
    let last = cursor.glsl().u_min(ty, last, largest);
    cursor.glsl().s_clamp(ty, index, zero, last)
}

/// Adds, before `chain`, the length of the run-time array that its index at `level` picks from.
fn run_time_length(graph: &mut Graph, chain: NodeKey, level: usize) -> Result<ValueId, Error> {
    // The chain whose indices end at the array, and how many of them do.
    let start = Chain::plain(graph.node(chain)).map(|chain| (chain, level));
    let mut earlier = std::iter::successors(start, |&(chain, _)| {
        let originals = std::iter::successors(Some(chain.base), |it| {
            (it.op() == Op::CopyObject).then(|| it.input(word::CopyObject::OPERAND))
        });
        let base = Chain::plain(originals.take(MOST_COPIES).last()?)?;
        Some((base, base.steps().count()))
    });
    let found = earlier.by_ref().take(MOST_COPIES).find(|&(_, count)| count > 0).and_then(|(holder, count)| {
        let step = holder.steps().nth(count - 1).filter(|step| step.composite.op() == Op::TypeStruct)?;
        Some((holder, count - 1, step.composite.as_type(), step.index.index_value()?))
    });
    let Some((holder, depth, structure, member)) = found else {
        let name = describe(graph.node(chain));
        return Err(Error::Unsuitable(format!("the length of the run-time array that {name} indexes is not known")));
    };
    let mut pointer = holder.base.value();
    let class = holder.base.storage().unwrap_or_default();
    let path = holder.indices();
    let id = holder.node.id();
    if depth > 0 {
        let ty = graph.type_pointer(class, structure);
        pointer = graph.before(chain).access_chain(ty, pointer, path[..depth].iter().copied().map(typed));
        copy_decorations(graph, id, pointer, |decorated| decorated.kind == Decoration::NonUniform)?;
    }
    let uint = graph.type_of::<u32>();
    Ok(graph.before(chain).array_length(uint, pointer, member))
}
