#pragma once

#include <array>
#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exec/image_shape.h"
#include "ir/validator.h"

// What goes into a run.
namespace spvshrink::exec {

using Bytes = std::vector<uint8_t>;

using reflect::DescriptorKind, reflect::Model, reflect::Resource, reflect::Scalar, reflect::Shader;

// Where a buffer or image is bound.
struct Slot {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;  // In an array of descriptors.

  friend auto operator<=>(const Slot&, const Slot&) = default;
};

struct Inputs {
  uint64_t seed = 0;
  std::array<uint32_t, 3> groups = {1, 1, 1};
  // What is not given is filled from the seed; what the shader does not use is ignored. The contents of element 0 also
  // serve the other elements of an array that have none of their own.
  std::map<Slot, Bytes> buffers;
  std::optional<Bytes> push;
  std::map<uint32_t, std::string> spec;        // By SpecId, as text that is read as the constant's type.
  std::chrono::duration<double> timeout{30};   // For the device to execute the shader.
  bool validate = true;                        // Drivers may do anything with an invalid module.
  ir::ValidatorWorkers* validators = nullptr;  // Optional. A remote executor is a worker itself, and needs none.
  uint32_t subgroup_size = 8;                  // For the reference. A device has its own.
};

struct Stage {
  ir::Words words;
  // If it is empty, a module to execute must have one entry point, and one to compile gives all that it has.
  std::string entry;
};

struct Job {
  // The shader under test, then other stages of its pipeline. What a pipeline still lacks is generated.
  std::vector<Stage> stages;
  Inputs inputs;
  bool compile_only = false;
};

}  // namespace spvshrink::exec
