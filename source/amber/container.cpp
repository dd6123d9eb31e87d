#include "amber/container.h"
#include "io/versions.h"

#include <fmt/core.h>

namespace spvshrink::amber {

Container::Container(Source source, const CompileOptions& options) : source_(std::move(source)) {
  for (size_t number = 0; number < source_.shaders().size(); ++number) {
    const ShaderSource& shader = source_.shaders()[number];
    if (shader.language == "PASSTHROUGH") continue;
    try {
      shaders_.push_back({number, in_quotes(shader.name), ir::serialize(compile_shader(source_, shader, options)),
                          shader.language == "SPIRV-ASM"});
    } catch (const Problem& problem) {
      left_out_.emplace_back(problem.what());
    }
  }
}

Result<std::string> Container::statement_for(size_t shader, ir::WordSpan words) const {
  const ShaderSource& source = source_.shaders()[shaders_[shader].number];
  const Result<std::string> assembly = embedded_assembly(words, false);
  if (!assembly) return assembly.error();
  // Assembly that left its version to Amber's command line goes on doing so.
  std::string environment(source.target_env);
  if (environment.empty() && source.language != "SPIRV-ASM") environment = io::environment_of(words);
  return fmt::format("SHADER {} {} SPIRV-ASM{}\n{}END", source.stage != nullptr ? source.stage->name : "multi",
                     source.name.find_first_of(" \t#") == std::string_view::npos ? std::string(source.name)
                                                                                 : fmt::format("\"{}\"", source.name),
                     environment.empty() ? "" : " TARGET_ENV " + environment, *assembly);
}

std::string Container::spliced(const std::map<size_t, std::string>& statements) const {
  std::string text;
  const char* copied = source_.text().data();
  for (size_t each = 0; each < shaders_.size(); ++each) {
    const std::string& replacement = statements.contains(each) ? statements.at(each) : shaders_[each].replacement;
    if (replacement.empty()) continue;
    const std::string_view old = source_.shaders()[shaders_[each].number].statement->whole;
    text.append(copied, old.data()).append(replacement);
    copied = old.data() + old.size();
  }
  return text.append(copied, source_.text().data() + source_.text().size());
}

Result<std::string> Container::text_with(const std::map<size_t, ir::Words>& shaders) const {
  std::map<size_t, std::string> statements;
  for (const auto& [shader, words] : shaders) {
    Result<std::string> statement = statement_for(shader, words);
    if (!statement) return statement;
    statements[shader] = *std::move(statement);
  }
  return spliced(statements);
}

Status Container::replace(size_t shader, ir::WordSpan words) {
  Result<std::string> statement = statement_for(shader, words);
  if (!statement) return statement.error();
  shaders_[shader].words.assign(words.begin(), words.end());
  shaders_[shader].is_assembly = true;
  shaders_[shader].replacement = *std::move(statement);
  return {};
}

ir::Words Container::all_words() const {
  ir::Words words;
  for (const Shader& shader : shaders_)
    words.insert(words.end(), shader.words.begin() + (words.empty() ? 0 : ir::kHeaderWords), shader.words.end());
  return words;
}

}  // namespace spvshrink::amber
