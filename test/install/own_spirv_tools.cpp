// A program that was written for spvtools::Optimizer, and still links a SPIRV-Tools of its own, perhaps another
// version.
#include <spirv-shrink/optimizer.h>

#include <cstdio>
#include <spirv-tools/optimizer.hpp>

template <typename AnyOptimizer>
bool optimizes(const std::vector<uint32_t>& words, const std::vector<std::string>& passes) {
  AnyOptimizer optimizer(SPV_ENV_VULKAN_1_1);
  optimizer.SetMessageConsumer([](auto, auto, const auto&, const char* message) { std::puts(message); });
  std::vector<uint32_t> result;
  return optimizer.RegisterPassesFromFlags(passes) && optimizer.Run(words.data(), words.size(), &result) &&
         result.size() < words.size();
}

// Reads a binary from stdin.
int main() {
  std::vector<uint32_t> words;
  for (uint32_t word = 0; std::fread(&word, sizeof word, 1, stdin) == 1;) words.push_back(word);
  const bool valid = spvtools::SpirvTools(SPV_ENV_VULKAN_1_1).Validate(words);
  return valid && optimizes<spvtools::Optimizer>(words, {"-O"}) &&
                 optimizes<spvshrink::Optimizer>(words, {"--inline", "--ssa", "-O"})
             ? 0
             : 1;
}
