#include "io/nesting.h"

#include "ir/views.h"

#include <algorithm>
#include <unordered_map>

namespace spvshrink::io {
namespace {

using NestingDepths = std::unordered_map<ir::Id, uint32_t>;

uint32_t deepest_type(const ir::Module& module) {
  NestingDepths depths;
  uint32_t deepest = 0;
  for (const ir::Instruction& type : module.instructions) {
    if (!type.is(ir::Op::OpTypeStruct) && !type.is(ir::Op::OpTypeArray) && !type.is(ir::Op::OpTypeRuntimeArray))
      continue;
    uint32_t inner = 0;
    type.for_each_id([&](ir::Id member) { inner = std::max(inner, depths[member]); });
    depths[type.result] = inner + 1;
    deepest = std::max(deepest, inner + 1);
  }
  return deepest;
}

// Blocks come after their dominators, so the first instruction to name a block knows its depth.
uint32_t deepest_construct(const ir::Module& module) {
  NestingDepths depths;
  uint32_t depth = 0;
  uint32_t deepest = 0;
  for (const ir::Instruction& instruction : module.instructions) {
    if (instruction.is(ir::Op::OpLabel)) depth = depths[instruction.result];
    if (ir::is_merge(instruction.opcode)) {
      depths.emplace(ir::Merge(instruction).merge_block(), depth);
      deepest = std::max(deepest, ++depth);
    }
    if (ir::is_merge(instruction.opcode) || ir::is_branch(instruction.opcode))
      instruction.for_each_id([&](ir::Id target) { depths.emplace(target, depth); });
  }
  return deepest;
}

Status check_depth(const std::string& what, uint32_t depth) {
  if (depth <= ir::kMaxNesting) return {};
  return Error{what + " nested " + std::to_string(depth) + " deep; the limit is " + std::to_string(ir::kMaxNesting)};
}

}  // namespace

Status check_nesting(const ir::Module& module) {
  if (Status types = check_depth("types are", deepest_type(module)); !types) return types;
  return check_depth("control flow is", deepest_construct(module));
}

}  // namespace spvshrink::io
