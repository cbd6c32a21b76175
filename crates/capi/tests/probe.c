/* Prints what a library with the C interface of SPIRV-Tools does. .ci/capi links it with each library in turn, and
 * compares the outputs.
 *
 *   probe interface       layouts, environments, diagnostics and small inputs
 *   probe opcodes         the name of each known opcode
 *   probe files < LIST    each .spv module or assembly text in the list
 *   probe threads < LIST  fails unless threads that share contexts and options get what one thread gets
 *   probe misuse          fails unless null arguments and stray values are refused, which only spirvkit promises */

#define _POSIX_C_SOURCE 200809L

#include <pthread.h>
#include <spirv-tools/libspirv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CHECK(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "probe.c:%d: not so: %s\n", __LINE__, #condition), exit(1)))

static const spv_target_env TARGETS[] = {SPV_ENV_UNIVERSAL_1_6, SPV_ENV_VULKAN_1_3, SPV_ENV_VULKAN_1_0};
static spv_context contexts[COUNT(TARGETS)];

static void (*const SWITCHES[])(spv_validator_options, bool) = {
    spvValidatorOptionsSetAllowLocalSizeId,
    spvValidatorOptionsSetAllowOffsetTextureOperand,
    spvValidatorOptionsSetAllowVulkan32BitBitwise,
    spvValidatorOptionsSetBeforeHlslLegalization,
    spvValidatorOptionsSetFriendlyNames,
    spvValidatorOptionsSetRelaxBlockLayout,
    spvValidatorOptionsSetRelaxLogicalPointer,
    spvValidatorOptionsSetRelaxStoreStruct,
    spvValidatorOptionsSetScalarBlockLayout,
    spvValidatorOptionsSetSkipBlockLayout,
    spvValidatorOptionsSetUniformBufferStandardLayout,
    spvValidatorOptionsSetWorkgroupScalarBlockLayout,
};
static void (*const DESCRIPTOR_LAYOUTS[])(spv_validator_options, uint32_t, uint32_t) = {
    spvValidatorOptionsSetBufferDescriptorLayout,
    spvValidatorOptionsSetImageDescriptorLayout,
    spvValidatorOptionsSetSamplerDescriptorLayout,
    spvValidatorOptionsSetTensorDescriptorLayout,
};
#define LIMITS (spv_validator_limit_max_id_bound + 1)

/* Options that each have one switch on, and options that each have one low limit. */
static spv_validator_options switched[COUNT(SWITCHES)], limited[LIMITS];

static uint32_t hash(uint32_t state, const void* data, size_t size) {
  for (size_t i = 0; i < size; i++) state = (state ^ ((const unsigned char*)data)[i]) * 16777619u;
  return state;
}

/* Leaves out the generator word, in which the assemblers differ. */
static uint32_t hash_module(const spv_binary binary) {
  return hash(hash(1, binary->code, 2 * 4), binary->code + 3, (binary->wordCount - 3) * 4);
}

/* ---- One call each, with its outcome printed ---- */

typedef struct {
  uint32_t hash, instructions, stop_after;
} Parse;

static spv_result_t on_header(void* data, spv_endianness_t endian, uint32_t magic, uint32_t version,
                              uint32_t generator, uint32_t bound, uint32_t reserved) {
  Parse* parse = data;
  const uint32_t fields[] = {endian, magic, version, generator, bound, reserved};
  parse->hash = hash(parse->hash, fields, sizeof fields);
  return parse->stop_after == 0 ? SPV_UNSUPPORTED : SPV_SUCCESS;
}

static spv_result_t on_instruction(void* data, const spv_parsed_instruction_t* inst) {
  Parse* parse = data;
  const uint32_t fields[] = {inst->opcode, inst->ext_inst_type, inst->type_id, inst->result_id, inst->num_operands};
  parse->hash = hash(hash(parse->hash, fields, sizeof fields), inst->words, inst->num_words * 4u);
  for (const spv_parsed_operand_t* it = inst->operands; it < inst->operands + inst->num_operands; it++) {
    const uint32_t operand[] = {it->offset,      it->num_words,        it->type,
                                it->number_kind, it->number_bit_width, it->fp_encoding};
    parse->hash = hash(parse->hash, operand, sizeof operand);
  }
  return ++parse->instructions == parse->stop_after ? SPV_REQUESTED_TERMINATION : SPV_SUCCESS;
}

