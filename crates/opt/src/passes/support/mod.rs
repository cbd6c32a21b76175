//! What several passes share.

mod accesses;
mod editing;
mod parts;
mod reading;

pub(super) use accesses::{deepen_accesses, expand_copy, first_obstacle};
pub(super) use editing::{
    add_extension, copy_decorations, copy_of, declare_before_use, integer, replace_variables, retire, set_decoration,
    set_indices, set_pointee,
};
pub(super) use parts::{Splitter, Splitting};
pub(super) use reading::{Chain, Typed, describe, is_descriptive, typed, types_holding, variables_in};

use crate::ir::size_with_operands;
use spirvkit_core::Module;
use spirvkit_graph::{Error, Graph, Node};

/// How many instructions a pass may add, beyond four for each that the module has.
const GROWTH_ALLOWANCE: usize = 500_000;

/// How many instructions a copy of `node` counts as, with its name and its decorations.
pub(super) fn annotated_size(node: Node<'_>) -> usize {
    let nodes = std::iter::once(node).chain(node.annotations().map(|found| found.user));
    nodes.map(|node| size_with_operands(node.words().len())).sum()
}

/// Bounds the work of a pass that writes arrays out, since a few words can declare billions of elements.
pub(super) struct Budget(usize);

impl Budget {
    pub(super) fn new(graph: &Graph) -> Self {
        Self(GROWTH_ALLOWANCE + 4 * graph.nodes().count())
    }

    pub(super) fn spend(&mut self, instructions: usize) -> Result<(), Error> {
        let refusal = || Error::Unsuitable(format!("it would add more than {GROWTH_ALLOWANCE} instructions"));
        self.0 = self.0.checked_sub(instructions).ok_or_else(refusal)?;
        Ok(())
    }
}

/// The graph as a module with the same ids, for the analyses that read one.
pub(super) fn snapshot(graph: &Graph) -> Result<Module<'static>, Error> {
    Ok(Module::from_words(graph.to_words()?)?)
}
