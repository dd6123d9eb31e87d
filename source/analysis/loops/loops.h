#pragma once

#include <map>
#include <optional>

#include "analysis/loops/linear_values.h"

namespace spvshrink::analysis {

// An integer that every iteration changes by the same constant.
struct Induction {
  ir::Id id = ir::Id::None;  // A phi in the header, or a local variable.
  Linear start;
  int64_t step = 0;
};

// The same where the step is made of specialization constants. It may be zero, so it proves no independence.
struct SpecializedInduction {
  ir::Id id = ir::Id::None;
  Linear start;
  Linear step;
};

struct Loop {
  ir::BlockId header;
  ir::BlockId preheader;  // The block that branches into the loop, if there is just one.
  uint32_t height = 1;    // The number of loops in its deepest nest, itself included.
  std::vector<Induction> inductions;
  // How often the branch at the end of `exit_test`, which every iteration reaches, stays in the loop. Another exit may
  // end the loop sooner.
  std::optional<uint64_t> trip_count;
  ir::BlockId exit_test;
  ir::BlockId way_out;  // Where that branch goes in the end: the merge block, or a block that only breaks.
  std::vector<SpecializedInduction> specialized_inductions;
};

// The structured loops, with their induction variables and trip counts.
class Loops {
 public:
  explicit Loops(const ir::Context& context);

  // Outer ones first.
  const std::vector<Loop>& all() const { return loops_; }
  // `header` must be a loop's.
  const Loop& at(ir::BlockId header) const { return loops_[number_[header]]; }
  // Null unless the phi or variable is an induction variable of the loop with this header's label.
  const Induction* induction(ir::Id id, ir::Id loop) const;
  // The highest iteration, counted from 0, in which a block of the loop can run, if that is known.
  std::optional<uint64_t> last_iteration(ir::BlockId header, ir::BlockId block) const;

 private:
  void add_induction(Loop& loop, ir::Id id, const Linear& start, const Linear& next);
  void find_phi_inductions(Loop& loop);
  void find_variable_inductions(const Symbol& symbol);
  void find_trip_count(Loop& loop) const;
  std::optional<uint64_t> count_trips(const Loop& loop, ir::BlockId test, ir::BlockId way_out) const;

  const ir::Context& context_;
  const Constructs& constructs_;
  const LinearValues& values_;
  std::vector<Loop> loops_;
  std::vector<uint32_t> number_;
  std::map<Symbol, size_t> induction_numbers_;
};

}  // namespace spvshrink::analysis
