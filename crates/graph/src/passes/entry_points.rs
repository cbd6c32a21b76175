use super::keys;
use super::unneeded::{eliminate_dead_functions, is_seen_outside, remove_unneeded};
use crate::entry_point::EntryPoint;
use crate::{Error, Graph, Node};
use spirvkit_build::Problem;
use spirvkit_core::grammar::{ExecutionModel, StorageClass};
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
    fn of(entry: EntryPoint<'_>) -> Self {
        Self { name: String::from_utf8_lossy(entry.name()).into_owned(), model: entry.model() }
    }

    fn find<'g>(&self, graph: &'g Graph) -> Result<EntryPoint<'g>, Error> {
        let mut matching = EntryPoint::all(graph).filter(|entry| {
            entry.name() == self.name.as_bytes() && self.model.is_none_or(|it| Some(it) == entry.model())
        });
        match (matching.next(), matching.next()) {
            (Some(entry), None) => Ok(entry),
            _ => {
                Err(Error::EntryPoint { wanted: self.clone(), present: EntryPoint::all(graph).map(Self::of).collect() })
            }
        }
    }
}

/// Removes the other entry points, with their execution modes, inputs and outputs, and then the functions that are
/// not called any more. [`eliminate_dead_code`](super::eliminate_dead_code) removes the resources that only they used.
///
/// # Errors
///
/// Unless exactly one entry point matches.
pub fn keep_entry_point(graph: &mut Graph, entry: &EntrySelector) -> Result<(), Error> {
    let kept = entry.find(graph)?;
    let others = EntryPoint::all(graph).filter(|other| other.node != kept.node);
    let modes = graph.section(Section::Modes).filter(|mode| mode.input(1) != kept.function());
    let mut varyings = keys(others.clone().flat_map(EntryPoint::interface).filter(|&variable| is_varying(variable)));
    varyings.sort_unstable();
    varyings.dedup();
    varyings.retain(|&variable| !is_seen_outside(graph.node(variable)));
    graph.remove_all(keys(others.map(|other| other.node).chain(modes)))?;
    eliminate_dead_functions(graph)?;
    remove_unneeded(graph, varyings)
}

fn is_varying(node: Node<'_>) -> bool {
    node.op().is_variable() && matches!(node.storage_class(), StorageClass::Input | StorageClass::Output)
}

/// Gives an entry point the name by which the host asks for it. The `OpName` of its function stays.
///
/// # Errors
///
/// Unless exactly one entry point matches, or if `name` holds a NUL, is too long or is taken in that stage.
pub fn rename_entry_point(graph: &mut Graph, entry: &EntrySelector, name: &str) -> Result<(), Error> {
    let entry @ EntryPoint { node, name_word } = entry.find(graph)?;
    if name.contains('\0') {
        return Err(Problem::Nul.at(node.op()).into());
    }
    let has_name = |other: &EntryPoint<'_>| (other.selectors(), other.name()) == (entry.selectors(), name.as_bytes());
    if let Some(other) = EntryPoint::all(graph).filter(|other| other.node != node).find(has_name) {
        return Err(Error::NameTaken(EntrySelector::of(other)));
    }
    let mut text = vec![0u32; name.len() / 4 + 1];
    bytemuck::cast_slice_mut(&mut text)[..name.len()].copy_from_slice(name.as_bytes());
    let operands = [&node.words()[1..name_word], &text, node.words_from(entry.interface_word())].concat();
    graph.set_words(node.key(), node.op(), &operands)
}
