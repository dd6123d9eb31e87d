#include <fmt/core.h>

#include <algorithm>

#include "amber/case/script_state.h"
#include "amber/described.h"
#include "amber/vocabulary.h"
#include "amber/writer/features.h"
#include "exec/refusal.h"
#include "support/foreign_text.h"

namespace spvshrink::amber {
namespace {

using ir::CaseEdit;

// Of a RUN, whose pipeline may have any name.
std::vector<std::string_view> without_option(std::vector<std::string_view> words, std::string_view option,
                                             ptrdiff_t values) {
  for (auto word = std::find(words.begin(), words.end(), "AS"); words.end() - word > values;)
    word = *word == option ? words.erase(word, word + 1 + values) : word + 1;
  return words;
}

bool apply_rewrites(ir::Case& whole, const Rewrites& rewrites) {
  const ScriptState::Pointer next = rewrites.empty() ? nullptr : script_state_of(whole)->with(rewrites);
  if (!next) return false;
  for (size_t stage = 0; stage < whole.stages.size(); ++stage)
    if (next->shader_of(stage) == nullptr) whole.stages[stage].remove();
  whole.state = next;
  return true;
}

// Nothing if a shader is not understood.
std::optional<Features> features_in_use(const ScriptState& state, const ir::Case& whole) {
  Features features;
  for (const ShaderSource& shader : state.source().shaders()) {
    const std::optional<size_t> stage = state.stage_named(shader.name);
    if (!stage) return std::nullopt;
    try {
      const ir::Context module(exec::value_or_fail(ir::parse(whole.stages[*stage].words)));
      for (const ir::Index entry : module.entry_points()) features.add(exec::Shader(module, entry));
    } catch (const Refusal&) {
      return std::nullopt;
    }
  }
  const Script& script = *state.script();
  for (const Pipeline& pipeline : script.pipelines) {
    features.add_state(fixed_state_of(script, pipeline, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST));
    if (pipeline.indices && script.buffers[*pipeline.indices].type.size == 1)
      features.add_any_of("VK_EXT_index_type_uint8");
    for (const auto& [slot, binding] : pipeline.descriptors)
      if (binding.kind == exec::DescriptorKind::StorageImage && script.buffers[binding.buffer.value()].samples > 1)
        features.add_any_of("shaderStorageImageMultisample");
    if (pipeline.subgroups.empty()) continue;
    features.add_any_of("subgroupSizeControl");
    features.add_any_of("computeFullSubgroups");
  }
  return features;
}

class EditFinder {
 public:
  EditFinder(const ScriptState& state, const ir::Case& whole)
      : state_(state), whole_(whole), source_(state.source()), statements_(source_.statements()) {}

  // What takes the most along comes first.
  std::vector<CaseEdit> find() && {
    if (const Script* script = state_.script()) {
      for (size_t number = 0; number < script->pipelines.size(); ++number) add_pipeline_removal(*script, number);
      add_repeats();
      for (size_t number = script->commands.size(); number-- > 0;) add_command_edits(script->commands[number]);
      for (const PipelineStages& pipeline : source_.pipelines()) add_pipeline_statements(pipeline);
      add_sizes();
      add_unused_requirements();
    } else {
      for (size_t number = 0; number < statements_.size(); ++number)
        if (command_of(number) == "EXPECT") add_removal(number, "an EXPECT");
    }
    add_unused_declarations();
    return std::move(edits_);
  }

 private:
  std::string_view command_of(size_t statement) const { return statements_[statement].words.front(); }

  void add(std::string_view verb, size_t subject, std::string needed, std::function<bool(ir::Case&)> apply) {
    edits_.push_back({.finder = ir::kSimplifyState.name,
                      .key = fmt::format("{} statement {}", verb, state_.place_of(subject)),
                      .needed = std::move(needed),
                      .apply = std::move(apply)});
  }

