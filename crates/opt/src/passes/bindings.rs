//! Moves descriptors to other sets and bindings.

use hashbrown::HashMap;
use spirvkit_build::{Decoration as Stated, Shorthands, ValueId};
use spirvkit_core::Section;
use spirvkit_core::grammar::Decoration;
use spirvkit_graph::{Error, Graph, Node};

/// Where descriptors go. A place is a set and a binding.
///
/// ```
/// # use spirvkit_opt::passes::{BindingMove, remap_bindings};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// # let mut graph = spirvkit_graph::Graph::new(&module)?;
/// // Set 0, binding 1 becomes set 2, binding 0.
/// remap_bindings(&mut graph, &[BindingMove::Binding((0, 1), (2, 0))])?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingMove {
    /// Every descriptor of the first set goes to the second, and keeps its binding.
    Set(u32, u32),
    /// The descriptors at the first place go to the second, whatever becomes of their set.
    Binding((u32, u32), (u32, u32)),
}

/// Makes all of `moves` at once, so that two places can be swapped. One that matches nothing is ignored, so that
/// shaders can share one list, and a later one for the same place or set replaces an earlier.
///
/// # Errors
///
/// If descriptors from different places would share one. The graph is then as it was.
pub fn remap_bindings(graph: &mut Graph, moves: &[BindingMove]) -> Result<(), Error> {
    let (mut sets, mut places) = (HashMap::new(), HashMap::new());
    for &each in moves {
        match each {
            BindingMove::Set(from, to) => _ = sets.insert(from, to),
            BindingMove::Binding(from, to) => _ = places.insert(from, to),
        }
    }
    let value = |node: Node<'_>, kind| Some(node.decoration(kind)?.value());
    let (mut origins, mut changes) = (HashMap::new(), Vec::new());
    for variable in graph.section(Section::Globals).filter(|node| node.op().is_variable()) {
        // OpenGL has no sets, so its bindings count as set 0. It numbers each kind of resource on its own.
        let set = value(variable, Decoration::DescriptorSet);
        let binding = value(variable, Decoration::Binding);
        let (Some(binding), Some(id)) = (binding, variable.result::<ValueId>()) else { continue };
        let from = (set.unwrap_or(0), binding);
        let to = places.get(&from).copied().unwrap_or((sets.get(&from.0).copied().unwrap_or(from.0), binding));
        if let Some(other) = origins.insert(to, from).filter(|&other| other != from && set.is_some()) {
            return Err(Error::BindingClash { from: [other, from], to });
        }
        changes.extend((to.0 != from.0).then_some((id, Decoration::DescriptorSet, Stated::DescriptorSet(to.0))));
        changes.extend((to.1 != from.1).then_some((id, Decoration::Binding, Stated::Binding(to.1))));
    }
    for (id, kind, stated) in changes {
        graph.undecorate(graph.def(id).key(), |decorated| decorated.kind == kind)?;
        graph.decorate(id, stated);
    }
    Ok(())
}
