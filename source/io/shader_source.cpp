#include "io/shader_source.h"

#include <fmt/format.h>
#include <glslang/Public/ResourceLimits.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <pthread.h>

#include <algorithm>
#include <filesystem>
#include <future>

#include "io/hlsl_registers.h"
#include "io/hlsl_text.h"
#include "io/includer.h"
#include "io/versions.h"
#include "ir/queries.h"
#include "ir/validator.h"
#include "support/foreign_text.h"
#include "support/paths.h"
#include "support/text.h"

namespace spvshrink::io {
namespace {

struct StageNames {
  EShLanguage stage;
  std::string_view extension;
  std::string_view word;
  std::string_view profile;  // HLSL's.
};

constexpr StageNames kStageNames[] = {
    {EShLangVertex, "vert", "vertex", "vs"},
    {EShLangTessControl, "tesc", "tesscontrol", "hs"},
    {EShLangTessEvaluation, "tese", "tesseval", "ds"},
    {EShLangGeometry, "geom", "geometry", "gs"},
    {EShLangFragment, "frag", "fragment", "ps"},
    {EShLangCompute, "comp", "compute", "cs"},
    {EShLangTask, "task", "amplification", "as"},
    {EShLangMesh, "mesh", "mesh", "ms"},
    {EShLangRayGen, "rgen", "raygeneration"},
    {EShLangIntersect, "rint", "intersection"},
    {EShLangAnyHit, "rahit", "anyhit"},
    {EShLangClosestHit, "rchit", "closesthit"},
    {EShLangMiss, "rmiss", "miss"},
    {EShLangCallable, "rcall", "callable"},
};

// The last one counts, so "blur.frag.glsl" is a fragment shader.
std::optional<EShLanguage> stage_in_extensions(const std::string& path) {
  std::string name = in_lower_case(path.substr(path.rfind('/') + 1));
  for (size_t dot = name.rfind('.'); dot != std::string::npos; dot = name.rfind('.')) {
    const std::string extension = name.substr(dot + 1);
    for (const StageNames& names : kStageNames)
      if (!extension.empty() && (extension == names.extension || extension == names.word || extension == names.profile))
        return names.stage;
    name.resize(dot);
  }
  return std::nullopt;
}

Result<EShLanguage> choose_stage(std::string_view text, Language language, const std::string& path,
                                 const SourceOptions& options) {
  const std::string& given = options.stage;
  std::optional<EShLanguage> stage = stage_in_extensions(given.empty() ? path : "." + given);
  if (!stage && given.empty() && language == Language::Hlsl)
    stage = stage_in_hlsl(text, options.entry.empty() ? "main" : options.entry);
  if (stage) return *stage;
  std::string message = given.empty() ? "the extension names no shader stage" : "unknown stage '" + given + "'";
  message += "; give --stage with one of";
  for (const StageNames& names : kStageNames) message.append(" ").append(names.extension);
  return Error{message};
}

bool has_version_directive(std::string_view text) {
  for (size_t hash = text.find('#'); hash != std::string_view::npos; hash = text.find('#', hash + 1)) {
    // Not one that a comment mentions.
    const size_t before = hash == 0 ? std::string_view::npos : text.find_last_not_of(" \t", hash - 1);
    if (before != std::string_view::npos && text[before] != '\n' && !text.substr(0, before + 1).ends_with("*/"))
      continue;
    const size_t word = text.find_first_not_of(" \t", hash + 1);
    if (word != std::string_view::npos && text.substr(word).starts_with("version")) return true;
  }
  return false;
}

std::string preamble_for(Language language, const std::vector<std::string>& defines, const std::string& text) {
  // Only where needed, since the extension is recorded in the module.
  const bool includes = language == Language::Glsl && text.find("#include") != std::string::npos;
  std::string preamble = includes ? "#extension GL_GOOGLE_include_directive : enable\n" : "";
  for (const std::string& define : defines) {
    const size_t equals = define.find('=');
    preamble +=
        "#define " + define.substr(0, equals) + " " + (equals == define.npos ? "1" : define.substr(equals + 1)) + "\n";
  }
  return preamble;
}

Error first_complaint(std::string_view log) {
  if (const size_t error = log.find("ERROR: "); error != std::string_view::npos) log.remove_prefix(error + 7);
  log = log.substr(0, log.find('\n'));
  const bool is_for_opengl = log.find("not allowed when using GLSL for Vulkan") != std::string_view::npos;
  return Error{"does not compile: " + std::string(log.substr(0, log.find_last_not_of(' ') + 1)) +
               (is_for_opengl ? " (for OpenGL, give --target-env opengl4.5)" : "")};
}

void set_target(glslang::TShader& shader, uint32_t version, const std::string& target_env) {
  if (target_env.starts_with("opengl")) {
    shader.setEnvClient(glslang::EShClientOpenGL, glslang::EShTargetOpenGL_450);
  } else if (version >= ir::spirv_version(1, 5)) {
    shader.setEnvClient(glslang::EShClientVulkan, version == ir::spirv_version(1, 5) ? glslang::EShTargetVulkan_1_2
                                                                                     : glslang::EShTargetVulkan_1_3);
  } else {
    shader.setEnvClient(glslang::EShClientVulkan, version >= ir::spirv_version(1, 3) ? glslang::EShTargetVulkan_1_1
                                                                                     : glslang::EShTargetVulkan_1_0);
  }
  shader.setEnvTarget(glslang::EShTargetSpv, static_cast<glslang::EShTargetLanguageVersion>(version));
}

struct SourceFile {
  const std::string& text;
  std::string name;
  Language language;
  EShLanguage stage;
};

Result<ir::Words> compile_for_version(const SourceFile& source, const SourceOptions& options, uint32_t version) {
  const bool hlsl = source.language == Language::Hlsl;
  const bool opengl = options.target_env.starts_with("opengl");
  const std::string preamble = preamble_for(source.language, options.defines, source.text);
  const std::string entry = options.entry.empty() ? "main" : options.entry;
  const char* text = source.text.c_str();
  const char* name = source.name.c_str();
  glslang::TShader shader(source.stage);
  shader.setStringsWithLengthsAndNames(&text, nullptr, &name, 1);
  shader.setPreamble(preamble.c_str());
  if (hlsl || entry != "main") shader.setEntryPoint(entry.c_str());
  if (!hlsl && entry != "main") shader.setSourceEntryPoint("main");
  shader.setAutoMapBindings(true);
  shader.setAutoMapLocations(true);
  shader.setEnvInput(hlsl ? glslang::EShSourceHlsl : glslang::EShSourceGlsl, source.stage,
                     opengl ? glslang::EShClientOpenGL : glslang::EShClientVulkan, 100);
  set_target(shader, version, options.target_env);

  const auto messages = static_cast<EShMessages>(EShMsgSpvRules | (opengl ? EShMsgDefault : EShMsgVulkanRules) |
                                                 (hlsl ? EShMsgReadHlsl | EShMsgHlslLegalization : 0) |
                                                 (options.keep_lines ? EShMsgDebugInfo : EShMsgDefault));
  Includer includer(options.include_folders);
  if (!shader.parse(GetDefaultResources(), 450, false, messages, includer)) return first_complaint(shader.getInfoLog());
  glslang::TProgram program;
  program.addShader(&shader);
  const bool linked = program.link(messages) && program.mapIO();
  // Only a warning to glslang, which may then write an empty shader.
  if (std::string_view(program.getInfoLog()).find("Entry point not found") != std::string_view::npos)
    return Error{"there is no function '" + entry + "'; name the entry point with --entry"};
  if (!linked) return first_complaint(program.getInfoLog());

  glslang::SpvOptions generator;
  generator.disableOptimizer = !hlsl;  // HLSL is not valid SPIR-V until it has been legalized.
  generator.generateDebugInfo = options.keep_lines;
  ir::Words words;
  spv::SpvBuildLogger logger;
  glslang::GlslangToSpv(*program.getIntermediate(source.stage), words, &logger, &generator);
  // glslang then goes on, and writes another shader than the source says.
  const std::string log = logger.getAllMessages();
  if (const size_t missing = log.find("Missing functionality"); missing != log.npos)
    return first_complaint(log.substr(missing));
  // Who gives Vulkan's bindings may mean them to alias.
  if (!hlsl || source.text.find("vk::binding") != std::string::npos) return words;
  Result<ir::Module> module = ir::parse(words);
  return module ? ir::serialize(with_separate_bindings(*std::move(module))) : words;
}

// glslang asks for a newer SPIR-V when a shader calls a subgroup function, but not when it only reads their variables,
// nor for every extension. The validator knows those, and needs only the first few instructions for it.
bool needs_newer_version(ir::WordSpan words) {
  Result<ir::Module> module = ir::parse(words);
  if (!module) return false;
  std::erase_if(module->instructions, [](const ir::Instruction& instruction) {
    return !instruction.is(ir::Op::OpCapability) && !instruction.is(ir::Op::OpExtension) &&
           !instruction.is(ir::Op::OpMemoryModel);
  });
  const ir::Context head(*std::move(module));
  if (head.module().version < ir::spirv_version(1, 3) && ir::has_capability(head, spv::Capability::GroupNonUniform))
    return true;
  const Status valid = ir::validate(ir::serialize(head.module()));
  return !valid && valid.error().message.find("requires SPIR-V version") != std::string::npos;
}

Result<ir::Words> compile_for_any_version(const SourceFile& source, const SourceOptions& options) {
  if (const std::optional<uint32_t> version = version_of_environment(options.target_env))
    return compile_for_version(source, options, *version);
  Result<ir::Words> words = compile_for_version(source, options, ir::spirv_version(1, 0));
  for (const uint32_t minor : {3U, 5U, 6U}) {
    if (words ? !needs_newer_version(*words) : words.error().message.find("SPIR-V") == std::string::npos) break;
    words = compile_for_version(source, options, ir::spirv_version(1, minor));
  }
  return words;
}

// glslang recurses once for each term of an expression, so its stack has to grow with the source.
Result<ir::Words> compile_on_large_stack(const SourceFile& source, const SourceOptions& options) {
  using Task = std::packaged_task<Result<ir::Words>()>;
  Task task([&] { return compile_for_any_version(source, options); });
  const auto run = [](void* started) -> void* {
    (*static_cast<Task*>(started))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::clamp(source.text.size() * 1024, size_t{16} << 20, size_t{1} << 30));
  if (pthread_t thread{}; pthread_create(&thread, &attributes, run, &task) == 0) {
    pthread_join(thread, nullptr);
  } else {
    task();
  }
  pthread_attr_destroy(&attributes);
  return task.get_future().get();
}

}  // namespace

std::optional<Language> detect_language(std::string_view text, const std::string& path) {
  const auto has = [&](std::string_view word) { return text.find(word) != std::string_view::npos; };
  if (has_version_directive(text)) return Language::Glsl;
  if (has_extension(path, ".hlsl") || has_extension(path, ".fx")) return Language::Hlsl;
  if (has_extension(path, ".glsl")) return Language::Glsl;
  if (!has("{") && !has("#include")) return std::nullopt;
  if (has_hlsl_words(text)) return Language::Hlsl;
  if (has("void main") || stage_in_extensions(path)) return Language::Glsl;
  return std::nullopt;
}

bool is_named_like_source(const std::string& path) {
  return detect_language("", path) || stage_in_extensions(std::filesystem::path(path).extension());
}

bool is_named_like_glsl(const std::string& path) {
  return has_extension(path, ".glsl") || std::ranges::any_of(kStageNames, [&](const StageNames& names) {
           return has_extension(path, std::string(".").append(names.extension));
         });
}

std::string compiler_version() {
  const glslang::Version version = glslang::GetVersion();
  return fmt::format("glslang {}.{}.{}", version.major, version.minor, version.patch);
}

Result<ir::Words> compile_source(const std::string& text, Language language, const std::string& path,
                                 const SourceOptions& options) {
  const Result<EShLanguage> stage = choose_stage(text, language, path, options);
  if (!stage) return stage.error();
  if (options.compiler) return options.compiler(text, language, path, options);
  // Never finalized: the built-in symbol tables are slow to build, and other threads may be using them.
  [[maybe_unused]] static const bool initialized = glslang::InitializeProcess();
  return compile_on_large_stack({text, input_name(path), language, *stage}, options);
}

}  // namespace spvshrink::io
