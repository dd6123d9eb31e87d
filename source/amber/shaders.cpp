#include "amber/shaders.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "io/shader_source.h"
#include "io/text_encoding.h"
#include "io/versions.h"
#include "ir/text.h"
#include "opt/stock_passes.h"
#include "reflect/entry_points.h"
#include "support/files.h"

namespace spvshrink::amber {
namespace {

constexpr std::string_view kPassthrough = R"(
  OpCapability Shader
  OpMemoryModel Logical GLSL450
  OpEntryPoint Vertex %main "main" %corner %position
  OpDecorate %corner Location 0
  OpDecorate %position BuiltIn Position
  %void = OpTypeVoid
  %signature = OpTypeFunction %void
  %float = OpTypeFloat 32
  %vec4 = OpTypeVector %float 4
  %in = OpTypePointer Input %vec4
  %out = OpTypePointer Output %vec4
  %corner = OpVariable %in Input
  %position = OpVariable %out Output
  %main = OpFunction %void None %signature
  %start = OpLabel
  %value = OpLoad %vec4 %corner
  OpStore %position %value
  OpReturn
  OpFunctionEnd)";

// What glslang calls the text.
constexpr std::string_view kEmbeddedName = "shader";

Status validate_loosely(ir::WordSpan words, const CompileOptions& options) {
  return ir::validate(words, {.skip_block_layout = true, .skip_debug_info = true, .workers = options.validators});
}

Result<ir::Words> assemble_oldest(std::string_view text, const CompileOptions& options) {
  Result<ir::Words> words = ir::assemble(text, ir::spirv_version(1, 0));
  if (!words) return words;
  for (const uint32_t minor : {0, 3, 4, 5, 6}) {
    (*words)[1] = ir::spirv_version(1, minor);
    if (validate_loosely(*words, options)) break;
  }
  return words;
}

Result<ir::Words> words_in_hex_bytes(const std::string& text) {
  std::string bytes;
  std::istringstream stream(text);
  for (unsigned byte = 0; stream >> std::hex >> byte && byte <= 0xFF;) bytes += static_cast<char>(byte);
  if (!stream.eof() || bytes.size() % 4 != 0) return Error{"it is not whole words of hexadecimal bytes"};
  return words_of(bytes);
}

Result<ir::Words> words_of_shader(const ShaderSource& shader, const std::string& bytes, const CompileOptions& options) {
  if (shader.language == "PASSTHROUGH") return ir::assemble(kPassthrough, ir::spirv_version(1, 0));
  if (shader.language == "SPIRV-BIN") return words_of(bytes);
  const Result<std::string> text = io::decode_text(bytes);
  if (!text) return text.error();
  if (shader.language == "SPIRV-HEX") return words_in_hex_bytes(*text);

  const std::string environment = shader.target_env.empty() ? options.target_env : std::string(shader.target_env);
  const std::optional<uint32_t> version = io::version_of_environment(environment);
  if (!version && !shader.target_env.empty()) return Error{in_quotes(environment) + " is no target environment"};
  if (shader.language == "SPIRV-ASM") return version ? ir::assemble(*text, *version) : assemble_oldest(*text, options);
  if (shader.stage == nullptr) return Error{"a multi shader must be SPIR-V"};
  return io::compile_source(*text, shader.language == "HLSL" ? io::Language::Hlsl : io::Language::Glsl,
                            std::string(kEmbeddedName),
                            {.stage = reflect::stage_extension(shader.stage->model),
                             .target_env = environment,
                             .compiler = options.compiler});
}

// A compiler counts lines from the start of the shader.
[[noreturn]] void does_not_compile(const ShaderSource& shader, std::string_view message) {
  size_t line = shader.statement->line;
  for (const std::string& prefix : {fmt::format("does not compile: {}:", kEmbeddedName), std::string("line ")}) {
    size_t within = 0;
    if (!shader.file.empty() || !message.starts_with(prefix)) continue;
    const char* rest = std::from_chars(message.data() + prefix.size(), message.data() + message.size(), within).ptr;
    line = shader.text_line + std::max<size_t>(within, 1) - 1;
    message.remove_prefix(std::min(message.size(), static_cast<size_t>(rest - message.data()) + 2));
  }
  std::string text(message);
  std::replace_if(
      text.begin(), text.end(), [](unsigned char letter) { return letter < ' '; }, ' ');
  malformed(line, fmt::format("in the shader {}: {}", in_quotes(shader.name), text));
}

// What only Vulkan forbids is left to the executor.
ir::Words valid_words_of(const Source& source, const ShaderSource& shader, const CompileOptions& options) {
  ir::Words words = ir::serialize(compile_shader(source, shader, options));
  const Status valid = options.validates ? validate_loosely(words, options) : Status();
  if (!valid) does_not_compile(shader, "invalid module: " + valid.error().message);
  return words;
}

}  // namespace

ir::Module compile_shader(const Source& source, const ShaderSource& shader, const CompileOptions& options) {
  const size_t line = shader.statement->line;
  if (shader.language == "OPENCL-C") not_supported(line, "OPENCL-C");
  const Result<ir::Words> words = words_of_shader(
      shader, shader.file.empty() ? std::string(shader.text) : source.read_named_file(line, shader.file), options);
  if (!words) does_not_compile(shader, words.error().message);
  // That also refuses what is nested too deeply.
  Result<ir::Module> module = words->size() > 1 && words->front() == spv::MagicNumber
                                  ? io::decode_module(bytes_of(*words), "its SPIR-V")
                                  : Error{"it is not SPIR-V"};
  if (!module) does_not_compile(shader, module.error().message);
  return *std::move(module);
}

std::vector<std::vector<exec::Stage>> compile_pipelines(const Source& source, const CompileOptions& options) {
  std::map<size_t, ir::Words> compiled;
  std::vector<std::vector<exec::Stage>> pipelines;
  for (const PipelineStages& pipeline : source.pipelines()) {
    std::vector<exec::Stage>& stages = pipelines.emplace_back();
    for (const Attachment& attachment : pipeline.attachments) {
      ir::Words& words = compiled[attachment.shader];
      if (words.empty()) words = valid_words_of(source, source.shaders()[attachment.shader], options);
      stages.push_back({words, attachment.entry, attachment.spec});
      if (attachment.optimizations.empty()) continue;
      Result<ir::Words> optimized = opt::run_stock_passes(words, attachment.optimizations);
      if (!optimized) malformed(attachment.line, "the shader cannot be optimized: " + optimized.error().message);
      stages.back().words = *std::move(optimized);
    }
  }
  return pipelines;
}

Result<std::string> embedded_assembly(ir::WordSpan words, bool friendly_names) {
  Result<std::string> text = ir::disassemble(words, {.friendly_names = friendly_names, .header = false});
  if (!text || text->find("END") == std::string::npos) return text;
  if (friendly_names) return embedded_assembly(words, false);
  // What is left is in strings, where a backslash before a letter means nothing.
  for (size_t end = 0; (end = text->find("END", end)) != std::string::npos;) text->insert(end + 1, "\\");
  return text;
}

}  // namespace spvshrink::amber
