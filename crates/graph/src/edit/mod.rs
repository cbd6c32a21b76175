//! Changing, moving and removing nodes.

mod cursor;
mod sharing;

pub use cursor::{Cursor, Replacement};
pub(crate) use sharing::{Sharing, is_shareable};

use crate::list::NONE;
use crate::operands::Operands;
use crate::store::{Record, Slot};
use crate::{Error, Graph, Node, NodeKey, Use};
use spirvkit_build::{AnyId, Problem};
use spirvkit_core::grammar::{Category, Op, OperandKind, word};
use spirvkit_core::{Id, IdMap, MAX_MODULE_BYTES};

/// The most words that a graph holds, counting those of nodes that were replaced or removed.
const MAX_WORDS: usize = MAX_MODULE_BYTES / 2;

/// Where the ids are in the words of a new instruction.
struct Shape {
    result_word: u8,
    inputs: Vec<usize>,
}

impl Graph {
    /// Makes every use of `old` use `new` instead. The names and decorations of `old` stay with it.
    pub fn replace_uses(&mut self, old: impl Into<Id>, new: impl Into<Id>) {
        let (old, new) = (old.into(), new.into());
        while old != new && self.slots[old].uses != NONE {
            self.redirect(self.slots[old].uses, new);
        }
    }

    /// Makes the operand at `word` of a node use `id`.
    ///
    /// # Errors
    ///
    /// If that word does not use an id.
    pub fn set_input(&mut self, key: NodeKey, word: usize, id: impl Into<Id>) -> Result<(), Error> {
        let edge = self.edge_at(key, word).ok_or(Error::NoSuchOperand { op: self.node(key).op(), word })?;
        self.redirect(edge, id.into());
        Ok(())
    }

    fn edge_at(&self, key: NodeKey, word: usize) -> Option<u32> {
        let edges = self.record(key).edges();
        let own = &self.edges[edges.start as usize..edges.end as usize];
        own.binary_search_by_key(&word, |edge| edge.word.into()).ok().map(|at| edges.start + at as u32)
    }

    /// Gives a node another opcode and other words after its first. It keeps its place and what it holds, and its
    /// users as long as the result is the same. [`replace`](Self::replace) does this through the builder's methods.
    ///
    /// # Errors
    ///
    /// If the words do not fit the grammar, or change the result to one that is taken or from one that is used.
    pub fn set_words(&mut self, key: NodeKey, op: Op, operands: &[u32]) -> Result<(), Error> {
        let start = self.push_words(op, operands)?;
        self.rewrite(key, start)
    }

    /// Gives a node another opcode that takes the same operands.
    ///
    /// # Errors
    ///
    /// As [`set_words`](Self::set_words).
    pub fn set_op(&mut self, key: NodeKey, op: Op) -> Result<(), Error> {
        let operands = self.node(key).words_from(word::AFTER_OPCODE).to_vec();
        self.set_words(key, op, &operands)
    }

    /// Appends an instruction to the words, and says where it starts.
    fn push_words(&mut self, op: Op, operands: &[u32]) -> Result<usize, Error> {
        let count = operands.len() + 1;
        if count > word::MAX_COUNT {
            return Err(Problem::TooLong.at(op).into());
        }
        if u16::try_from(op.0).is_err() {
            return Err(Problem::Unreadable.at(op).into());
        }
        let start = self.words.len();
        self.words.push(word::first(op, count));
        self.words.extend_from_slice(operands);
        Ok(start)
    }

    /// Checks the instruction that runs from `start` to the end of the words, and is to be the node `key` if any.
    fn shape_at(&self, start: usize, key: NodeKey) -> Result<Shape, Error> {
        let words = &self.words[start..];
        let op = word::opcode(words[0]);
        let mut shape = Shape { result_word: 0, inputs: Vec::new() };
        let mut operands = Operands::new(self, words).ok_or(Problem::Unreadable.at(op))?;
        for operand in operands.by_ref().filter(|operand| operand.spec.kind.category() == Category::Id) {
            match operand.spec.kind {
                OperandKind::IdResult => shape.result_word = operand.word as u8,
                _ => shape.inputs.push(operand.word),
            }
        }
        let result = AnyId::new(words[usize::from(shape.result_word)]).filter(|_| shape.result_word != 0);
        let is_defined_elsewhere = |&id: &AnyId| ![NodeKey::NONE, key].contains(&self.def(id).key);
        let problem = match result.filter(is_defined_elsewhere) {
            _ if !operands.ends_properly() => Problem::Unreadable,
            _ if self.words.len() > MAX_WORDS => Problem::TooLarge,
            Some(taken) => Problem::NotReserved(taken),
            None => return Ok(shape),
        };
        Err(problem.at(op).into())
    }

    /// Makes a node with no place of the instruction that runs from `start` to the end of the words.
    fn add_checked(&mut self, start: usize) -> Result<NodeKey, Error> {
        let shape = self.shape_at(start, NodeKey::NONE)?;
        let key = self.add_node(start, shape.result_word);
        self.add_edges(key, shape.inputs);
        Ok(key)
    }

