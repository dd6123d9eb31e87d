#include "reduce/finder_examples.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "testing/shaders.h"

namespace spvshrink::testing {
namespace {

void read_example_file(const std::filesystem::path& path, std::vector<FinderExample>& examples) {
  std::ifstream file(path);
  std::string* part = nullptr;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("=== ")) {
      examples.push_back({{}, path.string(), path.stem().string(), line.substr(4)});
      part = &examples.back().input;
    } else if (line == "---") {
      part = &examples.back().expected;
    } else if (part != nullptr && !line.empty()) {
      *part += line + "\n";
    }
    if (line.starts_with("; leave ")) examples.back().left = line.substr(8);
    if (!line.starts_with("; take ")) continue;
    std::istringstream numbers(line.substr(7));
    for (size_t number = 0; numbers >> number;) examples.back().taken.push_back(number);
  }
}

}  // namespace

std::vector<FinderExample> finder_examples() {
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(source_dir() + "/test/reduce/finders"))
    if (entry.path().extension() == ".txt") paths.push_back(entry.path());
  std::sort(paths.begin(), paths.end());
  std::vector<FinderExample> examples;
  for (const auto& path : paths) read_example_file(path, examples);
  for (FinderExample& example : examples) {
    const uint32_t minor = example.input.find("; version 1.6") != std::string::npos ? 6 : 3;
    static_cast<NamedModule&>(example) = named_module(example.input, ir::spirv_version(1, minor));
  }
  return examples;
}

}  // namespace spvshrink::testing
