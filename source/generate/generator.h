#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "generate/core/options.h"

// Random shaders that are valid for Vulkan and free of undefined behaviour. docs/generator.md says what is in them.
// mutator.h makes variants of real shaders.
namespace spvshrink::generate {

struct Shader {
  std::vector<std::uint32_t> words;
  std::vector<std::string> features;  // Those drawn.
};

// A pure function.
Shader shader(std::uint64_t seed, std::uint64_t number, const Options& options = {});

// The features that any module uses, so that a known bug's trigger can be drawn less. None if it does not parse.
std::vector<std::string> features_in(std::span<const std::uint32_t> words);

}  // namespace spvshrink::generate