static void parse(FILE* out, const char* what, const uint32_t* words, size_t count, uint32_t stop_after) {
  Parse state = {1, 0, stop_after};
  spv_diagnostic diagnostic;
  spv_result_t result = spvBinaryParse(contexts[0], &state, words, count, on_header, on_instruction, &diagnostic);
  fprintf(out, " %s=%d,%u,%08x", what, result, state.instructions, state.hash);
  if (diagnostic) fprintf(out, "@%zu", diagnostic->position.index);
  spvDiagnosticDestroy(diagnostic);
}

static void assemble(FILE* out, const char* text, size_t length, uint32_t options) {
  spv_binary binary = NULL;
  spv_diagnostic diagnostic;
  spv_result_t result = spvTextToBinaryWithOptions(contexts[0], text, length, options, &binary, &diagnostic);
  CHECK((result == SPV_SUCCESS) == (binary != NULL) && !binary == (diagnostic && diagnostic->isTextSource));
  fprintf(out, " as=%d,%08x", result, binary ? hash_module(binary) : 0);
  spvBinaryDestroy(binary);
  spvDiagnosticDestroy(diagnostic);
}

/* The caller destroys the text. */
static spv_text disassemble(FILE* out, const uint32_t* words, size_t count, uint32_t options) {
  spv_text text = NULL;
  spv_result_t result = spvBinaryToText(contexts[0], words, count, options, &text, NULL);
  CHECK(result == SPV_SUCCESS ? strlen(text->str) == text->length : !text);
  fprintf(out, " dis%x=%d,%08x", options, result, text ? hash(1, text->str, text->length) : 0);
  return text;
}

static spv_result_t validate(FILE* out, spv_context context, spv_const_binary binary) {
  spv_diagnostic diagnostic;
  spv_result_t result = spvValidate(context, binary, &diagnostic);
  CHECK(result == SPV_SUCCESS || (strlen(diagnostic->error) > 0 && !diagnostic->isTextSource));
  fprintf(out, " val=%d", result);
  spvDiagnosticDestroy(diagnostic);
  return result;
}

static void verdict(FILE* out, spv_context context, spv_validator_options options, spv_const_binary binary) {
  fputc(spvValidateWithOptions(context, options, binary, NULL) == SPV_SUCCESS ? '+' : '-', out);
}

/* ---- Files ---- */

/* `turn` picks among the limits, styles and kinds of damage, so that all are tried over many modules. */
static void probe_module(FILE* out, uint32_t* words, size_t count, uint32_t turn) {
  spv_const_binary_t binary = {words, count};
  for (size_t i = 0; i < COUNT(contexts); i++) {
    if (validate(out, contexts[i], &binary) == SPV_SUCCESS) continue;
    for (size_t j = 0; j < COUNT(switched); j++) verdict(out, contexts[i], switched[j], &binary);
  }
  fprintf(out, " limit%u", turn % LIMITS);
  verdict(out, contexts[0], limited[turn % LIMITS], &binary);
  parse(out, "parse", words, count, UINT32_MAX);
  parse(out, "stopped", words, count, turn % 8);

  spv_text text = disassemble(out, words, count, SPV_BINARY_TO_TEXT_OPTION_NONE);
  if (text) assemble(out, text->str, text->length, 1u << turn % 2);
  spvTextDestroy(text);
  spvTextDestroy(disassemble(out, words, count, turn % 512 * SPV_BINARY_TO_TEXT_OPTION_COLOR));

  if (count <= 5) return;
  size_t damaged = 5 + turn % (count - 5);
  parse(out, "cut", words, damaged, UINT32_MAX);
  words[damaged] = 0;
  parse(out, "zeroed", words, count, UINT32_MAX);
}

static void probe_file(FILE* out, const char* path) {
  FILE* file = fopen(path, "rb");
  CHECK(file && fseek(file, 0, SEEK_END) == 0);
  size_t size = (size_t)ftell(file);
  void* bytes = malloc(size);
  rewind(file);
  CHECK(fread(bytes, 1, size, file) == size && fclose(file) == 0);
  fputs(path, out);
  if (strcmp(strrchr(path, '.'), ".spv") == 0) {
    probe_module(out, bytes, size / 4, hash(1, bytes, size) >> 8);
  } else {
    assemble(out, bytes, size, SPV_TEXT_TO_BINARY_OPTION_NONE);
  }
  fputc('\n', out);
  free(bytes);
}

