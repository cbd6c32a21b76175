//! Reads types, variables and access chains. On an invalid module the answers are missing nodes, and nothing fails.

use hashbrown::HashSet;
use spirvkit_build::{AnyId, ResultId, TypeId, ValueId};
use spirvkit_core::grammar::{Decoration, Op, StorageClass, word};
use spirvkit_core::{Id, Quoted, Section};
use spirvkit_graph::{EntryNode, Graph, Node, Use, View};

/// The most levels of arrays that are followed, which is the most indices that an access chain can have.
const MOST_LEVELS: usize = 255;

/// `id` as a builder's method takes it. [`Id::NONE`] becomes an id that nothing defines, which `to_words` reports.
pub(crate) fn typed<T: ResultId>(id: Id) -> T {
    AnyId::new(id.0).unwrap_or(const { AnyId::new(u32::MAX).unwrap() }).cast()
}

/// What a message calls `node`.
pub(crate) fn describe(node: Node<'_>) -> String {
    match node.name().filter(|name| !name.is_empty()) {
        Some(name) => Quoted(name).to_string(),
        None => node.id().to_string(),
    }
}

/// Whether `found` only lists, decorates or describes a value, and does not compute with it.
pub(crate) fn is_descriptive(found: Use<'_>) -> bool {
    let user = found.user;
    user.op().is_decoration()
        || EntryNode::of(user).is_some()
        || user.extended().is_some_and(|(set, _)| set.is_debug_info())
}

/// The typed global variables of these storage classes.
pub(crate) fn variables_in<'g>(graph: &'g Graph, classes: &'g [StorageClass]) -> impl Iterator<Item = Node<'g>> {
    graph.section(Section::Globals).filter(|node| node.op() == Op::Variable && classes.contains(&node.storage_class()))
}

/// The types that `picks` accepts, and the arrays, structs and pointers that lead to one.
pub(crate) fn types_holding(graph: &Graph, picks: impl Fn(Node<'_>) -> bool) -> HashSet<Id> {
    let mut holders = HashSet::new();
    for ty in graph.section(Section::Globals).filter(|node| node.op().is_type()) {
        let has_parts = ty.is_array() || matches!(ty.op(), Op::TypeStruct | Op::TypePointer);
        if picks(ty) || has_parts && ty.inputs().any(|part| holders.contains(&part.def().id())) {
            holders.insert(ty.id());
        }
    }
    holders
}

/// Questions about a node as a value or as a type.
pub(crate) trait Typed: Copy {
    /// Its result, as a value.
    fn value(self) -> ValueId;
    /// Its result, as a type.
    fn as_type(self) -> TypeId;
    /// The type of a value.
    fn ty(self) -> Self;
    /// The type that a pointer value points to.
    fn pointee(self) -> Self;
    /// The storage class of a pointer value.
    fn storage(self) -> Option<StorageClass>;
    /// Whether a type is an array, of any length.
    fn is_array(self) -> bool;
    /// The type of the member, element, column or component at `index` of a type.
    fn part(self, index: u32) -> Self;
    /// How many parts a type has, if a constant says so.
    fn part_count(self) -> Option<u32>;
    /// A type, and then the element of each of its levels of arrays.
    fn levels(self) -> impl Iterator<Item = Self>;
    /// A type without its levels of arrays.
    fn innermost(self) -> Self;
    /// The value of a constant index.
    fn index_value(self) -> Option<u32>;
    /// The first parameter of its decoration of this kind.
    fn decorated_with(self, kind: Decoration) -> Option<u32>;
    /// The set and the binding of a descriptor.
    fn place(self) -> Option<(u32, u32)>;
}

impl Typed for Node<'_> {
    fn value(self) -> ValueId {
        typed(self.id())
    }

    fn as_type(self) -> TypeId {
        typed(self.id())
    }

    fn ty(self) -> Self {
        self.result_type().unwrap_or(self.graph().def(Id::NONE))
    }

    fn pointee(self) -> Self {
        match self.ty().view() {
            View::TypePointer { ty, .. } => *ty,
            _ => self.graph().def(Id::NONE),
        }
    }

    fn storage(self) -> Option<StorageClass> {
        match self.ty().view() {
            View::TypePointer { storage_class, .. } | View::TypeUntypedPointerKHR { storage_class } => {
                Some(storage_class)
            }
            _ => None,
        }
    }

    fn is_array(self) -> bool {
        matches!(self.op(), Op::TypeArray | Op::TypeRuntimeArray)
    }

    fn part(self, index: u32) -> Self {
        // Every composite type starts with its result and the type of its first part.
        const FIRST_PART: usize = word::TypeStruct::MEMBER_TYPES;
        self.input(FIRST_PART.saturating_add(if self.op() == Op::TypeStruct { index as usize } else { 0 }))
    }

    fn part_count(self) -> Option<u32> {
        match self.view() {
            View::TypeStruct { .. } => Some(self.inputs().len() as u32),
            View::TypeArray { length, .. } => length.index_value(),
            View::TypeMatrix { column_count, .. } => Some(column_count),
            View::TypeVector { component_count, .. } => Some(component_count),
            _ => None,
        }
    }

    fn levels(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |ty| ty.is_array().then(|| ty.part(0))).take(MOST_LEVELS + 1)
    }

    fn innermost(self) -> Self {
        self.levels().last().unwrap_or(self)
    }

    fn index_value(self) -> Option<u32> {
        self.constant_bits()?.try_into().ok()
    }

    fn decorated_with(self, kind: Decoration) -> Option<u32> {
        self.decoration(kind).map(|decorated| decorated.value())
    }

    fn place(self) -> Option<(u32, u32)> {
        self.decorated_with(Decoration::DescriptorSet).zip(self.decorated_with(Decoration::Binding))
    }
}

