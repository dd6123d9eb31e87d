#pragma once

#include "ir/context.h"
#include "report/html/listing.h"

namespace spvshrink::report::html {

// A figure for each function, with its blocks named as in `listing`. Very large functions are only mentioned.
std::string flow_graphs(const ir::Context& context, const Listing& listing);

}  // namespace spvshrink::report::html
