#pragma once

#include <random>
#include <sstream>

#include "opt/pass.h"

namespace spvshrink::testing {

// The flag of each built-in pass, once for each value that it must be given, such as "=a|b:SEED".
inline std::vector<std::string> each_pass_flag(std::mt19937& random) {
  std::vector<std::string> flags;
  for (const opt::Pass& pass : opt::builtin_passes()) {
    if (!pass.value_syntax.starts_with("=")) {
      flags.push_back("--" + pass.name);
      continue;
    }
    std::istringstream values(pass.value_syntax.substr(1));
    for (std::string value; std::getline(values, value, '|');) {
      if (const size_t seed = value.find("SEED"); seed != std::string::npos)
        value.replace(seed, 4, std::to_string(random()));
      flags.push_back("--" + pass.name + "=" + value);
    }
  }
  return flags;
}

}  // namespace spvshrink::testing
