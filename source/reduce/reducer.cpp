#include "reduce/reducer.h"

namespace spvshrink::reduce {

std::vector<Finder> builtin_finders() { return {}; }

// Tries dropping each instruction in turn.
Result<Reduction> reduce(ir::Module input, const Test& test, const Options& options) {
  Reduction reduction{ir::serialize(input)};
  for (size_t at = input.instructions.size(); at-- > 0 && !options.stop.stop_requested();) {
    ir::Module candidate = input;
    candidate.instructions.erase(candidate.instructions.begin() + static_cast<ptrdiff_t>(at));
    const ir::Words words = ir::serialize(candidate);
    if (options.validation && !ir::validate(words, *options.validation)) continue;
    if (options.step_limit && reduction.statistics.calls >= *options.step_limit) break;
    ++reduction.statistics.calls;
    const Result<bool> interesting = test({words, 0, options.stop});
    if (!interesting) return interesting.error();
    if (!*interesting) continue;
    input = std::move(candidate);
    reduction.words = words;
    if (!options.on_improvement) continue;
    if (const Status saved = options.on_improvement(words); !saved) return saved.error();
  }
  return reduction;
}

}  // namespace spvshrink::reduce
