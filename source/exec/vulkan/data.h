#pragma once

#include <array>
#include <chrono>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reflect/block_layout.h"

// What goes into a run on a device, and what comes out.
namespace spvshrink::vulkan {

using Bytes = std::vector<uint8_t>;

using reflect::Scalar;

// Where a buffer or image is bound.
struct Slot {
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;  // In an array of descriptors.

  friend auto operator<=>(const Slot&, const Slot&) = default;
};

struct Inputs {
  std::string entry;  // May be empty if there is only one.
  uint64_t seed = 0;
  std::array<uint32_t, 3> groups = {1, 1, 1};
  // What is not given is filled from the seed; what the shader does not use is ignored. The contents of element 0 also
  // serve the other elements of an array that have none of their own.
  std::map<Slot, Bytes> buffers;
  std::optional<Bytes> push;
  std::map<uint32_t, std::string> spec;       // By SpecId, as text that is read as the constant's type.
  std::chrono::duration<double> timeout{30};  // For the device to execute the shader.
  bool validate = true;                       // Drivers may do anything with an invalid module.
};

// The number of texels along each coordinate of the image that a run makes for an OpTypeImage.
std::array<uint32_t, 3> texel_counts(const ir::Instruction& image_type);

// A buffer, or an image's texels.
struct Memory {
  Slot slot;
  std::string name;
  bool writable = false;
  std::vector<Scalar> scalars;  // By offset, without overlaps. Padding has none.
  Bytes before;
  Bytes after;
};

enum class Verdict : uint8_t {
  Done,
  Failed,       // A bad module or input, or an error from the driver.
  Unsupported,  // The module needs what this device, or Vulkan, lacks.
  Lost,         // The device was lost or timed out, and is of no further use.
};

struct Outcome {
  Verdict verdict = Verdict::Done;
  std::string reason;            // Unless it is done.
  std::vector<Memory> memories;  // By slot.
  Bytes push;

  bool done() const { return verdict == Verdict::Done; }
};

}  // namespace spvshrink::vulkan
