// spirvkit's C++ interface to the linker. It has the classes, symbols and layouts of the header of this name in
// SPIRV-Tools.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef INCLUDE_SPIRV_TOOLS_LINKER_HPP_
#define INCLUDE_SPIRV_TOOLS_LINKER_HPP_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "libspirv.hpp"

namespace spvtools {

// Each option is off by default.
class LinkerOptions {
 public:
  // Keep the exports, so that the result can be linked again.
  void SetCreateLibrary(bool on) { creates_library_ = on; }
  bool GetCreateLibrary() const { return creates_library_; }

  // Keep the imports that no input exports.
  void SetAllowPartialLinkage(bool on) { allows_partial_linkage_ = on; }
  bool GetAllowPartialLinkage() const { return allows_partial_linkage_; }

  // Give the result the highest of the inputs' versions, which otherwise must be the same.
  void SetUseHighestVersion(bool on) { uses_highest_version_ = on; }
  bool GetUseHighestVersion() const { return uses_highest_version_; }

  // Let a function's declarations differ in what their pointers point to.
  void SetAllowPtrTypeMismatch(bool on) { allows_pointer_mismatch_ = on; }
  bool GetAllowPtrTypeMismatch() const { return allows_pointer_mismatch_; }

  // The result's ids are always distinct, so this changes nothing.
  void SetVerifyIds(bool on) { verifies_ids_ = on; }
  bool GetVerifyIds() const { return verifies_ids_; }

  // What messages call the inputs, in their order.
  void SetInFiles(std::vector<std::string> names) { input_names_ = std::move(names); }
  std::vector<std::string> GetInFiles() const { return input_names_; }

  // Function variants are not supported: Link refuses to work if one of these three is set.
  void SetFnVarTargetsCsv(std::string table) { variant_targets_ = std::move(table); }
  std::string GetFnVarTargetsCsv() const { return variant_targets_; }
  void SetFnVarArchitecturesCsv(std::string table) { variant_architectures_ = std::move(table); }
  std::string GetFnVarArchitecturesCsv() const { return variant_architectures_; }
  void SetHasFnVarCapabilities(bool on) { has_variant_capabilities_ = on; }
  bool GetHasFnVarCapabilities() const { return has_variant_capabilities_; }

 private:
  // The order and the types are those that programs built against SPIRV-Tools expect.
  bool creates_library_ = false;
  bool verifies_ids_ = false;
  bool allows_partial_linkage_ = false;
  bool uses_highest_version_ = false;
  bool allows_pointer_mismatch_ = false;
  std::string variant_targets_;
  std::string variant_architectures_;
  bool has_variant_capabilities_ = false;
  std::vector<std::string> input_names_;
};

// Links modules into one. Neither they nor the result are validated. On failure the context's consumer hears why, and
// `linked` is left empty.
spv_result_t Link(const Context& context, const std::vector<std::vector<uint32_t>>& binaries,
                  std::vector<uint32_t>* linked, const LinkerOptions& options = LinkerOptions());
spv_result_t Link(const Context& context, const uint32_t* const* binaries, const size_t* word_counts,
                  size_t binary_count, std::vector<uint32_t>* linked, const LinkerOptions& options = LinkerOptions());

}  // namespace spvtools

#endif
