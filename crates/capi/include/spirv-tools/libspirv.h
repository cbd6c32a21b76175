/* spirvkit's C interface. It has the symbols, layouts and values of the C interface of SPIRV-Tools for contexts,
 * validation, parsing, assembly, disassembly and optimisation.
 *
 * What holds for every function:
 *
 * - Calls may run on several threads at once, and may share a context, an optimiser and options, as long as no thread
 *   changes or destroys one that another is using.
 * - A `spv_diagnostic*` may be null. Otherwise it is set to null on success, and to a new diagnostic on failure.
 * - A null context, options or result pointer gives SPV_ERROR_INVALID_POINTER. Functions without a result ignore it.
 * - An input of more than 1 GiB is an invalid binary or text, and none of it is read.
 * - Each Destroy function takes null, or an object that this library made and that was not destroyed yet.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0 */

#ifndef INCLUDE_SPIRV_TOOLS_LIBSPIRV_H_
#define INCLUDE_SPIRV_TOOLS_LIBSPIRV_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Tells this header from the one of SPIRV-Tools. */
#define SPIRVKIT 1

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Results and diagnostics ---- */

typedef enum spv_result_t {
  SPV_SUCCESS = 0,
  SPV_UNSUPPORTED = 1,
  SPV_END_OF_STREAM = 2,
  SPV_WARNING = 3,
  SPV_FAILED_MATCH = 4,
  SPV_REQUESTED_TERMINATION = 5,
  SPV_ERROR_INTERNAL = -1,
  SPV_ERROR_OUT_OF_MEMORY = -2,
  SPV_ERROR_INVALID_POINTER = -3,
  SPV_ERROR_INVALID_BINARY = -4,
  SPV_ERROR_INVALID_TEXT = -5,
  SPV_ERROR_INVALID_TABLE = -6,
  SPV_ERROR_INVALID_VALUE = -7,
  SPV_ERROR_INVALID_DIAGNOSTIC = -8,
  SPV_ERROR_INVALID_LOOKUP = -9,
  SPV_ERROR_INVALID_ID = -10,
  SPV_ERROR_INVALID_CFG = -11,
  SPV_ERROR_INVALID_LAYOUT = -12,
  SPV_ERROR_INVALID_CAPABILITY = -13,
  SPV_ERROR_INVALID_DATA = -14,
  SPV_ERROR_MISSING_EXTENSION = -15,
  SPV_ERROR_WRONG_VERSION = -16,
  SPV_ERROR_FNVAR = -17,
  SPV_FORCE_32BIT_spv_result_t = 0x7fffffff
} spv_result_t;

/* For programs that sort their own messages by it. No function here uses it. */
typedef enum spv_message_level_t {
  SPV_MSG_FATAL = 0,
  SPV_MSG_INTERNAL_ERROR = 1,
  SPV_MSG_ERROR = 2,
  SPV_MSG_WARNING = 3,
  SPV_MSG_INFO = 4,
  SPV_MSG_DEBUG = 5
} spv_message_level_t;

/* In a text: the line and column, counted from 0, and the offset in bytes. In a module: only `index`, which counts
 * instructions from 1, and is 0 where no one instruction is at fault. */
typedef struct spv_position_t {
  size_t line;
  size_t column;
  size_t index;
} spv_position_t;
typedef spv_position_t* spv_position;

typedef struct spv_diagnostic_t {
  spv_position_t position;
  char* error;
  bool isTextSource;
} spv_diagnostic_t;
typedef spv_diagnostic_t* spv_diagnostic;

/* Copies both arguments. A null position stands for zeros, and a null message for an empty one. */
spv_diagnostic spvDiagnosticCreate(const spv_position position, const char* message);
void spvDiagnosticDestroy(spv_diagnostic diagnostic);
/* Writes to standard error. Null gives SPV_ERROR_INVALID_DIAGNOSTIC. */
spv_result_t spvDiagnosticPrint(const spv_diagnostic diagnostic);

/* ---- Versions, environments and contexts ---- */

/* The release of SPIRV-Tools whose interface this is, in a static string. The details add spirvkit's own version. */
const char* spvSoftwareVersionString(void);
const char* spvSoftwareVersionDetailsString(void);

