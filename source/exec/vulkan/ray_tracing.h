#pragma once

#include "exec/vulkan/driver/driver.h"

namespace spvshrink::exec::vulkan {

// Each shader gets a group of its own. One of them must generate rays.
void create_ray_tracing_pipeline(Scope& scope, std::span<const Shader* const> shaders);

}  // namespace spvshrink::exec::vulkan
