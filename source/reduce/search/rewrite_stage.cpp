#include "reduce/search/rewrite_stage.h"

namespace spvshrink::reduce {
namespace {

// On a larger module a slice gains more, and on a smaller one the beliefs know enough to decide.
constexpr size_t kLargestRewritten = 1000;
constexpr size_t kSmallestRewritten = 60;
// The share of the module that a rewrite must remove to be worth a test.
constexpr double kLeastShareRewritten = 0.2;
// How many times smaller the module must get before a finder has another turn.
constexpr size_t kShrinkageBetweenRewrites = 3;

}  // namespace

std::optional<Proposal> RewriteStage::propose(const Workshop& workshop, Position& position) {
  const Snapshot& module = *position.module();
  const size_t size = module.size().instructions;
  if (size > kLargestRewritten || size < kSmallestRewritten) return std::nullopt;
  for (size_t finder = 0; finder < workshop.finder_count(); ++finder) {
    if (!workshop.shrinks(finder) || !workshop.finder(finder).keeps_meaning) continue;
    const auto [tried, is_new] = tried_at_size_.try_emplace(finder, size);
    if (!is_new && size * kShrinkageBetweenRewrites > tried->second) continue;
    tried->second = size;
    std::shared_ptr<const Snapshot> candidate =
        workshop.build(module, workshop.all_offers(module, finder), Sweep::Full, &position.beliefs());
    if (workshop.is_progress(module, finder, *candidate) &&
        static_cast<double>(size - candidate->size().instructions) >= kLeastShareRewritten * static_cast<double>(size))
      return Proposal{finder, std::move(candidate), nullptr, workshop.finder(finder).promise};
  }
  return std::nullopt;
}

void RewriteStage::learn(const Workshop&, Position& position, const Proposal& proposal, Verdict verdict) {
  if (verdict == Verdict::Passed) position.move_to(proposal.candidate);
}

}  // namespace spvshrink::reduce
