#pragma once

#include <functional>
#include <random>

#include "ir/editor.h"

namespace spvshrink::fuzz {

// One random change in the making. It works on whatever parses.
class Mutation : public ir::Editor {
 public:
  Mutation(const ir::Context& context, std::mt19937& random) : ir::Editor(context), random_(random) {}

  size_t below(size_t limit) { return limit == 0 ? 0 : random_() % limit; }
  bool one_in(size_t times) { return below(times) == 0; }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  // Invalid if nothing is accepted.
  ir::Index pick(const std::function<bool(ir::Index)>& accepted);
  ir::Index any_instruction() { return ir::Index(below(context().size())); }
  // A place in a block, after its phis and variables and not after its merge instruction.
  ir::Index place_in(ir::BlockId block);
  // A value of the type that is global or earlier in the same function, or else an undef. It may not dominate `user`.
  ir::Id value_for(ir::Index user, ir::Id type);

 private:
  std::mt19937& random_;
};

// These often leave a valid module valid.
void mutate_control_flow(Mutation& mutation, ir::BlockId block);
void mutate_values(Mutation& mutation, ir::BlockId block);
// Gives each phi one value for each predecessor.
void refit_phis(Mutation& mutation);

// A changed module, which mostly parses. From a valid module it is more often valid than not.
ir::Module mutated(const ir::Module& module, std::mt19937& random);

}  // namespace spvshrink::fuzz
