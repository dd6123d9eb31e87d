#pragma once

#include "reduce/search/reducer.h"

namespace spvshrink::reduce {

// Keeps the finders named, or all if `choices` has only exclusions, and drops those named with a minus.
Status choose_finders(Options& options, const std::vector<std::string>& choices);

}  // namespace spvshrink::reduce
