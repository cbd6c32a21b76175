//! The passes that remove dead code. They run on the optimiser's IR and load the graph anew from the result, so ids
//! stay as they are and a `NodeKey` from before does not.

use crate::runner::Runner;
use crate::step::{Action, Step};
use crate::{Optimizer, catalogue};
use spirvkit_core::{Module, Target};
use spirvkit_graph::{Error, Graph};

/// What the removal of dead code keeps although nothing uses it.
///
/// Later versions may add fields, so end a struct literal with `..Preserve::default()`.
///
/// ```
/// # use spirvkit_opt::passes::{Preserve, eliminate_dead_code};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// # let mut graph = spirvkit_graph::Graph::new(&module)?;
/// eliminate_dead_code(&mut graph, Preserve { bindings: true, ..Preserve::default() })?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Preserve {
    /// Variables with a descriptor set or a binding.
    pub bindings: bool,
    /// Every variable that an entry point lists. Outputs are kept in any case.
    pub interface: bool,
    /// Constants with a `SpecId`.
    pub spec_constants: bool,
}

/// Removes what cannot change the module's results: unused values, stores to variables that nothing reads, selections
/// and loops with no effect, unreachable blocks, and unused functions, variables, constants and types.
///
/// An instruction whose effects are not known is kept. Debug information keeps no code alive.
pub fn eliminate_dead_code(graph: &mut Graph, preserve: Preserve) -> Result<(), Error> {
    run(graph, preserve, catalogue::eliminate_dead_code)
}

/// Makes each branch on a constant go one way only, and removes the blocks that execution cannot reach.
pub fn eliminate_dead_branches(graph: &mut Graph) -> Result<(), Error> {
    run(graph, Preserve::default(), catalogue::eliminate_dead_branches)
}

/// Removes the functions that no entry point or export reaches.
pub fn eliminate_dead_functions(graph: &mut Graph) -> Result<(), Error> {
    run(graph, Preserve::default(), catalogue::eliminate_dead_functions)
}

/// Removes the constants that nothing uses, specialisation constants included.
pub fn eliminate_dead_constants(graph: &mut Graph) -> Result<(), Error> {
    run(graph, Preserve::default(), catalogue::eliminate_dead_constants)
}

fn run(graph: &mut Graph, preserve: Preserve, transforms: fn(&mut Runner<'_, '_>)) -> Result<(), Error> {
    let steps = vec![Step::of(Action::Code(transforms))];
    let optimizer = Optimizer {
        steps,
        preserve,
        validates_input: false,
        validates_result: false,
        ..Optimizer::new(Target::SPV_1_6)
    };
    let module = Module::from_words(graph.to_words()?)?;
    let words = optimizer.run(&module).map_err(|error| match error {
        crate::Error::Step { error, .. } => error,
        crate::Error::Input(diagnostics) | crate::Error::Result { diagnostics, .. } => diagnostics.into(),
    })?;
    if words != module.words() {
        *graph = Graph::new(&Module::from_words(words)?)?;
    }
    Ok(())
}
