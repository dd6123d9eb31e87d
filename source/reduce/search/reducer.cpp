#include "reduce/search/reducer.h"

#include <algorithm>
#include <array>
#include <queue>
#include <unordered_map>
#include <unordered_set>

#include "reduce/case_editor.h"
#include "reduce/search/judge.h"
#include "reduce/search/search.h"
#include "support/deadline.h"
#include "support/stopwatch.h"

namespace spvshrink::reduce {
namespace {

// A state of the search, with the states that follow from each verdict as far as they have been worked out.
struct Outlook {
  explicit Outlook(Search state) : search(std::move(state)) {}

  Outlook& after(Verdict verdict) {
    std::unique_ptr<Outlook>& child = next[static_cast<size_t>(verdict)];
    if (!child) {
      child = std::make_unique<Outlook>(search);
      child->search.advance(verdict);
    }
    return *child;
  }

  uint64_t question() const { return question_of(*search.proposal().candidate, search.proposal().needs_test); }

  Search search;
  std::array<std::unique_ptr<Outlook>, 3> next;
};

// What the turns of all stages share.
struct Progression {
  // Tells of the result, unless it is no better than what a detour has to beat.
  Status announce(const Options& options) {
    if (to_beat && !reduction.result.is_smaller_than(*to_beat)) return {};
    to_beat.reset();
    Statistics& statistics = reduction.statistics;
    statistics.history.push_back({stopwatch.seconds(), statistics.calls, reduction.result.instruction_count()});
    return options.on_improvement ? options.on_improvement(reduction.result) : Status();
  }

  Reduction reduction;
  Deadline deadline;
  Stopwatch stopwatch;
  std::optional<ir::Case> to_beat;  // During a detour of the state: the case before it.
};

// A turn is one search on one shader stage, while the rest of the case stays as it is. It feeds the search its verdicts
// in order, and keeps spare jobs busy with what it is likeliest to ask next.
class Turn {
 public:
  Turn(Progression& whole, size_t stage, std::shared_ptr<const Snapshot> input, const Test& test,
       const Options& options)
      : whole_(whole),
        options_(options),
        stopwatch_(whole.stopwatch),
        deadline_(whole.deadline),
        result_(whole.reduction.result),
        statistics_(whole.reduction.statistics),
        start_(result_),
        stage_(stage),
        other_instructions_(start_.instruction_count() - input->size().instructions),
        workshop_(input->context(), options, deadline_.token(),
                  start_.is_module() ? std::vector<ir::Id>() : start_.state->linked_variables(start_, stage)),
        best_(std::move(input)),
        tests_started_(statistics_.calls + statistics_.speculative_calls),
        judge_(start_, stage, test, options, deadline_.token()) {
    const uint64_t input_question = question_of(*best_, true);
    known_[input_question] = {{input_question, Verdict::Passed}, true};
    root_ = std::make_unique<Outlook>(Search(best_, workshop_));
  }

  bool shrank() const { return result_.is_smaller_than(start_); }

  Result<Ending> run() {
    while (!deadline_.token().stop_requested() && !root_->search.done()) {
      if (const Status sound = check_finders(); !sound) return sound.error();
      const auto known = known_.find(root_->question());
      const bool is_repeat = known != known_.end() && known->second.committed;
      if (!is_repeat && options_.step_limit && statistics_.calls >= *options_.step_limit)
        return finish(Ending::StepLimit);
      if (known == known_.end()) {
        report_progress();
        start_likeliest();
        if (judge_.busy() && !known_.contains(root_->question())) record(judge_.wait());
        if (judge_.busy()) cancel_stale();
      } else if (const Status committed = commit(known->second); !committed) {
        return committed.error();
      }
    }
    if (const Status sound = check_finders(); !sound) return sound.error();
    if (!deadline_.token().stop_requested()) return finish(Ending::Minimal);
    return finish(options_.stop.stop_requested() ? Ending::Stopped : Ending::TimeLimit);
  }

 private:
  struct Known {
    Judgement judgement;
    bool committed = false;
  };

  Status check_finders() const { return options_.check_finders ? options_.check_finders() : Status(); }

  void report_progress() const {
    if (!options_.on_progress) return;
    options_.on_progress({other_instructions_ + best_->size().instructions, statistics_.calls, stopwatch_.seconds(),
                          options_.finders[root_->search.proposal().finder].name});
  }

