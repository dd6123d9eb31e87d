#include "reduce/search/judge.h"

#include <algorithm>

namespace spvshrink::reduce {
namespace {

template <typename Work>
auto timed(double& seconds, Work work) {
  const auto start = std::chrono::steady_clock::now();
  auto result = work();
  seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace

Judge::Judge(const Test& test, const Options& options, std::stop_token stop)
    : test_(test), options_(options), stop_(std::move(stop)), slots_(std::max(1U, options.jobs)) {}

bool Judge::is_judging(uint64_t hash) const {
  return std::any_of(slots_.begin(), slots_.end(),
                     [&](const Slot& slot) { return slot.candidate && slot.candidate->hash() == hash; });
}

Judgement Judge::screen(const Snapshot& candidate, const std::stop_token& cancel) const {
  Judgement judgement{candidate.hash()};
  judgement.validated = options_.validation.has_value();
  // Even without the validator, a result must be one that we can read again.
  const ir::Validation acceptable = timed(judgement.validator_seconds, [&]() -> ir::Validation {
    if (options_.validation) return ir::validate(candidate.words(), *options_.validation, cancel);
    const Result<ir::Module> parsed = ir::parse(candidate.words());
    return parsed ? ir::Validation() : parsed.error();
  });
  if (!judgement.validated) judgement.validator_seconds = 0;
  if (!acceptable) {
    judgement.verdict = Verdict::Invalid;
    if (acceptable.decided) judgement.complaint = acceptable.error().message;
    judgement.cancelled = cancel.stop_requested();
  }
  return judgement;
}

Judgement Judge::judge(const Snapshot& candidate, const std::optional<Judgement>& screened, unsigned worker,
                       const std::stop_token& cancel) const {
  Judgement judgement = screened ? *screened : screen(candidate, cancel);
  if (judgement.verdict == Verdict::Invalid) return judgement;
  if (!cancel.stop_requested()) {
    judgement.tested = true;
    const Result<bool> passed = timed(judgement.test_seconds, [&] {
      return test_({candidate.words(), worker, cancel});
    });
    if (!passed) judgement.error = passed.error();
    if (passed && *passed) judgement.verdict = Verdict::Interesting;
  }
  judgement.cancelled = cancel.stop_requested();
  return judgement;
}

std::optional<Judgement> Judge::start(std::shared_ptr<const Snapshot> candidate) {
  constexpr size_t kQuickToValidate = 1000;
  std::optional<Judgement> screened;
  if (candidate->size().instructions < kQuickToValidate) screened = screen(*candidate, stop_);
  if (screened && screened->verdict == Verdict::Invalid) return screened;

  const auto slot = std::find_if(slots_.begin(), slots_.end(), [](const Slot& known) { return !known.candidate; });
  const auto worker = static_cast<unsigned>(slot - slots_.begin());
  slot->candidate = std::move(candidate);
  ++running_;
  if (slots_.size() == 1) {
    finished_.emplace_back(worker, judge(*slot->candidate, screened, worker, stop_));
    return std::nullopt;
  }
  slot->thread = std::jthread([this, worker, screened, snapshot = slot->candidate.get()](const std::stop_token& stale) {
    std::stop_source cancel;
    const auto forward = [&] { cancel.request_stop(); };
    const std::stop_callback when_stale(stale, forward);
    const std::stop_callback when_stopped(stop_, forward);
    Judgement judgement = judge(*snapshot, screened, worker, cancel.get_token());
    const std::lock_guard lock(mutex_);
    finished_.emplace_back(worker, std::move(judgement));
    finished_signal_.notify_one();
  });
  return std::nullopt;
}

void Judge::cancel_unless(const std::function<bool(uint64_t)>& wanted) {
  for (Slot& slot : slots_)
    if (slot.candidate && !wanted(slot.candidate->hash())) slot.thread.request_stop();
}

Judgement Judge::wait() {
  std::unique_lock lock(mutex_);
  finished_signal_.wait(lock, [&] { return !finished_.empty(); });
  auto [worker, judgement] = std::move(finished_.front());
  finished_.pop_front();
  lock.unlock();
  slots_[worker].thread = {};
  slots_[worker].candidate = nullptr;
  --running_;
  return judgement;
}

}  // namespace spvshrink::reduce