static char** paths;
static size_t path_count;

static void read_paths(void) {
  char line[4096];
  while (fgets(line, sizeof line, stdin)) {
    paths = realloc(paths, ++path_count * sizeof *paths);
    paths[path_count - 1] = strndup(line, strcspn(line, "\n"));
  }
  CHECK(path_count > 0);
}

/* Leaves the output for all paths in the string at `result`, which the caller frees. */
static void* probe_files(void* result) {
  size_t size;
  FILE* out = open_memstream(result, &size);
  for (size_t i = 0; i < path_count; i++) probe_file(out, paths[i]);
  fclose(out);
  return NULL;
}

static void files(void) {
  char* output;
  read_paths();
  probe_files(&output);
  fputs(output, stdout);
  free(output);
}

static void threads(void) {
  pthread_t workers[4];
  pthread_attr_t small_stack;
  char *alone, *outputs[COUNT(workers)];
  read_paths();
  CHECK(pthread_attr_init(&small_stack) == 0 && pthread_attr_setstacksize(&small_stack, 256 * 1024) == 0);
  for (size_t i = 0; i < COUNT(workers); i++) {
    CHECK(pthread_create(&workers[i], &small_stack, probe_files, &outputs[i]) == 0);
  }
  probe_files(&alone);
  for (size_t i = 0; i < COUNT(workers); i++) {
    CHECK(pthread_join(workers[i], NULL) == 0 && strcmp(outputs[i], alone) == 0);
    free(outputs[i]);
  }
  free(alone);
}

/* ---- The rest of the interface ---- */

#define SIZE(type) printf("\n" #type " %zu %zu", sizeof(type), _Alignof(type))
#define FIELD(type, field) printf(" " #field "=%zu+%zu", offsetof(type, field), sizeof(((type*)0)->field))
#define STRUCT2(type, a, b) SIZE(type), FIELD(type, a), FIELD(type, b)
#define STRUCT3(type, a, b, c) STRUCT2(type, a, b), FIELD(type, c)
#define STRUCT5(type, a, b, c, d, e) STRUCT3(type, a, b, c), FIELD(type, d), FIELD(type, e)

static void layouts(void) {
  STRUCT2(spv_binary_t, code, wordCount);
  STRUCT2(spv_const_binary_t, code, wordCount);
  STRUCT2(spv_text_t, str, length);
  STRUCT3(spv_position_t, line, column, index);
  STRUCT3(spv_diagnostic_t, position, error, isTextSource);
  STRUCT5(spv_parsed_header_t, magic, version, generator, bound, reserved);
  STRUCT5(spv_parsed_operand_t, offset, num_words, type, number_kind, number_bit_width);
  FIELD(spv_parsed_operand_t, fp_encoding);
  STRUCT5(spv_parsed_instruction_t, words, num_words, opcode, ext_inst_type, type_id);
  FIELD(spv_parsed_instruction_t, result_id);
  FIELD(spv_parsed_instruction_t, operands);
  FIELD(spv_parsed_instruction_t, num_operands);
  printf("\nbound %u\n", kDefaultMaxIdBound);
}

static void environments(void) {
  static const char* const NAMES[] = {"spv1.0", "spv1.6",     "vulkan1.1",         "vulkan1.1spv1.4", "vulkan1.3x",
                                      "vulkan", "opencl1.2", "opencl2.2embedded", "opengl4.4",       ""};
  for (int env = 0; env <= SPV_ENV_MAX; env++) {
    spv_context context = spvContextCreate(env);
    spv_binary empty = NULL;
    if (!context) continue;
    CHECK(spvTextToBinary(context, "", 0, &empty, NULL) == SPV_SUCCESS);
    printf("environment %d: %s, %x\n", env, spvTargetEnvDescription(env), empty->code[1]);
    spvBinaryDestroy(empty);
    spvContextDestroy(context);
  }
  for (size_t i = 0; i < COUNT(NAMES); i++) {
    spv_target_env env = SPV_ENV_MAX;
    bool found = spvParseTargetEnv(NAMES[i], &env);
    printf("\"%s\": %d %d\n", NAMES[i], found, env);
  }
  for (uint32_t vulkan = 0; vulkan <= 5; vulkan++) {
    for (uint32_t spirv = 0; spirv <= 7; spirv++) {
      spv_target_env env = SPV_ENV_MAX;
      bool found = spvParseVulkanEnv(1 << 22 | vulkan << 12, 1 << 16 | spirv << 8, &env);
      printf("Vulkan 1.%u, SPIR-V 1.%u: %d %d\n", vulkan, spirv, found, env);
    }
  }
}