/* SPV_ENV_WEBGPU_0 and SPV_ENV_MAX are not environments. */
typedef enum {
  SPV_ENV_UNIVERSAL_1_0 = 0,
  SPV_ENV_VULKAN_1_0 = 1,
  SPV_ENV_UNIVERSAL_1_1 = 2,
  SPV_ENV_OPENCL_2_1 = 3,
  SPV_ENV_OPENCL_2_2 = 4,
  SPV_ENV_OPENGL_4_0 = 5,
  SPV_ENV_OPENGL_4_1 = 6,
  SPV_ENV_OPENGL_4_2 = 7,
  SPV_ENV_OPENGL_4_3 = 8,
  SPV_ENV_OPENGL_4_5 = 9,
  SPV_ENV_UNIVERSAL_1_2 = 10,
  SPV_ENV_OPENCL_1_2 = 11,
  SPV_ENV_OPENCL_EMBEDDED_1_2 = 12,
  SPV_ENV_OPENCL_2_0 = 13,
  SPV_ENV_OPENCL_EMBEDDED_2_0 = 14,
  SPV_ENV_OPENCL_EMBEDDED_2_1 = 15,
  SPV_ENV_OPENCL_EMBEDDED_2_2 = 16,
  SPV_ENV_UNIVERSAL_1_3 = 17,
  SPV_ENV_VULKAN_1_1 = 18,
  SPV_ENV_WEBGPU_0 = 19,
  SPV_ENV_UNIVERSAL_1_4 = 20,
  SPV_ENV_VULKAN_1_1_SPIRV_1_4 = 21,
  SPV_ENV_UNIVERSAL_1_5 = 22,
  SPV_ENV_VULKAN_1_2 = 23,
  SPV_ENV_UNIVERSAL_1_6 = 24,
  SPV_ENV_VULKAN_1_3 = 25,
  SPV_ENV_VULKAN_1_4 = 26,
  SPV_ENV_MAX = 27
} spv_target_env;

/* A static string, which is empty if `env` is not an environment. */
const char* spvTargetEnvDescription(spv_target_env env);
/* Finds the environment whose name, such as "vulkan1.3", starts `name`. Without one, `env` gets SPIR-V 1.0. */
bool spvParseTargetEnv(const char* name, spv_target_env* env);
/* Finds the oldest Vulkan environment that has both versions, given as VK_MAKE_API_VERSION and a module's header
 * encode them. Without one, `env` is left alone. */
bool spvParseVulkanEnv(uint32_t vulkan_version, uint32_t spirv_version, spv_target_env* env);

typedef struct spv_context_t spv_context_t;
typedef spv_context_t* spv_context;
typedef const spv_context_t* spv_const_context;

/* Returns null if `env` is not an environment. */
spv_context spvContextCreate(spv_target_env env);
void spvContextDestroy(spv_context context);

/* ---- Assembly and disassembly ---- */

typedef struct spv_binary_t {
  uint32_t* code;
  size_t wordCount;
} spv_binary_t;
typedef spv_binary_t* spv_binary;

/* `str` ends with a zero byte, which `length` does not count. */
typedef struct spv_text_t {
  const char* str;
  size_t length;
} spv_text_t;
typedef spv_text_t* spv_text;

typedef enum spv_text_to_binary_options_t {
  SPV_TEXT_TO_BINARY_OPTION_NONE = 1 << 0,
  SPV_TEXT_TO_BINARY_OPTION_PRESERVE_NUMERIC_IDS = 1 << 1, /* %7 is id 7, and other names fill the gaps */
  SPV_FORCE_32BIT_spv_text_to_binary_options_t = 0x7fffffff
} spv_text_to_binary_options_t;

