//! The features, properties and extensions that a script may ask for.

use crate::problem::{Problem, Result, quoted, suggestion};
use crate::tokens::Token;

/// What the device has. Of Amber's dotted names only the last part is listed.
const PRESENT: &str = "
    robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend sampleRateShading dualSrcBlend logicOp
    multiDrawIndirect drawIndirectFirstInstance depthClamp depthBiasClamp fillModeNonSolid depthBounds wideLines
    largePoints alphaToOne textureCompressionBC occlusionQueryPrecise vertexPipelineStoresAndAtomics
    fragmentStoresAndAtomics shaderImageGatherExtended shaderStorageImageExtendedFormats shaderStorageImageMultisample
    shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat shaderUniformBufferArrayDynamicIndexing
    shaderSampledImageArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing
    shaderStorageImageArrayDynamicIndexing shaderClipDistance shaderCullDistance shaderFloat64 shaderInt64 shaderInt16
    shaderResourceResidency shaderResourceMinLod variableMultisampleRate variablePointers variablePointersStorageBuffer
    shaderFloat16 shaderInt8 vulkanMemoryModel vulkanMemoryModelDeviceScope cooperativeMatrix
    shaderZeroInitializeWorkgroupMemory storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8
    storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16
    subgroupSizeControl computeFullSubgroups depthClampZeroOne shaderSubgroupExtendedTypes indexTypeUint8 basic vote
    arithmetic ballot shuffle shuffleRelative clustered quad vertex fragment compute bufferDeviceAddress longVector
    samplerAnisotropy";

const ABSENT: &str = "
    geometryShader tessellationShader multiViewport textureCompressionETC2 textureCompressionASTC_LDR
    pipelineStatisticsQuery shaderTessellationAndGeometryPointSize sparseBinding sparseResidencyBuffer
    sparseResidencyImage2D sparseResidencyImage3D sparseResidency2Samples sparseResidency4Samples
    sparseResidency8Samples sparseResidency16Samples sparseResidencyAliased inheritedQueries tessellationControl
    tessellationEvaluation geometry rayTracingPipeline accelerationStructure";

/// The modes of floats, each of which is a property for each width. A shader's own execution modes say what it gets.
const FLOAT_CONTROLS: [&str; 5] =
    ["SignedZeroInfNanPreserve", "DenormPreserve", "DenormFlushToZero", "RoundingModeRTE", "RoundingModeRTZ"];

/// The extensions that the device has, without `VK_` and their vendor.
const EXTENSIONS: &str = "
    8bit_storage 16bit_storage buffer_device_address cooperative_matrix depth_clamp_zero_one descriptor_indexing
    get_physical_device_properties2 index_type_uint8 maintenance1 maintenance2 maintenance3 maintenance4 multiview
    primitive_topology_list_restart relaxed_block_layout sampler_mirror_clamp_to_edge scalar_block_layout
    shader_atomic_float shader_atomic_int64 shader_demote_to_helper_invocation shader_draw_parameters
    shader_expect_assume shader_float16_int8 shader_float_controls shader_float_controls2 shader_image_atomic_int64
    shader_integer_dot_product shader_long_vector shader_maximal_reconvergence shader_non_semantic_info
    shader_quad_control shader_stencil_export shader_subgroup_ballot shader_subgroup_extended_types
    shader_subgroup_rotate shader_subgroup_uniform_control_flow shader_subgroup_vote shader_terminate_invocation
    shader_untyped_pointers spirv_1_4 storage_buffer_storage_class subgroup_size_control
    uniform_buffer_standard_layout variable_pointers vulkan_memory_model workgroup_memory_explicit_layout
    zero_initialize_workgroup_memory";

fn lists(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

fn last_part<'t>(name: &Token<'t>) -> &'t str {
    name.text.rsplit('.').next().unwrap_or_default()
}

fn unknown<S: AsRef<str>>(name: &Token<'_>, what: &str, known: impl Iterator<Item = S>) -> Box<Problem> {
    let problem = Problem::syntax(name.span.clone(), format!("{} is no {what}", quoted(name.text)));
    problem.with_help(suggestion(last_part(name), known))
}

pub(crate) fn require_feature(name: &Token<'_>) -> Result<()> {
    match last_part(name) {
        feature if lists(PRESENT, feature) => Ok(()),
        feature if lists(ABSENT, feature) => {
            Err(Problem::unsupported(name.span.clone(), format_args!("the feature {}", quoted(name.text))))
        }
        _ => Err(unknown(name, "feature", PRESENT.split_whitespace().chain(ABSENT.split_whitespace()))),
    }
}

pub(crate) fn require_property(name: &Token<'_>) -> Result<()> {
    let known = || FLOAT_CONTROLS.iter().flat_map(|mode| [16, 32, 64].map(|width| format!("shader{mode}Float{width}")));
    if known().any(|property| property == last_part(name)) { Ok(()) } else { Err(unknown(name, "property", known())) }
}

pub(crate) fn require_extension(name: &Token<'_>) -> Result<()> {
    let plain = ["VK_KHR_", "VK_EXT_"].iter().find_map(|prefix| name.text.strip_prefix(prefix));
    if plain.is_some_and(|plain| lists(EXTENSIONS, plain)) {
        return Ok(());
    }
    Err(Problem::unsupported(name.span.clone(), format_args!("the extension {}", quoted(name.text))))
}
