#include "device/run_flags.h"

#include <fmt/format.h>

#include <bit>
#include <cstdlib>
#include <deque>
#include <set>

#include "exec/guarantees.h"
#include "exec/pipeline/vulkan_form.h"
#include "exec/shader_caches.h"
#include "ir/queries.h"
#include "reflect/address_flow.h"
#include "reflect/bindings.h"
#include "reflect/specialization.h"
#include "report/data/data_file.h"
#include "support/files.h"
#include "support/foreign_text.h"

namespace spvshrink::cli {
namespace {

constexpr size_t kMostBufferBytes = size_t{1} << 30;

Result<exec::Bytes> read_contents(const std::string& path) {
  const Result<std::string> bytes = read_file(path, kMostBufferBytes);
  if (!bytes) return bytes.error();
  if (bytes->empty()) return Error{path + ": the file is empty"};
  return exec::Bytes(bytes->begin(), bytes->end());
}

// Those that the text leaves out keep their values. It returns how many it has, or 0 if it is malformed.
size_t read_counts(const std::string& text, std::span<uint32_t> counts) {
  size_t start = 0;
  for (size_t read = 0; read < counts.size(); ++read) {
    const size_t end = text.find_first_of(",x", start);
    if (!read_value(text.substr(start, end - start), counts[read]) || counts[read] == 0) break;
    if (end == std::string::npos) return read + 1;
    start = end + 1;
  }
  return 0;
}

Status read_groups(const std::string& text, std::array<uint32_t, 3>& groups) {
  groups = {1, 1, 1};
  if (read_counts(text, groups) > 0) return {};
  return Error{"expected one to three numbers above 0, such as 4,2,1, not '" + text + "'"};
}

Status read_size(const std::string& text, std::array<uint32_t, 2>& size) {
  const size_t given = read_counts(text, size);
  if (given == 1) size[1] = size[0];
  return given > 0 ? Status() : Error{"expected one or two numbers above 0, such as 128x64, not '" + text + "'"};
}

// As `slot_name` writes that of a descriptor or an address.
std::optional<exec::Slot> slot_named(std::string name) {
  const auto take_last = [&name](char mark, uint32_t& number) {
    const size_t at = name.rfind(mark);
    if (at == std::string::npos || !read_value(name.substr(at + 1), number)) return false;
    name.resize(at);
    return true;
  };
  exec::Slot slot;
  if (take_last('@', slot.binding))
    return name.empty() ? std::optional(exec::addressed_slot(slot.binding)) : std::nullopt;
  take_last('/', slot.view);
  if (name.ends_with(']')) {
    name.pop_back();
    if (!take_last('[', slot.element)) return std::nullopt;
  }
  return take_last(':', slot.binding) && read_value(name, slot.set) ? std::optional(slot) : std::nullopt;
}

Status read_buffer(const std::string& text, RunFlags& run) {
  const size_t equals = text.find('=');
  const std::optional<exec::Slot> slot = slot_named(text.substr(0, equals));
  if (equals == std::string::npos || !slot) return Error{"expected SET:BINDING=FILE, not '" + text + "'"};
  Result<exec::Bytes> contents = read_contents(text.substr(equals + 1));
  if (!contents) return contents.error();
  run.inputs.buffers[*slot] = *std::move(contents);
  run.files.push_back(text.substr(equals + 1));
  return {};
}

Status read_push(const std::string& path, RunFlags& run) {
  Result<exec::Bytes> contents = read_contents(path);
  if (!contents) return contents.error();
  run.inputs.push = *std::move(contents);
  run.files.push_back(path);
  return {};
}

Status read_data(const std::string& path, RunFlags& run) {
  run.files.push_back(path);
  run.has_data_file = true;
  return report::read_data_file(path, run.inputs);
}

Status read_spec(const std::string& text, std::map<uint32_t, std::string>& spec) {
  const size_t equals = text.find('=');
  unsigned id = 0;
  if (equals == std::string::npos || !read_value(text.substr(0, equals), id))
    return Error{"expected ID=VALUE, not '" + text + "'"};
  spec[id] = text.substr(equals + 1);
  return {};
}

Status read_subgroup_size(const std::string& text, RunFlags& run) {
  uint32_t& size = run.inputs.subgroup_size;
  if (!read_value(text, size) || !std::has_single_bit(size) || size > exec::reference::kLargestSubgroup)
    return Error{fmt::format("expected a power of two up to {}, not '{}'", exec::reference::kLargestSubgroup, text)};
  run.has_subgroup_size = true;
  return {};
}

}  // namespace

void add_seeding_flags(Flags& flags, exec::Inputs& inputs) {
  flags.add("--seed", "N", inputs.seed, "Fill what is not given from this seed (default: 0)");
  flags.add_custom(
      "--groups", "X[,Y[,Z]]", [&inputs](const std::string& text) { return read_groups(text, inputs.groups); },
      "The number of workgroups (default: 1)");
}

void add_spec_flag(Flags& flags, std::map<uint32_t, std::string>& spec) {
  flags.add_custom(
      "--spec", "ID=VALUE", [&spec](const std::string& text) { return read_spec(text, spec); },
      "Set a specialization constant");
}

void add_feature_flag(Flags& flags, std::vector<std::string>& features) {
  const auto read_feature = [&features](const std::string& name) -> Status {
    if (std::ranges::count(exec::kGuaranteeNames, name) == 0)
      return Error{fmt::format("expected one of {}, not '{}'", fmt::join(exec::kGuaranteeNames, ", "), name)};
    features.push_back(name);
    return {};
  };
  flags.add_custom("--feature", "NAME", read_feature,
                   "The application enables robustBufferAccess[2], robustImageAccess[2] or maintenance8");
}

void add_run_flags(Flags& flags, RunFlags& run) {
  exec::Inputs& inputs = run.inputs;
  flags.section("The device and the shader's data");
  flags.add("--device", "DEVICE", run.device,
            "A device's number, a part of its name or its driver's, or 'reference' (default: 0)");
  flags.add_custom(
      "--data", "FILE", [&run](const std::string& text) { return read_data(text, run); },
      "Take the data from a file that `mismatch` or `run --find-data` saved");
  add_seeding_flags(flags, inputs);
  flags.add_custom(
      "--buffer", "SET:BINDING=FILE", [&run](const std::string& text) { return read_buffer(text, run); },
      "The bytes of a buffer, or an image's texels; it also takes the names that `run --dump` prints");
  flags.add_custom(
      "--push", "FILE", [&run](const std::string& text) { return read_push(text, run); },
      "The bytes of the push constants");
  add_spec_flag(flags, inputs.spec);
  flags.add_custom(
      "--subgroup-size", "N", [&run](const std::string& text) { return read_subgroup_size(text, run); },
      "The invocations in a subgroup of the reference (default: 8)");
  add_feature_flag(flags, inputs.features);
  flags.section("Options");
}

void add_size_flag(Flags& flags, exec::Inputs& inputs, std::array<uint32_t, 2> usual) {
  inputs.size = usual;
  flags.add_custom(
      "--size", "WIDTH[xHEIGHT]", [&inputs](const std::string& text) { return read_size(text, inputs.size); },
      fmt::format("The pixels that a fragment shader draws (default: {})", fmt::join(usual, "x")));
}

bool has_data_flags(const exec::Inputs& inputs) {
  const exec::Inputs usual;
  return inputs.seed != usual.seed || inputs.groups != usual.groups || !inputs.buffers.empty() || inputs.push ||
         !inputs.spec.empty() || (inputs.size != usual.size && inputs.size != kUsualSize);
}

Result<std::vector<exec::Stage>> load_partners(const std::vector<std::string>& paths, InputFlags flags,
                                               Session& session) {
  flags.source.entry = flags.source.stage = "";
  std::vector<exec::Stage> stages;
  for (const std::string& path : paths) {
    Result<LoadedModule> partner = load_module(path, flags, session);
    if (!partner) return partner.error();
    stages.push_back({std::move(partner->words)});
  }
  return stages;
}

Status check_run_flags(const RunFlags& run, const ir::Context& shader, const std::vector<exec::Stage>& partners) {
  // A file's data also serves the shader once it has been shrunk.
  if (run.has_data_file) return {};
  const exec::Inputs& inputs = run.inputs;
  std::deque<ir::Context> others;
  std::vector<const ir::Context*> modules{&shader};
  for (const exec::Stage& partner : partners) modules.push_back(&others.emplace_back(*ir::parse(partner.words)));
  for (const ir::Context*& module : modules)
    if (auto form = exec::in_vulkan_form(*module)) module = &others.emplace_back(std::move(form->module));
  std::set<exec::Slot> slots;
  bool has_push = false;
  bool has_addresses = false;
  std::map<uint32_t, ir::Id> constants;
  for (const ir::Context* module : modules) {
    constants.merge(reflect::spec_constants(*module));
    for (const ir::Index index : module->section(ir::Section::Declarations)) {
      const ir::Id variable = (*module)[index].result;
      has_addresses = has_addresses || reflect::is_address_type((*module)[index]);
      if (!ir::is_variable((*module)[index].opcode)) continue;
      has_push = has_push || ir::storage_class_of(*module, variable) == spv::StorageClass::PushConstant;
      if (const auto bound = reflect::binding_of(*module, variable)) slots.insert({bound->set, bound->binding});
    }
  }
  for (const auto& [slot, contents] : inputs.buffers)
    if (slot.set == exec::kAddressSet ? !has_addresses : !slots.contains({slot.set, slot.binding}))
      return Error{"--buffer: nothing is bound at " + exec::slot_name(slot)};
  if (inputs.push && !has_push) return Error{"--push: the module has no push constants"};
  for (const auto& [id, text] : inputs.spec)
    if (!constants.contains(id)) return Error{fmt::format("--spec: no specialization constant has the id {}", id)};
  return {};
}

void disable_shader_caches() {
  for (const std::string_view setting : exec::kNoShaderCaches)
    setenv(std::string(before(setting, "=")).c_str(), std::string(after(setting, "=")).c_str(), 0);
}

}  // namespace spvshrink::cli
