#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <spirv/unified1/spirv.hpp11>
#include <string>
#include <string_view>

namespace spvshrink::generate {

// A feature is a part of SPIR-V that a shader may use, such as "int64", "atomics" or "fragment". Each shader draws
// some.
std::span<const std::string_view> feature_names();

struct Options {
  // What the device or tool supports. Empty allows all.
  std::function<bool(spv::Capability)> allows;
  // By feature name: a factor on its chance of being drawn. With 0 it never is.
  std::map<std::string, double, std::less<>> weights;
  // The highest version to write, as in a module's header; 0 for the default.
  std::uint32_t spirv_version = 0;
};

}  // namespace spvshrink::generate
