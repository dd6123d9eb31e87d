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
    switch (type.opcode) {
      case Op::OpTypeBool:
        return true;
      case Op::OpTypeInt:
        return type.word(0) >= 32 ||
               ir::has_capability(context_, type.word(0) == 8 ? spv::Capability::Int8 : spv::Capability::Int16);
      case Op::OpTypeFloat:
        return type.word(0) >= 32 || (type.word(0) == 16 && ir::has_capability(context_, spv::Capability::Float16));
      case Op::OpTypeVector:
      case Op::OpTypeMatrix:
      case Op::OpTypeArray:
        return contains(type.id(0));
      case Op::OpTypeStruct:
        return std::all_of(type.operands.begin(), type.operands.end(),
                           [&](const ir::Operand& member) { return contains(member.id()); });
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
