#pragma once

#include "pipeline/stage_facts.h"

// A misfit is a place where the parts of a pipeline do not fit each other, by Vulkan's rules or its validation layer's
// warnings, as far as shrinking could break those. A candidate may have only the misfits that its input has, so each
// text names its place in words that stay the same while the pipeline shrinks.
namespace spvshrink::pipeline {

enum class Gravity : uint8_t {
  Remark,  // Vulkan allows it, at least with some feature, but the validation layer may warn.
  Fault,   // Vulkan forbids it, so no driver is blamed. Games get away with it.
  Fatal,   // Few drivers survive it.
};

using Misfits = std::map<std::string, Gravity>;

// Within the state, whatever the shaders are.
Misfits state_misfits(const Description& description);

// Those too, and between the stages and the state or one another.
Misfits misfits_of(const Description& description, const std::vector<Survey>& pipelines);

// Empty if there is none as grave as that.
std::string first_misfit(const Misfits& misfits, Gravity least);

}  // namespace spvshrink::pipeline
