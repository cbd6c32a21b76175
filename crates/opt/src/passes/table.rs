use super::Preserve;
use spirvkit_graph::{Error, Graph};

/// A pass that takes no value, for callers that pick passes by name or try them all. [`ALL`] has them.
///
/// ```
/// # use spirvkit_opt::passes::{self, Preserve};
/// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
/// # let module = spirvkit_core::Module::parse(&bytes)?;
/// # let mut graph = spirvkit_graph::Graph::new(&module)?;
/// for pass in passes::ALL.iter().filter(|pass| pass.name.starts_with("strip-")) {
///     (pass.run)(&mut graph, Preserve::default())?;
/// }
/// assert!(graph.nodes().all(|node| node.name().is_none()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pass {
    /// Its flag in `spirvkit opt` and `spirv-opt`, without the leading dashes.
    pub name: &'static str,
    /// What it does, in a line.
    pub summary: &'static str,
    /// Runs it. Only the removal of dead code looks at what is to be preserved.
    pub run: fn(&mut Graph, Preserve) -> Result<(), Error>,
}

/// The clean-up passes that take no value, in an order in which each makes work for the later ones.
pub const ALL: &[Pass] = &[
    Pass {
        name: "strip-debug",
        summary: "Remove names, sources, lines and debug information",
        run: |graph, _| super::strip_debug(graph),
    },
    Pass {
        name: "strip-nonsemantic",
        summary: "Remove non-semantic instructions and HLSL's reflection decorations",
        run: |graph, _| super::strip_nonsemantic(graph),
    },
    Pass {
        name: "flatten-decorations",
        summary: "Replace decoration groups with plain decorations",
        run: |graph, _| super::flatten_decorations(graph),
    },
    Pass {
        name: "freeze-spec-const",
        summary: "Turn specialisation constants into constants with their default values",
        run: |graph, _| super::freeze_spec_constants(graph),
    },
    Pass {
        name: "fold-spec-const-op-composite",
        summary: "Evaluate the specialisation constants that are computed from constants",
        run: |graph, _| super::fold_spec_constants(graph),
    },
    Pass {
        name: "eliminate-dead-branches",
        summary: "Resolve branches on constants, and remove unreachable blocks",
        run: |graph, _| super::eliminate_dead_branches(graph),
    },
    Pass {
        name: "eliminate-dead-functions",
        summary: "Remove functions that no entry point or export reaches",
        run: |graph, _| super::eliminate_dead_functions(graph),
    },
    Pass {
        name: "eliminate-dead-code-aggressive",
        summary: "Remove everything that cannot change the results",
        run: super::eliminate_dead_code,
    },
    Pass {
        name: "eliminate-dead-const",
        summary: "Remove unused constants",
        run: |graph, _| super::eliminate_dead_constants(graph),
    },
    Pass {
        name: "remove-duplicates",
        summary: "Merge equal types, constants, imports, capabilities and decorations",
        run: |graph, _| super::remove_duplicates(graph),
    },
    Pass {
        name: "compact-ids",
        summary: "Number the ids from 1 without gaps",
        run: |graph, _| {
            super::compact_ids(graph);
            Ok(())
        },
    },
];
