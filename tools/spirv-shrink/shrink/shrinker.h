#pragma once

#include <optional>
#include <string>
#include <vector>

#include "shrink/search_flags.h"

namespace spvshrink::cli {

// The command line of a subcommand that shrinks one module: IN -o OUT [options] -- COMMAND.
struct ShrinkFlags {
  std::string in;
  std::string out;
  std::vector<std::string> command;  // May be empty: the subcommand checks.
  std::optional<unsigned> target_function;
  std::string stats_json;
  SearchFlags search;
};

// `default_jobs` is for --help, such as "all cores".
void add_shrink_flags(Flags& flags, ShrinkFlags& shrink, const std::string& default_jobs);

// What the subcommand spent on finding the input interesting.
struct FirstRun {
  double seconds = 0;  // Of one run.
  size_t calls = 1;
};

// Takes one module from IN to OUT. A subcommand prepares it, finds `input()` interesting in its own way, adjusts
// `options()` and calls `run` with its test. The flags and the session must outlive it.
class Shrinker {
 public:
  // Loads and validates IN and checks that the outputs can be written. Signals are caught from here on.
  static Result<Shrinker> prepare(const ShrinkFlags& flags, Session& session);

  const Input& input() const { return input_; }  // Its `module` is used up by `run`.
  // Starts the search from a variant that the subcommand found interesting. The input's `words` stay as they are.
  void replace_input(ir::Module module) { input_.module = std::move(module); }
  reduce::Options& options() { return options_; }

  // Warns of a flaky or careless test, searches while it keeps OUT and the user up to date, and prints the summary.
  // `test` runs the command once: --repeat is applied here. Stopping at a limit or on a signal is no error.
  Result<reduce::Reduction> run(const reduce::Test& test, FirstRun first_run);

 private:
  Shrinker(const ShrinkFlags& flags, Session& session, Input input, reduce::Options options)
      : flags_(&flags), session_(&session), input_(std::move(input)), options_(std::move(options)) {}

  // --max-time counts from the start of the program.
  std::optional<std::chrono::duration<double>> time_left() const;
  Result<reduce::Reduction> search(const reduce::Test& test);

  const ShrinkFlags* flags_;
  Session* session_;
  Input input_;
  reduce::Options options_;
};

}  // namespace spvshrink::cli
