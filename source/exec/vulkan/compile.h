#pragma once

#include "exec/vulkan/driver/driver.h"

namespace spvshrink::exec::vulkan {

// Builds each pipeline of the job, and runs none.
void compile_pipelines(Driver& driver, const Job& job);

}  // namespace spvshrink::exec::vulkan
