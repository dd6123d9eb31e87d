#pragma once

#include <map>
#include <unordered_map>
#include <unordered_set>

#include "reduce/search/agenda.h"
#include "reduce/search/candidate.h"
#include "reduce/search/reducer.h"
#include "reduce/search/snapshot.h"

namespace spvshrink::reduce {

enum class Verdict : uint8_t { Interesting, Boring, Invalid };

// Decides what to try next. It is a value that depends on nothing but the verdicts that it was given, so a copy can be
// told either verdict ahead of time, and the result is the same however many tests run at once.
class Search {
 public:
  // The options and the scope must outlive every copy. Once `stop` is requested the search may end early.
  Search(std::shared_ptr<const Snapshot> input, const Options& options, const Scope& scope, std::stop_token stop);

  bool done() const { return !attempt_.candidate; }
  const std::shared_ptr<const Snapshot>& candidate() const { return attempt_.candidate; }
  size_t finder() const { return attempt_.finder; }
  // How likely the candidate is to pass.
  double chance() const;
  // Whether the candidate, if it passes, is the best module so far.
  bool would_improve() const { return attempt_.stage == Stage::Polish || candidate()->size() < best()->size(); }

  // Takes the verdict on the candidate and works out the next one.
  void advance(Verdict verdict);

 private:
  // In the order of preference: a later stage runs only while the earlier ones have nothing to try.
  enum class Stage : uint8_t {
    Batches,    // Opportunities that have not failed yet, many at once.
    Declined,   // Those that failed without a test on an earlier module, one by one.
    Detours,    // Moves that may grow the module.
    LastSweep,  // Every opportunity that has not failed on this very module, one by one.
    Polish,
  };

  struct Attempt {
    Stage stage = Stage::Batches;
    size_t finder = 0;
    Batch batch;
    Sweep sweep = Sweep::Full;
    std::shared_ptr<const Snapshot> candidate;
  };

  struct Failure {
    uint64_t module = 0;  // The hash of the module that it failed on, or 0 if the failure was only inferred.
    uint64_t swept = 0;   // The same for the last sweep, which takes nothing on trust.
    bool tested = true;
  };

  struct Single {
    size_t finder;
    uint64_t key;
  };

  // Everything that a detour which did not pay is rolled back to.
  struct Position {
    std::shared_ptr<const Snapshot> module;
    std::vector<Agenda> agendas;
    std::vector<Size> planned_at;
    std::vector<std::vector<uint64_t>> sliced;  // What each slice finder has dropped since it planned.
    std::unordered_map<uint64_t, Failure> failures;
    std::unordered_set<uint32_t> essential;  // Serials of instructions whose removal failed.
    std::vector<Single> declined_queue;
    std::vector<Single> sweep_queue;
  };

  const Finder& finder_at(size_t number) const { return options_->finders[number]; }
  const std::shared_ptr<const Snapshot>& best() const;
  bool shrinks(const Finder& finder) const;
  const Offers& offers(size_t finder) const;
  uint64_t failure_key(size_t finder, uint64_t key) const;
  const Failure* failure_of(size_t finder, uint64_t key) const;
  bool is_due(Stage stage, size_t finder, uint64_t key) const;

  void find_next();
  bool choose();
  bool choose_batch();
  double score(size_t finder) const;
  double expected_gain(size_t finder, double gain) const;
  std::pair<size_t, double> best_finder() const;
  void plan_finders();
  void plan(size_t finder);
  bool choose_single(Stage stage, std::vector<Single>& queue, bool may_refill);
  bool choose_once(Stage stage, Role role);
  void begin_detour();
  void end_detour();

  bool build();
  bool loses_essential(const Snapshot& candidate) const;
  void succeed();
  void note_batch_passed();
  void skip_idle_batch();
  void fail(bool tested);
  bool retry_without_sweep();
  void note_obstacle(uint64_t key, Failure failure);

  const Options* options_;
  const Scope* scope_;
  std::stop_token stop_;
  Position here_;
  std::shared_ptr<const Position> before_detour_;
  std::map<std::pair<size_t, uint64_t>, size_t> tried_at_size_;  // Of detours and polish.
  bool polishing_ = false;
  Attempt attempt_;
};

}  // namespace spvshrink::reduce
