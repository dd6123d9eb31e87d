// Runs our passes and spirv-opt's, with the interface of spvtools::Optimizer.
#pragma once

#include <spirv-shrink/export.h>

#if __has_include(<spirv-tools/libspirv.h>)
#include <spirv-tools/libspirv.h>
#else
#include <spirv-shrink/fallback/libspirv.h>
#endif

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace spvshrink {
inline namespace v1 {

// NOLINTBEGIN(readability-identifier-naming): the names are those of spvtools::Optimizer.

// Passes are the flags of `spirv-shrink opt`. Those of spirv-opt run in this process, one at a time across all threads.
// A function that returns false has told the message consumer why.
class Optimizer {
 public:
  // The same type as spvtools::MessageConsumer.
  using MessageConsumer =
      std::function<void(spv_message_level_t, const char* source, const spv_position_t&, const char* message)>;

  SPVSHRINK_API explicit Optimizer(spv_target_env env);
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  SPVSHRINK_API ~Optimizer();

  SPVSHRINK_API void SetTargetEnv(spv_target_env env);
  SPVSHRINK_API void SetMessageConsumer(MessageConsumer consumer);
  SPVSHRINK_API const MessageConsumer& consumer() const;

  // Such as "--split-loops=8" or "-O".
  SPVSHRINK_API bool RegisterPassFromFlag(const std::string& flag);
  // Stops at the first flag that is wrong.
  SPVSHRINK_API bool RegisterPassesFromFlags(const std::vector<std::string>& flags);
  SPVSHRINK_API Optimizer& RegisterPerformancePasses();
  SPVSHRINK_API Optimizer& RegisterSizePasses();
  SPVSHRINK_API Optimizer& RegisterLegalizationPasses();

  // Makes the passes of a plugin file known to the functions above.
  SPVSHRINK_API bool LoadPlugin(const std::string& path);

  // Validates the input and what the passes make of it. `size` counts words. `optimized` may hold the input, and is
  // left alone on failure. The passes stay registered, and several threads may run them at once.
  SPVSHRINK_API bool Run(const uint32_t* words, size_t size, std::vector<uint32_t>* optimized) const;

  // The same under a spvtools::OptimizerOptions. Its layout is private to SPIRV-Tools, so it is refused unless the
  // program and this library use the same version of that.
  bool Run(const uint32_t* words, size_t size, std::vector<uint32_t>* optimized, spv_optimizer_options options) const {
    return run_with(words, size, optimized, options, spvSoftwareVersionString());
  }

  // The same under a spvtools::ValidatorOptions.
  bool Run(const uint32_t* words, size_t size, std::vector<uint32_t>* optimized, spv_validator_options rules,
           bool skip_validation) const {
    const std::unique_ptr<spv_optimizer_options_t, decltype(&spvOptimizerOptionsDestroy)> options(
        spvOptimizerOptionsCreate(), spvOptimizerOptionsDestroy);
    spvOptimizerOptionsSetValidatorOptions(options.get(), rules);
    spvOptimizerOptionsSetRunValidator(options.get(), !skip_validation);
    return Run(words, size, optimized, options.get());
  }

 private:
  SPVSHRINK_API bool run_with(const uint32_t* words, size_t size, std::vector<uint32_t>* optimized,
                              spv_optimizer_options options, const char* callers_version) const;

  struct State;
  std::unique_ptr<State> state_;
};

// NOLINTEND(readability-identifier-naming)

}  // namespace v1
}  // namespace spvshrink
