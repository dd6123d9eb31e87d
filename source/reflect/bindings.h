#pragma once

#include <compare>
#include <optional>

#include "ir/context.h"

namespace spvshrink::reflect {

struct Binding {
  uint32_t set = 0;
  uint32_t binding = 0;

  friend auto operator<=>(const Binding&, const Binding&) = default;
};

// Nothing for a variable without a Binding. One without a DescriptorSet, as OpenGL has them, is in set 0.
std::optional<Binding> binding_of(const ir::Context& module, ir::Id variable);

// Whether the variable is filled through a descriptor.
bool is_resource(const ir::Context& module, ir::Id variable);
// A resource without a DescriptorSet or without a Binding, which Vulkan forbids.
bool is_unbound_resource(const ir::Context& module, ir::Id variable);

// The type of one descriptor of a variable: what it points to, or the element if that is an array.
const ir::Instruction& descriptor_type(const ir::Context& module, ir::Id variable);

}  // namespace spvshrink::reflect
