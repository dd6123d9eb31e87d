#pragma once

#include "exec/definedness/program.h"

namespace spvshrink::definedness {

// Marks what comes from subgroup operations in `Cell::foreign`; the other bits are for memory.
constexpr uint32_t kSubgroupBit = 1U << 31;
constexpr uint32_t foreign_bit(uint32_t slot) { return 1U << slot % 31; }

// A finding whose fingerprint still lacks what other invocations did.
struct Suspicion {
  Finding finding;
  uint32_t foreign = 0;
};

// A use of memory that other invocations can reach.
struct Access {
  // An update is an atomic operation whose order does not matter.
  enum class Kind : uint8_t { Read, Write, Update };

  Suspicion race;  // What it is if it races.
  const Global* global;
  Kind kind;
  ir::Op opcode;
  uint64_t low;  // The scalars that it may touch.
  uint64_t high;
  uint32_t epoch;             // The number of barriers before it that order this memory.
  bool certain;               // It always happens, and touches all those scalars.
  bool fenced;                // Barriers order it.
  bool needs_writer = false;  // A read of what the invocation itself may not have written.
};

// What one invocation does.
struct Trace {
  uint64_t workgroup = 0;
  std::vector<Suspicion> suspicions;
  std::vector<Access> accesses;
  std::vector<Suspicion> barriers;  // Each is what it is if others do not pass it under the same condition.
  uint64_t subgroup_operands = 0;
  std::map<Binding, uint64_t> bytes_reached;
  size_t steps = 0;
  bool complete = true;
};

// Both add to `found`.
void find_races(std::span<const Trace> traces, std::vector<Suspicion>& found);
// The traces are those of all invocations of one workgroup.
void check_workgroup(std::span<const Trace> traces, std::vector<Suspicion>& found);

}  // namespace spvshrink::definedness