  void record(Judgement judgement) {
    statistics_.validations += judgement.validated ? 1 : 0;
    statistics_.validator_seconds += judgement.validator_seconds;
    statistics_.test_seconds += judgement.test_seconds;
    tests_started_ += judgement.tested ? 1 : 0;
    const uint64_t question = judgement.question;
    if (!judgement.cancelled) known_[question] = {std::move(judgement)};
  }

  bool is_screened(const Snapshot& candidate) const {
    const auto known = known_.find(question_of(candidate, false));
    return known != known_.end() && known->second.judgement.verdict == Verdict::Passed;
  }

  // Walks the tree of outlooks, likeliest first, and starts the candidates whose verdicts are open.
  void start_likeliest() {
    struct Step {
      double chance;
      Outlook* from;
      std::optional<Verdict> verdict;
      bool operator<(const Step& other) const { return chance < other.chance; }
    };
    std::priority_queue<Step> steps;
    steps.push({1, root_.get(), std::nullopt});
    // Known verdicts cost no job, but each outlook holds a module.
    size_t outlooks_left = std::max<size_t>(options_.jobs, kLookaheadInstructions / (best_->size().instructions + 500));
    size_t calls_left = options_.step_limit ? *options_.step_limit - statistics_.calls : SIZE_MAX;
    for (; judge_.has_room() && !steps.empty() && outlooks_left > 0 && calls_left > 0; --outlooks_left) {
      const Step step = steps.top();
      steps.pop();
      Outlook& outlook = step.verdict ? step.from->after(*step.verdict) : *step.from;
      if (outlook.search.done()) continue;
      const Proposal& proposal = outlook.search.proposal();
      const uint64_t question = outlook.question();
      if (!known_.contains(question) && !judge_.is_judging(question))
        if (std::optional<Judgement> settled = judge_.start(proposal, is_screened(*proposal.candidate)))
          record(*std::move(settled));
      if (const auto known = known_.find(question); known != known_.end()) {
        if (options_.jobs <= 1) return;
        steps.push({step.chance, &outlook, known->second.judgement.verdict});
        continue;
      }
      calls_left -= proposal.needs_test ? 1 : 0;
      const double chance =
          proposal.needs_test ? std::clamp(outlook.search.odds(), kLeastOdds, 1 - kLeastOdds) : kScreenedOdds;
      steps.push({step.chance * chance, &outlook, Verdict::Passed});
      steps.push({step.chance * (1 - chance), &outlook, proposal.needs_test ? Verdict::Failed : Verdict::Refused});
    }
  }

  // Prunes the outlooks that known verdicts have ruled out, and cancels the tests that only they wanted.
  void cancel_stale() {
    std::unordered_set<uint64_t> wanted;
    for (std::vector<Outlook*> work{root_.get()}; !work.empty();) {
      Outlook& outlook = *work.back();
      work.pop_back();
      if (outlook.search.done()) continue;
      wanted.insert(outlook.question());
      const auto known = known_.find(outlook.question());
      for (size_t verdict = 0; verdict < outlook.next.size(); ++verdict) {
        if (known != known_.end() && verdict != static_cast<size_t>(known->second.judgement.verdict))
          outlook.next[verdict] = nullptr;
        if (outlook.next[verdict]) work.push_back(outlook.next[verdict].get());
      }
    }
    judge_.cancel_unless([&](uint64_t question) { return wanted.contains(question); });
  }

  Status count(const Judgement& judgement) {
    const Finder& finder = options_.finders[root_->search.proposal().finder];
    FinderStatistics& figures = statistics_.finders[root_->search.proposal().finder];
    if (judgement.error) return *judgement.error;
    if (judgement.tested) {
      ++statistics_.calls;
      ++figures.calls;
      figures.successes += judgement.verdict == Verdict::Passed ? 1 : 0;
    } else if (judgement.validated && !judgement.complaint.empty() && !finder.asks_validator) {
      ++figures.invalid;
      if (options_.on_invalid)
        if (Status excused = options_.on_invalid(finder.name, judgement.complaint); !excused) return excused;
      if (options_.fail_on_validation_error)
        return Error{"the finder " + finder.name + " made an invalid module: " + judgement.complaint};
    }
    return {};
  }

  Status commit(Known& known) {
    if (!known.committed)
      if (Status counted = count(known.judgement); !counted) return counted;
    known.committed = true;
    const Verdict verdict = known.judgement.verdict;
    // Saved before the search moves on, which takes a while on a large module.
    if (verdict == Verdict::Passed && root_->search.would_improve())
      if (Status saved = improve(root_->search.proposal()); !saved) return saved;
    if (std::unique_ptr<Outlook> child = std::move(root_->next[static_cast<size_t>(verdict)])) {
      root_ = std::move(child);
    } else {
      root_->next = {};
      root_->search.advance(verdict);
    }
    return {};
  }

