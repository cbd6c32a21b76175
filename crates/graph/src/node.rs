//! Reading one node: its words, its neighbours in the tree, and its edges.

use crate::Graph;
use crate::list::{self, NONE};
use crate::store::Record;
use spirvkit_build::{AnyId, ResultId};
use spirvkit_core::grammar::{ExtSet, Op, StorageClass, word};
use spirvkit_core::{Id, Section};
use std::fmt;

/// Names a node without borrowing its graph. It stays the same through every edit, and is never used again.
///
/// See the [example of `Graph`](crate::Graph).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeKey(pub(crate) u32);

impl NodeKey {
    pub(crate) const NONE: Self = Self(NONE);

    /// The root that holds the outermost nodes of `section`.
    #[inline]
    pub(crate) const fn of_section(section: Section) -> Self {
        Self(1 + section as u32)
    }

    #[inline]
    pub(crate) fn as_section(self) -> Option<Section> {
        Section::ALL.get(self.0.wrapping_sub(1) as usize).copied()
    }
}

/// One instruction of a [`Graph`].
///
/// [`view`](Self::view) gives its operands by name. They can also be addressed by word, as in the specification's
/// tables: word 0 holds the opcode, [`word`] has a name for each index, and a word past the end reads as zero.
///
/// ```
/// # use spirvkit_core::grammar::{Decoration, Op};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// # let mut graph = spirvkit_graph::Graph::new(&module)?;
/// let a = graph.nodes().find(|node| node.name() == Some(b"A")).unwrap();
/// assert_eq!(a.decoration(Decoration::SpecId).unwrap().value(), 0);
/// assert!(a.uses().any(|used| used.user.op() == Op::FMul));
/// assert_eq!(a.operands().last().unwrap().words, [2f32.to_bits()]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Node<'g> {
    pub(crate) graph: &'g Graph,
    pub(crate) key: NodeKey,
}

/// One place where an id is used.
///
/// See the [example of `Node`](crate::Node).
#[derive(Clone, Copy, Debug)]
pub struct Use<'g> {
    /// The instruction that uses it.
    pub user: Node<'g>,
    /// The word of that instruction that holds it.
    pub word: usize,
}

impl<'g> Use<'g> {
    /// The node that is used.
    #[inline]
    pub fn def(self) -> Node<'g> {
        self.user.input(self.word)
    }
}

impl Graph {
    #[inline]
    fn use_at(&self, edge: u32) -> Use<'_> {
        let edge = &self.edges[edge as usize];
        Use { user: self.node(NodeKey(edge.user)), word: edge.word.into() }
    }

    /// A preorder walk from `first`, which ends when it would leave `top`. It climbs by parents, and so needs no stack.
    #[inline]
    pub(crate) fn walk(&self, first: NodeKey, top: NodeKey) -> impl Iterator<Item = Node<'_>> + Clone {
        let following = move |mut node: u32| {
            let mut next = self.nodes[node as usize].first_child;
            while next == NONE && node != top.0 {
                (next, node) = (self.nodes[node as usize].siblings.next, self.nodes[node as usize].parent);
            }
            next
        };
        list::walk(first.0, following).map(|node| self.node(NodeKey(node)))
    }

    #[inline]
    pub(crate) fn uses_from(&self, first: u32) -> impl Iterator<Item = Use<'_>> + Clone {
        list::walk(first, |edge| self.edges[edge as usize].same_id.next).map(|edge| self.use_at(edge))
    }
}

