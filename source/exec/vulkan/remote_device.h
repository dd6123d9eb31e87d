#pragma once

#include <memory>
#include <stop_token>

#include "exec/vulkan/data.h"
#include "ir/module.h"
#include "support/process.h"

namespace spvshrink::vulkan {

// A device in a worker process, which stays between runs because opening a device costs more than a small run. If the
// driver crashes or hangs, that run is lost and the next starts a new worker. One thread at a time may use it.
class RemoteDevice {
 public:
  // `worker` must call `serve_device` with its standard output.
  explicit RemoteDevice(Command worker);
  RemoteDevice(RemoteDevice&&) noexcept;
  RemoteDevice& operator=(RemoteDevice&&) noexcept;
  ~RemoteDevice();

  // The inputs' timeout covers compiling too. An error means that there is no such device.
  Result<Outcome> execute(ir::WordSpan words, const Inputs& inputs, const std::stop_token& cancel = {});

  // Both are known after the first run.
  const std::string& description() const { return description_; }
  bool is_hardware() const { return is_hardware_; }

 private:
  class Worker;

  Status start(const std::stop_token& cancel);

  Command command_;
  std::unique_ptr<Worker> worker_;
  size_t runs_ = 0;  // By this worker.
  std::string description_;
  bool is_hardware_ = false;
};

// Opens a device and answers requests on the socket until that is closed or the device is lost.
void serve_device(const std::string& selector, int socket);

}  // namespace spvshrink::vulkan