/// An access chain of any of the eight opcodes.
#[derive(Clone, Copy)]
pub(crate) struct Chain<'g> {
    pub node: Node<'g>,
    pub base: Node<'g>,
    /// The type that the first index picks from.
    walked: Node<'g>,
    /// The word of the first index, which comes after the `Element` of a pointer chain.
    first_word: usize,
}

/// One index of a [`Chain`].
#[derive(Clone, Copy)]
pub(crate) struct ChainStep<'g> {
    /// The type that it picks from.
    pub composite: Node<'g>,
    pub index: Node<'g>,
    /// Where the chain holds the index.
    pub word: usize,
}

impl<'g> Chain<'g> {
    pub(crate) fn of(node: Node<'g>) -> Option<Self> {
        let typed = |first_word| Self {
            node,
            base: node.input(word::AccessChain::BASE),
            walked: node.input(word::AccessChain::BASE).pointee(),
            first_word,
        };
        let untyped = |first_word| Self {
            node,
            base: node.input(word::UntypedAccessChainKHR::BASE),
            walked: node.input(word::UntypedAccessChainKHR::BASE_TYPE),
            first_word,
        };
        match node.op() {
            Op::AccessChain | Op::InBoundsAccessChain => Some(typed(word::AccessChain::INDEXES)),
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => Some(typed(word::PtrAccessChain::INDEXES)),
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
                Some(untyped(word::UntypedAccessChainKHR::INDEXES))
            }
            Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
                Some(untyped(word::UntypedPtrAccessChainKHR::INDEXES))
            }
            _ => None,
        }
    }

    /// `node`, if it is a typed chain without an `Element`.
    pub(crate) fn plain(node: Node<'g>) -> Option<Self> {
        Self::of(node).filter(|_| matches!(node.op(), Op::AccessChain | Op::InBoundsAccessChain))
    }

    pub(crate) fn indices(self) -> Vec<Id> {
        self.node.words_from(self.first_word).iter().map(|&word| Id(word)).collect()
    }

    pub(crate) fn steps(self) -> impl Iterator<Item = ChainStep<'g>> {
        (self.first_word..self.node.words().len()).scan(self.walked, move |ty, word| {
            let step = ChainStep { composite: *ty, index: self.node.input(word), word };
            *ty = ty.part(step.index.index_value().unwrap_or(0));
            Some(step)
        })
    }
}
