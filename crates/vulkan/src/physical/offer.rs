//! The features and the limits of the driver. Whatever is not listed here is false or zero.

use crate::generated::tables::DEVICE_EXTENSIONS;
use ash::vk::{self, ResolveModeFlags as Resolve, ShaderStageFlags as Stage};
use spirvkit_device::limits::*;
use spirvkit_profile::{ApiVersion, ComponentKind, Feature, MatrixProduct, ProductKind, Profile, Property};

/// The bytes of the push constants.
pub(crate) const PUSH_CONSTANT_BYTES: usize = 256;
/// The descriptor sets that can be bound at once.
pub(crate) const BOUND_SETS: usize = 32;
/// The vertex buffers that can be bound at once.
pub(crate) const VERTEX_BINDINGS: usize = 32;

/// What the driver implements on top of [the device's features](spirvkit_device::FEATURES).
const OWN_FEATURES: &[Feature] = &[
    Feature::inheritedQueries,
    Feature::drawIndirectCount,
    Feature::descriptorIndexing,
    Feature::descriptorBindingUniformBufferUpdateAfterBind,
    Feature::descriptorBindingSampledImageUpdateAfterBind,
    Feature::descriptorBindingStorageImageUpdateAfterBind,
    Feature::descriptorBindingStorageBufferUpdateAfterBind,
    Feature::descriptorBindingUniformTexelBufferUpdateAfterBind,
    Feature::descriptorBindingStorageTexelBufferUpdateAfterBind,
    Feature::descriptorBindingUpdateUnusedWhilePending,
    Feature::descriptorBindingPartiallyBound,
    Feature::descriptorBindingVariableDescriptorCount,
    Feature::imagelessFramebuffer,
    Feature::separateDepthStencilLayouts,
    Feature::hostQueryReset,
    Feature::timelineSemaphore,
    Feature::robustImageAccess,
    Feature::inlineUniformBlock,
    Feature::descriptorBindingInlineUniformBlockUpdateAfterBind,
    Feature::pipelineCreationCacheControl,
    Feature::privateData,
    Feature::synchronization2,
    Feature::dynamicRendering,
    Feature::extendedDynamicState,
    Feature::extendedDynamicState2,
    Feature::extendedDynamicState2LogicOp,
    Feature::texelBufferAlignment,
    Feature::robustBufferAccess2,
    Feature::robustImageAccess2,
    Feature::nullDescriptor,
    Feature::cooperativeMatrixRobustBufferAccess,
    Feature::accelerationStructure,
    Feature::descriptorBindingAccelerationStructureUpdateAfterBind,
    Feature::rayQuery,
];

/// Writes rows of properties that share a value, which has a number for each component.
macro_rules! limits {
    ($number:ty; $($($name:ident)+ = $($value:expr),+;)*) => {
        &[$((&[$(Property::$name),+], &[$($value as $number),+])),*]
    };
}

/// The limit for what the driver keeps in lists that grow.
const MANY: u32 = 1 << 20;
const SAMPLES: u32 = SAMPLE_COUNTS[0] | SAMPLE_COUNTS[1];
const STAGES: u32 = Stage::VERTEX.as_raw() | Stage::FRAGMENT.as_raw() | Stage::COMPUTE.as_raw();
/// The eight groups of operations in the core, and the two of rotation.
const SUBGROUP_OPERATIONS: u32 = 0xff | 0x600;
const PICKING_RESOLVES: u32 = Resolve::SAMPLE_ZERO.as_raw() | Resolve::MIN.as_raw() | Resolve::MAX.as_raw();

