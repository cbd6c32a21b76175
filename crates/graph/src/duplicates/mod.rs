//! Merges equal declarations, by value numbering.
//!
//! Each declaration gets a *signature*: its words and decorations, with each id replaced by the first declaration that
//! is equal to it. Equal signatures are one class. One pass in order is enough unless forward pointers form cycles.
//! Those need optimistic partition refinement: all forward pointers start in one class, which each further pass may
//! split.

mod struct_names;

use crate::{Error, Graph, Node, NodeKey};
use hashbrown::{HashMap, HashSet};
use spirvkit_core::grammar::{Op, word};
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

    let unwanted = redirect_forward_pointers(graph, &firsts)?;
    repeats.iter().for_each(|&(_, id)| graph.replace_uses(id, firsts[id]));
    graph.remove_all(repeats.into_iter().map(|(key, _)| key).chain(unwanted))?;

    // `OpCopyLogical` must change the type, and its two types may have become one.
    let is_plain_copy = |node: &Node<'_>| {
        node.op() == Op::CopyLogical && node.result_type() == node.input(word::CopyLogical::OPERAND).result_type()
    };
    let copies: Vec<NodeKey> = graph.nodes().filter(is_plain_copy).map(Node::key).collect();
    copies.into_iter().try_for_each(|key| graph.set_op(key, Op::CopyObject))?;

    let sections = [Section::Capabilities, Section::Extensions, Section::Names, Section::Annotations];
    let nodes = sections.into_iter().flat_map(|section| graph.section(section));
    let mut seen = HashSet::new();
    let repeats: Vec<NodeKey> = nodes.filter(move |node| !seen.insert(node.words())).map(Node::key).collect();
    graph.remove_all(repeats)
}

/// Makes each `OpTypeForwardPointer` declare the pointer that stays, which may need the declaration of one that goes.
/// Returns those that are not needed, since that pointer is declared before them.
fn redirect_forward_pointers(graph: &mut Graph, firsts: &IdMap<Id>) -> Result<Vec<NodeKey>, Error> {
    use word::TypeForwardPointer::POINTER_TYPE;
    let mut is_declared = graph.id_map::<bool>();
    let mut unwanted = Vec::new();
    let mut redirected = Vec::new();
    for node in graph.section(Section::Globals) {
        if node.op() != Op::TypeForwardPointer {
            is_declared[node.id()] = true;
            continue;
        }
        match firsts[Id(node.word(POINTER_TYPE))] {
            Id::NONE => {}
            first if std::mem::replace(&mut is_declared[first], true) => unwanted.push(node.key()),
            first => redirected.push((node.key(), first)),
        }
    }
    redirected.into_iter().try_for_each(|(key, first)| graph.set_input(key, POINTER_TYPE, first))?;
    Ok(unwanted)
}

/// Whether two instructions with this opcode mean the same if their words and decorations are equal.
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
    let pointers: Vec<Id> = forward.map(|node| Id(node.word(word::TypeForwardPointer::POINTER_TYPE))).collect();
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

/// For each of `declarations`, the first with the same signature, taking the classes of forward pointers from `guess`.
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
        signature[node.result_word()] = names.get(&node.id()).copied().unwrap_or(0);
        // The opcode and the target are left out, since they differ where a decoration comes through a group.
        let decorations = node.decorations().map(|decorated| {
            let count = decorated.parameters.words().len();
            let mut words = vec![count as u32, decorated.member.unwrap_or(u32::MAX)];
            let kind_word = decorated.node.words().len() - count - 1;
            append(&mut words, decorated.node, kind_word);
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
