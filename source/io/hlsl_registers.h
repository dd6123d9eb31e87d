#pragma once

#include "ir/module.h"

namespace spvshrink::io {

// HLSL counts its b, t, s and u registers apart, but glslang takes each number for a binding. Of the resources that
// then share one, all but the first move past the highest binding. A texture and its sampler may stay together.
ir::Module with_separate_bindings(ir::Module module);

}  // namespace spvshrink::io
