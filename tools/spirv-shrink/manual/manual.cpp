#include "manual/manual.h"

#include <sstream>

#include "support/files.h"

namespace spvshrink::cli {

void Manual::add(std::string_view name, std::string_view summary, const Flags& flags) {
  ManualCommand command{std::string(name), std::string(summary), flags.usage(), flags.description(), flags.footer()};
  command.flags.push_back({{"-h", "--help"}, "", "Print the help", "Options"});
  command.flags.push_back({{"--version"}, "", "Print the version, and that of SPIRV-Tools", "Options"});
  for (const Flags::Flag& flag : flags.declared()) {
    ManualFlag& entry = command.flags.emplace_back(ManualFlag{{}, flag.value_name, flag.help, flag.section});
    std::istringstream names(flag.names);
    for (std::string one; std::getline(names, one, ',');) entry.names.push_back(one);
  }
  if (name == "opt")
    for (const opt::Pass& pass : catalog.passes())
      command.passes.push_back(
          {{"--" + pass.name + (pass.value_syntax.starts_with('=') ? "=" : "")}, "", pass.summary});
  commands.push_back(std::move(command));
}

Status write_manual(const Manual& manual, const std::string& folder) {
  Status status = make_folders(folder);
  if (status) status = write_file(folder + "/spirv-shrink.1", man_page(manual));
  if (status) status = write_file(folder + "/spirv-shrink.bash", bash_completion(manual));
  if (status) status = write_file(folder + "/spirv-shrink.zsh", zsh_completion(manual));
  return status;
}

}  // namespace spvshrink::cli
