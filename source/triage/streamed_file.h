#pragma once

#include <functional>
#include <ostream>
#include <string>

#include "support/result.h"

namespace spvshrink::triage {

// Replaces a file atomically by what `write` produces, which never has to be in memory as a whole.
Status stream_file_atomically(const std::string& path, const std::function<void(std::ostream&)>& write);

}  // namespace spvshrink::triage
