#include <algorithm>

#include "fuzz/targets.h"
#include "io/input.h"
#include "io/text_encoding.h"
#include "ir/text.h"
#include "testing/named_module.h"

namespace spvshrink::fuzz {
namespace {

// An #include would make the outcome depend on this machine's files.
bool may_read_other_files(std::string_view bytes) {
  const Result<std::string> text = io::decode_text(bytes);
  return text && text->find("include") != std::string::npos;
}

Status check_refusal(const std::string& message, const std::string& path) {
  if (!message.starts_with(path + ": ") || message.size() == path.size() + 2)
    return Error{"the refusal lacks the file or the cause: " + message};
  if (std::any_of(message.begin(), message.end(), [](unsigned char letter) { return letter < ' '; }))
    return Error{"the refusal is not one plain line: " + message};
  return {};
}

std::string in_other_byte_order(std::string binary) {
  for (auto word = binary.begin(); word != binary.end(); word += 4) std::reverse(word, word + 4);
  return binary;
}

std::string in_utf16(std::string_view ascii) {
  std::string wide = "\xFF\xFE";
  for (const char letter : ascii) wide += {letter, '\0'};
  return wide;
}

}  // namespace

Status check_reader(std::string_view bytes) {
  if (may_read_other_files(bytes)) return {};
  const std::string path = "input.comp";
  // glslang is not ours to mend, and the program runs it in a child process.
  const auto no_compiler = [](auto&&...) -> Result<ir::Words> { return Error{"it is source text"}; };
  const Result<ir::Module> module = io::decode_module(bytes, path, {.compiler = no_compiler});
  if (!module) return check_refusal(module.error().message, path);

  const std::string binary = binary_of(*module);
  const bool is_only_padded =
      bytes.starts_with(binary) && bytes.find_first_not_of(std::string_view("\0\r\n", 3), binary.size()) == bytes.npos;
  if (bytes.starts_with(binary.substr(0, 4)) && !is_only_padded) return Error{"a binary changed on being read"};
  for (const std::string& written : {binary, in_other_byte_order(binary)}) {
    const Result<ir::Module> again = io::decode_module(written, path);
    if (!again) return Error{"what was read cannot be read again: " + again.error().message};
    if (binary_of(*again) != binary) return Error{"a module changed on being read again"};
  }
  return {};
}

std::vector<std::string> reader_seeds() {
  const ir::Module module = testing::named_module(R"(
    %pair = OpTypeStruct %int %int
    %pairs = OpTypeArray %pair %int2
    %entry = OpLabel
    OpSelectionMerge %end None
    OpSwitch %int1 %end 1 %case
    %case = OpLabel
    OpStore %out %int2 Aligned 4
    OpBranch %end
    %end = OpLabel
    OpReturn
  )")
                                .module;
  const std::string text = *ir::disassemble(ir::serialize(module));
  return {
      binary_of(module),
      in_other_byte_order(binary_of(module)),
      text,
      *ir::disassemble(ir::serialize(module), {.friendly_names = true, .header = false}),
      "\xEF\xBB\xBF; Version: 1.5\r\nOpCapability Shader\r\nOpName %7 \"\xC3\xA9\"\r\n",
      in_utf16("OpCapability Shader\r\nOpMemoryModel Logical GLSL450\r\n"),
      "\t// 16.0.0\n\t0x07230203,0x00010000,0x0008000b,0x00000001,0x00000000,0x00020011,0x00000001\n",
      "#pragma once\nconst uint32_t code[] = {\n\t0x07230203,0x00010000,0x0008000b,0x00000001,0x00000000\n};\n",
      "#version 450\nlayout(binding = 0) buffer B { int a; };\nvoid main() { a = 1; }\n",
      "RWBuffer<int> b : register(u0);\n[numthreads(1, 1, 1)] void main() { b[0] = 1; }\n",
  };
}

}  // namespace spvshrink::fuzz