#[allow(clippy::unnecessary_cast, reason = "the macro casts numbers of several types")]
const INTEGERS: &[(&[Property], &[i64])] = limits! { i64;
    // Memory and resources.
    maxImageDimension1D maxImageDimension2D maxImageDimensionCube maxFramebufferWidth maxFramebufferHeight = MAX_EXTENT;
    maxImageDimension3D maxImageArrayLayers maxFramebufferLayers = MAX_LAYERS;
    maxTexelBufferElements = 1 << 27;
    maxUniformBufferRange = 1 << 20;
    maxStorageBufferRange = 1u32 << 31;
    maxMemoryAllocationSize maxBufferSize = MAX_RESOURCE_BYTES;
    maxMemoryAllocationCount maxSamplerAllocationCount = MANY;
    minMemoryMapAlignment = MEMORY_ALIGNMENT;
    minTexelBufferOffsetAlignment minUniformBufferOffsetAlignment minStorageBufferOffsetAlignment
        storageTexelBufferOffsetAlignmentBytes uniformTexelBufferOffsetAlignmentBytes = 16;
    nonCoherentAtomSize = 64;
    bufferImageGranularity optimalBufferCopyOffsetAlignment optimalBufferCopyRowPitchAlignment
        robustStorageBufferAccessSizeAlignment robustUniformBufferAccessSizeAlignment = 1;

    // Descriptors.
    maxPushConstantsSize = PUSH_CONSTANT_BYTES;
    maxBoundDescriptorSets = BOUND_SETS;
    maxPushDescriptors = 32;
    maxPerStageDescriptorSamplers maxPerStageDescriptorUniformBuffers maxPerStageDescriptorStorageBuffers
        maxPerStageDescriptorSampledImages maxPerStageDescriptorStorageImages maxPerStageDescriptorInputAttachments
        maxPerStageDescriptorAccelerationStructures maxDescriptorSetSamplers maxDescriptorSetUniformBuffers
        maxDescriptorSetStorageBuffers maxDescriptorSetSampledImages maxDescriptorSetStorageImages
        maxDescriptorSetInputAttachments maxDescriptorSetAccelerationStructures
        maxPerStageDescriptorUpdateAfterBindSamplers maxPerStageDescriptorUpdateAfterBindUniformBuffers
        maxPerStageDescriptorUpdateAfterBindStorageBuffers maxPerStageDescriptorUpdateAfterBindSampledImages
        maxPerStageDescriptorUpdateAfterBindStorageImages maxPerStageDescriptorUpdateAfterBindInputAttachments
        maxPerStageDescriptorUpdateAfterBindAccelerationStructures maxDescriptorSetUpdateAfterBindSamplers
        maxDescriptorSetUpdateAfterBindUniformBuffers maxDescriptorSetUpdateAfterBindStorageBuffers
        maxDescriptorSetUpdateAfterBindSampledImages maxDescriptorSetUpdateAfterBindStorageImages
        maxDescriptorSetUpdateAfterBindInputAttachments maxDescriptorSetUpdateAfterBindAccelerationStructures = MANY;
    maxPerStageResources maxPerStageUpdateAfterBindResources maxPerSetDescriptors
        maxUpdateAfterBindDescriptorsInAllPools maxFragmentCombinedOutputResources = 8 * MANY;
    maxDescriptorSetUniformBuffersDynamic maxDescriptorSetStorageBuffersDynamic
        maxDescriptorSetUpdateAfterBindUniformBuffersDynamic maxDescriptorSetUpdateAfterBindStorageBuffersDynamic
        maxPerStageDescriptorInlineUniformBlocks maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks
        maxDescriptorSetInlineUniformBlocks maxDescriptorSetUpdateAfterBindInlineUniformBlocks = 64;
    maxInlineUniformBlockSize = 4096;
    maxInlineUniformTotalSize = 64 * 4096;
    robustBufferAccessUpdateAfterBind shaderUniformBufferArrayNonUniformIndexingNative
        shaderSampledImageArrayNonUniformIndexingNative shaderStorageBufferArrayNonUniformIndexingNative
        shaderStorageImageArrayNonUniformIndexingNative shaderInputAttachmentArrayNonUniformIndexingNative = true;

    // Compute shaders and subgroups.
    maxComputeSharedMemorySize = 1 << 16;
    maxComputeWorkGroupCount = i32::MAX, u16::MAX, u16::MAX;
    maxComputeWorkGroupInvocations = 1024;
    maxComputeWorkGroupSize = 1024, 1024, 1024;
    subgroupSize = 32;
    minSubgroupSize = 4;
    maxSubgroupSize = 128;
    maxComputeWorkgroupSubgroups = 1024 / 4;
    subgroupSupportedStages requiredSubgroupSizeStages = STAGES;
    subgroupSupportedOperations = SUBGROUP_OPERATIONS;
    subgroupQuadOperationsInAllStages = true;
    cooperativeMatrixSupportedStages = Stage::COMPUTE.as_raw();

    // Floats.
    denormBehaviorIndependence roundingModeIndependence = vk::ShaderFloatControlsIndependence::ALL.as_raw();
    shaderSignedZeroInfNanPreserveFloat16 shaderSignedZeroInfNanPreserveFloat32 shaderSignedZeroInfNanPreserveFloat64
        shaderDenormPreserveFloat16 shaderDenormPreserveFloat32 shaderDenormPreserveFloat64
        shaderDenormFlushToZeroFloat16 shaderDenormFlushToZeroFloat32 shaderDenormFlushToZeroFloat64
        shaderRoundingModeRTEFloat16 shaderRoundingModeRTEFloat32 shaderRoundingModeRTEFloat64
        shaderRoundingModeRTZFloat16 shaderRoundingModeRTZFloat32 shaderRoundingModeRTZFloat64 = true;

    // Vertices.
    maxVertexInputAttributes maxVertexInputBindings = VERTEX_BINDINGS;
    maxVertexInputAttributeOffset = 4095;
    maxVertexInputBindingStride = 4096;
    maxVertexOutputComponents maxFragmentInputComponents = 128;
    maxDrawIndexedIndexValue maxDrawIndirectCount maxMultiviewInstanceIndex maxVertexAttribDivisor
        maxVertexAttribDivisorEXT = u32::MAX;
    supportsNonZeroFirstInstance = true;
    maxClipDistances maxCullDistances maxCombinedClipAndCullDistances maxMultiviewViewCount = 8;

    // Rasterisation and sampling.
    maxViewports maxSampleMaskWords maxFragmentDualSrcAttachments = 1;
    maxViewportDimensions = MAX_EXTENT, MAX_EXTENT;
    subPixelPrecisionBits viewportSubPixelBits = SUBPIXEL_BITS;
    subTexelPrecisionBits mipmapPrecisionBits subPixelInterpolationOffsetBits = 8;
    maxColorAttachments maxFragmentOutputAttachments = MAX_COLOUR_TARGETS;
    framebufferColorSampleCounts framebufferIntegerColorSampleCounts framebufferDepthSampleCounts
        framebufferStencilSampleCounts framebufferNoAttachmentsSampleCounts sampledImageColorSampleCounts
        sampledImageIntegerSampleCounts sampledImageDepthSampleCounts sampledImageStencilSampleCounts
        storageImageSampleCounts = SAMPLES;
    supportedDepthResolveModes = PICKING_RESOLVES | Resolve::AVERAGE.as_raw();
    supportedStencilResolveModes = PICKING_RESOLVES;
    minTexelOffset minTexelGatherOffset = -32;
    maxTexelOffset maxTexelGatherOffset = 31;
    strictLines standardSampleLocations independentResolve independentResolveNone = true;

    // Queues and rays.
    timestampComputeAndGraphics = true;
    discreteQueuePriorities = 2;
    maxTimelineSemaphoreValueDifference = i64::MAX;
    maxGeometryCount maxInstanceCount = (1 << 24) - 1;
    maxPrimitiveCount = (1 << 29) - 1;
    minAccelerationStructureScratchOffsetAlignment = 16;
};

