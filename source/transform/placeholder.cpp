#include "transform/placeholder.h"

#include <algorithm>

#include "ir/queries.h"

namespace spvshrink::transform {
namespace {

using ir::Op;

// A type is declared after its parts, so one pass over the declarations settles all.
class PlainTypes {
 public:
  explicit PlainTypes(const ir::Context& context) : context_(context), plain_(context.globals().size()) {
    for (const ir::Index index : context.section(ir::Section::Declarations)) plain_[index] = decide(context[index]);
  }

  bool contains(ir::Id type) const {
    return context_.index_of(type) < plain_.size() && plain_[context_.index_of(type)];
  }

 private:
  bool decide(const ir::Instruction& type) const {
    const uint32_t width = ir::NumberType(type).width();
    switch (type.opcode) {
      case Op::OpTypeBool:
        return true;
      case Op::OpTypeInt:
        return width >= 32 || ir::has_capability(context_, width == 8 ? spv::Capability::Int8 : spv::Capability::Int16);
      case Op::OpTypeFloat:
        return width >= 32 || (width == 16 && ir::has_capability(context_, spv::Capability::Float16));
      case Op::OpTypeVector:
      case Op::OpTypeMatrix:
      case Op::OpTypeArray:
        return contains(ir::ArrayType(type).element());
      case Op::OpTypeStruct:
        return std::ranges::all_of(type.operands, [&](const ir::Operand& member) { return contains(member.id()); });
      default:
        return false;
    }
  }

  const ir::Context& context_;
  std::vector<bool> plain_;
};

}  // namespace

bool is_plain_type(const ir::Context& context, ir::Id type) { return context.get<PlainTypes>().contains(type); }

ir::Id placeholder(ir::Editor& editor, ir::Id type, Placeholder kind) {
  if (kind == Placeholder::Undef) return editor.undef(type);
  const Op opcode = editor.context().definition(type).opcode;
  if (opcode == Op::OpTypeBool) return editor.bool_constant(false);
  return opcode == Op::OpTypeInt || opcode == Op::OpTypeFloat ? editor.constant(type, 0) : editor.null_constant(type);
}

}  // namespace spvshrink::transform
