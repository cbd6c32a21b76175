// spvtools::Optimizer. It only keeps its settings: each run makes a C optimiser of them, so runs share nothing.

#include <algorithm>

#include "token.hpp"

namespace spvtools {

namespace {

// A consumer that writes each message to `out`, or none if that is null.
spirvkit_consumer Printer(std::ostream* out) {
  const auto print = [](void* stream, spv_message_level_t, const char*, const spv_position_t*, const char* text) {
    spirvkit::Contained([&] { *static_cast<std::ostream*>(stream) << text << '\n'; });
  };
  return {out != nullptr ? +print : nullptr, nullptr, out};
}

}  // namespace

Optimizer::PassToken::PassToken(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Optimizer::PassToken::PassToken(PassToken&& other) noexcept = default;
Optimizer::PassToken& Optimizer::PassToken::operator=(PassToken&& other) noexcept = default;
Optimizer::PassToken::~PassToken() = default;

struct Optimizer::Impl {
  spv_target_env env = SPV_ENV_UNIVERSAL_1_0;
  MessageConsumer consumer;
  std::vector<PassToken> passes;
  std::ostream* listings = nullptr;
  std::ostream* times = nullptr;
  bool validates_after_all = false;

  // A C optimiser with these settings and no pass.
  spirvkit::Owner<spv_optimizer_t> Start() {
    spirvkit::Owner<spv_optimizer_t> optimizer(spvOptimizerCreate(env), spvOptimizerDestroy);
    spirvkitOptimizerSetConsumer(optimizer.get(), {spirvkit::Forward, nullptr, &consumer});
    spirvkitOptimizerInspect(optimizer.get(), Printer(listings), Printer(times), validates_after_all);
    return optimizer;
  }
};

Optimizer::Optimizer(spv_target_env env) : impl_(std::make_unique<Impl>()) { SetTargetEnv(env); }
Optimizer::~Optimizer() = default;

void Optimizer::SetTargetEnv(spv_target_env env) { impl_->env = env; }
void Optimizer::SetMessageConsumer(MessageConsumer consumer) { impl_->consumer = std::move(consumer); }
const MessageConsumer& Optimizer::consumer() const { return impl_->consumer; }

Optimizer& Optimizer::RegisterPass(PassToken&& pass) {
  if (pass.impl_) {
    impl_->passes.push_back(std::move(pass));
  }
  return *this;
}

Optimizer& Optimizer::RegisterPerformancePasses() { return RegisterPerformancePasses(false); }
Optimizer& Optimizer::RegisterPerformancePasses(bool preserve_interface) {
  return RegisterPass(spirvkit::TokenForFlag("-O", preserve_interface));
}

Optimizer& Optimizer::RegisterSizePasses() { return RegisterSizePasses(false); }
Optimizer& Optimizer::RegisterSizePasses(bool preserve_interface) {
  return RegisterPass(spirvkit::TokenForFlag("-Os", preserve_interface));
}

Optimizer& Optimizer::RegisterLegalizationPasses() { return RegisterLegalizationPasses(false); }
Optimizer& Optimizer::RegisterLegalizationPasses(bool preserve_interface) {
  return RegisterPass(spirvkit::TokenForFlag("--legalize-hlsl", preserve_interface));
}

bool Optimizer::RegisterPassFromFlag(const std::string& flag) { return RegisterPassFromFlag(flag, false); }
bool Optimizer::RegisterPassFromFlag(const std::string& flag, bool preserve_interface) {
  PassToken pass = spirvkit::TokenForFlag(flag, preserve_interface);
  const bool is_accepted = pass.impl_->add_to(impl_->Start().get());
  if (is_accepted) {
    RegisterPass(std::move(pass));
  }
  return is_accepted;
}

bool Optimizer::RegisterPassesFromFlags(const std::vector<std::string>& flags) {
  return RegisterPassesFromFlags(flags, false);
}
bool Optimizer::RegisterPassesFromFlags(const std::vector<std::string>& flags, bool preserve_interface) {
  return std::all_of(flags.begin(), flags.end(),
                     [&](const std::string& flag) { return RegisterPassFromFlag(flag, preserve_interface); });
}

bool Optimizer::FlagHasValidForm(const std::string& flag) const {
  const bool has_two_dashes = flag.size() > 2 && flag.compare(0, 2, "--") == 0;
  // The others are tried, so that the consumer hears what is wrong with one.
  return has_two_dashes || spirvkit::AddFlag(impl_->Start().get(), flag.c_str(), false);
}

std::vector<const char*> Optimizer::GetPassNames() const {
  std::vector<const char*> names;
  names.reserve(impl_->passes.size());
  for (const PassToken& pass : impl_->passes) {
    names.push_back(pass.impl_->name.c_str());
  }
  return names;
}

Optimizer& Optimizer::SetPrintAll(std::ostream* out) {
  impl_->listings = out;
  return *this;
}

Optimizer& Optimizer::SetTimeReport(std::ostream* out) {
  impl_->times = out;
  return *this;
}

Optimizer& Optimizer::SetValidateAfterAll(bool validate) {
  impl_->validates_after_all = validate;
  return *this;
}

bool Optimizer::Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* optimized) const {
  return Run(words, word_count, optimized, OptimizerOptions());
}

bool Optimizer::Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* optimized,
                    const ValidatorOptions& validator_options, bool skip_validation) const {
  OptimizerOptions options;
  options.set_validator_options(validator_options);
  options.set_run_validator(!skip_validation);
  return Run(words, word_count, optimized, options);
}

bool Optimizer::Run(const uint32_t* words, size_t word_count, std::vector<uint32_t>* optimized,
                    spv_optimizer_options options) const {
  const auto optimizer = impl_->Start();
  const auto is_added = [&](const PassToken& pass) { return pass.impl_->add_to(optimizer.get()); };
  spv_binary result = nullptr;
  const bool has_run = std::all_of(impl_->passes.begin(), impl_->passes.end(), is_added) &&
                       spvOptimizerRun(optimizer.get(), words, word_count, &result, options) == SPV_SUCCESS;
  spirvkit::Deliver(result, optimized);
  return has_run;
}

}  // namespace spvtools
