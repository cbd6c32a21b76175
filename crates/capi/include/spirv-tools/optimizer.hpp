// spirvkit's C++ interface to the optimiser. It has the classes, symbols and layouts of the header of this name in
// SPIRV-Tools, but cannot take a pass that is written against that project's internals.
//
// Each pass is given with its flag. `spirvkit opt --help` and docs/passes.md say what the flags do.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef INCLUDE_SPIRV_TOOLS_OPTIMIZER_HPP_
#define INCLUDE_SPIRV_TOOLS_OPTIMIZER_HPP_

#include <memory>
#include <ostream>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "libspirv.hpp"

namespace spvtools {

namespace opt {
// The caller defines it, as DXC does, with two members: `uint32_t descriptor_set` and then `uint32_t binding`.
struct DescriptorSetAndBinding;
}  // namespace opt

// A list of passes. Once it is set up, it can run any number of times, and on several threads at once.
class Optimizer {
 public:
  // One pass, from a Create function, on its way to RegisterPass.
  struct PassToken {
    struct Impl;

    PassToken(std::unique_ptr<Impl> impl);
    PassToken(PassToken&& other) noexcept;
    PassToken& operator=(PassToken&& other) noexcept;
    PassToken(const PassToken&) = delete;
    PassToken& operator=(const PassToken&) = delete;
    ~PassToken();

    std::unique_ptr<Impl> impl_;
  };

  explicit Optimizer(spv_target_env env);
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  ~Optimizer();

  void SetTargetEnv(spv_target_env env);

  // The consumer hears why a flag is refused, or why a run fails.
  void SetMessageConsumer(MessageConsumer consumer);
  const MessageConsumer& consumer() const;

  // These add to the end of the list. With `preserve_interface`, what they add keeps every variable that an entry point
  // lists.
  Optimizer& RegisterPass(PassToken&& pass);
  Optimizer& RegisterPerformancePasses();  // -O
  Optimizer& RegisterPerformancePasses(bool preserve_interface);
  Optimizer& RegisterSizePasses();  // -Os
  Optimizer& RegisterSizePasses(bool preserve_interface);
  Optimizer& RegisterLegalizationPasses();  // --legalize-hlsl
  Optimizer& RegisterLegalizationPasses(bool preserve_interface);

  // As spvOptimizerRegisterPassFromFlag. They stop at the first flag that is refused, and return false.
  bool RegisterPassFromFlag(const std::string& flag);
  bool RegisterPassFromFlag(const std::string& flag, bool preserve_interface);
  bool RegisterPassesFromFlags(const std::vector<std::string>& flags);
  bool RegisterPassesFromFlags(const std::vector<std::string>& flags, bool preserve_interface);

  // Whether `flag` is a level or -Oconfig, or starts with two dashes. It need not name a pass.
  bool FlagHasValidForm(const std::string& flag) const;

  // The flag of each entry of the list, without its dashes. A level is one entry.
  std::vector<const char*> GetPassNames() const;

  // Where each run prints the module after every transform that changes it, and how long the transforms took. Null
  // turns that off.
  Optimizer& SetPrintAll(std::ostream* out);
  Optimizer& SetTimeReport(std::ostream* out);

  // Whether a run validates the module after every transform, and fails at the first that breaks it.
  Optimizer& SetValidateAfterAll(bool validate);

  // Runs the list, as spvOptimizerRun does. `words` may be the contents of `optimized`, which stays as it is if the run
  // fails.
  bool Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* optimized) const;
  bool Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* optimized,
           const ValidatorOptions& validator_options, bool skip_validation) const;
  bool Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* optimized,
           spv_optimizer_options options) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// ---- Passes without a value ----