  Status improve(const Proposal& better) {
    size_t removed = best_->size().instructions - better.candidate->size().instructions;
    best_ = better.candidate;
    // After a detour, the edits have removed more than the best module has lost.
    for (const Proposal::Credit& credit : better.earlier_edits) {
      const size_t share = std::min(credit.instructions, removed);
      statistics_.finders[credit.finder].instructions_removed += share;
      removed -= share;
    }
    statistics_.finders[better.finder].instructions_removed += removed;
    ir::Case improved = start_.with_stage(stage_, best_->words());
    // A stage that was only put in order is not worth the text that its file had for it.
    if (!improved.is_module() && !improved.is_smaller_than(start_)) return {};
    result_ = std::move(improved);
    return whole_.announce(options_);
  }

  Ending finish(Ending ending) {
    judge_.cancel_unless([](uint64_t) { return false; });
    while (judge_.busy()) record(judge_.wait());
    statistics_.speculative_calls = tests_started_ - statistics_.calls;
    return ending;
  }

  static constexpr size_t kLookaheadInstructions = 200000;
  static constexpr double kLeastOdds = 0.03;
  static constexpr double kScreenedOdds = 0.7;  // That a candidate which needs no test is not refused.

  Progression& whole_;
  const Options& options_;
  const Stopwatch& stopwatch_;
  const Deadline& deadline_;
  ir::Case& result_;
  Statistics& statistics_;
  const ir::Case start_;
  size_t stage_;
  size_t other_instructions_;
  Workshop workshop_;
  std::shared_ptr<const Snapshot> best_;
  std::unique_ptr<Outlook> root_;
  std::unordered_map<uint64_t, Known> known_;
  size_t tests_started_;
  Judge judge_;
};

// The largest goes first, since it slows every test the most.
std::vector<size_t> order_of_turns(const ir::Case& input) {
  std::vector<size_t> order;
  for (size_t stage = 0; stage < input.stages.size(); ++stage)
    if (!input.stages[stage].is_fixed) order.push_back(stage);
  std::ranges::stable_sort(order, std::greater(), [&](size_t stage) { return input.stages[stage].words.size(); });
  return order;
}

// Gives the stages and the edits of the state their turns.
class Rounds {
 public:
  Rounds(Progression& whole, const Test& test, const Options& options)
      : whole_(whole), best_(whole.reduction.result), test_(test), options_(options), order_(order_of_turns(best_)) {}

  Status run() {
    Status status = settle();
    while (status && goes_on()) {
      std::optional<std::pair<ir::Case, ir::CaseEdit>> detour = editor_.next_detour();
      if (!detour) break;
      status = take_detour(std::move(detour->first), detour->second);
    }
    return status;
  }

  std::vector<std::string> needed() const { return editor_.needed(); }

 private:
  using Answer = CaseEditor::Answer;

  bool goes_on() const { return whole_.reduction.ending == Ending::Minimal; }

  // A stage that has had its turn is as small as it gets until something else changes.
  Status settle() {
    for (size_t turns = 0, settled = 0; goes_on(); ++turns) {
      const bool is_stuck = settled >= order_.size();
      const Result<bool> edited = editor_.run(is_stuck);
      if (!edited) return edited.error();
      if (is_stuck && !*edited) break;
      if (*edited) settled = 0;
      if (order_.empty() || !goes_on()) continue;
      const Result<bool> shrank = take_turn(order_[turns % order_.size()]);
      if (!shrank) return shrank.error();
      settled = *shrank ? 1 : settled + 1;
    }
    return {};
  }

  Result<bool> take_turn(size_t stage) {
    if (best_.stages[stage].is_removed()) return false;
    Result<ir::Module> module = ir::parse(best_.stages[stage].words);
    if (!module) return module.error();
    auto snapshot = std::make_shared<const Snapshot>(*std::move(module));
    const ir::Id target = options_.target_function;
    if (target != ir::Id::None && !snapshot->context().function_named(target).valid())
      return Error{"the module has no function with id " + std::to_string(ir::raw(target))};
    Turn turn(whole_, stage, std::move(snapshot), test_, options_);
    const Result<Ending> ending = turn.run();
    if (!ending) return ending.error();
    whole_.reduction.ending = *ending;
    return turn.shrank();
  }

