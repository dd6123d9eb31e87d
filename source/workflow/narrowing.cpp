#include "workflow/narrowing.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/deadline.h"
#include "support/text.h"

namespace spvshrink::workflow {
namespace {

// If a failure needs more, it is one of time or memory, and no stage of theirs is to blame.
constexpr size_t kMostNeeded = 16;

class Bisection {
 public:
  Bisection(Task& task, Subject& subject, std::vector<size_t> pipelines)
      : task_(task),
        subject_(subject),
        whole_(*ir::collection_of(task.input.given)),
        best_(std::move(pipelines)),
        deadline_(task.options.stop, time_left(task)) {}

  Status run() {
    split(std::vector(best_));
    return error_ ? Status(*error_) : Status();
  }

  const std::vector<size_t>& best() const { return best_; }
  bool is_cut_short() const { return deadline_.token().stop_requested() || task_.options.step_limit == size_t{0}; }
  bool needs_many() const { return needed_ > kMostNeeded; }
  // Whether the test holds once the entries that no pipeline uses are gone.
  bool holds() {
    if (!holds_) holds_ = keep_if_it_holds(best_);
    return *holds_;
  }

 private:
  bool passes(const ir::Case& candidate) {
    if (error_ || is_cut_short()) return false;
    if (task_.options.step_limit) --*task_.options.step_limit;
    const Result<bool> passed = subject_.test_before_search({candidate, 0, deadline_.token()});
    if (!passed) error_ = passed.error();
    return passed && *passed && !deadline_.token().stop_requested();
  }

  bool keep_if_it_holds(std::vector<size_t> pipelines) {
    const ir::Case candidate = whole_.with_only(pipelines);
    if (!passes(candidate)) return false;
    best_ = std::move(pipelines);
    holds_ = true;
    if (const Status saved = task_.options.on_improvement(candidate); !saved) error_ = saved.error();
    return true;
  }

  bool drop(std::span<const size_t> pipelines) {
    std::vector<size_t> rest;
    std::ranges::set_difference(best_, pipelines, std::back_inserter(rest));
    return keep_if_it_holds(std::move(rest));
  }

  // One of these at least is needed.
  void split(std::span<const size_t> suspects) {
    if (suspects.size() == 1) ++needed_;
    if (suspects.size() <= 1 || error_ || is_cut_short() || needs_many()) return;
    const std::span<const size_t> first = suspects.first(suspects.size() / 2);
    const std::span<const size_t> second = suspects.subspan(first.size());
    if (drop(second)) return split(first);
    if (drop(first)) return split(second);
    if (!holds()) return;
    split(first);
    split(second);
  }

  Task& task_;
  Subject& subject_;
  const ir::Collection& whole_;
  std::vector<size_t> best_;  // In order.
  Deadline deadline_;
  std::optional<bool> holds_;
  size_t needed_ = 0;
  std::optional<Error> error_;
};

// What the subject has to say it says again of the pipelines that are left.
Result<std::optional<Rejection>> confirm_quietly(Task& task, Subject& subject) {
  const Events events = std::exchange(task.events, {});
  Result<std::optional<Rejection>> rejection = subject.confirm({task.input.given, 0, task.options.stop});
  task.start = task.input.given;
  const Status calibrated = rejection && !*rejection ? subject.calibrate() : Status();
  task.events = events;
  if (!calibrated) return calibrated.error();
  return rejection;
}

std::string finding_text(const ir::Collection& whole, const std::vector<size_t>& needed) {
  std::vector<std::string> names;
  names.reserve(needed.size());
  for (const size_t pipeline : needed) names.push_back("the " + whole.name_of(pipeline));
  return fmt::format("Of {}, it takes {}.", counted(whole.size(), "pipeline"), fmt::join(names, " and "));
}

// It means the same, and every module and pipeline has another hash.
ir::Case with_other_hashes(ir::Case whole) {
  constexpr size_t kBoundWord = 3;
  for (ir::Case::Stage& stage : whole.stages) ++stage.words[kBoundWord];
  return whole;
}

// As a file without stages, since the failure is known without the names in theirs.
Result<bool> holds_for_file_of(const ir::Case& whole, Subject& subject, const std::stop_token& stop) {
  const Result<std::string> file = whole.file();
  if (!file) return file.error();
  return subject.test_before_search({ir::case_of_file(*file, whole.extension()), 0, stop});
}

constexpr const char* kNamesHash =
    "the test does not hold once the pipeline is written anew, with other hashes. Does it name a hash?";

// Why the bisection got no further.
std::string obstacle(const Bisection& bisection) {
  if (bisection.needs_many())
    return fmt::format(
        "the test needs more than {} of the {} that are left. If it waits for a hang, `triage` times "
        "each pipeline alone",
        kMostNeeded, counted(bisection.best().size(), "pipeline"));
  if (bisection.is_cut_short())
    return "the search ended with " + counted(bisection.best().size(), "pipeline") + " left";
  return "the test does not hold once the entries that are damaged, or that no pipeline uses, are gone";
}

}  // namespace

Result<Narrowing> narrow(Task& task, Subject& subject) {
  const ir::Case input = task.input.given;
  const ir::Collection& whole = *ir::collection_of(input);
  std::vector<size_t> sound = whole.sound_pipelines(task.events.on_warning, task.options.stop);
  if (task.options.stop.stop_requested()) return Narrowing();
  if (sound.empty()) return Narrowing{Rejection{{Failure::Kind::Invalid, "none of its pipelines can be read"}}};
  Result<std::optional<Rejection>> rejection = confirm_quietly(task, subject);
  if (task.options.stop.stop_requested()) return Narrowing();
  if (!rejection) return rejection.error();
  if (*rejection) return Narrowing{*std::move(rejection)};
  if (const Status saved = task.options.on_improvement(input); !saved) return saved.error();

  Bisection bisection(task, subject, std::move(sound));
  if (const Status bisected = bisection.run(); !bisected) return bisected.error();
  const ir::Case few = whole.with_only(bisection.best());
  const auto give_up = [&](const std::string& why) {
    task.events.on_warning("no stage and no state is shrunk: " + why);
    return Narrowing();
  };
  if (bisection.best().size() > kMostNeeded || task.options.stop.stop_requested()) return give_up(obstacle(bisection));
  Result<ir::Case> loaded = ir::collection_of(few)->load();
  if (!loaded) return give_up(loaded.error().message);
  for (const ir::Case& form : {*loaded, with_other_hashes(*loaded)}) {
    const Result<bool> holds = holds_for_file_of(form, subject, task.options.stop);
    if (!holds) return holds.error();
    if (*holds) continue;
    const bool held_before = !task.options.stop.stop_requested() && bisection.holds();
    return give_up(held_before ? kNamesHash : obstacle(bisection));
  }

  if (whole.size() > 1 && !bisection.is_cut_short()) task.events.on_note(finding_text(whole, bisection.best()));
  task.input = {*std::move(loaded)};
  subject.forget_time_on_input();
  if (Status admitted = admit_what_can_be(task.input, task.options.validation, task.events); !admitted)
    return give_up(admitted.error().message);
  if (task.input.admission) task.options.validation = task.input.admission->rules_for_candidates();
  return Narrowing{.is_loaded = true};
}

}  // namespace spvshrink::workflow
