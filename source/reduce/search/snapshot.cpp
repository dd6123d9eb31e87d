#include "reduce/search/snapshot.h"

#include <algorithm>
#include <numeric>

#include "support/hash.h"

namespace spvshrink::reduce {

Offers::Offers(Opportunities opportunities) : opportunities_(std::move(opportunities)), by_key_(opportunities_.size()) {
  std::iota(by_key_.begin(), by_key_.end(), 0);
  std::stable_sort(by_key_.begin(), by_key_.end(),
                   [&](uint32_t a, uint32_t b) { return opportunities_[a].key < opportunities_[b].key; });
}

const Opportunity* Offers::find(uint64_t key) const {
  const auto found =
      std::partition_point(by_key_.begin(), by_key_.end(), [&](uint32_t at) { return opportunities_[at].key < key; });
  return found != by_key_.end() && opportunities_[*found].key == key ? &opportunities_[*found] : nullptr;
}

Snapshot::Snapshot(ir::Module module)
    : context_(std::move(module)),
      size_(context_),
      words_(ir::serialize(context_.module())),
      hash_(hash_words(words_)),
      present_(context_.module().next_serial) {
  for (const ir::Instruction& instruction : context_.module().instructions) present_[instruction.serial] = true;
}

const Offers& Snapshot::offers(const std::vector<Finder>& finders, size_t number, const Scope& scope) const {
  offers_.resize(finders.size());
  std::optional<Offers>& offers = offers_[number];
  if (offers) return *offers;
  Opportunities found = finders[number].find(context_);
  std::erase_if(found, [&](const Opportunity& opportunity) { return scope.is_fixed(subject_of(opportunity.key)); });
  return offers.emplace(std::move(found));
}

}  // namespace spvshrink::reduce