impl<'g> Node<'g> {
    #[inline]
    pub(crate) fn record(self) -> &'g Record {
        self.graph.record(self.key)
    }

    /// The word that holds its result, or zero if it has none.
    #[inline]
    pub(crate) fn result_word(self) -> usize {
        self.record().result_word.into()
    }

    /// The width in bits of the selector of an `OpSwitch`, which is also that of its literals.
    pub(crate) fn selector_width(self) -> u32 {
        self.input(word::Switch::SELECTOR).input(word::RESULT_TYPE).word(word::TypeInt::WIDTH).max(1)
    }

    /// The node at `index`, unless that is the placeholder or the root of a section.
    #[inline]
    fn other(self, index: u32) -> Option<Self> {
        (index as usize > Section::ALL.len()).then_some(Self { key: NodeKey(index), ..self })
    }

    /// Its key, for editing it.
    #[inline]
    pub fn key(self) -> NodeKey {
        self.key
    }

    /// The graph that it is in.
    #[inline]
    pub fn graph(self) -> &'g Graph {
        self.graph
    }

    /// Whether it is in the module: it is not a removed node, or the definition of an id that has none.
    #[inline]
    pub fn exists(self) -> bool {
        self.record().parent != NONE
    }

    /// Its opcode.
    #[inline]
    pub fn op(self) -> Op {
        word::opcode(self.graph.words[self.record().start as usize])
    }

    /// All of its words.
    #[inline]
    pub fn words(self) -> &'g [u32] {
        let rest = &self.graph.words[self.record().start as usize..];
        &rest[..word::count(rest[0])]
    }

    /// The word at `index`, or zero.
    #[inline]
    pub fn word(self, index: usize) -> u32 {
        self.words().get(index).copied().unwrap_or(0)
    }

    /// The words from `index` on.
    #[inline]
    pub fn words_from(self, index: usize) -> &'g [u32] {
        self.words().get(index..).unwrap_or_default()
    }

    /// The string that starts at word `index`, without its terminator. It need not be UTF-8.
    pub fn string(self, index: usize) -> &'g [u8] {
        let bytes: &[u8] = bytemuck::cast_slice(self.words_from(index));
        std::ffi::CStr::from_bytes_until_nul(bytes).map_or(bytes, |text| text.to_bytes())
    }

    /// The id that it defines, or [`Id::NONE`].
    #[inline]
    pub fn id(self) -> Id {
        match *self.record() {
            Record { result_word: 0, .. } => Id::NONE,
            Record { start, result_word, .. } => Id(self.graph.words[start as usize + usize::from(result_word)]),
        }
    }

    /// The id that it defines, as the kind of id that a builder's method takes.
    #[inline]
    pub fn result<T: ResultId>(self) -> Option<T> {
        AnyId::new(self.id().0).map(AnyId::cast)
    }

    /// Its result type, if its opcode has one.
    #[inline]
    pub fn result_type(self) -> Option<Self> {
        (self.result_word() == word::RESULT).then(|| self.input(word::RESULT_TYPE))
    }

    /// The node that defines the id at word `index`, as [`Graph::def`] finds it.
    #[inline]
    pub fn input(self, index: usize) -> Self {
        self.graph.def(Id(self.word(index)))
    }

    /// Each id that it uses, in order: all but its result.
    #[inline]
    pub fn inputs(self) -> impl DoubleEndedIterator<Item = Use<'g>> + ExactSizeIterator + Clone {
        self.record().edges().map(move |edge| self.graph.use_at(edge))
    }

    /// Each use of its result, apart from the [`annotations`](Self::annotations) that only describe it.
    #[inline]
    pub fn uses(self) -> impl Iterator<Item = Use<'g>> + Clone {
        self.graph.uses_from(self.graph.slots[self.id()].uses)
    }

    /// The instruction of each of its [`uses`](Self::uses). One that uses it twice comes twice.
    #[inline]
    pub fn users(self) -> impl Iterator<Item = Self> + Clone {
        self.uses().map(|found| found.user)
    }

    /// Whether it has any [`uses`](Self::uses).
    #[inline]
    pub fn is_used(self) -> bool {
        self.graph.slots[self.id()].uses != NONE
    }

    /// Its set and its number there, if it is an extended instruction.
    pub fn extended(self) -> Option<(ExtSet, u32)> {
        let import = self.op().is_extended().then(|| self.input(word::ExtInst::SET))?;
        Some((import.imported_set()?, self.word(word::ExtInst::INSTRUCTION)))
    }

    /// The set that an `OpExtInstImport` names.
    pub fn imported_set(self) -> Option<ExtSet> {
        ExtSet::from_import_name(self.string(word::ExtInstImport::NAME))
    }

    /// Whether it declares a pointer type, typed or not.
    pub fn is_pointer_type(self) -> bool {
        matches!(self.op(), Op::TypePointer | Op::TypeUntypedPointerKHR)
    }

    /// The storage class of a variable.
    pub fn storage_class(self) -> StorageClass {
        StorageClass(self.word(word::Variable::STORAGE_CLASS))
    }

    /// The low 64 bits of its value, if it is a scalar constant that cannot be specialised. `true` is 1.
    pub fn constant_bits(self) -> Option<u64> {
        let is_scalar = || matches!(self.input(word::RESULT_TYPE).op(), Op::TypeBool | Op::TypeInt | Op::TypeFloat);
        match self.op() {
            Op::ConstantTrue => Some(1),
            Op::Constant | Op::ConstantFalse | Op::ConstantNull if is_scalar() => {
                Some(join(self.words_from(word::Constant::VALUE)))
            }
            _ => None,
        }
    }

    /// The node that holds it, unless it is an outermost one.
    #[inline]
    pub fn parent(self) -> Option<Self> {
        self.other(self.record().parent)
    }

    /// Itself, and then each node that holds it, ending with the outermost.
    #[inline]
    pub fn ancestors(self) -> impl Iterator<Item = Self> + Clone {
        std::iter::successors(Some(self), |node| node.parent())
    }

    /// The section that it is in, if it exists.
    pub fn section(self) -> Option<Section> {
        NodeKey(self.ancestors().last()?.record().parent).as_section()
    }

    /// The nodes that it holds directly, in order.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let graph = self.graph;
        list::walk(self.record().first_child, |node| graph.nodes[node as usize].siblings.next)
            .map(|node| graph.node(NodeKey(node)))
    }

    /// The last node that it holds directly.
    #[inline]
    pub fn last_child(self) -> Option<Self> {
        self.other(self.other(self.record().first_child)?.record().siblings.previous)
    }

    /// The node after it that has the same parent.
    #[inline]
    pub fn next(self) -> Option<Self> {
        self.other(self.record().siblings.next)
    }

    /// The node before it that has the same parent.
    #[inline]
    pub fn previous(self) -> Option<Self> {
        self.other(self.record().siblings.previous).filter(|previous| previous.record().siblings.next != NONE)
    }

    /// Itself and everything that it holds at any depth, in the order of the module.
    #[inline]
    pub fn subtree(self) -> impl Iterator<Item = Self> + Clone {
        self.graph.walk(self.key, self.key)
    }
}

/// The low 64 bits of a literal number.
#[inline]
pub(crate) fn join(words: &[u32]) -> u64 {
    words.iter().take(2).rfold(0, |high, &low| high << 32 | u64::from(low))
}

impl PartialEq for Node<'_> {
    /// Two nodes are equal when they are the same one.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key && std::ptr::eq(self.graph, other.graph)
    }
}

impl Eq for Node<'_> {}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.op(), self.words_from(word::AFTER_OPCODE))
    }
}
