//! Passes as plain functions of a [`Graph`]. Each keeps a valid module valid, unless it brings to light a
//! fault that a decoration group or a specialisation constant hid from the validator.
//!
//! None needs a valid module, but on an invalid one a pass may stop with an [`Error`].

mod bindings;
mod canonical_ids;
mod capabilities;
mod dead;
mod descriptors;
mod entry_points;
mod fixups;
mod groups;
mod interfaces;
mod interlock;
mod kills;
mod members;
mod memory_model;
mod pointer_chains;
mod robust;
mod specialization;
mod stages;
mod strip;
mod support;
mod table;
mod unneeded;
mod volatile;

pub use bindings::{BindingMove, remap_bindings};
pub use canonical_ids::canonicalize_ids;
pub use capabilities::trim_capabilities;
pub use dead::{
    Preserve, eliminate_dead_branches, eliminate_dead_code, eliminate_dead_constants, eliminate_dead_functions,
};
pub use descriptors::{
    DescriptorLevels, convert_to_sampled_images, flatten_descriptor_arrays, split_combined_image_samplers,
    split_descriptors, switch_on_descriptor_indices,
};
pub use entry_points::{keep_entry_point, rename_entry_point};
pub use fixups::{fix_call_arguments, fix_forward_references, fix_interpolants};
pub use groups::flatten_decorations;
pub use interfaces::remove_unused_interface_variables;
pub use interlock::place_interlocks;
pub use kills::wrap_kills;
pub use members::eliminate_dead_members;
pub use memory_model::upgrade_memory_model;
pub use robust::clamp_indices;
pub use specialization::{fold_spec_constants, freeze_spec_constants, set_spec_default_words, set_spec_defaults};
pub use spirvkit_graph::EntrySelector;
pub use stages::{
    Components, LiveInputs, eliminate_dead_components, eliminate_dead_output_stores, eliminate_dead_outputs,
    split_interface_variables,
};
pub use strip::{strip_debug, strip_nonsemantic};
pub use table::{ALL, Pass};
pub use unneeded::eliminate_dead_variables;
pub use volatile::spread_volatile_semantics;

pub(crate) use descriptors::{flatten_where_possible, has_nested_descriptor_arrays};
pub(crate) use fixups::{has_forward_references, may_keep_chain_arguments};
pub(crate) use interfaces::{complete_interfaces, may_have_wrong_interfaces};
pub(crate) use interlock::has_interlocks;
pub(crate) use kills::has_kills;
pub(crate) use pointer_chains::{combine_pointer_chains, has_pointer_chains};
pub(crate) use specialization::is_specialisable;
pub(crate) use strip::{core_debug, imports_debug_info, may_have_nonsemantic, without_core_debug};

use spirvkit_graph::{Error, Graph, Node, NodeKey};

/// Numbers the ids from 1 without gaps: [`Graph::compact_ids`].
pub fn compact_ids(graph: &mut Graph) {
    graph.compact_ids();
}

/// Keeps the first of equal declarations, names and decorations: [`Graph::merge_duplicates`].
pub fn remove_duplicates(graph: &mut Graph) -> Result<(), Error> {
    graph.merge_duplicates()
}

fn keys<'g>(nodes: impl IntoIterator<Item = Node<'g>>) -> Vec<NodeKey> {
    nodes.into_iter().map(Node::key).collect()
}