  void add_removal_of_all(const Rewrites& removed, size_t subject, std::string needed) {
    std::vector<size_t> places;
    places.reserve(removed.size());
    for (const auto& entry : removed) places.push_back(state_.place_of(entry.first));
    add("remove", subject, std::move(needed), [places](ir::Case& whole) {
      Rewrites rewrites;
      for (const size_t place : places)
        if (const std::optional<size_t> statement = script_state_of(whole)->statement_in(place))
          rewrites[*statement] = "";
      return apply_rewrites(whole, rewrites);
    });
  }

  void add_removal(size_t statement, std::string needed) {
    Rewrites rewrites;
    remove_with_block(source_, statement, rewrites);
    add_removal_of_all(rewrites, statement, std::move(needed));
  }

  // `reword` gets the statement as earlier edits have left it.
  void add_rewording(std::string_view verb, size_t subject, std::string needed,
                     std::string (*reword)(const Statement&)) {
    add(verb, subject, std::move(needed), [place = state_.place_of(subject), reword](ir::Case& whole) {
      const ScriptState& state = *script_state_of(whole);
      const std::optional<size_t> statement = state.statement_in(place);
      return statement && apply_rewrites(whole, {{*statement, reword(state.source().statements()[*statement])}});
    });
  }

  static std::optional<size_t> pipeline_in(const Command& command) {
    if (const auto* run = std::get_if<Run>(&command.action)) return run->pipeline;
    if (const auto* clear = std::get_if<Clear>(&command.action)) return clear->pipeline;
    if (const auto* set = std::get_if<SetClearValue>(&command.action)) return set->pipeline;
    return std::nullopt;
  }

  void add_pipeline_removal(const Script& script, size_t number) {
    if (script.pipelines.size() == 1) return;
    const PipelineStages& pipeline = source_.pipelines()[number];
    const size_t first = statement_at(source_, pipeline.line);
    Rewrites rewrites;
    remove_with_block(source_, first, rewrites);
    for (const Command& command : script.commands)
      if (pipeline_in(command) == number) rewrites[statement_at(source_, command.line)] = "";
    add_removal_of_all(rewrites, first, "the pipeline " + in_quotes(pipeline.name));
  }

  // Their commands stay, and are carried out once.
  void add_repeats() {
    for (size_t number = 0; number < statements_.size(); ++number)
      if (command_of(number) == "REPEAT")
        add_removal_of_all({{number, ""}, {last_of(source_, number), ""}}, number, "a REPEAT");
  }

  void add_command_edits(const Command& command) {
    const size_t statement = statement_at(source_, command.line);
    const std::optional<size_t> pipeline = pipeline_in(command);
    const std::string place = pipeline ? " of the pipeline " + in_quotes(source_.pipelines()[*pipeline].name) : "";
    add_removal(statement,
                fmt::format("{} {}{}", command_of(statement) == "EXPECT" ? "an" : "a", command_of(statement), place));
    const auto* run = std::get_if<Run>(&command.action);
    const auto* draw = run != nullptr ? std::get_if<DrawArrays>(&run->work) : nullptr;
    if (draw == nullptr) return;
    if (draw->first_instance != 0 || draw->instances != 1)
      add_rewording("draw once", statement, "instances in a RUN" + place, [](const Statement& old) {
        return on_one_line(without_option(without_option(old.words, "START_INSTANCE", 1), "INSTANCE_COUNT", 1));
      });
    if (draw->is_indexed)
      add_rewording("draw in order", statement, "INDEXED in a RUN" + place,
                    [](const Statement& old) { return on_one_line(without_option(old.words, "INDEXED", 0)); });
    if (draw->topology != VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST && draw->topology != VK_PRIMITIVE_TOPOLOGY_PATCH_LIST)
      add_rewording(
          "draw triangles", statement, fmt::format("{} in a RUN{}", kTopologyNames[draw->topology], place),
          [](const Statement& old) { return with_topology(old, kTopologyNames[VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST]); });
  }

