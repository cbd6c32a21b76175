//! The values of the header's enums.
//!
//! The tests below fail if a row disagrees with the header, or if the grammar gains something that has no row.

use spirvkit::Target;
use spirvkit::grammar::{ExtSet, FPEncoding, OperandKind};

/// Each of our values, with its enumerator in the header: the name after the common prefix, and the number.
type Enum<T> = &'static [(T, &'static str, u32)];

/// The number of `key`. The header's enums all have 0 for none or unknown.
pub(crate) fn value_of<T: PartialEq>(rows: Enum<T>, key: T) -> u32 {
    rows.iter().find(|(ours, ..)| *ours == key).map_or(0, |&(.., value)| value)
}

/// As [`value_of`] on [`OPERAND_TYPES`], without a search.
pub(crate) fn operand_type(kind: OperandKind) -> u32 {
    static BY_KIND: [u32; 256] = {
        let (mut values, mut rows) = ([0; 256], OPERAND_TYPES);
        while let [(kind, _, value), rest @ ..] = rows {
            (values[*kind as usize], rows) = (*value, rest);
        }
        values
    };
    BY_KIND[kind as usize]
}

/// `spv_target_env`
pub(crate) const ENVIRONMENTS: Enum<Target> = &[
    (Target::SPV_1_0, "UNIVERSAL_1_0", 0),
    (Target::VULKAN_1_0, "VULKAN_1_0", 1),
    (Target::SPV_1_1, "UNIVERSAL_1_1", 2),
    (Target::OPENCL_2_1, "OPENCL_2_1", 3),
    (Target::OPENCL_2_2, "OPENCL_2_2", 4),
    (Target::OPENGL_4_0, "OPENGL_4_0", 5),
    (Target::OPENGL_4_1, "OPENGL_4_1", 6),
    (Target::OPENGL_4_2, "OPENGL_4_2", 7),
    (Target::OPENGL_4_3, "OPENGL_4_3", 8),
    (Target::OPENGL_4_5, "OPENGL_4_5", 9),
    (Target::SPV_1_2, "UNIVERSAL_1_2", 10),
    (Target::OPENCL_1_2, "OPENCL_1_2", 11),
    (Target::OPENCL_1_2_EMBEDDED, "OPENCL_EMBEDDED_1_2", 12),
    (Target::OPENCL_2_0, "OPENCL_2_0", 13),
    (Target::OPENCL_2_0_EMBEDDED, "OPENCL_EMBEDDED_2_0", 14),
    (Target::OPENCL_2_1_EMBEDDED, "OPENCL_EMBEDDED_2_1", 15),
    (Target::OPENCL_2_2_EMBEDDED, "OPENCL_EMBEDDED_2_2", 16),
    (Target::SPV_1_3, "UNIVERSAL_1_3", 17),
    (Target::VULKAN_1_1, "VULKAN_1_1", 18),
    (Target::SPV_1_4, "UNIVERSAL_1_4", 20),
    (Target::VULKAN_1_1_SPV_1_4, "VULKAN_1_1_SPIRV_1_4", 21),
    (Target::SPV_1_5, "UNIVERSAL_1_5", 22),
    (Target::VULKAN_1_2, "VULKAN_1_2", 23),
    (Target::SPV_1_6, "UNIVERSAL_1_6", 24),
    (Target::VULKAN_1_3, "VULKAN_1_3", 25),
    (Target::VULKAN_1_4, "VULKAN_1_4", 26),
];

