#include "reduce/search/search.h"

#include <algorithm>
#include <cassert>

#include "support/hash.h"

namespace spvshrink::reduce {
namespace {

// Below this many instructions, asking every finder after every success costs less than one test.
constexpr size_t kSmallModule = 500;
// A detour costs a whole reduction, so only a finder's most promising ones are taken.
constexpr size_t kDetoursPerFinder = 6;

}  // namespace

Search::Search(std::shared_ptr<const Snapshot> input, const Options& options, const Scope& scope, std::stop_token stop)
    : options_(&options), scope_(&scope), stop_(std::move(stop)) {
  Size never_planned = input->size();
  never_planned.instructions = SIZE_MAX / 16;
  here_.module = std::move(input);
  for (const Finder& finder : options.finders) here_.agendas.emplace_back(finder.promise);
  here_.planned_at.resize(options.finders.size(), never_planned);
  here_.sliced.resize(options.finders.size());
  find_next();
}

bool Search::shrinks(const Finder& finder) const {
  return finder.role == Role::Shrink || finder.role == Role::Slice ||
         (finder.role == Role::Break && !options_->validation);
}

double Search::chance() const {
  constexpr double kOnceFailed = 0.05;
  return attempt_.stage == Stage::LastSweep ? kOnceFailed
                                            : std::clamp(here_.agendas[finder()].chance(attempt_.batch), 0.05, 0.95);
}

const std::shared_ptr<const Snapshot>& Search::best() const {
  return before_detour_ && !(here_.module->size() < before_detour_->module->size()) ? before_detour_->module
                                                                                    : here_.module;
}

const Offers& Search::offers(size_t finder) const { return here_.module->offers(options_->finders, finder, *scope_); }

uint64_t Search::failure_key(size_t finder, uint64_t key) const { return hash_combine(key, finder); }

const Search::Failure* Search::failure_of(size_t finder, uint64_t key) const {
  const auto found = here_.failures.find(failure_key(finder, key));
  return found == here_.failures.end() ? nullptr : &found->second;
}

bool Search::is_due(Stage stage, size_t finder, uint64_t key) const {
  const Failure* failure = failure_of(finder, key);
  const bool is_essential = finder_at(finder).only_removes && here_.essential.contains(subject_of(key));
  if (stage == Stage::LastSweep) return failure == nullptr || failure->swept != here_.module->hash();
  if (is_essential) return false;
  if (stage == Stage::Batches) return failure == nullptr;
  return failure != nullptr && !failure->tested && failure->module != here_.module->hash();
}

void Search::advance(Verdict verdict) {
  if (verdict == Verdict::Interesting) {
    succeed();
  } else {
    if (verdict == Verdict::Boring) here_.agendas[finder()].learn(attempt_.batch, 0);
    if (retry_without_sweep()) return;
    fail(verdict == Verdict::Boring);
  }
  find_next();
}

void Search::find_next() {
  while (!stop_.stop_requested() && choose()) {
    if (build() || retry_without_sweep()) return;
    if (attempt_.stage == Stage::Batches && attempt_.candidate->hash() == here_.module->hash()) {
      skip_idle_batch();
    } else {
      fail(false);
    }
  }
  attempt_ = {};
}

// The bug may be in something that the edit only leaves unused. If the edit passes alone, the finder of unused
// instructions goes on to bisect what the sweep took.
bool Search::retry_without_sweep() {
  if (attempt_.stage != Stage::LastSweep || attempt_.sweep != Sweep::Full || finder_at(finder()).role == Role::Slice)
    return false;
  attempt_.sweep = Sweep::OnlyNew;
  return build();
}

bool Search::choose() {
  if (polishing_) return choose_once(Stage::Polish, Role::Polish);
  // In the middle of the last sweep, its queue comes round to the declined ones anyway.
  if (choose_batch() || choose_single(Stage::Declined, here_.declined_queue, here_.sweep_queue.empty())) return true;
  if (before_detour_) end_detour();
  return choose_once(Stage::Detours, Role::Detour) || choose_single(Stage::LastSweep, here_.sweep_queue, true) ||
         choose_once(Stage::Polish, Role::Polish);
}

// The instructions that the finder's largest batch is expected to remove.
double Search::expected_gain(size_t finder, double gain) const {
  if (finder_at(finder).role != Role::Slice) return gain;
  // A slice's units stand for all that they need, and so for the whole module together.
  const double units = std::max(gain, here_.agendas[finder].total_gain()) + static_cast<double>(here_.essential.size());
  return gain / units * static_cast<double>(here_.module->size().instructions);
}

double Search::score(size_t finder) const {
  const Agenda& agenda = here_.agendas[finder];
  return agenda.empty() ? 0 : agenda.yield() * expected_gain(finder, agenda.largest_gain());
}

std::pair<size_t, double> Search::best_finder() const {
  std::pair<size_t, double> best{0, 0};
  for (size_t finder = 0; finder < here_.agendas.size(); ++finder)
    if (const double value = score(finder); value > best.second) best = {finder, value};
  return best;
}

void Search::plan(size_t finder) {
  if (!here_.agendas[finder].empty() || here_.planned_at[finder] == here_.module->size()) return;
  here_.planned_at[finder] = here_.module->size();
  here_.sliced[finder].clear();
  std::vector<const Opportunity*> due;
  for (const Opportunity& opportunity : offers(finder).all())
    if (is_due(Stage::Batches, finder, opportunity.key)) due.push_back(&opportunity);
  // An empty slice is an empty shader.
  here_.agendas[finder].plan(std::move(due), finder_at(finder).role == Role::Slice && here_.essential.empty());
}

// Asking a finder takes time in proportion to the module, so on a large one it is put off while others have work.
void Search::plan_finders() {
  const size_t size = here_.module->size().instructions;
  const auto plan_where = [&](auto wanted) {
    for (size_t finder = 0; finder < here_.agendas.size(); ++finder)
      if (shrinks(finder_at(finder)) && wanted(finder)) plan(finder);
  };
  const auto is_stale = [&](size_t finder) {
    return size < kSmallModule || size * 10 <= here_.planned_at[finder].instructions * 9;
  };
  plan_where([&](size_t finder) { return finder_at(finder).role == Role::Slice && is_stale(finder); });
  if (best_finder().second * 16 >= static_cast<double>(size)) return;
  plan_where(is_stale);
  if (best_finder().second == 0) plan_where([](size_t) { return true; });
}

bool Search::choose_batch() {
  for (plan_finders(); best_finder().second > 0; plan_finders()) {
    const size_t finder = best_finder().first;
    Agenda& agenda = here_.agendas[finder];
    const Batch planned = agenda.take_largest();
    std::vector<const Opportunity*> still_there;
    for (const Batch::Entry& entry : planned.entries)
      if (const Opportunity* found = offers(finder).find(entry.key); found && is_due(Stage::Batches, finder, entry.key))
        still_there.push_back(found);
    if (still_there.empty()) continue;
    Batch batch = make_batch(still_there);
    batch.pair = still_there.size() == planned.entries.size() ? planned.pair : 0;
    batch.twin_failed = planned.twin_failed;
    if (batch.gain * 2 < planned.gain) {
      agenda.add(std::move(batch));
      continue;
    }
    attempt_ = {Stage::Batches, finder, std::move(batch)};
    return true;
  }
  return false;
}

// A queue outlasts successes, so after one the sweep goes on where it was and only then starts over.
bool Search::choose_single(Stage stage, std::vector<Single>& queue, bool may_refill) {
  for (bool refilled = !may_refill;; refilled = true) {
    while (!queue.empty()) {
      const Single single = queue.back();
      queue.pop_back();
      const Opportunity* found = offers(single.finder).find(single.key);
      if (found == nullptr || !is_due(stage, single.finder, single.key)) continue;
      attempt_ = {stage, single.finder, make_batch({&found, 1})};
      return true;
    }
    if (refilled) return false;
    for (size_t finder = here_.agendas.size(); finder-- > 0;) {
      if (!shrinks(finder_at(finder))) continue;
      for (const Opportunity& opportunity : offers(finder).all())
        if (is_due(stage, finder, opportunity.key)) queue.push_back({finder, opportunity.key});
    }
  }
}

// An opportunity comes up again only when the module has shrunk by a quarter since.
bool Search::choose_once(Stage stage, Role role) {
  const size_t size = best()->size().instructions;
  for (size_t finder = 0; finder < here_.agendas.size(); ++finder) {
    if (finder_at(finder).role != role) continue;
    const Opportunities& all = offers(finder).all();
    std::vector<const Opportunity*> chosen;
    for (const Opportunity& opportunity : all) chosen.push_back(&opportunity);
    std::stable_sort(chosen.begin(), chosen.end(), [](const auto* a, const auto* b) { return a->gain > b->gain; });
    if (role == Role::Detour) chosen.resize(std::min(chosen.size(), kDetoursPerFinder));
    for (const Opportunity* opportunity : chosen) {
      const auto [tried, is_new] = tried_at_size_.try_emplace({finder, opportunity->key}, size);
      if (!is_new && size * 4 >= tried->second * 3) continue;
      tried->second = size;
      attempt_ = {stage, finder, make_batch({&opportunity, 1})};
      return true;
    }
  }
  return false;
}

// A detour is taken so that something else can go, so what could not be removed gets another chance.
void Search::begin_detour() {
  assert(before_detour_ == nullptr && "a detour within a detour would lose the best module");
  before_detour_ = std::make_shared<const Position>(here_);
  if (here_.module->size().instructions >= kSmallModule) return;
  here_.essential.clear();
  for (size_t finder = 0; finder < here_.agendas.size(); ++finder) {
    if (!finder_at(finder).only_removes) continue;
    for (const Opportunity& opportunity : offers(finder).all())
      here_.failures.erase(failure_key(finder, opportunity.key));
  }
}

void Search::end_detour() {
  assert(before_detour_ != nullptr);
  if (best() == before_detour_->module) here_ = *before_detour_;
  before_detour_ = nullptr;
}

bool Search::loses_essential(const Snapshot& candidate) const {
  return std::any_of(here_.essential.begin(), here_.essential.end(),
                     [&](uint32_t serial) { return here_.module->contains(serial) && !candidate.contains(serial); });
}

// Builds the attempt's candidate, and says whether it is worth a test.
bool Search::build() {
  const Finder& source = finder_at(finder());
  const Offers& found = offers(finder());
  Draft draft(here_.module->context(), options_->placeholders, options_->stock_passes, stop_);
  for (const Batch::Entry& entry : attempt_.batch.entries) found.find(entry.key)->apply(draft);
  if (attempt_.stage == Stage::Batches)
    for (const uint64_t key : here_.sliced[finder()])
      if (const Opportunity* earlier = found.find(key)) earlier->apply(draft);

  const bool trusts_memory = attempt_.stage != Stage::LastSweep;
  attempt_.candidate = std::make_shared<const Snapshot>(build_candidate(draft, attempt_.sweep, [&](uint32_t serial) {
    return scope_->is_fixed(serial) || (trusts_memory && here_.essential.contains(serial));
  }));
  const Snapshot& candidate = *attempt_.candidate;
  const Size& size = here_.module->size();
  if (candidate.hash() == here_.module->hash() || (shrinks(source) && !(candidate.size() < size))) return false;
  if (source.role == Role::Polish &&
      (candidate.size().instructions > size.instructions || candidate.size().words > size.words))
    return false;
  if (trusts_memory && source.only_removes && loses_essential(candidate)) return false;
  return scope_->respected_by(candidate.context()) && (!options_->admit || options_->admit(candidate.context()));
}

void Search::succeed() {
  // This is what makes the search end: only detours and polish, which are rationed, may fail to shrink.
  assert(!shrinks(finder_at(finder())) || attempt_.candidate->size() < here_.module->size());
  Agenda& agenda = here_.agendas[finder()];
  const double removed = static_cast<double>(here_.module->size().instructions) -
                         static_cast<double>(attempt_.candidate->size().instructions);
  agenda.learn(attempt_.batch, std::clamp(removed / expected_gain(finder(), attempt_.batch.gain), 0.3, 1.0));
  if (attempt_.stage == Stage::Detours) begin_detour();
  here_.module = attempt_.candidate;
  if (attempt_.stage == Stage::Polish) polishing_ = true;
  if (attempt_.stage == Stage::Batches) note_batch_passed();
}

// Where a batch changes nothing, no part of it will. Units that a slice still needs have been dropped all the same.
void Search::skip_idle_batch() {
  if (finder_at(finder()).role == Role::Slice) {
    note_batch_passed();
    return;
  }
  for (const Batch::Entry& entry : attempt_.batch.entries) note_obstacle(entry.key, {here_.module->hash(), 0, false});
}

void Search::note_batch_passed() {
  if (finder_at(finder()).role == Role::Slice) {
    std::vector<uint64_t>& sliced = here_.sliced[finder()];
    for (const Batch::Entry& entry : attempt_.batch.entries) sliced.push_back(entry.key);
    std::erase_if(sliced, [&](uint64_t key) { return !here_.module->contains(subject_of(key)); });
  }
  for (const uint64_t key : here_.agendas[finder()].passed(attempt_.batch)) note_obstacle(key, {});
}

void Search::fail(bool tested) {
  if (!shrinks(finder_at(finder()))) return;
  const uint64_t module = here_.module->hash();
  const Failure failure{module, attempt_.stage == Stage::LastSweep ? module : 0, tested};
  for (const uint64_t key : here_.agendas[finder()].failed(attempt_.batch)) note_obstacle(key, failure);
}

void Search::note_obstacle(uint64_t key, Failure failure) {
  here_.failures[failure_key(finder(), key)] = failure;
  if (failure.tested && finder_at(finder()).only_removes && variant_of(key) == 0)
    here_.essential.insert(subject_of(key));
}

}  // namespace spvshrink::reduce
