#pragma once

#include "exec/definedness/program/program.h"

namespace spvshrink::definedness {

// Marks what comes from subgroup operations in `Cell::foreign`; the other bits are for memory.
constexpr uint32_t kSubgroupBit = 1U << 31;
constexpr uint32_t foreign_bit(uint32_t slot) { return 1U << slot % 31; }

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
  uint32_t epoch;             // The barriers before it; after `count_epochs`, only those that order this memory.
  bool certain;               // It always happens, and touches all those scalars.
  bool fenced;                // Barriers order it.
  bool needs_writer = false;  // A read of what the invocation itself may not have written.
};

// An access as one function sees it, where that has several ways to the memory.
struct Reference {
  Suspicion missing_aliased;
  ir::Index call;  // Invalid for the entry point.
  uint32_t slot;
  ir::Index via;   // A parameter of the function, or a variable.
  bool is_marked;  // That is Aliased.
  bool writes;
  uint64_t low;
  uint64_t high;
};

// An epoch is the time between two barriers.
// What the barriers of the whole workgroup order for one invocation. All are sets, with a bit for each Global::Memory.
struct Epochs {
  std::vector<uint8_t> ordered;  // For each barrier so far.
  uint8_t released = 0;          // By a fence since the last access.
  uint8_t awaited = 0;           // Released at the last barrier, and neither acquired nor accessed since.
};

// What one invocation does.
struct Trace {
  uint64_t workgroup = 0;
  std::vector<Suspicion> suspicions;
  std::vector<Access> accesses;
  std::vector<Suspicion> barriers;     // Each is what it is if others do not pass it under the same condition.
  std::vector<Suspicion> collectives;  // The same for derivatives and subgroup operations.
  std::vector<Reference> references;
  Epochs epochs;
  uint64_t subgroup_operands = 0;
  std::map<Binding, uint64_t> bytes_reached;
  size_t steps = 0;
  bool complete = true;
};

// The traces are those of all invocations of one workgroup. A barrier orders a kind of memory only if it does for each.
void count_epochs(std::span<Trace> traces);
// These three add to `found`. The first is for one workgroup too.
void check_workgroup(std::span<const Trace> traces, std::vector<Suspicion>& found);
void find_races(std::span<const Trace> traces, std::vector<Suspicion>& found);
void find_missing_aliased(std::span<const Trace> traces, std::vector<Suspicion>& found);

}  // namespace spvshrink::definedness