/// `spv_ext_inst_type_t`
pub(crate) const EXTENDED_SETS: Enum<ExtSet> = &[
    (ExtSet::Glsl, "GLSL_STD_450", 1),
    (ExtSet::OpenCl, "OPENCL_STD", 2),
    (ExtSet::AmdVertexParameter, "SPV_AMD_SHADER_EXPLICIT_VERTEX_PARAMETER", 3),
    (ExtSet::AmdTrinaryMinMax, "SPV_AMD_SHADER_TRINARY_MINMAX", 4),
    (ExtSet::AmdGcnShader, "SPV_AMD_GCN_SHADER", 5),
    (ExtSet::AmdBallot, "SPV_AMD_SHADER_BALLOT", 6),
    (ExtSet::DebugInfo, "DEBUGINFO", 7),
    (ExtSet::OpenClDebugInfo, "OPENCL_DEBUGINFO_100", 8),
    (ExtSet::ClspvReflection, "NONSEMANTIC_CLSPVREFLECTION", 9),
    (ExtSet::GraphDebugInfo, "NONSEMANTIC_GRAPH_DEBUGINFO", 10),
    (ExtSet::ShaderDebugInfo, "NONSEMANTIC_SHADER_DEBUGINFO_100", 11),
    (ExtSet::VkspReflection, "NONSEMANTIC_VKSPREFLECTION", 12),
    (ExtSet::Tosa, "TOSA_001000_1", 13),
    (ExtSet::ArmMotionEngine, "ARM_MOTION_ENGINE_100", 14),
    (ExtSet::ArmMlOperations, "ARM_EXPERIMENTAL_ML_OPERATIONS", 15),
    (ExtSet::DebugPrintf, "NONSEMANTIC_DEBUGPRINTF", 16),
    (ExtSet::DebugBreak, "NONSEMANTIC_UNKNOWN", 17),
    (ExtSet::OtherNonSemantic, "NONSEMANTIC_UNKNOWN", 17),
];

/// `spv_fp_encoding_t`
pub(crate) const FLOAT_ENCODINGS: Enum<FPEncoding> = &[
    (FPEncoding::BFloat16KHR, "BFLOAT16", 4),
    (FPEncoding::Float8E4M3EXT, "FLOAT8_E4M3", 5),
    (FPEncoding::Float8E5M2EXT, "FLOAT8_E5M2", 6),
    (FPEncoding::Float6E2M3EXT, "FLOAT6_E2M3", 7),
    (FPEncoding::Float6E3M2EXT, "FLOAT6_E3M2", 8),
    (FPEncoding::Float4E2M1EXT, "FLOAT4_E2M1", 9),
    (FPEncoding::Float8UnsignedE8M0EXT, "FLOAT8_UNSIGNED_E8M0", 10),
    (FPEncoding::MXInt8EXT, "MXINT8", 11),
];

