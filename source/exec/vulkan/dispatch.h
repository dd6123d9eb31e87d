#pragma once

#include "exec/vulkan/driver.h"

namespace spvshrink::exec::vulkan {

// Runs a compute shader.
Outcome dispatch(Driver& driver, const Shader& shader, const Inputs& inputs);

}  // namespace spvshrink::exec::vulkan
