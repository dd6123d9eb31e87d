#include "testing/named_module.h"

#include <algorithm>
#include <cctype>
#include <functional>
#include <map>
#include <sstream>
#include <stdexcept>

#include "ir/text.h"
#include "testing/shaders.h"

namespace spvshrink::testing {
namespace {

constexpr const char* kCommonLines = R"(OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %out
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 1
%ptr = OpTypePointer Function %int
%private = OpTypePointer Private %int
%int0 = OpConstant %int 0
%int1 = OpConstant %int 1
%int2 = OpConstant %int 2
%maybe = OpUndef %bool
%out = OpVariable %private Private
)";

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::string with_ids_renamed(const std::string& text, const std::function<std::string(const std::string&)>& rename) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    result += text[at];
    if (text[at++] != '%') continue;
    const size_t start = at;
    while (at < text.size() && (std::isalnum(static_cast<unsigned char>(text[at])) != 0 || text[at] == '_')) ++at;
    result += rename(text.substr(start, at - start));
  }
  return result;
}

std::string completed(std::string text, uint32_t version) {
  if (text.find("OpMemoryModel") != std::string::npos) return text;
  if (text.find("%main = ") == std::string::npos) {
    text.insert(text.rfind('%', text.find(" = OpLabel")), "%main = OpFunction %void None %fn\n");
    text += "OpFunctionEnd\n";
  }
  std::string common = kCommonLines;
  if (version < ir::spirv_version(1, 4)) common.erase(common.find(" %out"), 5);
  return common + text;
}

// The longest common subsequence, told as what it leaves out.
std::string line_differences(const std::vector<std::string>& old_lines, const std::vector<std::string>& new_lines) {
  std::vector<std::vector<int>> common(old_lines.size() + 1, std::vector<int>(new_lines.size() + 1));
  for (size_t a = old_lines.size(); a-- > 0;)
    for (size_t b = new_lines.size(); b-- > 0;)
      common[a][b] =
          old_lines[a] == new_lines[b] ? common[a + 1][b + 1] + 1 : std::max(common[a + 1][b], common[a][b + 1]);
  std::string text;
  for (size_t a = 0, b = 0; a < old_lines.size() || b < new_lines.size();) {
    if (a < old_lines.size() && b < new_lines.size() && old_lines[a] == new_lines[b]) {
      ++a;
      ++b;
    } else if (b == new_lines.size() || (a < old_lines.size() && common[a + 1][b] >= common[a][b + 1])) {
      text += "- " + old_lines[a++] + "\n";
    } else {
      text += "+ " + new_lines[b++] + "\n";
    }
  }
  return text;
}

}  // namespace

ir::Id NamedModule::id(const std::string& name) const {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw std::runtime_error("no id is named " + name);
  return ir::Id{static_cast<uint32_t>(found - names.begin() + 1)};
}

std::string NamedModule::changes_in(const ir::Module& edited) const {
  std::map<size_t, size_t> new_ids;
  const auto listing = [&](const ir::Module& listed) {
    const Result<std::string> text = ir::disassemble(ir::serialize(listed), {.header = false, .indent = false});
    if (!text) throw std::runtime_error(text.error().message);
    return lines_of(with_ids_renamed(*text, [&](const std::string& digits) {
      const size_t number = std::stoul(digits);
      if (number <= names.size()) return names[number - 1];
      return "new" + std::to_string(new_ids.try_emplace(number, new_ids.size() + 1).first->second);
    }));
  };
  return line_differences(listing(module), listing(edited));
}

NamedModule named_module(const std::string& text, uint32_t version) {
  NamedModule named;
  named.module = assembled(with_ids_renamed(completed(text, version),
                                            [&](const std::string& name) {
                                              if (std::count(named.names.begin(), named.names.end(), name) == 0)
                                                named.names.push_back(name);
                                              return std::to_string(ir::raw(named.id(name)));
                                            }),
                           version);
  // The text's own capabilities, names and decorations belong ahead of the common declarations.
  std::vector<ir::Instruction>& all = named.module.instructions;
  std::stable_sort(all.begin(), all.end(), [](const ir::Instruction& a, const ir::Instruction& b) {
    return ir::section_of(a.opcode) < ir::section_of(b.opcode);
  });
  return named;
}

}  // namespace spvshrink::testing