/// `spv_operand_type_t`
const OPERAND_TYPES: Enum<OperandKind> = &[
    (OperandKind::IdRef, "ID", 1),
    (OperandKind::IdResultType, "TYPE_ID", 2),
    (OperandKind::IdResult, "RESULT_ID", 3),
    (OperandKind::IdMemorySemantics, "MEMORY_SEMANTICS_ID", 4),
    (OperandKind::MemorySemantics, "MEMORY_SEMANTICS_ID", 4),
    (OperandKind::IdScope, "SCOPE_ID", 5),
    (OperandKind::Scope, "SCOPE_ID", 5),
    (OperandKind::LiteralInteger, "LITERAL_INTEGER", 6),
    (OperandKind::LiteralExtInstInteger, "EXTENSION_INSTRUCTION_NUMBER", 7),
    (OperandKind::LiteralSpecConstantOpInteger, "SPEC_CONSTANT_OP_NUMBER", 8),
    (OperandKind::LiteralContextDependentNumber, "TYPED_LITERAL_NUMBER", 9),
    (OperandKind::LiteralFloat, "LITERAL_FLOAT", 10),
    (OperandKind::LiteralString, "LITERAL_STRING", 11),
    (OperandKind::SourceLanguage, "SOURCE_LANGUAGE", 12),
    (OperandKind::ExecutionModel, "EXECUTION_MODEL", 13),
    (OperandKind::AddressingModel, "ADDRESSING_MODEL", 14),
    (OperandKind::MemoryModel, "MEMORY_MODEL", 15),
    (OperandKind::ExecutionMode, "EXECUTION_MODE", 16),
    (OperandKind::StorageClass, "STORAGE_CLASS", 17),
    (OperandKind::Dim, "DIMENSIONALITY", 18),
    (OperandKind::SamplerAddressingMode, "SAMPLER_ADDRESSING_MODE", 19),
    (OperandKind::SamplerFilterMode, "SAMPLER_FILTER_MODE", 20),
    (OperandKind::ImageFormat, "SAMPLER_IMAGE_FORMAT", 21),
    (OperandKind::ImageChannelOrder, "IMAGE_CHANNEL_ORDER", 22),
    (OperandKind::ImageChannelDataType, "IMAGE_CHANNEL_DATA_TYPE", 23),
    (OperandKind::FPRoundingMode, "FP_ROUNDING_MODE", 24),
    (OperandKind::LinkageType, "LINKAGE_TYPE", 25),
    (OperandKind::AccessQualifier, "ACCESS_QUALIFIER", 26),
    (OperandKind::FunctionParameterAttribute, "FUNCTION_PARAMETER_ATTRIBUTE", 27),
    (OperandKind::Decoration, "DECORATION", 28),
    (OperandKind::BuiltIn, "BUILT_IN", 29),
    (OperandKind::GroupOperation, "GROUP_OPERATION", 30),
    (OperandKind::KernelEnqueueFlags, "KERNEL_ENQ_FLAGS", 31),
    (OperandKind::KernelProfilingInfo, "KERNEL_PROFILING_INFO", 32),
    (OperandKind::Capability, "CAPABILITY", 33),
    (OperandKind::FPEncoding, "FPENCODING", 34),
    (OperandKind::ImageOperands, "IMAGE", 35),
    (OperandKind::FPFastMathMode, "FP_FAST_MATH_MODE", 36),
    (OperandKind::SelectionControl, "SELECTION_CONTROL", 37),
    (OperandKind::LoopControl, "LOOP_CONTROL", 38),
    (OperandKind::FunctionControl, "FUNCTION_CONTROL", 39),
    (OperandKind::MemoryAccess, "MEMORY_ACCESS", 40),
    (OperandKind::FragmentShadingRate, "FRAGMENT_SHADING_RATE", 41),
    (OperandKind::DebugInfoFlags, "DEBUG_INFO_FLAGS", 56),
    (OperandKind::DebugInfoBaseTypeAttributeEncoding, "DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING", 57),
    (OperandKind::DebugInfoCompositeType, "DEBUG_COMPOSITE_TYPE", 58),
    (OperandKind::DebugInfoTypeQualifier, "DEBUG_TYPE_QUALIFIER", 59),
    (OperandKind::DebugInfoOperation, "DEBUG_OPERATION", 60),
    (OperandKind::OpenClDebugInfoFlags, "CLDEBUG100_DEBUG_INFO_FLAGS", 61),
    (OperandKind::OpenClDebugInfoBaseTypeAttributeEncoding, "CLDEBUG100_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING", 62),
    (OperandKind::OpenClDebugInfoCompositeType, "CLDEBUG100_DEBUG_COMPOSITE_TYPE", 63),
    (OperandKind::OpenClDebugInfoTypeQualifier, "CLDEBUG100_DEBUG_TYPE_QUALIFIER", 64),
    (OperandKind::OpenClDebugInfoOperation, "CLDEBUG100_DEBUG_OPERATION", 65),
    (OperandKind::OpenClDebugInfoImportedEntity, "CLDEBUG100_DEBUG_IMPORTED_ENTITY", 66),
    (OperandKind::FPDenormMode, "FPDENORM_MODE", 67),
    (OperandKind::FPOperationMode, "FPOPERATION_MODE", 68),
    (OperandKind::QuantizationModes, "QUANTIZATION_MODES", 69),
    (OperandKind::OverflowModes, "OVERFLOW_MODES", 70),
    (OperandKind::RayFlags, "RAY_FLAGS", 71),
    (OperandKind::RayQueryIntersection, "RAY_QUERY_INTERSECTION", 72),
    (OperandKind::RayQueryCommittedIntersectionType, "RAY_QUERY_COMMITTED_INTERSECTION_TYPE", 73),
    (OperandKind::RayQueryCandidateIntersectionType, "RAY_QUERY_CANDIDATE_INTERSECTION_TYPE", 74),
    (OperandKind::PackedVectorFormat, "PACKED_VECTOR_FORMAT", 75),
    (OperandKind::CooperativeMatrixOperands, "COOPERATIVE_MATRIX_OPERANDS", 77),
    (OperandKind::CooperativeMatrixLayout, "COOPERATIVE_MATRIX_LAYOUT", 79),
    (OperandKind::CooperativeMatrixUse, "COOPERATIVE_MATRIX_USE", 80),
    (OperandKind::InitializationModeQualifier, "INITIALIZATION_MODE_QUALIFIER", 81),
    (OperandKind::HostAccessQualifier, "HOST_ACCESS_QUALIFIER", 82),
    (OperandKind::LoadCacheControl, "LOAD_CACHE_CONTROL", 83),
    (OperandKind::StoreCacheControl, "STORE_CACHE_CONTROL", 84),
    (OperandKind::NamedMaximumNumberOfRegisters, "NAMED_MAXIMUM_NUMBER_OF_REGISTERS", 85),
    (OperandKind::RawAccessChainOperands, "RAW_ACCESS_CHAIN_OPERANDS", 86),
    (OperandKind::TensorClampMode, "TENSOR_CLAMP_MODE", 88),
    (OperandKind::CooperativeMatrixReduce, "COOPERATIVE_MATRIX_REDUCE", 89),
    (OperandKind::TensorAddressingOperands, "TENSOR_ADDRESSING_OPERANDS", 90),
    (OperandKind::MatrixMultiplyAccumulateOperands, "MATRIX_MULTIPLY_ACCUMULATE_OPERANDS", 91),
    (OperandKind::CooperativeVectorMatrixLayout, "COOPERATIVE_VECTOR_MATRIX_LAYOUT", 93),
    (OperandKind::ComponentType, "COMPONENT_TYPE", 94),
    (OperandKind::ClspvReflectionKernelPropertyFlags, "KERNEL_PROPERTY_FLAGS", 95),
    (OperandKind::ShaderDebugInfoBuildIdentifierFlags, "SHDEBUG100_BUILD_IDENTIFIER_FLAGS", 96),
    (OperandKind::ShaderDebugInfoBaseTypeAttributeEncoding, "SHDEBUG100_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING", 97),
    (OperandKind::ShaderDebugInfoCompositeType, "SHDEBUG100_DEBUG_COMPOSITE_TYPE", 98),
    (OperandKind::ShaderDebugInfoImportedEntity, "SHDEBUG100_DEBUG_IMPORTED_ENTITY", 99),
    (OperandKind::ShaderDebugInfoFlags, "SHDEBUG100_DEBUG_INFO_FLAGS", 100),
    (OperandKind::ShaderDebugInfoOperation, "SHDEBUG100_DEBUG_OPERATION", 101),
    (OperandKind::ShaderDebugInfoTypeQualifier, "SHDEBUG100_DEBUG_TYPE_QUALIFIER", 102),
    (OperandKind::TensorOperands, "TENSOR_OPERANDS", 103),
    (OperandKind::GatherModes, "GATHER_MODES", 107),
];

