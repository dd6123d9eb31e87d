#include "testing/generator.h"

#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "testing/shaders.h"

namespace spvshrink::testing {

std::vector<std::string> generated_sources(unsigned first_seed, unsigned count, const std::string& arguments) {
  const std::string command = "python3 '" + source_dir() + "/tools/make_shader.py' " + std::to_string(first_seed) +
                              " " + arguments + " --count " + std::to_string(count);
  FILE* pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) throw std::runtime_error("cannot run " + command);
  std::vector<std::string> sources;
  for (char piece[4096]; fgets(piece, sizeof piece, pipe) != nullptr;) {
    if (sources.empty() || std::string_view(piece).starts_with("#version")) sources.emplace_back();
    sources.back() += piece;
  }
  if (pclose(pipe) != 0 || sources.size() != count) throw std::runtime_error(command + " failed");
  return sources;
}

unsigned first_campaign_seed() {
  const char* wanted = std::getenv("SPVSHRINK_SEED");
  return wanted != nullptr ? static_cast<unsigned>(std::stoul(wanted)) : 0;
}

}  // namespace spvshrink::testing
