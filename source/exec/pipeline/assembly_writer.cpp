#include "exec/pipeline/assembly_writer.h"

#include <fmt/core.h>

#include "exec/refusal.h"
#include "ir/queries.h"
#include "ir/text.h"

namespace spvshrink::exec {
namespace {

using ir::Op;

constexpr uint32_t kMostDistancesRead = 1024;

constexpr std::pair<spv::Decoration, const char*> kPlacements[] = {
    {spv::Decoration::Location, "Location"},
    {spv::Decoration::Component, "Component"},
    {spv::Decoration::Patch, "Patch"},
    {spv::Decoration::PerPrimitiveEXT, "PerPrimitiveEXT"}};

std::string placement_text(spv::Decoration kind, const char* name, uint32_t value) {
  const bool has_value = kind == spv::Decoration::Location || kind == spv::Decoration::Component;
  return has_value ? fmt::format("{} {}", name, value) : name;
}

}  // namespace

char number_kind(const ir::Instruction& scalar_type) {
  if (scalar_type.is(Op::OpTypeFloat)) return 'f';
  return ir::NumberType(scalar_type).is_signed() ? 'i' : 'u';
}

std::string AssemblyWriter::declare(const std::string& text) {
  const auto [found, is_new] = declared_.try_emplace(text);
  if (is_new) {
    found->second = fresh();
    declarations_ += found->second + " = " + text + "\n";
  }
  return found->second;
}

std::string AssemblyWriter::number_type(char kind, uint32_t width, uint32_t count) {
  if (width == 64 || (width < 32 && has_narrow_arithmetic_)) {
    capability(fmt::format("{}{}", kind == 'f' ? "Float" : "Int", width));
  } else if (width == 16) {
    capability("StorageInputOutput16");
  } else if (width < 16) {
    unsupported("an input or output of the stage has 8-bit numbers");
  }
  const std::string scalar = declare(kind == 'f' ? fmt::format("OpTypeFloat {}", width)
                                                 : fmt::format("OpTypeInt {} {:d}", width, kind == 'i'));
  return count == 1 ? scalar : declare(fmt::format("OpTypeVector {} {}", scalar, count));
}

std::string AssemblyWriter::array_of(const std::string& type, uint32_t length) {
  return declare("OpTypeArray " + type + " " + index(length));
}

std::string AssemblyWriter::copy_type(const Shader& from, ir::Id type) {
  std::vector<const ir::Instruction*> pending = {&from.module.definition(type)};
  while (!pending.empty()) {
    const ir::Instruction* next = pending.back();
    const size_t waiting = pending.size();
    next->for_each_id([&](ir::Id id) {
      const ir::Instruction* part = &from.module.definition(id);
      if (ir::is_type(*part) && !next->is(Op::OpTypePointer) && !copies_.contains(part)) pending.push_back(part);
    });
    if (pending.size() > waiting) continue;
    if (!copies_.contains(next)) copies_.emplace(next, copy_declaration(from, *next));
    pending.pop_back();
  }
  return copies_.at(&from.module.definition(type));
}

std::string AssemblyWriter::copy_declaration(const Shader& from, const ir::Instruction& type) {
  const auto part = [&](uint32_t index) {
    return copies_[&from.module.definition(ir::element_type(from.module, type.result, index))];
  };
  const auto count = static_cast<uint32_t>(from.constants.element_count(type.result).value_or(1));
  if (type.is(Op::OpTypeArray)) return array_of(part(0), count);
  if (type.is(Op::OpTypeVector) || type.is(Op::OpTypeMatrix))
    return declare(fmt::format("{} {} {}", ir::opcode_name(type.opcode), part(0), count));
  if (type.is(Op::OpTypeBool)) return declare("OpTypeBool");
  if (type.is(Op::OpTypePointer)) unsupported("no partner stage can be made for a pointer that the stages share");
  if (!type.is(Op::OpTypeStruct)) return number_type(number_kind(type), ir::NumberType(type).width());

  std::string id = fresh();
  declarations_ += id + " = OpTypeStruct";
  for (uint32_t member = 0; member < count; ++member) {
    declarations_ += " " + part(member);
    for (const auto& [kind, name] : kPlacements)
      if (const auto found = ir::decoration_value(from.module, type.result, member, kind))
        annotate(fmt::format("OpMemberDecorate {} {} {}", id, member, placement_text(kind, name, *found)));
  }
  declarations_ += "\n";
  if (ir::has_decoration(from.module, type.result, spv::Decoration::Block)) decorate(id, "Block");
  return id;
}

void AssemblyWriter::copy_placement(const ir::Context& from, ir::Id variable, const std::string& to) {
  for (const auto& [kind, name] : kPlacements)
    if (const auto found = ir::decoration_value(from, variable, kind)) decorate(to, placement_text(kind, name, *found));
}

std::string AssemblyWriter::variable(const std::string& storage, const std::string& type) {
  const std::string pointer = declare("OpTypePointer " + storage + " " + type);
  std::string id = fresh();
  declarations_ += fmt::format("{} = OpVariable {} {}\n", id, pointer, storage);
  interface_ += " " + id;
  return id;
}

std::string AssemblyWriter::value(const std::string& opcode, const std::string& type, const std::string& operands) {
  std::string id = fresh();
  code_ += fmt::format("{} = {} {} {}\n", id, opcode, type, operands);
  return id;
}

std::string AssemblyWriter::pointer_to(const std::string& storage, const std::string& type,
                                       std::string base_and_indices, const std::vector<uint32_t>& path) {
  for (const uint32_t step : path) base_and_indices += " " + index(step);
  return value("OpAccessChain", declare("OpTypePointer " + storage + " " + type), base_and_indices);
}

std::string AssemblyWriter::resized(const std::string& value, char kind, uint32_t width, uint32_t count) {
  const char* conversion = kind == 'f' ? "OpFConvert" : kind == 'i' ? "OpSConvert" : "OpUConvert";
  return this->value(conversion, number_type(kind, width, count), value);
}

void AssemblyWriter::use_mesh_shading() {
  capability("MeshShadingEXT");
  extension("SPV_EXT_mesh_shader");
}

ir::Module AssemblyWriter::finish(const std::string& execution_model, const std::string& terminator) {
  std::string text;
  for (const std::string& line : capabilities_) text += line;
  for (const std::string& line : extensions_) text += line;
  text += fmt::format(
      "OpMemoryModel Logical GLSL450\nOpEntryPoint {} %main \"main\"{}\n{}{}{}%void = OpTypeVoid\n"
      "%signature = OpTypeFunction %void\n%main = OpFunction %void None %signature\n%start = OpLabel\n{}"
      "{}\nOpFunctionEnd\n",
      execution_model, interface_, modes_, annotations_, declarations_, code_, terminator);
  // The extensions for mesh shaders and ray tracing need 1.4.
  const auto words = ir::assemble(text, ir::spirv_version(1, extensions_.empty() ? 3 : 4));
  if (!words) unsupported("no partner stage can be made: " + words.error().message);
  auto module = ir::parse(*words);
  if (!module) unsupported("no partner stage can be made: " + module.error().message);
  return *std::move(module);
}

// Blocks of built-ins list the distances even if nothing uses them; the capability tells.
uint32_t distances_read(const Shader& shader, const reflect::Interface& inputs, const Distances& kind) {
  const auto found = inputs.built_ins.find(kind.built_in);
  if (found == inputs.built_ins.end() || !ir::has_capability(shader.module, kind.capability)) return 0;
  if (found->second > kMostDistancesRead) unsupported(std::string("no device has so long an array of ") + kind.name);
  return std::max(found->second, 1U);
}

}  // namespace spvshrink::exec
