//! Moves a module from the GLSL450 memory model to Vulkan's, by the mapping that GL_KHR_memory_scope_semantics gives.
//!
//! | In GLSL450 | In Vulkan's model |
//! |---|---|
//! | An access to `Coherent` memory | It is non-private, and makes its data available or visible to the queue family |
//! | An access to `Workgroup` memory | The same, for the workgroup |
//! | An access to `Volatile` memory | A flag on the access, or on the semantics of an atomic |
//! | The scope `Device` | `QueueFamily` |
//! | `SequentiallyConsistent` | The strongest order that the instruction can have |
//! | A control barrier of a tessellation control shader | It orders `Output` memory too |

mod qualifiers;

use super::support::{Typed, add_extension, expand_copy, integer, snapshot};
use super::{flatten_decorations, keys};
use qualifiers::{Qualified, Qualifiers};
use spirvkit_build::{Instructions, Shorthands, ValueId};
use spirvkit_core::Section;
use spirvkit_core::grammar::ext::glsl;
use spirvkit_core::grammar::{
    Capability, ExecutionModel, ExtSet, Extension, ImageOperands, MemoryAccess, MemoryModel, MemorySemantics, Op,
    OperandKind, Scope, StorageClass, Table, Version, word,
};
use spirvkit_graph::{Error, Graph, Node, NodeDecoration, NodeKey, View};

/// Gives a module with the GLSL450 memory model the Vulkan memory model, and leaves any other alone. That model needs
/// SPIR-V 1.3, so an earlier version is raised.
///
/// # Errors
///
/// If a qualifier applies to an access that has no way to state it.
pub fn upgrade_memory_model(graph: &mut Graph) -> Result<(), Error> {
    let Some(declaration) = graph.section(Section::MemoryModel).next() else { return Ok(()) };
    let View::MemoryModel { addressing_model, memory_model: MemoryModel::GLSL450 } = declaration.view() else {
        return Ok(());
    };
    let declaration = declaration.key();
    graph.replace(declaration).memory_model(addressing_model, MemoryModel::Vulkan);
    graph.capability(Capability::VulkanMemoryModel);
    graph.set_version(graph.header().version.max(Version::V1_3));
    if graph.header().version < Version::V1_5 {
        add_extension(graph, Extension::SPV_KHR_vulkan_memory_model);
    }
    flatten_decorations(graph)?;
    order_outputs_at_barriers(graph)?;

    let qualified = Qualified::of(graph);
    let code = |graph: &Graph| keys(graph.functions().flat_map(Node::subtree));
    code(graph).into_iter().try_for_each(|key| make_accesses_explicit(graph, key, &qualified))?;
    for key in code(graph) {
        upgrade_access(graph, key, &qualified)?;
        upgrade_scopes_and_semantics(graph, key, &qualified)?;
    }
    let decorations = graph.section(Section::Annotations).filter_map(NodeDecoration::stated_by);
    graph.remove_all(keys(decorations.filter(|it| Qualifiers::stated_by(it).any()).map(|it| it.node)))
}

/// What an access through a pointer or to an image must state: its scope if it is coherent, and whether it is volatile.
fn demands(operand: Node<'_>, qualified: &Qualified) -> (Option<Scope>, bool) {
    use StorageClass as S;
    let Qualifiers { is_coherent, is_volatile } = qualified.of_access(operand);
    match operand.storage() {
        Some(S::Workgroup) => (Some(Scope::Workgroup), is_volatile),
        // In GLSL, volatile memory is coherent too.
        None | Some(S::Uniform | S::StorageBuffer | S::PhysicalStorageBuffer | S::Image) => {
            ((is_coherent || is_volatile).then_some(Scope::QueueFamily), is_volatile)
        }
        // Loading an image's handle does not touch its texels.
        Some(S::UniformConstant) => (None, false),
        Some(_) => (None, is_volatile && !matches!(operand.pointee().op(), Op::TypeImage | Op::TypeSampledImage)),
    }
}