  Status take_detour(ir::Case candidate, const ir::CaseEdit& edit) {
    const CaseEditor::Memory before = editor_.memory();
    whole_.to_beat = best_;
    // It has to win by its stages alone.
    whole_.to_beat->edits_made = SIZE_MAX;
    const size_t edits_made = best_.edits_made;
    const ir::CaseEdit* const edits[] = {&edit};
    const Result<Answer> answer = offer(std::move(candidate), edits);
    Status status = !answer ? answer.error() : *answer == Answer::Kept ? settle() : Status();
    if (!whole_.to_beat) return status;
    best_ = *std::exchange(whole_.to_beat, std::nullopt);
    best_.edits_made = edits_made;
    editor_.restore(before);
    return status;
  }

  bool stages_are_acceptable(const ir::Case& candidate) {
    for (size_t stage = 0; stage < candidate.stages.size(); ++stage) {
      const ir::Words& words = candidate.stages[stage].words;
      if (words.empty() || words == best_.stages[stage].words) continue;
      Result<ir::Module> module = ir::parse(words);
      if (!module || (options_.admit && !options_.admit(ir::Context(*std::move(module)), stage))) return false;
      if (!options_.validation) continue;
      ++whole_.reduction.statistics.validations;
      if (!ir::validate(words, *options_.validation, whole_.deadline.token())) return false;
    }
    return true;
  }

  void end_at_limits() {
    Ending& ending = whole_.reduction.ending;
    if (options_.step_limit && whole_.reduction.statistics.calls >= *options_.step_limit) ending = Ending::StepLimit;
    if (whole_.deadline.token().stop_requested())
      ending = options_.stop.stop_requested() ? Ending::Stopped : Ending::TimeLimit;
  }

  FinderStatistics& row_of(std::string_view finder) {
    std::vector<FinderStatistics>& rows = whole_.reduction.statistics.finders;
    const auto row = std::ranges::find(rows, finder, &FinderStatistics::name);
    return row != rows.end() ? *row : rows.emplace_back(FinderStatistics{std::string(finder)});
  }

  // A batch counts for the finder of its first edit.
  Result<Answer> offer(ir::Case candidate, std::span<const ir::CaseEdit* const> edits) {
    Statistics& statistics = whole_.reduction.statistics;
    const bool is_acceptable = stages_are_acceptable(candidate);
    end_at_limits();
    if (!goes_on()) return Answer::Ended;
    if (!is_acceptable) return Answer::Invalid;
    FinderStatistics& row = row_of(edits.front()->finder);
    const size_t before = best_.instruction_count();
    if (options_.on_progress) options_.on_progress({before, statistics.calls, whole_.stopwatch.seconds(), row.name});
    const Stopwatch stopwatch;
    const Result<bool> passed = test_({candidate, 0, whole_.deadline.token()});
    statistics.test_seconds += stopwatch.seconds();
    if (whole_.deadline.token().stop_requested()) {
      end_at_limits();
      return Answer::Ended;
    }
    if (!passed) return passed.error();
    ++statistics.calls;
    ++row.calls;
    if (!*passed) return Answer::Failed;
    ++row.successes;
    row.instructions_removed += before - std::min(before, candidate.instruction_count());
    best_ = std::move(candidate);
    const Status announced = whole_.announce(options_);
    return announced ? Result<Answer>(Answer::Kept) : announced.error();
  }

  Progression& whole_;
  ir::Case& best_;
  const Test& test_;
  const Options& options_;
  std::vector<size_t> order_;
  CaseEditor editor_{best_, options_.case_finders, options_.keep_interface, std::bind_front(&Rounds::offer, this)};
};

}  // namespace

Result<Reduction> reduce(ir::Case input, const Test& test, const Options& options) {
  Progression whole{{std::move(input)}, {options.stop, options.max_time}};
  Reduction& reduction = whole.reduction;
  for (const Finder& finder : options.finders) reduction.statistics.finders.push_back({finder.name});
  reduction.statistics.history.push_back({0, 0, reduction.result.instruction_count()});
  Rounds rounds(whole, test, options);
  if (const Status ran = rounds.run(); !ran) return ran.error();
  reduction.needed = rounds.needed();
  reduction.statistics.seconds = whole.stopwatch.seconds();
  return std::move(reduction);
}

}  // namespace spvshrink::reduce
