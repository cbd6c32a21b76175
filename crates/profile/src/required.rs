//! The values that Vulkan requires of the limits which shaders depend on, from the specification's table of required
//! limits. The registry does not have them.

use crate::{ApiVersion, Property as P};
use std::sync::LazyLock;

const COMPUTE_STAGE: i64 = 0x20;
const BASIC_OPERATIONS: i64 = 0x1;
/// `VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE`.
const NO_INDEPENDENCE: i64 = 2;

/// Each property with the value of each of its components. One that goes with an optional feature has the value that
/// is required where the feature is supported.
#[rustfmt::skip]
const EVERY_VERSION: &[(P, &[i64])] = &[
    (P::maxComputeWorkGroupSize, &[128, 128, 64]),
    (P::maxComputeWorkGroupInvocations, &[128]),
    (P::maxComputeSharedMemorySize, &[16384]),
    (P::maxBoundDescriptorSets, &[4]),
    (P::maxPushConstantsSize, &[128]),
    // Interfaces.
    (P::maxVertexInputAttributes, &[16]),
    (P::maxVertexOutputComponents, &[64]),
    (P::maxFragmentInputComponents, &[64]),
    (P::maxFragmentOutputAttachments, &[4]),
    (P::maxFragmentCombinedOutputResources, &[4]),
    (P::maxTessellationPatchSize, &[32]),
    (P::maxTessellationControlPerVertexInputComponents, &[64]),
    (P::maxTessellationControlPerVertexOutputComponents, &[64]),
    (P::maxTessellationControlPerPatchOutputComponents, &[120]),
    (P::maxTessellationEvaluationInputComponents, &[64]),
    (P::maxTessellationEvaluationOutputComponents, &[64]),
    (P::maxGeometryShaderInvocations, &[32]),
    (P::maxGeometryInputComponents, &[64]),
    (P::maxGeometryOutputComponents, &[64]),
    (P::maxGeometryOutputVertices, &[256]),
    (P::maxClipDistances, &[8]),
    (P::maxCullDistances, &[8]),
    (P::maxCombinedClipAndCullDistances, &[8]),
    (P::maxTransformFeedbackStreams, &[1]),
    (P::maxTransformFeedbackBuffers, &[1]),
    (P::maxTransformFeedbackStreamDataSize, &[512]),
    (P::maxTransformFeedbackBufferDataSize, &[512]),
    (P::maxTransformFeedbackBufferDataStride, &[512]),
    // Images.
    (P::minTexelOffset, &[-8]),
    (P::maxTexelOffset, &[7]),
    (P::minTexelGatherOffset, &[-8]),
    (P::maxTexelGatherOffset, &[7]),
    (P::maxBlockMatchRegion, &[64, 64]),
    (P::maxBoxFilterBlockSize, &[64, 64]),
    (P::maxTileShadingRate, &[8, 8]),
    // Floats.
    (P::denormBehaviorIndependence, &[NO_INDEPENDENCE]),
    (P::roundingModeIndependence, &[NO_INDEPENDENCE]),
    // Tasks and meshes.
    (P::maxTaskWorkGroupInvocations, &[128]),
    (P::maxTaskWorkGroupSize, &[128, 128, 128]),
    (P::maxTaskPayloadSize, &[16384]),
    (P::maxTaskSharedMemorySize, &[32768]),
    (P::maxTaskPayloadAndSharedMemorySize, &[32768]),
    (P::maxMeshWorkGroupTotalCount, &[1 << 22]),
    (P::maxMeshWorkGroupCount, &[65535, 65535, 65535]),
    (P::maxMeshWorkGroupInvocations, &[128]),
    (P::maxMeshWorkGroupSize, &[128, 128, 128]),
    (P::maxMeshSharedMemorySize, &[28672]),
    (P::maxMeshPayloadAndSharedMemorySize, &[28672]),
    (P::maxMeshOutputMemorySize, &[32768]),
    (P::maxMeshPayloadAndOutputMemorySize, &[48128]),
    (P::maxMeshOutputComponents, &[128]),
    (P::maxMeshOutputVertices, &[256]),
    (P::maxMeshOutputPrimitives, &[256]),
    (P::meshOutputPerVertexGranularity, &[32]),
    (P::meshOutputPerPrimitiveGranularity, &[32]),
    (P::maxMeshOutputVerticesNV, &[256]),
    (P::maxMeshOutputPrimitivesNV, &[256]),
    // Matrices, vectors, tensors and the rest.
    (P::cooperativeMatrixSupportedStages, &[COMPUTE_STAGE]),
    (P::cooperativeMatrixSupportedStagesNV, &[COMPUTE_STAGE]),
    (P::cooperativeMatrixFlexibleDimensionsMaxDimension, &[256]),
    (P::cooperativeVectorSupportedStages, &[COMPUTE_STAGE]),
    (P::maxCooperativeVectorComponents, &[128]),
    (P::maxVectorComponents, &[1024]),
    (P::shaderTensorSupportedStages, &[COMPUTE_STAGE]),
    (P::maxShaderBindingTableRecordIndex, &[(1 << 28) - 1]),
    (P::maxExecutionGraphShaderPayloadSize, &[32768]),
];

const SINCE_1_1: &[(P, &[i64])] =
    &[(P::subgroupSupportedStages, &[COMPUTE_STAGE]), (P::subgroupSupportedOperations, &[BASIC_OPERATIONS])];

const SINCE_1_4: &[(P, &[i64])] = &[
    (P::maxComputeWorkGroupSize, &[256, 256, 64]),
    (P::maxComputeWorkGroupInvocations, &[256]),
    (P::maxBoundDescriptorSets, &[7]),
    (P::maxPushConstantsSize, &[256]),
    (P::maxFragmentCombinedOutputResources, &[16]),
    (P::shaderSignedZeroInfNanPreserveFloat16, &[1]),
    (P::shaderSignedZeroInfNanPreserveFloat32, &[1]),
];

impl P {
    /// The value that every device of `version` has or betters, if it has the feature that the property goes with.
    /// It is known for the limits that shaders depend on, and for the main ones on resources and draws.
    pub fn required(self, version: ApiVersion) -> Option<i64> {
        let (_, values) = BY_VERSION.iter().rfind(|(since, _)| *since <= version)?;
        values[usize::from(self.0)]
    }
}

/// For each version that raised a limit, the required values by the position of their property.
static BY_VERSION: LazyLock<[(ApiVersion, Vec<Option<i64>>); 3]> = LazyLock::new(|| {
    let mut required = vec![None; P::all().len()];
    let versions: [(_, &[_]); 3] = [
        (ApiVersion::V1_0, &[crate::smaller::OTHER_LIMITS, EVERY_VERSION]),
        (ApiVersion::V1_1, &[SINCE_1_1]),
        (ApiVersion::V1_4, &[SINCE_1_4]),
    ];
    versions.map(|(since, tables)| {
        for &(first, values) in tables.iter().copied().flatten() {
            required[first.0.into()..].iter_mut().zip(values).for_each(|(slot, &value)| *slot = Some(value));
        }
        (since, required.clone())
    })
});
