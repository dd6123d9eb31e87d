#pragma once

#include <functional>

#include "transform/placeholder.h"

namespace spvshrink::transform {

// Makes a module valid again after its branches changed. It orders blocks by dominance, matches phis to predecessors,
// reconnects uses that their definition no longer dominates, and drops the blocks that are outside the structure,
// except those whose OpLabel `spared` accepts. The constructs themselves must still nest.
ir::Module repair_control_flow(ir::Module module, Placeholder kind,
                               const std::function<bool(const ir::Instruction& label)>& spared);

}  // namespace spvshrink::transform
