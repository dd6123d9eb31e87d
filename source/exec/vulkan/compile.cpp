#include "exec/vulkan/compile.h"

#include <algorithm>

#include "exec/pipeline/partner_stage.h"
#include "exec/vulkan/graphics.h"
#include "exec/vulkan/ray_tracing.h"
#include "exec/vulkan/requirements.h"
#include "ir/queries.h"
#include "reflect/varyings.h"

namespace spvshrink::exec::vulkan {
namespace {

constexpr VkShaderStageFlags kMeshStages = VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
constexpr VkShaderStageFlags kVertexStages = VK_SHADER_STAGE_ALL_GRAPHICS & ~VK_SHADER_STAGE_FRAGMENT_BIT;

bool is_graphics(Model stage) { return (stage_bit(stage) & (VK_SHADER_STAGE_ALL_GRAPHICS | kMeshStages)) != 0; }

// Gathers the user's stages of one pipeline and makes the rest.
class StageSet {
 public:
  StageSet(const Driver& driver, const Inputs& inputs) : driver_(driver), inputs_(inputs) {}

  // False if the place is taken, or the stage belongs to another kind of pipeline.
  bool add(const ir::Context& module, ir::Index entry, const reflect::SpecValues& own) {
    const Model stage = ir::EntryPoint(module[entry]).model();
    if (!fits(stage)) return false;
    const Shader& shader = shaders_.emplace_back(module, entry, spec_values(module, inputs_, own));
    require_shader_support(driver_, shader);
    if (is_graphics(stage)) require_stage_limits(driver_, shader);
    stages_[stage] = &shader;
    bits_ |= stage_bit(stage);
    return true;
  }

  // In order.
  std::vector<const Shader*> complete_graphics() {
    const std::vector<Model> order = graphics_order();
    const std::map<Model, const Shader*> given = stages_;
    const auto given_at = [&](size_t step) {
      return step < order.size() && given.contains(order[step]) ? given.at(order[step]) : nullptr;
    };
    std::vector<const Shader*> shaders;
    for (size_t step = 0; step < order.size(); ++step) {
      const Shader* previous = step > 0 ? given_at(step - 1) : nullptr;
      if (given_at(step) == nullptr) {
        generate(order[step], previous, given_at(step + 1));
      } else if (previous != nullptr) {
        require_matching(interface_of(*previous, spv::StorageClass::Output),
                         interface_of(*given_at(step), spv::StorageClass::Input));
      }
      shaders.push_back(stages_.at(order[step]));
    }
    return shaders;
  }

  std::vector<const Shader*> complete_ray_tracing() {
    if (!stages_.contains(Model::RayGenerationKHR)) generate(Model::RayGenerationKHR, nullptr, &shaders_.front());
    std::vector<const Shader*> shaders;
    for (const auto& [stage, shader] : stages_) shaders.push_back(shader);
    return shaders;
  }

 private:
  bool fits(Model stage) const {
    if (stages_.empty()) return true;
    if (stage == Model::GLCompute || stages_.contains(stage)) return false;
    const VkShaderStageFlags all = bits_ | stage_bit(stage);
    return is_graphics(stage) == is_graphics(shaders_.front().stage) &&
           ((all & kMeshStages) == 0 || (all & kVertexStages) == 0);
  }

  std::vector<Model> graphics_order() const {
    // A fragment shader may have inputs that only a mesh shader can give.
    const bool wants_mesh = bits_ == VK_SHADER_STAGE_FRAGMENT_BIT &&
                            ir::has_capability(shaders_.front().module, spv::Capability::MeshShadingEXT);
    const bool takes_payload =
        stages_.contains(Model::MeshEXT) && task_payload_of(*stages_.at(Model::MeshEXT)) != ir::Id::None;
    if (stages_.contains(Model::TaskEXT) || takes_payload) return {Model::TaskEXT, Model::MeshEXT, Model::Fragment};
    if (stages_.contains(Model::MeshEXT) || wants_mesh) return {Model::MeshEXT, Model::Fragment};
    std::vector<Model> order = {Model::Vertex};
    if (stages_.contains(Model::TessellationControl) || stages_.contains(Model::TessellationEvaluation))
      order.insert(order.end(), {Model::TessellationControl, Model::TessellationEvaluation});
    if (stages_.contains(Model::Geometry)) order.push_back(Model::Geometry);
    order.push_back(Model::Fragment);
    return order;
  }

