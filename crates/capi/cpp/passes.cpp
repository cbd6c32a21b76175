// The Create functions of optimizer.hpp. Each pass is a flag, unless its value has no good spelling as text.

#include <iomanip>
#include <limits>
#include <locale>
#include <sstream>

#include "token.hpp"

namespace spvtools {

namespace opt {
struct DescriptorSetAndBinding {
  uint32_t descriptor_set;
  uint32_t binding;
};
}  // namespace opt

using Token = Optimizer::PassToken;

#define PASS(name, flag) \
  Token Create##name##Pass() { return spirvkit::TokenForFlag(flag); }

PASS(AmdExtToKhr, "--amd-ext-to-khr")
PASS(BlockMerge, "--merge-blocks")
PASS(CCP, "--ccp")
PASS(CFGCleanup, "--cfg-cleanup")
PASS(CanonicalizeIds, "--canonicalize-ids")
PASS(CodeSinking, "--code-sink")
PASS(CombineAccessChains, "--combine-access-chains")
PASS(CompactIds, "--compact-ids")
PASS(ConvertRelaxedToHalf, "--convert-relaxed-to-half")
PASS(ConvertToUntyped, "--convert-to-untyped")
PASS(CopyPropagateArrays, "--copy-propagate-arrays")
PASS(DeadBranchElim, "--eliminate-dead-branches")
PASS(DeadInsertElim, "--eliminate-dead-inserts")
PASS(DeadVariableElimination, "--eliminate-dead-variables")
PASS(DescriptorArrayScalarReplacement, "--descriptor-array-scalar-replacement")
PASS(DescriptorCompositeScalarReplacement, "--descriptor-composite-scalar-replacement")
PASS(DescriptorScalarReplacement, "--descriptor-scalar-replacement")
PASS(EliminateDeadConstant, "--eliminate-dead-const")
PASS(EliminateDeadFunctions, "--eliminate-dead-functions")
PASS(EliminateDeadInputComponents, "--eliminate-dead-input-components-of-any-stage")
PASS(EliminateDeadInputComponentsSafe, "--eliminate-dead-input-components")
PASS(EliminateDeadMembers, "--eliminate-dead-members")
PASS(EliminateDeadOutputComponents, "--eliminate-dead-output-components")
PASS(FixFuncCallArguments, "--fix-func-call-param")
PASS(FixStorageClass, "--fix-storage-class")
PASS(FlattenDecoration, "--flatten-decorations")
PASS(FoldSpecConstantOpAndComposite, "--fold-spec-const-op-composite")
PASS(FreezeSpecConstantValue, "--freeze-spec-const")
PASS(GraphicsRobustAccess, "--graphics-robust-access")
PASS(IfConversion, "--if-conversion")
PASS(InlineExhaustive, "--inline-entry-points-exhaustive")
PASS(InlineOpaque, "--inline-entry-points-opaque")
PASS(InsertExtractElim, "--eliminate-insert-extract")
PASS(InterfaceVariableScalarReplacement, "--interface-variable-scalar-replacement")
PASS(InterpolateFixup, "--interpolate-fixup")
PASS(InvocationInterlockPlacement, "--invocation-interlock-placement")
PASS(LegalizeMultidimArray, "--legalize-multidim-array")
PASS(LocalAccessChainConvert, "--convert-local-access-chains")
PASS(LocalMultiStoreElim, "--eliminate-local-multi-store")
PASS(LocalRedundancyElimination, "--local-redundancy-elimination")
PASS(LocalSingleBlockLoadStoreElim, "--eliminate-local-single-block")
PASS(LocalSingleStoreElim, "--eliminate-local-single-store")
PASS(LoopInvariantCodeMotion, "--loop-invariant-code-motion")
PASS(LoopPeeling, "--loop-peeling")
PASS(LoopUnswitch, "--loop-unswitch")
PASS(MergeReturn, "--merge-return")
PASS(OpExtInstWithForwardReferenceFixup, "--fix-opextinst-opcodes")
PASS(PrivateToLocal, "--private-to-local")
PASS(RedundancyElimination, "--redundancy-elimination")
PASS(RelaxFloatOps, "--relax-float-ops")
PASS(RemoveDontInline, "--remove-dont-inline")
PASS(RemoveDuplicates, "--remove-duplicates")
PASS(RemoveUnusedInterfaceVariables, "--remove-unused-interface-variables")
PASS(ReplaceDescArrayAccessUsingVarIndex, "--replace-desc-array-access-using-var-index")
PASS(ReplaceInvalidOpcode, "--replace-invalid-opcode")
PASS(ResolveBindingConflicts, "--resolve-binding-conflicts")
PASS(SSARewrite, "--ssa-rewrite")
PASS(Simplification, "--simplify-instructions")
PASS(SplitCombinedImageSampler, "--split-combined-image-sampler")
PASS(SpreadVolatileSemantics, "--spread-volatile-semantics")
PASS(StrengthReduction, "--strength-reduction")
PASS(StripDebugInfo, "--strip-debug")
PASS(StripNonSemanticInfo, "--strip-nonsemantic")
PASS(StripReflectInfo, "--strip-reflect")
PASS(TrimCapabilities, "--trim-capabilities")
PASS(UnifyConstant, "--unify-const")
PASS(UpgradeMemoryModel, "--upgrade-memory-model")
PASS(VectorDCE, "--vector-dce")
PASS(Workaround1209, "--workaround-1209")
PASS(WrapOpKill, "--wrap-opkill")

#undef PASS

Token CreateLoopFissionPass(size_t /*threshold*/) { return spirvkit::TokenForFlag("--loop-fission"); }
Token CreateLoopFusionPass(size_t /*most_registers*/) { return spirvkit::TokenForFlag("--loop-fusion"); }
Token CreateModifyMaximalReconvergencePass(bool /*add*/) {
  return spirvkit::TokenForFlag("--modify-maximal-reconvergence");
}
Token CreateStructPackingPass(const char* /*name*/, const char* /*rule*/) {
  return spirvkit::TokenForFlag("--struct-packing");
}
Token CreateSwitchDescriptorSetPass(uint32_t /*from*/, uint32_t /*to*/) {
  return spirvkit::TokenForFlag("--switch-descriptorset");
}

Token CreateNullPass() {
  return spirvkit::TokenFor("null", [](spv_optimizer_t*) { return true; });
}
Token CreatePropagateLineInfoPass() { return CreateNullPass(); }
Token CreateRedundantLineInfoElimPass() { return CreateNullPass(); }

Token CreateAggressiveDCEPass() { return CreateAggressiveDCEPass(false); }
Token CreateAggressiveDCEPass(bool preserve_interface) { return CreateAggressiveDCEPass(preserve_interface, false); }
Token CreateAggressiveDCEPass(bool preserve_interface, bool remove_outputs) {
  return spirvkit::TokenFor("eliminate-dead-code-aggressive", [=](spv_optimizer_t* optimizer) {
    return spirvkit::AddFlag(optimizer, "--eliminate-dead-code-aggressive", preserve_interface) &&
           (!remove_outputs || spirvkit::AddFlag(optimizer, "--eliminate-dead-outputs", preserve_interface));
  });
}

Token CreateConvertToSampledImagePass(const std::vector<opt::DescriptorSetAndBinding>& places) {
  std::string flag = "--convert-to-sampled-image=";
  for (const auto& place : places) {
    flag += std::to_string(place.descriptor_set) + ':' + std::to_string(place.binding) + ' ';
  }
  return spirvkit::TokenForFlag(flag);
}

Token CreateLoopUnrollPass(bool fully_unroll, int /*factor*/) {
  return spirvkit::TokenForFlag(fully_unroll ? "--loop-unroll" : "--loop-unroll-partial");
}

Token CreateReduceLoadSizePass(double share) {
  // The program's locale may write a comma for the decimal point.
  std::ostringstream flag;
  flag.imbue(std::locale::classic());
  flag << "--reduce-load-size=" << std::setprecision(std::numeric_limits<double>::max_digits10) << share;
  return spirvkit::TokenForFlag(flag.str());
}

Token CreateScalarReplacementPass(uint32_t most_parts) {
  return spirvkit::TokenForFlag("--scalar-replacement=" + std::to_string(most_parts));
}

Token CreateSetSpecConstantDefaultValuePass(const std::unordered_map<uint32_t, std::string>& defaults) {
  std::string flag = "--set-spec-const-default-value=";
  for (const auto& [id, text] : defaults) {
    flag += std::to_string(id) + ':' + text + ' ';
  }
  return spirvkit::TokenForFlag(flag);
}

Token CreateSetSpecConstantDefaultValuePass(const std::unordered_map<uint32_t, std::vector<uint32_t>>& defaults) {
  return spirvkit::TokenFor("set-spec-const-default-value", [defaults](spv_optimizer_t* optimizer) {
    std::vector<spirvkit_spec_default> list;
    list.reserve(defaults.size());
    for (const auto& [id, words] : defaults) {
      list.push_back({id, {words.data(), words.size()}});
    }
    return spirvkitOptimizerAddSpecDefaults(optimizer, list.data(), list.size());
  });
}

Token CreateAnalyzeLiveInputPass(std::unordered_set<uint32_t>* live_locations,
                                 std::unordered_set<uint32_t>* live_built_ins) {
  return spirvkit::TokenFor("analyze-live-input", [=](spv_optimizer_t* optimizer) {
    const auto insert = [](void* set, uint32_t number) {
      return spirvkit::Contained([&] { static_cast<std::unordered_set<uint32_t>*>(set)->insert(number); });
    };
    return spirvkitOptimizerAddLiveInputAnalysis(optimizer, insert, live_locations, live_built_ins);
  });
}

Token CreateEliminateDeadOutputStoresPass(std::unordered_set<uint32_t>* live_locations,
                                          std::unordered_set<uint32_t>* live_built_ins) {
  return spirvkit::TokenFor("eliminate-dead-output-stores", [=](spv_optimizer_t* optimizer) {
    const auto listed = [](const std::unordered_set<uint32_t>* set) {
      return set != nullptr ? std::vector<uint32_t>(set->begin(), set->end()) : std::vector<uint32_t>();
    };
    const std::vector<uint32_t> locations = listed(live_locations);
    const std::vector<uint32_t> built_ins = listed(live_built_ins);
    return spirvkitOptimizerAddDeadOutputStores(optimizer, {locations.data(), locations.size()},
                                                {built_ins.data(), built_ins.size()});
  });
}

}  // namespace spvtools
