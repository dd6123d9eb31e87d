#include "amber/case/script_case.h"

#include "amber/case/script_state.h"
#include "amber/described.h"
#include "io/input.h"
#include "reflect/entry_points.h"

namespace spvshrink::amber {
namespace {

ScriptCase case_with_stages(Source source, const CompileOptions& options, bool has_passthrough) {
  ScriptCase script;
  ScriptOrigin origin{options};
  for (const ShaderSource& shader : source.shaders()) {
    if (shader.language == "PASSTHROUGH" && !has_passthrough) continue;
    try {
      origin.as_read.push_back({ir::serialize(compile_shader(source, shader, options)), in_quotes(shader.name),
                                shader.language != "SPIRV-ASM"});
      origin.shader_names.emplace_back(shader.name);
    } catch (const Problem& problem) {
      script.left_out.emplace_back(problem.what());
    }
  }
  script.whole.stages = origin.as_read;
  script.whole.state = ScriptState::of(std::move(source), std::move(origin));
  return script;
}

}  // namespace

ScriptCase case_of(Source source, const CompileOptions& options) {
  ScriptCase script = case_with_stages(std::move(source), options, true);
  const ScriptState& state = *script_state_of(script.whole);
  const Source& read = state.source();
  if (state.script() != nullptr || std::ranges::count(read.shaders(), "PASSTHROUGH", &ShaderSource::language) == 0)
    return script;
  // Nothing would tell whether what is left of a PASSTHROUGH shader still fits the draw.
  Result<Source> again = read.with_text(read.text());
  if (!again) return script;
  return case_with_stages(*std::move(again), options, false);
}

const Source* source_of(const ir::Case& whole) {
  const ScriptState* state = script_state_of(whole);
  return state != nullptr ? &state->source() : nullptr;
}

std::string lost_in_description(const ir::Case& whole) {
  const ScriptState* state = script_state_of(whole);
  if (state == nullptr) return "";
  const Script* script = state->script();
  if (script == nullptr) return "the script is not understood: " + state->why_not_understood();
  for (const size_t number : built_pipelines(*script)) {
    const PipelineStages& pipeline = state->source().pipelines()[number];
    const std::string name = "the pipeline " + in_quotes(pipeline.name);
    if (leaves_subgroup_size_to_device(script->pipelines[number])) return name + " has a REQUIRED_SIZE of MIN or MAX";
    for (const Attachment& attachment : pipeline.attachments)
      if (!attachment.optimizations.empty()) return name + " has a SHADER_OPTIMIZATION";
  }
  return "";
}

std::vector<std::string> required_features(const ir::Case& whole) {
  const ScriptState* state = script_state_of(whole);
  return state != nullptr && state->script() != nullptr ? guarantees_in(*state->script()) : std::vector<std::string>();
}

std::optional<ir::Module> stage_with_lines(const ir::Case& script, size_t stage, const std::string& path) {
  const ScriptState& state = *script_state_of(script);
  const ShaderSource* shader = state.shader_of(stage);
  if (shader == nullptr || shader->stage == nullptr || !shader->language.ends_with("LSL") || !shader->file.empty())
    return std::nullopt;
  return io::compile_with_lines(
      std::string(shader->text_line - 1, '\n').append(shader->text), path,
      {.stage = reflect::stage_extension(shader->stage->model),
       .target_env = shader->target_env.empty() ? state.origin().options.target_env : std::string(shader->target_env),
       .compiler = state.origin().options.compiler});
}

}  // namespace spvshrink::amber
