#include "exec/vulkan/device.h"

#include "exec/vulkan/compile.h"
#include "exec/vulkan/execute.h"

namespace spvshrink::vulkan {
namespace {

template <typename Action>
Outcome outcome_of(const Driver& driver, Action action) {
  if (driver.lost) return {Verdict::Lost, "the device was lost in an earlier run"};
  try {
    return action();
  } catch (const Refusal& refusal) {
    return {refusal.verdict, refusal.what()};
  }
}

}  // namespace

Device::Device(std::unique_ptr<Driver> driver) : driver_(std::move(driver)) {}
Device::Device(Device&&) noexcept = default;
Device& Device::operator=(Device&&) noexcept = default;
Device::~Device() = default;

Result<Device> Device::open(const std::string& selector) {
  try {
    return Device(std::make_unique<Driver>(selector));
  } catch (const Refusal& refusal) {
    return Error{refusal.what()};
  }
}

std::string Device::description() const { return driver_->description; }

bool Device::is_hardware() const { return driver_->properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU; }

Outcome Device::execute(const ir::Context& module, const Inputs& inputs) {
  return outcome_of(*driver_, [&] { return execute_compute(*driver_, module, inputs); });
}

Outcome Device::compile(const ir::Context& module, const Inputs& inputs, std::span<const ir::Context* const> partners) {
  return outcome_of(*driver_, [&] {
    compile_pipelines(*driver_, module, partners, inputs);
    return Outcome();
  });
}

}  // namespace spvshrink::vulkan
