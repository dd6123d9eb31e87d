#pragma once

#include "exec/vulkan/driver.h"

namespace spvshrink::exec::vulkan {

// The stages of a graphics pipeline in order, null where there is none.
using GraphicsStages = std::array<const Shader*, 5>;
enum StagePosition : uint8_t { kVertex, kControl, kEvaluation, kGeometry, kFragment };

// Throws if a stage has more inputs, outputs or vertices than the device allows.
void require_stage_limits(const Driver& driver, const Shader& shader);

// It needs a vertex and a fragment stage, and both tessellation stages or neither.
void create_graphics_pipeline(Scope& scope, const GraphicsStages& stages);

}  // namespace spvshrink::exec::vulkan