typedef enum spv_binary_to_text_options_t {
  SPV_BINARY_TO_TEXT_OPTION_NONE = 1 << 0,
  SPV_BINARY_TO_TEXT_OPTION_PRINT = 1 << 1,                   /* write to stdout, and leave `text` alone */
  SPV_BINARY_TO_TEXT_OPTION_COLOR = 1 << 2,                   /* with ANSI escape sequences */
  SPV_BINARY_TO_TEXT_OPTION_INDENT = 1 << 3,                  /* line the opcodes up */
  SPV_BINARY_TO_TEXT_OPTION_SHOW_BYTE_OFFSET = 1 << 4,        /* after each instruction */
  SPV_BINARY_TO_TEXT_OPTION_NO_HEADER = 1 << 5,               /* leave out the comments that show the header */
  SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES = 1 << 6,          /* %v4float instead of %7 */
  SPV_BINARY_TO_TEXT_OPTION_COMMENT = 1 << 7,                 /* title sections, and repeat each id's decorations */
  SPV_BINARY_TO_TEXT_OPTION_NESTED_INDENT = 1 << 8,           /* indent blocks by their constructs */
  SPV_BINARY_TO_TEXT_OPTION_REORDER_BLOCKS = 1 << 9,          /* in the order of the control flow */
  SPV_BINARY_TO_TEXT_OPTION_HANDLE_UNKNOWN_OPCODES = 1 << 10, /* print them as OpUnknown instead of failing */
  SPV_FORCE_32BIT_spv_binary_to_text_options_t = 0x7fffffff
} spv_binary_to_text_options_t;

/* Assembles `length` bytes, or those before the first zero byte, for the context's version of SPIR-V. */
spv_result_t spvTextToBinary(const spv_const_context context, const char* text, const size_t length,
                             spv_binary* binary, spv_diagnostic* diagnostic);
/* `options` is a mask of spv_text_to_binary_options_t. */
spv_result_t spvTextToBinaryWithOptions(const spv_const_context context, const char* text, const size_t length,
                                        const uint32_t options, spv_binary* binary, spv_diagnostic* diagnostic);
void spvBinaryDestroy(spv_binary binary);

/* `options` is a mask of spv_binary_to_text_options_t. `text` may be null if they say to print. */
spv_result_t spvBinaryToText(const spv_const_context context, const uint32_t* words, const size_t word_count,
                             const uint32_t options, spv_text* text, spv_diagnostic* diagnostic);
void spvTextDestroy(spv_text text);

/* A static string: the opcode's name without "Op", or "unknown". */
const char* spvOpcodeString(const uint32_t opcode);

/* ---- Validation ---- */

typedef struct spv_const_binary_t {
  const uint32_t* code;
  const size_t wordCount;
} spv_const_binary_t;
typedef spv_const_binary_t* spv_const_binary;

typedef struct spv_validator_options_t spv_validator_options_t;
typedef spv_validator_options_t* spv_validator_options;
typedef const spv_validator_options_t* spv_const_validator_options;

typedef enum {
  spv_validator_limit_max_struct_members = 0,
  spv_validator_limit_max_struct_depth = 1,
  spv_validator_limit_max_local_variables = 2,
  spv_validator_limit_max_global_variables = 3,
  spv_validator_limit_max_switch_branches = 4,
  spv_validator_limit_max_function_args = 5,
  spv_validator_limit_max_control_flow_nesting_depth = 6,
  spv_validator_limit_max_access_chain_indexes = 7,
  spv_validator_limit_max_id_bound = 8
} spv_validator_limit;

/* The default of spv_validator_limit_max_id_bound. */
static const uint32_t kDefaultMaxIdBound = 0x3fffff;

/* The limits start as the specification's, friendly names as true, and every other switch as false. */
spv_validator_options spvValidatorOptionsCreate(void);
void spvValidatorOptionsDestroy(spv_validator_options options);
void spvValidatorOptionsSetUniversalLimit(spv_validator_options options, spv_validator_limit which, uint32_t limit);

