#pragma once

#include "exec/vulkan/driver.h"
#include "ir/context.h"

namespace spvshrink::vulkan {

Outcome execute_compute(Driver& driver, const ir::Context& module, const Inputs& inputs);

}  // namespace spvshrink::vulkan
