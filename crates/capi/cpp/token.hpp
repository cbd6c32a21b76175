// What a PassToken holds.

#ifndef SPIRVKIT_TOKEN_HPP_
#define SPIRVKIT_TOKEN_HPP_

#include "bridge.hpp"
#include "spirv-tools/optimizer.hpp"

struct spvtools::Optimizer::PassToken::Impl {
  std::string name;
  // Adds the pass to the C optimiser that is made for one run, and returns whether that has accepted it.
  std::function<bool(spv_optimizer_t*)> add_to;
};

namespace spirvkit {

inline bool AddFlag(spv_optimizer_t* optimizer, const char* flag, bool preserve_interface) {
  return preserve_interface ? spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(optimizer, &flag, 1)
                            : spvOptimizerRegisterPassFromFlag(optimizer, flag);
}

inline spvtools::Optimizer::PassToken TokenFor(std::string name, std::function<bool(spv_optimizer_t*)> add_to) {
  using Impl = spvtools::Optimizer::PassToken::Impl;
  return std::make_unique<Impl>(Impl{std::move(name), std::move(add_to)});
}

inline spvtools::Optimizer::PassToken TokenForFlag(const std::string& flag, bool preserve_interface = false) {
  std::string name = flag.substr(0, flag.find('='));
  name.erase(0, name.find_first_not_of('-'));
  return TokenFor(std::move(name),
                  [=](spv_optimizer_t* optimizer) { return AddFlag(optimizer, flag.c_str(), preserve_interface); });
}

}  // namespace spirvkit

#endif