    /// Makes a node with no place that is like `original`, with the ids that `map` gives.
    pub(crate) fn add_copy(&mut self, original: Node<'_>, mut map: impl FnMut(&mut Self, Id) -> Id) -> NodeKey {
        let (start, result_word) = (self.words.len(), original.record().result_word);
        self.words.extend_from_slice(original.words());
        let inputs = original.inputs().map(|input| input.word);
        for word in (result_word != 0).then_some(result_word.into()).into_iter().chain(inputs.clone()) {
            self.words[start + word] = map(self, Id(original.word(word))).0;
        }
        let key = self.add_node(start, result_word);
        self.add_edges(key, inputs);
        key
    }

    /// Makes the instruction that runs from `start` to the end of the words that of the node `key`.
    fn rewrite(&mut self, key: NodeKey, start: usize) -> Result<(), Error> {
        let old = self.existing(key)?;
        let shape = self.shape_at(start, key)?;
        let id = old.id();
        if shape.result_word == 0 || Id(self.words[start + usize::from(shape.result_word)]) != id {
            if let Some(found) = old.uses().chain(old.annotations()).next() {
                return Err(Error::StillUsed { id, user: found.user.op() });
            }
            self.slots[id].node = NONE;
        }
        self.record(key).edges().for_each(|edge| self.unlink(edge));
        *self.record_mut(key) = Record {
            start: start as u32,
            first_edge: self.edges.len() as u32,
            edge_count: 0,
            result_word: shape.result_word,
            ..*self.record(key)
        };
        self.define(key);
        self.add_edges(key, shape.inputs);
        self.offer_for_sharing(key);
        Ok(())
    }

    fn existing(&self, key: NodeKey) -> Result<Node<'_>, Error> {
        Some(self.node(key)).filter(|node| node.exists()).ok_or(Error::Removed)
    }

    /// Removes a node with what it holds, and their names and decorations. Removing one again does nothing.
    ///
    /// # Errors
    ///
    /// If anything that stays uses one of them. The graph is then as it was.
    pub fn remove(&mut self, key: NodeKey) -> Result<(), Error> {
        self.remove_all([key])
    }

    /// As [`remove`](Self::remove), for several nodes that may use one another.
    pub fn remove_all(&mut self, keys: impl IntoIterator<Item = NodeKey>) -> Result<(), Error> {
        // A breadth-first search marks the nodes, their children and their annotations as doomed.
        let mut doomed = Vec::new();
        let mut next = 0;
        let mut found: Vec<NodeKey> = keys.into_iter().collect();
        let mut has_groups = false;
        loop {
            for key in found.drain(..) {
                if self.node(key).exists() && !std::mem::replace(&mut self.record_mut(key).is_doomed, true) {
                    doomed.push(key);
                }
            }
            let Some(node) = doomed.get(next).map(|&key| self.node(key)) else { break };
            next += 1;
            found.extend(node.children().map(Node::key));
            for Use { user, .. } in node.annotations() {
                if user.op().applies_group() { has_groups = true } else { found.push(user.key) }
            }
        }
        let survivor = |&key: &NodeKey| {
            let user = self.node(key).users().find(|user| !user.record().is_doomed)?;
            Some(Error::StillUsed { id: self.node(key).id(), user: user.op() })
        };
        if let Some(error) = doomed.iter().find_map(survivor) {
            doomed.iter().for_each(|&key| self.record_mut(key).is_doomed = false);
            return Err(error);
        }
        for key in doomed {
            if has_groups {
                self.leave_groups(key);
            }
            self.erase(key);
        }
        Ok(())
    }

    /// Takes one node out of every table. Its users and children must follow.
    pub(crate) fn erase(&mut self, key: NodeKey) {
        let (record, id) = (*self.record(key), self.node(key).id());
        record.edges().for_each(|edge| self.unlink(edge));
        self.slots[id].node = NONE;
        // A parent that has gone has no list left to leave.
        if self.record(NodeKey(record.parent)).first_child != NONE {
            self.detach(key);
        }
        *self.record_mut(key) = Record::default();
    }

    /// Numbers the ids from 1 in the order in which they first appear, and lowers the bound to match. Keys stay the
    /// same, and ids that are held outside the graph, reserved ones included, lose their meaning.
    pub fn compact_ids(&mut self) {
        let mut numbers = self.id_map::<u32>();
        let mut bound = 1;
        let mut slots = IdMap::<Slot>::with_dense_ids(self.nodes.len().min(self.header.bound as usize));
        // The words are taken out, so that they can change while the nodes are walked.
        let mut words = std::mem::take(&mut self.words);
        for record in self.nodes().map(Node::record) {
            let mut renumber = |word: u16| {
                let word = &mut words[record.start as usize + usize::from(word)];
                let number = &mut numbers[Id(*word)];
                if *number == 0 {
                    *number = bound;
                    slots[Id(bound)] = self.slots[Id(*word)];
                    bound += 1;
                }
                *word = *number;
            };
            // The result type and the result come first. The type is also the first edge, which is then skipped.
            (1..u16::from(record.result_word) + 1).for_each(&mut renumber);
            let others = record.edges().skip(usize::from(usize::from(record.result_word) == word::RESULT));
            others.for_each(|edge| renumber(self.edges[edge as usize].word));
        }
        self.words = words;
        self.forward_references.iter_mut().for_each(|id| *id = Id(numbers[*id]));
        self.slots = slots;
        self.header.bound = bound;
        self.sharing = None;
    }
}