#define PREAMBLE "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450\n"
#define FUNCTION "%void = OpTypeVoid %type = OpTypeFunction %void %f = OpFunction %void None %type %entry = OpLabel\n"
#define EXTENDED(set) "%set = OpExtInstImport \"" set "\" %t = OpTypeVoid %x = OpExtInst %t %set "

static const char* const TEXTS[] = {
    PREAMBLE FUNCTION "OpReturn OpFunctionEnd",
    PREAMBLE FUNCTION "OpBranch %entry OpFunctionEnd",
    PREAMBLE FUNCTION "%x = OpCopyObject %void %missing OpReturn OpFunctionEnd",
    PREAMBLE "OpCapability Matrix",
    PREAMBLE "%odd = OpTypeInt 7 0",
    PREAMBLE "%x = OpTypeVoid %x = OpString \"twice\"",
    PREAMBLE "%event = OpTypeEvent",
    PREAMBLE "!0x0001fff0",
    PREAMBLE "%int = OpTypeInt 32 0 !0x0005000c %int !9 %int !1",
    "OpCapability Shader OpCapability RayQueryKHR OpMemoryModel Logical GLSL450",
    "OpCapability Shader OpCapability Linkage OpMemoryModel Logical Vulkan",
    "%half = OpTypeFloat 16 BFloat16KHR %one = OpConstant %half 1 %tiny = OpTypeFloat 8 Float8E5M2EXT "
    "%two = OpConstant %tiny 2 %long = OpTypeInt 64 1 %minus = OpConstant %long -1 OpSwitch %minus %a 5 %b",
    "OpDecorate %x FPMaxErrorDecorationINTEL 0.5",
    EXTENDED("NonSemantic.DebugPrintf") "1 %t",
    EXTENDED("NonSemantic.Other") "7 %t",
    EXTENDED("SPV_AMD_gcn_shader") "TimeAMD",
    EXTENDED("DebugInfo") "DebugTypeQualifier %t ConstType",
};

static void small_inputs(void) {
  for (size_t i = 0; i < COUNT(TEXTS); i++) {
    spv_binary binary;
    CHECK(spvTextToBinary(contexts[0], TEXTS[i], strlen(TEXTS[i]), &binary, NULL) == SPV_SUCCESS);
    binary->code[2] = 0;
    const uint32_t* words = binary->code;
    size_t count = binary->wordCount;
    printf("text %zu", i);
    parse(stdout, "parse", words, count, UINT32_MAX);
    spvTextDestroy(disassemble(stdout, words, count, SPV_BINARY_TO_TEXT_OPTION_HANDLE_UNKNOWN_OPCODES));
    if (strstr(TEXTS[i], "OpMemoryModel")) printf(" val=%d", spvValidateBinary(contexts[0], words, count, NULL));
    putchar('\n');
    if (i == 0) CHECK(!spvBinaryToText(contexts[0], words, count, SPV_BINARY_TO_TEXT_OPTION_PRINT, NULL, NULL));
    spvBinaryDestroy(binary);
  }

  const uint32_t swapped[] = {0x03022307, 0x00000100, 0, 0x02000000, 0, 0x13000200, 0x01000000};
  const uint32_t foreign[] = {0x43425844, 0x00010000, 0, 1, 0};
  parse(stdout, "swapped", swapped, COUNT(swapped), UINT32_MAX);
  parse(stdout, "short", swapped, 4, UINT32_MAX);
  parse(stdout, "foreign", foreign, COUNT(foreign), UINT32_MAX);
  parse(stdout, "null", NULL, 0, UINT32_MAX);
  printf(" silent=%d", spvBinaryParse(contexts[0], NULL, swapped, COUNT(swapped), NULL, NULL, NULL));
  assemble(stdout, NULL, 0, 0);
  assemble(stdout, "OpNop\n", sizeof "OpNop\n", 0);
  putchar('\n');
}

