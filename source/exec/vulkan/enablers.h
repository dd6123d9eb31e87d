#pragma once

#include <cstdint>
#include <string_view>

// What a device needs for a SPIR-V capability or extension, as Features::has takes it. Empty if nothing that we can
// enable provides it.
namespace spvshrink::vulkan {

std::string_view enablers_of_capability(uint32_t capability);
std::string_view enablers_of_extension(std::string_view extension);

}  // namespace spvshrink::vulkan
