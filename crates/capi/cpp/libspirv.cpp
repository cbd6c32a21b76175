// spvtools::Context and spvtools::SpirvTools, over the C functions.

#include <utility>

#include "bridge.hpp"

namespace spvtools {

namespace {

struct Parsers {
  const HeaderParser& on_header;
  const InstructionParser& on_instruction;
};

// Calls a parser, unless it is empty. An exception from it is an internal error.
template <typename Parser, typename... Arguments>
spv_result_t Call(const Parser& parser, const Arguments&... arguments) noexcept {
  spv_result_t result = SPV_ERROR_INTERNAL;
  spirvkit::Contained([&] { result = parser ? parser(arguments...) : SPV_SUCCESS; });
  return result;
}

spv_result_t OnHeader(void* parsers, spv_endianness_t endianness, uint32_t magic, uint32_t version, uint32_t generator,
                      uint32_t bound, uint32_t reserved) {
  const spv_parsed_header_t header = {magic, version, generator, bound, reserved};
  return Call(static_cast<Parsers*>(parsers)->on_header, endianness, header);
}

spv_result_t OnInstruction(void* parsers, const spv_parsed_instruction_t* instruction) {
  return Call(static_cast<Parsers*>(parsers)->on_instruction, *instruction);
}

}  // namespace

Context::Context(spv_target_env env) : context_(spvContextCreate(env)) {}
Context::Context(Context&& other) noexcept : context_(std::exchange(other.context_, nullptr)) {}
Context::~Context() { spvContextDestroy(context_); }

Context& Context::operator=(Context&& other) noexcept {
  spvContextDestroy(std::exchange(context_, std::exchange(other.context_, nullptr)));
  return *this;
}

void Context::SetMessageConsumer(MessageConsumer consumer) {
  const auto destroy = [](void* state) { delete static_cast<MessageConsumer*>(state); };
  spirvkitContextSetConsumer(context_, {spirvkit::Forward, destroy, new MessageConsumer(std::move(consumer))});
}  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks): the context owns the copy, and calls `destroy`.

spv_context& Context::CContext() { return context_; }
const spv_context& Context::CContext() const { return context_; }

struct SpirvTools::Impl : Context {
  using Context::Context;
};

SpirvTools::SpirvTools(spv_target_env env) : impl_(std::make_unique<Impl>(env)) {}
SpirvTools::~SpirvTools() = default;

bool SpirvTools::IsValid() const { return impl_->CContext() != nullptr; }

void SpirvTools::SetMessageConsumer(MessageConsumer consumer) { impl_->SetMessageConsumer(std::move(consumer)); }

bool SpirvTools::Assemble(const std::string& text, std::vector<uint32_t>* binary, uint32_t options) const {
  return Assemble(text.data(), text.size(), binary, options);
}

bool SpirvTools::Assemble(const char* text, size_t length, std::vector<uint32_t>* binary, uint32_t options) const {
  spv_binary result = nullptr;
  const spv_result_t code = spvTextToBinaryWithOptions(impl_->CContext(), text, length, options, &result, nullptr);
  spirvkit::Deliver(result, binary);
  return code == SPV_SUCCESS;
}

bool SpirvTools::Disassemble(const std::vector<uint32_t>& binary, std::string* text, uint32_t options) const {
  return Disassemble(binary.data(), binary.size(), text, options);
}

bool SpirvTools::Disassemble(const uint32_t* words, size_t word_count, std::string* text, uint32_t options) const {
  spv_text result = nullptr;
  const spv_result_t code = spvBinaryToText(impl_->CContext(), words, word_count, options, &result, nullptr);
  const spirvkit::Owner<spv_text_t> owner(result, spvTextDestroy);
  if (result != nullptr && text != nullptr) {
    text->assign(result->str, result->length);
  }
  return code == SPV_SUCCESS;
}

bool SpirvTools::Parse(const std::vector<uint32_t>& binary, const HeaderParser& on_header,
                       const InstructionParser& on_instruction, spv_diagnostic* diagnostic) {
  Parsers parsers = {on_header, on_instruction};
  return spvBinaryParse(impl_->CContext(), &parsers, binary.data(), binary.size(), OnHeader, OnInstruction,
                        diagnostic) == SPV_SUCCESS;
}

bool SpirvTools::Validate(const std::vector<uint32_t>& binary) const { return Validate(binary.data(), binary.size()); }

bool SpirvTools::Validate(const uint32_t* words, size_t word_count) const {
  return spvValidateBinary(impl_->CContext(), words, word_count, nullptr) == SPV_SUCCESS;
}

bool SpirvTools::Validate(const uint32_t* words, size_t word_count, spv_validator_options options) const {
  spv_const_binary_t binary = {words, word_count};
  return spvValidateWithOptions(impl_->CContext(), options, &binary, nullptr) == SPV_SUCCESS;
}

}  // namespace spvtools
