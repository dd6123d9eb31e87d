#include "reduce/search/detour_stage.h"

#include <algorithm>

namespace spvshrink::reduce {
namespace {

// A detour costs a whole reduction, so only a finder's most promising ones are taken.
Batch best_detours(Batch best) {
  constexpr size_t kDetoursPerFinder = 6;
  std::stable_sort(best.begin(), best.end(), [](const auto* a, const auto* b) { return a->gain > b->gain; });
  best.resize(std::min(best.size(), kDetoursPerFinder));
  return best;
}

bool only_reorders(const Snapshot& module, const Proposal& proposal) {
  return proposal.stake->lost.empty() && is_cosmetic(module, *proposal.candidate);
}

// Whether there is anything new besides what the rest of a module calls for when code goes.
bool adds_something(const Snapshot& module, const Snapshot& candidate) {
  return std::ranges::any_of(candidate.context().module().instructions, [&](const ir::Instruction& instruction) {
    const bool only_ends = instruction.is(ir::Op::OpReturn) || instruction.is(ir::Op::OpFunctionEnd);
    const bool is_note =
        instruction.result == ir::Id::None && ir::section_of(instruction.opcode) != ir::Section::Declarations;
    return !only_ends && !is_note && !module.contains(instruction.serial);
  });
}

}  // namespace

// A detour comes up again only when the module has shrunk since.
bool DetourStage::is_due(uint64_t id, const Snapshot& module) const {
  constexpr double kShareLeft = 0.85;
  const auto tried = tried_.find(id);
  return tried == tried_.end() ||
         static_cast<double>(module.size().instructions) < kShareLeft * static_cast<double>(tried->second.size);
}

void DetourStage::start_over(const Snapshot& module) {
  std::erase_if(tried_, [&](const auto& entry) { return entry.second.module != module.hash(); });
}

std::optional<Proposal> DetourStage::propose(const Workshop& workshop, Position& position) {
  // For passes that only take things away, which the last sweep will ask about anyway.
  constexpr double kLeastChanceOfLoss = 0.3;
  position.end_detour();
  const Snapshot& module = *position.module();
  for (size_t finder = 0; finder < workshop.finder_count(); ++finder) {
    if (workshop.finder(finder).role != Role::Detour) continue;
    for (const Opportunity* detour : best_detours(workshop.all_offers(module, finder))) {
      const uint64_t id = Workshop::id_of(finder, detour->key);
      if (workshop.stopped() || !is_due(id, module)) continue;
      tried_[id] = {module.size().instructions, module.hash()};
      std::shared_ptr<const Snapshot> candidate = workshop.build(module, {detour}, Sweep::Full, &position.beliefs());
      if (!workshop.is_progress(module, finder, *candidate)) continue;
      Proposal proposal = position.propose(finder, std::move(candidate));
      // What is new may do the work of what was lost, and the beliefs know nothing of that.
      if (!workshop.finder(finder).keeps_meaning || adds_something(module, *proposal.candidate)) {
        proposal.chance = workshop.finder(finder).promise / 2;
        return proposal;
      }
      if (proposal.chance >= kLeastChanceOfLoss && !only_reorders(module, proposal)) return proposal;
    }
  }
  return std::nullopt;
}

void DetourStage::learn(const Workshop& workshop, Position& position, const Proposal& proposal, Verdict verdict) {
  if (verdict != Verdict::Passed) return;
  position.begin_detour();
  position.move_to(proposal.candidate);
  // It is taken so that something else can go. Most failures survive a compiler's own edits, for no gain.
  if (!workshop.finder(proposal.finder).keeps_meaning && proposal.candidate->size().instructions <= kSmallModule)
    position.forget();
}

}  // namespace spvshrink::reduce
