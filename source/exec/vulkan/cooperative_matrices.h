#pragma once

#include "exec/vulkan/driver/driver.h"

namespace spvshrink::exec::vulkan {

// A device takes only the sizes and types of cooperative matrix that it lists. Throws for any other.
void require_cooperative_matrices(const Driver& driver, const Shader& shader);

}  // namespace spvshrink::exec::vulkan
