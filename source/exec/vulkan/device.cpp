#include "exec/vulkan/device.h"

#include "exec/seeding.h"
#include "exec/vulkan/bound_resources.h"
#include "exec/vulkan/compile.h"
#include "exec/vulkan/draw.h"
#include "exec/vulkan/requirements.h"
#include "exec/vulkan/state_support.h"
#include "exec/vulkan/subgroup_plan.h"

namespace spvshrink::exec::vulkan {
namespace {

SubgroupOffer subgroup_offer(const Features& features) {
  const VkPhysicalDeviceSubgroupSizeControlProperties& sizes = features.subgroup_sizes();
  return {.usual = features.subgroup_size(),
          .smallest = sizes.minSubgroupSize,
          .largest = sizes.maxSubgroupSize,
          .most_in_workgroup = sizes.maxComputeWorkgroupSubgroups,
          .can_pin = features.has("subgroupSizeControl") &&
                     (sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0,
          .can_fill = features.has("computeFullSubgroups")};
}

Outcome dispatch(Driver& driver, const Shader& shader, const Inputs& inputs, const SubgroupControl& subgroups) {
  for (size_t axis = 0; axis < inputs.groups.size(); ++axis)
    require_at_most(inputs.groups[axis], driver.limits().maxComputeWorkGroupCount[axis], "maxComputeWorkGroupCount");
  require_shader_support(driver, shader);

  Scope scope(driver);
  const Shader* const shaders[] = {&shader};
  PipelineMaker maker(scope, shaders);
  BoundResources resources(scope, maker.layout(), inputs, initial_state(shader, inputs));
  resources.require_access_without_format(shader);
  VkPipeline pipeline = maker.create(pipeline::Json::object(), subgroups);
  return std::move(resources).run(VK_PIPELINE_BIND_POINT_COMPUTE, pipeline, [&](VkCommandBuffer commands) {
    driver.api.CmdDispatch(commands, inputs.groups[0], inputs.groups[1], inputs.groups[2]);
  });
}

class Device final : public Executor {
 public:
  Device(std::string selector, DriverListener listener, const std::optional<Application>& application)
      : selector_(std::move(selector)), listener_(std::move(listener)) {
    open_for(application);
  }

  Result<Outcome> run(const Job& job, const std::stop_token& /*cancel*/) override {
    if (!driver_ || driver_->lost)
      return Outcome{Failure{Failure::Kind::Lost, "the device was lost in an earlier run"}};
    driver_->messenger.start_job();
    try {
      return carry_out(job);
    } catch (const Refusal& refusal) {
      return Outcome{refusal.failure};
    } catch (const std::exception& exception) {
      // A worker that ended here would look like a driver that died.
      return Outcome{Failure{Failure::Kind::Invalid, std::string("internal error: ") + exception.what()}};
    }
  }

  std::string description() const override { return description_; }
  bool is_hardware() const override { return is_hardware_; }

 private:
  void open_for(const std::optional<Application>& application) {
    if (driver_ && driver_->application == application) return;
    driver_.reset();
    driver_.emplace(selector_, listener_, application);
    description_ = driver_->description;
    is_hardware_ = driver_->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
  }

  Outcome carry_out(const Job& job) {
    const pipeline::Description described =
        job.pipelines.empty() ? pipeline::Description() : pipeline::from_text(job.pipelines);
    open_for(application_of(described));
    driver_->enable_late_point_size(true);
    for (const std::string& feature : job.inputs.features)
      if (!driver_->features.has(feature))
        unsupported(feature + " is required, and the device lacks it or spirv-shrink does not enable it", feature);
    if (!driver_->application) driver_->enable_robust_access(guarantees_of(job.inputs.features));
    if (job.compile_only)
      return job.pipelines.empty() ? compile_shaders(*driver_, job) : compile_described(*driver_, job, described);
    const Setup setup(job, [&](const ir::Context& module) { require_module_support(*driver_, module, job.inputs); });
    setup.require_whole_pipeline();
    if (!setup.inputs().draw) return compute(*setup.shaders().front(), setup.inputs());
    Outcome outcome = draw(*driver_, setup);
    outcome.subgroup_size = driver_->features.subgroup_size();
    return outcome;
  }

  Outcome compute(const Shader& shader, const Inputs& inputs) {
    const SubgroupPlan plan = plan_subgroups(subgroup_offer(driver_->features), shader, inputs.subgroups);
    Outcome outcome = dispatch(*driver_, shader, inputs, plan.control);
    const bool rests_on_order = plan.size != kAnySubgroups && uses_subgroups(shader);
    outcome.subgroup_size = !rests_on_order || has_subgroups_in_order(shader, plan) ? plan.size : kAnySubgroups;
    return outcome;
  }

  bool has_subgroups_in_order(const Shader& shader, const SubgroupPlan& plan) {
    const uint32_t width = shader.constants.workgroup_size(shader.function).value()[0];
    const std::pair key(width, plan.size);
    if (const auto known = in_order_.find(key); known != in_order_.end()) return known->second;
    const ir::Context probe(subgroup_probe(width));
    const Outcome probed = dispatch(*driver_, Shader(probe, probe.entry_points().front()), {}, plan.control);
    return in_order_[key] = shows_subgroups_in_order(probed, width);
  }

  std::string selector_;
  DriverListener listener_;
  std::optional<Driver> driver_;  // Empty once it could not be opened again.
  std::string description_;
  bool is_hardware_ = false;
  std::map<std::pair<uint32_t, uint32_t>, bool> in_order_;  // By the workgroup's width and the subgroups' size.
};

}  // namespace

Result<std::unique_ptr<Executor>> open_device(const std::string& selector, DriverListener listener, const Job& first) {
  const std::optional<Application> application =
      first.pipelines.empty() ? std::nullopt : application_of(pipeline::from_text(first.pipelines));
  try {
    return std::unique_ptr<Executor>(std::make_unique<Device>(selector, std::move(listener), application));
  } catch (const Refusal& refusal) {
    return Error{refusal.what()};
  }
}

}  // namespace spvshrink::exec::vulkan
