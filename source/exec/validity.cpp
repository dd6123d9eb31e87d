#include "exec/validity.h"

#include "exec/refusal.h"

namespace spvshrink::exec {

void require_valid_for_vulkan(const ir::Context& module, ir::ValidatorOptions rules) {
  const ir::Words words = ir::serialize(module.module());
  rules.skip_debug_info = true;
  const ir::Validation for_vulkan = ir::validate(words, rules);
  if (for_vulkan) return;
  if (!for_vulkan.decided) fail(for_vulkan.error().message);
  const Status at_all =
      ir::validate(words, {.skip_block_layout = true, .skip_debug_info = true, .workers = rules.workers});
  if (!at_all) fail("the module is invalid: " + at_all.error().message);
  unsupported("the module is not valid for Vulkan: " + for_vulkan.error().message);
}

}  // namespace spvshrink::exec
