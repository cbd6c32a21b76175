//! Removes the capabilities and extensions that a module declares and does not need.
//!
//! Declaring a capability can matter in ways that no instruction shows, so only those of a list are removed, for which
//! [`Module::capability_needs`] tells the whole story.

use super::keys;
use super::support::snapshot;
use spirvkit_core::grammar::{Capability as C, CapabilitySet, Entry, ExtSet, Extension, Op, Table, word};
use spirvkit_core::{Module, Section};
use spirvkit_graph::{Error, Graph, Node, View};

/// What may go, in the order in which it is tried. Where either of two would do, the later one therefore stays.
const REMOVABLE: &[C] = &[
    C::RayTraversalPrimitiveCullingKHR,
    C::RayTracingKHR,
    C::RayQueryKHR,
    C::ComputeDerivativeGroupLinearKHR,
    C::ComputeDerivativeGroupQuadsKHR,
    C::FragmentShaderShadingRateInterlockEXT,
    C::FragmentShaderSampleInterlockEXT,
    C::FragmentShaderPixelInterlockEXT,
    C::QuadControlKHR,
    C::ShaderClockKHR,
    C::PhysicalStorageBufferAddresses,
    C::VulkanMemoryModelDeviceScope,
    C::Groups,
    C::GroupNonUniformPartitionedNV,
    C::GroupNonUniformClustered,
    C::GroupNonUniformArithmetic,
    C::GroupNonUniformQuad,
    C::GroupNonUniformShuffleRelative,
    C::GroupNonUniformShuffle,
    C::GroupNonUniformBallot,
    C::GroupNonUniformVote,
    C::GroupNonUniform,
    C::StorageInputOutput16,
    C::StoragePushConstant16,
    C::UniformAndStorageBuffer16BitAccess,
    C::StorageBuffer16BitAccess,
    C::StoragePushConstant8,
    C::UniformAndStorageBuffer8BitAccess,
    C::StorageBuffer8BitAccess,
    C::Int64Atomics,
    C::Int64,
    C::Int16,
    C::Int8,
    C::Float64,
    C::Float16,
    C::ImageMSArray,
    C::StorageImageReadWithoutFormat,
    C::StorageImageWriteWithoutFormat,
    C::MinLod,
    C::ImageQuery,
    C::DerivativeControl,
    C::InterpolationFunction,
    C::Geometry,
];

/// Removes the unneeded ones among the common optional capabilities, and the extensions that only those bring. It leaves
/// a kernel alone, and a module that is yet to be linked.
pub fn trim_capabilities(graph: &mut Graph) -> Result<(), Error> {
    if graph.has_capability(C::Linkage) || graph.has_capability(C::Kernel) {
        return Ok(());
    }
    let module = snapshot(graph)?;
    let needs = module.capability_needs();
    let mut declared: Vec<C> = graph.section(Section::Capabilities).filter_map(capability_of).collect();
    declared.sort_unstable();
    declared.dedup();
    let mut enabled = with_implied(&declared);
    for candidate in REMOVABLE {
        let rest: Vec<C> = declared.iter().copied().filter(|other| other != candidate).collect();
        let left = with_implied(&rest);
        let loses_only_removable = enabled.iter().all(|it| left.contains(it) || REMOVABLE.contains(&it));
        if loses_only_removable && needs.iter().all(|any_of| left.contains_any(any_of) || !enabled.contains_any(any_of))
        {
            (declared, enabled) = (rest, left);
        }
    }
    let is_dropped = |node: &Node<'_>| capability_of(*node).is_some_and(|it| !declared.contains(&it));
    let is_unneeded = |node: &Node<'_>| {
        let extension = Extension::from_name(node.string(word::Extension::NAME)).filter(|_| node.op() == Op::Extension);
        extension.is_some_and(|it| is_of_removable(it) && !needs_extension(&module, &declared, it))
            && graph
                .section(Section::Imports)
                .all(|import| import.string(word::ExtInstImport::NAME) != node.string(word::Extension::NAME))
    };
    let capabilities = graph.section(Section::Capabilities).filter(is_dropped);
    graph.remove_all(keys(capabilities.chain(graph.section(Section::Extensions).filter(is_unneeded))))
}

fn capability_of(node: Node<'_>) -> Option<C> {
    if let View::Capability { capability } = node.view() { Some(capability) } else { None }
}

fn with_implied(capabilities: &[C]) -> CapabilitySet {
    let mut set = CapabilitySet::default();
    capabilities.iter().for_each(|&capability| set.declare(capability));
    set
}

fn is_of_removable(extension: Extension) -> bool {
    REMOVABLE.iter().filter_map(|capability| capability.entry()).any(|entry| entry.extensions().contains(&extension))
}

/// Whether a capability, an opcode or an enumerant comes from `extension`, and not from the module's version.
fn needs_extension(module: &Module<'_>, capabilities: &[C], extension: Extension) -> bool {
    let is_extended = |entry: &Entry| ExtSet::ALL.iter().any(|&set| entry.table() == Table::of_set(set));
    let used = module.entries_used().iter().map(|id| id.entry()).filter(|entry| entry.table() != C::table());
    let mut entries = used.chain(capabilities.iter().filter_map(|capability| capability.entry()));
    entries.any(|entry| {
        entry.extensions().contains(&extension) && (!entry.is_core_in(module.header().version) || is_extended(entry))
    })
}
