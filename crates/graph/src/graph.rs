//! Loading a graph, finding nodes in it, and writing it back.

use crate::edit::Sharing;
use crate::list::NONE;
use crate::store::{Edge, Record, Slot, annotates, is_target};
use crate::{Error, Node, NodeKey};
use spirvkit_core::grammar::{Capability, Op, Version, word};
use spirvkit_core::{Header, Id, IdMap, Inst, Module, Placement, Section};
use std::ops::{Index, IndexMut};

/// A module that can be edited. See the [crate's example](crate).
///
/// The nodes form a shallow tree in the order of the module. A section holds its declarations and functions, a
/// function holds its parameters, its blocks and its `OpFunctionEnd`, a block's `OpLabel` holds the block's
/// instructions, and a long declaration holds its `Continued` instructions.
///
/// It implements [`Emit`](spirvkit_build::Emit), so the builder's methods for types, constants, global variables,
/// names and decorations work on it. They reuse an equal declaration that has no decorations. Code needs a
/// [`Cursor`](crate::Cursor). A misuse of those methods is kept, and [`to_words`](Self::to_words) returns it.
///
/// ```
/// # use spirvkit_core::Section;
/// # use spirvkit_graph::Graph;
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// let mut graph = Graph::new(&module)?;
/// let mut users = graph.node_map::<usize>();
/// for node in graph.nodes() {
///     users[node.key()] = node.users().count();
/// }
/// let names: Vec<_> = graph.section(Section::Names).map(|name| name.key()).collect();
/// graph.remove_all(names)?;
/// assert!(graph.to_words()?.len() < module.words().len());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Graph {
    pub(crate) header: Header,
    /// An `OpNop`, and then the words of every node that there has been.
    pub(crate) words: Vec<u32>,
    /// A placeholder, then a root for each section, and then the instructions. The roots are siblings in order.
    pub(crate) nodes: Vec<Record>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) slots: IdMap<Slot>,
    /// The ids that were used while nothing defined them.
    pub(crate) forward_references: Vec<Id>,
    /// Built when the first declaration is added.
    pub(crate) sharing: Option<Sharing>,
    pub(crate) error: Option<Error>,
}

/// The section of an instruction that is outside any function.
fn section_of(module: &Module<'_>, inst: Inst<'_>) -> Section {
    let has_body =
        || module.function_index(inst.id(word::RESULT)).is_some_and(|at| !module.functions()[at].blocks.is_empty());
    match (inst.op(), Placement::of(inst.op())) {
        (_, Placement::In(section)) => section,
        (Op::MemoryModel, _) => Section::MemoryModel,
        (Op::Function, _) if has_body() => Section::Definitions,
        (Op::Function, _) => Section::Declarations,
        _ => Section::Globals,
    }
}

impl Graph {
    /// A graph with no instructions, and generator word 0.
    pub fn empty(version: Version) -> Self {
        let mut nodes = vec![Record::default(); 1 + Section::ALL.len()];
        (1..Section::ALL.len()).for_each(|root| nodes[root].siblings.next = root as u32 + 1);
        Self {
            header: Header { version, generator: 0, bound: 1, schema: 0 },
            words: vec![word::first(Op::Nop, 1)],
            nodes,
            edges: vec![Edge::default()],
            slots: IdMap::default(),
            forward_references: Vec::new(),
            sharing: None,
            error: None,
        }
    }

    /// The graph of `module`, which need not be valid.
    ///
    /// # Errors
    ///
    /// If an instruction cannot be decoded, or uses an id that nothing defines, or decoration groups expand to millions
    /// of words.
    pub fn new(module: &Module<'_>) -> Result<Self, Error> {
        if !module.faults().is_empty() {
            return Err(module.faults().clone().into());
        }
        let body = &module.words()[Header::WORDS..];
        let count = module.instruction_count() as usize;
        let mut graph = Self { header: *module.header(), slots: module.id_map(), ..Self::empty(Version::V1_0) };
        // With a little room to spare, the first edits do not move everything.
        graph.words.reserve(body.len() + body.len() / 16);
        graph.words.extend_from_slice(body);
        graph.nodes.reserve(count + count / 16);
        // Most operand words are edges, but about three instructions in four have one that is a result or a literal.
        // The upper bound keeps long strings from counting.
        let operand_words = body.len() - count;
        graph.edges.reserve(operand_words.saturating_sub(count * 3 / 4).min(count * 3));

        let mut start = graph.words.len() - body.len();
        let mut section = Section::Capabilities;
        // The nodes that are open, and so may hold the next one.
        let mut outermost = None;
        let mut function = None;
        let mut block = None;
        for inst in module.instructions() {
            let op = inst.op();
            let key = graph.add_node(start, inst.result_word().unwrap_or(0) as u8);
            start += inst.word_count();
            let (edges, annotates) = (&mut graph.edges, annotates(op));
            module.for_each_use(inst, |word, _| edges.push(Edge::new(key, word, annotates && is_target(op, word))));
            graph.record_mut(key).edge_count = (graph.edges.len() as u32 - graph.record(key).first_edge) as u16;
            let holder = match op {
                Op::Function | Op::GraphARM => None,
                Op::Label | Op::FunctionEnd => function,
                _ => block.or(function).or(outermost.filter(|_| op.is_continuation())),
            };
            // A section never goes back, so that even a module in the wrong order is written as it was read.
            let parent = holder.unwrap_or_else(|| {
                section = section.max(section_of(module, inst));
                outermost = Some(key);
                NodeKey::of_section(section)
            });
            graph.attach(key, parent, NodeKey::NONE);
            match op {
                Op::Function | Op::GraphARM => (function, block) = (Some(key), None),
                Op::FunctionEnd | Op::GraphEndARM => (function, block) = (None, None),
                Op::Label => block = function.and(Some(key)),
                _ if op.is_terminator() => block = None,
                _ => {}
            }
        }
        graph.link_all();
        graph.check_references()?;
        if module.has_op(Op::GroupDecorate) || module.has_op(Op::GroupMemberDecorate) {
            graph.check_groups()?;
        }
        Ok(graph)
    }