Optimizer::PassToken CreateBlockMergePass();                            // --merge-blocks
Optimizer::PassToken CreateCCPPass();                                   // --ccp
Optimizer::PassToken CreateCFGCleanupPass();                            // --cfg-cleanup
Optimizer::PassToken CreateCanonicalizeIdsPass();                       // --canonicalize-ids
Optimizer::PassToken CreateCombineAccessChainsPass();                   // --combine-access-chains
Optimizer::PassToken CreateCompactIdsPass();                            // --compact-ids
Optimizer::PassToken CreateCopyPropagateArraysPass();                   // --copy-propagate-arrays
Optimizer::PassToken CreateDeadBranchElimPass();                        // --eliminate-dead-branches
Optimizer::PassToken CreateDeadInsertElimPass();                        // --eliminate-dead-inserts
Optimizer::PassToken CreateDeadVariableEliminationPass();               // --eliminate-dead-variables
Optimizer::PassToken CreateDescriptorArrayScalarReplacementPass();      // --descriptor-array-scalar-replacement
Optimizer::PassToken CreateDescriptorCompositeScalarReplacementPass();  // --descriptor-composite-scalar-replacement
Optimizer::PassToken CreateDescriptorScalarReplacementPass();           // --descriptor-scalar-replacement
Optimizer::PassToken CreateEliminateDeadConstantPass();                 // --eliminate-dead-const
Optimizer::PassToken CreateEliminateDeadFunctionsPass();                // --eliminate-dead-functions
Optimizer::PassToken CreateEliminateDeadInputComponentsPass();         // --eliminate-dead-input-components-of-any-stage
Optimizer::PassToken CreateEliminateDeadInputComponentsSafePass();     // --eliminate-dead-input-components
Optimizer::PassToken CreateEliminateDeadMembersPass();                 // --eliminate-dead-members
Optimizer::PassToken CreateEliminateDeadOutputComponentsPass();        // --eliminate-dead-output-components
Optimizer::PassToken CreateFixFuncCallArgumentsPass();                 // --fix-func-call-param
Optimizer::PassToken CreateFixStorageClassPass();                      // --fix-storage-class
Optimizer::PassToken CreateFlattenDecorationPass();                    // --flatten-decorations
Optimizer::PassToken CreateFoldSpecConstantOpAndCompositePass();       // --fold-spec-const-op-composite
Optimizer::PassToken CreateFreezeSpecConstantValuePass();              // --freeze-spec-const
Optimizer::PassToken CreateGraphicsRobustAccessPass();                 // --graphics-robust-access
Optimizer::PassToken CreateIfConversionPass();                         // --if-conversion
Optimizer::PassToken CreateInlineExhaustivePass();                     // --inline-entry-points-exhaustive
Optimizer::PassToken CreateInlineOpaquePass();                         // --inline-entry-points-opaque
Optimizer::PassToken CreateInsertExtractElimPass();                    // --eliminate-insert-extract
Optimizer::PassToken CreateInterfaceVariableScalarReplacementPass();   // --interface-variable-scalar-replacement
Optimizer::PassToken CreateInterpolateFixupPass();                     // --interpolate-fixup
Optimizer::PassToken CreateInvocationInterlockPlacementPass();         // --invocation-interlock-placement
Optimizer::PassToken CreateLegalizeMultidimArrayPass();                // --legalize-multidim-array
Optimizer::PassToken CreateLocalAccessChainConvertPass();              // --convert-local-access-chains
Optimizer::PassToken CreateLocalMultiStoreElimPass();                  // --eliminate-local-multi-store
Optimizer::PassToken CreateLocalRedundancyEliminationPass();           // --local-redundancy-elimination
Optimizer::PassToken CreateLocalSingleBlockLoadStoreElimPass();        // --eliminate-local-single-block
Optimizer::PassToken CreateLocalSingleStoreElimPass();                 // --eliminate-local-single-store
Optimizer::PassToken CreateMergeReturnPass();                          // --merge-return
Optimizer::PassToken CreateOpExtInstWithForwardReferenceFixupPass();   // --fix-opextinst-opcodes
Optimizer::PassToken CreatePrivateToLocalPass();                       // --private-to-local
Optimizer::PassToken CreateRedundancyEliminationPass();                // --redundancy-elimination
Optimizer::PassToken CreateRemoveDuplicatesPass();                     // --remove-duplicates
Optimizer::PassToken CreateRemoveUnusedInterfaceVariablesPass();       // --remove-unused-interface-variables
Optimizer::PassToken CreateReplaceDescArrayAccessUsingVarIndexPass();  // --replace-desc-array-access-using-var-index
Optimizer::PassToken CreateSSARewritePass();                           // --ssa-rewrite
Optimizer::PassToken CreateSimplificationPass();                       // --simplify-instructions
Optimizer::PassToken CreateSplitCombinedImageSamplerPass();            // --split-combined-image-sampler
Optimizer::PassToken CreateSpreadVolatileSemanticsPass();              // --spread-volatile-semantics
Optimizer::PassToken CreateStripDebugInfoPass();                       // --strip-debug
Optimizer::PassToken CreateStripNonSemanticInfoPass();                 // --strip-nonsemantic
Optimizer::PassToken CreateStripReflectInfoPass();                     // --strip-reflect
Optimizer::PassToken CreateTrimCapabilitiesPass();                     // --trim-capabilities
Optimizer::PassToken CreateUnifyConstantPass();                        // --unify-const
Optimizer::PassToken CreateUpgradeMemoryModelPass();                   // --upgrade-memory-model
Optimizer::PassToken CreateVectorDCEPass();                            // --vector-dce
Optimizer::PassToken CreateWrapOpKillPass();                           // --wrap-opkill

