#include "exec/vulkan/dispatch.h"

#include "exec/seeding.h"
#include "exec/vulkan/bound_resources.h"
#include "exec/vulkan/requirements.h"

namespace spvshrink::exec::vulkan {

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

}  // namespace spvshrink::exec::vulkan
