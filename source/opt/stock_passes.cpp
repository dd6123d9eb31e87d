#include "opt/stock_passes.h"

#include <algorithm>
#include <mutex>
#include <spirv-tools/optimizer.hpp>

namespace spvshrink::opt {
namespace {

// An optimizer that remembers its first complaint.
class StockOptimizer {
 public:
  explicit StockOptimizer(spv_target_env environment) : optimizer_(environment) {
    options_.set_run_validator(false);
    optimizer_.SetMessageConsumer(
        [this](spv_message_level_t level, const char*, const spv_position_t&, const char* text) {
          if (level > SPV_MSG_ERROR || !complaint_.empty()) return;
          complaint_ = text;
          std::replace(complaint_.begin(), complaint_.end(), '\n', ' ');
        });
  }

  Status configure(const std::vector<std::string>& flags) {
    for (const std::string& flag : flags) {
      if (flag == "--preserve-bindings") {
        options_.set_preserve_bindings(true);
      } else if (flag == "--preserve-spec-constants") {
        options_.set_preserve_spec_constants(true);
      } else if (!optimizer_.RegisterPassFromFlag(flag)) {
        const bool unknown = complaint_.empty() || complaint_.starts_with("Unknown flag");
        return Error{unknown ? "unknown option or pass " + flag : flag + ": " + complaint_};
      }
    }
    return {};
  }

  Result<ir::Words> run(ir::WordSpan words, spv_optimizer_options options) {
    ir::Words result;
    if (options == nullptr) options = options_;
    if (optimizer_.Run(words.data(), words.size(), &result, options)) return result;
    return Error{"SPIRV-Tools' optimizer failed" + (complaint_.empty() ? "" : ": " + complaint_)};
  }

 private:
  std::string complaint_;
  spvtools::Optimizer optimizer_;
  spvtools::OptimizerOptions options_;
};

}  // namespace

Result<ir::Words> run_stock_passes(ir::WordSpan words, const std::vector<std::string>& flags,
                                   const std::string& target_env, spv_optimizer_options options) {
  spv_target_env environment = SPV_ENV_UNIVERSAL_1_6;
  if (!target_env.empty() && target_env != "universal" && !spvParseTargetEnv(target_env.c_str(), &environment))
    return Error{"unknown target environment '" + target_env + "'"};
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  StockOptimizer optimizer(environment);
  if (const Status configured = optimizer.configure(flags); !configured) return configured.error();
  return optimizer.run(words, options);
}

Status check_stock_flags(const std::vector<std::string>& flags) {
  return StockOptimizer(SPV_ENV_UNIVERSAL_1_6).configure(flags);
}

}  // namespace spvshrink::opt