// These do nothing. Source lines follow their instructions in any case.
Optimizer::PassToken CreateNullPass();
Optimizer::PassToken CreatePropagateLineInfoPass();
Optimizer::PassToken CreateRedundantLineInfoElimPass();

// ---- Passes with a value ----

// --eliminate-dead-code-aggressive, and with `remove_outputs` then --eliminate-dead-outputs.
Optimizer::PassToken CreateAggressiveDCEPass();
Optimizer::PassToken CreateAggressiveDCEPass(bool preserve_interface);
Optimizer::PassToken CreateAggressiveDCEPass(bool preserve_interface, bool remove_outputs);

// --convert-to-sampled-image
Optimizer::PassToken CreateConvertToSampledImagePass(const std::vector<opt::DescriptorSetAndBinding>& places);

// --loop-unroll. Without `fully_unroll` it is --loop-unroll-partial, which is refused.
Optimizer::PassToken CreateLoopUnrollPass(bool fully_unroll, int factor = 0);

// --reduce-load-size
Optimizer::PassToken CreateReduceLoadSizePass(double share = 0.9);

// --scalar-replacement
Optimizer::PassToken CreateScalarReplacementPass(uint32_t most_parts = 0);

// --set-spec-const-default-value, with each default by its SpecId: as text, or as the words of its bits.
Optimizer::PassToken CreateSetSpecConstantDefaultValuePass(const std::unordered_map<uint32_t, std::string>& defaults);
Optimizer::PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::vector<uint32_t>>& defaults);

// Adds to the sets what a tessellation, geometry or fragment shader reads of the stage before it: locations, and the
// numbers of PointSize, ClipDistance and CullDistance. The sets must last as long as the optimiser, and threads that
// share it would all write to them.
Optimizer::PassToken CreateAnalyzeLiveInputPass(std::unordered_set<uint32_t>* live_locations,
                                                std::unordered_set<uint32_t>* live_built_ins);

// --eliminate-dead-output-stores, with what those sets hold when a run starts.
Optimizer::PassToken CreateEliminateDeadOutputStoresPass(std::unordered_set<uint32_t>* live_locations,
                                                         std::unordered_set<uint32_t>* live_built_ins);

// ---- Passes that spirvkit does not have ----
//
// They are here so that programs which mention them build. A run with one of them fails, and names it.

Optimizer::PassToken CreateAmdExtToKhrPass();              // --amd-ext-to-khr
Optimizer::PassToken CreateCodeSinkingPass();              // --code-sink
Optimizer::PassToken CreateConvertRelaxedToHalfPass();     // --convert-relaxed-to-half
Optimizer::PassToken CreateConvertToUntypedPass();         // --convert-to-untyped
Optimizer::PassToken CreateLoopInvariantCodeMotionPass();  // --loop-invariant-code-motion
Optimizer::PassToken CreateLoopPeelingPass();              // --loop-peeling
Optimizer::PassToken CreateLoopUnswitchPass();             // --loop-unswitch
Optimizer::PassToken CreateRelaxFloatOpsPass();            // --relax-float-ops
Optimizer::PassToken CreateRemoveDontInlinePass();         // --remove-dont-inline
Optimizer::PassToken CreateReplaceInvalidOpcodePass();     // --replace-invalid-opcode
Optimizer::PassToken CreateResolveBindingConflictsPass();  // --resolve-binding-conflicts
Optimizer::PassToken CreateStrengthReductionPass();        // --strength-reduction
Optimizer::PassToken CreateWorkaround1209Pass();           // --workaround-1209
Optimizer::PassToken CreateLoopFissionPass(size_t threshold);
Optimizer::PassToken CreateLoopFusionPass(size_t most_registers);
Optimizer::PassToken CreateModifyMaximalReconvergencePass(bool add);
Optimizer::PassToken CreateStructPackingPass(const char* name, const char* rule);
Optimizer::PassToken CreateSwitchDescriptorSetPass(uint32_t from, uint32_t to);

}  // namespace spvtools

#endif
