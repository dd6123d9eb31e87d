#include "exec/reference/machine/ordering.h"

#include <algorithm>

namespace spvshrink::exec::reference {
namespace {

using Semantics = spv::MemorySemanticsMask;

bool has_bit(Semantics semantics, Semantics bit) {
  return (static_cast<uint32_t>(semantics) & static_cast<uint32_t>(bit)) != 0;
}

// `half` is Acquire or Release.
bool covers(Semantics semantics, Semantics half, size_t storage) {
  constexpr Semantics kClasses[] = {Semantics::UniformMemory, Semantics::WorkgroupMemory, Semantics::ImageMemory};
  return has_bit(semantics, kClasses[storage]) &&
         has_bit(semantics, half | Semantics::AcquireRelease | Semantics::SequentiallyConsistent);
}

}  // namespace

Distance reach_of(spv::Scope scope) {
  if (scope == spv::Scope::Invocation) return Distance::Invocation;
  if (scope == spv::Scope::Subgroup) return Distance::Subgroup;
  return scope == spv::Scope::Workgroup ? Distance::Workgroup : Distance::Device;
}

void Ordering::start_group(uint32_t lanes, uint32_t subgroup_size) {
  first_ += static_cast<uint32_t>(lanes_.size());
  subgroup_size_ = subgroup_size;
  lanes_.assign(lanes, {});
  published_.push_back({first_, {}});
  acquired_ = {};
}

Distance Ordering::distance(const Access& earlier, const Access& later) const {
  if (earlier.invocation == later.invocation) return Distance::Invocation;
  if (earlier.invocation < first_) return Distance::Device;
  return ((earlier.invocation - first_) ^ (later.invocation - first_)) < subgroup_size_ ? Distance::Subgroup
                                                                                        : Distance::Workgroup;
}

Order Ordering::order(const Access& earlier, const Access& later, Storage storage) const {
  if (!earlier.happened() || earlier.invocation == later.invocation) return Order::Before;
  if (earlier.is_private != 0 || later.is_private != 0) return unordered_;
  const auto kind = static_cast<size_t>(storage);
  if (const Distance apart = distance(earlier, later); apart != Distance::Device) {
    if (earlier.time < lanes_[earlier.invocation - first_].ordered[apart == Distance::Subgroup ? 0 : 1][kind])
      return Order::Before;
  }
  if (earlier.time >= acquired_[kind]) return unordered_;
  const auto after = std::ranges::upper_bound(published_, earlier.invocation, {}, &Publication::first);
  return earlier.time < std::prev(after)->before[kind] ? Order::MaybeBefore : unordered_;
}

void Ordering::release(uint32_t lane, Distance reach, Semantics semantics) {
  for (size_t storage = 0; storage < kStorageCount; ++storage) {
    if (!covers(semantics, Semantics::Release, storage)) continue;
    if (reach >= Distance::Subgroup) lanes_[lane].released[0][storage] = now_;
    if (reach >= Distance::Workgroup) lanes_[lane].released[1][storage] = now_;
  }
}

void Ordering::acquire(uint32_t lane, Semantics semantics) {
  for (size_t storage = 0; storage < kStorageCount; ++storage)
    if (covers(semantics, Semantics::Acquire, storage))
      acquired_[storage] = std::max(acquired_[storage], lanes_[lane].atomic_read);
}

void Ordering::note_atomic(uint32_t lane, bool reads, bool writes) {
  if (reads) lanes_[lane].atomic_read = now_;
  Times& published = published_.back().before;
  for (size_t storage = 0; writes && storage < kStorageCount; ++storage)
    published[storage] = std::max(published[storage], lanes_[lane].released[0][storage]);
}

void Ordering::meet_at_barrier(uint32_t lane, Distance reach) {
  Clocks& clocks = lanes_[lane];
  if (reach >= Distance::Subgroup) clocks.ordered[0] = clocks.released[0];
  if (reach >= Distance::Workgroup) clocks.ordered[1] = clocks.released[1];
}

}  // namespace spvshrink::exec::reference
