//! Passes that change the shape of descriptors, and so the layout that the host must give.

mod combine;
mod dimensions;
mod separate;
mod split;
mod switch;

pub use combine::convert_to_sampled_images;
pub use dimensions::flatten_descriptor_arrays;
pub(crate) use dimensions::{flatten_where_possible, has_nested_descriptor_arrays};
pub use separate::split_combined_image_samplers;
pub use split::{DescriptorLevels, split_descriptors};
pub use switch::switch_on_descriptor_indices;

use super::support::{Typed, variables_in};
use spirvkit_core::grammar::{Decoration, StorageClass};
use spirvkit_graph::{Graph, Node};

const CLASSES: &[StorageClass] = &[StorageClass::UniformConstant, StorageClass::Uniform, StorageClass::StorageBuffer];

/// The variables that have a set and a binding.
fn descriptors(graph: &Graph) -> impl Iterator<Item = Node<'_>> {
    variables_in(graph, CLASSES).filter(|variable| variable.place().is_some())
}

/// Whether a struct is the contents of a buffer, and not a group of resources.
fn is_buffer(ty: Node<'_>) -> bool {
    ty.decorations().any(|it| matches!(it.kind, Decoration::Offset | Decoration::Block | Decoration::BufferBlock))
}
