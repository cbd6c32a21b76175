use crate::{Error, Graph, Node, NodeKey};
use hashbrown::{HashMap, HashSet};
use spirvkit_core::grammar::Op;
use spirvkit_core::{Id, IdMap, Section};

/// How often the guess about which forward pointers are equal is refined. Each round tells apart cycles that differ
/// one pointer further away; past the last, no cycles are merged.
const MOST_ROUNDS: usize = 32;

/// Keeps the first of equal capabilities, extensions, imports, strings, types, constants, names and decorations.
///
/// Types and constants are equal if their operands and decorations are, through pointer cycles too. Names are not
/// compared, and the first one's stay.
pub fn remove_duplicates(graph: &mut Graph) -> Result<(), Error> {
    let sections = [Section::Imports, Section::Sources, Section::Globals];
    let nodes = sections.into_iter().flat_map(|section| graph.section(section));
    let declarations: Vec<Node<'_>> = nodes.filter(|node| is_identified_by_words(node.op())).collect();
    let firsts = first_equals(graph, &declarations);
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
    for key in super::keys(graph.nodes().filter(is_plain_copy)) {
        let operands = graph.node(key).words_from(1).to_vec();
        graph.set_words(key, Op::CopyObject, &operands)?;
    }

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
fn first_equals(graph: &Graph, declarations: &[Node<'_>]) -> IdMap<Id> {
    let forward = graph.section(Section::Globals).filter(|node| node.op() == Op::TypeForwardPointer);
    let pointers: Vec<Id> = forward.map(|node| Id(node.word(1))).collect();
    let mut guess = graph.id_map::<Id>();
    pointers.iter().for_each(|&pointer| guess[pointer] = pointers[0]);
    for _ in 0..MOST_ROUNDS {
        let firsts = classify(graph, declarations, &guess);
        if pointers.iter().all(|&pointer| firsts[pointer] == guess[pointer]) {
            return firsts;
        }
        pointers.iter().for_each(|&pointer| guess[pointer] = firsts[pointer]);
    }
    pointers.iter().for_each(|&pointer| guess[pointer] = pointer);
    classify(graph, declarations, &guess)
}

fn classify(graph: &Graph, declarations: &[Node<'_>], guess: &IdMap<Id>) -> IdMap<Id> {
    let mut firsts = graph.id_map::<Id>();
    let mut classes = HashMap::<Vec<u32>, Id>::with_capacity(declarations.len());
    for &node in declarations {
        let class = |id: Id| [guess[id], firsts[id]].into_iter().find(|&class| class != Id::NONE).unwrap_or(id).0;
        let words_of = |node: Node<'_>| {
            let mut words = node.words().to_vec();
            node.inputs().for_each(|input| words[input.word] = class(Id(words[input.word])));
            words
        };
        let mut signature = words_of(node);
        signature[1 + usize::from(node.result_type().is_some())] = 0;
        signature.extend(node.children().flat_map(words_of));
        // The opcode and the target are left out, since they differ where a decoration comes through a group.
        let decorations = node.decorations().map(|decorated| {
            let words = words_of(decorated.node);
            (decorated.member, words[words.len() - decorated.parameters.words().len() - 1..].to_vec())
        });
        let mut decorations: Vec<(Option<u32>, Vec<u32>)> = decorations.collect();
        decorations.sort_unstable();
        decorations.dedup();
        for (member, words) in decorations {
            signature.extend([words.len() as u32, member.unwrap_or(u32::MAX)].into_iter().chain(words));
        }
        firsts[node.id()] = *classes.entry(signature).or_insert(node.id());
    }
    firsts
}
