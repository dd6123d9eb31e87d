#pragma once

#include <vector>

#include "frame/session.h"
#include "opt/pass.h"
#include "reduce/opportunity.h"

namespace spvshrink::cli {

// Every finder that this run can use. Subcommands ask here, never the built-in table.
std::vector<reduce::Finder> available_finders(const Session& session);
// The same for passes.
std::vector<opt::Pass> available_passes(const Session& session);

}  // namespace spvshrink::cli
