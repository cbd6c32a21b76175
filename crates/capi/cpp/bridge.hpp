// What the C++ layer needs of the Rust library beyond libspirv.h. It is not installed, and can change at any time.

#ifndef SPIRVKIT_BRIDGE_HPP_
#define SPIRVKIT_BRIDGE_HPP_

#include "spirv-tools/libspirv.hpp"

extern "C" {

// A callback with its state. `destroy`, unless it is null, is called once the state is no longer needed.
struct spirvkit_consumer {
  void (*hear)(void* state, spv_message_level_t level, const char* source, const spv_position_t* position,
               const char* message);
  void (*destroy)(void* state);
  void* state;
};

struct spirvkit_spec_default {
  uint32_t id;
  spv_const_binary_t bits;
};

struct spirvkit_link_input {
  // It may be null.
  const char* name;
  spv_const_binary_t binary;
};

struct spirvkit_link_options {
  bool create_library;
  bool allow_partial_linkage;
  bool allow_pointer_mismatch;
  bool use_highest_version;
  bool has_function_variants;
};

void spirvkitContextSetConsumer(spv_context context, spirvkit_consumer consumer);
void spirvkitOptimizerSetConsumer(spv_optimizer_t* optimizer, spirvkit_consumer consumer);

// Each consumer hears its report, unless its callback is null.
void spirvkitOptimizerInspect(spv_optimizer_t* optimizer, spirvkit_consumer listings, spirvkit_consumer times,
                              bool validate_after_all);

bool spirvkitOptimizerAddSpecDefaults(spv_optimizer_t* optimizer, const spirvkit_spec_default* defaults, size_t count);

// `insert` is called with one of the two sets and a number, and returns whether it has succeeded.
bool spirvkitOptimizerAddLiveInputAnalysis(spv_optimizer_t* optimizer, bool (*insert)(void* set, uint32_t number),
                                           void* locations, void* built_ins);

bool spirvkitOptimizerAddDeadOutputStores(spv_optimizer_t* optimizer, spv_const_binary_t locations,
                                          spv_const_binary_t built_ins);

spv_result_t spirvkitLink(spv_const_context context, const spirvkit_link_input* inputs, size_t count,
                          spirvkit_link_options options, spv_binary* linked);
}

namespace spirvkit {

// Runs the caller's code where no exception may pass, and returns whether it threw none.
template <typename Work>
bool Contained(const Work& work) noexcept {
  try {
    work();
    return true;
  } catch (...) {
    return false;
  }
}

// The callback of a spirvkit_consumer whose state is a spvtools::MessageConsumer.
inline void Forward(void* state, spv_message_level_t level, const char* source, const spv_position_t* position,
                    const char* message) noexcept {
  const auto& consumer = *static_cast<const spvtools::MessageConsumer*>(state);
  if (consumer) {
    Contained([&] { consumer(level, source, *position, message); });
  }
}

// Frees an object of the C interface at the end of a scope.
template <typename Object>
using Owner = std::unique_ptr<Object, void (*)(Object*)>;

// Moves the words of `binary`, if a call has made one, to `out`.
inline void Deliver(spv_binary binary, std::vector<uint32_t>* out) {
  const Owner<spv_binary_t> owner(binary, spvBinaryDestroy);
  if (binary != nullptr && out != nullptr) {
    out->assign(binary->code, binary->code + binary->wordCount);
  }
}

}  // namespace spirvkit

#endif
