#pragma once

#include <string>
#include <vector>

namespace spvshrink::testing {

// The GLSL that `tools/make_shader.py SEED ARGUMENTS` prints, for `count` seeds in a row.
std::vector<std::string> generated_sources(unsigned first_seed, unsigned count, const std::string& arguments);

// Where a campaign starts: 0, or what SPVSHRINK_SEED says.
unsigned first_campaign_seed();

}  // namespace spvshrink::testing