/* What callers pick out of a message: the VUID at its start, and the instruction on its second line. */
static void messages(void) {
  const char text[] = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Fragment %f \"main\" "
                      "OpExecutionMode %f OriginLowerLeft OpName %f \"shade\" " FUNCTION "OpReturn OpFunctionEnd";
  spv_binary binary;
  CHECK(spvTextToBinary(contexts[1], text, strlen(text), &binary, NULL) == SPV_SUCCESS);
  spv_const_binary_t module = {binary->code, binary->wordCount};
  for (int friendly = 0; friendly <= 1; friendly++) {
    spv_diagnostic diagnostic;
    spv_validator_options options = spvValidatorOptionsCreate();
    spvValidatorOptionsSetFriendlyNames(options, friendly);
    CHECK(spvValidateWithOptions(contexts[1], options, &module, &diagnostic) == SPV_ERROR_INVALID_DATA);
    const char* message = diagnostic->error;
    printf("%zu %.*s\n", diagnostic->position.index, (int)strcspn(message, " "), message);
    if (friendly) fputs(strchr(message, '\n'), stdout);
    if (strstr(spvSoftwareVersionDetailsString(), "spirvkit")) CHECK(friendly == (strstr(message, "%shade") != NULL));
    spvDiagnosticDestroy(diagnostic);
    spvValidatorOptionsDestroy(options);
  }
  spvBinaryDestroy(binary);
}

/* Standard error is compared too. */
static void diagnostics(void) {
  const char text[] = "OpNop\n  OpCapability Shadr";
  spv_binary binary;
  spv_diagnostic diagnostic;
  CHECK(spvTextToBinary(contexts[0], text, strlen(text), &binary, &diagnostic) == SPV_ERROR_INVALID_TEXT);
  spv_position_t positions[] = {diagnostic->position, {0, 0, 0}};
  spvDiagnosticDestroy(diagnostic);
  for (size_t i = 0; i < 2 * COUNT(positions); i++) {
    diagnostic = spvDiagnosticCreate(&positions[i / 2], "a message");
    CHECK(!diagnostic->isTextSource);
    diagnostic->isTextSource = i % 2;
    CHECK(spvDiagnosticPrint(diagnostic) == SPV_SUCCESS);
    spvDiagnosticDestroy(diagnostic);
  }
  CHECK(spvDiagnosticPrint(NULL) == SPV_ERROR_INVALID_DIAGNOSTIC);
}

static void interface(void) {
  layouts();
  environments();
  small_inputs();
  messages();
  diagnostics();
  CHECK(strstr(spvSoftwareVersionDetailsString(), spvSoftwareVersionString()));
}

static void opcodes(void) {
  for (uint32_t opcode = 0; opcode <= 0xffff; opcode++) {
    if (strcmp(spvOpcodeString(opcode), "unknown") != 0) printf("%u %s\n", opcode, spvOpcodeString(opcode));
  }
}

