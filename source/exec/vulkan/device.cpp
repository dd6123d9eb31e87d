#include "exec/vulkan/device.h"

#include "exec/seeding.h"
#include "exec/vulkan/bound_resources.h"
#include "exec/vulkan/compile.h"
#include "exec/vulkan/draw.h"
#include "exec/vulkan/requirements.h"

namespace spvshrink::exec::vulkan {
namespace {

Outcome dispatch(Driver& driver, const Shader& shader, const Inputs& inputs) {
  for (size_t axis = 0; axis < inputs.groups.size(); ++axis)
    require_at_most(inputs.groups[axis], driver.limits().maxComputeWorkGroupCount[axis], "maxComputeWorkGroupCount");
  require_shader_support(driver, shader);

  Scope scope(driver);
  const Shader* const shaders[] = {&shader};
  const Layout layout = create_layout(scope, shaders);
  BoundResources resources(scope, layout, inputs, initial_state(shader, inputs));
  VkPipeline pipeline = create_compute_pipeline(scope, shader, layout, inputs.subgroups);
  return std::move(resources).run(VK_PIPELINE_BIND_POINT_COMPUTE, pipeline, [&](VkCommandBuffer commands) {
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
    driver_.enable_late_point_size(true);
    for (const std::string& feature : job.inputs.features)
      if (!driver_.features.has(feature))
        unsupported(feature + " is required, and the device lacks it or spirv-shrink does not enable it");
    const auto check = [&](const ir::Context& module) { require_module_support(driver_, module, job.inputs); };
    if (job.compile_only) {
      compile_pipelines(driver_, job);
      return {};
    }
    const Setup setup(job, check);
    Outcome outcome =
        setup.inputs().draw ? draw(driver_, setup) : dispatch(driver_, *setup.shaders().front(), setup.inputs());
    outcome.subgroup_size = driver_.features.subgroup_size();
    return outcome;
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
