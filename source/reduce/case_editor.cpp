#include "reduce/case_editor.h"

#include <algorithm>

#include "support/hash.h"

namespace spvshrink::reduce {

using ir::CaseEdit;

std::vector<CaseEdit> CaseEditor::edits() const {
  std::vector<CaseEdit> all = best_.is_module() ? std::vector<CaseEdit>() : best_.state->edits(best_);
  std::erase_if(all, [&](const CaseEdit& edit) {
    const bool is_chosen = std::ranges::count(finders_, edit.finder, &ir::CaseFinder::name) > 0;
    return !is_chosen || (keeps_interface_ && edit.changes_interface);
  });
  return all;
}

uint64_t CaseEditor::fingerprint() const {
  uint64_t hash = best_.edits_made;
  for (const ir::Case::Stage& stage : best_.stages) hash = hash_combine(hash, hash_words(stage.words));
  return hash;
}

// The last is tried first.
std::vector<CaseEditor::Batch> CaseEditor::batches_for(const std::vector<CaseEdit>& edits, bool is_thorough) const {
  const uint64_t now = fingerprint();
  std::vector<Batch> batches;
  Batch fresh;
  for (const CaseEdit& edit : edits) {
    const auto loss = losses_.find(edit.key);
    if (edit.kind == CaseEdit::Kind::Usual && loss == losses_.end()) {
      fresh.keys.push_back(edit.key);
    } else if (is_thorough && edit.kind != CaseEdit::Kind::Detour) {
      if (loss == losses_.end() || loss->second.fingerprint != now) batches.push_back({{edit.key}});
    }
  }
  std::ranges::reverse(batches);
  batches.push_back(std::move(fresh));
  return batches;
}

std::vector<const CaseEdit*> CaseEditor::apply(const std::vector<CaseEdit>& edits, const std::vector<std::string>& keys,
                                               ir::Case& candidate) const {
  std::vector<const CaseEdit*> applied;
  for (const CaseEdit& edit : edits) {
    if (std::ranges::count(keys, edit.key) == 0) continue;
    ir::Case next = candidate;
    if (!edit.apply(next) || (fits_ && !fits_(next))) continue;
    ++next.edits_made;
    candidate = std::move(next);
    applied.push_back(&edit);
  }
  return applied;
}

Result<CaseEditor::Answer> CaseEditor::try_batches(bool is_thorough) {
  std::vector<CaseEdit> offered = edits();
  Answer outcome = Answer::Failed;
  for (std::vector<Batch> batches = batches_for(offered, is_thorough); !batches.empty();) {
    const Batch batch = std::move(batches.back());
    batches.pop_back();
    ir::Case candidate = best_;
    const std::vector<const CaseEdit*> applied = apply(offered, batch.keys, candidate);
    if (applied.empty()) continue;
    const bool is_known = batch.must_fail && applied.size() > 1;
    Result<Answer> answer = is_known ? Answer::Failed : offer_(std::move(candidate), applied);
    if (!answer || *answer == Answer::Ended) return answer;
    if (*answer == Answer::Kept) {
      outcome = Answer::Kept;
      if (!batches.empty() && batch.is_first_half) batches.back().must_fail = true;
      offered = edits();
    } else if (applied.size() == 1) {
      losses_[applied.front()->key] = {fingerprint(), *answer == Answer::Failed};
    } else {
      std::array<Batch, 2> halves{Batch{.is_first_half = true}};
      for (size_t at = 0; at < applied.size(); ++at) halves[2 * at / applied.size()].keys.push_back(applied[at]->key);
      batches.insert(batches.end(), halves.rbegin(), halves.rend());
    }
  }
  return outcome;
}

Result<bool> CaseEditor::run(bool is_thorough) {
  if (best_.is_module()) return false;
  fits_ = best_.state->fit_check(best_);
  // An edit may make room for others. Each pass of a thorough run would repeat all that failed, so it makes only one.
  for (bool has_kept = false;; has_kept = true) {
    const Result<Answer> answer = try_batches(is_thorough && !has_kept);
    if (!answer) return answer.error();
    if (*answer != Answer::Kept) return has_kept;
  }
}

std::optional<std::pair<ir::Case, CaseEdit>> CaseEditor::next_detour() {
  const std::vector<CaseEdit> offered = edits();
  for (const CaseEdit& edit : offered) {
    if (edit.kind != CaseEdit::Kind::Detour || losses_.contains(edit.key)) continue;
    losses_[edit.key] = {};
    ir::Case candidate = best_;
    if (!apply(offered, {edit.key}, candidate).empty()) return std::pair(std::move(candidate), edit);
  }
  return std::nullopt;
}

std::vector<std::string> CaseEditor::needed() const {
  const uint64_t now = fingerprint();
  std::vector<std::string> all;
  for (const CaseEdit& edit : edits()) {
    const auto loss = losses_.find(edit.key);
    const bool has_failed = loss != losses_.end() && loss->second.was_tested && loss->second.fingerprint == now;
    if (has_failed && !edit.needed.empty() && std::ranges::count(all, edit.needed) == 0) all.push_back(edit.needed);
  }
  return all;
}

}  // namespace spvshrink::reduce
