#pragma once

#include <map>
#include <optional>
#include <string>

#include "exec/outcome.h"
#include "exec/reference/reference.h"
#include "frame/input_flags.h"
#include "ir/context.h"

namespace spvshrink::cli {

constexpr std::array<uint32_t, 2> kUsualSize = {64, 64};

// The device and the data that a shader runs on.
struct RunFlags {
  std::string device;
  exec::Inputs inputs;
  bool has_subgroup_size = false;
  bool has_data_file = false;
  std::vector<std::string> files;  // That the data came from.

  bool uses_reference() const { return device == exec::reference::kDeviceName; }
};

// Declares them in a section of their own. The files that they name are read at once.
void add_run_flags(Flags& flags, RunFlags& run);
// Only those of them that suit any shader.
void add_seeding_flags(Flags& flags, exec::Inputs& inputs);

// --spec, which may be repeated.
void add_spec_flag(Flags& flags, std::map<uint32_t, std::string>& spec);

// --feature, which may be repeated.
void add_feature_flag(Flags& flags, std::vector<std::string>& features);

// For a subcommand that also runs vertex and fragment shaders, which need a size. It comes after
// `add_run_flags`, so that it overrides a file of data.
void add_size_flag(Flags& flags, exec::Inputs& inputs, std::array<uint32_t, 2> usual = kUsualSize);

// Whether any flag changed the data, which an Amber script does not allow.
bool has_data_flags(const exec::Inputs& inputs);

// The files of --with. --stage and --entry are not for them.
Result<std::vector<exec::Stage>> load_partners(const std::vector<std::string>& paths, InputFlags flags,
                                               Session& session);

// An error if a flag names a buffer or a constant that no stage has, which is most likely a slip.
Status check_run_flags(const RunFlags& run, const ir::Context& shader, const std::vector<exec::Stage>& partners);

// Call it before opening a device, and before starting a thread.
void disable_shader_caches();

}  // namespace spvshrink::cli
