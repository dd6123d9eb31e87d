#pragma once

#include <string>

#include "exec/vulkan/data.h"
#include "ir/module.h"

// The messages between a RemoteDevice and its worker. Both are the same program, so the format has no version.
namespace spvshrink::vulkan {

struct Request {
  ir::Words words;
  Inputs inputs;
};

std::string encode(Request request);
std::string encode(Outcome outcome);
// False for a damaged message: the worker shares its memory with a driver that may be at fault.
bool decode(std::string_view message, Request& request);
bool decode(std::string_view message, Outcome& outcome);

}  // namespace spvshrink::vulkan
