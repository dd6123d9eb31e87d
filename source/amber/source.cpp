#include "amber/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <fstream>

#include "io/posted_text.h"
#include "io/text_encoding.h"
#include "support/files.h"
#include "support/paths.h"

namespace spvshrink::amber {
namespace {

using exec::Model;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kFirstLine = "#!amber";
constexpr size_t kMostDeclarations = 1024;  // Of each kind.
constexpr size_t kMostAttachments = 256;

constexpr ShaderStage kShaderStages[] = {
    {"compute", Model::GLCompute},
    {"vertex", Model::Vertex},
    {"tessellation_control", Model::TessellationControl},
    {"tessellation_evaluation", Model::TessellationEvaluation},
    {"geometry", Model::Geometry},
    {"fragment", Model::Fragment},
    {"ray_generation", Model::RayGenerationKHR},
    {"any_hit", Model::AnyHitKHR},
    {"closest_hit", Model::ClosestHitKHR},
    {"miss", Model::MissKHR},
    {"intersection", Model::IntersectionKHR},
    {"callable", Model::CallableKHR},
};

std::string_view without_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

const ShaderStage* read_stage(Cursor& cursor) {
  for (const ShaderStage& stage : kShaderStages)
    if (cursor.accept(stage.name)) return &stage;
  cursor.wanted("a stage such as compute or fragment");
}

class ShaderReader {
 public:
  ShaderReader(std::span<const Statement> statements, std::vector<ShaderSource>& shaders,
               std::vector<PipelineStages>& pipelines)
      : cursor_(statements), shaders_(shaders), pipelines_(pipelines) {}

  void read() {
    while (cursor_.next_statement()) {
      const std::string_view command = cursor_.word("a command");
      if (command == "VIRTUAL_FILE") read_virtual_file();
      if (command == "SHADER") read_shader();
      if (command == "PIPELINE" || command == "DERIVE_PIPELINE") read_pipeline(command != "PIPELINE");
      if (command == "ATTACH") read_attachment();
      if (command == "SHADER_GROUP") read_group();
      if (command == "SHADER_OPTIMIZATION") read_optimizations();
    }
  }

 private:
  void read_virtual_file() {
    virtual_file_names_.declare(cursor_);
    virtual_files_.push_back(&cursor_.statement());
  }

  void read_shader() {
    constexpr std::string_view kLanguages[] = {"GLSL",      "HLSL",     "SPIRV-ASM",  "SPIRV-HEX",
                                               "SPIRV-BIN", "OPENCL-C", "PASSTHROUGH"};
    ShaderSource shader{&cursor_.statement()};
    if (!cursor_.accept("multi")) shader.stage = read_stage(cursor_);
    shader.name = shader_names_.declare(cursor_);
    shader.language = kLanguages[cursor_.choice("a language such as GLSL or SPIRV-ASM", kLanguages)];
    if (shader.language == "PASSTHROUGH" && shader.stage != stage_of(Model::Vertex))
      malformed(cursor_.line(), "only a vertex shader can be PASSTHROUGH");
    if (cursor_.accept("TARGET_ENV")) shader.target_env = cursor_.word("a target environment");
    const Statement* holder = shader.statement;
    if (cursor_.accept("FILE")) {
      shader.file = cursor_.word("a file's name");
    } else if (cursor_.accept("VIRTUAL_FILE")) {
      holder = virtual_files_[virtual_file_names_.find(cursor_)];
    }
    cursor_.require_end();
    shader.text = holder->body;
    shader.text_line = holder->line + 1;
    shaders_.push_back(shader);
  }

  void read_pipeline(bool is_derived) {
    constexpr std::string_view kKinds[] = {"compute", "graphics", "raytracing", "ray_tracing"};
    PipelineStages pipeline{cursor_.line()};
    if (!is_derived)
      pipeline.kind =
          static_cast<PipelineStages::Kind>(std::min<size_t>(cursor_.choice("compute or graphics", kKinds), 2));
    pipeline.name = pipeline_names_.declare(cursor_);
    if (is_derived) {
      cursor_.require("FROM");
      const size_t parent = pipeline_names_.find(cursor_);
      if (parent == pipelines_.size()) malformed(cursor_.line(), "a pipeline cannot derive from itself");
      pipeline.kind = pipelines_[parent].kind;
      pipeline.attachments = pipelines_[parent].attachments;
    }
    cursor_.require_end();
    pipelines_.push_back(std::move(pipeline));
  }

  PipelineStages& current_pipeline() {
    if (pipelines_.empty()) malformed(cursor_.line(), "this belongs in a PIPELINE");
    return pipelines_.back();
  }

  // It takes the place of the same stage, of which only a ray tracing pipeline has several.
  void attach(Attachment attachment) {
    PipelineStages& pipeline = current_pipeline();
    if (attachment.stage == nullptr) malformed(cursor_.line(), "a multi shader needs a TYPE");
    if ((attachment.stage->model == Model::GLCompute) != (pipeline.kind == PipelineStages::Kind::Compute))
      malformed(cursor_.line(), fmt::format("a {} shader does not belong in this pipeline", attachment.stage->name));
    std::erase_if(pipeline.attachments, [&](const Attachment& other) {
      return other.stage == attachment.stage &&
             (pipeline.kind != PipelineStages::Kind::RayTracing || other.shader == attachment.shader);
    });
    if (pipeline.attachments.size() == kMostAttachments) malformed(cursor_.line(), "the pipeline has too many shaders");
    pipeline.attachments.push_back(std::move(attachment));
    std::ranges::stable_sort(pipeline.attachments, {}, [](const Attachment& each) { return each.stage->model; });
  }

