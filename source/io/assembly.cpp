#include "io/assembly.h"

#include <algorithm>
#include <cstdio>
#include <optional>
#include <unordered_set>

#include "io/versions.h"
#include "ir/context.h"
#include "ir/text.h"

namespace spvshrink::io {
namespace {

// Where the blank lines and comments at the top end.
size_t first_instruction_at(std::string_view text) {
  size_t at = text.find_first_not_of(" \t\r\n");
  while (at < text.size() && text[at] == ';') at = text.find_first_not_of(" \t\r\n", text.find('\n', at));
  return std::min(at, text.size());
}

std::optional<uint32_t> version_in_comment(std::string_view text) {
  const std::string_view comments = text.substr(0, first_instruction_at(text));
  for (size_t at = comments.find(';'); at < comments.size(); at = comments.find(';', at + 1)) {
    uint8_t major = 0;
    uint8_t minor = 0;
    if (std::sscanf(std::string(comments.substr(at, 40)).c_str(), "; Version: %hhu.%hhu", &major, &minor) == 2)
      return ir::spirv_version(major, minor);
  }
  return std::nullopt;
}

// SPIR-V 1.4 dropped BufferBlock, and made entry points list every global variable that they use.
bool predates_version_1_4(const ir::Module& module) {
  std::unordered_set<ir::Id> listed;
  std::unordered_set<ir::Id> unlisted;
  bool in_function = false;
  bool old = false;
  for (const ir::Instruction& instruction : module.instructions) {
    in_function |= instruction.is(ir::Op::OpFunction);
    if (in_function) {
      instruction.for_each_id([&](ir::Id id) { old |= unlisted.contains(id); });
    } else if (instruction.is(ir::Op::OpEntryPoint)) {
      instruction.for_each_id([&](ir::Id id) { listed.insert(id); });
    } else if (instruction.is(ir::Op::OpDecorate)) {
      old |= ir::Decoration(instruction).kind() == spv::Decoration::BufferBlock;
    } else if (instruction.is(ir::Op::OpVariable)) {
      const auto storage = ir::Variable(instruction).storage();
      if (!listed.contains(instruction.result)) {
        unlisted.insert(instruction.result);
      } else if (storage != spv::StorageClass::Input && storage != spv::StorageClass::Output) {
        return false;
      }
    }
  }
  return old;
}

bool is_forbidden_in_version_1_6(const ir::Context& context, const ir::Instruction& instruction) {
  if (instruction.is(ir::Op::OpBranchConditional))
    return ir::BranchConditional(instruction).if_true() == ir::BranchConditional(instruction).if_false();
  if (instruction.is(ir::Op::OpTypeSampledImage))
    return ir::ImageType(context.definition(ir::SampledImageType(instruction).image())).dim() == spv::Dim::Buffer;
  return instruction.is(ir::Op::OpLessOrGreater);
}

uint32_t newest_fitting_version(ir::Module module) {
  if (predates_version_1_4(module)) return ir::spirv_version(1, 3);
  const ir::Context context(std::move(module));
  for (const ir::Index index : context.instructions())
    if (is_forbidden_in_version_1_6(context, context[index])) return ir::spirv_version(1, 5);
  return ir::spirv_version(1, 6);
}

}  // namespace

bool looks_like_assembly(std::string_view text) {
  const std::string_view start = text.substr(first_instruction_at(text));
  if (start.starts_with("Op")) return start.size() > 2 && start[2] >= 'A' && start[2] <= 'Z';
  return start.starts_with('%') && start.find("Op") != std::string_view::npos;
}

Result<ir::Words> read_assembly(std::string_view text, const std::string& target_env) {
  std::optional<uint32_t> version = version_in_comment(text);
  if (!version) version = version_of_environment(target_env);
  if (const Status known = version ? check_version(*version) : Status(); !known) return known.error();
  Result<ir::Words> words = ir::assemble(text, version.value_or(ir::spirv_version(1, 6)));
  if (!words) return with_upgrade_advice(words.error());
  if (version) return words;
  if (Result<ir::Module> module = ir::parse(*words)) (*words)[1] = newest_fitting_version(*std::move(module));
  return words;
}

}  // namespace spvshrink::io
