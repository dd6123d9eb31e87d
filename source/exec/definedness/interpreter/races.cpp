#include <algorithm>
#include <cassert>
#include <map>
#include <set>
#include <tuple>

#include "exec/definedness/interpreter/trace.h"

namespace spvshrink::definedness {
namespace {

// An access by one of several parties that nothing orders.
struct Claim {
  int64_t low;
  int64_t high;
  uint64_t owner;
  Access::Kind kind;
  const Access* access;
};

// How far the claims seen so far reach, for any owner but one.
class Reach {
 public:
  void add(const Claim& claim) {
    if (claim.owner != owner_) second_ = std::max(second_, std::min(first_, claim.high));
    if (claim.high > first_) std::tie(first_, owner_) = std::pair(claim.high, claim.owner);
  }
  bool touches(const Claim& claim) const { return (claim.owner == owner_ ? second_ : first_) >= claim.low; }

 private:
  int64_t first_ = INT64_MIN;
  uint64_t owner_ = 0;
  int64_t second_ = INT64_MIN;  // Of the other owners.
};

// Adds the claims that overlap a conflicting one that starts no later than they end.
void sweep_claims(std::vector<Claim>& claims, std::vector<Suspicion>& found) {
  std::vector<Claim> by_end = claims;
  std::sort(claims.begin(), claims.end(), [](const Claim& a, const Claim& b) { return a.low < b.low; });
  std::sort(by_end.begin(), by_end.end(), [](const Claim& a, const Claim& b) { return a.high < b.high; });
  std::array<Reach, 3> reach;
  auto started = claims.begin();
  for (const Claim& claim : by_end) {
    for (; started != claims.end() && started->low <= claim.high; ++started)
      reach[static_cast<size_t>(started->kind)].add(*started);
    for (const Access::Kind other : {Access::Kind::Read, Access::Kind::Write, Access::Kind::Update}) {
      if ((other == claim.kind && other != Access::Kind::Write) || !reach[static_cast<size_t>(other)].touches(claim))
        continue;
      found.push_back(claim.access->race);
      break;
    }
  }
}

// Whether the certain writes before an epoch cover a run of scalars.
class Coverage {
 public:
  void add(const Access& write) {
    for (uint64_t cell = write.low; cell <= write.high && cell - write.low < kMostCells; ++cell) {
      const auto [earliest, is_new] = written_.try_emplace({write.global->slot, cell}, write.epoch);
      earliest->second = std::min(earliest->second, write.epoch);
    }
  }

  bool covers(const Access& read) {
    const auto [answer, is_new] = answers_.try_emplace({read.global->slot, read.low, read.high, read.epoch}, true);
    if (is_new) answer->second = is_written_before(read);
    return answer->second;
  }

 private:
  bool is_written_before(const Access& read) const {
    auto next = written_.find({read.global->slot, read.low});
    for (uint64_t cell = read.low; cell <= read.high; ++cell, ++next)
      if (next == written_.end() || next->first != std::pair(read.global->slot, cell) || next->second >= read.epoch)
        return false;
    return true;
  }

