#pragma once

#include <memory>
#include <span>

#include "exec/vulkan/data.h"
#include "ir/context.h"

namespace spvshrink::vulkan {

class Driver;

// A Vulkan device in this process, so a driver's crash is ours too. One thread at a time may use it.
class Device {
 public:
  // `selector` is a device's number or a part of its name or its driver's, in any case; empty takes the first.
  // An error says what is missing: the loader, a driver or that device.
  static Result<Device> open(const std::string& selector = {});
  Device(Device&&) noexcept;
  Device& operator=(Device&&) noexcept;
  ~Device();

  // The device's name with its driver and version.
  std::string description() const;
  bool is_hardware() const;

  // Runs a compute shader.
  Outcome execute(const ir::Context& module, const Inputs& inputs = {});

  // Builds a pipeline for the entry point that the inputs name, or else for each in turn. The other stages of a
  // graphics pipeline are taken from `partners`, and what is still missing is generated.
  Outcome compile(const ir::Context& module, const Inputs& inputs = {},
                  std::span<const ir::Context* const> partners = {});

 private:
  explicit Device(std::unique_ptr<Driver> driver);

  std::unique_ptr<Driver> driver_;
};

}  // namespace spvshrink::vulkan
