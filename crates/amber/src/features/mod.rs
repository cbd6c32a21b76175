//! The features, properties and extensions that a script may ask for.

mod generated;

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

/// The extensions that a script may use besides the driver's.
const OTHER_EXTENSIONS: &str = "
    VK_EXT_buffer_device_address VK_EXT_depth_clamp_zero_one VK_EXT_shader_long_vector VK_KHR_depth_clamp_zero_one
    VK_KHR_shader_quad_control";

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
    if generated::DRIVER_EXTENSIONS.contains(&name.text) || lists(OTHER_EXTENSIONS, name.text) {
        return Ok(());
    }
    Err(Problem::unsupported(name.span.clone(), format_args!("the extension {}", quoted(name.text))))
}
