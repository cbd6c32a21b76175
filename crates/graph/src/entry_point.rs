//! Entry points, and how a user names one.

use crate::{Error, Graph, Node};
use spirvkit_core::grammar::{ExecutionModel, Op, word};
use spirvkit_core::{Quoted, Section};
use std::fmt;

/// An instruction that declares an entry point, of any of the three opcodes.
///
/// See the [example of `EntrySelector`](crate::EntrySelector).
#[derive(Clone, Copy, Debug)]
pub struct EntryNode<'g> {
    /// The instruction.
    pub node: Node<'g>,
    /// The word at which its name starts.
    pub name_word: usize,
}

impl<'g> EntryNode<'g> {
    /// The entry point that `node` declares, if it declares one.
    pub fn of(node: Node<'g>) -> Option<Self> {
        let name_word = match node.op() {
            Op::GraphEntryPointARM => word::GraphEntryPointARM::NAME,
            Op::EntryPoint => word::EntryPoint::NAME,
            Op::ConditionalEntryPointINTEL => word::ConditionalEntryPointINTEL::NAME,
            _ => return None,
        };
        Some(Self { node, name_word })
    }

    /// The entry points of functions, and not those of graphs.
    pub fn all(graph: &'g Graph) -> impl Iterator<Item = Self> + Clone {
        graph.section(Section::EntryPoints).filter_map(Self::of)
    }

    /// Each form has its function or graph just before its name.
    fn function_word(self) -> usize {
        self.name_word - 1
    }

    /// Its condition and its execution model, where it has them.
    pub fn selectors(self) -> &'g [u32] {
        &self.node.words()[word::AFTER_OPCODE..self.function_word()]
    }

    /// Its stage, unless it is a graph's.
    pub fn model(self) -> Option<ExecutionModel> {
        self.selectors().last().map(|&word| ExecutionModel(word))
    }

    /// Its function, or its graph.
    pub fn function(self) -> Node<'g> {
        self.node.input(self.function_word())
    }

    /// The name by which the host asks for it.
    pub fn name(self) -> &'g [u8] {
        self.node.string(self.name_word)
    }

    /// The word at which its variables start.
    pub fn interface_word(self) -> usize {
        self.name_word + self.name().len() / 4 + 1
    }

    /// The variables that it lists.
    pub fn interface(self) -> impl Iterator<Item = Node<'g>> + Clone {
        self.node.inputs().filter(move |input| input.word > self.name_word).map(|input| input.def())
    }

    /// Its words after the first, with `variables` for those that it lists, unless that changes nothing.
    pub fn with_interface(self, variables: impl Iterator<Item = Node<'g>>) -> Option<Vec<u32>> {
        let head = self.node.words()[word::AFTER_OPCODE..self.interface_word()].iter().copied();
        let operands: Vec<u32> = head.chain(variables.map(|variable| variable.id().0)).collect();
        (operands != self.node.words_from(word::AFTER_OPCODE)).then_some(operands)
    }
}

/// Picks an entry point by its name and, where several have that name, its stage.
///
/// It converts from `main`, and from `main:Fragment` with an execution model as the grammar spells it.
///
/// ```
/// # use spirvkit_graph::EntrySelector;
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// # let graph = spirvkit_graph::Graph::new(&module)?;
/// let entry = EntrySelector::from("main:GLCompute").find(&graph)?;
/// assert_eq!(entry.function().name(), Some(entry.name()));
/// assert!(EntrySelector::from("main:Vertex").find(&graph).is_err());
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
    /// The selector that picks exactly `entry`.
    pub fn of(entry: EntryNode<'_>) -> Self {
        Self { name: String::from_utf8_lossy(entry.name()).into_owned(), model: entry.model() }
    }

    /// The entry point that it picks.
    ///
    /// # Errors
    ///
    /// Unless exactly one matches.
    pub fn find<'g>(&self, graph: &'g Graph) -> Result<EntryNode<'g>, Error> {
        let mut matching = EntryNode::all(graph).filter(|entry| {
            entry.name() == self.name.as_bytes() && self.model.is_none_or(|it| Some(it) == entry.model())
        });
        match (matching.next(), matching.next()) {
            (Some(entry), None) => Ok(entry),
            _ => {
                Err(Error::EntryPoint { wanted: self.clone(), present: EntryNode::all(graph).map(Self::of).collect() })
            }
        }
    }
}
