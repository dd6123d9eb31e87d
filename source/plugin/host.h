#pragma once

#include <spirv-shrink/plugin_abi.h>

namespace spvshrink::plugin {

// What plugins call. Each function checks all its arguments, and none lets an exception out.
const spvshrink_host& host_functions();

}  // namespace spvshrink::plugin
