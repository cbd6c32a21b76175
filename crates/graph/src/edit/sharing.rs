//! Finds the declaration that can stand in for a new one, by hash-consing.
//!
//! Unlike the builder's table, this one must survive edits. It is built when it is first needed. A node that is added
//! or changed is only *offered*, and is hashed at the next search. An entry is compared with its node's present words,
//! so one that has gone stale does no harm.

use crate::{Graph, Node, NodeKey};
use hashbrown::{DefaultHashBuilder, HashTable};
use spirvkit_core::Section;
use spirvkit_core::grammar::{Op, word};
use std::hash::BuildHasher;

/// How many of a declaration's annotations are searched for a decoration. With more, it counts as decorated.
const MOST_NAMES: usize = 64;

/// Declarations by the hash that they had when they were entered. Edits leave stale entries, which never match.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sharing {
    entries: HashTable<(u64, NodeKey)>,
    hasher: DefaultHashBuilder,
    /// The nodes that are new or changed since the last search.
    offered: Vec<NodeKey>,
}

/// The words of an instruction before and after its result.
type Content<'w> = (&'w [u32], &'w [u32]);

fn content(words: &[u32], result_word: usize) -> Content<'_> {
    (&words[..result_word.max(1)], &words[result_word + 1..])
}

/// Whether `node` can stand in for any declaration with the same words. It cannot if it is continued or decorated,
/// unless it is a type that a module may declare only once.
pub(crate) fn is_shareable(node: Node<'_>) -> bool {
    let may_repeat = match node.op() {
        Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX => true,
        Op::TypePointer | Op::TypeUntypedPointerKHR => true,
        op => !op.is_type(),
    };
    let is_plain = || {
        let mut annotations = node.annotations().enumerate();
        annotations.all(|(position, found)| position < MOST_NAMES && !found.user.op().is_decoration())
    };
    node.exists() && node.last_child().is_none() && (!may_repeat || is_plain())
}

impl Sharing {
    /// The entry that equals `wanted`, and its hash. One that has been decorated since is dropped.
    fn find(&mut self, graph: &Graph, wanted: Content<'_>) -> (Option<NodeKey>, u64) {
        let hash = self.hasher.hash_one(wanted);
        let is_equal = |&(entered, key): &(u64, NodeKey)| {
            entered == hash && content(graph.node(key).words(), graph.node(key).result_word()) == wanted
        };
        while let Ok(entry) = self.entries.find_entry(hash, is_equal) {
            match entry.get().1 {
                key if is_shareable(graph.node(key)) => return (Some(key), hash),
                _ => drop(entry.remove()),
            }
        }
        (None, hash)
    }

    fn enter_offered(&mut self, graph: &Graph) {
        for node in std::mem::take(&mut self.offered).into_iter().map(|key| graph.node(key)) {
            if is_shareable(node)
                && let (None, hash) = self.find(graph, content(node.words(), node.result_word()))
            {
                self.entries.insert_unique(hash, (hash, node.key), |entry| entry.0);
            }
        }
    }
}

impl Graph {
    /// Notes the declarations so far, so that one that is added next stands in for others only if it is offered.
    pub(crate) fn start_sharing(&mut self) {
        if self.sharing.is_none() {
            let declarations =
                Section::ALL[..=Section::Globals as usize].iter().flat_map(|&section| self.section(section));
            self.sharing = Some(Sharing { offered: declarations.map(Node::key).collect(), ..Sharing::default() });
        }
    }

    /// Lets a new or changed node stand in for later ones, if it is a declaration.
    #[inline]
    pub(crate) fn offer_for_sharing(&mut self, key: NodeKey) {
        if let Some(sharing) = &mut self.sharing
            && NodeKey(self.nodes[key.0 as usize].parent).as_section().is_some_and(|at| at <= Section::Globals)
        {
            sharing.offered.push(key);
        }
    }

    /// A declaration that equals the instruction at `start`, apart from the result at `result_word` unless that is 0.
    pub(crate) fn find_shared(&mut self, start: usize, result_word: usize) -> Option<NodeKey> {
        self.start_sharing();
        let mut sharing = self.sharing.take()?;
        sharing.enter_offered(self);
        let words = &self.words[start..][..word::count(self.words[start])];
        let found = sharing.find(self, content(words, result_word)).0;
        self.sharing = Some(sharing);
        found
    }
}
