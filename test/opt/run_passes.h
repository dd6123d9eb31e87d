#pragma once

#include <stdexcept>

#include "opt/pass_manager.h"

namespace spvshrink::testing {

// The module after the passes, which must succeed and leave it valid. Their explanations are appended, a line each.
inline ir::Module optimized(ir::Module module, const std::vector<std::string>& flags,
                            std::string* explained = nullptr) {
  opt::PassManager passes;
  opt::PassManager::Options options;
  if (explained != nullptr) options.explain = [&](const std::string& line) { *explained += line + "\n"; };
  Status status = passes.add(flags);
  if (status) status = passes.run(module, options);
  if (!status) throw std::runtime_error(status.error().message);
  return module;
}

// How many shaders a randomized test uses: `usual`, or what SPVSHRINK_CAMPAIGN says.
inline unsigned campaign_size(unsigned usual) {
  const char* wanted = std::getenv("SPVSHRINK_CAMPAIGN");
  return wanted != nullptr ? static_cast<unsigned>(std::stoul(wanted)) : usual;
}

}  // namespace spvshrink::testing
