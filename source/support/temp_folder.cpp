#include "support/temp_folder.h"

#include <cerrno>
#include <cstdlib>

#include "support/descriptor.h"
#include "support/files.h"

namespace spvshrink {

Result<TempFolder> TempFolder::create(const std::string& parent) {
  std::string base = parent;
  if (const char* chosen = std::getenv("TMPDIR"); base.empty() && chosen != nullptr) base = chosen;
  if (base.empty()) base = "/tmp";
  std::string path = absolute_path(base) + "/spirv-shrink-XXXXXX";
  if (mkdtemp(path.data()) != nullptr) return TempFolder(std::move(path));
  const int code = errno;
  return os_error(base + ": cannot create a temporary folder", code);
}

TempFolder::~TempFolder() {
  if (!path_.empty()) remove_tree(path_);
}

}  // namespace spvshrink
