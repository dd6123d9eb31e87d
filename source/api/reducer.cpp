#include <spirv-shrink/reducer.h>

#include <atomic>
#include <exception>
#include <mutex>
#include <utility>

#include "opt/stock_passes.h"
#include "plugin/catalog.h"
#include "reduce/finder_choice.h"
#include "workflow/workflow.h"

namespace spvshrink {
namespace {

Status set_validator_flag(ir::ValidatorOptions& rules, const std::string& flag) {
  for (const ir::ValidatorSwitch& rule : ir::kValidatorSwitches) {
    if (flag != rule.flag) continue;
    rules.*rule.member = true;
    return {};
  }
  return Error{"unknown validator flag '" + flag + "'"};
}

// Counts the calls of a user's test, and carries its exception from whichever thread it ran on to the caller's.
class CatchingTest : public workflow::Subject {
 public:
  explicit CatchingTest(const Reducer::Test& test) : test_(test) {}

  Result<bool> test(const reduce::Trial& trial) override {
    ++all_calls_;
    try {
      return test_({trial.candidate.words(), trial.worker, trial.cancel});
    } catch (...) {
      const std::lock_guard lock(mutex_);
      if (!thrown_) thrown_ = std::current_exception();
      return Error{"the test threw an exception"};
    }
  }

  size_t calls() const { return all_calls_; }
  void rethrow() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }

 private:
  const Reducer::Test& test_;
  std::atomic<size_t> all_calls_ = 0;
  std::mutex mutex_;
  std::exception_ptr thrown_;
};

Result<Reduction::Ending> check_and_reduce(ir::WordSpan words, CatchingTest& test, workflow::Task task) {
  reduce::Options& options = task.options;
  ir::Case input;
  if (const Result<ir::Module> module = ir::parse(words)) {
    input = ir::Case(ir::serialize(*module));
  } else {
    return Error{"the input does not parse: " + module.error().message};
  }
  if (options.validation) {
    const Result<ir::Admission> admitted = ir::admit_input(input.words(), *options.validation);
    if (!admitted)
      return Error{"the input is invalid (set_validate(false) takes it anyway): " + admitted.error().message};
    options.validation = admitted->rules;
  }

  task.input.given = std::move(input);
  const Result<workflow::Outcome> outcome = workflow::shrink(task, test);
  if (!outcome) return outcome.error();
  if (outcome->rejection) return Error{outcome->rejection->failure.text};
  const reduce::Ending ending = outcome->reduction ? outcome->reduction->ending : reduce::Ending::Stopped;
  if (ending == reduce::Ending::StepLimit) return Reduction::Ending::StepLimit;
  if (ending == reduce::Ending::TimeLimit) return Reduction::Ending::TimeLimit;
  return ending == reduce::Ending::Minimal ? Reduction::Ending::Minimal : Reduction::Ending::Cancelled;
}

}  // namespace

struct Reduction::State {
  std::vector<uint32_t> words;
  Ending ending = Ending::Failed;
  std::string error;
  size_t test_calls = 0;
};

Reduction::Ending Reduction::ending() const { return state_->ending; }
const std::string& Reduction::error() const { return state_->error; }
const std::vector<uint32_t>& Reduction::words() const { return state_->words; }
size_t Reduction::test_calls() const { return state_->test_calls; }

struct Reducer::Settings {
  // `search`, completed by the settings that can be wrong.
  Result<reduce::Options> search_options() const {
    constexpr unsigned kMostJobs = 1024;
    if (search.jobs == 0 || search.jobs > kMostJobs) return Error{"the number of jobs must be from 1 to 1024"};
    if (!ir::is_target_env(target_env)) return Error{"unknown target environment '" + target_env + "'"};
    reduce::Options options = search;
    options.validation = {target_env};
    for (const std::string& flag : validator_flags)
      if (const Status known = set_validator_flag(*options.validation, flag); !known) return known.error();

    plugin::Catalog catalog;
    for (const std::string& path : plugins)
      if (const Status loaded = catalog.load(path); !loaded) return loaded.error();
    catalog.equip(options);
    if (const Status chosen = reduce::choose_finders(options.finders, options.case_finders, finders); !chosen)
      return chosen.error();
    if (stock_passes) {
      options.stock_passes = [env = target_env](ir::WordSpan words, const std::vector<std::string>& flags,
                                                const std::stop_token&) {
        return opt::run_stock_passes(words, flags, env);
      };
    }
    return options;
  }

