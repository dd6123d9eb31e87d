#include "pipeline/edits/spanning_edits.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/queries.h"
#include "pipeline/edits/varyings.h"

namespace spvshrink::pipeline {
namespace {

using ir::CaseEdit;

// False if the stage may not change, or the edit declines.
bool edit_stage(ir::Case& whole, size_t stage, const std::function<bool(ir::Editor&)>& edit) {
  Result<ir::Module> parsed = whole.stages[stage].is_fixed ? Error() : ir::parse(whole.stages[stage].words);
  if (!parsed) return false;
  const ir::Context module(*std::move(parsed));
  ir::Editor editor(module);
  if (!edit(editor)) return false;
  whole = whole.with_stage(stage, ir::serialize(editor.finish()));
  return true;
}

bool remove_everywhere(ir::Case& whole, const Varying& varying, bool leaves_ones) {
  for (const Varying::End& end : varying.ends) {
    const auto remove = [&](ir::Editor& editor) { return remove_varying(editor, end.port.variable, leaves_ones); };
    if (!whole.stages[end.stage].is_removed() && !edit_stage(whole, end.stage, remove)) return false;
  }
  // State that cannot go is no misfit where the input had it so.
  for (const StagePart& part : varying.state) remove_part(whole, part);
  return true;
}

bool make_scalar_everywhere(ir::Case& whole, const Varying& varying) {
  return std::ranges::all_of(varying.ends, [&](const Varying::End& end) {
    return edit_stage(whole, end.stage, [&](ir::Editor& editor) { return make_varying_scalar(editor, end.port); });
  });
}

void add_varying_edits(const Varying& varying, std::vector<CaseEdit>& edits) {
  const std::string name = varying.text();
  const std::string key = fmt::format("{} of {}", name, varying.ends.front().stage);
  const auto removal = [&](bool leaves_ones) {
    return CaseEdit{.finder = ir::kRemoveVarying.name,
                    .key = key + (leaves_ones ? " ones" : ""),
                    .needed = leaves_ones ? "" : name,
                    .apply = [=](ir::Case& whole) { return remove_everywhere(whole, varying, leaves_ones); },
                    .kind = leaves_ones ? CaseEdit::Kind::SecondTry : CaseEdit::Kind::Usual,
                    .changes_interface = true};
  };
  edits.push_back(removal(false));
  if (std::ranges::any_of(varying.ends, &Varying::End::is_input)) edits.push_back(removal(true));
  // A vertex input or a fragment output has no second variable, so the stage's own finders can do that.
  if (varying.ends.size() > 1 && varying.ends.front().port.is_in_composite)
    edits.push_back({.finder = ir::kSimplifyVarying.name,
                     .key = key + " scalar",
                     .apply = [=](ir::Case& whole) { return make_scalar_everywhere(whole, varying); },
                     .kind = CaseEdit::Kind::Detour,
                     .changes_interface = true});
}

// Where two stages have become neighbours, what does not fit between them goes.
bool fit_new_neighbours(ir::Case& whole, size_t producer, size_t consumer) {
  for (const Varying& varying : varyings_of(pipelines_of(whole)->description(), survey(whole))) {
    const auto is_between = [&](const Varying::End& end) { return end.stage == (end.is_input ? consumer : producer); };
    const auto is_alike = [&](const Varying::End& end) { return end.port.shape == varying.ends.front().port.shape; };
    const bool fits = varying.is_linked() && std::ranges::all_of(varying.ends, is_alike);
    if (!fits && std::ranges::any_of(varying.ends, is_between) && !remove_everywhere(whole, varying, false))
      return false;
  }
  return true;
}

bool remove_stages(ir::Case& whole, const std::vector<size_t>& stages) {
  if (whole.stages[stages.front()].is_removed()) return false;
  std::vector<std::pair<size_t, size_t>> neighbours;
  for (const Survey& pipeline : survey(whole)) {
    const auto first = std::ranges::find(pipeline.stages, stages.front(), &Survey::Stage::number);
    const auto next = std::ranges::find(pipeline.stages, stages.back(), &Survey::Stage::number);
    if (pipeline.key.kind != Kind::Graphics || first == pipeline.stages.end() || next == pipeline.stages.end())
      continue;
    if (first != pipeline.stages.begin() && next + 1 != pipeline.stages.end())
      neighbours.emplace_back(first[-1].number, next[1].number);
    if (first->bit == VK_SHADER_STAGE_FRAGMENT_BIT)
      for (const Port& output : first->facts->outputs.ports)
        remove_part(whole, {StagePart::Kind::Colour, first->number, output.location});
  }
  return std::ranges::all_of(stages,
                             [&](size_t stage) {
                               return remove_part(whole, {StagePart::Kind::Stage, stage});
                             }) &&
         std::ranges::all_of(neighbours,
                             [&](const auto& pair) { return fit_new_neighbours(whole, pair.first, pair.second); });
}

void add_stage_removals(const Survey& pipeline, std::vector<CaseEdit>& edits) {
  constexpr uint32_t kNeverAlone = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_MESH_BIT_EXT |
                                   VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT;
  for (const Survey::Stage& stage : pipeline.stages) {
    if ((stage.bit & kNeverAlone) != 0 || pipeline.stages.size() == 1) continue;
    std::vector<size_t> stages{stage.number};
    const Survey::Stage* evaluation = pipeline.find(VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT);
    const bool is_pair = stage.bit == VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT && evaluation != nullptr;
    if (is_pair) stages.push_back(evaluation->number);
    edits.push_back({.finder = ir::kRemoveStage.name,
                     .key = fmt::format("stage {}", stage.number),
                     .needed = is_pair ? "the tessellation stages" : "the " + stage_text(stage.bit) + " stage",
                     .apply = [stages](ir::Case& whole) { return remove_stages(whole, stages); },
                     .changes_interface = true});
  }
}

void set_default(ir::Editor& editor, ir::Id constant, uint64_t bits) {
  const ir::Context& module = editor.context();
  ir::Instruction& declared = editor.modify(module.index_of(constant));
  const ir::Instruction& type = module.definition(declared.type);
  if (type.is(ir::Op::OpTypeBool)) {
    declared.opcode = bits != 0 ? ir::Op::OpSpecConstantTrue : ir::Op::OpSpecConstantFalse;
    return;
  }
  // A literal of fewer than 32 bits has its sign extended.
  const uint32_t spare = 64 - std::clamp(ir::NumberType(type).width(), 1U, 64U);
  const bool is_signed = type.is(ir::Op::OpTypeInt) && ir::NumberType(type).is_signed();
  bits = is_signed ? static_cast<uint64_t>(static_cast<int64_t>(bits << spare) >> spare) : bits << spare >> spare;
  for (ir::Operand& word : declared.operands) word.word = static_cast<uint32_t>(std::exchange(bits, bits >> 32));
}

// Only a value that every use of the stage gives can become its default.
void add_bakes(const std::vector<Survey>& pipelines, std::vector<CaseEdit>& edits) {
  std::map<size_t, reflect::SpecValues> common;
  std::map<size_t, uint32_t> bits;
  for (const Survey& pipeline : pipelines)
    for (const Survey::Stage& stage : pipeline.stages) {
      const reflect::SpecValues given = specialization_of(*stage.state);
      std::erase_if(common.emplace(stage.number, given).first->second,
                    [&](const auto& entry) { return std::ranges::count(given, entry) == 0; });
      bits[stage.number] = stage.bit;
    }
  for (const auto& of_stage : common)
    for (const auto& value : of_stage.second) {
      const auto bake = [stage = of_stage.first, value](ir::Case& whole) {
        if (whole.stages[stage].is_fixed) return false;
        const ir::Words baked = with_defaults(whole.stages[stage].words, {value});
        if (baked != whole.stages[stage].words) whole = whole.with_stage(stage, baked);
        return remove_part(whole, {StagePart::Kind::Constant, stage, value.first});
      };
      edits.push_back({.finder = ir::kBakeSpecialization.name,
                       .key = fmt::format("constant {} of {}", value.first, of_stage.first),
                       .needed = fmt::format("the {} stage's constant {} specialized, to {:#x}",
                                             stage_text(bits.at(of_stage.first)), value.first, value.second),
                       .apply = bake});
    }
}

}  // namespace

ir::Words with_defaults(ir::WordSpan words, const std::map<uint32_t, uint64_t>& values) {
  Result<ir::Module> parsed = ir::parse(words);
  if (!parsed) return {words.begin(), words.end()};
  const ir::Context module(*std::move(parsed));
  ir::Editor editor(module);
  // Several constants may have one SpecId.
  for (const ir::Index index : module.section(ir::Section::Declarations)) {
    const auto id = ir::decoration_value(module, module[index].result, spv::Decoration::SpecId);
    if (id && values.contains(*id) && ir::is_spec_constant(module[index].opcode))
      set_default(editor, module[index].result, values.at(*id));
  }
  return editor.changed() ? ir::serialize(editor.finish()) : ir::Words(words.begin(), words.end());
}

std::vector<CaseEdit> spanning_edits(const ir::Case& whole) {
  const std::vector<Survey> pipelines = survey(whole);
  std::vector<CaseEdit> edits;
  for (const Survey& pipeline : pipelines) add_stage_removals(pipeline, edits);
  add_bakes(pipelines, edits);
  for (const Varying& varying : varyings_of(pipelines_of(whole)->description(), pipelines))
    if (varying.is_linked()) add_varying_edits(varying, edits);
  return edits;
}

}  // namespace spvshrink::pipeline