  void generate(Model stage, const Shader* previous, const Shader* next) {
    const ir::Context& module = generated_.emplace_back(make_partner_stage(stage, previous, next));
    try {
      require_module_support(driver_, module, inputs_);
      add(module, module.entry_points().front(), {});
    } catch (const std::runtime_error& refusal) {
      unsupported(std::string("no partner stage can be made: ") + refusal.what());
    }
  }

  const Driver& driver_;
  const Inputs& inputs_;
  std::deque<ir::Context> generated_;
  std::deque<Shader> shaders_;
  std::map<Model, const Shader*> stages_;
  VkShaderStageFlags bits_ = 0;
};

bool draws_points_of_no_size(std::span<const Shader* const> shaders) {
  const auto has_points = [](const Shader* shader) {
    return shader->find_mode(spv::ExecutionMode::OutputPoints) || shader->find_mode(spv::ExecutionMode::PointMode);
  };
  const auto has_size = [](const Shader* shader) {
    return ir::has_capability(shader->module, spv::Capability::GeometryPointSize) ||
           ir::has_capability(shader->module, spv::Capability::TessellationPointSize);
  };
  return std::any_of(shaders.begin(), shaders.end(), has_points) &&
         std::none_of(shaders.begin(), shaders.end(), has_size);
}

void compile_compute(Driver& driver, const Shader& shader, const Inputs& inputs) {
  require_shader_support(driver, shader);
  Scope scope(driver);
  const Shader* const shaders[] = {&shader};
  create_compute_pipeline(scope, shader, create_layout(scope, shaders), inputs.subgroups);
}

void compile_entry_point(Driver& driver, const Job& job, const std::deque<ir::Context>& modules, ir::Index entry) {
  const ir::Context& module = modules.front();
  const Model stage = ir::EntryPoint(module[entry]).model();
  if (stage == Model::GLCompute) {
    if (modules.size() > 1) fail("a compute shader has no partner stages");
    return compile_compute(driver, Shader(module, entry, spec_values(module, job.inputs, job.stages.front().spec)),
                           job.inputs);
  }
  StageSet stages(driver, job.inputs);
  stages.add(module, entry, job.stages.front().spec);
  for (size_t partner = 1; partner < modules.size(); ++partner) {
    const std::string& name = job.stages[partner].entry;
    bool adds_a_stage = false;
    for (const ir::Index other : modules[partner].entry_points())
      if (name.empty() || name == ir::EntryPoint(modules[partner][other]).name())
        adds_a_stage |= stages.add(modules[partner], other, job.stages[partner].spec);
    if (!adds_a_stage) fail("a partner has no stage that the pipeline still lacks");
  }
  const std::vector<const Shader*> shaders =
      is_graphics(stage) ? stages.complete_graphics() : stages.complete_ray_tracing();
  driver.enable_late_point_size(!draws_points_of_no_size(shaders));
  Scope scope(driver);
  if (!is_graphics(stage)) return create_ray_tracing_pipeline(scope, shaders);
  const Layout layout = create_layout(scope, shaders);
  create_graphics_pipeline(scope, shaders, layout, state_that_fits(scope, shaders));
}

}  // namespace

void compile_pipelines(Driver& driver, const Job& job, const std::deque<ir::Context>& modules) {
  const std::string& name = job.stages.front().entry;
  std::vector<ir::Index> entries = modules.front().entry_points();
  if (!name.empty() || modules.size() > 1 || entries.empty()) entries = {chosen_entry_point(modules.front(), name)};
  for (const ir::Index entry : entries) compile_entry_point(driver, job, modules, entry);
}

}  // namespace spvshrink::exec::vulkan
