#pragma once

#include "report/findings.h"

namespace spvshrink::report::html {

// An SVG of the number of instructions over time, on a logarithmic scale.
std::string size_plot(const Shrunk& shrunk);

}  // namespace spvshrink::report::html
