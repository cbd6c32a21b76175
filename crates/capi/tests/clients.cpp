// Uses the C++ interface and the optimiser's C functions as glslang, shaderc, DXC, Slang and the validation layers do.
//
//   clients           what holds with SPIRV-Tools too, whichever headers it was compiled with
//   clients spirvkit  that, and what only spirvkit promises
//
// It prints each expectation that fails, and exits with their number.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <spirv-tools/linker.hpp>
#include <spirv-tools/optimizer.hpp>
#include <sstream>
#include <stdexcept>
#include <thread>

namespace spvtools::opt {
struct DescriptorSetAndBinding {
  uint32_t descriptor_set;
  uint32_t binding;
};
}  // namespace spvtools::opt

namespace {

using namespace spvtools;
using Words = std::vector<uint32_t>;

constexpr spv_target_env kEnv = SPV_ENV_VULKAN_1_1;

std::atomic<int> failures{0};

#define EXPECT(condition) ((condition) ? void() : (failures++, void(std::printf("%d: %s\n", __LINE__, #condition))))

const char* const kTypes = R"(
  %void = OpTypeVoid  %action = OpTypeFunction %void  %float = OpTypeFloat 32  %vec4 = OpTypeVector %float 4
  %in = OpTypePointer Input %vec4  %out = OpTypePointer Output %vec4 )";

// As an HLSL front end leaves it, with a texture in a local variable.
const std::string kFragment = std::string(R"(OpCapability Shader  OpCapability Float64
  OpMemoryModel Logical GLSL450  OpEntryPoint Fragment %main "main" %used %unused %colour
  OpExecutionMode %main OriginUpperLeft  OpName %main "main"
  OpDecorate %used Location 1  OpDecorate %unused Location 0  OpDecorate %colour Location 0  OpDecorate %scale SpecId 7
  OpDecorate %texture DescriptorSet 0  OpDecorate %texture Binding 3
  OpDecorate %filter DescriptorSet 0  OpDecorate %filter Binding 3 )") +
                              kTypes + R"(
  %scale = OpSpecConstant %float 1  %image = OpTypeImage %float 2D 0 0 0 1 Unknown  %sampler = OpTypeSampler
  %to_image = OpTypePointer UniformConstant %image  %to_sampler = OpTypePointer UniformConstant %sampler
  %local = OpTypePointer Function %image  %texture = OpVariable %to_image UniformConstant
  %filter = OpVariable %to_sampler UniformConstant  %sampled = OpTypeSampledImage %image
  %used = OpVariable %in Input  %unused = OpVariable %in Input  %colour = OpVariable %out Output
  %main = OpFunction %void None %action  %entry = OpLabel  %copy = OpVariable %local Function
  %a = OpLoad %image %texture  OpStore %copy %a  %b = OpLoad %image %copy  %s = OpLoad %sampler %filter
  %both = OpSampledImage %sampled %b %s  %where = OpLoad %vec4 %used
  %texel = OpImageSampleImplicitLod %vec4 %both %where  %scaled = OpVectorTimesScalar %vec4 %texel %scale
  OpStore %colour %scaled  OpReturn  OpFunctionEnd)";

const std::string kVertex = std::string(R"(OpCapability Shader  OpMemoryModel Logical GLSL450
  OpEntryPoint Vertex %main "main" %first %second  OpDecorate %first Location 0  OpDecorate %second Location 1 )") +
                            kTypes + R"(
  %zero = OpConstantNull %vec4  %first = OpVariable %out Output  %second = OpVariable %out Output
  %main = OpFunction %void None %action  %entry = OpLabel
  OpStore %first %zero  OpStore %second %zero  OpReturn  OpFunctionEnd)";

