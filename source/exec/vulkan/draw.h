#pragma once

#include "exec/pipeline/setup.h"
#include "exec/vulkan/driver/driver.h"

namespace spvshrink::exec::vulkan {

// Executes a setup that has a draw.
Outcome draw(Driver& driver, const Setup& setup);

}  // namespace spvshrink::exec::vulkan
