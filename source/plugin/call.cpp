#include "plugin/call.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <utility>

namespace spvshrink::plugin {
namespace {

// Nothing that a plugin hands back can be trusted to lead to the call, so the thread has to know it.
thread_local Call* running_call = nullptr;

spvshrink_call next_call_handle() {
  static std::atomic<spvshrink_call> last = 0;
  return ++last;
}

}  // namespace

Call* Call::current() { return running_call; }

void Call::fail(std::string message) {
  std::replace(message.begin(), message.end(), '\n', ' ');
  if (!fault) fault = Error{std::move(message)};
}

Status call_plugin(const Access& access, const std::function<void(const spvshrink_host*, spvshrink_call)>& callback) {
  Call call{access, next_call_handle()};
  Call* const outer = std::exchange(running_call, &call);
  // A plugin written straight on the C interface may still throw.
  try {
    callback(&host_functions(), call.handle);
  } catch (const std::exception& exception) {
    call.fail(exception.what());
  } catch (...) {
    call.fail("it threw an exception");
  }
  running_call = outer;
  return call.fault ? Status(*call.fault) : Status();
}

}  // namespace spvshrink::plugin