  void add_pipeline_statements(const PipelineStages& pipeline) {
    const std::string place = " in the pipeline " + in_quotes(pipeline.name);
    const size_t first = statement_at(source_, pipeline.line);
    const size_t end = last_of(source_, first);
    for (size_t statement = first + 1, last = 0; statement < end; statement = last + 1) {
      last = last_of(source_, statement);
      const std::string_view command = command_of(statement);
      if (command == "ATTACH" || command == "FRAMEBUFFER_SIZE") continue;
      add_removal(statement, (last > statement ? std::string(command) : text_of(statement)) + place);
      for (size_t setting = statement + 1; setting < last; ++setting)
        add_removal(setting, fmt::format("{} under {}{}", text_of(setting), command, place));
    }
  }

  // Pipelines that share an attachment must agree, so all of one size go together, which leaves Amber's own.
  void add_sizes() {
    std::map<std::string, Rewrites> by_text;
    for (size_t number = 0; number < statements_.size(); ++number)
      if (command_of(number) == "FRAMEBUFFER_SIZE") by_text[text_of(number)][number] = "";
    for (const auto& [text, rewrites] : by_text) add_removal_of_all(rewrites, rewrites.begin()->first, text);
  }

  void add_unused_requirements() {
    const auto is_requirement = [](const Statement& statement) {
      return statement.words.front().starts_with("DEVICE_") || statement.words.front() == "INSTANCE_EXTENSION";
    };
    const std::optional<Features> used =
        std::ranges::any_of(statements_, is_requirement) ? features_in_use(state_, whole_) : std::nullopt;
    if (!used) return;
    // Extensions depend on each other and carry features, so they go together, once Vulkan 1.1 will do.
    const auto is_later = [](std::string_view line) {
      return line.find('.') != std::string_view::npos || line.starts_with("DEVICE_EXTENSION");
    };
    bool needs_extensions =
        used->vulkan_minor > 1 || !used->unnamed.empty() || std::ranges::any_of(used->lines, is_later);
    Rewrites extensions;
    for (size_t number = 0; number < statements_.size(); ++number) {
      if (!is_requirement(statements_[number])) continue;
      const std::string_view name = statements_[number].words.back();
      if (command_of(number).ends_with("EXTENSION")) {
        extensions[number] = "";
        needs_extensions |= used->of_use.contains(name);
        continue;
      }
      needs_extensions |= is_later(name);
      if (!used->lines.contains(text_of(number)) && !used->of_use.contains(name.substr(name.rfind('.') + 1)))
        add_removal(number, text_of(number));
    }
    if (!extensions.empty() && !needs_extensions)
      add_removal_of_all(extensions, extensions.begin()->first, "the script's extensions");
  }

  void add_unused_declarations() {
    std::map<std::string_view, size_t> mentions;
    for (const Statement& statement : statements_)
      for (const std::string_view word : statement.words) ++mentions[word];
    for (size_t number = 0; number < statements_.size(); ++number) {
      const std::string_view command = command_of(number);
      const bool is_data = command == "BUFFER" || command == "IMAGE" || command == "SAMPLER" || command == "STRUCT";
      const size_t name_at = command == "SHADER" ? 2 : 1;
      const std::vector<std::string_view>& words = statements_[number].words;
      if (command == "SET" && state_.script() != nullptr) add_removal(number, text_of(number));
      if ((!is_data && command != "SHADER") || words.size() <= name_at || mentions[words[name_at]] > 1) continue;
      // Amber draws to this one without being told, and in a script without pipelines the shaders are all there is.
      if (words[name_at] == "framebuffer" ? state_.script() == nullptr
                                          : command == "SHADER" && source_.pipelines().empty())
        continue;
      add_removal(number, fmt::format("the unused {} {}", command, in_quotes(words[name_at])));
    }
  }

  std::string text_of(size_t statement) const { return printable(on_one_line(statements_[statement].words)); }

  const ScriptState& state_;
  const ir::Case& whole_;
  const Source& source_;
  const std::vector<Statement>& statements_;
  std::vector<CaseEdit> edits_;
};

}  // namespace

std::vector<ir::CaseEdit> ScriptState::state_edits(const ir::Case& whole) const {
  return EditFinder(*this, whole).find();
}

}  // namespace spvshrink::amber