#[allow(clippy::unnecessary_cast, reason = "the macro casts numbers of several types")]
const REALS: &[(&[Property], &[f64])] = limits! { f64;
    maxSamplerLodBias maxSamplerAnisotropy = 16;
    timestampPeriod = 1;
    viewportBoundsRange = -2 * MAX_EXTENT as i32, 2 * MAX_EXTENT - 1;
    minInterpolationOffset = -0.5;
    maxInterpolationOffset = 0.5;
    pointSizeRange lineWidthRange = 1, MAX_POINT_SIZE;
    pointSizeGranularity lineWidthGranularity = 1.0 / 128.0;
};

/// The products of cooperative matrices that GPUs commonly have.
fn matrix_products() -> Vec<MatrixProduct> {
    let half = ComponentKind::FLOAT16;
    let signed = ComponentKind::SINT8;
    let unsigned = ComponentKind::UINT8;
    // Vulkan numbers the component types of one kind in order, each twice as wide as the one before.
    let wider = |kind: ComponentKind, doublings: u32| ComponentKind(kind.0 + doublings);
    let float = wider(half, 1);
    let factors_and_sums =
        [(half, half), (half, float), (float, float), (signed, wider(signed, 2)), (unsigned, wider(unsigned, 2))];
    let shapes = [[16, 16, 16], [16, 8, 16], [16, 8, 8], [8, 8, 8], [16, 16, 32], [16, 8, 32]];
    let with_shape = |sizes| {
        factors_and_sums.map(|(factor, sum)| MatrixProduct::new(ProductKind::Khr, sizes, [factor, factor, sum, sum]))
    };
    shapes.into_iter().flat_map(with_shape).collect()
}

fn set_all<T: Copy + Into<spirvkit_profile::PropertyValue>>(profile: &mut Profile, rows: &[(&[Property], &[T])]) {
    for &(properties, values) in rows {
        for property in properties {
            debug_assert_eq!(property.components().len(), values.len(), "{property}");
            property.components().zip(values).for_each(|(component, &value)| profile.set(component, value));
        }
    }
}

/// All that the driver has.
pub(super) fn profile() -> Profile {
    let mut profile = Profile::new("spirvkit", ApiVersion::V1_3);
    DEVICE_EXTENSIONS.iter().for_each(|&(extension, _)| profile.add_extension(extension));
    spirvkit_device::FEATURES.iter().chain(OWN_FEATURES).for_each(|&feature| profile.add_feature(feature));
    set_all(&mut profile, INTEGERS);
    set_all(&mut profile, REALS);
    profile.matrix_products = Some(matrix_products());
    profile
}
