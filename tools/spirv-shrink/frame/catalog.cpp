#include "frame/catalog.h"

namespace spvshrink::cli {

std::vector<reduce::Finder> available_finders(const Session& /*session*/) { return reduce::builtin_finders(); }

}  // namespace spvshrink::cli
