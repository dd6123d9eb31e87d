#pragma once

#include <set>

#include "amber/script.h"

namespace spvshrink::amber {

// An objection is something that Amber or a run would refuse in a script that can be read, as far as removing
// statements may cause it. An edited script may have only those of its input, so each names its place in words that
// edits do not change.
std::set<std::string> objections_to(const Source& source, const Script& script);

}  // namespace spvshrink::amber