static void misuse(void) {
  const uint32_t words[] = {0x07230203, 0x00010000, 0, 1, 0};
  spv_const_binary_t binary = {words, COUNT(words)}, nothing = {NULL, 100};
  spv_context context = contexts[0];
  spv_binary assembled;
  spv_text text;
  spv_diagnostic diagnostic;
  const spv_result_t refused[] = {
      spvValidate(NULL, &binary, NULL),
      spvValidate(context, NULL, NULL),
      spvValidateBinary(NULL, words, COUNT(words), NULL),
      spvValidateWithOptions(context, NULL, &binary, NULL),
      spvBinaryParse(NULL, NULL, words, COUNT(words), NULL, NULL, NULL),
      spvBinaryToText(NULL, words, COUNT(words), 0, &text, NULL),
      spvBinaryToText(context, words, COUNT(words), 0, NULL, NULL),
      spvTextToBinary(NULL, "OpNop", 5, &assembled, NULL),
      spvTextToBinary(context, "OpNop", 5, NULL, NULL),
  };
  for (size_t i = 0; i < COUNT(refused); i++) CHECK(refused[i] == SPV_ERROR_INVALID_POINTER);
  CHECK(spvValidate(NULL, &binary, &diagnostic) == SPV_ERROR_INVALID_POINTER && strstr(diagnostic->error, "context"));
  spvDiagnosticDestroy(diagnostic);
  CHECK(spvValidate(context, &nothing, NULL) == SPV_ERROR_INVALID_BINARY);
  CHECK(spvBinaryToText(context, NULL, 100, 0, &text, NULL) == SPV_ERROR_INVALID_BINARY);
  CHECK(spvTextToBinary(context, NULL, 100, &assembled, NULL) == SPV_ERROR_INVALID_TEXT);

  /* Past the limit; the size in bytes of the last wraps around to that of `words`. */
  const size_t lengths[] = {(1u << 30) + 1, SIZE_MAX, SIZE_MAX / 4 + 1 + COUNT(words)};
  for (size_t i = 0; i < COUNT(lengths); i++) {
    CHECK(spvValidateBinary(context, words, lengths[i], NULL) == SPV_ERROR_INVALID_BINARY);
    CHECK(spvBinaryParse(context, NULL, words, lengths[i], NULL, NULL, NULL) == SPV_ERROR_INVALID_BINARY);
    CHECK(spvBinaryToText(context, words, lengths[i], 0, &text, NULL) == SPV_ERROR_INVALID_BINARY);
    CHECK(spvTextToBinary(context, "OpNop", lengths[i], &assembled, &diagnostic) == SPV_ERROR_INVALID_TEXT);
    CHECK(strstr(diagnostic->error, "limit"));
    spvDiagnosticDestroy(diagnostic);
  }
  CHECK(spvBinaryToText(context, words, COUNT(words), ~SPV_BINARY_TO_TEXT_OPTION_PRINT, &text, NULL) == SPV_SUCCESS);
  spvTextDestroy(text);

  CHECK(!spvContextCreate(SPV_ENV_WEBGPU_0) && !spvContextCreate(-1) && !*spvTargetEnvDescription(SPV_ENV_MAX));
  CHECK(!spvParseTargetEnv(NULL, NULL) && spvParseTargetEnv("spv1.3", NULL) && spvParseVulkanEnv(0, 0, NULL));
  CHECK(strcmp(spvOpcodeString(UINT32_MAX), "unknown") == 0);
  diagnostic = spvDiagnosticCreate(NULL, NULL);
  CHECK(diagnostic->position.index == 0 && !*diagnostic->error);
  spvDiagnosticDestroy(diagnostic);

  for (size_t i = 0; i < COUNT(SWITCHES); i++) SWITCHES[i](NULL, true);
  for (size_t i = 0; i < COUNT(DESCRIPTOR_LAYOUTS); i++) DESCRIPTOR_LAYOUTS[i](NULL, 16, 16);
  spvValidatorOptionsSetUniversalLimit(NULL, spv_validator_limit_max_id_bound, 1);
  spvValidatorOptionsSetUniversalLimit(limited[0], LIMITS, 1);
  spvValidatorOptionsDestroy(NULL);
  spvContextDestroy(NULL);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } MODES[] = {
      {"interface", interface}, {"opcodes", opcodes}, {"files", files}, {"threads", threads}, {"misuse", misuse},
  };
  static const uint32_t LOW_LIMITS[LIMITS] = {4, 1, 3, 6, 2, 1, 1, 2, 60};
  size_t mode = 0;
  while (argc == 2 && mode < COUNT(MODES) && strcmp(argv[1], MODES[mode].name) != 0) mode++;
  CHECK(argc == 2 && mode < COUNT(MODES));

  for (size_t i = 0; i < COUNT(contexts); i++) contexts[i] = spvContextCreate(TARGETS[i]);
  for (size_t i = 0; i < COUNT(switched); i++) SWITCHES[i](switched[i] = spvValidatorOptionsCreate(), true);
  for (int i = 0; i < LIMITS; i++) {
    spvValidatorOptionsSetUniversalLimit(limited[i] = spvValidatorOptionsCreate(), i, LOW_LIMITS[i]);
  }
  MODES[mode].run();
  for (size_t i = 0; i < COUNT(contexts); i++) spvContextDestroy(contexts[i]);
  for (size_t i = 0; i < COUNT(switched); i++) spvValidatorOptionsDestroy(switched[i]);
  for (int i = 0; i < LIMITS; i++) spvValidatorOptionsDestroy(limited[i]);
  return 0;
}