    /// The module's words. For a graph that has not been edited, they are those that it was loaded from.
    ///
    /// # Errors
    ///
    /// If a builder's method was misused, or an id is used and not defined.
    pub fn to_words(&self) -> Result<Vec<u32>, Error> {
        self.error.clone().map_or_else(|| self.check_references(), Err)?;
        Ok(self.words_through(Section::Graphs))
    }

    /// The header and the sections up to and including `last`.
    pub fn words_through(&self, last: Section) -> Vec<u32> {
        let mut words = Vec::with_capacity(Header::WORDS + self.words.len());
        words.extend(self.header.words());
        // Nodes that have not been edited are adjacent, and are copied together.
        let mut run = 0..0;
        for node in self.walk(NodeKey::of_section(Section::ALL[0]), NodeKey::NONE) {
            let start = node.record().start as usize;
            match node.key.as_section() {
                Some(section) if section > last => break,
                Some(_) => continue,
                None if start == run.end => {}
                None => words.extend_from_slice(&self.words[std::mem::replace(&mut run, start..start)]),
            }
            run.end += word::count(self.words[start]);
        }
        words.extend_from_slice(&self.words[run]);
        words
    }

    /// Fails if an id is still used and has no definition.
    fn check_references(&self) -> Result<(), Error> {
        let mut undefined = self.forward_references.iter().filter(|&&id| self.slots[id].node == NONE);
        let first_user = |&id: &Id| {
            let Slot { uses, annotations, .. } = self.slots[id];
            let found = self.uses_from(uses).chain(self.uses_from(annotations)).next()?;
            Some(Error::Undefined { id, user: found.user.op() })
        };
        undefined.find_map(first_user).map_or(Ok(()), Err)
    }

    /// Its header. The bound grows as ids are added.
    #[inline]
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// Sets the version of SPIR-V in the header, and changes nothing else.
    pub fn set_version(&mut self, version: Version) {
        self.header.version = version;
    }

    /// The node with this key. Using it panics if the key is from another graph.
    #[inline]
    pub fn node(&self, key: NodeKey) -> Node<'_> {
        Node { graph: self, key }
    }

    /// The node that defines `id`. If there is none, it is an `OpNop` that does not [exist](Node::exists).
    #[inline]
    pub fn def(&self, id: impl Into<Id>) -> Node<'_> {
        self.node(NodeKey(self.slots[id.into()].node))
    }

    /// Every node, in the order of the module.
    #[inline]
    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> + Clone {
        self.walk(NodeKey::of_section(Section::ALL[0]), NodeKey::NONE).filter(|node| node.key.as_section().is_none())
    }

    /// The key of every node, for a loop that edits. A node that the loop removes reads as an `OpNop` from then on.
    pub fn keys(&self) -> Vec<NodeKey> {
        self.nodes().map(Node::key).collect()
    }

    /// The outermost nodes of one section.
    #[inline]
    pub fn section(&self, section: Section) -> impl Iterator<Item = Node<'_>> + Clone {
        self.node(NodeKey::of_section(section)).children()
    }

    /// The outermost nodes of every section.
    #[inline]
    pub fn outermost(&self) -> impl Iterator<Item = Node<'_>> + Clone {
        Section::ALL.iter().flat_map(|&section| self.section(section))
    }

    /// Its functions, those without a body first.
    pub fn functions(&self) -> impl Iterator<Item = Node<'_>> + Clone {
        let nodes = self.section(Section::Declarations).chain(self.section(Section::Definitions));
        nodes.filter(|node| node.op() == Op::Function)
    }

    /// Whether it declares `capability`, or one that implies it.
    pub fn has_capability(&self, capability: Capability) -> bool {
        let mut declared = spirvkit_core::grammar::CapabilitySet::default();
        let last_words = self.section(Section::Capabilities).filter_map(|node| node.words().last());
        last_words.for_each(|&word| declared.declare(Capability(word)));
        declared.contains(capability)
    }

    /// An empty map of the right size for this graph's ids.
    pub fn id_map<T: Clone + Default>(&self) -> IdMap<T> {
        IdMap::with_dense_ids(self.slots.dense_ids())
    }

    /// An empty map of the right size for this graph's nodes.
    pub fn node_map<T: Clone + Default>(&self) -> NodeMap<T> {
        NodeMap { values: vec![T::default(); self.nodes.len()], unset: T::default() }
    }
}

/// A value for every node, which is `T::default()` until it is set. [`Graph::node_map`] makes one.
///
/// See the [example of `Graph`](crate::Graph).
#[derive(Clone, Debug, Default)]
pub struct NodeMap<T> {
    values: Vec<T>,
    unset: T,
}

impl<T> Index<NodeKey> for NodeMap<T> {
    type Output = T;

    #[inline]
    fn index(&self, key: NodeKey) -> &T {
        self.values.get(key.0 as usize).unwrap_or(&self.unset)
    }
}

impl<T: Default> IndexMut<NodeKey> for NodeMap<T> {
    #[inline]
    fn index_mut(&mut self, key: NodeKey) -> &mut T {
        if key.0 as usize >= self.values.len() {
            self.values.resize_with(key.0 as usize + 1, T::default);
        }
        &mut self.values[key.0 as usize]
    }
}
