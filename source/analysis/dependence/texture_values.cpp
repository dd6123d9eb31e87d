#include "analysis/dependence/texture_values.h"

#include <algorithm>

#include "analysis/memory/memory.h"
#include "ir/queries.h"

namespace spvshrink::analysis {
namespace {

using ir::Op;
using ir::Trait;

bool is_image_value(const ir::Context& context, ir::Id id) {
  const ir::Instruction& type = context.definition(context.type_of(id));
  return type.is(Op::OpTypeImage) || type.is(Op::OpTypeSampledImage);
}

bool may_read_image(const ir::Context& context, const ir::Instruction& instruction, bool module_has_images) {
  const auto is_image = [&](const ir::Operand& operand) { return is_image_value(context, operand.id()); };
  if (is_opaque(context, instruction))
    return instruction.is(Op::OpFunctionCall) ? module_has_images : std::ranges::any_of(instruction.operands, is_image);
  if (instruction.result == ir::Id::None) return false;
  if (ir::is_atomic(instruction.opcode))
    return ir::storage_class_of(context, ir::Atomic(instruction).pointer()) == spv::StorageClass::Image;
  return accesses_texels(context, instruction);
}

std::vector<Node> image_reads(const ir::Context& context) {
  const bool has_images = std::ranges::any_of(context.module().instructions,
                                              [](const ir::Instruction& each) { return each.is(Op::OpTypeImage); });
  std::vector<Node> reads;
  for (const ir::Index index : context.code())
    if (context.block_of(index).valid() && may_read_image(context, context[index], has_images))
      reads.emplace_back(index);
  return reads;
}

// The reads of memory that invocations share. Each may see any write of another invocation, whatever their order in
// the code.
class SharedReads {
 public:
  explicit SharedReads(const ir::Context& context)
      : context_(context), memory_(context.get<Memory>()), by_location_(memory_.location_limit()) {
    for (const ir::Index index : context.code())
      for (const Access& access : own_accesses(index))
        if (access.reads && is_shared_storage(ir::storage_class_of(context, access.pointer)))
          by_location_[access.location].push_back({Node(index), access.pointer});
  }

  // Those that may see what the instruction writes. Each is given only once.
  std::vector<Node> take_readers_of(ir::Index writer) {
    constexpr size_t kMostToldApart = 256;
    std::vector<Node> taken;
    for (const Access& access : own_accesses(writer)) {
      if (!access.writes) continue;
      std::vector<Read>& reads = by_location_[access.location];
      std::vector<Read> left;
      for (const Read& read : reads) {
        if (reads.size() > kMostToldApart || memory_.may_alias(read.pointer, access.pointer)) {
          taken.push_back(read.node);
        } else {
          left.push_back(read);
        }
      }
      reads = std::move(left);
    }
    return taken;
  }

 private:
  struct Read {
    Node node;
    ir::Id pointer;
  };

  // Those of a call count where they stand in the callee.
  std::span<const Access> own_accesses(ir::Index index) const {
    return context_[index].is(Op::OpFunctionCall) ? std::span<const Access>() : memory_.accesses(index);
  }

  const ir::Context& context_;
  const Memory& memory_;
  std::vector<std::vector<Read>> by_location_;
};

}  // namespace

spirv::Traits traits_of_operation(const ir::Context& context, const ir::Instruction& instruction) {
  return ir::is_ext_inst(instruction.opcode)
             ? spirv::traits_of(ir::extended_set(context, instruction), ir::ExtInst(instruction).number())
             : spirv::traits_of(instruction.opcode);
}

bool accesses_texels(const ir::Context& context, const ir::Instruction& instruction) {
  return spirv::traits_of(instruction.opcode).has_any({Trait::Texture, Trait::Reads, Trait::Writes}) &&
         is_image_value(context, ir::ImageAccess(instruction).image());
}

bool is_opaque(const ir::Context& context, const ir::Instruction& instruction) {
  if (instruction.is(Op::OpFunctionCall)) return !context.get<Memory>().summarized(ir::callee_of(context, instruction));
  if (ir::is_debug_info(context, instruction)) return false;
  const spirv::Traits traits = traits_of_operation(context, instruction);
  return !traits.has(Trait::Known) || traits.has(Trait::Barrier);
}

// The graph has the flow within one invocation. Each round follows that, and the next starts at the reads by which
// other invocations may get what was written.
TextureValues::TextureValues(const ir::Context& context) : came_from_(context.get<DependencyGraph>().size()) {
  SharedReads shared_reads(context);
  std::vector<Node> roots = image_reads(context);
  for (const Node root : roots) came_from_[root] = root;
  while (!roots.empty()) {
    const Slice slice(context.get<DependencyGraph>(), roots, Direction::Forward, Follow::Values);
    roots.clear();
    for (const Node node : slice.nodes())
      if (!contains(node)) came_from_[node] = slice.came_from(node);
    for (const Node node : slice.nodes()) {
      if (node >= context.size()) continue;
      for (const Node reader : shared_reads.take_readers_of(ir::Index(node))) {
        // Even one that is known to hold such a value may have got it from just one of its function's callers.
        roots.push_back(reader);
        if (!contains(reader)) came_from_[reader] = node;
      }
    }
  }
}

}  // namespace spvshrink::analysis
