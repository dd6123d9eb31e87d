#include "reduce/opportunity.h"

namespace spvshrink::reduce {
namespace {

// Gives the instructions that a pass left alone their serials back, so that the search recognizes them.
void restore_serials(const ir::Context& before, ir::Module& after) {
  std::vector<bool> taken(before.size());
  after.next_serial = before.module().next_serial;
  ir::Index expected(0);
  for (ir::Instruction& instruction : after.instructions) {
    const ir::Index old = instruction.result != ir::Id::None ? before.index_of(instruction.result) : expected;
    const bool is_same = old < before.size() && !taken[old] && before[old].is(instruction.opcode) &&
                         (instruction.result != ir::Id::None || before[old].operands == instruction.operands);
    instruction.serial = is_same ? before[old].serial : after.next_serial++;
    if (!is_same) continue;
    taken[old] = true;
    expected = old.next();
  }
}

ir::Module after_passes(const ir::Context& context, const Draft& draft, const std::vector<std::string>& flags) {
  const Result<ir::Words> words = draft.stock_passes()(ir::serialize(context.module()), flags, draft.stop());
  Result<ir::Module> module = words ? ir::parse(*words) : Result<ir::Module>(words.error());
  if (!module) return context.module();
  restore_serials(context, *module);
  return *std::move(module);
}

}  // namespace

Opportunities find_stock_passes(const ir::Context& context) {
  const std::vector<std::vector<std::string>> recipes{
      {"-O"},
      {"--scalar-replacement=0", "--ssa-rewrite", "--simplify-instructions", "--redundancy-elimination"},
      {"--ccp", "--if-conversion", "--eliminate-dead-branches", "--merge-return"},
  };
  Opportunities found;
  for (uint32_t number = 0; number < recipes.size(); ++number) {
    found.push_back({key_of(context[ir::Index()], number), 1, [flags = recipes[number]](Draft& draft) {
                       if (!draft.stock_passes()) return;
                       draft.then([&draft, flags](const ir::Context& now) { return after_passes(now, draft, flags); });
                     }});
  }
  return found;
}

}  // namespace spvshrink::reduce