/* Allows a store between different struct types that have the same members and layout. */
void spvValidatorOptionsSetRelaxStoreStruct(spv_validator_options options, bool value);
/* Allows variables that hold pointers, and functions that return them, under logical addressing. */
void spvValidatorOptionsSetRelaxLogicalPointer(spv_validator_options options, bool value);
/* Allows what HLSL front ends emit before legalisation. It sets RelaxLogicalPointer to `value` too. */
void spvValidatorOptionsSetBeforeHlslLegalization(spv_validator_options options, bool value);
/* Allows VK_KHR_relaxed_block_layout, as Vulkan 1.1 and later always do. */
void spvValidatorOptionsSetRelaxBlockLayout(spv_validator_options options, bool value);
/* Allows VK_KHR_uniform_buffer_standard_layout. */
void spvValidatorOptionsSetUniformBufferStandardLayout(spv_validator_options options, bool value);
/* Allows VK_EXT_scalar_block_layout. */
void spvValidatorOptionsSetScalarBlockLayout(spv_validator_options options, bool value);
/* Allows the scalar layout in Workgroup blocks. */
void spvValidatorOptionsSetWorkgroupScalarBlockLayout(spv_validator_options options, bool value);
/* Leaves the offsets and strides of blocks unchecked. */
void spvValidatorOptionsSetSkipBlockLayout(spv_validator_options options, bool value);
/* Allows LocalSizeId before Vulkan 1.3. */
void spvValidatorOptionsSetAllowLocalSizeId(spv_validator_options options, bool value);
/* Allows the Offset image operand on more than gathers in Vulkan. */
void spvValidatorOptionsSetAllowOffsetTextureOperand(spv_validator_options options, bool value);
/* Allows bit-field operations on widths other than 32 in Vulkan. */
void spvValidatorOptionsSetAllowVulkan32BitBitwise(spv_validator_options options, bool value);
/* Whether messages call ids by name. Names are worked out only for a diagnostic, so valid modules cost the same. */
void spvValidatorOptionsSetFriendlyNames(spv_validator_options options, bool value);

/* The size and alignment in bytes of each kind of descriptor in a heap. Zero stands for unknown. */
void spvValidatorOptionsSetBufferDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);
void spvValidatorOptionsSetImageDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);
void spvValidatorOptionsSetSamplerDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);
void spvValidatorOptionsSetTensorDescriptorLayout(spv_validator_options options, uint32_t size, uint32_t alignment);

/* These give the verdict of spirv-val for the context's environment. The result and the diagnostic tell of the first
 * error. Words may be in either byte order. */
spv_result_t spvValidate(const spv_const_context context, const spv_const_binary binary, spv_diagnostic* diagnostic);
spv_result_t spvValidateWithOptions(const spv_const_context context, const spv_const_validator_options options,
                                    const spv_const_binary binary, spv_diagnostic* diagnostic);
spv_result_t spvValidateBinary(const spv_const_context context, const uint32_t* words, const size_t word_count,
                               spv_diagnostic* diagnostic);

/* ---- Parsing ---- */

typedef enum spv_endianness_t {
  SPV_ENDIANNESS_LITTLE = 0,
  SPV_ENDIANNESS_BIG = 1,
  SPV_FORCE_32BIT_spv_endianness_t = 0x7fffffff
} spv_endianness_t;

