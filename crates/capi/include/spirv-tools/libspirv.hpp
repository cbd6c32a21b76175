// spirvkit's C++ interface for assembling, disassembling, parsing and validating. It has the classes, symbols and
// layouts of the header of this name in SPIRV-Tools, apart from the options of the reducer and the fuzzer.
//
// Const methods may be called on several threads at once. An exception that a consumer or a parser throws is caught and
// dropped, and the call fails.
//
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef INCLUDE_SPIRV_TOOLS_LIBSPIRV_HPP_
#define INCLUDE_SPIRV_TOOLS_LIBSPIRV_HPP_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "libspirv.h"

namespace spvtools {

// Hears why a call has failed. The strings last only until it returns.
using MessageConsumer = std::function<void(spv_message_level_t level, const char* source,
                                           const spv_position_t& position, const char* message)>;

// The callbacks of SpirvTools::Parse. Any result but SPV_SUCCESS ends the parse.
using HeaderParser = std::function<spv_result_t(spv_endianness_t endianness, const spv_parsed_header_t& header)>;
using InstructionParser = std::function<spv_result_t(const spv_parsed_instruction_t& instruction)>;

// Owns a spv_context, which is null if the environment is unknown.
class Context {
 public:
  explicit Context(spv_target_env env);
  Context(Context&& other) noexcept;
  Context& operator=(Context&& other) noexcept;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  // The consumer hears from Link, and from each C function that is given this context and no spv_diagnostic*.
  void SetMessageConsumer(MessageConsumer consumer);

  spv_context& CContext();
  const spv_context& CContext() const;

 private:
  spv_context context_;
};

// Owns a spv_validator_options. libspirv.h explains each option.
class ValidatorOptions {
 public:
  ValidatorOptions() : handle_(spvValidatorOptionsCreate()) {}
  ValidatorOptions(const ValidatorOptions&) = delete;
  ValidatorOptions& operator=(const ValidatorOptions&) = delete;
  ~ValidatorOptions() { spvValidatorOptionsDestroy(handle_); }

  operator spv_validator_options() const { return handle_; }

  void SetAllowLocalSizeId(bool on) { spvValidatorOptionsSetAllowLocalSizeId(handle_, on); }
  void SetAllowOffsetTextureOperand(bool on) { spvValidatorOptionsSetAllowOffsetTextureOperand(handle_, on); }
  void SetAllowVulkan32BitBitwise(bool on) { spvValidatorOptionsSetAllowVulkan32BitBitwise(handle_, on); }
  void SetBeforeHlslLegalization(bool on) { spvValidatorOptionsSetBeforeHlslLegalization(handle_, on); }
  void SetFriendlyNames(bool on) { spvValidatorOptionsSetFriendlyNames(handle_, on); }
  void SetRelaxBlockLayout(bool on) { spvValidatorOptionsSetRelaxBlockLayout(handle_, on); }
  void SetRelaxLogicalPointer(bool on) { spvValidatorOptionsSetRelaxLogicalPointer(handle_, on); }
  void SetRelaxStructStore(bool on) { spvValidatorOptionsSetRelaxStoreStruct(handle_, on); }
  void SetScalarBlockLayout(bool on) { spvValidatorOptionsSetScalarBlockLayout(handle_, on); }
  void SetSkipBlockLayout(bool on) { spvValidatorOptionsSetSkipBlockLayout(handle_, on); }
  void SetUniformBufferStandardLayout(bool on) { spvValidatorOptionsSetUniformBufferStandardLayout(handle_, on); }
  void SetWorkgroupScalarBlockLayout(bool on) { spvValidatorOptionsSetWorkgroupScalarBlockLayout(handle_, on); }

  void SetUniversalLimit(spv_validator_limit which, uint32_t limit) {
    spvValidatorOptionsSetUniversalLimit(handle_, which, limit);
  }
  void SetBufferDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetBufferDescriptorLayout(handle_, size, alignment);
  }
  void SetImageDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetImageDescriptorLayout(handle_, size, alignment);
  }
  void SetSamplerDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetSamplerDescriptorLayout(handle_, size, alignment);
  }
  void SetTensorDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetTensorDescriptorLayout(handle_, size, alignment);
  }

 private:
  spv_validator_options handle_;
};

// Owns a spv_optimizer_options. libspirv.h explains each option.
class OptimizerOptions {
 public:
  OptimizerOptions() : handle_(spvOptimizerOptionsCreate()) {}
  OptimizerOptions(const OptimizerOptions&) = delete;
  OptimizerOptions& operator=(const OptimizerOptions&) = delete;
  ~OptimizerOptions() { spvOptimizerOptionsDestroy(handle_); }

  operator spv_optimizer_options() const { return handle_; }

  void set_max_id_bound(uint32_t bound) { spvOptimizerOptionsSetMaxIdBound(handle_, bound); }
  void set_preserve_bindings(bool on) { spvOptimizerOptionsSetPreserveBindings(handle_, on); }
  void set_preserve_spec_constants(bool on) { spvOptimizerOptionsSetPreserveSpecConstants(handle_, on); }
  void set_run_validator(bool on) { spvOptimizerOptionsSetRunValidator(handle_, on); }
  void set_validator_options(const ValidatorOptions& options) {
    spvOptimizerOptionsSetValidatorOptions(handle_, options);
  }

 private:
  spv_optimizer_options handle_;
};

// The jobs of one environment. A method that returns false has told the consumer why, and has left its result alone.
class SpirvTools {
 public:
  enum {
    kDefaultAssembleOption = SPV_TEXT_TO_BINARY_OPTION_NONE,
    kDefaultDisassembleOption = SPV_BINARY_TO_TEXT_OPTION_NO_HEADER | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES
  };

  explicit SpirvTools(spv_target_env env);
  SpirvTools(const SpirvTools&) = delete;
  SpirvTools& operator=(const SpirvTools&) = delete;
  ~SpirvTools();

  // Whether the environment is one that it knows.
  bool IsValid() const;

  void SetMessageConsumer(MessageConsumer consumer);

  // `options` has bits of spv_text_to_binary_options_t.
  bool Assemble(const std::string& text, std::vector<uint32_t>* binary,
                uint32_t options = kDefaultAssembleOption) const;
  bool Assemble(const char* text, size_t length, std::vector<uint32_t>* binary,
                uint32_t options = kDefaultAssembleOption) const;

  // `options` has bits of spv_binary_to_text_options_t.
  bool Disassemble(const std::vector<uint32_t>& binary, std::string* text,
                   uint32_t options = kDefaultDisassembleOption) const;
  bool Disassemble(const uint32_t* words, size_t word_count, std::string* text,
                   uint32_t options = kDefaultDisassembleOption) const;

  // As spvBinaryParse. With a `diagnostic`, a fault goes there and not to the consumer.
  bool Parse(const std::vector<uint32_t>& binary, const HeaderParser& on_header,
             const InstructionParser& on_instruction, spv_diagnostic* diagnostic = nullptr);

  bool Validate(const std::vector<uint32_t>& binary) const;
  bool Validate(const uint32_t* words, size_t word_count) const;
  bool Validate(const uint32_t* words, size_t word_count, spv_validator_options options) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace spvtools

#endif