bool Has(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

MessageConsumer AppendTo(std::string* log) {
  return [log](spv_message_level_t, const char*, const spv_position_t&, const char* message) { *log += message; };
}

Words Assembled(const std::string& text) {
  Words words;
  EXPECT(SpirvTools(kEnv).Assemble(text, &words));
  return words;
}

// The text of a module that must be valid.
std::string Listed(const Words& words) {
  std::string text;
  EXPECT(SpirvTools(kEnv).Validate(words) && SpirvTools(kEnv).Disassemble(words, &text));
  return text;
}

// Runs `optimizer` in place and without validation, as compilers do.
Words Optimized(const Optimizer& optimizer, Words words) {
  OptimizerOptions options;
  options.set_run_validator(false);
  options.set_max_id_bound(kDefaultMaxIdBound * 4);
  EXPECT(optimizer.Run(words.data(), words.size(), &words, options));
  return words;
}

Words Legal() { return Optimized(Optimizer(kEnv).RegisterLegalizationPasses(true), Assembled(kFragment)); }

void ToolsReportToTheirConsumer() {
  std::string log;
  SpirvTools tools(kEnv);
  tools.SetMessageConsumer(AppendTo(&log));
  Words words = {1};
  EXPECT(tools.IsValid() && !tools.Assemble("OpNothing", &words) && words == Words{1} && Has(log, "OpNothing"));
  words = Assembled(kFragment);
  EXPECT(!tools.Validate(words) && Has(log, "OpStore"));
  ValidatorOptions options;
  options.SetBeforeHlslLegalization(true);
  EXPECT(tools.Validate(words.data(), words.size(), options));

  size_t word_count = 0;
  const auto on_header = [&](spv_endianness_t, const spv_parsed_header_t& header) {
    word_count = header.bound == words[3] ? 5 : 0;
    return SPV_SUCCESS;
  };
  const auto on_instruction = [&](const spv_parsed_instruction_t& instruction) {
    word_count += instruction.num_words;
    return SPV_SUCCESS;
  };
  EXPECT(tools.Parse(words, on_header, on_instruction) && word_count == words.size());

  log.clear();
  Context first(kEnv);
  first.SetMessageConsumer(AppendTo(&log));
  const Context second(std::move(first));
  EXPECT(spvValidateBinary(second.CContext(), words.data(), words.size(), nullptr) != SPV_SUCCESS && !log.empty());
}

void AsDxc() {
  Optimizer optimizer(kEnv);
  optimizer.RegisterPass(CreateInterfaceVariableScalarReplacementPass()).RegisterLegalizationPasses(false);
  optimizer.RegisterPass(CreateReplaceDescArrayAccessUsingVarIndexPass());
  optimizer.RegisterPass(CreateDescriptorArrayScalarReplacementPass());
  optimizer.RegisterPass(CreateDescriptorCompositeScalarReplacementPass());
  optimizer.RegisterPass(CreateConvertToSampledImagePass({{0, 3}})).RegisterPass(CreateReduceLoadSizePass(1.1));
  optimizer.RegisterPass(CreateAggressiveDCEPass(false)).RegisterPass(CreateCompactIdsPass());
  optimizer.RegisterPass(CreateSpreadVolatileSemanticsPass()).RegisterPass(CreateFixFuncCallArgumentsPass());
  optimizer.RegisterPass(CreateOpExtInstWithForwardReferenceFixupPass()).RegisterPass(CreateTrimCapabilitiesPass());
  optimizer.RegisterPass(CreateUpgradeMemoryModelPass());
  const std::string text = Listed(Optimized(optimizer, Assembled(kFragment)));
  EXPECT(!Has(text, "OpSampledImage") && !Has(text, "Float64") && Has(text, "Logical Vulkan"));
}

void AsSlangOnManyThreads() {
  const Words input = Legal();
  const auto run = [&] {
    Optimizer optimizer(kEnv);
    optimizer.RegisterPass(CreatePropagateLineInfoPass()).RegisterPass(CreateWrapOpKillPass());
    optimizer.RegisterPass(CreateMergeReturnPass()).RegisterPass(CreateInlineExhaustivePass());
    optimizer.RegisterPass(CreateScalarReplacementPass(100)).RegisterPass(CreateCCPPass());
    optimizer.RegisterPass(CreateLoopUnrollPass(true)).RegisterPass(CreateAggressiveDCEPass());
    optimizer.RegisterPass(CreateRedundantLineInfoElimPass());
    return Optimized(optimizer, input);
  };
  const Words expected = run();
  EXPECT(expected.size() < input.size() && !Listed(expected).empty());
  std::vector<std::thread> threads(8);
  for (auto& thread : threads) {
    thread = std::thread([&] { EXPECT(run() == expected); });
  }
  std::for_each(threads.begin(), threads.end(), [](std::thread& thread) { thread.join(); });
}

void AsGlslangAcrossStages() {
  std::unordered_set<uint32_t> locations;
  std::unordered_set<uint32_t> built_ins;
  Optimizer analysis(kEnv);
  Optimizer trimming(kEnv);
  analysis.RegisterPass(CreateAnalyzeLiveInputPass(&locations, &built_ins));
  trimming.RegisterPass(CreateEliminateDeadOutputStoresPass(&locations, &built_ins));
  trimming.RegisterPass(CreateAggressiveDCEPass(false, true)).RegisterPass(CreateEliminateDeadOutputComponentsPass());
  Optimized(analysis, Legal());
  EXPECT(locations == std::unordered_set<uint32_t>{1} && built_ins == (std::unordered_set<uint32_t>{1, 3, 4}));
  const std::string text = Listed(Optimized(trimming, Assembled(kVertex)));
  EXPECT(Has(text, "Location 1") && !Has(text, "Location 0"));
}

void AsTheValidationLayers() {
  const std::unordered_map<uint32_t, Words> bits = {{7, {0x40200000}}, {8, {1}}};
  const std::unordered_map<uint32_t, std::string> texts = {{7, "2.5"}};
  for (const bool is_text : {false, true}) {
    Optimizer optimizer(kEnv);
    optimizer.RegisterPass(CreateFlattenDecorationPass());
    optimizer.RegisterPass(is_text ? CreateSetSpecConstantDefaultValuePass(texts)
                                   : CreateSetSpecConstantDefaultValuePass(bits));
    optimizer.RegisterPass(CreateFreezeSpecConstantValuePass());
    optimizer.RegisterPass(CreateFoldSpecConstantOpAndCompositePass());
    Words words = Legal();
    EXPECT(optimizer.Run(words.data(), words.size(), &words, ValidatorOptions(), true));
    EXPECT(Has(Listed(words), "OpConstant %float 2.5"));
  }
}

void FlagsAndFailures() {
  std::string log;
  Optimizer optimizer(kEnv);
  optimizer.SetMessageConsumer(AppendTo(&log));
  EXPECT(optimizer.FlagHasValidForm("--anything") && optimizer.FlagHasValidForm("-Os") && log.empty());
  EXPECT(!optimizer.FlagHasValidForm("ccp") && Has(log, "ccp"));
  EXPECT(!optimizer.RegisterPassFromFlag("--no-such-pass") && Has(log, "no-such-pass"));
  EXPECT(optimizer.RegisterPassesFromFlags({"--strip-debug", "--scalar-replacement=50"}));
  EXPECT(optimizer.GetPassNames().size() == 2 && optimizer.GetPassNames()[0] == std::string("strip-debug"));
  const Words illegal = Assembled(kFragment);
  Words result = {1};
  EXPECT(!optimizer.Run(illegal.data(), illegal.size(), &result) && result == Words{1} && Has(log, "OpStore"));

  const Words legal = Legal();
  std::ostringstream listings;
  optimizer.SetPrintAll(&listings).SetValidateAfterAll(true);
  EXPECT(optimizer.Run(legal.data(), legal.size(), &result) && !Has(Listed(result), "OpName"));
  EXPECT(Has(listings.str(), "OpEntryPoint Fragment"));
}

void FromC(bool is_spirvkit) {
  static int heard = 0;
  const Words input = Legal();
  const char* flags[] = {"-O", "--compact-ids"};
  size_t sizes[2] = {};
  for (const bool preserves : {false, true}) {
    spv_optimizer_t* optimizer = spvOptimizerCreate(kEnv);
    spvOptimizerSetMessageConsumer(
        optimizer, [](spv_message_level_t, const char*, const spv_position_t*, const char*) { heard++; });
    EXPECT(preserves ? spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(optimizer, flags, 2)
                     : spvOptimizerRegisterPassesFromFlags(optimizer, flags, 2));
    spv_binary result = nullptr;
    EXPECT(spvOptimizerRun(optimizer, input.data(), input.size(), &result, OptimizerOptions()) == SPV_SUCCESS);
    sizes[preserves ? 1 : 0] = result != nullptr ? result->wordCount : 0;
    spvBinaryDestroy(result);
    EXPECT(spvOptimizerRun(optimizer, input.data(), 6, &result, OptimizerOptions()) == SPV_ERROR_INTERNAL);
    spvOptimizerDestroy(optimizer);
  }
  // The legalisation of SPIRV-Tools has already dropped the unused input.
  EXPECT(heard == 2 && (sizes[0] < sizes[1] || !is_spirvkit));
}

void Linking() {
  const auto part = [](const std::string& linkage, const char* initialiser) {
    return Assembled(
        "OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450 "
        "OpDecorate %v LinkageAttributes \"shared\" " +
        linkage +
        " %t = OpTypeBool  %c = OpConstantTrue %t  %p = OpTypePointer Private %t  %v = OpVariable %p Private " +
        initialiser);
  };
  std::string log;
  Context context(SPV_ENV_UNIVERSAL_1_3);
  context.SetMessageConsumer(AppendTo(&log));
  Words linked;
  LinkerOptions options;
  options.SetCreateLibrary(true);
  EXPECT(Link(context, {part("Import", ""), part("Export", "%c")}, &linked, options) == SPV_SUCCESS);
  std::string text;
  EXPECT(SpirvTools(kEnv).Disassemble(linked, &text) && Has(text, "Export") && !Has(text, "Import"));
  EXPECT(Link(context, {part("Import", "")}, &linked) == SPV_ERROR_INVALID_BINARY && Has(log, "shared"));
  options.SetAllowPartialLinkage(true);
  EXPECT(Link(context, {part("Import", "")}, &linked, options) == SPV_SUCCESS);
}

void OnlySpirvkit() {
  const Words input = Legal();
  std::string log;
  Words result;
  Optimizer absent(kEnv);
  absent.SetMessageConsumer(AppendTo(&log));
  EXPECT(!absent.RegisterPass(CreateLoopFusionPass(4)).Run(input.data(), input.size(), &result));
  EXPECT(Has(log, "does not have the pass --loop-fusion"));

  // One optimiser serves many threads and many runs.
  Optimizer shared(kEnv);
  const Words expected = Optimized(shared.RegisterSizePasses(), input);
  std::vector<std::thread> threads(8);
  for (auto& thread : threads) {
    thread = std::thread([&] { EXPECT(Optimized(shared, input) == expected); });
  }
  std::for_each(threads.begin(), threads.end(), [](std::thread& thread) { thread.join(); });
  std::ostringstream times;
  Optimized(shared.SetTimeReport(&times), input);
  EXPECT(Has(times.str(), "-Os simplify"));

  const auto throwing = [](const auto&...) -> spv_result_t { throw std::runtime_error("on purpose"); };
  shared.SetMessageConsumer(throwing);
  EXPECT(!shared.Run(input.data(), 3, &result) && !shared.Run(nullptr, 0, &result));
  SpirvTools tools(kEnv);
  tools.SetMessageConsumer(throwing);
  EXPECT(!tools.Validate(Words{}) && !tools.Parse(input, nullptr, throwing));
  EXPECT(!SpirvTools(SPV_ENV_MAX).IsValid() && !Optimizer(SPV_ENV_MAX).Run(input.data(), input.size(), &result));

  spv_binary binary = nullptr;
  EXPECT(spvOptimizerRun(nullptr, input.data(), input.size(), &binary, nullptr) == SPV_ERROR_INVALID_POINTER);
  EXPECT(!spvOptimizerRegisterPassFromFlag(nullptr, "-O"));
  LinkerOptions variants;
  variants.SetFnVarTargetsCsv("module,target");
  EXPECT(Link(Context(kEnv), {input}, &result, variants) == SPV_UNSUPPORTED);
}

}  // namespace

int main(int argument_count, char**) {
  ToolsReportToTheirConsumer();
  AsDxc();
  AsSlangOnManyThreads();
  AsGlslangAcrossStages();
  AsTheValidationLayers();
  FlagsAndFailures();
  FromC(argument_count > 1);
  Linking();
  if (argument_count > 1) {
    OnlySpirvkit();
  }
  return failures;
}
