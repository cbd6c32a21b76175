//! Marks as volatile the built-ins that can change while an invocation runs, as Vulkan demands.
//!
//! A ray may move to another subgroup whenever it calls a shader, and from SPIR-V 1.6 on a fragment may become a helper.

use super::keys;
use super::support::{Chain, Typed};
use hashbrown::HashSet;
use spirvkit_build::Shorthands;
use spirvkit_core::grammar::{BuiltIn, Capability, Decoration, ExecutionModel, MemoryAccess, Op, Version, word};
use spirvkit_graph::{EntryNode, Error, Graph, NodeKey};

/// Decorates those built-ins `Volatile`. Under the Vulkan memory model, which has no such decoration, it makes their
/// loads volatile.
pub fn spread_volatile_semantics(graph: &mut Graph) -> Result<(), Error> {
    let version = graph.header().version;
    let mut variables = keys(EntryNode::all(graph).flat_map(|entry| {
        entry.interface().filter(move |variable| {
            let built_in = variable.decorated_with(Decoration::BuiltIn).map(BuiltIn);
            entry.model().zip(built_in).is_some_and(|(stage, built_in)| can_change(built_in, stage, version))
        })
    }));
    variables.sort_unstable();
    variables.dedup();
    if graph.has_capability(Capability::VulkanMemoryModel) {
        return make_loads_volatile(graph, variables);
    }
    for variable in variables {
        if graph.node(variable).decoration(Decoration::Volatile).is_none() {
            graph.decorate(graph.node(variable).value(), spirvkit_build::Decoration::Volatile);
        }
    }
    Ok(())
}

fn can_change(built_in: BuiltIn, stage: ExecutionModel, version: Version) -> bool {
    use {BuiltIn as B, ExecutionModel as Stage};
    match built_in {
        B::HelperInvocation => stage == Stage::Fragment && version >= Version::V1_6,
        B::RayTmaxKHR => stage == Stage::IntersectionKHR,
        B::SMIDNV
        | B::WarpIDNV
        | B::SubgroupSize
        | B::SubgroupLocalInvocationId
        | B::SubgroupEqMask
        | B::SubgroupGeMask
        | B::SubgroupGtMask
        | B::SubgroupLeMask
        | B::SubgroupLtMask => matches!(
            stage,
            Stage::RayGenerationKHR
                | Stage::ClosestHitKHR
                | Stage::MissKHR
                | Stage::IntersectionKHR
                | Stage::CallableKHR
        ),
        _ => false,
    }
}

fn make_loads_volatile(graph: &mut Graph, mut pointers: Vec<NodeKey>) -> Result<(), Error> {
    // Its position among the words after the first.
    const MEMORY_ACCESS: usize = word::Load::MEMORY_ACCESS - word::AFTER_OPCODE;
    let mut seen = HashSet::new();
    while let Some(pointer) = pointers.pop() {
        for user in keys(graph.node(pointer).users()).into_iter().filter(|&user| seen.insert(user)) {
            let node = graph.node(user);
            if node.op() == Op::Load {
                let mut words = node.words_from(word::AFTER_OPCODE).to_vec();
                words.resize(words.len().max(MEMORY_ACCESS + 1), 0);
                words[MEMORY_ACCESS] |= MemoryAccess::Volatile.0;
                graph.set_words(user, Op::Load, &words)?;
            } else if node.op() == Op::CopyObject || Chain::of(node).is_some() {
                pointers.push(user);
            }
        }
    }
    Ok(())
}
