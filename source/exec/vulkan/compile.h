#pragma once

#include <deque>

#include "exec/vulkan/driver.h"

namespace spvshrink::exec::vulkan {

// `modules` are the job's stages. A lone one that names no entry point gets a pipeline for each in turn.
void compile_pipelines(Driver& driver, const Job& job, const std::deque<ir::Context>& modules);

}  // namespace spvshrink::exec::vulkan
