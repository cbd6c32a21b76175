use crate::{Graph, Node};
use spirvkit_core::Section;
use spirvkit_core::grammar::{ExecutionModel, Op};

/// An instruction that declares an entry point, of any of the three opcodes.
#[derive(Clone, Copy)]
pub(crate) struct EntryPoint<'g> {
    pub node: Node<'g>,
    pub name_word: usize,
}

impl<'g> EntryPoint<'g> {
    pub(crate) fn of(node: Node<'g>) -> Option<Self> {
        let name_word = match node.op() {
            Op::GraphEntryPointARM => 2,
            Op::EntryPoint => 3,
            Op::ConditionalEntryPointINTEL => 4,
            _ => return None,
        };
        Some(Self { node, name_word })
    }

    /// The entry points of functions, and not those of graphs.
    pub(crate) fn all(graph: &'g Graph) -> impl Iterator<Item = Self> + Clone {
        graph.section(Section::EntryPoints).filter_map(Self::of)
    }

    /// Its condition and its execution model, where it has them.
    pub(crate) fn selectors(self) -> &'g [u32] {
        &self.node.words()[1..self.name_word - 1]
    }

    /// Its stage, unless it is a graph's.
    pub(crate) fn model(self) -> Option<ExecutionModel> {
        self.selectors().last().map(|&word| ExecutionModel(word))
    }

    pub(crate) fn function(self) -> Node<'g> {
        self.node.input(self.name_word - 1)
    }

    pub(crate) fn name(self) -> &'g [u8] {
        self.node.string(self.name_word)
    }

    /// The word at which its variables start.
    pub(crate) fn interface_word(self) -> usize {
        self.name_word + self.name().len() / 4 + 1
    }

    /// The variables that it lists.
    pub(crate) fn interface(self) -> impl Iterator<Item = Node<'g>> + Clone {
        self.node.inputs().filter(move |input| input.word > self.name_word).map(|input| input.def())
    }

    /// Its words after the first, with `variables` for those that it lists, unless that changes nothing.
    pub(crate) fn with_interface(self, variables: impl Iterator<Item = Node<'g>>) -> Option<Vec<u32>> {
        let head = self.node.words()[1..self.interface_word()].iter().copied();
        let operands: Vec<u32> = head.chain(variables.map(|variable| variable.id().0)).collect();
        (operands != self.node.words_from(1)).then_some(operands)
    }
}
