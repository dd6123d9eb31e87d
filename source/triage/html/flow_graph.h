#pragma once

#include "ir/context.h"
#include "triage/html/listing.h"

namespace spvshrink::triage::html {

// A figure for each function, with its blocks named as in `listing`. Very large functions are only mentioned.
std::string flow_graphs(const ir::Context& context, const Listing& listing);

}  // namespace spvshrink::triage::html
