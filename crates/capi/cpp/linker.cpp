// spvtools::Link, over the library's linker.

#include "spirv-tools/linker.hpp"

#include "bridge.hpp"

namespace spvtools {

spv_result_t Link(const Context& context, const std::vector<std::vector<uint32_t>>& binaries,
                  std::vector<uint32_t>* linked, const LinkerOptions& options) {
  std::vector<const uint32_t*> starts;
  std::vector<size_t> word_counts;
  for (const auto& binary : binaries) {
    starts.push_back(binary.data());
    word_counts.push_back(binary.size());
  }
  return Link(context, starts.data(), word_counts.data(), binaries.size(), linked, options);
}

spv_result_t Link(const Context& context, const uint32_t* const* binaries, const size_t* word_counts,
                  size_t binary_count, std::vector<uint32_t>* linked, const LinkerOptions& options) {
  if (linked == nullptr || (binary_count > 0 && (binaries == nullptr || word_counts == nullptr))) {
    return SPV_ERROR_INVALID_POINTER;
  }
  const std::vector<std::string> names = options.GetInFiles();
  std::vector<spirvkit_link_input> inputs;
  for (size_t index = 0; index < binary_count; index++) {
    inputs.push_back({index < names.size() ? names[index].c_str() : nullptr, {binaries[index], word_counts[index]}});
  }
  const bool has_function_variants = options.GetHasFnVarCapabilities() || !options.GetFnVarTargetsCsv().empty() ||
                                     !options.GetFnVarArchitecturesCsv().empty();
  const spirvkit_link_options switches = {options.GetCreateLibrary(), options.GetAllowPartialLinkage(),
                                          options.GetAllowPtrTypeMismatch(), options.GetUseHighestVersion(),
                                          has_function_variants};
  spv_binary result = nullptr;
  const spv_result_t code = spirvkitLink(context.CContext(), inputs.data(), inputs.size(), switches, &result);
  linked->clear();
  spirvkit::Deliver(result, linked);
  return code;
}

}  // namespace spvtools