#[cfg(test)]
mod tests {
    use super::*;
    use spirvkit::grammar::{Category, Entry};
    use std::fmt::Debug;

    fn check<T: Debug + PartialEq>(rows: Enum<T>, prefix: &str, all: impl IntoIterator<Item = T>) {
        let header = include_str!("../include/spirv-tools/libspirv.h");
        for (_, name, value) in rows {
            let enumerator = format!(" {prefix}{name} = {value},");
            assert!(header.contains(&enumerator), "the header has no{enumerator}");
        }
        for key in all {
            assert!(
                rows.iter().any(|(ours, ..)| *ours == key),
                "{key:?} needs a row, with the {prefix} of SPIRV-Tools"
            );
        }
    }

    #[test]
    fn every_environment_has_the_value_in_the_header() {
        check(ENVIRONMENTS, "SPV_ENV_", Target::ALL.iter().copied());
    }

    #[test]
    fn every_extended_set_has_the_value_in_the_header() {
        check(EXTENDED_SETS, "SPV_EXT_INST_TYPE_", ExtSet::ALL.iter().copied());
    }

    #[test]
    fn every_float_encoding_has_the_value_in_the_header() {
        let all = FPEncoding::table().entries().iter().map(|entry| FPEncoding(entry.value()));
        check(FLOAT_ENCODINGS, "SPV_FP_ENCODING_", all);
    }

    #[test]
    fn every_operand_kind_has_the_value_in_the_header() {
        // A pair is parsed as its halves.
        let kinds = Entry::all().iter().flat_map(Entry::operands).map(|operand| operand.kind);
        check(OPERAND_TYPES, "SPV_OPERAND_TYPE_", kinds.filter(|kind| kind.category() != Category::Composite));
    }
}