/// Where a copy, `Modf` or `Frexp` touches memory that needs flags, makes it do so by a plain load or store.
fn make_accesses_explicit(graph: &mut Graph, key: NodeKey, qualified: &Qualified) -> Result<(), Error> {
    let needs_flags = |pointer: Node<'_>| demands(pointer, qualified) != (None, false);
    let node = graph.node(key);
    match node.view() {
        View::CopyMemory { target, source, .. } if needs_flags(*target) || needs_flags(*source) => {
            return expand_copy(graph, key);
        }
        View::CopyMemorySized { target, source, .. } if needs_flags(*target) || needs_flags(*source) => {
            return Err(Error::Unsuitable("an `OpCopyMemorySized` touches coherent or volatile memory".into()));
        }
        _ => {}
    }
    let Some((ExtSet::Glsl, number)) = node.extended() else { return Ok(()) };
    let operand = node.input(word::ExtInst::OPERANDS);
    let pointer = node.input(word::ExtInst::OPERANDS + 1);
    if !matches!(glsl::Op(number), glsl::Op::Modf | glsl::Op::Frexp) || !needs_flags(pointer) {
        return Ok(());
    }
    let (first, second) = (node.ty().as_type(), pointer.pointee().as_type());
    let (operand, pointer) = (operand.value(), pointer.value());
    let pair_type = graph.type_struct([first, second]);
    let mut cursor = graph.before(key);
    let pair = match glsl::Op(number) {
        glsl::Op::Modf => cursor.glsl().modf_struct(pair_type, operand),
        _ => cursor.glsl().frexp_struct(pair_type, operand),
    };
    let stored = cursor.composite_extract(second, pair, [1]);
    cursor.store(pointer, stored, None);
    graph.replace(key).composite_extract(first, pair, [0]);
    Ok(())
}

/// The bits that a mask of memory operands or of image operands has for these purposes.
struct Flags {
    kind: OperandKind,
    available: u32,
    visible: u32,
    non_private: u32,
    volatile: u32,
}

const POINTER: Flags = Flags {
    kind: OperandKind::MemoryAccess,
    available: MemoryAccess::MakePointerAvailable.0,
    visible: MemoryAccess::MakePointerVisible.0,
    non_private: MemoryAccess::NonPrivatePointer.0,
    volatile: MemoryAccess::Volatile.0,
};

const TEXEL: Flags = Flags {
    kind: OperandKind::ImageOperands,
    available: ImageOperands::MakeTexelAvailable.0,
    visible: ImageOperands::MakeTexelVisible.0,
    non_private: ImageOperands::NonPrivateTexel.0,
    volatile: ImageOperands::VolatileTexel.0,
};

