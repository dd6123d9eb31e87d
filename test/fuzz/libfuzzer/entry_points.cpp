// Connects libFuzzer to the target that SPVSHRINK_FUZZ_TARGET names.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "fuzz/mutation.h"
#include "fuzz/targets.h"

namespace spvshrink::fuzz {
namespace {

constexpr const Target& kTarget = *std::find_if(std::begin(kTargets), std::end(kTargets), [](const Target& target) {
  return target.name == SPVSHRINK_FUZZ_TARGET;
});

void write_seeds(const std::filesystem::path& folder) {
  size_t number = 0;
  for (const std::string& seed : kTarget.seeds())
    std::ofstream(folder / ("seed-" + std::to_string(number++)), std::ios::binary) << seed;
}

// With SPVSHRINK_FINDINGS set to a folder, the input and the message go there and fuzzing goes on.
void report(std::string_view input, const std::string& message) {
  const char* folder = std::getenv("SPVSHRINK_FINDINGS");
  if (folder == nullptr) {
    std::fprintf(stderr, "error: %s\n", message.c_str());
    std::abort();
  }
  const std::string path = std::string(folder) + "/" + std::to_string(std::hash<std::string_view>()(input));
  if (!(std::ofstream(path, std::ios::binary) << input) || !(std::ofstream(path + ".txt") << message)) {
    std::perror(path.c_str());
    std::abort();
  }
}

}  // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

// An empty corpus folder gets the seeds.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (const char* argument : std::span(*arguments, *count).subspan(1))
    if (std::error_code ignored;
        std::filesystem::is_directory(argument, ignored) && std::filesystem::is_empty(argument))
      write_seeds(argument);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  if (const Status kept = kTarget.check({data, size}); !kept) report({data, size}, kept.error().message);
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  std::mt19937 random(seed);
  if (random() % 100 < kTarget.structured_percent) {
    if (const Result<ir::Module> module = module_in_binary({reinterpret_cast<const char*>(data), size})) {
      const std::string binary = binary_of(mutated(*module, random));
      if (binary.size() <= max_size) return std::copy(binary.begin(), binary.end(), data) - data;
    }
  }
  return LLVMFuzzerMutate(data, size, max_size);
}

}  // namespace spvshrink::fuzz
