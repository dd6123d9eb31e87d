#pragma once

#include "triage/findings.h"

namespace spvshrink::triage::html {

// An SVG of the number of instructions over time, on a logarithmic scale.
std::string size_plot(const Shrunk& shrunk);

}  // namespace spvshrink::triage::html
