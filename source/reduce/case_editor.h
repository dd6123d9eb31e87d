#pragma once

#include <map>
#include <span>

#include "ir/case.h"

namespace spvshrink::reduce {

// Chooses among the edits that a case's state gives. Most of them pass, so it tries all that fit at once and halves a
// batch that fails. It remembers those that failed alone, and leaves them until it is asked to be thorough.
class CaseEditor {
 public:
  enum class Answer : uint8_t { Kept, Failed, Invalid, Ended };
  // Tests a candidate that these edits made. If it is kept, it has become the best case.
  using Offer = std::function<Result<Answer>(ir::Case candidate, std::span<const ir::CaseEdit* const> edits)>;

  // An edit that was tried alone and not kept.
  struct Loss {
    uint64_t fingerprint = 0;  // Of the case that the edit was tried on.
    bool was_tested = false;
  };
  using Memory = std::map<std::string, Loss>;  // By key.

  // `best` is the case that `offer` replaces.
  CaseEditor(const ir::Case& best, std::span<const ir::CaseFinder> finders, bool keeps_interface, Offer offer)
      : best_(best), finders_(finders), keeps_interface_(keeps_interface), offer_(std::move(offer)) {}

  // Until nothing more passes. True if anything was kept.
  Result<bool> run(bool is_thorough);

  // The next that has not been tried, as it leaves the best case. Nothing if there is none.
  std::optional<std::pair<ir::Case, ir::CaseEdit>> next_detour();

  // For coming back from one.
  const Memory& memory() const { return losses_; }
  void restore(Memory earlier) { losses_ = std::move(earlier); }

  // What each edit would lose that was seen to fail on the best case as it is now.
  std::vector<std::string> needed() const;

 private:
  struct Batch {
    std::vector<std::string> keys;
    bool is_first_half = false;
    bool must_fail = false;  // It is what is left of one that failed, after the rest of that was kept.
  };

  std::vector<ir::CaseEdit> edits() const;
  std::vector<Batch> batches_for(const std::vector<ir::CaseEdit>& edits, bool is_thorough) const;
  // Of the edits with these keys, those that leave the case fitting.
  std::vector<const ir::CaseEdit*> apply(const std::vector<ir::CaseEdit>& edits, const std::vector<std::string>& keys,
                                         ir::Case& candidate) const;
  // `Kept` if any was.
  Result<Answer> try_batches(bool is_thorough);
  uint64_t fingerprint() const;

  const ir::Case& best_;
  std::span<const ir::CaseFinder> finders_;  // Only their edits are tried.
  bool keeps_interface_;
  Offer offer_;
  std::function<bool(const ir::Case&)> fits_;
  Memory losses_;
};

}  // namespace spvshrink::reduce
