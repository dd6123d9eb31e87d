#pragma once

#include <optional>

#include "reduce/opportunity.h"
#include "reduce/scope.h"
#include "reduce/size.h"

namespace spvshrink::reduce {

// What one finder offers on one module.
class Offers {
 public:
  explicit Offers(Opportunities opportunities);

  const Opportunities& all() const { return opportunities_; }
  const Opportunity* find(uint64_t key) const;

 private:
  Opportunities opportunities_;
  std::vector<uint32_t> by_key_;
};

// A module that the search stands on or proposes, with what has been worked out about it.
class Snapshot {
 public:
  explicit Snapshot(ir::Module module);

  const ir::Context& context() const { return context_; }
  const Size& size() const { return size_; }
  const ir::Words& words() const { return words_; }
  uint64_t hash() const { return hash_; }
  bool contains(uint32_t serial) const { return serial < present_.size() && present_[serial]; }

  // Asks finder `number` on first use. Opportunities at fixed instructions are left out.
  const Offers& offers(const std::vector<Finder>& finders, size_t number, const Scope& scope) const;

 private:
  ir::Context context_;
  Size size_;
  ir::Words words_;
  uint64_t hash_;
  std::vector<bool> present_;
  mutable std::vector<std::optional<Offers>> offers_;
};

// Whether the candidate saves neither an instruction nor a word.
inline bool is_cosmetic(const Snapshot& module, const Snapshot& candidate) {
  return candidate.size().instructions == module.size().instructions && candidate.size().words == module.size().words;
}

}  // namespace spvshrink::reduce