/* The OPTIONAL_ and VARIABLE_ values describe grammars, and no parsed operand has one. */
typedef enum spv_operand_type_t {
  SPV_OPERAND_TYPE_NONE = 0,
  SPV_OPERAND_TYPE_ID = 1,
  SPV_OPERAND_TYPE_TYPE_ID = 2,
  SPV_OPERAND_TYPE_RESULT_ID = 3,
  SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID = 4,
  SPV_OPERAND_TYPE_SCOPE_ID = 5,
  SPV_OPERAND_TYPE_LITERAL_INTEGER = 6,
  SPV_OPERAND_TYPE_EXTENSION_INSTRUCTION_NUMBER = 7,
  SPV_OPERAND_TYPE_SPEC_CONSTANT_OP_NUMBER = 8,
  SPV_OPERAND_TYPE_TYPED_LITERAL_NUMBER = 9,
  SPV_OPERAND_TYPE_LITERAL_FLOAT = 10,
  SPV_OPERAND_TYPE_LITERAL_STRING = 11,
  SPV_OPERAND_TYPE_SOURCE_LANGUAGE = 12,
  SPV_OPERAND_TYPE_EXECUTION_MODEL = 13,
  SPV_OPERAND_TYPE_ADDRESSING_MODEL = 14,
  SPV_OPERAND_TYPE_MEMORY_MODEL = 15,
  SPV_OPERAND_TYPE_EXECUTION_MODE = 16,
  SPV_OPERAND_TYPE_STORAGE_CLASS = 17,
  SPV_OPERAND_TYPE_DIMENSIONALITY = 18,
  SPV_OPERAND_TYPE_SAMPLER_ADDRESSING_MODE = 19,
  SPV_OPERAND_TYPE_SAMPLER_FILTER_MODE = 20,
  SPV_OPERAND_TYPE_SAMPLER_IMAGE_FORMAT = 21,
  SPV_OPERAND_TYPE_IMAGE_CHANNEL_ORDER = 22,
  SPV_OPERAND_TYPE_IMAGE_CHANNEL_DATA_TYPE = 23,
  SPV_OPERAND_TYPE_FP_ROUNDING_MODE = 24,
  SPV_OPERAND_TYPE_LINKAGE_TYPE = 25,
  SPV_OPERAND_TYPE_ACCESS_QUALIFIER = 26,
  SPV_OPERAND_TYPE_FUNCTION_PARAMETER_ATTRIBUTE = 27,
  SPV_OPERAND_TYPE_DECORATION = 28,
  SPV_OPERAND_TYPE_BUILT_IN = 29,
  SPV_OPERAND_TYPE_GROUP_OPERATION = 30,
  SPV_OPERAND_TYPE_KERNEL_ENQ_FLAGS = 31,
  SPV_OPERAND_TYPE_KERNEL_PROFILING_INFO = 32,
  SPV_OPERAND_TYPE_CAPABILITY = 33,
  SPV_OPERAND_TYPE_FPENCODING = 34,
  SPV_OPERAND_TYPE_IMAGE = 35,
  SPV_OPERAND_TYPE_FP_FAST_MATH_MODE = 36,
  SPV_OPERAND_TYPE_SELECTION_CONTROL = 37,
  SPV_OPERAND_TYPE_LOOP_CONTROL = 38,
  SPV_OPERAND_TYPE_FUNCTION_CONTROL = 39,
  SPV_OPERAND_TYPE_MEMORY_ACCESS = 40,
  SPV_OPERAND_TYPE_FRAGMENT_SHADING_RATE = 41,
  SPV_OPERAND_TYPE_OPTIONAL_ID = 42,
  SPV_OPERAND_TYPE_OPTIONAL_IMAGE = 43,
  SPV_OPERAND_TYPE_OPTIONAL_MEMORY_ACCESS = 44,
  SPV_OPERAND_TYPE_OPTIONAL_LITERAL_INTEGER = 45,
  SPV_OPERAND_TYPE_OPTIONAL_LITERAL_NUMBER = 46,
  SPV_OPERAND_TYPE_OPTIONAL_TYPED_LITERAL_INTEGER = 47,
  SPV_OPERAND_TYPE_OPTIONAL_LITERAL_STRING = 48,
  SPV_OPERAND_TYPE_OPTIONAL_ACCESS_QUALIFIER = 49,
  SPV_OPERAND_TYPE_OPTIONAL_CIV = 50,
  SPV_OPERAND_TYPE_OPTIONAL_FPENCODING = 51,
  SPV_OPERAND_TYPE_VARIABLE_ID = 52,
  SPV_OPERAND_TYPE_VARIABLE_LITERAL_INTEGER = 53,
  SPV_OPERAND_TYPE_VARIABLE_LITERAL_INTEGER_ID = 54,
  SPV_OPERAND_TYPE_VARIABLE_ID_LITERAL_INTEGER = 55,
  SPV_OPERAND_TYPE_DEBUG_INFO_FLAGS = 56,
  SPV_OPERAND_TYPE_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING = 57,
  SPV_OPERAND_TYPE_DEBUG_COMPOSITE_TYPE = 58,
  SPV_OPERAND_TYPE_DEBUG_TYPE_QUALIFIER = 59,
  SPV_OPERAND_TYPE_DEBUG_OPERATION = 60,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_INFO_FLAGS = 61,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING = 62,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_COMPOSITE_TYPE = 63,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_TYPE_QUALIFIER = 64,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_OPERATION = 65,
  SPV_OPERAND_TYPE_CLDEBUG100_DEBUG_IMPORTED_ENTITY = 66,
  SPV_OPERAND_TYPE_FPDENORM_MODE = 67,
  SPV_OPERAND_TYPE_FPOPERATION_MODE = 68,
  SPV_OPERAND_TYPE_QUANTIZATION_MODES = 69,
  SPV_OPERAND_TYPE_OVERFLOW_MODES = 70,
  SPV_OPERAND_TYPE_RAY_FLAGS = 71,
  SPV_OPERAND_TYPE_RAY_QUERY_INTERSECTION = 72,
  SPV_OPERAND_TYPE_RAY_QUERY_COMMITTED_INTERSECTION_TYPE = 73,
  SPV_OPERAND_TYPE_RAY_QUERY_CANDIDATE_INTERSECTION_TYPE = 74,
  SPV_OPERAND_TYPE_PACKED_VECTOR_FORMAT = 75,
  SPV_OPERAND_TYPE_OPTIONAL_PACKED_VECTOR_FORMAT = 76,
  SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_OPERANDS = 77,
  SPV_OPERAND_TYPE_OPTIONAL_COOPERATIVE_MATRIX_OPERANDS = 78,
  SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_LAYOUT = 79,
  SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_USE = 80,
  SPV_OPERAND_TYPE_INITIALIZATION_MODE_QUALIFIER = 81,
  SPV_OPERAND_TYPE_HOST_ACCESS_QUALIFIER = 82,
  SPV_OPERAND_TYPE_LOAD_CACHE_CONTROL = 83,
  SPV_OPERAND_TYPE_STORE_CACHE_CONTROL = 84,
  SPV_OPERAND_TYPE_NAMED_MAXIMUM_NUMBER_OF_REGISTERS = 85,
  SPV_OPERAND_TYPE_RAW_ACCESS_CHAIN_OPERANDS = 86,
  SPV_OPERAND_TYPE_OPTIONAL_RAW_ACCESS_CHAIN_OPERANDS = 87,
  SPV_OPERAND_TYPE_TENSOR_CLAMP_MODE = 88,
  SPV_OPERAND_TYPE_COOPERATIVE_MATRIX_REDUCE = 89,
  SPV_OPERAND_TYPE_TENSOR_ADDRESSING_OPERANDS = 90,
  SPV_OPERAND_TYPE_MATRIX_MULTIPLY_ACCUMULATE_OPERANDS = 91,
  SPV_OPERAND_TYPE_OPTIONAL_MATRIX_MULTIPLY_ACCUMULATE_OPERANDS = 92,
  SPV_OPERAND_TYPE_COOPERATIVE_VECTOR_MATRIX_LAYOUT = 93,
  SPV_OPERAND_TYPE_COMPONENT_TYPE = 94,
  SPV_OPERAND_TYPE_KERNEL_PROPERTY_FLAGS = 95,
  SPV_OPERAND_TYPE_SHDEBUG100_BUILD_IDENTIFIER_FLAGS = 96,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_BASE_TYPE_ATTRIBUTE_ENCODING = 97,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_COMPOSITE_TYPE = 98,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_IMPORTED_ENTITY = 99,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_INFO_FLAGS = 100,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_OPERATION = 101,
  SPV_OPERAND_TYPE_SHDEBUG100_DEBUG_TYPE_QUALIFIER = 102,
  SPV_OPERAND_TYPE_TENSOR_OPERANDS = 103,
  SPV_OPERAND_TYPE_OPTIONAL_TENSOR_OPERANDS = 104,
  SPV_OPERAND_TYPE_OPTIONAL_CAPABILITY = 105,
  SPV_OPERAND_TYPE_VARIABLE_CAPABILITY = 106,
  SPV_OPERAND_TYPE_GATHER_MODES = 107,
  SPV_OPERAND_TYPE_NUM_OPERAND_TYPES = 108,
  SPV_FORCE_32BIT_spv_operand_type_t = 0x7fffffff
} spv_operand_type_t;

