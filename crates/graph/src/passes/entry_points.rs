use super::unneeded::{is_seen_outside, remove_unneeded};
use super::{eliminate_dead_functions, keys};
use crate::{Error, Graph, Node, NodeKey};
use spirvkit_build::Problem;
use spirvkit_core::grammar::{ExecutionModel, Op, StorageClass};
use spirvkit_core::{Quoted, Section};
use std::fmt;

/// Picks an entry point by its name and, where several have that name, its stage.
///
/// It converts from `main`, and from `main:Fragment` with an execution model as the grammar spells it.
///
/// ```
/// # use spirvkit_graph::passes::{keep_entry_point, rename_entry_point};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// # let mut graph = spirvkit_graph::Graph::new(&module)?;
/// rename_entry_point(&mut graph, &"main".into(), "saxpy")?;
/// assert!(keep_entry_point(&mut graph, &"main".into()).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntrySelector {
    /// The name.
    pub name: String,
    /// The stage, if it matters.
    pub model: Option<ExecutionModel>,
}

impl From<&str> for EntrySelector {
    fn from(text: &str) -> Self {
        let split = text.rsplit_once(':').and_then(|(name, model)| Some((name, ExecutionModel::from_name(model)?)));
        Self { name: split.map_or(text, |(name, _)| name).to_owned(), model: split.map(|(_, model)| model) }
    }
}

impl fmt::Display for EntrySelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stage = self.model.map_or_else(String::new, |model| format!(":{model}"));
        Quoted((self.name.clone() + &stage).as_bytes()).fmt(f)
    }
}

impl EntrySelector {
    fn find(&self, graph: &Graph) -> Result<NodeKey, Error> {
        let entries = graph.section(Section::EntryPoints);
        let mut matching = entries.clone().filter(|&entry| {
            entry.string(name_word(entry)) == self.name.as_bytes() && self.model.is_none_or(|it| it == model(entry))
        });
        if let (Some(entry), None) = (matching.next(), matching.next()) {
            return Ok(entry.key());
        }
        let name = |entry: Node<'_>| String::from_utf8_lossy(entry.string(name_word(entry))).into_owned();
        let present = entries.map(|entry| Self { name: name(entry), model: Some(model(entry)) }).collect();
        Err(Error::EntryPoint { wanted: self.clone(), present })
    }
}

fn name_word(entry: Node<'_>) -> usize {
    if entry.op() == Op::ConditionalEntryPointINTEL { 4 } else { 3 }
}

fn model(entry: Node<'_>) -> ExecutionModel {
    ExecutionModel(entry.word(name_word(entry) - 2))
}

/// The word at which an entry point's variables start.
pub(super) fn interface_word(entry: Node<'_>) -> usize {
    name_word(entry) + entry.string(name_word(entry)).len() / 4 + 1
}

/// Removes the other entry points, with their execution modes, inputs and outputs, and then the functions that are
/// not called any more. [`eliminate_dead_code`](super::eliminate_dead_code) removes the resources that only they used.
///
/// # Errors
///
/// Unless exactly one entry point matches.
pub fn keep_entry_point(graph: &mut Graph, entry: &EntrySelector) -> Result<(), Error> {
    let kept = graph.node(entry.find(graph)?);
    let others = graph.section(Section::EntryPoints).filter(|&other| other != kept);
    let modes = graph.section(Section::Modes).filter(|mode| mode.word(1) != kept.word(name_word(kept) - 1));
    let listed = others.clone().flat_map(Node::inputs).map(|input| input.def());
    let varyings = keys(listed.filter(|&variable| is_varying(variable) && !is_seen_outside(variable)));
    graph.remove_all(keys(others.chain(modes)))?;
    eliminate_dead_functions(graph)?;
    remove_unneeded(graph, varyings)
}

fn is_varying(node: Node<'_>) -> bool {
    node.op().is_variable() && matches!(StorageClass(node.word(3)), StorageClass::Input | StorageClass::Output)
}

/// Gives an entry point the name by which the host asks for it. The `OpName` of its function stays.
///
/// # Errors
///
/// Unless exactly one entry point matches, or if `name` holds a NUL or is too long.
pub fn rename_entry_point(graph: &mut Graph, entry: &EntrySelector, name: &str) -> Result<(), Error> {
    let node = graph.node(entry.find(graph)?);
    if name.contains('\0') {
        return Err(Problem::Nul.at(node.op()).into());
    }
    let mut text = vec![0u32; name.len() / 4 + 1];
    bytemuck::cast_slice_mut(&mut text)[..name.len()].copy_from_slice(name.as_bytes());
    let operands = [&node.words()[1..name_word(node)], &text, node.words_from(interface_word(node))].concat();
    graph.set_words(node.key(), node.op(), &operands)
}
