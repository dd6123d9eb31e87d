#pragma once

#include <span>

#include "exec/vulkan/driver.h"
#include "ir/context.h"

namespace spvshrink::vulkan {

void compile_pipelines(Driver& driver, const ir::Context& module, std::span<const ir::Context* const> partners,
                       const Inputs& inputs);

}  // namespace spvshrink::vulkan
