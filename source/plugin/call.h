#pragma once

#include <spirv-shrink/plugin_abi.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "opt/pass.h"
#include "reduce/draft.h"

namespace spvshrink::plugin {

struct FinderEntry {
  std::string name;
  std::string summary;
  bool asks_validator = false;
  spvshrink_find find = nullptr;
  spvshrink_apply apply = nullptr;
  void* data = nullptr;
};

struct PassEntry {
  std::string name;
  std::string value_syntax;
  std::string summary;
  spvshrink_pass run = nullptr;
  void* data = nullptr;
};

// What a plugin registers.
struct Entries {
  std::vector<FinderEntry> finders;
  std::vector<PassEntry> passes;
};

struct Proposal {
  ir::Index subject;
  uint32_t variant = 0;
  uint32_t gain = 1;
};

// What one callback may reach. The host's functions that need something that is null here are refused.
struct Access {
  Entries* entries = nullptr;
  const ir::Context* context = nullptr;
  std::vector<Proposal>* proposals = nullptr;
  ir::Editor* editor = nullptr;
  reduce::Draft* draft = nullptr;
  const opt::Explainer* explainer = nullptr;
};

// A callback that is running. A plugin holds a number for it instead of a pointer, so that a stale one can be told.
struct Call {
  // The innermost on this thread, or null.
  static Call* current();

  // Keeps the first fault.
  void fail(std::string message);

  Access access;
  spvshrink_call handle = 0;
  std::optional<Error> fault = {};
  std::vector<uint32_t> list = {};  // Backs the last spvshrink_list.
};

// What plugins call. Each function checks all its arguments, and none lets an exception out.
const spvshrink_host& host_functions();

// Runs a plugin's callback. The error is the first thing that it did wrong or reported.
Status call_plugin(const Access& access, const std::function<void(const spvshrink_host*, spvshrink_call)>& callback);

}  // namespace spvshrink::plugin
