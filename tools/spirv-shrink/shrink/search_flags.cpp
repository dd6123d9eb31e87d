#include "shrink/search_flags.h"

#include <algorithm>

#include "frame/stock_process.h"
#include "plugin/catalog.h"
#include "reduce/finder_choice.h"

namespace spvshrink::cli {
namespace {

constexpr unsigned kMostJobs = 1024;

// Stock passes are an optional move, so one that runs away is cut short.
constexpr double kStockPassSeconds = 20;
constexpr uint64_t kStockPassBytes = uint64_t{2} << 30;

Status append_names(const std::string& list, std::vector<std::string>& names) {
  for (size_t start = 0; start <= list.size();) {
    const size_t end = std::min(list.find(',', start), list.size());
    names.push_back(list.substr(start, end - start));
    start = end + 1;
  }
  return {};
}

Status check_search_flags(const SearchFlags& search) {
  if (search.jobs && (*search.jobs == 0 || *search.jobs > kMostJobs))
    return Error{"-j must be from 1 to " + std::to_string(kMostJobs)};
  if (search.limits.seconds == 0.0) return Error{"--timeout must be above 0"};
  if (search.repetition.repeat == 0) return Error{"--repeat must be at least 1"};
  if (search.repetition.need == 0 || search.repetition.need > search.repetition.repeat)
    return Error{"--need must be from 1 to the value of --repeat"};
  return {};
}

}  // namespace

void add_search_flags(Flags& flags, SearchFlags& search) {
  flags.section("Running the command");
  flags.add("-j,--jobs", "N", search.jobs, "Run this many at a time (default: 1)");
  flags.add("--timeout", "SECONDS", search.limits.seconds,
            "Give up on a run (default: 300 for the input, then 10 times what that took, at least 3)");
  flags.add_custom(
      "--memory-limit", "SIZE",
      [&search](const std::string& text) { return read_byte_size(text, search.limits.memory_bytes.emplace()); },
      "Cap each process's address space, in MiB or with a unit, as in 2G");
  flags.add("--repeat", "N", search.repetition.repeat, "For flaky failures: run a candidate up to N times");
  flags.add("--need", "K", search.repetition.need, "... and keep it if K of them pass (default: 1)");

  flags.section("The search");
  flags.add("--step-limit", "N", search.step_limit, "Stop after N test calls, not counting the start-up checks");
  flags.add("--max-time", "SECONDS", search.max_time, "Stop after this long");
  flags.add_custom(
      "--finders", "NAME,...", [&search](const std::string& list) { return append_names(list, search.finders); },
      "Use only these finders, or all but -NAME; see `list`");
  flags.add_switch("--keep-interface", search.keep_interface, "Keep entry points, inputs, outputs and resources");
  flags.add_switch("--smallest", search.smallest,
                   "Accept any valid module, even one with a new OpUndef, another stage or no API's rules");
  flags.add_switch("--no-undef", search.no_undef, "Put zero in place of the input's OpUndef, and never add one");
  flags.add_switch("--fail-on-validation-error", search.fail_on_validation_error,
                   "Stop if a finder makes an invalid module");
  flags.add_check([&search] { return check_search_flags(search); });
  add_input_flags(flags, search.input);
}

Result<reduce::Options> search_options(const SearchFlags& flags, Session& session) {
  reduce::Options options;
  session.catalog().equip(options);
  if (const Status chosen = reduce::choose_finders(options.finders, options.case_finders, flags.finders); !chosen)
    return Error{"--finders: " + chosen.error().message};
  options.jobs = flags.jobs.value_or(1);
  options.validation = flags.input.validation(session);
  options.fail_on_validation_error = flags.fail_on_validation_error;
  options.keep_interface = flags.keep_interface;
  options.step_limit = flags.step_limit;
  if (flags.max_time) options.max_time = std::chrono::duration<double>(*flags.max_time);
  options.stop = session.stop_token();
  options.stock_passes = [target_env = flags.input.validator.target_env](
                             ir::WordSpan words, const std::vector<std::string>& passes, const std::stop_token& stop) {
    return run_stock_passes_in_child(words, passes, target_env, {kStockPassSeconds, kStockPassBytes}, stop);
  };
  return options;
}

}  // namespace spvshrink::cli