typedef enum spv_ext_inst_type_t {
  SPV_EXT_INST_TYPE_NONE = 0,
  SPV_EXT_INST_TYPE_GLSL_STD_450 = 1,
  SPV_EXT_INST_TYPE_OPENCL_STD = 2,
  SPV_EXT_INST_TYPE_SPV_AMD_SHADER_EXPLICIT_VERTEX_PARAMETER = 3,
  SPV_EXT_INST_TYPE_SPV_AMD_SHADER_TRINARY_MINMAX = 4,
  SPV_EXT_INST_TYPE_SPV_AMD_GCN_SHADER = 5,
  SPV_EXT_INST_TYPE_SPV_AMD_SHADER_BALLOT = 6,
  SPV_EXT_INST_TYPE_DEBUGINFO = 7,
  SPV_EXT_INST_TYPE_OPENCL_DEBUGINFO_100 = 8,
  SPV_EXT_INST_TYPE_NONSEMANTIC_CLSPVREFLECTION = 9,
  SPV_EXT_INST_TYPE_NONSEMANTIC_GRAPH_DEBUGINFO = 10,
  SPV_EXT_INST_TYPE_NONSEMANTIC_SHADER_DEBUGINFO_100 = 11,
  SPV_EXT_INST_TYPE_NONSEMANTIC_VKSPREFLECTION = 12,
  SPV_EXT_INST_TYPE_TOSA_001000_1 = 13,
  SPV_EXT_INST_TYPE_ARM_MOTION_ENGINE_100 = 14,
  SPV_EXT_INST_TYPE_ARM_EXPERIMENTAL_ML_OPERATIONS = 15,
  SPV_EXT_INST_TYPE_NONSEMANTIC_DEBUGPRINTF = 16,
  SPV_EXT_INST_TYPE_NONSEMANTIC_UNKNOWN = 17,
  SPV_FORCE_32BIT_spv_ext_inst_type_t = 0x7fffffff
} spv_ext_inst_type_t;

