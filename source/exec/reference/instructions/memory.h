#pragma once

#include "exec/reference/machine/machine.h"

// What the instructions that touch memory share.
namespace spvshrink::exec::reference {

// Where a lane's pointer, image or sampler leads. A fault if that is nowhere.
Pointer target_of(Machine& machine, const Step& step, Lane lane, const Value& pointer);

// A fault if the active lanes' values of this operand are different descriptors of an array, and it is not NonUniform.
void require_uniform_descriptor(Machine& machine, const Step& step, const Register& operand);

// `is_private` is for an access that the Vulkan memory model does not order with those of other invocations.
void store_through(Machine& machine, const Step& step, Lane lane, const Register& pointer,
                   std::span<const Value> scalars, bool is_private = false);

}  // namespace spvshrink::exec::reference
