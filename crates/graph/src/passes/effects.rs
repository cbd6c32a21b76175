//! What is known of the effects of instructions. Anything that is not listed here may do anything.

use crate::generated::view::only_computes;
use crate::{Decorated, Graph, Node, NodeMap, Use};
use spirvkit_core::Section;
use spirvkit_core::grammar::ext::glsl;
use spirvkit_core::grammar::{Capability, Decoration, ExtSet, ImageOperands, MemoryAccess, Op, StorageClass};

pub(super) struct Effects {
    /// By import.
    sets: NodeMap<Option<ExtSet>>,
    /// Whether any variable or member is decorated `Volatile`. All reads are then kept.
    has_volatile: bool,
    /// The variables that only the module's own instructions can read, and the stores into them.
    is_private: NodeMap<bool>,
}

impl Effects {
    pub(super) fn new(graph: &Graph) -> Self {
        let mut sets = graph.node_map();
        graph.section(Section::Imports).for_each(|set| sets[set.key()] = set.imported_set());
        let mut decorations = graph.section(Section::Annotations).filter_map(Decorated::stated_by);
        let has_volatile = decorations.any(|decorated| decorated.kind == Decoration::Volatile);
        // Workgroup blocks alias one another.
        let has_blocks = graph.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR);
        let mut is_private = graph.node_map();
        let locals = graph.functions().filter_map(|function| function.blocks().next()).flat_map(Node::children);
        for variable in graph.section(Section::Globals).chain(locals).filter(|node| node.op().is_variable()) {
            let is_hidden = match variable.storage_class() {
                StorageClass::Function | StorageClass::Private => true,
                class => class == StorageClass::Workgroup && !has_blocks,
            };
            if is_hidden && !has_volatile && variable.linkage().is_none() {
                is_private[variable.key()] = true;
                for_each_store(variable, |store| is_private[store.key()] = true);
            }
        }
        Self { sets, has_volatile, is_private }
    }

    fn set_of(&self, node: Node<'_>) -> Option<ExtSet> {
        if node.op().is_extended() { self.sets[node.input(3).key()] } else { None }
    }

    /// Whether `node` only says where in the source program something comes from.
    pub(super) fn is_debug_info(&self, node: Node<'_>) -> bool {
        matches!(node.op(), Op::Line | Op::NoLine) || self.set_of(node).is_some_and(ExtSet::is_debug_info)
    }

    pub(super) fn is_private(&self, variable_or_store: Node<'_>) -> bool {
        self.is_private[variable_or_store.key()]
    }

    /// Whether `node` matters only if its result is used or, for a store, if its variable is read.
    pub(super) fn is_removable(&self, node: Node<'_>) -> bool {
        let is_volatile = |word| MemoryAccess(node.word(word)).contains(MemoryAccess::Volatile);
        match node.op() {
            Op::Load => !self.has_volatile && !is_volatile(4),
            Op::Store => self.is_private(node) && !is_volatile(3),
            Op::CopyMemory => self.is_private(node) && node.words_from(3).is_empty(),
            Op::ImageRead | Op::ImageSparseRead => {
                !self.has_volatile && !ImageOperands(node.word(5)).contains(ImageOperands::VolatileTexel)
            }
            Op::ExtInst => self.is_pure_extended(node),
            Op::Phi | Op::Undef | Op::Nop | Op::ArrayLength | Op::ImageTexelPointer => true,
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => true,
            op => only_computes(op) || op.is_variable() || base_word(op).is_some(),
        }
    }

    fn is_pure_extended(&self, node: Node<'_>) -> bool {
        use glsl::Op as Glsl;
        match (self.set_of(node), Glsl(node.word(4))) {
            (
                Some(ExtSet::Glsl),
                Glsl::InterpolateAtCentroid | Glsl::InterpolateAtSample | Glsl::InterpolateAtOffset,
            ) => true,
            (Some(ExtSet::Glsl | ExtSet::OpenCl | ExtSet::AmdTrinaryMinMax), _) => {
                !node.inputs().any(|input| input.def().result_type().is_some_and(Node::is_pointer_type))
            }
            _ => false,
        }
    }
}

/// The word of the pointer that an instruction's result points into.
fn base_word(op: Op) -> Option<usize> {
    match op {
        _ if op.is_typed_access_chain() || op == Op::CopyObject => Some(3),
        _ if op.is_untyped_access_chain() => Some(4),
        _ => None,
    }
}

/// Calls `visit` with each `OpStore` and `OpCopyMemory` into `variable`.
pub(super) fn for_each_store<'g>(variable: Node<'g>, mut visit: impl FnMut(Node<'g>)) {
    let (mut next, mut pending) = (Some(variable), Vec::new());
    while let Some(pointer) = next {
        for Use { user, word } in pointer.uses() {
            match user.op() {
                Op::Store | Op::CopyMemory if word == 1 => visit(user),
                op if base_word(op) == Some(word) => pending.push(user),
                _ => {}
            }
        }
        next = pending.pop();
    }
}