typedef enum spv_number_kind_t {
  SPV_NUMBER_NONE = 0,
  SPV_NUMBER_UNSIGNED_INT = 1,
  SPV_NUMBER_SIGNED_INT = 2,
  SPV_NUMBER_FLOATING = 3,
  SPV_FORCE_32BIT_spv_number_kind_t = 0x7fffffff
} spv_number_kind_t;

typedef enum spv_fp_encoding_t {
  SPV_FP_ENCODING_UNKNOWN = 0,
  SPV_FP_ENCODING_IEEE754_BINARY16 = 1,
  SPV_FP_ENCODING_IEEE754_BINARY32 = 2,
  SPV_FP_ENCODING_IEEE754_BINARY64 = 3,
  SPV_FP_ENCODING_BFLOAT16 = 4,
  SPV_FP_ENCODING_FLOAT8_E4M3 = 5,
  SPV_FP_ENCODING_FLOAT8_E5M2 = 6,
  SPV_FP_ENCODING_FLOAT6_E2M3 = 7,
  SPV_FP_ENCODING_FLOAT6_E3M2 = 8,
  SPV_FP_ENCODING_FLOAT4_E2M1 = 9,
  SPV_FP_ENCODING_FLOAT8_UNSIGNED_E8M0 = 10,
  SPV_FP_ENCODING_MXINT8 = 11,
  SPV_FORCE_32BIT_spv_fp_encoding_t = 0x7fffffff
} spv_fp_encoding_t;

typedef struct spv_parsed_operand_t {
  uint16_t offset; /* of its first word in the instruction */
  uint16_t num_words;
  spv_operand_type_t type;
  spv_number_kind_t number_kind; /* this and the width are zero unless it is a literal number */
  uint32_t number_bit_width;
  spv_fp_encoding_t fp_encoding; /* unknown unless the number's OpTypeFloat names an encoding */
} spv_parsed_operand_t;

typedef struct spv_parsed_instruction_t {
  const uint32_t* words; /* in the host's byte order */
  uint16_t num_words;
  uint16_t opcode;
  spv_ext_inst_type_t ext_inst_type; /* the set of an extended instruction */
  uint32_t type_id;                  /* this and the result are zero where the opcode has none */
  uint32_t result_id;
  const spv_parsed_operand_t* operands; /* the result type and the result among them */
  uint16_t num_operands;
} spv_parsed_instruction_t;

typedef struct spv_parsed_header_t {
  uint32_t magic;
  uint32_t version;
  uint32_t generator;
  uint32_t bound;
  uint32_t reserved;
} spv_parsed_header_t;