  void read_attachment() {
    Attachment attachment{cursor_.line(), shader_names_.find(cursor_)};
    attachment.stage = cursor_.accept("TYPE") ? read_stage(cursor_) : shaders_[attachment.shader].stage;
    if (cursor_.accept("ENTRY_POINT")) attachment.entry = cursor_.word("an entry point");
    while (cursor_.accept("SPECIALIZE")) {
      constexpr std::string_view kTypes[] = {"float", "int32", "uint32"};
      const uint32_t id = cursor_.count("a constant's id");
      cursor_.require("AS");
      const bool is_float = cursor_.choice("float, int32 or uint32", kTypes) == 0;
      const Number value = cursor_.number("a value");
      attachment.spec[id] =
          is_float ? std::bit_cast<uint32_t>(static_cast<float>(value.real)) : static_cast<uint32_t>(value.integer);
    }
    cursor_.require_end();
    attach(std::move(attachment));
  }

  void read_group() {
    for (cursor_.word("a group's name"); !cursor_.at_end();) {
      const size_t shader = shader_names_.find(cursor_);
      attach({cursor_.line(), shader, shaders_[shader].stage});
    }
  }

  void read_optimizations() {
    const size_t line = cursor_.line();
    const size_t shader = shader_names_.find(cursor_);
    std::vector<std::string> flags;
    while (cursor_.in_block(line)) flags.emplace_back(cursor_.word("a flag"));
    for (Attachment& attachment : current_pipeline().attachments)
      if (attachment.shader == shader) attachment.optimizations = flags;
  }

  Cursor cursor_;
  std::vector<ShaderSource>& shaders_;
  std::vector<PipelineStages>& pipelines_;
  std::vector<const Statement*> virtual_files_;
  Names shader_names_{"shader"};
  Names pipeline_names_{"pipeline"};
  Names virtual_file_names_{"virtual file"};
};

}  // namespace

bool is_script(const std::string& path) {
  if (path == "-" || is_stream(path)) return false;
  std::string start(kByteOrderMark.size() + kFirstLine.size(), '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  return has_extension(path, ".amber") || without_mark(start).starts_with(kFirstLine);
}

const ShaderStage* stage_of(Model model) {
  for (const ShaderStage& stage : kShaderStages)
    if (stage.model == model) return &stage;
  return nullptr;
}

Result<Source> Source::parse(std::string_view bytes, std::optional<std::string> folder) {
  // Line ends are kept, unless they are lone returns or the encoding has to change anyway.
  const bool is_plain = bytes.find('\0') == std::string_view::npos && bytes.find('\n') != std::string_view::npos;
  Result<std::string> text = is_plain ? std::string(without_mark(bytes)) : io::decode_text(bytes);
  if (!text) return Error{"not an Amber script: " + text.error().message};
  Source source;
  source.text_ = std::make_unique<const std::string>(io::with_plain_spaces(*text, io::Strings::OnOneLine));
  source.folder_ = std::move(folder);
  try {
    if (!source.text().starts_with(kFirstLine)) malformed(1, "an Amber script starts with #!amber");
    source.statements_ = split_statements(source.text());
    ShaderReader(source.statements_, source.shaders_, source.pipelines_).read();
  } catch (const Problem& problem) {
    return Error{problem.what()};
  }
  return source;
}

Result<Source> Source::read(const std::string& path, size_t most_bytes) {
  const Result<std::string> bytes = read_file(path, most_bytes);
  if (!bytes) return bytes.error();
  Result<Source> source = parse(*bytes, path.substr(0, path.rfind('/') + 1));
  if (!source) return Error{path + ": " + source.error().message};
  return source;
}

std::vector<std::string> Source::named_files() const {
  std::vector<std::string> names;
  for (const Statement& statement : statements_) {
    const std::vector<std::string_view>& words = statement.words;
    auto name = std::find(words.begin(), words.end(), "FILE");
    if (words.end() - name < 2) continue;
    ++name;
    if (name + 1 != words.end() && (*name == "TEXT" || *name == "BINARY" || *name == "PNG")) ++name;
    names.emplace_back(*name);
  }
  return names;
}

std::string Source::read_named_file(size_t line, std::string_view file) const {
  if (!folder_ || is_stream(path_of(file))) malformed(line, in_quotes(file) + " is not a file beside the script");
  Result<std::string> bytes = read_file(path_of(file), kMostScriptBytes);
  if (!bytes) malformed(line, bytes.error().message);
  return *std::move(bytes);
}

std::string_view Names::declare(Cursor& cursor) {
  const std::string_view name = cursor.word("a name for the " + kind_);
  if (numbers_.size() == kMostDeclarations)
    malformed(cursor.line(), fmt::format("there are more than {} of these", kMostDeclarations));
  if (!numbers_.emplace(name, numbers_.size()).second)
    malformed(cursor.line(), fmt::format("there is a {} {} already", kind_, in_quotes(name)));
  return name;
}

size_t Names::find(Cursor& cursor) const {
  const std::string_view name = cursor.word("the name of a " + kind_);
  const std::optional<size_t> number = number_of(name);
  if (!number) malformed(cursor.line(), fmt::format("there is no {} {}", kind_, in_quotes(name)));
  return *number;
}

std::optional<size_t> Names::number_of(std::string_view name) const {
  const auto found = numbers_.find(name);
  return found != numbers_.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace spvshrink::amber
