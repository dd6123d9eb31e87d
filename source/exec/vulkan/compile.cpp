#include "exec/vulkan/compile.h"

#include <bit>

#include "exec/partner_stage.h"
#include "exec/vulkan/graphics.h"
#include "exec/vulkan/pipeline.h"
#include "exec/vulkan/requirements.h"
#include "reflect/varyings.h"

namespace spvshrink::exec::vulkan {
namespace {

// Gathers the user's stages and makes the rest.
class StageSet {
 public:
  StageSet(const Driver& driver, const Inputs& inputs) : driver_(driver), inputs_(inputs) {}

  // False if the place is taken.
  bool add(const ir::Context& module, ir::Index entry) {
    const Shader& shader = shaders_.emplace_back(module, entry, spec_values(module, inputs_));
    const auto position = static_cast<size_t>(std::countr_zero(static_cast<uint32_t>(stage_bit(shader.stage))));
    if (position >= stages_.size() || stages_[position] != nullptr) return false;
    require_shader_support(driver_, shader);
    require_stage_limits(driver_, shader);
    stages_[position] = &shader;
    return true;
  }

  const GraphicsStages& complete() {
    std::vector<size_t> order = {kVertex};
    if (stages_[kControl] != nullptr || stages_[kEvaluation] != nullptr)
      order.insert(order.end(), {kControl, kEvaluation});
    if (stages_[kGeometry] != nullptr) order.push_back(kGeometry);
    order.push_back(kFragment);

    const GraphicsStages given = stages_;
    for (size_t step = 0; step < order.size(); ++step) {
      const Shader* previous = step > 0 ? given[order[step - 1]] : nullptr;
      const Shader* next = step + 1 < order.size() ? given[order[step + 1]] : nullptr;
      if (given[order[step]] == nullptr) {
        generate(kStageModels[order[step]], previous, next);
      } else if (previous != nullptr) {
        require_matching(interface_of(*previous, spv::StorageClass::Output),
                         interface_of(*given[order[step]], spv::StorageClass::Input));
      }
    }
    return stages_;
  }

 private:
  void generate(Model stage, const Shader* previous, const Shader* next) {
    const ir::Context& module = generated_.emplace_back(make_partner_stage(stage, previous, next));
    try {
      require_module_support(driver_, module, inputs_);
      add(module, module.entry_points().front());
    } catch (const std::runtime_error& refusal) {
      unsupported(std::string("no partner stage can be made: ") + refusal.what());
    }
  }

  const Driver& driver_;
  const Inputs& inputs_;
  std::deque<ir::Context> generated_;
  std::deque<Shader> shaders_;
  GraphicsStages stages_{};
};

void compile_compute(Driver& driver, const Shader& shader) {
  require_shader_support(driver, shader);
  Scope scope(driver);
  const Shader* const shaders[] = {&shader};
  create_compute_pipeline(scope, shader, create_layout(scope, shaders));
}

void compile_entry_point(Driver& driver, const Job& job, const std::deque<ir::Context>& modules, ir::Index entry) {
  const ir::Context& module = modules.front();
  if (ir::EntryPoint(module[entry]).model() == Model::GLCompute) {
    if (modules.size() > 1) fail("a compute shader has no partner stages");
    return compile_compute(driver, Shader(module, entry, spec_values(module, job.inputs)));
  }
  StageSet stages(driver, job.inputs);
  stages.add(module, entry);
  for (size_t partner = 1; partner < modules.size(); ++partner) {
    const std::string& name = job.stages[partner].entry;
    bool adds_a_stage = false;
    for (const ir::Index other : modules[partner].entry_points())
      if (name.empty() || name == ir::EntryPoint(modules[partner][other]).name())
        adds_a_stage |= stages.add(modules[partner], other);
    if (!adds_a_stage) fail("a partner has no graphics stage that the pipeline still lacks");
  }
  Scope scope(driver);
  create_graphics_pipeline(scope, stages.complete());
}

}  // namespace

void compile_pipelines(Driver& driver, const Job& job, const std::deque<ir::Context>& modules) {
  const std::string& name = job.stages.front().entry;
  std::vector<ir::Index> entries = modules.front().entry_points();
  if (!name.empty() || modules.size() > 1 || entries.empty()) entries = {chosen_entry_point(modules.front(), name)};
  for (const ir::Index entry : entries) compile_entry_point(driver, job, modules, entry);
}

}  // namespace spvshrink::exec::vulkan
