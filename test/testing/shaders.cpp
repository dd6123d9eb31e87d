#include "testing/shaders.h"

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>

#include "generate/generator.h"
#include "ir/text.h"
#include "ir/validator.h"
#include "testing/generator.h"

namespace spvshrink::testing {
namespace {

template <typename T>
T or_throw(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

uint32_t version_in_name(const std::string& name) {
  if (name.find(".spv16.") != std::string::npos) return ir::spirv_version(1, 6);
  return ir::spirv_version(1, name.find(".spv14.") != std::string::npos ? 4 : 3);
}

std::vector<CorpusShader> shaders_in_folder(const std::string& folder, size_t stride) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
    if (entry.is_regular_file()) paths.push_back(entry.path().string());
  std::sort(paths.begin(), paths.end());

  std::vector<CorpusShader> shaders;
  for (size_t number = 0; number < paths.size(); number += stride) {
    std::stringstream text;
    text << std::ifstream(paths[number]).rdbuf();
    const std::string name = std::filesystem::relative(paths[number], folder).string();
    Result<ir::Words> words = ir::assemble(text.str(), version_in_name(name));
    if (words && ir::validate(*words)) shaders.push_back({name, *std::move(words)});
  }
  if (shaders.empty()) throw std::runtime_error("SPVSHRINK_CORPUS: no valid assembly in " + folder);
  return shaders;
}

std::vector<CorpusShader> shaders_of_generator(size_t stride) {
  constexpr size_t kMost = 40;
  constexpr size_t kFewest = 8;
  constexpr uint64_t kSeed = 0;
  std::vector<CorpusShader> shaders(std::max(kMost / stride, kFewest));
  for (size_t number = 0; number < shaders.size(); ++number)
    shaders[number] = {"generated shader " + std::to_string(number), generate::shader(kSeed, number).words};
  return shaders;
}

}  // namespace

ir::Module assembled(std::string_view text, uint32_t version) {
  return or_throw(ir::parse(or_throw(ir::assemble(text, version))));
}

ir::Module compiled(std::string_view glsl, std::string_view stage) {
  const std::map<std::string_view, EShLanguage> stages{{"comp", EShLangCompute},     {"frag", EShLangFragment},
                                                       {"vert", EShLangVertex},      {"geom", EShLangGeometry},
                                                       {"tesc", EShLangTessControl}, {"tese", EShLangTessEvaluation}};
  const EShLanguage language = stages.at(stage);
  // Building the built-in symbol tables is slow, so they are kept for the whole run.
  [[maybe_unused]] static const bool initialized = glslang::InitializeProcess();

  const std::string source(glsl);
  const char* text = source.c_str();
  glslang::TShader shader(language);
  shader.setStrings(&text, 1);
  shader.setEnvInput(glslang::EShSourceGlsl, language, glslang::EShClientVulkan, 100);
  shader.setEnvClient(glslang::EShClientVulkan, glslang::EShTargetVulkan_1_1);
  shader.setEnvTarget(glslang::EShTargetSpv, glslang::EShTargetSpv_1_3);
  const auto messages = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
  if (!shader.parse(GetDefaultResources(), 450, false, messages)) throw std::runtime_error(shader.getInfoLog());
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(messages)) throw std::runtime_error(program.getInfoLog());
  ir::Words words;
  glslang::GlslangToSpv(*program.getIntermediate(language), words);
  return or_throw(ir::parse(words));
}

ir::Module generated(unsigned seed, unsigned functions) {
  return compiled(generated_sources(seed, 1, std::to_string(functions)).front());
}

std::vector<CorpusShader> corpus(size_t stride) {
  const char* folder = std::getenv("SPVSHRINK_CORPUS");
  return folder != nullptr && *folder != 0 ? shaders_in_folder(folder, stride) : shaders_of_generator(stride);
}

std::string validation_error(const ir::Module& module) {
  const Status status = ir::validate(ir::serialize(module));
  return status ? "" : status.error().message;
}

size_t count_opcode(const ir::Module& module, ir::Op opcode) {
  return static_cast<size_t>(std::count_if(module.instructions.begin(), module.instructions.end(),
                                           [&](const ir::Instruction& instruction) { return instruction.is(opcode); }));
}

std::string source_dir() { return SPVSHRINK_SOURCE_DIR; }

}  // namespace spvshrink::testing
