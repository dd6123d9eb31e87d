#include "exec/vulkan/device.h"

#include "exec/seeding.h"
#include "exec/vulkan/bound_resources.h"
#include "exec/vulkan/compile.h"
#include "exec/vulkan/requirements.h"

namespace spvshrink::exec::vulkan {
namespace {

Outcome dispatch(Driver& driver, const Shader& shader, const Inputs& inputs) {
  if (shader.stage != Model::GLCompute)
    unsupported("only a compute shader can be executed; --compile-only builds a pipeline for this one");
  for (size_t axis = 0; axis < inputs.groups.size(); ++axis)
    require_at_most(inputs.groups[axis], driver.limits().maxComputeWorkGroupCount[axis], "maxComputeWorkGroupCount");
  require_shader_support(driver, shader);

  Scope scope(driver);
  const Shader* const shaders[] = {&shader};
  const Layout layout = create_layout(scope, shaders);
  BoundResources resources(scope, layout, initial_state(shader, inputs));
  VkPipeline pipeline = create_compute_pipeline(scope, shader, layout);
  return std::move(resources).run(
      VK_PIPELINE_BIND_POINT_COMPUTE, pipeline, inputs.timeout, [&](VkCommandBuffer commands) {
        driver.api.CmdDispatch(commands, inputs.groups[0], inputs.groups[1], inputs.groups[2]);
      });
}

class Device final : public Executor {
 public:
  Device(const std::string& selector, DriverListener listener) : driver_(selector, std::move(listener)) {}

  Result<Outcome> run(const Job& job, const std::stop_token& /*cancel*/) override {
    if (driver_.lost) return Outcome{Verdict::Lost, "the device was lost in an earlier run"};
    try {
      return carry_out(job);
    } catch (const reflect::Unsupported& lack) {
      return Outcome{Verdict::Unsupported, lack.what()};
    } catch (const Refusal& refusal) {
      return Outcome{refusal.verdict, refusal.what()};
    }
  }

  std::string description() const override { return driver_.description; }
  bool is_hardware() const override { return driver_.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU; }

 private:
  Outcome carry_out(const Job& job) {
    if (job.stages.empty() || (job.stages.size() > 1 && !job.compile_only)) fail("only a single stage can be executed");
    std::deque<ir::Context> modules;
    for (const Stage& stage : job.stages)
      require_module_support(driver_, modules.emplace_back(value_or_fail(ir::parse(stage.words))), job.inputs);
    if (job.compile_only) {
      compile_pipelines(driver_, job, modules);
      return {};
    }
    const ir::Context& module = modules.front();
    const ir::Index entry = chosen_entry_point(module, job.stages.front().entry);
    return dispatch(driver_, Shader(module, entry, spec_values(module, job.inputs)), job.inputs);
  }

  Driver driver_;
};

}  // namespace

Result<std::unique_ptr<Executor>> open_device(const std::string& selector, DriverListener listener) {
  try {
    return std::unique_ptr<Executor>(std::make_unique<Device>(selector, std::move(listener)));
  } catch (const Refusal& refusal) {
    return Error{refusal.what()};
  }
}

}  // namespace spvshrink::exec::vulkan
