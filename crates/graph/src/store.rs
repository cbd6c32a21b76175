//! The flat tables behind a graph, and the steps that keep them consistent. Nothing here checks its arguments.

use crate::list::{self, Linked, Links, NONE};
use crate::{Graph, NodeKey};
use spirvkit_core::Id;
use spirvkit_core::grammar::{Op, word};
use std::ops::Range;

/// What is kept for each node. The default is a removed node, which reads as an `OpNop`.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Record {
    /// Its first word in `Graph::words`.
    pub start: u32,
    /// Its ids other than the result are a run of `Graph::edges`, in the order of their words.
    pub first_edge: u32,
    pub edge_count: u16,
    /// Zero if it has no result.
    pub result_word: u8,
    /// Set only while a removal is being checked.
    pub is_doomed: bool,
    pub siblings: Links,
    pub parent: u32,
    pub first_child: u32,
}

/// One use of an id.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Edge {
    pub user: u32,
    pub word: u16,
    /// Whether the user only describes the id, and so does not keep it alive.
    pub is_annotation: bool,
    /// Its neighbours in the list of uses, or of annotations, of the same id.
    pub same_id: Links,
}

/// What is kept for each id.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slot {
    pub node: u32,
    /// The first edge of its list of uses.
    pub uses: u32,
    /// A list of its own, so that finding a type's decorations does not walk its many users.
    pub annotations: u32,
}

impl Record {
    #[inline]
    pub(crate) fn edges(&self) -> Range<u32> {
        self.first_edge..self.first_edge + u32::from(self.edge_count)
    }
}

impl Edge {
    #[inline]
    pub(crate) fn new(user: NodeKey, word: usize, is_annotation: bool) -> Self {
        Self { user: user.0, word: word as u16, is_annotation, same_id: Links::default() }
    }
}

impl Linked for Record {
    #[inline]
    fn links(&mut self) -> &mut Links {
        &mut self.siblings
    }
}

impl Linked for Edge {
    #[inline]
    fn links(&mut self) -> &mut Links {
        &mut self.same_id
    }
}

impl Slot {
    #[inline]
    fn list(&mut self, edge: &Edge) -> &mut u32 {
        if edge.is_annotation { &mut self.annotations } else { &mut self.uses }
    }
}

/// Whether `op` only describes its targets.
#[inline]
pub(crate) fn annotates(op: Op) -> bool {
    op.is_decoration() || matches!(op, Op::Name | Op::MemberName | Op::TypeForwardPointer)
}

/// Whether `word` is a target of an instruction that [`annotates`].
#[inline]
pub(crate) fn is_target(op: Op, word: usize) -> bool {
    if op.applies_group() { word >= word::GroupDecorate::TARGETS } else { word == word::Decorate::TARGET }
}

impl Graph {
    #[inline]
    pub(crate) fn record(&self, key: NodeKey) -> &Record {
        &self.nodes[key.0 as usize]
    }

    #[inline]
    pub(crate) fn record_mut(&mut self, key: NodeKey) -> &mut Record {
        &mut self.nodes[key.0 as usize]
    }

    /// Makes a node with no place or edges of the words at `start`, and defines its result.
    #[inline]
    pub(crate) fn add_node(&mut self, start: usize, result_word: u8) -> NodeKey {
        let (key, first_edge) = (NodeKey(self.nodes.len() as u32), self.edges.len() as u32);
        self.nodes.push(Record { start: start as u32, first_edge, result_word, ..Record::default() });
        self.define(key);
        key
    }

    #[inline]
    pub(crate) fn define(&mut self, key: NodeKey) {
        let id = self.node(key).id();
        if id != Id::NONE {
            self.slots[id].node = key.0;
            self.header.bound = self.header.bound.max(id.0.saturating_add(1));
        }
    }

    /// Records that `user`, whose edges end the table, uses the ids at `words`.
    pub(crate) fn add_edges(&mut self, user: NodeKey, words: impl IntoIterator<Item = usize>) {
        let op = self.node(user).op();
        for word in words {
            self.edges.push(Edge::new(user, word, annotates(op) && is_target(op, word)));
            self.record_mut(user).edge_count += 1;
            self.link(self.edges.len() as u32 - 1, Id(self.node(user).word(word)));
        }
    }

    /// Links every edge of a graph that has none linked. Going backwards puts each at the front of its list, which
    /// needs no branch and leaves the lists in the order of the module.
    pub(crate) fn link_all(&mut self) {
        for edge in (1..self.edges.len() as u32).rev() {
            let id = Id(self.words[self.position_of(edge)]);
            let slot = &mut self.slots[id];
            if slot.node == NONE {
                self.forward_references.push(id);
            }
            let first = slot.list(&self.edges[edge as usize]);
            list::push_front(&mut self.edges, std::mem::replace(first, edge), edge);
        }
    }

    /// The position in `words` of the id that `edge` uses.
    #[inline]
    pub(crate) fn position_of(&self, edge: u32) -> usize {
        let edge = &self.edges[edge as usize];
        self.nodes[edge.user as usize].start as usize + usize::from(edge.word)
    }

    /// Adds `edge` to the end of the uses or the annotations of `id`.
    fn link(&mut self, edge: u32, id: Id) {
        let slot = &mut self.slots[id];
        if (slot.node, slot.uses, slot.annotations) == (NONE, NONE, NONE) {
            self.forward_references.push(id);
        }
        let first = slot.list(&self.edges[edge as usize]);
        *first = list::insert(&mut self.edges, *first, edge, NONE);
    }

    #[inline]
    pub(crate) fn unlink(&mut self, edge: u32) {
        let id = Id(self.words[self.position_of(edge)]);
        let first = self.slots[id].list(&self.edges[edge as usize]);
        *first = list::unlink(&mut self.edges, *first, edge);
    }

    /// Makes `edge` use `id` instead.
    pub(crate) fn redirect(&mut self, edge: u32, id: Id) {
        self.unlink(edge);
        let position = self.position_of(edge);
        self.words[position] = id.0;
        self.link(edge, id);
        self.offer_for_sharing(NodeKey(self.edges[edge as usize].user));
    }

    /// Makes `key` a child of `parent`, ahead of `before` or else last.
    #[inline]
    pub(crate) fn attach(&mut self, key: NodeKey, parent: NodeKey, before: NodeKey) {
        let first = self.record(parent).first_child;
        self.record_mut(parent).first_child = list::insert(&mut self.nodes, first, key.0, before.0);
        self.record_mut(key).parent = parent.0;
    }

    #[inline]
    pub(crate) fn detach(&mut self, key: NodeKey) {
        let parent = NodeKey(std::mem::take(&mut self.record_mut(key).parent));
        let first = self.record(parent).first_child;
        self.record_mut(parent).first_child = list::unlink(&mut self.nodes, first, key.0);
    }
}
