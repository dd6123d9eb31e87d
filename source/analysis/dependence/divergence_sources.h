#pragma once

#include "analysis/dependence/uniformity.h"

namespace spvshrink::analysis {

enum class Variation : uint8_t { Never, WithInputs, Always };

// When an instruction's result differs among the group. A variable counts as what it holds on entry.
Variation variation_of(const ir::Context& context, ir::Index index, InvocationGroup group);

// Whether invocations that use one address in this storage class see the same memory.
bool is_common_storage(spv::StorageClass storage);

}  // namespace spvshrink::analysis
