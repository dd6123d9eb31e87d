#include "oracle/packaging.h"

#include <filesystem>

#include "support/files.h"

namespace spvshrink::oracle {

Status write_candidate(const std::string& path, ir::WordSpan words, const std::optional<Packaging>& packaging) {
  if (!packaging) return write_file(path, bytes_of(words));
  const Result<std::string> contents = packaging->contents(words);
  return contents ? write_file(path, *contents) : contents.error();
}

// One that cannot be placed is missed by the command, which then says so.
void link_companions(const std::string& folder, const std::optional<Packaging>& packaging) {
  if (!packaging) return;
  for (const auto& [name, target] : packaging->companions) {
    const std::filesystem::path within = std::filesystem::path(name).lexically_normal();
    if (within.empty() || within.is_absolute() || *within.begin() == "..") continue;
    // The first part may be a link to a folder of the user's already, and nothing is to be made in there.
    std::error_code ignored;
    if (std::filesystem::is_symlink(folder + within.begin()->string(), ignored)) continue;
    const std::filesystem::path link = folder + within.string();
    std::filesystem::create_directories(link.parent_path(), ignored);
    std::filesystem::create_symlink(target, link, ignored);
  }
}

}  // namespace spvshrink::oracle
