#include "shrink/test_checks.h"

#include <algorithm>

#include "frame/print.h"
#include "ir/text.h"

namespace spvshrink::cli {
namespace {

constexpr double kQuickRunSeconds = 0.5;
constexpr size_t kSmallInputWords = 4096;
constexpr size_t kFlakinessRuns = 3;

constexpr std::string_view kEmptyShader = R"(
  OpCapability Shader
  OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %main "main"
  OpExecutionMode %main LocalSize 1 1 1
  %void = OpTypeVoid
  %signature = OpTypeFunction %void
  %main = OpFunction %void None %signature
  %entry = OpLabel
  OpReturn
  OpFunctionEnd
)";

}  // namespace

Status TestChecks::before_search(ir::WordSpan input, const std::stop_token& stop) {
  input_repeated_ = first_run_seconds_ < kQuickRunSeconds && input.size() <= kSmallInputWords;
  if (options_.jobs <= 1) return check_input(input, stop);
  beside_search_ = std::async(std::launch::async, [this, input, stop] { return check_input(input, stop); });
  return {};
}

reduce::Test TestChecks::search_test() const {
  return [this](const reduce::Trial& trial) {
    if (beside_search_.valid() && trial.worker == last_worker()) beside_search_.wait();
    return test_(trial);
  };
}

Status TestChecks::check_input(ir::WordSpan input, const std::stop_token& stop) {
  const Result<Verdict> again = try_module(input, input_repeated_ ? kFlakinessRuns - 1 : 0, last_worker(), stop);
  if (!again) return again.error();
  if (*again != Verdict::Failed) return check_empty_shader(input, stop);
  print_warning("the test is flaky: it passed on the input, then failed on it; consider --repeat N");
  return {};
}

Status TestChecks::after_search(ir::WordSpan result, size_t most_calls) {
  const size_t wanted = input_repeated_ || first_run_seconds_ >= kQuickRunSeconds ? 1 : kFlakinessRuns;
  if (beside_search_.valid() && !beside_search_.get()) return beside_search_.get();
  const size_t times = std::min(wanted, most_calls);
  const bool at_once = options_.jobs >= times;
  std::vector<std::future<Result<Verdict>>> others;
  for (unsigned worker = 1; at_once && worker < times; ++worker)
    others.push_back(
        std::async(std::launch::async, [=, this] { return try_module(result, 1, worker, options_.stop); }));
  Result<Verdict> again = try_module(result, times - others.size(), 0, options_.stop);
  for (std::future<Result<Verdict>>& other : others)
    if (again && *again == Verdict::Passed) again = other.get();
  if (!again) return again.error();
  if (*again == Verdict::Failed)
    print_warning("the test is flaky: it passed on the result, then failed on it; consider --repeat N --need K");
  return {};
}

Result<TestChecks::Verdict> TestChecks::try_module(ir::WordSpan words, size_t times, unsigned worker,
                                                   const std::stop_token& stop) {
  for (size_t run = 0; run < times && !stop.stop_requested(); ++run) {
    ++calls_;
    const Result<bool> passed = test_({words, worker, stop});
    if (!passed) return passed.error();
    if (!*passed && !stop.stop_requested()) return Verdict::Failed;
  }
  return stop.stop_requested() ? Verdict::Stopped : Verdict::Passed;
}

Status TestChecks::check_empty_shader(ir::WordSpan input, const std::stop_token& stop) {
  const Result<ir::Words> empty = ir::assemble(kEmptyShader, input[1]);
  // A test never sees an invalid module, which this one is under OpenCL rules.
  if (!empty || (options_.validation && !ir::validate(*empty, *options_.validation))) return {};
  const Result<Verdict> verdict = try_module(*empty, 1, last_worker(), stop);
  if (!verdict) return verdict.error();
  if (*verdict == Verdict::Passed)
    print_warning("the test also accepts an empty shader, so the result will say little; does it look at its input?");
  return {};
}

}  // namespace spvshrink::cli
