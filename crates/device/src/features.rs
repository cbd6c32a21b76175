//! The features of Vulkan that the device implements. Test scripts and the driver both offer these.

use spirvkit_profile::Feature;

macro_rules! features {
    ($($name:ident)*) => { &[$(Feature::$name),*] };
}

/// What the device's shaders, textures and draws can do, by Vulkan's names for it. None of them needs to be enabled.
pub const FEATURES: &[Feature] = features! {
    // Vulkan 1.0.
    robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend sampleRateShading dualSrcBlend logicOp
    multiDrawIndirect drawIndirectFirstInstance depthClamp depthBiasClamp fillModeNonSolid depthBounds wideLines
    largePoints alphaToOne textureCompressionBC occlusionQueryPrecise vertexPipelineStoresAndAtomics
    fragmentStoresAndAtomics shaderImageGatherExtended shaderStorageImageExtendedFormats shaderStorageImageMultisample
    shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat shaderUniformBufferArrayDynamicIndexing
    shaderSampledImageArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing
    shaderStorageImageArrayDynamicIndexing shaderClipDistance shaderCullDistance shaderFloat64 shaderInt64 shaderInt16
    shaderResourceMinLod variableMultisampleRate samplerAnisotropy

    // Vulkan 1.1.
    storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16 multiview
    variablePointersStorageBuffer variablePointers shaderDrawParameters

    // Vulkan 1.2.
    samplerMirrorClampToEdge storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8
    shaderBufferInt64Atomics shaderSharedInt64Atomics shaderFloat16 shaderInt8
    shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing
    shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing
    shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing
    shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing
    shaderUniformTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing
    runtimeDescriptorArray scalarBlockLayout uniformBufferStandardLayout shaderSubgroupExtendedTypes
    bufferDeviceAddress vulkanMemoryModel vulkanMemoryModelDeviceScope vulkanMemoryModelAvailabilityVisibilityChains
    shaderOutputViewportIndex shaderOutputLayer subgroupBroadcastDynamicId

    // Vulkan 1.3.
    shaderDemoteToHelperInvocation shaderTerminateInvocation subgroupSizeControl computeFullSubgroups
    shaderZeroInitializeWorkgroupMemory shaderIntegerDotProduct maintenance4

    // Extensions for formats and draws.
    formatA4R4G4B4 formatA4B4G4R4 depthClipEnable indexTypeUint8 primitiveTopologyListRestart
    vertexAttributeInstanceRateDivisor vertexAttributeInstanceRateZeroDivisor

    // Extensions for atomics.
    shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics shaderBufferFloat64AtomicAdd
    shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd
    shaderImageFloat32Atomics shaderImageFloat32AtomicAdd shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd
    shaderBufferFloat16AtomicMinMax shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax
    shaderSharedFloat16Atomics shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax
    shaderSharedFloat32AtomicMinMax shaderSharedFloat64AtomicMinMax shaderImageFloat32AtomicMinMax
    shaderImageInt64Atomics

    // Other extensions for shaders.
    shaderReplicatedComposites shaderExpectAssume shaderFloatControls2 shaderMaximalReconvergence
    shaderRelaxedExtendedInstruction shaderSubgroupRotate shaderSubgroupRotateClustered
    shaderSubgroupUniformControlFlow shaderUntypedPointers workgroupMemoryExplicitLayout
    workgroupMemoryExplicitLayoutScalarBlockLayout workgroupMemoryExplicitLayout8BitAccess
    workgroupMemoryExplicitLayout16BitAccess cooperativeMatrix
};
