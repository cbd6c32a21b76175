//! The capabilities that Vulkan demands for choosing from an array of descriptors by an index that is not a constant.

use super::{AnyOf, storage_class_of_buffer};
use crate::grammar::{Capability as C, Decoration, Dim, Op, StorageClass, word};
use crate::{Inst, Module, Type};

/// An access chain that chooses a descriptor by a value that is not a constant.
///
/// See the [example of `needs`](crate::needs).
#[derive(Clone, Copy, Debug)]
pub struct DynamicIndex<'m> {
    /// The access chain.
    pub chain: Inst<'m>,
    /// The one capability that it needs.
    pub any_of: AnyOf,
}

impl DynamicIndex<'_> {
    /// The capability that it needs besides, if the index or its result is decorated `NonUniform`.
    pub(super) fn for_non_uniformity(&self, module: &Module<'_>) -> AnyOf {
        let ids = [word::RESULT, word::AccessChain::INDEXES].map(|word| self.chain.id(word));
        if !ids.into_iter().any(|id| module.decorations(id).has(Decoration::NonUniform)) {
            return &[];
        }
        match *self.any_of {
            [C::UniformBufferArrayDynamicIndexing] => &[C::UniformBufferArrayNonUniformIndexing],
            [C::StorageBufferArrayDynamicIndexing] => &[C::StorageBufferArrayNonUniformIndexing],
            [C::SampledImageArrayDynamicIndexing] => &[C::SampledImageArrayNonUniformIndexing],
            [C::StorageImageArrayDynamicIndexing] => &[C::StorageImageArrayNonUniformIndexing],
            [C::InputAttachmentArrayDynamicIndexing] => &[C::InputAttachmentArrayNonUniformIndexing],
            [C::UniformTexelBufferArrayDynamicIndexing] => &[C::UniformTexelBufferArrayNonUniformIndexing],
            [C::StorageTexelBufferArrayDynamicIndexing] => &[C::StorageTexelBufferArrayNonUniformIndexing],
            _ => &[],
        }
    }
}

/// What allows a dynamic index into what `pointer` points to, if that is an array of descriptors.
fn to_index(module: &Module<'_>, pointer: &Type) -> AnyOf {
    let (Some(storage), array) = (pointer.storage, module.ty(pointer.element)) else { return &[] };
    if !array.is_array() {
        return &[];
    }
    let descriptor = module.ty(array.element);
    let is_block = || module.decorations(descriptor.id).has(Decoration::Block);
    match (storage_class_of_buffer(module, storage, array), descriptor.op) {
        (StorageClass::Uniform, Op::TypeStruct) if is_block() => &[C::UniformBufferArrayDynamicIndexing],
        (StorageClass::StorageBuffer, Op::TypeStruct) if storage == StorageClass::Uniform || is_block() => {
            &[C::StorageBufferArrayDynamicIndexing]
        }
        (StorageClass::UniformConstant, Op::TypeSampler) => &[C::SampledImageArrayDynamicIndexing],
        (StorageClass::UniformConstant, Op::TypeImage | Op::TypeSampledImage) => {
            let image = if descriptor.op == Op::TypeImage { descriptor.id } else { descriptor.element };
            match module.image(image).map(|image| (image.dim, image.sampled == Some(false))) {
                Some((Dim::SubpassData, _)) => &[C::InputAttachmentArrayDynamicIndexing],
                Some((Dim::Buffer, false)) => &[C::UniformTexelBufferArrayDynamicIndexing],
                Some((Dim::Buffer, true)) => &[C::StorageTexelBufferArrayDynamicIndexing],
                Some((_, false)) => &[C::SampledImageArrayDynamicIndexing],
                Some((_, true)) => &[C::StorageImageArrayDynamicIndexing],
                None => &[],
            }
        }
        _ => &[],
    }
}

/// The dynamic indexes into arrays of descriptors, in order. A specialisation constant counts as a constant.
pub fn dynamic_indexes<'m>(module: &'m Module<'m>) -> impl Iterator<Item = DynamicIndex<'m>> {
    let has_arrays = module
        .global_variables()
        .any(|variable| !to_index(module, module.ty(variable.id(word::RESULT_TYPE))).is_empty());
    let chains: &[Op] = if has_arrays { &[Op::AccessChain, Op::InBoundsAccessChain] } else { &[] };
    module.code_with(chains).filter_map(|chain| {
        let (base, first_index) = (chain.id(word::AccessChain::BASE), chain.id(word::AccessChain::INDEXES));
        if chain.word_count() <= word::AccessChain::INDEXES || module.op_of(first_index).is_constant() {
            return None;
        }
        let any_of = to_index(module, module.type_of(base));
        (!any_of.is_empty()).then_some(DynamicIndex { chain, any_of })
    })
}