/// The pointer or the image that `access` reads or writes, which is its first operand.
fn accessed(access: Node<'_>) -> Node<'_> {
    access.input(if access.result_type().is_some() { word::FIRST_OPERAND } else { word::AFTER_OPCODE })
}

fn upgrade_access(graph: &mut Graph, key: NodeKey, qualified: &Qualified) -> Result<(), Error> {
    let node = graph.node(key);
    let op = node.op();
    // A cooperative matrix has an optional stride before its mask.
    let (flags, mask_word) = match op {
        Op::Store => (POINTER, word::Store::MEMORY_ACCESS),
        Op::Load => (POINTER, word::Load::MEMORY_ACCESS),
        Op::CooperativeMatrixStoreKHR => (POINTER, word::CooperativeMatrixStoreKHR::MEMORY_OPERAND),
        Op::CooperativeMatrixStoreNV => (POINTER, word::CooperativeMatrixStoreNV::MEMORY_ACCESS),
        Op::CooperativeMatrixLoadKHR => (POINTER, word::CooperativeMatrixLoadKHR::MEMORY_OPERAND),
        Op::CooperativeMatrixLoadNV => (POINTER, word::CooperativeMatrixLoadNV::MEMORY_ACCESS),
        Op::ImageWrite => (TEXEL, word::ImageWrite::IMAGE_OPERANDS),
        Op::ImageRead => (TEXEL, word::ImageRead::IMAGE_OPERANDS),
        Op::ImageSparseRead => (TEXEL, word::ImageSparseRead::IMAGE_OPERANDS),
        _ => return Ok(()),
    };
    let is_read = node.result_type().is_some();
    let (scope, is_volatile) = demands(accessed(node), qualified);
    if scope.is_none() && !is_volatile {
        return Ok(());
    }
    let mut words = node.words().to_vec();
    if words.len() < mask_word {
        return Err(Error::Unsuitable(format!("an `{op}` on coherent or volatile memory has no stride")));
    }
    words.resize(words.len().max(mask_word + 1), 0);
    let mask = words[mask_word];
    let bit = if is_read { flags.visible } else { flags.available };
    if let Some(scope) = scope.filter(|_| mask & bit == 0) {
        // The parameters of a mask are in the order of its bits.
        let earlier = Table::of_kind(flags.kind).entries().iter().filter(|entry| entry.value() & mask & (bit - 1) != 0);
        let position = mask_word + 1 + earlier.map(|entry| entry.operands().len()).sum::<usize>();
        words.insert(position, graph.constant_of(scope.0).get());
        words[mask_word] |= bit | flags.non_private;
    }
    words[mask_word] |= if is_volatile { flags.volatile } else { 0 };
    graph.set_words(key, op, &words[word::AFTER_OPCODE..])
}

fn upgrade_scopes_and_semantics(graph: &mut Graph, key: NodeKey, qualified: &Qualified) -> Result<(), Error> {
    use MemorySemantics as Semantics;
    let node = graph.node(key);
    let op = node.op();
    if !op.is_atomic() && !matches!(op, Op::ControlBarrier | Op::MemoryBarrier) {
        return Ok(());
    }
    let pointer = accessed(node);
    let volatile = if op.is_atomic() && qualified.of_access(pointer).is_volatile { Semantics::Volatile.0 } else { 0 };
    let mut changes = Vec::new();
    let mut semantics_seen = 0;
    for operand in node.operands() {
        let Some(old) = node.input(operand.word).index_value() else { continue };
        let new = match operand.spec.kind {
            OperandKind::IdScope if old == Scope::Device.0 => Scope::QueueFamily.0,
            OperandKind::IdMemorySemantics => {
                semantics_seen += 1;
                // The second semantics of a comparison are for when it fails, and then it only reads.
                let strongest = match op {
                    _ if !Semantics(old).contains(Semantics::SequentiallyConsistent) => Semantics(0),
                    _ if op == Op::AtomicLoad || semantics_seen == 2 => Semantics::Acquire,
                    Op::AtomicStore => Semantics::Release,
                    _ => Semantics::AcquireRelease,
                };
                old & !Semantics::SequentiallyConsistent.0 | strongest.0 | volatile
            }
            _ => old,
        };
        changes.extend((new != old).then_some((operand.word, new)));
    }
    changes.into_iter().try_for_each(|(word, value)| set_constant(graph, key, word, value))
}

/// Replaces the integer constant at `word` of an instruction with another of the same type.
fn set_constant(graph: &mut Graph, key: NodeKey, word: usize, value: u32) -> Result<(), Error> {
    let ty = graph.node(key).input(word).ty().as_type();
    let constant: ValueId = integer(graph, ty, value.into());
    graph.set_input(key, word, constant)
}

fn order_outputs_at_barriers(graph: &mut Graph) -> Result<(), Error> {
    use MemorySemantics as Semantics;
    let module = snapshot(graph)?;
    let entries = module.entry_points().iter().filter(|entry| entry.model == ExecutionModel::TessellationControl);
    let reach = module.reach(entries.map(|entry| (0, entry.function)));
    let code = reach.functions().iter().flat_map(|&index| graph.def(module.functions()[index].id).subtree());
    for barrier in keys(code.filter(|node| node.op() == Op::ControlBarrier)) {
        let Some(old) = graph.node(barrier).input(word::ControlBarrier::SEMANTICS).index_value() else { continue };
        let orders = Semantics::Acquire.union(Semantics::Release).union(Semantics::SequentiallyConsistent);
        let new = old & !orders.0 | Semantics::AcquireRelease.0 | Semantics::OutputMemory.0;
        set_constant(graph, barrier, word::ControlBarrier::SEMANTICS, new)?;
        let scope = graph.node(barrier).input(word::ControlBarrier::MEMORY).index_value().map(Scope);
        if matches!(scope, Some(Scope::Invocation | Scope::Subgroup)) {
            set_constant(graph, barrier, word::ControlBarrier::MEMORY, Scope::Workgroup.0)?;
        }
    }
    Ok(())
}
