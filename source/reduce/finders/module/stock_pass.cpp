#include "reduce/opportunity.h"

namespace spvshrink::reduce {
namespace {

ir::Module after_passes(const ir::Context& context, const Draft& draft, const std::vector<std::string>& flags) {
  const Result<ir::Words> words = draft.stock_passes()(ir::serialize(context.module()), flags, draft.stop());
  Result<ir::Module> module = words ? ir::parse(*words) : Result<ir::Module>(words.error());
  if (!module) return context.module();
  // All count as new, until the draft has matched them with the old ones.
  module->next_serial = context.module().next_serial;
  for (ir::Instruction& instruction : module->instructions) instruction.serial = module->next_serial++;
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