  std::map<std::pair<uint32_t, uint64_t>, uint32_t> written_;
  std::map<std::tuple<uint32_t, uint64_t, uint64_t, uint32_t>, bool> answers_;
};

bool same_barrier(const Suspicion& a, const Suspicion& b) {
  return a.finding.at == b.finding.at && a.finding.fingerprint == b.finding.fingerprint;
}

void check_together(std::span<const Trace> traces, std::vector<Suspicion> Trace::*meetings,
                    std::vector<Suspicion>& found) {
  const auto like_first = [&](const Trace& trace) {
    return std::ranges::equal(traces.front().*meetings, trace.*meetings, same_barrier);
  };
  if (std::ranges::all_of(traces, like_first)) return;
  // A change to which invocations take part is a change to the hazard.
  uint64_t all = 0;
  for (const Trace& trace : traces)
    for (const Suspicion& meeting : trace.*meetings)
      all = mix(all, &trace - traces.data(), meeting.finding.fingerprint);
  for (const Trace& trace : traces)
    for (const Suspicion& meeting : trace.*meetings)
      found.push_back({{meeting.finding.hazard, meeting.finding.at, all}, meeting.foreign});
}

}  // namespace

void count_epochs(std::span<Trace> traces) {
  std::vector<std::array<uint32_t, 3>> before = {{}};  // By the number of barriers, then by memory.
  for (size_t barrier = 0; barrier < traces.front().epochs.ordered.size(); ++barrier) {
    uint8_t by_all = UINT8_MAX;
    for (const Trace& trace : traces)
      by_all &= barrier < trace.epochs.ordered.size() ? trace.epochs.ordered[barrier] : 0;
    before.push_back(before.back());
    for (size_t memory = 0; memory < before.back().size(); ++memory) before.back()[memory] += by_all >> memory & 1;
  }
  for (Trace& trace : traces)
    for (Access& access : trace.accesses)
      access.epoch =
          before[std::min<size_t>(access.epoch, before.size() - 1)][static_cast<size_t>(access.global->memory)];
}

void find_races(std::span<const Trace> traces, std::vector<Suspicion>& found) {
  std::set<uint32_t> written;
  std::set<uint32_t> unfenced;  // An access that no barrier orders meets those of every epoch.
  std::map<uint32_t, std::set<ir::Op>> updates;
  for (const Trace& trace : traces) {
    for (const Access& access : trace.accesses) {
      if (access.kind != Access::Kind::Read) written.insert(access.global->slot);
      if (!access.fenced) unfenced.insert(access.global->slot);
      if (access.kind == Access::Kind::Update) updates[access.global->slot].insert(access.opcode);
    }
  }

  // By slot, workgroup and epoch within a workgroup, and by slot between them.
  std::map<std::tuple<uint32_t, uint64_t, uint32_t>, std::vector<Claim>> within;
  std::map<uint32_t, std::vector<Claim>> between;
  assert(std::is_sorted(traces.begin(), traces.end(), [](auto& a, auto& b) { return a.workgroup < b.workgroup; }));
  const bool several_groups = !traces.empty() && traces.front().workgroup != traces.back().workgroup;
  for (size_t invocation = 0; invocation < traces.size(); ++invocation) {
    const Trace& trace = traces[invocation];
    for (const Access& access : trace.accesses) {
      const uint32_t slot = access.global->slot;
      if (!written.contains(slot)) continue;
      Claim claim{static_cast<int64_t>(access.low), static_cast<int64_t>(access.high), invocation, access.kind,
                  &access};
      if (access.kind == Access::Kind::Update && updates[slot].size() > 1) claim.kind = Access::Kind::Write;
      within[{slot, trace.workgroup, unfenced.contains(slot) ? 0 : access.epoch}].push_back(claim);
      claim.owner = trace.workgroup;
      if (several_groups && access.global->kind != Global::Kind::Workgroup) between[slot].push_back(claim);
    }
  }
  for (auto& [key, claims] : within) sweep_claims(claims, found);
  for (auto& [key, claims] : between) sweep_claims(claims, found);
}

void check_workgroup(std::span<const Trace> traces, std::vector<Suspicion>& found) {
  check_together(traces, &Trace::barriers, found);
  check_together(traces, &Trace::collectives, found);

  Coverage coverage;
  for (const Trace& trace : traces)
    for (const Access& access : trace.accesses)
      if (access.global->kind == Global::Kind::Workgroup && access.certain && access.kind == Access::Kind::Write)
        coverage.add(access);
  for (const Trace& trace : traces) {
    for (const Access& access : trace.accesses) {
      if (access.needs_writer && !coverage.covers(access))
        found.push_back({{Hazard::Uninitialized, access.race.finding.at, mix(0x1417, access.race.finding.fingerprint)},
                         access.race.foreign | foreign_bit(access.global->slot)});
    }
  }
}

}  // namespace spvshrink::definedness
