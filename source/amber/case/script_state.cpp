#include "amber/case/script_state.h"

#include <fmt/core.h>

#include <deque>
#include <numeric>

#include "amber/case/named_files.h"
#include "amber/case/objections.h"
#include "amber/case/script_case.h"
#include "amber/described.h"
#include "amber/vocabulary.h"
#include "exec/pipeline/fitting_state.h"
#include "exec/refusal.h"
#include "io/versions.h"
#include "support/paths.h"

namespace spvshrink::amber {
namespace {

using pipeline::StagePart;

Result<std::string> statement_for(const ShaderSource& source, ir::WordSpan words) {
  const Result<std::string> assembly = embedded_assembly(words, false);
  if (!assembly) return assembly.error();
  // Assembly that left its version to Amber's command line goes on doing so.
  std::string environment(source.target_env);
  if (environment.empty() && source.language != "SPIRV-ASM") environment = io::environment_of(words);
  return fmt::format("SHADER {} {} SPIRV-ASM{}\n{}END", source.stage != nullptr ? source.stage->name : "multi",
                     as_word(source.name), environment.empty() ? "" : " TARGET_ENV " + environment, *assembly);
}

bool has_subject(const Statement& statement, std::string_view command, std::string_view name) {
  return statement.words.size() > 1 && statement.words[0] == command && statement.words[1] == name;
}

// That of the statement which gives a pipeline the attribute or the colour.
std::optional<size_t> line_of(const Pipeline& pipeline, const StagePart& part) {
  if (part.kind == StagePart::Kind::Attribute) {
    const auto found = pipeline.vertex_data.find(part.number);
    return found != pipeline.vertex_data.end() ? std::optional(found->second.line) : std::nullopt;
  }
  const auto found = pipeline.attachments.find(exec::colour_slot(part.number));
  return found != pipeline.attachments.end() ? std::optional(found->second.line) : std::nullopt;
}

}  // namespace

ScriptState::ScriptState(Source source, std::shared_ptr<const ScriptOrigin> origin, std::vector<size_t> places)
    : source_(std::move(source)), origin_(std::move(origin)), places_(std::move(places)) {
  extension = ".amber";
  caution = kExpectIsNoTest;
  for (const std::string& name : source_.named_files()) companions[name] = absolute_path(source_.path_of(name));
}

ScriptState::Pointer ScriptState::of(Source source, ScriptOrigin origin) {
  std::vector<size_t> places(source.statements().size());
  std::iota(places.begin(), places.end(), 0);
  const std::shared_ptr<ScriptState> state(
      new ScriptState(std::move(source), std::make_shared<const ScriptOrigin>(std::move(origin)), std::move(places)));
  state->understand();
  if (!state->script_) state->describe_by_shaders();
  return state;
}

ScriptState::Pointer ScriptState::with(const Rewrites& rewrites) const {
  Result<Source> source = source_.with_text(rewritten(source_, rewrites));
  std::vector<size_t> places;
  for (size_t statement = 0; statement < places_.size(); ++statement)
    if (!rewrites.contains(statement) || !rewrites.at(statement).empty()) places.push_back(places_[statement]);
  if (!source || source->statements().size() != places.size()) return nullptr;
  const std::shared_ptr<ScriptState> next(new ScriptState(*std::move(source), origin_, std::move(places)));
  if (!script_) {
    // No edit of such a script changes a pipeline.
    next->why_not_understood_ = why_not_understood_;
    next->description_ = description_;
    return next;
  }
  next->understand();
  return next->script_ && std::ranges::includes(objections_, next->objections_) ? next : nullptr;
}

std::optional<std::vector<size_t>> ScriptState::stages_in(const PipelineStages& pipeline) const {
  std::vector<size_t> stages;
  for (const Attachment& attachment : pipeline.attachments) {
    const std::optional<size_t> stage = stage_named(source_.shaders()[attachment.shader].name);
    if (!stage) return std::nullopt;
    stages.push_back(*stage);
  }
  return stages;
}

void ScriptState::understand() {
  try {
    Script script = read_script(source_);
    pipeline::Description description;
    for (const size_t number : built_pipelines(script)) {
      const std::optional<std::vector<size_t>> stages = stages_in(source_.pipelines()[number]);
      if (!stages) not_supported(source_.pipelines()[number].line, "a pipeline with a shader that is no SPIR-V");
      describe_pipeline(description, source_, script, number, *stages);
    }
    objections_ = objections_to(source_, script);
    for (Buffer& buffer : script.buffers) buffer.bytes = exec::Bytes();
    description_ = std::move(description);
    script_ = std::move(script);
  } catch (const Problem& problem) {
    why_not_understood_ = problem.what();
  }
}

// Each pipeline gets its stages and a layout that fits them, which keeps them fitting each other and the script's
// BINDs. It gets no attributes or attachments, since nothing could remove those.
void ScriptState::describe_by_shaders() {
  for (const PipelineStages& pipeline : source_.pipelines()) {
    const std::optional<std::vector<size_t>> stages = stages_in(pipeline);
    if (!stages || stages->empty()) continue;
    try {
      std::deque<ir::Context> modules;
      std::deque<exec::Shader> shaders;
      std::vector<const exec::Shader*> order;
      for (size_t at = 0; at < stages->size(); ++at) {
        const Attachment& attachment = pipeline.attachments[at];
        const ir::Context& module =
            modules.emplace_back(exec::value_or_fail(ir::parse(origin_->as_read[(*stages)[at]].words)));
        order.push_back(&shaders.emplace_back(module, exec::chosen_entry_point(module, attachment.entry)));
      }
      exec::add_pipeline(description_, order,
                         add_fitting_layout(description_, order, exec::SharedBindings::Mutable, {}).key);
      pipeline::for_each_stage(description_.objects.at(description_.pipelines.back()), [&](pipeline::Json& stage) {
        stage["module"] = pipeline::handle_text(pipeline::module_name(stages->at(pipeline::stage_number(stage))));
      });
    } catch (const Refusal&) {
      description_.drop_unused_objects();
    }
  }
}

const ShaderSource* ScriptState::shader_of(size_t stage) const {
  const auto found = std::ranges::find(source_.shaders(), origin_->shader_names.at(stage), &ShaderSource::name);
  return found != source_.shaders().end() ? &*found : nullptr;
}

std::optional<size_t> ScriptState::stage_named(std::string_view name) const {
  const std::vector<std::string>& names = origin_->shader_names;
  const auto found = std::ranges::find(names, name);
  return found != names.end() ? std::optional(static_cast<size_t>(found - names.begin())) : std::nullopt;
}

std::optional<size_t> ScriptState::statement_in(size_t place) const {
  const auto found = std::ranges::lower_bound(places_, place);
  return found != places_.end() && *found == place ? std::optional(static_cast<size_t>(found - places_.begin()))
                                                   : std::nullopt;
}

Result<std::string> ScriptState::file_with(const ir::Case& edited) const {
  if (const Status checked = check_named_files(source_); !checked) return checked.error();
  Rewrites rewrites;
  for (size_t stage = 0; stage < origin_->as_read.size(); ++stage) {
    const ir::Case::Stage& now = edited.stages[stage];
    const ir::Case::Stage& before = origin_->as_read[stage];
    const ShaderSource* shader = shader_of(stage);
    if (shader == nullptr || (now.words == before.words && now.is_source == before.is_source)) continue;
    Result<std::string> statement = statement_for(*shader, now.words);
    if (!statement) return statement.error();
    rewrites[statement_at(source_, shader->statement->line)] = *std::move(statement);
  }
  return rewritten(source_, rewrites);
}

std::vector<size_t> ScriptState::pipelines_with(size_t stage) const {
  const auto is_it = [&](const Attachment& each) {
    return source_.shaders()[each.shader].name == origin_->shader_names[stage];
  };
  std::vector<size_t> numbers;
  for (size_t number = 0; number < source_.pipelines().size(); ++number)
    if (std::ranges::any_of(source_.pipelines()[number].attachments, is_it)) numbers.push_back(number);
  return numbers;
}

// For the pipelines that have no tessellation.
Rewrites ScriptState::patches_to_triangles() const {
  Rewrites rewrites;
  for (const Command& command : script_.value().commands) {
    const auto* run = std::get_if<Run>(&command.action);
    const auto* draw = run != nullptr ? std::get_if<DrawArrays>(&run->work) : nullptr;
    if (draw == nullptr || draw->topology != VK_PRIMITIVE_TOPOLOGY_PATCH_LIST ||
        source_.pipelines()[run->pipeline].has_tessellation())
      continue;
    const size_t number = statement_at(source_, command.line);
    rewrites[number] = with_topology(source_.statements()[number], kTopologyNames[VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST]);
  }
  return rewrites;
}

ScriptState::Pointer ScriptState::without_stage(size_t stage) const {
  const ShaderSource* shader = shader_of(stage);
  // A multi shader may be other stages too.
  if (shader == nullptr || shader->stage == nullptr) return nullptr;
  Rewrites rewrites{{statement_at(source_, shader->statement->line), ""}};
  for (size_t number = 0; number < places_.size(); ++number)
    for (const std::string_view command : {"ATTACH", "SUBGROUP", "SHADER_OPTIMIZATION"})
      if (has_subject(source_.statements()[number], command, shader->name))
        remove_with_block(source_, number, rewrites);
  const Pointer rest = with(rewrites);
  const Rewrites draws = rest ? rest->patches_to_triangles() : Rewrites();
  return draws.empty() ? Pointer(rest) : rest->with(draws);
}

ScriptState::Pointer ScriptState::without_constant(size_t stage, uint32_t id) const {
  constexpr size_t kWordsOfConstant = 5;  // SPECIALIZE ID AS TYPE VALUE
  Rewrites rewrites;
  for (size_t number = 0; number < places_.size(); ++number) {
    Statement statement = source_.statements()[number];
    if (!has_subject(statement, "ATTACH", origin_->shader_names[stage])) continue;
    std::vector<std::string_view>& words = statement.words;
    for (auto word = words.begin() + 2; words.end() - word >= static_cast<ptrdiff_t>(kWordsOfConstant);) {
      const std::optional<Number> given = word[0] == "SPECIALIZE" ? number_in(word[1]) : std::nullopt;
      word = given && given->integer == id ? words.erase(word, word + kWordsOfConstant) : word + 1;
    }
    if (words != source_.statements()[number].words) rewrites[number] = on_one_line(words);
  }
  return rewrites.empty() ? nullptr : with(rewrites);
}

ScriptState::Pointer ScriptState::without_location(const StagePart& part) const {
  const std::vector<size_t> users = pipelines_with(part.stage);
  Rewrites rewrites;
  for (const size_t number : users) {
    const std::optional<size_t> line = line_of(script_.value().pipelines[number], part);
    if (!line) continue;
    const size_t statement = statement_at(source_, *line);
    if (const std::string_view command = source_.statements()[statement].words.front();
        command != "BIND" && command != "VERTEX_DATA")
      return nullptr;
    rewrites[statement] = "";
  }
  Pointer rest = rewrites.empty() ? nullptr : with(rewrites);
  // A default colour, or the part of a pipeline that this one derives from, may have taken its place.
  const auto still_has = [&](size_t number) {
    return line_of(rest->script_.value().pipelines[number], part).has_value();
  };
  if (rest && std::ranges::any_of(users, still_has)) return nullptr;
  return rest;
}

std::shared_ptr<const pipeline::PipelineState> ScriptState::without(const StagePart& part) const {
  if (!script_) return nullptr;
  if (part.kind == StagePart::Kind::Stage) return without_stage(part.stage);
  return part.kind == StagePart::Kind::Constant ? without_constant(part.stage, part.number) : without_location(part);
}

}  // namespace spvshrink::amber
