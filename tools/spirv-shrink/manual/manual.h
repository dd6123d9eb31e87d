#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "frame/flags.h"
#include "plugin/catalog.h"

// The man page and the completion scripts, made from what the subcommands declare so that they cannot go stale.
namespace spvshrink::cli {

struct ManualFlag {
  std::vector<std::string> names;
  std::string value_name;  // Empty for a switch.
  std::string help;
  std::string section;
};

struct ManualCommand {
  std::string name;
  std::string summary;
  std::string usage;
  std::string description;
  std::string footer;
  std::vector<ManualFlag> flags = {};
  std::vector<ManualFlag> passes = {};  // A name ends in "=" if a value must follow.
};

struct Manual {
  explicit Manual(const plugin::Catalog& of_catalog) : catalog(of_catalog) {}
  void add(std::string_view name, std::string_view summary, const Flags& flags);

  const plugin::Catalog& catalog;
  std::vector<ManualCommand> commands;  // The first is the default.
};

std::string man_page(const Manual& manual);
std::string bash_completion(const Manual& manual);
std::string zsh_completion(const Manual& manual);

// Writes spirv-shrink.1, spirv-shrink.bash and spirv-shrink.zsh.
Status write_manual(const Manual& manual, const std::string& folder);

}  // namespace spvshrink::cli
