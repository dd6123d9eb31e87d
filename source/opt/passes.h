#pragma once

#include "opt/pass.h"

// The built-in passes, each in a file of its name. pass_table.cpp lists them.
namespace spvshrink::opt {

Result<ir::Module> inline_pass(const ir::Context& context, const Explainer& explainer);
Result<ir::Module> lower_divergent_bool_phis_pass(const ir::Context& context, const Explainer& explainer);
Result<ir::Module> merge_blocks_pass(const ir::Context& context, const Explainer& explainer);
Result<PassRun> configure_schedule_pass(const PassValue& value);
Result<PassRun> configure_split_loops(const PassValue& value);
Result<ir::Module> ssa_pass(const ir::Context& context, const Explainer& explainer);
PassRun sweep_pass(const std::vector<spv::Decoration>& kept);

}  // namespace spvshrink::opt
