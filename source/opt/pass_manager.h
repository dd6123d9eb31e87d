#pragma once

#include "ir/validator.h"
#include "opt/pass.h"

namespace spvshrink::opt {

// Runs a list of passes, ours and SPIRV-Tools', in order.
class PassManager {
 public:
  // `--stock=merge-blocks` asks for spirv-opt's pass where one of ours has the same name.
  static constexpr std::string_view kStockPrefix = "--stock=";

  using StockRunner = std::function<Result<ir::Words>(ir::WordSpan, const std::vector<std::string>& flags)>;

  struct Options {
    // What each pass's result must satisfy. Nothing skips the check.
    std::optional<ir::ValidatorOptions> validation = ir::ValidatorOptions();
    // If set, it checks each result in place of `validation`.
    std::function<Status(ir::WordSpan)> validate;
    // Runs spirv-opt's passes. By default they run in this process.
    StockRunner run_stock;
    // Gets the passes' explanations, each line led by the pass's flag.
    std::function<void(const std::string& line)> explain;
    // Called around each of our passes, and around each run of spirv-opt's.
    std::function<void(const std::string& flags, bool is_stock, const ir::Module&)> before_step;
    std::function<void(const std::string& flags)> after_step;
  };

  explicit PassManager(std::vector<Pass> table = builtin_passes()) : table_(std::move(table)) {}

  // Appends the pass for a flag such as "--split-loops=8". What is not in the table must be known to spirv-opt.
  // Its "--preserve-" flags hold for all passes, wherever they stand.
  Status add(const std::string& flag);
  Status add(const std::vector<std::string>& flags);

  // Stops at the first pass that fails, and leaves the module as it was before that pass. It can be called again.
  Status run(ir::Module& module, const Options& options) const;

 private:
  // One of our passes, or a run of spirv-opt's flags, which share a call to save starting it again.
  struct Step {
    std::vector<std::string> flags;
    PassRun run;
    std::string origin;
    decltype(Pass::keeping) keeping = nullptr;
  };

  Status add_stock(const std::string& flag);
  Result<ir::Module> run_unchecked(const Step& step, const ir::Context& context, const Options& options) const;
  Result<ir::Module> run_step(const Step& step, const ir::Context& context, const Options& options) const;

  std::vector<Pass> table_;
  std::vector<Step> steps_;
  std::vector<std::string> preserving_flags_;
  std::vector<spv::Decoration> kept_;
};

}  // namespace spvshrink::opt
