#pragma once

#include <atomic>
#include <memory>

#include "reduce/search/reducer.h"
#include "support/failure.h"

// The steps of every reduction, whoever asks for it: confirm, calibrate, search, check again. This folder is also
// compiled into the shared library, so it starts no process; what does is in subjects/.
namespace spvshrink::workflow {

struct Input {
  ir::Case given;
  std::optional<ir::Admission> admission;  // If it was validated.
  // For a stage that is source text: compiles it again with line information, which the search must not see.
  std::function<std::optional<ir::Module>(size_t stage)> with_lines = [](size_t) { return std::nullopt; };
  std::vector<std::string> left_out;  // For each shader of the file that is no stage, why not.
  bool version_is_ours = false;       // Neither the file nor a flag gave the module's.
  bool names_other_files = false;     // As by #include, so it may change though the file does not.
};

// Validates the stages that are to be shrunk. The rules that it gives suit them all.
Result<ir::Admission> admit_stages(const ir::Case& input, const ir::ValidatorOptions& rules);

struct Events;

// For a file of several shaders: one that is invalid is fixed, with a warning, and does not keep the others from being
// shrunk, unless the file is for Vulkan alone. With rules, the input gets its admission.
Status admit_what_can_be(Input& input, const std::optional<ir::ValidatorOptions>& rules, const Events& events);

// Why the input gives nothing to keep.
struct Rejection {
  Failure failure;
  std::string output;  // What the command printed.
};

// It has neither a rejection nor a reduction if a stop came before the input was confirmed.
struct Outcome {
  std::optional<Rejection> rejection;
  std::optional<reduce::Reduction> reduction;
  std::string environment;  // Whose rules the result was held to, unless it was to be the smallest.
  bool accepts_empty_shader = false;
  bool result_is_flaky = false;
  bool keeps_undef = false;  // In spite of `Task::no_undef`.
  size_t check_calls = 0;    // Test calls outside the search.
  size_t timeouts = 0;       // Test calls that ran out of time, and so counted as not interesting.
};

// Notes and warnings may come from any thread. The others come once each, in this order and on the caller's thread, and
// an error from one ends the work. The search has its own events, in `reduce::Options`.
struct Events {
  std::function<void(std::string_view)> on_note = [](std::string_view) {};
  std::function<void(std::string_view)> on_warning = [](std::string_view) {};
  std::function<Status()> on_confirmed = [] { return Status(); };
  std::function<void()> on_search_start = [] {};
  std::function<Status(const ir::Case& result)> on_search_end = [](const ir::Case&) { return Status(); };
  std::function<Status(const Outcome&)> on_checked = [](const Outcome&) { return Status(); };
};

// How many test calls go to checking the test itself.
enum class Scrutiny : uint8_t {
  None,
  Brief,  // One on an empty shader and one on the result, whatever the limits.
  Full,   // Also repeats, where they are cheap. Those on the result count against the limits.
};

struct Task {
  Input input;  // The caller has found it valid by `options.validation`, if there is one.
  reduce::Options options;
  Scrutiny scrutiny = Scrutiny::Full;
  Events events;
  bool smallest = false;                  // Any module that `options` allow will do. Otherwise see fit_to_file.h.
  bool no_undef = false;                  // The result uses no OpUndef that it can do without.
  ir::ValidatorOptions rules_for_faults;  // What a fault is, where `options` have no validation.
  std::function<double()> seconds_spent = [] { return 0.0; };  // What is already gone of `options.max_time`.
  ir::Case start;  // For the search. `shrink` sets it to the input, and a subject may replace it.
};

// Of `options.max_time`, if there is one.
std::optional<std::chrono::duration<double>> time_left(const Task& task);

// What a reduction keeps: a script's approval, a failure, a mismatch. Only `test` has to be written.
class Subject {
 public:
  virtual ~Subject() = default;

  // Threads may call these two at once, each with its own `Trial::worker`.
  virtual Result<bool> test(const reduce::Trial& trial) = 0;
  virtual Result<bool> test_result(const reduce::Trial& trial) { return test(trial); }

  // Nothing if the input is interesting.
  virtual Result<std::optional<Rejection>> confirm(const reduce::Trial& input);
  // Acts on what confirming showed: it may set time limits, and change the task's options and start.
  virtual Status calibrate() { return {}; }
  // Whether `tell_apart` might succeed.
  virtual bool has_another_way() const { return false; }
  // The test accepts `empty`. True if it has changed to a way of running in which it accepts only `input`.
  virtual Result<bool> tell_apart(const reduce::Trial& /*input*/, const reduce::Trial& /*empty*/) { return false; }
  // Makes the test itself simpler, as far as `result` still passes it. True if it changed, so the search goes on.
  virtual Result<bool> shrink_test(const ir::Case& /*result*/) { return false; }
  // After the search. True if it has gone by a quicker test that proved wrong, and has now changed to the true one.
  virtual Result<bool> was_misled(const reduce::Trial& /*result*/) { return false; }
  // Says what else there is to know about the result.
  virtual Status conclude(const ir::Case& /*result*/) { return {}; }

  Result<bool> test_before_search(const reduce::Trial& trial);
  size_t calls_before_search() const { return calls_; }
  size_t timeouts() const { return timeouts_; }
  double seconds_on_input() const { return seconds_; }
  // Before it confirms a far smaller input.
  void forget_time_on_input() { seconds_ = 0; }

 protected:
  size_t calls_ = 0;
  std::atomic<size_t> timeouts_ = 0;
  double seconds_ = 0;  // The slowest run that showed the input to be interesting.
};

// Stopping at a limit or on request is no error. Neither the result nor any improvement is larger than the input.
Result<Outcome> shrink(Task& task, Subject& subject);

}  // namespace spvshrink::workflow
