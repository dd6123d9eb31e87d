#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frame/input_flags.h"
#include "frame/session.h"
#include "oracle/repeat.h"
#include "reduce/search/reducer.h"
#include "support/process.h"

namespace spvshrink::cli {

// What every subcommand that shrinks takes, whether it has one input or many.
struct SearchFlags {
  InputFlags input;
  std::optional<unsigned> jobs;
  ProcessLimits limits;  // For the user's command: --timeout and --memory-limit.
  oracle::Repetition repetition;
  std::optional<uint64_t> step_limit;
  std::optional<double> max_time;
  std::vector<std::string> finders;
  bool keep_interface = false;
  bool smallest = false;
  bool no_undef = false;
  bool fail_on_validation_error = false;
};

// Declares them, the input's flags included.
void add_search_flags(Flags& flags, SearchFlags& search);

// The options that the flags stand for, with the finders, the stock passes and the session's stop token. One job,
// unless -j was given.
Result<reduce::Options> search_options(const SearchFlags& flags, Session& session);

}  // namespace spvshrink::cli
