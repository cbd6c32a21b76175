//! Merges equal declarations, by partition refinement where pointers form cycles.

mod struct_names;

use crate::{Error, Graph, Node, NodeKey};
use hashbrown::{HashMap, HashSet};
use spirvkit_core::grammar::Op;
use spirvkit_core::{Id, IdMap, Section};
use struct_names::name_classes;

/// How often the guess about which forward pointers are equal is refined. Each round tells apart cycles that differ
/// one pointer further away; past the last, no cycles are merged.
const MOST_ROUNDS: usize = 32;

impl Graph {
    /// Keeps the first of equal capabilities, extensions, imports, strings, types, constants, names and decorations.
    ///
    /// Types and constants are equal if their operands and decorations are, through pointer cycles too. Structs must
    /// have equal names as well, since reflection reports them. Of other names, the first one's stay.
    ///
    /// # Errors
    ///
    /// If the module is invalid in a way that keeps a repeat in use.
    pub fn merge_duplicates(&mut self) -> Result<(), Error> {
        remove_duplicates_matching(self, &[])
    }
}

/// As [`Graph::merge_duplicates`], but names do not keep apart the types of any of `counterparts`.
pub(crate) fn remove_duplicates_matching(graph: &mut Graph, counterparts: &[(NodeKey, NodeKey)]) -> Result<(), Error> {
    let sections = [Section::Imports, Section::Sources, Section::Globals];
    let nodes = sections.into_iter().flat_map(|section| graph.section(section));
    let declarations: Vec<Node<'_>> = nodes.filter(|node| is_identified_by_words(node.op())).collect();
    let firsts = first_equals(graph, &declarations, &name_classes(graph, counterparts));
    let repeats = declarations.iter().filter(|node| firsts[node.id()] != node.id());
    let repeats: Vec<(NodeKey, Id)> = repeats.map(|node| (node.key(), node.id())).collect();

    // The pointer that stays may need the forward declaration of one that goes.
    let (mut declared, mut unwanted, mut forward) = (graph.id_map::<bool>(), Vec::new(), Vec::new());
    for node in graph.section(Section::Globals) {
        match (node.op(), firsts[Id(node.word(1))]) {
            (Op::TypeForwardPointer, Id::NONE) => {}
            (Op::TypeForwardPointer, first) if std::mem::replace(&mut declared[first], true) => {
                unwanted.push(node.key())
            }
            (Op::TypeForwardPointer, first) => forward.push((node.key(), first)),
            _ => declared[node.id()] = true,
        }
    }
    forward.into_iter().try_for_each(|(key, first)| graph.set_input(key, 1, first))?;
    repeats.iter().for_each(|&(_, id)| graph.replace_uses(id, firsts[id]));
    graph.remove_all(repeats.into_iter().map(|(key, _)| key).chain(unwanted))?;

    // `OpCopyLogical` must change the type, and its two types may have become one.
    let is_plain_copy = |node: &Node<'_>| node.op() == Op::CopyLogical && node.word(1) == node.input(3).word(1);
    let copies: Vec<NodeKey> = graph.nodes().filter(is_plain_copy).map(Node::key).collect();
    copies.into_iter().try_for_each(|key| graph.set_op(key, Op::CopyObject))?;

    let sections = [Section::Capabilities, Section::Extensions, Section::Names, Section::Annotations];
    let (mut seen, nodes) = (HashSet::new(), sections.into_iter().flat_map(|section| graph.section(section)));
    let repeats: Vec<NodeKey> = nodes.filter(move |node| !seen.insert(node.words())).map(Node::key).collect();
    graph.remove_all(repeats)
}

fn is_identified_by_words(op: Op) -> bool {
    let is_other_type = || op.entry().is_some_and(|entry| entry.name().starts_with("OpType"));
    match op {
        Op::ExtInstImport | Op::String | Op::Undef => true,
        Op::TypeForwardPointer | Op::TypeStructContinuedINTEL | Op::AsmINTEL => false,
        _ => op.is_type() || op.is_constant() || is_other_type(),
    }
}

/// For each of `declarations`, the first that is equal to it.
///
/// A pointer that is used before its definition starts out as equal to every other. Each round then classifies all
/// declarations on that guess, and the classes of the pointers are the next guess, until it holds.
fn first_equals(graph: &Graph, declarations: &[Node<'_>], names: &HashMap<Id, u32>) -> IdMap<Id> {
    let forward = graph.section(Section::Globals).filter(|node| node.op() == Op::TypeForwardPointer);
    let pointers: Vec<Id> = forward.map(|node| Id(node.word(1))).collect();
    let mut guess = graph.id_map::<Id>();
    pointers.iter().for_each(|&pointer| guess[pointer] = pointers[0]);
    for _ in 0..MOST_ROUNDS {
        let firsts = classify(graph, declarations, names, &guess);
        if pointers.iter().all(|&pointer| firsts[pointer] == guess[pointer]) {
            return firsts;
        }
        pointers.iter().for_each(|&pointer| guess[pointer] = firsts[pointer]);
    }
    pointers.iter().for_each(|&pointer| guess[pointer] = pointer);
    classify(graph, declarations, names, &guess)
}

fn classify(graph: &Graph, declarations: &[Node<'_>], names: &HashMap<Id, u32>, guess: &IdMap<Id>) -> IdMap<Id> {
    let mut firsts = graph.id_map::<Id>();
    let mut classes = HashMap::<Vec<u32>, Id>::with_capacity(declarations.len());
    let mut signature = Vec::new();
    for &node in declarations {
        let class = |id: Id| [guess[id], firsts[id]].into_iter().find(|&class| class != Id::NONE).unwrap_or(id).0;
        // Appends the words of `node` from `first` on, with a class for each id.
        let append = |words: &mut Vec<u32>, node: Node<'_>, first: usize| {
            let start = words.len();
            words.extend_from_slice(node.words_from(first));
            for word in node.inputs().map(|input| input.word).filter(|&word| word >= first) {
                words[start + word - first] = class(Id(node.word(word)));
            }
        };
        signature.clear();
        node.subtree().for_each(|part| append(&mut signature, part, 0));
        // The names' class takes the place of the result.
        signature[1 + usize::from(node.result_type().is_some())] = names.get(&node.id()).copied().unwrap_or(0);
        // The opcode and the target are left out, since they differ where a decoration comes through a group.
        let decorations = node.decorations().map(|decorated| {
            let count = decorated.parameters.words().len();
            let mut words = vec![count as u32, decorated.member.unwrap_or(u32::MAX)];
            append(&mut words, decorated.node, decorated.node.words().len() - count - 1);
            words
        });
        let mut decorations: Vec<Vec<u32>> = decorations.collect();
        decorations.sort_unstable();
        decorations.dedup();
        signature.extend(decorations.into_iter().flatten());
        firsts[node.id()] = *classes.entry_ref(&signature[..]).or_insert(node.id());
    }
    firsts
}
