#include "opt/passes.h"

namespace spvshrink::opt {

std::vector<Pass> builtin_passes() {
  return {
      {"ssa", "", "Turn variables into values and phis", without_value(ssa_pass)},
      {"inline", "", "Replace calls by their callees' bodies", without_value(inline_pass)},
      {"split-loops", "[=N]", "Split loops as far as dependences allow; with N, those with register pressure above N",
       configure_split_loops},
      {"merge-blocks", "", "Join each block with its only successor", without_value(merge_blocks_pass)},
      {"sweep", "", "Remove what nothing needs", without_value(sweep_pass({})), "", sweep_pass},
      {"schedule", "=pressure|source|canonical|random:SEED", "Reorder the instructions of each block",
       configure_schedule_pass},
      {"lower-divergent-bool-phis", "", "Replace boolean phis at divergent joins by logic or uints",
       without_value(lower_divergent_bool_phis_pass)},
  };
}

}  // namespace spvshrink::opt