  workflow::Task task_with(reduce::Options options) const {
    // The user's test is promised the input and candidates, and nothing else.
    workflow::Task task{.options = std::move(options), .scrutiny = workflow::Scrutiny::None, .smallest = smallest};
    if (!validate) task.rules_for_faults = std::exchange(task.options.validation, std::nullopt).value();
    return task;
  }

  reduce::Options search;
  std::string target_env;
  std::vector<std::string> validator_flags;
  std::vector<std::string> finders;
  std::vector<std::string> plugins;
  bool validate = true;
  bool smallest = false;
  bool stock_passes = false;
  std::function<void(ir::WordSpan)> on_improvement;
};

Reducer::Reducer() : settings_(std::make_unique<Settings>()) {}
Reducer::Reducer(const Reducer& other) : settings_(std::make_unique<Settings>(*other.settings_)) {}
Reducer::~Reducer() = default;

Reducer& Reducer::operator=(const Reducer& other) {
  if (this != &other) *settings_ = *other.settings_;
  return *this;
}

Reducer& Reducer::set_target_env(std::string name) {
  settings_->target_env = std::move(name);
  return *this;
}

Reducer& Reducer::add_validator_flag(std::string flag) {
  settings_->validator_flags.push_back(std::move(flag));
  return *this;
}

Reducer& Reducer::set_validate(bool validate) {
  settings_->validate = validate;
  return *this;
}

Reducer& Reducer::set_smallest(bool smallest) {
  settings_->smallest = smallest;
  return *this;
}

Reducer& Reducer::set_keep_interface(bool keep) {
  settings_->search.keep_interface = keep;
  return *this;
}

Reducer& Reducer::set_target_function(uint32_t id) {
  settings_->search.target_function = ir::Id{id};
  return *this;
}

Reducer& Reducer::set_finders(std::vector<std::string> names) {
  settings_->finders = std::move(names);
  return *this;
}

Reducer& Reducer::add_plugin(std::string path) {
  settings_->plugins.push_back(std::move(path));
  return *this;
}

Reducer& Reducer::set_stock_passes(bool use) {
  settings_->stock_passes = use;
  return *this;
}

Reducer& Reducer::set_jobs(unsigned jobs) {
  settings_->search.jobs = jobs;
  return *this;
}

Reducer& Reducer::set_step_limit(size_t calls) {
  settings_->search.step_limit = calls;
  return *this;
}

Reducer& Reducer::set_time_limit(std::chrono::duration<double> limit) {
  settings_->search.max_time = limit;
  return *this;
}

Reducer& Reducer::on_progress(std::function<void(const Progress&)> listener) {
  settings_->search.on_progress = [listener = std::move(listener)](const reduce::Progress& now) {
    if (listener) listener({now.instructions, now.calls, now.seconds, now.finder});
  };
  return *this;
}

Reducer& Reducer::on_improvement(std::function<void(std::span<const uint32_t>)> listener) {
  settings_->on_improvement = std::move(listener);
  return *this;
}

Reduction Reducer::run(std::span<const uint32_t> words, const Test& test, std::stop_token cancel) const {
  const auto state = std::make_shared<Reduction::State>();
  state->words.assign(words.begin(), words.end());
  Result<reduce::Options> options = test ? settings_->search_options() : Error{"the test is empty"};
  if (!options) {
    state->error = options.error().message;
    return Reduction(state);
  }
  options->stop = std::move(cancel);
  options->on_improvement = [&](const ir::Case& best) {
    state->words = best.words();
    if (settings_->on_improvement) settings_->on_improvement(best.words());
    return Status();
  };

  CatchingTest catching(test);
  const Result<Reduction::Ending> ending = check_and_reduce(words, catching, settings_->task_with(*std::move(options)));
  catching.rethrow();
  state->test_calls = catching.calls();
  if (ending) {
    state->ending = *ending;
  } else {
    state->error = ending.error().message;
  }
  return Reduction(state);
}

}  // namespace spvshrink
