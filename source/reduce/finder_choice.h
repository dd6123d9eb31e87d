#pragma once

#include "ir/case.h"
#include "reduce/opportunity.h"

namespace spvshrink::reduce {

// Keeps the finders named, or all if `choices` has only exclusions, and drops those named with a minus.
Status choose_finders(std::vector<Finder>& finders, std::vector<ir::CaseFinder>& case_finders,
                      const std::vector<std::string>& choices);

}  // namespace spvshrink::reduce
