#include "report/source_names.h"

#include <fmt/core.h>

#include "ir/queries.h"
#include "ir/text.h"
#include "spirv/scalar.h"

namespace spvshrink::report {
namespace {

using ir::Op;

std::optional<std::string> scalar_constant_text(const ir::Context& context, ir::Id id) {
  const ir::NumberType type(context.definition(context.type_of(id)));
  if (const auto real = ir::constant_real(context, id))
    return type.width() == 64 ? fmt::format("{}", *real) : fmt::format("{}", static_cast<float>(*real));
  const auto bits = ir::constant_value(context, id);
  if (!bits) return std::nullopt;
  if (context.definition(context.type_of(id)).is(Op::OpTypeBool)) return *bits != 0 ? "true" : "false";
  return type.is_signed() ? std::to_string(spirv::sign_extended(*bits, type.width())) : std::to_string(*bits);
}

}  // namespace

SourceNames::SourceNames(const ir::Context& context) : context_(context), positions_(reflect::source_places(context)) {}

std::string SourceNames::name(ir::Id id) const {
  const std::string name = ir::name_of(context_, id);
  return context_.definition(id).is(Op::OpFunction) ? name.substr(0, name.find('(')) : name;
}

std::string SourceNames::brief(ir::Id id) const {
  const ir::Instruction& value = context_.definition(id);
  const ir::Instruction& type = context_.definition(value.type);
  if (std::optional<std::string> constant = scalar_constant_text(context_, id)) return std::move(*constant);
  if (value.is(Op::OpConstantComposite) && type.is(Op::OpTypeVector) && value.size() <= 4) {
    std::string parts;
    for (const ir::Operand& part : value.operands)
      parts +=
          (parts.empty() ? "(" : ", ") + scalar_constant_text(context_, part.id()).value_or(ir::id_text(part.id()));
    return parts + ")";
  }
  if (std::string own = name(id); !own.empty()) return own;
  // A block without an instance name goes by its type's.
  const std::string block = ir::is_variable(value.opcode) ? name(ir::pointee_type(context_, value.type)) : "";
  return block.empty() ? ir::id_text(id) : block;
}

// SPIRV-Tools tells the name only by disassembling, so it is given a module of just this instruction and its import.
std::string SourceNames::extended_name(const ir::Instruction& instruction) const {
  const ir::ExtInst call(instruction);
  const auto [known, is_new] = extended_names_.try_emplace({call.set(), call.number()});
  if (!is_new) return known->second;
  ir::Module alone{.bound = context_.id_limit(), .instructions = {context_.definition(call.set()), instruction}};
  const Result<std::string> text = ir::disassemble(ir::serialize(alone), {.header = false, .indent = false});
  const std::string before = " " + ir::id_text(call.set()) + " ";
  const size_t at = text ? text->rfind(before) : std::string::npos;
  const size_t start = at + before.size();
  known->second = at == std::string::npos ? "" : text->substr(start, text->find_first_of(" \n", start) - start);
  if (known->second.empty() || known->second == std::to_string(call.number()))
    known->second = ir::String(context_.definition(call.set())).text() + ":" + std::to_string(call.number());
  return known->second;
}

std::string SourceNames::member_name(ir::Id type, uint64_t member) const {
  for (const ir::Use& use : context_.uses(type)) {
    if (use.user >= context_.section(ir::Section::Debug).limit) break;
    if (context_[use.user].is(Op::OpMemberName) && ir::Description(context_[use.user]).member() == member)
      return ir::MemberName(context_[use.user]).text();
  }
  return "";
}

std::vector<SourceNames::Step> SourceNames::path_to(ir::Id& pointer) const {
  constexpr size_t kMostChains = 8;
  std::vector<const ir::Instruction*> chains;
  for (; chains.size() < kMostChains && ir::is_access_chain(context_.definition(pointer).opcode);
       pointer = ir::AccessChain(*chains.back()).base())
    chains.push_back(&context_.definition(pointer));
  std::vector<Step> steps;
  ir::Id type = ir::pointee_type(context_, context_.type_of(pointer));
  for (auto chain = chains.rbegin(); chain != chains.rend(); ++chain) {
    for (size_t operand = 1; operand < (*chain)->size(); ++operand) {
      const uint64_t element = ir::constant_value(context_, (*chain)->id(operand)).value_or(0);
      const bool in_struct = context_.definition(type).is(Op::OpTypeStruct);
      steps.push_back({(*chain)->id(operand), in_struct ? member_name(type, element) : ""});
      type = ir::element_type(context_, type, element);
    }
  }
  return steps;
}

std::string SourceNames::expression(ir::Id id, const std::function<std::string(ir::Id)>& index_text) const {
  const std::vector<Step> steps = path_to(id);
  std::string text = brief(id);
  for (const Step& step : steps)
    text +=
        step.member.empty() ? "[" + (index_text ? index_text(step.index) : brief(step.index)) + "]" : "." + step.member;
  return text;
}

std::vector<std::string> SourceNames::members_on_path(ir::Id pointer) const {
  std::vector<std::string> members;
  for (Step& step : path_to(pointer))
    if (!step.member.empty()) members.push_back(std::move(step.member));
  return members;
}

std::string instruction_id(const ir::Context& context, ir::Index index) {
  return context[index].result != ir::Id::None ? ir::id_text(context[index].result) : "#" + std::to_string(index);
}

}  // namespace spvshrink::report
