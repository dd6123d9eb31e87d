#pragma once

#include "ir/context.h"
#include "vulkan/driver.h"

namespace spvshrink::vulkan {

Outcome execute_compute(Driver& driver, const ir::Context& module, const Inputs& inputs);

}  // namespace spvshrink::vulkan
