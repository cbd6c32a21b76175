//! What two devices have in common, and the required values of the limits that do not concern shaders.

use crate::registry::{Better, Kind};
use crate::{Profile, Property as P, PropertyValue};

/// The values that Vulkan 1.0 requires of the limits on resources, descriptors and draws.
#[rustfmt::skip]
pub(crate) const OTHER_LIMITS: &[(P, &[i64])] = &[
    // Resources.
    (P::maxImageDimension1D, &[4096]),
    (P::maxImageDimension2D, &[4096]),
    (P::maxImageDimension3D, &[256]),
    (P::maxImageDimensionCube, &[4096]),
    (P::maxImageArrayLayers, &[256]),
    (P::maxTexelBufferElements, &[65536]),
    (P::maxUniformBufferRange, &[16384]),
    (P::maxStorageBufferRange, &[1 << 27]),
    (P::maxMemoryAllocationCount, &[4096]),
    (P::maxMemoryAllocationSize, &[1 << 30]),
    (P::maxBufferSize, &[1 << 30]),
    (P::maxSamplerAllocationCount, &[4000]),
    (P::maxSamplerLodBias, &[2]),
    (P::bufferImageGranularity, &[131_072]),
    (P::minMemoryMapAlignment, &[64]),
    (P::minTexelBufferOffsetAlignment, &[256]),
    (P::minUniformBufferOffsetAlignment, &[256]),
    (P::minStorageBufferOffsetAlignment, &[256]),
    (P::storageTexelBufferOffsetAlignmentBytes, &[256]),
    (P::uniformTexelBufferOffsetAlignmentBytes, &[256]),
    (P::nonCoherentAtomSize, &[256]),
    // Descriptors.
    (P::maxPerStageDescriptorSamplers, &[16]),
    (P::maxPerStageDescriptorUniformBuffers, &[12]),
    (P::maxPerStageDescriptorStorageBuffers, &[4]),
    (P::maxPerStageDescriptorSampledImages, &[16]),
    (P::maxPerStageDescriptorStorageImages, &[4]),
    (P::maxPerStageDescriptorInputAttachments, &[4]),
    (P::maxPerStageResources, &[128]),
    (P::maxDescriptorSetSamplers, &[96]),
    (P::maxDescriptorSetUniformBuffers, &[72]),
    (P::maxDescriptorSetUniformBuffersDynamic, &[8]),
    (P::maxDescriptorSetStorageBuffers, &[24]),
    (P::maxDescriptorSetStorageBuffersDynamic, &[4]),
    (P::maxDescriptorSetSampledImages, &[96]),
    (P::maxDescriptorSetStorageImages, &[24]),
    (P::maxDescriptorSetInputAttachments, &[4]),
    (P::maxPerSetDescriptors, &[1024]),
    // Dispatches and draws.
    (P::maxComputeWorkGroupCount, &[65535, 65535, 65535]),
    (P::maxVertexInputBindings, &[16]),
    (P::maxVertexInputAttributeOffset, &[2047]),
    (P::maxVertexInputBindingStride, &[2048]),
    (P::maxViewportDimensions, &[4096, 4096]),
    (P::viewportBoundsRange, &[-8192, 8191]),
    (P::maxFramebufferWidth, &[4096]),
    (P::maxFramebufferHeight, &[4096]),
    (P::maxFramebufferLayers, &[256]),
    (P::maxColorAttachments, &[4]),
    (P::maxMultiviewViewCount, &[6]),
];

/// The one of two values of `property` that allows less. If neither does, it is the first.
fn lesser(property: P, own: PropertyValue, other: PropertyValue) -> PropertyValue {
    use PropertyValue::{Integer, Real};
    let number = |value| match value {
        Integer(value) => value as f64,
        Real(value) => value,
    };
    match (property.better(), own, other) {
        (Better::MoreBits, Integer(own), Integer(other)) => Integer(own & other),
        (Better::Larger, ..) if number(other) < number(own) => other,
        (Better::Smaller, ..) if number(other) > number(own) => other,
        _ => own,
    }
}

impl Profile {
    /// As much of this device as `other` has too.
    ///
    /// Where `other` does not list a limit it has the required one, and where none is known this device keeps its own.
    ///
    /// ```
    /// # use spirvkit_profile::{ApiVersion, Feature, Profile, Property};
    /// let mut desktop = Profile::new("desktop", ApiVersion::V1_3);
    /// desktop.add_feature(Feature::shaderFloat64);
    /// desktop.set(Property::maxImageDimension2D, 16384);
    /// let common = desktop.limited_to(&Profile::new("phone", ApiVersion::V1_1));
    /// assert_eq!((common.api_version, common.limit(Property::maxImageDimension2D)), (ApiVersion::V1_1, 4096));
    /// assert!(!common.has_feature(Feature::shaderFloat64));
    /// ```
    #[must_use]
    pub fn limited_to(&self, other: &Self) -> Self {
        let mut common = Self::new(self.name.clone(), self.api_version.min(other.api_version));
        self.extensions().filter(|&it| other.has_extension(it)).for_each(|it| common.add_extension(it));
        self.features().filter(|&it| other.has_feature(it)).for_each(|it| common.add_feature(it));
        for (property, own) in self.properties() {
            let unlisted = || property.required(other.api_version).or((property.kind() == Kind::Boolean).then_some(0));
            let theirs = other.listed(property).or_else(|| unlisted().map(PropertyValue::from));
            common.set(property, theirs.map_or(own, |theirs| lesser(property, own, theirs)));
        }
        common.matrix_products = shared(&self.matrix_products, &other.matrix_products);
        common.vector_products = shared(&self.vector_products, &other.vector_products);
        common
    }
}

/// Those of `own` that `other` has too, or all of them if that does not say.
fn shared<T: Copy + PartialEq>(own: &Option<Vec<T>>, other: &Option<Vec<T>>) -> Option<Vec<T>> {
    let is_shared = |product: &T| other.as_ref().is_none_or(|theirs| theirs.contains(product));
    Some(own.as_ref()?.iter().copied().filter(is_shared).collect())
}
