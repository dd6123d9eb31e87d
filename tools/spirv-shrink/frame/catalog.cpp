#include "frame/catalog.h"

namespace spvshrink::cli {

std::vector<reduce::Finder> available_finders(const Session& /*session*/) { return reduce::builtin_finders(); }

std::vector<opt::Pass> available_passes(const Session& /*session*/) { return opt::builtin_passes(); }

}  // namespace spvshrink::cli
