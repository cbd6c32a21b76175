//! What a module has only one of, so that the inputs must agree on it.

use super::conflict::Origins;
use super::{Conflict, Input, Options, rules};
use crate::entry_point::EntryNode;
use crate::{Error, Graph, Node, NodeKey};
use hashbrown::HashMap;
use spirvkit_core::grammar::{AddressingModel, MemoryModel, Op, Version, word};
use spirvkit_core::{Quoted, Section};

/// The conflicts in the inputs' headers, for a result of version `highest`.
pub(super) fn versions(inputs: &[Input<'_>], highest: Version, options: &Options) -> Vec<Conflict> {
    let mut conflicts = Vec::new();
    let newest = inputs.iter().position(|input| input.module.header().version == highest).unwrap_or_default();
    for (position, input) in inputs.iter().enumerate() {
        let header = input.module.header();
        let (name, newest_name) = (input.quoted(), inputs[newest].quoted());
        if header.schema != 0 {
            let message = format!("the header of {name} has schema {}, and only 0 is defined", header.schema);
            conflicts.push(Conflict::new(&rules::INPUT, position, None, message));
        }
        let conflict =
            |message| Conflict { other: Some(newest), ..Conflict::new(&rules::VERSION, position, None, message) };
        let version = header.version;
        if version < highest && !options.use_highest_version {
            conflicts.push(conflict(format!("{name} is SPIR-V {version}, but {newest_name} is SPIR-V {highest}")));
        } else if version < highest {
            for entry in input.module.entries_used().iter().map(|id| id.entry()) {
                if let Some(last) = entry.last_version().filter(|last| (version..highest).contains(last)) {
                    let message = format!(
                        "{name} uses `{}`, which ends with SPIR-V {last}, but {newest_name} is SPIR-V {highest}",
                        entry.name()
                    );
                    conflicts.push(conflict(message).help("Compile the inputs for one version."));
                }
            }
        }
    }
    conflicts
}

/// An operand that must be the same in every input.
struct Setting {
    op: Op,
    word: usize,
    /// What a message calls it.
    what: &'static str,
    /// How a message shows a value of it.
    name: fn(u32) -> String,
}

const SETTINGS: [Setting; 3] = [
    Setting {
        op: Op::MemoryModel,
        word: word::MemoryModel::ADDRESSING_MODEL,
        what: "addressing model",
        name: |value| AddressingModel(value).to_string(),
    },
    Setting {
        op: Op::MemoryModel,
        word: word::MemoryModel::MEMORY_MODEL,
        what: "memory model",
        name: |value| MemoryModel(value).to_string(),
    },
    Setting {
        op: Op::SamplerImageAddressingModeNV,
        word: word::SamplerImageAddressingModeNV::BIT_WIDTH,
        what: "sampler addressing mode",
        name: |bits| bits.to_string(),
    },
];

/// Keeps the first memory model and sampler addressing mode, and reports those that differ from them.
pub(super) fn merge_models(graph: &mut Graph, origins: &Origins<'_>, found: &mut Vec<Conflict>) -> Result<(), Error> {
    let mut counts = vec![0; origins.inputs.len()];
    graph.section(Section::MemoryModel).filter(|node| node.op() == Op::MemoryModel).for_each(|node| {
        counts[origins.of(node).input] += 1;
    });
    for (position, _) in counts.into_iter().enumerate().filter(|&(_, count)| count != 1) {
        let message = format!("{} must have one `OpMemoryModel`, after its imports", origins.inputs[position].quoted());
        found.push(Conflict::new(&rules::INPUT, position, None, message));
    }
    let mut repeats: Vec<NodeKey> = Vec::new();
    for Setting { op, word, what, name } in SETTINGS {
        let nodes = graph.section(Section::MemoryModel).chain(graph.section(Section::AddressingMode));
        let mut nodes = nodes.filter(|node| node.op() == op);
        let Some(first) = nodes.next() else { continue };
        repeats.extend(nodes.clone().map(Node::key));
        for node in nodes.filter(|node| node.word(word) != first.word(word)) {
            let [(here, ours), (there, theirs)] = [node, first].map(|node| (origins.of(node), name(node.word(word))));
            let message = format!("the {what} of {here} is `{ours}`, but that of {there} is `{theirs}`");
            found.push(here.conflict(&rules::MODEL, word, message).against(there, word, format!("the other {what}")));
        }
    }
    graph.remove_all(repeats)
}

/// Finds the entry points that a host could not tell apart.
pub(super) fn entry_points(graph: &Graph, origins: &Origins<'_>, found: &mut Vec<Conflict>) {
    let mut firsts = HashMap::new();
    for entry in EntryNode::all(graph).chain(graph.section(Section::Graphs).filter_map(EntryNode::of)) {
        let first = *firsts.entry((entry.selectors(), entry.name())).or_insert(entry.node);
        if first != entry.node {
            let (here, there) = (origins.of(entry.node), origins.of(first));
            let word = entry.name_word;
            let stage = entry.model().map_or("graph".into(), |model| format!("`{model}`"));
            let message = format!("{there} and {here} both have the {stage} entry point {}", Quoted(entry.name()));
            let conflict = here.conflict(&rules::ENTRY_POINT, word, message).about(entry.name());
            found.push(conflict.against(there, word, "first declared here"));
        }
    }
}