/* A callback must return: it may neither throw nor longjmp. What it is given lasts only until then. */
typedef spv_result_t (*spv_parsed_header_fn_t)(void* user_data, spv_endianness_t endian, uint32_t magic,
                                               uint32_t version, uint32_t generator, uint32_t id_bound,
                                               uint32_t reserved);
typedef spv_result_t (*spv_parsed_instruction_fn_t)(void* user_data, const spv_parsed_instruction_t* instruction);

/* Calls back with the header, and then with each instruction before the first malformed one. Either callback may be
 * null, and neither may change `words`. Any result from one but SPV_SUCCESS ends the parse, and is returned without
 * a diagnostic. */
spv_result_t spvBinaryParse(const spv_const_context context, void* user_data, const uint32_t* words,
                            const size_t word_count, spv_parsed_header_fn_t on_header,
                            spv_parsed_instruction_fn_t on_instruction, spv_diagnostic* diagnostic);

/* ---- Optimisation ---- */

typedef struct spv_optimizer_options_t spv_optimizer_options_t;
typedef spv_optimizer_options_t* spv_optimizer_options;
typedef const spv_optimizer_options_t* spv_const_optimizer_options;

spv_optimizer_options spvOptimizerOptionsCreate(void);
void spvOptimizerOptionsDestroy(spv_optimizer_options options);

/* Whether the input is validated, as it is by default, and with which options; those are copied. The result is not. */
void spvOptimizerOptionsSetRunValidator(spv_optimizer_options options, bool value);
void spvOptimizerOptionsSetValidatorOptions(spv_optimizer_options options, spv_validator_options validator_options);

/* The largest id bound, in place of the validator's limit. A result that outgrows it is renumbered, and the run fails
 * only if it still does not fit. */
void spvOptimizerOptionsSetMaxIdBound(spv_optimizer_options options, uint32_t bound);

/* Whether unused descriptors stay, and whether unused specialisation constants do. */
void spvOptimizerOptionsSetPreserveBindings(spv_optimizer_options options, bool value);
void spvOptimizerOptionsSetPreserveSpecConstants(spv_optimizer_options options, bool value);

/* A list of passes for one environment. */
typedef struct spv_optimizer_t spv_optimizer_t;

spv_optimizer_t* spvOptimizerCreate(spv_target_env env);
void spvOptimizerDestroy(spv_optimizer_t* optimizer);

/* Hears why a flag is refused or a run fails, on the thread of that call. It may neither throw nor longjmp, and what it
 * is given lasts only until it returns. */
typedef void (*spv_message_consumer)(spv_message_level_t level, const char* source, const spv_position_t* position,
                                     const char* message);
void spvOptimizerSetMessageConsumer(spv_optimizer_t* optimizer, spv_message_consumer consumer);

/* These add --legalize-hlsl, -O and -Os to the list. */
void spvOptimizerRegisterLegalizationPasses(spv_optimizer_t* optimizer);
void spvOptimizerRegisterPerformancePasses(spv_optimizer_t* optimizer);
void spvOptimizerRegisterSizePasses(spv_optimizer_t* optimizer);

/* These take flags of spirv-opt, with any value after `=`: a level, a pass, a --preserve- flag, --max-id-bound, or
 * -Oconfig, which reads a file. They stop at the first that is refused, and return false. What the last one adds keeps
 * every variable that an entry point lists. */
bool spvOptimizerRegisterPassFromFlag(spv_optimizer_t* optimizer, const char* flag);
bool spvOptimizerRegisterPassesFromFlags(spv_optimizer_t* optimizer, const char** flags, const size_t flag_count);
bool spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(spv_optimizer_t* optimizer, const char** flags,
                                                                    const size_t flag_count);

/* Runs the list, which stays for further runs. Null options are the defaults. If the run fails, `*optimized` is null
 * and the result is SPV_ERROR_INTERNAL, whatever the cause. Free the result with spvBinaryDestroy. */
spv_result_t spvOptimizerRun(spv_optimizer_t* optimizer, const uint32_t* words, const size_t word_count,
                             spv_binary* optimized, const spv_optimizer_options options);

#ifdef __cplusplus
}
#endif

#endif
